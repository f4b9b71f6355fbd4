"""The `plot` verb: of one series, or of a map of trends."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from .._engine.checks import choice, listing, number
from .._methods.stamps import Stamps

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _label(name: Hashable, attrs: dict[Any, Any]) -> str:
    name = attrs.get("long_name", name)
    return f"{'' if name is None else name}" + (f" [{attrs['units']}]" if attrs.get("units") else "")


def _drawable(stamps: Stamps) -> np.ndarray:
    """matplotlib knows no other calendars, so their dates are drawn as decimal years."""
    labels = stamps.labels
    if isinstance(labels, pd.DatetimeIndex):
        return np.asarray(labels.tz_localize(None))
    if stamps.kind == "dates":
        years, shares = stamps.periods(12)
        return np.asarray(min(labels).year + years + shares)
    return np.asarray(labels / pd.Timedelta(days=1) if stamps.kind == "durations" else labels, float)


class SeriesPlot:
    _obj: Any

    def plot(
        self, kind: Literal["outliers", "trend"] = "outliers", *, ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw one series, and return the axes.

        Parameters
        ----------
        kind : {"outliers", "trend"}
            With its flagged points and their limits, or with its trend and the range of plausible slopes.
        ax : matplotlib Axes, optional
            Where to draw.
        **options
            Passed to ``outliers`` or to ``trend``.
        """
        from .._results.plots.series import plot_outliers, plot_trend

        obj, x = self._obj, options.pop("x", None)
        if obj.ndim != 1:
            raise ValueError(
                f"plot draws one series; select along all but one of {listing(obj.dims)}, or plot a trend map"
            )
        view = obj.robust._view(None, None, 0, along=x)
        stamps = Stamps(view.time(x))
        order = np.argsort(_drawable(stamps), kind="stable")
        at, rows = _drawable(stamps)[order], np.flatnonzero(stamps.present)[order]
        values = np.asarray(obj.astype(float))
        series = pd.Series(values, stamps.all)
        if not isinstance(options.get("season", "auto"), str | None) or options.get("season") in getattr(
            obj, "coords", ()
        ):
            options["season"] = view.labels(options["season"], "season")
        along = _label(stamps.name, obj[stamps.name].attrs if isinstance(obj, xr.DataArray) else {})
        names = along + " [days]" * (stamps.kind == "durations"), _label(obj.name, obj.attrs)
        if choice("kind", kind, ("outliers", "trend")) == "outliers":
            flags = series.robust.outliers(**options).to_numpy()
            limits = [limit.to_numpy()[rows] for limit in series.robust._outlier_limits(**options)]
            title = f"{flags.sum():,} of {series.count():,} values flagged by {options.get('method', 'mad')!r}"
            return plot_outliers(at, values[rows], flags[rows], limits, (title, *names), ax)
        record, unit = series.robust.trend(**options), stamps.unit(options.get("per"))
        elapsed, origin = stamps.elapsed(unit)
        elapsed = (elapsed[rows] - origin) / unit.stretch
        line, lever = record["intercept"] + record["slope"] * elapsed, elapsed - elapsed.mean()
        with np.errstate(invalid="ignore"):
            band = [line + (record[limit] - record["slope"]) * lever for limit in ("slope_low", "slope_high")]
        title = "{slope:.3g} per {unit} ({slope_low:.3g} to {slope_high:.3g}), p = {pvalue:.2g}".format(
            unit=unit.name, **record
        )
        return plot_trend(at, values[rows], line, band, (title, *names), ax)


class MapPlot:
    _obj: Any

    def plot(
        self, variable: str | None = None, *, alpha: float = 0.05, ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Draw the result of ``trend`` as a map, and return the axes.

        Colours diverge from zero. Dots mark the cells that are significant after control of the false
        discovery rate over the whole map.

        Parameters
        ----------
        variable : str, optional
            Which one, if the trend was of a Dataset with several.
        alpha : float
            The false discovery rate.
        ax : matplotlib Axes, optional
            Where to draw. On a cartopy axis the coordinates are taken as longitude and latitude.
        **options
            Passed to xarray's ``pcolormesh``: ``x`` and ``y`` for a curvilinear grid, ``vmax``, ``cmap``, ...
        """
        from .._results.plots.maps import plot_map

        result = self._obj
        prefixes = [
            name[:-5]
            for name in map(str, result.data_vars)
            if name.endswith("slope") and f"{name[:-5]}pvalue" in result
        ]
        if not prefixes:
            raise ValueError(f"plot draws the result of trend, but this Dataset has {listing(result.data_vars)}")
        by_name = {prefix.removesuffix("_"): prefix for prefix in prefixes}
        prefix = by_name[choice("variable", variable, by_name) or ""] if variable or len(prefixes) > 1 else prefixes[0]
        slope, pvalue = result[[f"{prefix}slope", f"{prefix}pvalue"]].squeeze().compute().values()
        if slope.ndim != 2:
            raise ValueError(f"a map needs two dimensions, not {listing(slope.dims) or 'none'}; select with .sel first")
        if str(slope.dims[0]).lower() in ("lon", "longitude", "x"):
            slope, pvalue = slope.T, pvalue.T
        significant = pvalue.robust.fdr() < number("alpha", alpha, 0, 1)
        units, per = slope.attrs.get("units", ""), result.attrs.get("per")
        label = (
            units.replace("(10 year)-1", f"per {per}")
            .replace("(100 year)-1", f"per {per}")
            .replace(f"{per}-1", f"per {per}")
        )
        name = str(slope.attrs.get("long_name", "slope")).replace("slope", "Trend", 1)
        title = f"{name}\ndots: significant at a false discovery rate of {alpha:g}"
        return plot_map(slope, significant, title, label or f"per {per}", ax, **options)
