"""The `plot` verb of a series, or of each of its groups: with the outliers, the trend or a smooth."""

from collections.abc import Hashable, Iterator
from functools import partial
from numbers import Integral
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr
from pandas.api.typing import NaTType

from .._cleaning.drawn_series import Marked
from .._engine.statistic import Array
from .._interface.view import Columns, Verbs
from .._settings.checks import choice, listing
from .._smoothing.drawn_smooth import SMOOTHING_KINDS, Picture, Smoothed
from .._time.axes import read_axis
from .._time.season_plan import CALENDAR, season_keys
from .._time.stamps import Stamps, is_year, kind_of
from .._trend.drawn_trend import Trended
from .xarray.values import as_numbers
lazy from .._cleaning.plots import draw_outliers
lazy from .._drawing.panels import chosen_groups, draw_panels, group_name
lazy from .._drawing.style import axis_label
lazy from .._smoothing.plots import draw_smoothing
lazy from .._trend.plots import draw_trend

DRAWN_FIELDS = ("slope", "slope_low", "slope_high", "intercept", "pvalue")
SECOND = pd.Timedelta(seconds=1)


def _drawable(stamps: Stamps) -> Array:
    """matplotlib knows no other calendars, so their dates are drawn as decimal years."""
    labels = stamps.labels
    if isinstance(labels, pd.DatetimeIndex):
        return np.asarray(labels.tz_localize(None))
    if stamps.kind == "dates":
        years, shares = stamps.periods(12)
        return np.asarray(min(labels).year + years + shares)
    return np.asarray(labels / pd.Timedelta(days=1) if stamps.kind == "durations" else labels, float)


def _in_order(stamps: Stamps) -> tuple[Array, Array]:
    """The places along the axis, rising, and the row that is drawn at each."""
    places = _drawable(stamps)
    order = np.argsort(places, kind="stable")
    return places[order], np.flatnonzero(stamps.present)[order]


def _is_text(labels: pd.Index) -> bool:
    return kind_of(labels) in ("text dates", "other")


def _decoded(view: Any, x: Hashable, per: Any) -> pd.Index:
    """The stamps as `trend` reads them, in a form that needs no attributes to be read again."""
    labels = view.time(x)
    if _is_text(labels):
        return labels
    stamps = read_axis(view, x, per)
    return stamps.all.rename("year") if stamps.counts_years else stamps.all


def _seasons(view: Any, season: Any, along: pd.Index) -> list[Any]:
    """Each cycle by its name in the calendar, or as a label for each row."""
    known = ("auto", *((*CALENDAR, "dayofyear") if kind_of(along) == "dates" or is_year(along.name) else ()))
    return [key if isinstance(key, str) and key in known else view.labels(key, "season") for key in season_keys(season)]


def _for_rows(options: dict[str, Any], seasons: list[Any], rows: Array) -> dict[str, Any]:
    own = [key if isinstance(key, str) else key[rows] for key in seasons]
    return options | {"season": own if len(own) > 1 else own[0]} if own else options


def _smoothed(
    verb: str, along: pd.Index, values: Array, seasons: list[Any], options: dict[str, Any], rows: Array
) -> Smoothed:
    at, order = _in_order(Stamps(along[rows]))
    series = pd.Series(values[rows[order]], along[rows[order]])
    return Smoothed(at, series.to_numpy(), getattr(series.robust, verb)(**_for_rows(options, seasons, rows[order])))


def _marked(
    along: pd.Index, values: Array, seasons: list[Any], options: dict[str, Any], rows: Array, follows_x: bool
) -> Marked:
    """`follows_x` says that a window of so many rows runs along x, rather than along the rows as they stand."""
    is_text = _is_text(along)
    if follows_x and not is_text:
        rows = rows[_in_order(Stamps(along[rows]))[1]]
    options = _for_rows(options, seasons, rows)
    series = pd.Series(values[rows], along[rows])
    flags = series.robust.outliers(**options).to_numpy()
    low, high = (limit.to_numpy() for limit in series.robust._outlier_limits(**options))
    at, order = (np.arange(len(rows)),) * 2 if is_text else _in_order(Stamps(series.index))
    return Marked(at, values[rows][order], flags[order], low[order], high[order], series.index if is_text else None)


def _field(record: Any, name: str, source: Any) -> Array:
    """A field of any container's record, by group and then by column. Durations count as they do in `_columns`."""
    if isinstance(record, xr.Dataset):
        field = record[name].copy(deep=False)
        field.encoding = source.encoding  # which holds the unit of durations
        return np.ravel(as_numbers(field))
    values = record[name] if record.ndim == 2 else [record[name]]
    return np.array([value / SECOND if isinstance(value, pd.Timedelta | NaTType) else value for value in values], float)


def _trended(stamps: Stamps, values: Array, record: dict[str, float], per: Any) -> Trended:
    unit, (at, rows) = stamps.unit(per), _in_order(stamps)
    elapsed, origin = stamps.elapsed(unit)
    elapsed = (elapsed[rows] - origin) / unit.stretch
    line, lever = record["intercept"] + record["slope"] * elapsed, elapsed - elapsed.sum() / max(len(elapsed), 1)
    with np.errstate(invalid="ignore"):
        low, high = (line + (record[limit] - record["slope"]) * lever for limit in ("slope_low", "slope_high"))
    facts = "{slope:.3g} per {unit} ({slope_low:.3g} to {slope_high:.3g}), p = {pvalue:.2g}"
    return Trended(at, values[rows], line, low, high, facts.format(unit=unit.name, **record))


def _columns(obj: Any, view: Any) -> Iterator[tuple[Hashable, dict[Any, Any], Array]]:
    """The name, attributes and values of each series."""
    if isinstance(obj, pd.DataFrame):
        table, names = view.variables()
        durations = {name for name, dtype in obj.dtypes.items() if dtype.kind == "m"}
        for name, values in zip(names, table, strict=True):
            yield name, {"units": "seconds"} if name in durations else {}, values
    elif isinstance(obj, xr.DataArray):
        numbers = as_numbers(obj)
        yield obj.name, numbers.attrs, numbers.to_numpy().astype(float)
    elif obj.dtype.kind == "m":
        yield obj.name, {"units": "seconds"}, obj.dt.total_seconds().to_numpy(float)
    else:
        yield obj.name, obj.attrs, obj.to_numpy(float, na_value=np.nan)


def _check_one_series(obj: Any) -> None:
    if isinstance(obj, xr.Dataset):
        raise TypeError(f"plot draws the groups of one series; select one of {listing(obj.data_vars)} first")
    if isinstance(obj, xr.DataArray) and obj.ndim != 1:
        raise ValueError(f"plot draws one series; select along all but one of {listing(obj.dims)}, or plot a trend map")


class SeriesPlot(Verbs):
    _obj: Any

    def _group_labels(self) -> pd.Index | None:
        """None without groups, and for bins of time, which share one picture."""
        raise NotImplementedError

    def plot(
        self,
        kind: Literal["outliers", "trend", "lowess", "decompose", "anomalies"] = "outliers",
        *,
        ax: Any = None,
        x: Hashable = None,
        columns: Columns = None,
        group: Any = None,
        **options: Any,
    ) -> Any:
        """Draw a series, or a panel for each of its groups and columns.

        Parameters
        ----------
        kind : {"outliers", "trend", "lowess", "decompose", "anomalies"}
            With its flagged points and their limits, with its trend and the range of plausible slopes, or
            with its smooth; as the three panels of its decomposition; or as its anomalies.
        ax : matplotlib Axes, or several, optional
            Where to draw. Panels take one each, or share a single one in different colours.
        x : name, optional
            The column, level or coordinate to draw along. The index by default.
        columns : name or names, optional
            For a DataFrame: which columns to draw.
        group : label or list of labels, optional
            Which groups to draw.
        **options
            Passed to the verb that `kind` names.

        Returns
        -------
        Axes, or an array of them
            An array for groups, and for several columns.

        See Also
        --------
        outliers, trend, lowess

        Examples
        --------
        >>> pd.Series([10, 11, 9, 10, 80]).robust.plot().get_title()
        "1 of 5 values flagged by 'mad'"
        """
        obj, is_trend = self._obj, choice("kind", kind, ("outliers", "trend", *SMOOTHING_KINDS)) == "trend"
        _check_one_series(obj)
        view = self._view(None, columns, 0, roles=[x, *season_keys(options.get("season"))], along=x)
        if not is_trend:
            view.leave_out_labels(trust_values=kind == "outliers")
        along, series = self._axis_to_draw(view, x, kind != "outliers", options), list(_columns(obj, view))
        x_label = axis_label(along.name, {} if kind_of(along) == "dates" else view.axis_attrs(x))
        x_label += " [days]" if kind_of(along) == "durations" else ""
        segments, labels = view.segments, self._group_labels()
        order = segments.rows(len(along))
        members = {k: order[segments.starts[k] : segments.stops[k]] for k in chosen_groups(labels, group, segments)}
        fields = self._trend_fields(x, columns, options, len(series)) if is_trend else {}
        seasons = [] if is_trend else _seasons(view, options.get("season"), along)

        def draw(column: int, groups: list[int], ax: Any) -> None:
            name, attrs, values = series[column]
            if is_trend:
                records = {k: {field: table[k, column] for field, table in fields.items()} for k in groups}
                lines = [
                    _trended(Stamps(along[members[k]]), values[members[k]], records[k], options.get("per"))
                    for k in groups
                ]
                draw_trend(ax, lines, x_label, axis_label(name, attrs))
            else:
                parts = [_marked(along, values, seasons, options, members[k], x is not None) for k in groups]
                method, transform = options.get("method", "mad"), options.get("transform")
                draw_outliers(ax, parts, method, x_label, axis_label(name, attrs), transform)

        pictures: list[tuple[list[str], list[int]]]  # the heading of each, if any, and the groups in it
        if labels is None:
            pictures = [([], [k for k, rows in members.items() if len(rows)] or list(members)[:1])]
        else:
            pictures = [([group_name(labels, k)], [k]) for k in members]
        cells = [
            (": ".join([*heading, str(name)] if len(series) > 1 else heading) or None, column, groups)
            for heading, groups in pictures
            for column, (name, _, _) in enumerate(series)
            if groups
        ]
        is_single = len(cells) == 1 and (labels is None or group is not None)
        if kind not in SMOOTHING_KINDS:
            panels = [(heading, partial(draw, column, groups)) for heading, column, groups in cells]
            return draw_panels(panels, ax, is_single=is_single)
        smooths = []
        for heading, column, groups in cells:
            name, attrs, values = series[column]
            parts = [_smoothed(kind, along, values, seasons, options, members[k]) for k in groups]
            smooths.append(Picture(heading, axis_label(name, attrs), parts))
        return draw_smoothing(kind, smooths, x_label, ax, is_single=is_single)

    def _trend_fields(
        self: Any, x: Hashable, columns: Columns, options: dict[str, Any], width: int
    ) -> dict[str, Array]:
        """What the same call of `trend` gives, with a row for each group and a column for each series."""
        if options.get("aggregate") == "sum":
            raise ValueError(
                "a trend of totals does not lie among the single values; sum them with resample, then plot"
            )
        record = self.trend(x=x, columns=columns, **options)
        return {name: _field(record, name, self._obj).reshape(-1, width) for name in DRAWN_FIELDS}

    def _axis_to_draw(self, view: Any, x: Hashable, needs_time: bool, options: dict[str, Any]) -> pd.Index:
        try:
            return _decoded(view, x, options.get("per"))
        except ValueError:  # the axis is not clearly time; most rules for outliers do not mind
            counts_rows = isinstance(options.get("window", 0), Integral)
            if needs_time or x is not None or options.get("method") == "trend" or not counts_rows:
                raise
        index = self._obj.get_index(self._obj.dims[0]) if isinstance(self._obj, xr.DataArray) else self._obj.index
        return pd.Index([", ".join(map(str, label)) for label in index]) if index.nlevels > 1 else index
