"""The summaries that rest on an outlier rule."""

from .._engine.statistic import Statistic, fields_of
from .._interface.docstrings import MEASUREMENTS, documented
from .._interface.view import Axis, Columns, Dims
from .._summaries.options import PAIRWISE_COST, Shares
from .._summaries.verbs import Summaries
from .kernels import description
from .kernels.records import Description
from .limits import clip_limits, clipped_stats, limit_record
from .options import THRESHOLDS, Center, LimitMethod, Scale, Side, Transform, clip_options
from .parameters import CLIPPING
from .rules import SCORE
from .skew import TailWatch

DESCRIPTION = fields_of(Description)


class AllSummaries[Reduced, Record](Summaries[Reduced, Record]):
    @documented()
    def describe(self, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Record:
        """Robust summaries beside the classical ones, each with its default options.

        Parameters
        ----------
        {shared}

        Returns
        -------
        record
            ``n``, ``median``, ``mad``, ``qn``, ``iqr``, ``trimmed_mean``, ``medcouple``, ``n_outliers``, ``mean``
            and ``std`` (with divisor n - 1).

        See Also
        --------
        interval : How sure a summary is.
        outliers : Which values ``n_outliers`` counts.

        References
        ----------
        Rousseeuw and Croux (1993). Alternatives to the median absolute deviation.

        Brys, Hubert and Struyf (2004). A robust measure of skewness.

        Examples
        --------
        >>> print(*pd.Series([1, 2, 3, 4, 100]).robust.describe()[["median", "mean", "n_outliers"]].round(1))
        3.0 22.0 1.0
        """
        options = clip_options(THRESHOLDS["mad"])
        statistic = Statistic(description.describe, DESCRIPTION, options, cost=2 * PAIRWISE_COST)
        return self._summarise(statistic, dim, columns, axis)

    @documented(CLIPPING)
    def sigma_clipped_stats(
        self,
        sigma: float = 3,
        *,
        lower: float | None = None,
        upper: float | None = None,
        side: Side = "both",
        transform: Transform = None,
        center: Center = "median",
        scale: Scale = "mad",
        max_iter: int | None = None,
        correct: bool = True,
        min_scale: float = 0,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """Statistics of the values that ``sigma_clip`` keeps. It gives the same ``SkewWarning``.

        Parameters
        ----------
        {shared}

        Returns
        -------
        record
            Their ``mean``, ``median`` and ``std`` (with divisor n), the last limits ``low`` and ``high``, the counts
            ``n`` (kept) and ``n_clipped``, and ``iterations``.

        See Also
        --------
        sigma_clip, biweight_location

        References
        ----------
        Iglewicz and Hoaglin (1993). How to Detect and Handle Outliers.

        Examples
        --------
        >>> print(*pd.Series([10, 11, 9, 10, 1e6]).robust.sigma_clipped_stats()[["mean", "n_clipped"]])
        10.0 1.0
        """
        options = clip_options(
            sigma, lower, upper, center=center, scale=scale, max_iter=max_iter, correct=correct, min_scale=min_scale,
            side=side, transform=transform,
        )  # fmt: skip
        if transform or not correct or lower is not None or upper is not None:  # the caller has chosen the limits
            return self._summarise(clipped_stats(options), dim, columns, axis)
        view = self._summary_view(dim, columns, axis)
        watch = TailWatch("sigma_clipped_stats", SCORE, clip_limits(options), options, view.column_names)
        return watch.after(view.reduce(watch.watched_summary(clipped_stats(options))))

    @documented(CLIPPING, MEASUREMENTS)
    def limits(
        self,
        method: LimitMethod = "mad",
        threshold: Shares | None = None,
        *,
        side: Side = "both",
        transform: Transform = None,
        correct: bool = True,
        min_scale: float = 0,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """The limits of an outlier rule, to report them or to apply them to new data.

        A side that is not judged has an infinite limit.

        Parameters
        ----------
        method : str
            A method of ``outliers`` that sets one pair of limits: "mad", "zscore", "iqr", "adjusted_boxplot" or
            "sigma_clip". "winsorize" gives the values to which ``winsorize`` pulls the tails in.
        threshold : float, optional
            As in ``outliers``. For "winsorize" it is the share of each tail, 0.05 by default.
        {shared}

        Returns
        -------
        record
            ``low`` and ``high``, and the numbers of values beyond them, ``n_low`` and ``n_high``.

        See Also
        --------
        outliers, sigma_clip, winsorize

        References
        ----------
        Tukey (1977). Exploratory Data Analysis.

        Iglewicz and Hoaglin (1993). How to Detect and Handle Outliers.

        Hubert and Vandervieren (2008). An adjusted boxplot for skewed distributions.

        Examples
        --------
        >>> train = pd.DataFrame({"no2": [12.0, 14, 15, 17, 90]})
        >>> limits = train.robust.limits("iqr")
        >>> limits.round(1)
             low  high  n_low  n_high
        no2  9.5  21.5      0       1
        >>> pd.DataFrame({"no2": [3.0, 16, 40]}).clip(limits.low, limits.high, axis=1).round(1)["no2"].tolist()
        [9.5, 16.0, 21.5]
        """
        statistic = limit_record(
            method, threshold, side=side, transform=transform, correct=correct, min_scale=min_scale
        )
        view = self._view(dim, columns, axis)
        view.leave_out_labels()
        return view.reduce(statistic)
