"""Correlation between two series, or between a field and an index."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from .._engine.segments import Segments
from .._engine.statistic import Array, Statistic
from .._interface.docstrings import documented
from .._interface.view import Axis, Columns, Dims, Verbs, View, as_names
from .._numerics.records import width
from .._settings.checks import choice, number, whole_number
from .._time.axes import FEWEST_TIMES, holds_times, is_year_of_each_case, own_labels, read_axis
from .._time.stamps import Stamps, kind_of
from .inference import FIELDS, conclude
from .kernels.correlation import COST, METHODS, Evidence, Options, correlate
from .lags import leading

Method = Literal["spearman", "kendall", "biweight", "pearson"]

FEWEST_PAIRS = 3
MAX_LAGS = 10_000


def _time_axis(view: View, x: Hashable) -> pd.Index | None:
    """The stamps of the rows, if they have any."""
    if x is None and (clock := view.clock()) is not None:
        return clock
    if x is None:
        labels = own_labels(view, strict=True)
        if labels is None or not (kind_of(labels) == "numbers" and holds_times(labels)):
            return None
    stamps = read_axis(view, x)
    return stamps.all.rename("time") if stamps.kind == "numbers" else stamps.all


def _in_order_of_time(times: pd.Index | None, segments: Segments) -> Segments | None:
    """None if the rows do not lie along time."""
    if times is None or times.nunique() < FEWEST_TIMES:
        return None
    positions = Stamps(times).positions
    ordered = segments.sorted_by(positions)
    arranged, filled = positions[ordered.rows(len(positions))], ordered.sizes > 0
    is_one_moment = arranged[ordered.starts[filled]] == arranged[ordered.stops[filled] - 1]
    return None if is_one_moment.all() else ordered


def _lags(lag: int | Sequence[int]) -> list[int]:
    lags = list(lag) if is_list_like(lag) else [lag]  # type: ignore[arg-type]
    if not 0 < len(lags) <= MAX_LAGS or len(set(lags)) < len(lags):
        raise ValueError(f"lag must be a whole number, or a list of 1 to {MAX_LAGS:,} different ones")
    return [whole_number("lag", each, low=-(2**31), high=2**31) for each in lags]


def _places_in_order(values: Array) -> tuple[Array, int]:
    """Each value's place among the finite ones when they are sorted, and their number."""
    is_finite, places = np.isfinite(values), np.empty(len(values))
    places[np.argsort(np.where(is_finite, values, np.inf))] = np.arange(len(values))
    return places, int(is_finite.sum())


class Association[Record](Verbs):
    @documented()
    def correlate(
        self,
        other: Any,
        dim: Dims = None,
        method: Method = "spearman",
        serial: Literal["auto", "rows"] | None = "auto",
        lag: int | Sequence[int] = 0,
        level: float = 0.95,
        *,
        x: Hashable = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """The correlation with another series, with an interval and a test that allow for the memory of both.

        Pairs with a missing or infinite value are dropped. A constant series, or fewer than three pairs, gives NaN.

        Parameters
        ----------
        other : name, Series, DataArray, DataFrame, Dataset or array
            A column, an index along time or a second cube. It is aligned by label, and its labels need only overlap.
        dim : name or list of names, optional
            For xarray: the dimensions to work along. By default the one that holds times.
        method : {"spearman", "kendall", "biweight", "pearson"}
            The correlation of the ranks, Kendall's tau-b, the biweight midcorrelation, or the classical correlation.
        serial : {"auto", "rows", None}
            "auto" allows for autocorrelation, trends and cycles if the rows lie along time. "rows" always does, and
            takes rows without stamps in their order. None gives the textbook test.
        lag : int or list of int
            The steps by which `other` leads: with 3, each value is paired with that of `other` three steps earlier.
            A list adds a ``lag`` dimension or index level.
        level : float
            The confidence level of the interval.
        {shared}

        Returns
        -------
        record
            ``r``, its limits ``r_low`` and ``r_high``, ``pvalue``, ``n`` (the complete pairs) and ``n_eff`` (the
            independent pairs that they amount to).

        See Also
        --------
        corr : All pairs of columns.
        anomalies : Takes the seasons out first, which would otherwise dominate ``r``.

        References
        ----------
        Bartlett (1935), for the variance of a correlation between series with memory.

        Examples
        --------
        >>> df = pd.DataFrame({"dose": [1, 2, 3, 4, 5, 6], "effect": [2, 1, 4, 6, 7, 90]})
        >>> df["effect"].robust.correlate(df["dose"])[["r", "pvalue"]].round(3).tolist()
        [0.943, 0.005]
        """
        code = METHODS.index(choice("method", method, METHODS))
        choice("serial", serial, ("auto", "rows", None))
        level, lags = number("level", level, 0, 1), _lags(lag)
        view = self._view(dim, columns, axis, roles=[other, x], along=x if dim is None else False)
        has_order = dim is not ... and (dim is None or len(as_names(dim, ())) == 1)
        if not has_order and (any(lags) or serial == "rows"):
            raise ValueError(f"lag= and serial='rows' need one dimension to work along, not dim={dim!r}")
        times = _time_axis(view, x) if has_order and (serial or any(lags)) else None
        are_cases = x is None and serial == "auto" and times is not None and is_year_of_each_case(times)
        ordered = _in_order_of_time(times, view.segments) if serial and not are_cases else None
        allows_for_memory = ordered is not None or serial == "rows"
        segments = view.segments if ordered is None else ordered
        segments = replace(segments, min_count=max(segments.min_count, FEWEST_PAIRS))
        attrs: dict[str, str | float] = {"method": method, "serial": "bartlett" if allows_for_memory else "none"}
        finish = partial(conclude, method=code, level=level)
        records = []
        for each in lags:
            covariates, placed = [leading(view, other, each, times, x)], 0
            is_one_index = isinstance(covariates[0], np.ndarray) and covariates[0].ndim == 1 and len(segments) == 1
            if is_one_index and method in ("spearman", "kendall"):  # sorted once, and not for every cell
                places, placed = _places_in_order(covariates[0])
                covariates.append(places)
            options, notes = Options(code, allows_for_memory, placed), attrs | {"level": level, "lag": each}
            statistic = Statistic(
                correlate, FIELDS, options, "series", cost=COST, finish=finish, width=width(Evidence), attrs=notes
            )
            records.append(view.reduce(statistic, covariates, segments))
        return view.stack(records, pd.Index(lags, name="lag")) if is_list_like(lag) else records[0]
