"""Trends along a time axis."""

from collections.abc import Hashable
from typing import Any, Literal

import numpy as np

from .._interface.docstrings import documented
from .._interface.view import Axis, Columns, Dims, Verbs
from .._settings.checks import choice
from .._time.season_plan import Aggregate, season_keys
from .._time.stamps import Per
from .plan import Method, Serial, plan_trend
from .preparation import prepare_trend
from .statistics import change_statistic
from .study import Quantiles, Study

TREND = {
    "dim": """name, optional
    For xarray: the dimension to work along. By default the only one that holds times.""",
    "method": """{"theilsen", "siegel", "ols", "huber", "bisquare"}
    The median of the pair slopes, Siegel's repeated median, least squares, or an M-estimate.""",
    "season": """"auto", None, "month", "quarter", "dayofweek", "hour", labels, or a list of these
    Compare values of the same season only. "auto" takes months when a series has dates, several a
    year, and most of its months occur in two years or more. "dayofweek" and "hour" add the months
    on the same terms. Labels are a column, a coordinate or an array.""",
    "aggregate": """{"auto", "mean", "median", "sum"}
    How the values that share one month (or other season) become one. "auto" is their mean without
    gross errors. In a "sum", a missing value counts as the mean of the others.""",
    "min_count": """int or float
    Series with fewer values give NaN. A number below 1 is a share of the axis.""",
}


class Trend[Record](Verbs):
    @documented(TREND)
    def trend(
        self,
        dim: Dims = None,
        *,
        x: Hashable = None,
        method: Method = "theilsen",
        per: Per = None,
        level: float = 0.95,
        season: Any = "auto",
        aggregate: Aggregate = "auto",
        serial: Serial = "ar1",
        lag: int | None = None,
        min_count: float = 3,
        exact: bool = False,
        relative: bool = False,
        quantile: Quantiles = None,
        covariates: Any = None,
        within: Any = None,
        censored: Any = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """The slope per elapsed time, with its interval and a test that allows for seasons and memory.

        By default the slope is Sen's: the median of the slopes between all pairs of values in the same
        season. The test is Mann and Kendall's, which compares the pairs that rise with those that fall.
        ``trend(season=None, serial=None)`` is the textbook form.

        Parameters
        ----------
        {shared}
        level : float
            The confidence level of the interval.
        serial : str or None
            How to allow for autocorrelation: "ar1", "hamed_rao", "yue_wang", "prewhiten",
            "trend_free_prewhiten", "hirsch_slack", or None for not at all.
        lag : int, optional
            The longest lag that "hamed_rao" and "yue_wang" use. All by default.
        exact : bool
            Take the p-value from all permutations of a short series. Implies ``serial=None``.
        relative : bool
            Give the slope and its limits in per cent of the line's level at the middle of the record.
            They are NaN where that level is not positive.
        quantile : float or list of float, optional
            The trend of this quantile of the single values, between 0 and 1, by quantile regression with
            a level for each season. A list adds a dimension or index level named ``quantile``.
        covariates : name, list of names, or mapping of names to arrays, optional
            Quantities to allow for, such as an ENSO index or river flow. They are matched by label, and
            rows that lack one are left out. By default all terms are fitted together by Huber's
            M-estimate, and ``serial=None`` gives the partial Mann-Kendall test.
        within : name or array, optional
            A column, level or dimension of stations or members, which then share one slope and test.
            Values are compared within a station only. The test allows for correlation between
            stations, unless ``serial=None``.
        censored : name or array of bool, optional
            True where the value is only an upper limit, as in "<0.5". The slope is that of Akritas, Theil
            and Sen, and the test counts the pairs that can be ordered.

        Returns
        -------
        record
            ``slope``, ``slope_low``, ``slope_high``, ``intercept`` (at x = 0, or at the earliest
            stamp), ``pvalue``, ``tau`` (tau-b), ``z``, ``s``, ``var_s``, ``autocorr`` (of the residuals'
            ranks, at lag 1), ``n``, ``n_eff`` (the independent values that the test amounts to) and
            ``ties`` (the share of pairs that are level). The ``attrs`` say which options were used.

            Least squares and M-estimates add ``stderr``, and ``censored=`` adds ``n_censored``. Each
            covariate adds ``coef_<name>``, and the intercept holds with the covariates at their medians.
            A quantile has no ``tau``, ``s``, ``var_s`` or ``ties``.

        Warns
        -----
        UserWarning
            If a trend is significant although its slope is 0, because many values are equal.

        See Also
        --------
        trendline : The fitted line, on the labels of the data.
        detrend : The values less that line.
        changepoint : One shift in level, in place of a steady change.
        fdr : Adjusts a map of p-values for the number of tests.

        References
        ----------
        Sen (1968) for the slope, and Hirsch, Slack and Smith (1982) for seasons. Koenker and Bassett (1978)
        for quantiles, Libiseller and Grimvall (2002) for the partial test, Helsel and Frans (2006) for
        stations, and Akritas, Murphy and LaValley (1995) for censored values.

        Examples
        --------
        >>> yearly = pd.Series([1.0, 3, 5, 70, 9], pd.date_range("2001", periods=5, freq="YS"))
        >>> float(yearly.robust.trend(per="decade")["slope"])
        20.0

        The high values of this series rise, and the low ones fall:

        >>> fan = pd.Series([(-1) ** step * step for step in range(20)])
        >>> fan.robust.trend(quantile=[0.1, 0.9]).slope.round(6).to_dict()
        {0.1: -1.0, 0.9: 1.0}
        """
        study = Study.of(quantile, covariates, within, censored)
        prepared = prepare_trend(
            study.view(self, dim, columns, axis, x, season),
            x,
            study,
            method=method,
            per=per,
            season=season,
            aggregate=aggregate,
            min_count=min_count,
            level=level,
            serial=serial,
            lag=lag,
            exact=exact,
            relative=relative,
        )
        return prepared.level_pairs.after(prepared.record())


class Changepoint[Record](Verbs):
    @documented(TREND)
    def changepoint(
        self,
        dim: Dims = None,
        *,
        x: Hashable = None,
        season: Any = "auto",
        serial: Literal["ar1"] | None = "ar1",
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """Pettitt's (1979) test for one shift in level, allowing for seasons and memory.

        The statistic ``k`` is the largest excess, over all splits, of the pairs that rise across the split over those
        that fall, or the reverse. ``changepoint(season=None, serial=None)`` is the test as published. That takes
        a steady trend for a change. The default often takes it for memory, so look for trends with ``trend``.

        Parameters
        ----------
        {shared}
        serial : "ar1" or None
            Whether to allow for the memory of the noise about the two levels.

        Returns
        -------
        record
            ``location`` (the last label before the change), ``k``, ``pvalue``, ``shift`` (the median
            after less the median before, within seasons) and ``n``.

        See Also
        --------
        trend : A steady change.
        difference : The change between two periods that are known beforehand.

        References
        ----------
        Pettitt (1979). A non-parametric approach to the change-point problem.

        Examples
        --------
        >>> levels = pd.Series([1, 2, 1, 2, 1, 7, 8, 7, 8, 7], range(2001, 2011))
        >>> print(*levels.robust.changepoint()[["location", "shift"]])
        2005 6.0
        """
        view = self._view(dim, columns, axis, roles=[x, *season_keys(season)], along=x)
        plan = plan_trend(view, x, season=season, test=choice("serial", serial, ("ar1", None)), follows_x=True)
        labels = view.time(x)
        return view.reduce(change_statistic(plan, labels), [*plan.covariates, np.arange(len(labels))], plan.segments)
