"""The verbs that flag, score or drop outliers by a named method."""

from collections.abc import Hashable
from typing import Any

from .._interface.docstrings import MEASUREMENTS, documented
from .._interface.view import Axis, Columns, Dims, View
from .._time.season_plan import season_keys
from .._time.windows import Window
from . import rules
from .judge import Judge
from .limits import method_limits
from .options import OutlierMethod, Side, Transform
from .parameters import CLIPPING, OUTLIERS
from .skew import TailWatch
from .verbs import Replacing


class Cleaning[Same](Replacing[Same]):
    def _view_for(self, judge: Judge, dim: Dims, columns: Columns, axis: Axis) -> View:
        along = judge.x if judge.follows_order else False
        return self._measurements(dim, columns, axis, roles=[judge.x, *season_keys(judge.season)], along=along)

    @documented(CLIPPING, OUTLIERS, MEASUREMENTS)
    def outliers(
        self,
        method: OutlierMethod = "mad",
        threshold: float | None = None,
        *,
        window: Window | None = None,
        side: Side = "both",
        transform: Transform = None,
        correct: bool = True,
        min_scale: float = 0,
        x: Hashable = None,
        season: object = "auto",
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """True for each outlier. Missing values, and columns that were not examined, are False.

        Parameters
        ----------
        {shared}

        Returns
        -------
        same type as the input
            A flag in the place of each value.

        See Also
        --------
        outlier_scores, limits, sigma_clip

        References
        ----------
        Tukey (1977). Exploratory Data Analysis.

        Iglewicz and Hoaglin (1993). How to Detect and Handle Outliers.

        Hubert and Vandervieren (2008). An adjusted boxplot for skewed distributions.

        Examples
        --------
        >>> pd.Series([10, 11, 9, None, 10, 80]).robust.outliers().tolist()
        [False, False, False, False, False, True]
        """
        judge = Judge(method, threshold, window, side, transform, correct, min_scale, x, season)
        return judge.apply(rules.FLAG, self._view_for(judge, dim, columns, axis))

    @documented(CLIPPING, OUTLIERS, MEASUREMENTS)
    def outlier_scores(
        self,
        method: OutlierMethod = "mad",
        threshold: float | None = None,
        *,
        window: Window | None = None,
        side: Side = "both",
        transform: Transform = None,
        correct: bool = True,
        min_scale: float = 0,
        x: Hashable = None,
        season: object = "auto",
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """The signed scores that ``outliers`` compares with its threshold. Box plots score 0 inside the box.

        Parameters
        ----------
        threshold : float, optional
            Matters only to "sigma_clip", whose centre and scale depend on it.
        side : {"both", "upper", "lower"}
            The side that is scored. Values on the other side score 0.
        transform : {None, "log"}
            "log" scores the logarithms. Zeros and negative values then have no score.
        {shared}

        Returns
        -------
        same type as the input
            A score in the place of each value.

        See Also
        --------
        outliers, zscore

        References
        ----------
        Iglewicz and Hoaglin (1993). How to Detect and Handle Outliers.

        Examples
        --------
        >>> pd.Series([1, 2, 3, 4, 100]).robust.outlier_scores("iqr").tolist()
        [-0.5, 0.0, 0.0, 0.0, 48.0]
        """
        judge = Judge(method, threshold, window, side, transform, correct, min_scale, x, season)
        return judge.apply(judge.scoring, self._view_for(judge, dim, columns, axis))

    def _outlier_limits(self, method: str = "mad", threshold: float | None = None, **options: Any) -> list[Same]:
        """The low and the high limit at each value, for plots."""
        judge = Judge(method, threshold, **options)
        view = self._view_for(judge, None, None, 0)
        return [judge.apply(rule, view) for rule in (rules.LOW, rules.HIGH)]


class RowDropping[Same](Cleaning[Same]):
    def _without(self, flags: Same) -> Same:
        raise NotImplementedError

    @documented(CLIPPING, OUTLIERS, MEASUREMENTS)
    def drop_outliers(
        self,
        method: OutlierMethod = "mad",
        threshold: float | None = None,
        *,
        window: Window | None = None,
        side: Side = "both",
        transform: Transform = None,
        correct: bool = True,
        min_scale: float = 0,
        x: Hashable = None,
        season: object = "auto",
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """The rows in which ``outliers`` flags nothing.

        If a symmetric rule cuts into the long tail of skewed data, a ``SkewWarning`` says so.

        Parameters
        ----------
        {shared}

        Returns
        -------
        Series or DataFrame
            The remaining rows, with their labels.

        See Also
        --------
        outliers, sigma_clip

        References
        ----------
        Iglewicz and Hoaglin (1993). How to Detect and Handle Outliers.

        Examples
        --------
        >>> pd.Series([10, 11, 9, 10, 80]).robust.drop_outliers().tolist()
        [10, 11, 9, 10]
        """
        judge = Judge(method, threshold, window, side, transform, correct, min_scale, x, season)
        view, options = self._view_for(judge, None, columns, axis), judge.options
        if judge.follows_order or method == "adjusted_boxplot" or transform or not correct:
            return self._without(judge.apply(rules.FLAG, view))
        watch = TailWatch("drop_outliers", judge.scoring, method_limits(method, options), options, view.column_names)
        return self._without(watch.after(judge.apply(watch.watched(rules.FLAG), view)))
