"""Limits for outliers around a centre, with allowances for small samples and for ties.

Kernels that serve a cleaning rule fill `out` as `write_limits` does.
"""

import numpy as np

from .compile import Values, at, inline, kernel, lean, lean_kernel, outline
from .layout import BY_MEAN, BY_STD, LOWER, MAX_PASSES, MIN_SCALE, SMALL_SAMPLE, TIES, UPPER
from .ordered import finite_part, mean, median_deviation, ranked_deviation, standard_deviation
from .selection import MAD_TO_SIGMA, midpoint, sorted_median
from .sorting import count_below, count_up_to

MEAN_DEVIATION_TO_SIGMA = 1.2533141373155003
# A value exactly on a limit stays, whatever rounding does in the data's units.
ON_THE_LIMIT = 1 + 1e-12


@inline
def small_sample_factor(n: int) -> float:
    """Widens a limit for the noise of a MAD, whose relative variance is about 1.36 / n.

    A value over such a scale is like Student's t with 0.37 n degrees of freedom, whose quantile
    exceeds the normal z by the share (z^2 + 1) / (4 * 0.37 n): 6.8 / n at z = 3.
    """
    return 1 + 6.8 / n


@inline
def heaviest_tie(ordered: Values) -> tuple[float, int]:
    """The most frequent value and its count, if it occurs three times and makes up a tenth."""
    n = len(ordered)
    needed = max(3, (n + 9) // 10)
    stride = needed // 2
    value, most = np.nan, 0
    for i in range(0, n - stride, stride):
        candidate = ordered[at(i)]
        if candidate == ordered[at(i + stride)] and candidate != value and np.isfinite(candidate):
            count = count_up_to(ordered, candidate) - count_below(ordered, candidate)
            center = ordered[n // 2] / 2 + ordered[(n - 1) // 2] / 2
            if count > most or (count == most and abs(candidate - center) < abs(value - center)):
                value, most = candidate, count
    return (value, most) if most >= needed else (np.nan, 0)


@inline
def _deviation_of_others(ordered: Values, center: float, tie: float, tied: int, rank: int) -> float:
    deviation = ranked_deviation(ordered, center, rank)
    return deviation if deviation < abs(tie - center) else ranked_deviation(ordered, center, rank + tied)


@lean
def tie_proof_scale(ordered: Values, middle: float, mad: float, factor: float) -> float:
    """The normal-consistent MAD times `factor`, kept from collapsing when many values are equal."""
    tie, tied = heaviest_tie(ordered)
    others = len(ordered) - tied
    if tied and others >= 3:
        low = _deviation_of_others(ordered, middle, tie, tied, (others - 1) // 2)
        mad = max(mad, midpoint(low, _deviation_of_others(ordered, middle, tie, tied, others // 2)))
    elif mad == 0:
        # At most two values differ from the rest, so they stand at the ends.
        n, total = len(ordered), 0.0
        for i in range(min(2, n // 2)):
            total += (middle - ordered[i]) / n + (ordered[n - 1 - i] - middle) / n
        return MEAN_DEVIATION_TO_SIGMA * total
    return MAD_TO_SIGMA * mad * factor


@outline
def _center_and_scale(ordered: Values, options: Values) -> tuple[float, float]:
    by_mean, by_std, ties, min_scale = options[BY_MEAN], options[BY_STD], options[TIES], options[MIN_SCALE]
    middle = sorted_median(ordered)
    average = mean(ordered) if by_mean or by_std else np.nan
    if by_std:
        scale = standard_deviation(ordered, average, 0)
    else:
        mad = median_deviation(ordered, middle)
        factor = small_sample_factor(len(ordered)) if options[SMALL_SAMPLE] else 1.0
        scale = tie_proof_scale(ordered, middle, mad, factor) if ties and mad >= 0 else MAD_TO_SIGMA * mad
    return average if by_mean else middle, min_scale if scale < min_scale else scale


@inline
def _limits(
    lower: float, upper: float, centers: tuple[float, float], scales: tuple[float, float]
) -> tuple[float, float]:
    """Always finite, so that infinite values lie outside."""
    largest = np.finfo(np.float64).max
    low, high = centers[0] - lower * ON_THE_LIMIT * scales[0], centers[1] + upper * ON_THE_LIMIT * scales[1]
    return low if low > -largest else -largest, high if high < largest else largest


@inline
def write_limits(
    lower: float, upper: float, centers: tuple[float, float], scales: tuple[float, float], out: Values
) -> None:
    """The limits, then the centres and scales of the scores below and above."""
    out[0], out[1] = _limits(lower, upper, centers, scales)
    out[2], out[3], out[4], out[5] = centers[0], centers[1], scales[0], scales[1]


@lean
def _finite_center_and_scale(ordered: Values, options: Values) -> tuple[float, float]:
    """Infinite values count as the most extreme, unless there are enough to spoil the result."""
    while True:
        center, scale = _center_and_scale(ordered, options)
        if np.isfinite(center + scale) or not 0 < len(finite_part(ordered)) < len(ordered):
            return center, scale
        ordered = finite_part(ordered)


@lean
def clip(ordered: Values, options: Values, out: Values) -> int:
    """Repeat sigma clipping, write the last limits, and return the number of passes."""
    lower, upper, max_passes = options[LOWER], options[UPPER], options[MAX_PASSES]
    kept, passes = ordered, 0
    while True:
        center, scale = _finite_center_and_scale(kept, options)
        write_limits(lower, upper, (center, center), (scale, scale), out)
        passes += 1
        if passes >= max_passes or (out[0] <= kept[0] and kept[-1] <= out[1]):
            return passes
        kept = kept[count_below(kept, out[0]) : count_up_to(kept, out[1])]
        if len(kept) == 0:
            return passes


@lean_kernel
def clip_limits(ordered: Values, options: Values, out: Values) -> None:
    clip(ordered, options, out)


@lean_kernel
def despike(ordered: Values, options: Values, out: Values) -> None:
    """Replace the value in `out` by the window's median if it lies outside the limits of one pass."""
    n, value = len(ordered), out[0]
    # The MAD is at least the distance to the nearer quartile, which clears most values at once.
    quarter, middle = (n + 3) // 4, sorted_median(ordered)
    least_mad = min(middle - ordered[at(min(quarter, n - 1))], ordered[at(max(n - 1 - quarter, 0))] - middle)
    if abs(value - middle) < options[LOWER] * MAD_TO_SIGMA * least_mad < np.inf:
        return
    center, scale = _finite_center_and_scale(ordered, options)
    low, high = _limits(options[LOWER], options[UPPER], (center, center), (scale, scale))
    if value < low or value > high:
        out[0] = center if np.isfinite(center) else np.nan


@kernel
def clipped_stats(ordered: Values, options: Values, out: Values) -> None:
    passes = clip(ordered, options, out)
    low, high = out[0], out[1]
    kept = ordered[count_below(ordered, low) : count_up_to(ordered, high)]
    out[:3] = np.nan
    if len(kept):
        out[0], out[1] = mean(kept), sorted_median(kept)
        out[2] = standard_deviation(kept, out[0], 0)
    out[3], out[4], out[5], out[6], out[7] = low, high, len(kept), len(ordered) - len(kept), passes
