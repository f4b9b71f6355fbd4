"""The verbs about trends that return the shape and labels of their input."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal

import numpy as np

from .._engine.statistic import Array, Field, Rule, Statistic
from .._interface.docstrings import MEASUREMENTS, documented
from .._interface.view import Axis, Columns, Dims, Verbs, View
from .._numerics.kernel import Kernel
from .._settings.checks import choice, flag
from .._time.season_plan import Aggregate, season_keys
from .._time.stamps import Per
from .kernels.multiplicity import FdrOptions, fdr
from .kernels.records import METHODS
from .kernels.residuals import m_residuals, ols_residuals, sen_residuals, siegel_residuals
from .lines import line_rule, named_as_line, side_by_side
from .plan import Method, Serial, TrendPlan, by_segment, check_combination, plan_trend
from .preparation import prepare_trend
from .statistics import TREND_COST
from .study import Quantiles, Study
from .verbs import TREND

RESIDUALS = {"theilsen": sen_residuals, "siegel": siegel_residuals, "ols": ols_residuals}


def row_result(values: Array, result: Array) -> Array:
    """For kernels that write a number for each row, and see no infinite values."""
    return np.where(np.isinf(values), values, result)


def along_rows(
    view: View,
    rule: Rule,
    kernel: Kernel,
    plan: TrendPlan,
    own_options: Sequence[object] = (),
    attrs: dict[str, str] | None = None,
) -> Any:
    """Apply a kernel that writes a "result" for each row. It gets its own options first, and then the plan's."""
    options = by_segment((*own_options, plan.options))
    statistic = Statistic(kernel, (Field("result"),), options, "rows", cost=TREND_COST, attrs=attrs or {})
    return view.transform(rule, statistic, plan.covariates, plan.segments)


class TrendRows[Same](Verbs):
    @documented(TREND)
    def trendline(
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
    ) -> Same:
        """The line that ``trend`` fits, intercept + slope * time, at each label of the data.

        It takes the options of ``trend``, so one set of options serves both. The line runs on through missing values.

        Parameters
        ----------
        {shared}
        level : float
            As in ``trend``. It does not move the line.
        lag : int, optional
            Likewise.
        exact : bool
            Likewise.
        relative : bool
            Likewise. The line is always in the units of the data.
        serial : str or None
            As in ``trend``. Only "prewhiten" and "trend_free_prewhiten" have a slope of their own.
        quantile : float or list of float, optional
            The line of this quantile. A list adds a dimension, or a level of columns, named ``quantile``.
        covariates : name, list of names, or mapping of names to arrays, optional
            The line that is left once these are allowed for, with each of them at its median.
        within : name or array, optional
            Stations or members, which all get the one line of their region.
        censored : name or array of bool, optional
            True where the value is only an upper limit.

        Returns
        -------
        same type as the input
            NaN throughout a series that has no line. With ``aggregate="sum"`` it is the line of the sums.

        See Also
        --------
        trend : The slope, with its interval and test.
        detrend : The values less this line.

        References
        ----------
        Sen (1968). Estimates of the regression coefficient based on Kendall's tau.

        Examples
        --------
        >>> pd.Series([1.0, 3, None, 70, 9, 11]).robust.trendline().tolist()
        [1.0, 3.0, 5.0, 7.0, 9.0, 11.0]
        """
        check_combination(method, serial, season, exact, lag)
        flag("relative", relative)
        study = Study.of(quantile, covariates, within, censored)
        view = study.view(self, dim, columns, axis, x, season)
        view.leave_out_labels(trust_values=False)
        moves_line = serial in ("prewhiten", "trend_free_prewhiten")  # any other test would be wasted work
        prepared = prepare_trend(
            view,
            x,
            study,
            method=method,
            per=per,
            season=season,
            aggregate=aggregate,
            min_count=min_count,
            level=level,
            serial=serial if moves_line or not study.is_plain else None,
        )
        rule, segments = line_rule(prepared.plan), prepared.plan.segments
        lines = [view.transform(rule, named_as_line(each), prepared.rows, segments) for each in prepared.statistics]
        return side_by_side(view, lines, study.quantiles) if study.is_stacked else lines[0]

    @documented(TREND)
    def detrend(
        self,
        dim: Dims = None,
        *,
        x: Hashable = None,
        method: Method = "theilsen",
        per: Per = None,
        season: Any = "auto",
        aggregate: Literal["auto", "mean", "median"] = "auto",
        min_count: float = 3,
        keep_level: bool = False,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """The values less the line that ``trend`` fits. A seasonal cycle stays in them.

        Parameters
        ----------
        {shared}
        aggregate : {"auto", "mean", "median"}
            How the values of one month become one before the line is fitted, as in ``trend``.
        keep_level : bool
            Take only the slope away. The values then stay at the line's level in the middle of the record.

        Returns
        -------
        same type as the input
            NaN throughout a series that has no line.

        See Also
        --------
        trend : The slope, with its interval and test.
        trendline : The line itself.

        References
        ----------
        Sen (1968). Estimates of the regression coefficient based on Kendall's tau.

        Examples
        --------
        >>> values = pd.Series([1.0, 3, 5, 70, 9])
        >>> values.robust.detrend().tolist()
        [0.0, 0.0, 0.0, 63.0, 0.0]
        >>> values.robust.detrend(keep_level=True).tolist()
        [5.0, 5.0, 5.0, 68.0, 5.0]
        """
        view = self._view(dim, columns, axis, roles=[x, *season_keys(season)], along=x)
        view.leave_out_labels(trust_values=False)  # a steady rise in whole numbers looks just like a counter
        rule = Rule(row_result, ("result",), "fitted" if flag("keep_level", keep_level) else "residuals")
        method = choice("method", method, METHODS)
        aggregate = choice("aggregate", aggregate, ("auto", "mean", "median"))  # a line of sums fits no single value
        plan = plan_trend(view, x, method=method, per=per, season=season, aggregate=aggregate, min_count=min_count)
        attrs = {"long_name": "{} without its trend"} if keep_level else None
        return along_rows(view, rule, RESIDUALS.get(method, m_residuals), plan, [keep_level], attrs)

    @documented(MEASUREMENTS)
    def fdr(
        self, method: Literal["bh", "by"] = "bh", *, dim: Dims = None, columns: Columns = None, axis: Axis = 0
    ) -> Same:
        """P-values adjusted for the false discovery rate among those that are not missing.

        The k-th smallest of n p-values becomes the least of p[j] n / j over j >= k. Of the tests whose adjusted value
        is below 0.05, at most 5% are expected to be false alarms.

        Parameters
        ----------
        method : {"bh", "by"}
            Benjamini and Hochberg (1995), or Benjamini and Yekutieli (2001) for any dependence.
        {shared}

        Returns
        -------
        same type as the input

        See Also
        --------
        trend : Gives a map of p-values.

        References
        ----------
        Benjamini and Hochberg (1995). Controlling the false discovery rate.

        Examples
        --------
        >>> pd.Series([0.01, 0.02, 0.04, None]).robust.fdr().round(6).tolist()
        [0.03, 0.03, 0.04, nan]
        """
        options = FdrOptions(any_dependence=choice("method", method, ("bh", "by")) == "by")
        attrs = {"long_name": "{}, adjusted for the false discovery rate", "fdr_method": method}
        statistic = Statistic(fdr, (Field("result"),), options, "rows", sees="infinite", attrs=attrs)
        view = self._view(dim, columns, axis)
        view.leave_out_labels()
        return view.transform(Rule(row_result, ("result",), "scores"), statistic)
