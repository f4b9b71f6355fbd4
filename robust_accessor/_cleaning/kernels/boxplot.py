"""Fences around the quartiles: Tukey's, and those of Hubert and Vandervieren (2008) for skewed data.

The values come sorted. Tukey's fences cost O(log n), and the adjusted ones O(n log n) for the medcouple.
"""

import numpy as np

from ..._numerics.arrays import Values
from ..._numerics.compiling import inline, kernel, lean, macro, step
from ..._numerics.elementary import exp
from ..._numerics.records import store, unpack
from ..._numerics.selection import sorted_median
from ..._numerics.sorting import count_below, count_up_to
from ..._summaries.kernels.error_codes import is_far_code
from ..._summaries.kernels.ordered import finite_part, interquartile_range, median_deviation, quantile
from ..._summaries.kernels.scale import medcouple_skew
from .clipping import limits_around
from .records import ClipOptions, Limits
from .ties import ROUNDING, heaviest_tie, tie_proof_scale

NORMAL_FENCE = 2.6979590007843268  # Tukey's, in standard deviations from the median
FAR_OUT = 3.0  # the threshold of Tukey's outer fences
APART = 2.0  # interquartile ranges between a code and the nearest value
EPSILON, EPSILON_32 = 2.0**-52, 2.0**-23


@inline
def _is_on_fence(value: float, fence: float, magnitude: float, spread: float) -> bool:
    """Whether only rounding separates the two. Rounded data often lie exactly on a fence, and stay in any units."""
    epsilon = EPSILON_32 if np.float32(value) == value else EPSILON
    return abs(value - fence) <= min(4 * epsilon * (magnitude + abs(value)), 10 * ROUNDING * spread)


@inline
def _including_values_on_fences(ordered: Values, fences: Limits, magnitude: float) -> Limits:
    low, high = fences.low, fences.high
    spread = max(fences.lower_scale, fences.upper_scale)
    if ordered[0] < low:
        nearest = ordered[count_below(ordered, low) - 1]
        if _is_on_fence(nearest, low, magnitude, spread):
            low = nearest
    if ordered[-1] > high:
        nearest = ordered[count_up_to(ordered, high)]
        if _is_on_fence(nearest, high, magnitude, spread):
            high = nearest
    return Limits(low, high, fences.lower_center, fences.upper_center, fences.lower_scale, fences.upper_scale)


@inline
def _is_median_tied(ordered: Values) -> bool:
    middle = sorted_median(ordered)
    return count_up_to(ordered, middle) - count_below(ordered, middle) >= max(5, len(ordered) / 10)


@lean
def _spread_under_ties(ordered: Values, q1: float, q3: float, rule: ClipOptions) -> tuple[float, bool]:
    """The spread that puts the outer fence at Tukey's distance in the tie rule's scales, and whether data are flat."""
    finite, middle = finite_part(ordered), sorted_median(ordered)
    mad = median_deviation(finite, middle)
    scale, is_flat = tie_proof_scale(finite, middle, mad, 1.0, rule.in_logs)
    return (NORMAL_FENCE * scale - max(q3 - middle, middle - q1)) / 1.5, is_flat


@lean
def _cuts_into_the_body(ordered: Values, quartile: float, narrowed: float, spread: float) -> bool:
    """Whether an outer fence, pulled in for skew, would run through a body of data. The spreads are negative below.

    A second cluster on one side passes for skew, although the other side is then no shorter for it.
    """
    fence, tukey = quartile + FAR_OUT * narrowed, quartile + FAR_OUT * spread
    start, stop = count_up_to(ordered, min(fence, tukey)), count_below(ordered, max(fence, tukey))
    if stop - start < max(10, len(ordered) / 50):
        return False
    first = start if spread > 0 else stop - 1
    last_kept = first - 1 if spread > 0 else first + 1
    is_one_code = ordered[first] == ordered[(start + stop) // 2]
    return abs(ordered[first] - ordered[last_kept]) < abs(narrowed) / 2 and not is_one_code


@lean
def _skewed_fences(ordered: Values, skew: float, rule: ClipOptions) -> Limits:
    q1, q3 = quantile(ordered, 0.25), quantile(ordered, 0.75)
    spread = max(q3 - q1, rule.min_scale)
    lower_stretch, upper_stretch = exp((-4 if skew >= 0 else -3) * skew), exp((3 if skew >= 0 else 4) * skew)
    below, above = spread * lower_stretch, spread * upper_stretch
    if rule.tie_rule and np.isfinite(spread):
        if skew > 0 and _cuts_into_the_body(ordered, q1, -below, -spread):
            below = spread
        if skew < 0 and _cuts_into_the_body(ordered, q3, above, spread):
            above = spread
        tie, tied = heaviest_tie(ordered)
        if q1 == q3 or (q1 <= tie <= q3 and 4 * tied > len(ordered)):  # one value has narrowed the box
            least, is_flat = _spread_under_ties(ordered, q1, q3, rule)
            # The skew of flat data is that of their spikes, and must not excuse them.
            below = max(below, least if is_flat else least * max(lower_stretch, 1.0))
            above = max(above, least if is_flat else least * max(upper_stretch, 1.0))
        elif skew != 0 and _is_median_tied(ordered):  # the medcouple then jumps about, and must not pull a fence in
            least = min(_spread_under_ties(ordered, q1, q3, rule)[0], spread)
            below, above = max(below, least), max(above, least)
    fences = limits_around((q1, q3), (below, above), rule)
    return _including_values_on_fences(ordered, fences, max(abs(q1), abs(q3)))


@lean
def _between_codes(ordered: Values) -> tuple[int, int]:
    """The range of the values without a code at either end. Many codes would shift the box, and reverse its skew."""
    n = len(ordered)
    start, stop = count_up_to(ordered, ordered[0]), count_below(ordered, ordered[-1])
    start = start if 2 * start < n and is_far_code(ordered[0], ordered[start]) else 0
    stop = stop if 2 * stop > n and is_far_code(ordered[-1], ordered[stop - 1]) else n
    if stop - start == n or 2 * (stop - start) <= n:
        return 0, n
    apart = APART * interquartile_range(ordered[start:stop])
    return (start if ordered[start] - ordered[0] > apart else 0), (
        stop if ordered[-1] - ordered[stop - 1] > apart else n
    )


@macro
def _values_for_box(ordered: Values, rule: ClipOptions) -> Values:
    start, stop = _between_codes(ordered) if rule.tie_rule else (0, len(ordered))
    values = ordered[start:stop]
    unbounded = not np.isfinite(interquartile_range(values))
    return finite_part(values) if unbounded and len(finite_part(values)) else values


@macro
def tukey_fences(ordered: Values, rule: ClipOptions) -> Limits:
    return _skewed_fences(_values_for_box(ordered, rule), np.float64(0), rule)


@inline
def _without_rounding(skew: float, ordered: Values) -> float:
    """Rounded data often have a medcouple of exactly 0, which must not depend on their units or their precision."""
    q1, q3 = quantile(ordered, 0.25), quantile(ordered, 0.75)
    is_single = np.float32(ordered[0]) == ordered[0] and np.float32(ordered[-1]) == ordered[-1]
    rounding = 16 * (EPSILON_32 if is_single else EPSILON) * max(abs(q1), abs(q3))
    return 0.0 if abs(skew) < ROUNDING and abs(skew) * (q3 - q1) <= rounding else skew


@step
def adjusted_fences(ordered: Values, rule: ClipOptions) -> Limits:
    values = _values_for_box(ordered, rule)
    return _skewed_fences(values, _without_rounding(medcouple_skew(values), values), rule)


@kernel
def tukey_limits(ordered: Values, options: Values, out: Values) -> None:
    """Q1 - k IQR and Q3 + k IQR (Tukey 1977). O(log n)."""
    store(tukey_fences(ordered, unpack(ClipOptions, options)), out)


@kernel
def adjusted_limits(ordered: Values, options: Values, out: Values) -> None:
    """Q1 - k exp(-4 MC) IQR and Q3 + k exp(3 MC) IQR for a medcouple MC >= 0, and their mirror image otherwise.

    From Hubert and Vandervieren (2008). O(n log n).
    """
    store(adjusted_fences(ordered, unpack(ClipOptions, options)), out)
