"""Smooth curves, seasonal cycles and anomalies."""

import datetime
import math
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._engine.statistic import Field, Rule, Statistic
from .._interface.docstrings import documented
from .._interface.view import Axis, Columns, Dims, Verbs
from .._settings.checks import number, whole_number
from .._time.axes import read_axis
from .._time.season_plan import season_keys
from .._time.stamps import Duration, Stamps
from .decomposition import plan_decomposition
from .dry_series import DrySeries
from .grid import Clock, Period
from .kernels.climatology import climatology
from .kernels.lowess import LowessOptions, lowess
from .seasons import base_rows, plan_seasons

MOST_ITERATIONS = 1000
LOWESS_COST, CLIMATOLOGY_COST = 5, 3  # the first for each iteration
ALONG_TIME = {
    "dim": """name, optional
    For xarray: the dimension to work along. By default the only one that holds times."""
}


def _checked_delta(delta: float | Duration | str | None, stamps: Stamps) -> float:
    """In the units of the stamps' positions."""
    if delta is None:
        return math.nan
    if stamps.kind == "numbers" or not isinstance(delta, str | datetime.timedelta | np.timedelta64):
        if (distance := number("delta", delta, closed="[")) and stamps.kind != "numbers":
            raise TypeError(f"along time, delta must be 0 or a duration such as '10D', not {delta!r}")
        return distance
    try:
        return number("delta", pd.Timedelta(delta).total_seconds(), closed="[")
    except ValueError:
        raise ValueError(f"delta must be a duration of 0 or more, such as '10D', not {delta!r}") from None


class Smoothing[Same, Record](Verbs):
    @documented(ALONG_TIME)
    def lowess(
        self,
        frac: float = 2 / 3,
        x: Hashable = None,
        iterations: int = 3,
        delta: float | Duration | str | None = None,
        *,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """A smooth curve that outliers do not pull: Cleveland's (1979) LOWESS, over elapsed time.

        At each point, a line is fitted to the nearest values, with tricube weights by distance. The fit is
        then repeated with less weight for large residuals. ``delta=0`` gives statsmodels' numbers.

        Parameters
        ----------
        frac : float
            The share of the values that each line is fitted to. Less follows the data more closely.
        iterations : int
            How often to weigh the values by their residuals. 0 gives a smooth that follows the mean.
        delta : float, str or Timedelta, optional
            Lines are fitted only this far apart, and joined. The default is R's: 1% of the range of x.
            Give 0 with a `frac` below about 0.05.
        {shared}

        Returns
        -------
        like the input
            The smooth in the place of each value. Missing values stay missing.

        Warns
        -----
        UserWarning
            If most values of a series are 0, as for daily rain.

        See Also
        --------
        decompose : A smooth trend together with a seasonal cycle.
        trend : One slope, with a test.

        References
        ----------
        Cleveland (1979), Journal of the American Statistical Association 74, 829.

        Examples
        --------
        >>> s = pd.Series([1.2, 1.9, 3.1, 3.8, 50, 6.1, 7.0, 7.9, 9.2, 10.0])
        >>> s.robust.lowess(frac=1).round(1).tolist()
        [1.1, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.1]
        """
        frac = number("frac", frac, 0, 1, closed="]")
        iterations = whole_number("iterations", iterations, 0, MOST_ITERATIONS)
        view = self._view(dim, columns, axis, roles=[x], along=x)
        view.leave_out_labels(trust_values=False)
        stamps = read_axis(view, x)
        options, positions = LowessOptions(frac, iterations, _checked_delta(delta, stamps)), stamps.positions
        attrs: dict[str, str | float] = {"long_name": "LOWESS smooth of {}", "frac": frac, "iterations": iterations}
        cost = LOWESS_COST * (iterations + 1)
        statistic = Statistic(lowess, (Field("smooth"),), options, "rows", cost=cost, attrs=attrs)
        dry = DrySeries(iterations)
        rule = Rule(dry.pass_smooth, ("smooth",), "fitted")
        return dry.after(view.transform(rule, statistic, [positions], view.segments.sorted_by(positions)))

    @documented(ALONG_TIME)
    def decompose(
        self,
        period: Period = "auto",
        seasonal: int = 7,
        trend: int | None = None,
        *,
        iterations: int = 15,
        dim: Dims = None,
        x: Hashable = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """Split a series into a smooth trend, a cycle that may change slowly, and the rest: robust STL.

        The method is that of Cleveland, Cleveland, McRae and Terpenning (1990). On complete data it gives
        the numbers of statsmodels' ``STL(robust=True)``. Irregular stamps are put on the nearest regular
        steps, and values that share a step count as their median.

        Parameters
        ----------
        period : "auto", "year", "week", "day", "hour", Timedelta or int
            The cycle, or the number of steps in it. "auto" is a day for steps shorter than that, and else
            a year; but a week for less than three years of days. The ``attrs`` say which ran.
        seasonal : int
            The cycles, an odd number, over which the seasonal part is smoothed. More keep it steadier.
        trend : int, optional
            The steps, an odd number, over which the trend is smoothed. By default about two periods.
        iterations : int
            How often to weigh the values by their residuals. 0 gives STL without robustness.
        {shared}

        Returns
        -------
        DataFrame or Dataset
            ``trend``, ``seasonal`` and ``resid``, which add up to the values, and ``weights``, which fall
            from 1 to 0 for outliers. At a gap, ``resid`` is missing and the weight is 0. A column, cell or
            group that spans less than two periods is NaN.

        Raises
        ------
        ValueError
            If the time axis spans less than two periods, or rows of one series share a stamp.

        Warns
        -----
        UserWarning
            If a series spans less than three periods, or most of its values are 0.

        See Also
        --------
        anomalies : Take away a cycle that does not change.
        lowess : A smooth curve alone.

        References
        ----------
        Cleveland, Cleveland, McRae and Terpenning (1990), Journal of Official Statistics 6, 3.

        Examples
        --------
        >>> time = pd.date_range("2001", periods=40, freq="QS")
        >>> s = pd.Series(np.arange(40.0) + np.tile([3, 0, -3, 0], 10), time)
        >>> s["2005-01-01"] = np.nan
        >>> s.robust.decompose().loc["2005-01-01", ["trend", "seasonal", "resid"]].round(1).tolist()
        [16.0, 3.0, nan]
        """
        iterations = whole_number("iterations", iterations, 0, MOST_ITERATIONS)
        view = self._view(dim, columns, axis, roles=[x], along=x)
        view.leave_out_labels(trust_values=False)
        clock = Clock(read_axis(view, x))
        segments = view.segments.sorted_by(clock.times)
        statistic, steps = plan_decomposition(clock, segments, period, seasonal, trend, iterations)
        dry = DrySeries(iterations)
        return dry.after(view.per_row(replace(statistic, finish=dry.pass_components), [steps], segments))

    @documented(ALONG_TIME)
    def anomalies(
        self,
        season: Any = "auto",
        base: slice | tuple[Any, Any] | None = None,
        *,
        dim: Dims = None,
        x: Hashable = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """The values less their climatology: what is typical of their month, or of their day of the year.

        The climatology of a month is the median of its values within the base period. That of a day is a
        smooth curve of local parabolas (Cleveland and Devlin, 1988) through the medians of 15 days.

        Parameters
        ----------
        season : "auto", None, "dayofyear", "month", "quarter", "dayofweek", "hour", labels, or a list
            "auto" is the day of the year for stamps less than 20 days apart, the month for others, and
            one median for yearly values or an axis without dates. ``["dayofyear", "hour"]`` gives each
            hour of the day a curve of its own. Labels are a column, a coordinate or an array.
        base : slice, optional
            The time to take the climatology from, such as ``slice("1991", "2020")``. Both ends count.
            The whole record by default.
        {shared}

        Returns
        -------
        like the input
            NaN in the seasons that have no value within the base.

        See Also
        --------
        decompose : A cycle that may change, together with a trend.
        detrend : Take away a straight line.

        References
        ----------
        Tukey (1977), Exploratory Data Analysis, for taking out effects by their medians.

        Examples
        --------
        >>> time = pd.date_range("2001", periods=8, freq="6MS")
        >>> s = pd.Series([1, 20, 2, 21, 3, 22, 7, 19], time)
        >>> s.robust.anomalies(base=slice("2001", "2003")).tolist()
        [-1.0, -1.0, 0.0, 0.0, 1.0, 1.0, 5.0, -2.0]
        """
        view = self._view(dim, columns, axis, roles=[x, *season_keys(season)], along=x)
        view.leave_out_labels(trust_values=False)
        clock = Clock(read_axis(view, x))
        segments = view.segments.sorted_by(clock.times)
        seasons, (in_base, stretch) = plan_seasons(view, clock, segments, season), base_rows(clock.stamps, base)
        attrs = {"long_name": "anomalies of {}", "season": seasons.name, "base": stretch}
        fields = (Field("typical"),)
        statistic = Statistic(climatology, fields, seasons.options, "rows", "gaps", CLIMATOLOGY_COST, attrs=attrs)
        rule = Rule(np.subtract, ("typical",), "residuals")
        return view.transform(rule, statistic, [seasons.phases, in_base], segments)
