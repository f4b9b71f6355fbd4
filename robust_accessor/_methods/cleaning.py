"""Verbs that return the shape and labels of their input."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Generic, Literal

import numpy as np

from .._engine import long_series
from .._engine.checks import choice, flag, number
from .._engine.statistic import Array, Field, Rule, Statistic
from .._kernels.trend_layout import METHODS
from . import limits
from .docstrings import documented
from .limits import CLIPPING, LIMITS, Center, Scale, Shares, clip_limits, clip_options, tail_shares
from .stamps import Per, Stamps
from .summaries import PAIRWISE_COST, TRIM
from .trend_plan import Method, plan_trend
from .trends import TREND, TREND_COST
from .view import Axis, Columns, Dims, Same, Verbs, View
from .windows import Window, windows

OutlierMethod = Literal["mad", "zscore", "iqr", "adjusted_boxplot", "sigma_clip", "hampel", "trend"]

THRESHOLDS = {"mad": 3.5, "zscore": 3, "iqr": 1.5, "adjusted_boxplot": 1.5, "sigma_clip": 3, "hampel": 3, "trend": 3.5}
OUTLIERS = {
    "method": """str
    The rule, here with its default threshold: "mad" (modified z-score, 3.5), "zscore" (mean and
    standard deviation, 3), "iqr" (Tukey's fences, 1.5), "adjusted_boxplot" (for skewed data, 1.5),
    "sigma_clip" (3), "hampel" (3) or "trend" (distance from the robust trend and season, 3.5).""",
    "threshold": """float, optional
    Values whose score exceeds this in size are outliers.""",
    "window": """int or duration
    For the Hampel filter: the whole width of the centred window, which shrinks at the ends.""",
    "season": """optional
    For "trend": as in ``trend``.""",
    "correct": CLIPPING["correct"],
}


def _row_result(values: Array, result: Array) -> Array:
    return np.where(np.isinf(values), values, result)


def _exceeds(values: Array, scores: Array, threshold: float) -> Array:
    return np.isinf(values) | (np.abs(scores) > threshold * (1 + 1e-12))


def _hampel(view: View, rule: Rule, window: Window, x: Hashable, options: list[float]) -> Any:
    closed = None if isinstance(window, int | np.integer) else "both"
    groups = view.segments
    if x is not None:
        stamps = Stamps(view.time(x))
        if not stamps.present.all():
            raise ValueError(f"{stamps.name!r} has missing stamps, whose rows have no neighbours; drop those rows")
        groups = groups.sorted_by(stamps.positions)
    around = windows(groups, window, lambda: view.time(x), center=True, min_periods=1, closed=closed)
    if rule not in (limits.REPLACE, limits.FLAG):
        return view.transform(rule, clip_limits(options), segments=around)
    despike = Statistic("clipping.despike", (Field("despiked"),), options, sees_own_value=True)
    return view.transform(limits.FLAG_SPIKES if rule is limits.FLAG else rule, despike, segments=around)


def _from_trend(view: View, rule: Rule, x: Hashable, scoring: list[float], **choices: Any) -> Any:
    """Residuals from a trend or, given the options for `scoring` them, their scores."""
    plan = plan_trend(view, x, **choices)
    options = np.concatenate(
        [plan.options, np.broadcast_to(scoring, (*plan.options.shape[:-1], len(scoring)))], axis=-1
    )
    kernel = "trend_residuals." + ("residuals" if choices["method"] in METHODS[:2] else "regression_residuals")
    statistic = Statistic(kernel, (Field("result"),), options, "rows", cost=TREND_COST)
    return view.transform(rule, statistic, plan.covariates, plan.segments)


class Cleaning(Verbs, Generic[Same]):
    @documented(CLIPPING)
    def sigma_clip(
        self,
        sigma: float = 3,
        *,
        lower: float | None = None,
        upper: float | None = None,
        center: Center = "median",
        scale: Scale = "mad",
        max_iter: int | None = None,
        correct: bool = True,
        min_scale: float = 0,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """Make values far from the centre missing, and repeat on the rest until none is left.

        The limits are symmetric, so for skewed data prefer ``outliers("adjusted_boxplot")``.

        Parameters
        ----------
        {shared}

        Examples
        --------
        >>> pd.Series([10, 11, 9, 10, 1e6]).robust.sigma_clip().tolist()
        [10.0, 11.0, 9.0, 10.0, nan]
        """
        options = clip_options(
            sigma, lower, upper, center=center, scale=scale, max_iter=max_iter, correct=correct, min_scale=min_scale
        )
        return self._view(dim, columns, axis).transform(limits.BLANK, clip_limits(options))

    @documented(TRIM)
    def winsorize(self, share: Shares = 0.05, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Same:
        """Pull the tails in to the nearest value that is left.

        Parameters
        ----------
        {shared}

        Examples
        --------
        >>> pd.Series([1, 2, 3, 4, 100]).robust.winsorize(0.2).tolist()
        [2, 2, 3, 4, 4]
        """
        statistic = Statistic(
            "location.winsor_limits", LIMITS[:2], tail_shares(share), shortcut=long_series.winsor_limits
        )
        return self._view(dim, columns, axis).transform(limits.PULL_IN, statistic)

    @documented(CLIPPING)
    def zscore(
        self,
        *,
        center: Center = "median",
        scale: Scale = "mad",
        correct: bool = True,
        min_scale: float = 0,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """Distances from the centre, in scales.

        Parameters
        ----------
        correct : bool
            Whether to keep tied values from shrinking the MAD.
        {shared}
        """
        options = clip_options(1, center=center, scale=scale, correct=correct, small_sample=False, min_scale=min_scale)
        return self._view(dim, columns, axis).transform(limits.SCORE, clip_limits(options))

    @documented(CLIPPING, OUTLIERS)
    def hampel(
        self,
        window: Window,
        sigma: float = 3,
        *,
        correct: bool = True,
        min_scale: float = 0,
        x: Hashable = None,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """Replace spikes by the median of the window around them (Pearson 1999).

        Parameters
        ----------
        {shared}

        Examples
        --------
        >>> pd.Series([1.0, 2, 1, 50, 2, 1, 2]).robust.hampel(5).tolist()
        [1.0, 2.0, 1.0, 2.0, 2.0, 1.0, 2.0]
        """
        view = self._view(dim, columns, axis, roles=[x], along=x)
        return _hampel(view, limits.REPLACE, window, x, clip_options(sigma, correct=correct, min_scale=min_scale))

    @documented(OUTLIERS)
    def outliers(
        self,
        method: OutlierMethod = "mad",
        threshold: float | None = None,
        *,
        window: Window | None = None,
        correct: bool = True,
        min_scale: float = 0,
        x: Hashable = None,
        season: Any = "auto",
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """True for each outlier. Missing values, and columns that were not examined, are False.

        Parameters
        ----------
        {shared}

        Examples
        --------
        >>> pd.Series([10, 11, 9, None, 10, 80]).robust.outliers().tolist()
        [False, False, False, False, False, True]
        """
        return self._judge(limits.FLAG, method, threshold, window, correct, min_scale, x, season, dim, columns, axis)

    @documented(OUTLIERS)
    def outlier_scores(
        self,
        method: OutlierMethod = "mad",
        threshold: float | None = None,
        *,
        window: Window | None = None,
        correct: bool = True,
        min_scale: float = 0,
        x: Hashable = None,
        season: Any = "auto",
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """The signed scores that ``outliers`` compares with its threshold. Box plots score 0 inside the box.

        Parameters
        ----------
        threshold : float, optional
            Matters only to "sigma_clip", whose centre and scale depend on it.
        {shared}
        """
        return self._judge(limits.SCORE, method, threshold, window, correct, min_scale, x, season, dim, columns, axis)

    def _outlier_limits(
        self,
        method: str = "mad",
        threshold: float | None = None,
        window: Window | None = None,
        correct: bool = True,
        min_scale: float = 0,
        season: Any = "auto",
    ) -> list[Any]:
        """The low and the high limit at each value, for plots."""
        rules = limits.LOW, limits.HIGH
        return [
            self._judge(rule, method, threshold, window, correct, min_scale, None, season, None, None, 0)
            for rule in rules
        ]

    def _judge(
        self, rule: Rule, method: str, threshold: float | None, window: Window | None, correct: bool,
        min_scale: float, x: Hashable, season: Any, dim: Dims, columns: Columns, axis: Axis,
    ) -> Any:  # fmt: skip
        choice("method", method, THRESHOLDS)
        threshold = THRESHOLDS[method] if threshold is None else number("threshold", threshold, closed="]")
        if (window is None) == (method == "hampel"):
            raise ValueError(f"method={method!r} {'needs' if window is None else 'does not take'} window=")
        is_ordered = method in ("hampel", "trend")
        if x is not None and not is_ordered:
            raise ValueError(f"method={method!r} ignores order and does not take x=")
        if method != "trend" and not (isinstance(season, str) and season == "auto"):
            raise ValueError(f"season= belongs to method='trend', not to {method!r}")
        view = self._view(dim, columns, axis, roles=[x, season], along=x if is_ordered else False)
        options = clip_options(
            threshold,
            center="mean" if method == "zscore" else "median",
            scale="std" if method == "zscore" else "mad",
            max_iter=None if method == "sigma_clip" else 1,
            correct=correct,
            min_scale=min_scale,
        )
        if window is not None:
            return _hampel(view, rule, window, x, options)
        if method == "trend":
            judge = partial(_exceeds, threshold=threshold) if rule.gives == "flags" else _row_result
            by_row = Rule(judge, ("result",), rule.gives)
            options = [*options, {limits.LOW: -1, limits.HIGH: 1}.get(rule, 0)]
            return _from_trend(view, by_row, x, options, method="theilsen", per=None, season=season, min_count=3)
        if method in ("iqr", "adjusted_boxplot"):
            kernel, cost = ("boxplot.fences", 1) if method == "iqr" else ("boxplot.adjusted_fences", PAIRWISE_COST)
            fences = Statistic(kernel, LIMITS, [threshold, flag("correct", correct), min_scale], cost=cost)
            return view.transform(limits.BOX_SCORE if rule is limits.SCORE else rule, fences)
        return view.transform(rule, clip_limits(options))

    @documented(TREND)
    def detrend(
        self,
        dim: Dims = None,
        *,
        x: Hashable = None,
        method: Method = "theilsen",
        per: Per = None,
        season: Any = "auto",
        min_count: float = 3,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """The values less the line that ``trend`` fits. A seasonal cycle stays in them.

        Parameters
        ----------
        {shared}
        """
        view = self._view(dim, columns, axis, roles=[x, season], along=x)
        rule = Rule(_row_result, ("result",), "residuals")
        method = choice("method", method, METHODS)
        return _from_trend(view, rule, x, [], method=method, per=per, season=season, min_count=min_count)

    @documented()
    def fdr(
        self, method: Literal["bh", "by"] = "bh", *, dim: Dims = None, columns: Columns = None, axis: Axis = 0
    ) -> Same:
        """P-values adjusted for the false discovery rate among those that are not missing.

        Parameters
        ----------
        method : {"bh", "by"}
            Benjamini and Hochberg (1995), or Benjamini and Yekutieli (2001) for any dependence.
        {shared}

        Examples
        --------
        >>> pd.Series([0.01, 0.02, 0.04, None]).robust.fdr().round(6).tolist()
        [0.03, 0.03, 0.04, nan]
        """
        options = [choice("method", method, ("bh", "by")) == "by"]
        statistic = Statistic("multiplicity.fdr", (Field("result"),), options, "rows", keep_infinite=True)
        return self._view(dim, columns, axis).transform(Rule(_row_result, ("result",), "scores"), statistic)


class RowDropping(Cleaning[Same]):
    def _without(self, flags: Any) -> Same:
        raise NotImplementedError

    @documented(OUTLIERS)
    def drop_outliers(
        self,
        method: OutlierMethod = "mad",
        threshold: float | None = None,
        *,
        window: Window | None = None,
        correct: bool = True,
        min_scale: float = 0,
        x: Hashable = None,
        season: Any = "auto",
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """The rows in which ``outliers`` flags nothing.

        Parameters
        ----------
        {shared}
        """
        return self._without(
            self._judge(limits.FLAG, method, threshold, window, correct, min_scale, x, season, None, columns, axis)
        )
