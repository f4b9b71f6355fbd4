"""The verbs that replace or score extreme values, and return the shape and labels of their input."""

from collections.abc import Hashable, Sequence

import numpy as np

from .._interface.docstrings import MEASUREMENTS, documented
from .._interface.view import Axis, Columns, Dims, Verbs, View
from .._summaries.kernels.records import Trimming
from .._summaries.options import TRIM, Shares, tail_shares
from .._time.windows import Window
from . import rules
from .hampel import plan_hampel
from .kernels.records import LOWER_SIDE, UPPER_SIDE, WITH_MEDIAN, WITH_NAN
from .limits import clip_limits, clipped_stats, winsor_limits
from .options import (
    WINSORIZED_SHARE,
    Center,
    Replacement,
    Scale,
    Side,
    Transform,
    clip_options,
    is_log,
    replacement_code,
    side_sign,
)
from .parameters import CLIPPING, OUTLIERS
from .skew import PeakWatch, TailWatch


class Replacing[Same](Verbs):
    def _measurements(
        self, dim: Dims, columns: Columns, axis: Axis, *, roles: Sequence[object] = (), along: Hashable = False
    ) -> View:
        view = self._view(dim, columns, axis, roles=roles, along=along)
        view.leave_out_labels()
        return view

    @documented(CLIPPING, MEASUREMENTS)
    def sigma_clip(
        self,
        sigma: float = 3,
        *,
        lower: float | None = None,
        upper: float | None = None,
        side: Side = "both",
        transform: Transform = None,
        replace: Replacement = np.nan,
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

        The limits are symmetric. If they cut into the long tail of skewed data, a ``SkewWarning`` says so.
        Unless ``correct=False``, clipping stops before a later pass would leave under half the values.

        Parameters
        ----------
        replace : np.nan, "limit" or "median"
            What takes an outlier's place: a missing value, the limit that it crossed, or the median of what is kept.
        {shared}

        Returns
        -------
        same type as the input
            The values with their outliers replaced.

        See Also
        --------
        sigma_clipped_stats, limits, outliers
        hampel : For a signal whose level moves.

        References
        ----------
        Iglewicz and Hoaglin (1993). How to Detect and Handle Outliers.

        Examples
        --------
        >>> pd.Series([10, 11, 9, 10, 1e6]).robust.sigma_clip().tolist()
        [10.0, 11.0, 9.0, 10.0, nan]
        >>> pd.Series([10, 11, 9, 10, 1e6]).robust.sigma_clip(replace="median").tolist()
        [10.0, 11.0, 9.0, 10.0, 10.0]
        """
        options = clip_options(
            sigma, lower, upper, center=center, scale=scale, max_iter=max_iter, correct=correct, min_scale=min_scale,
            side=side, transform=transform,
        )  # fmt: skip
        replacement, statistic = replacement_code(replace), clip_limits(options)
        view = self._measurements(dim, columns, axis)
        if replacement == WITH_MEDIAN:  # this kernel takes logarithms itself, and gives the median in the data's units
            rule = rules.on_positive_values(rules.TO_MEDIAN) if transform else rules.TO_MEDIAN
            applied = clipped_stats(options)
        else:
            rule = rules.on_scale(rules.BLANK if replacement == WITH_NAN else rules.TO_LIMIT, options.in_logs)
            applied = statistic
        if transform or not correct or lower is not None or upper is not None:  # the caller has chosen the limits
            return view.transform(rule, applied)
        watch = TailWatch("sigma_clip", rules.SCORE, statistic, options, view.column_names)
        return watch.after(view.transform(watch.watched(rule), applied))

    @documented(TRIM, CLIPPING, MEASUREMENTS)
    def winsorize(
        self,
        share: Shares = WINSORIZED_SHARE,
        *,
        side: Side = "both",
        transform: Transform = None,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """Pull the tails in to the nearest value that is left.

        Parameters
        ----------
        transform : {None, "log"}
            "log" takes the tails among the positive values, and leaves the others alone.
        {shared}

        Returns
        -------
        same type as the input
            The values with their tails pulled in. None becomes missing.

        See Also
        --------
        winsorized_mean, limits

        References
        ----------
        Tukey and McLaughlin (1963). Less vulnerable confidence and significance procedures for location.

        Examples
        --------
        >>> pd.Series([1, 2, 3, 4, 100]).robust.winsorize(0.2).tolist()
        [2, 2, 3, 4, 4]
        >>> pd.Series([1, 2, 3, 4, 100]).robust.winsorize(0.2, side="upper").tolist()
        [1, 2, 3, 4, 4]
        """
        shares, judged = tail_shares(share), side_sign(side)
        statistic = winsor_limits(
            Trimming(0 if judged == UPPER_SIDE else shares.low, 0 if judged == LOWER_SIDE else shares.high)
        )
        rule = rules.on_positive_values(rules.PULL_IN) if is_log(transform) else rules.PULL_IN
        return self._measurements(dim, columns, axis).transform(rule, statistic)

    @documented(CLIPPING, MEASUREMENTS)
    def zscore(
        self,
        *,
        side: Side = "both",
        transform: Transform = None,
        center: Center = "median",
        scale: Scale = "mad",
        correct: bool = True,
        min_scale: float = 0,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """Distances from the centre, in scales. An error on a flat signal has an infinite score.

        Parameters
        ----------
        side : {"both", "upper", "lower"}
            The side of the centre that is scored. Values on the other side score 0.
        transform : {None, "log"}
            "log" scores the logarithms. Zeros and negative values then have no score.
        correct : bool
            Whether to keep tied values from shrinking the MAD.
        {shared}

        Returns
        -------
        same type as the input
            (value - centre) / scale, by default with the median and 1.4826 MADs.

        See Also
        --------
        outlier_scores, outliers

        References
        ----------
        Iglewicz and Hoaglin (1993). How to Detect and Handle Outliers.

        Examples
        --------
        >>> pd.Series([1, 2, 3, 4, 100]).robust.zscore().round(1).tolist()
        [-1.3, -0.7, 0.0, 0.7, 65.4]
        """
        options = clip_options(
            1, center=center, scale=scale, correct=correct, small_sample=False, min_scale=min_scale, transform=transform
        )
        rule = rules.on_scale(rules.one_sided(rules.SCORE, side_sign(side)), options.in_logs)
        return self._measurements(dim, columns, axis).transform(rule, clip_limits(options))

    @documented(CLIPPING, OUTLIERS, MEASUREMENTS)
    def hampel(
        self,
        window: Window,
        sigma: float = 3,
        *,
        side: Side = "both",
        transform: Transform = None,
        replace: Replacement = "median",
        correct: bool = True,
        min_scale: float = 0,
        x: Hashable = None,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Same:
        """Replace spikes by the median of the window around them (Pearson 1999).

        A spike lies more than `sigma` scales from that median, a scale being 1.4826 MADs of the window.

        Parameters
        ----------
        {shared}

        Returns
        -------
        same type as the input
            The values with their spikes replaced.

        See Also
        --------
        outliers : Its method "hampel" flags the same values.
        sigma_clip

        References
        ----------
        Pearson (1999). Data cleaning for dynamic modeling and control.

        Examples
        --------
        >>> pd.Series([1.0, 2, 1, 50, 2, 1, 2]).robust.hampel(5).tolist()
        [1.0, 2.0, 1.0, 2.0, 2.0, 1.0, 2.0]
        """
        options = clip_options(sigma, correct=correct, min_scale=min_scale, side=side, transform=transform)
        replacement = replacement_code(replace)
        view = self._measurements(dim, columns, axis, roles=[x], along=x)
        rule, statistic, around = plan_hampel(view, rules.DESPIKE, window, x, options, replacement)
        if transform or not correct:  # the caller has chosen the limits
            return view.transform(rules.on_scale(rule, options.in_logs), statistic, segments=around)
        watch = PeakWatch("hampel", rules.SCORE, clip_limits(options), options, view.column_names)
        return watch.after(view.transform(watch.watched(rule), statistic, segments=around))
