"""The tie rule: a scale that neither collapses when many values are equal, nor is set by gross errors.

When one value makes up a tenth of the data, the MAD is at least the median distance of the other values from the
median. Values beyond a wide gap in those distances do not count, so errors cannot vouch for one another.
The values come sorted, and each step is a binary search: the cost is O(log n) for each power of ten that they span.
"""

import numpy as np

from ..._numerics.arrays import Values, unsigned
from ..._numerics.compiling import inline, lean, macro
from ..._numerics.elementary import exp, log, log10
from ..._numerics.selection import MAD_TO_SIGMA, midpoint
from ..._numerics.sorting import count_below, count_up_to
from ..._summaries.kernels.error_codes import is_spelt_as_code
from ..._summaries.kernels.ordered import finite_part, ranked_deviation

MEAN_DEVIATION_TO_SIGMA = 1.2533141373155003
ROUNDING = 1e-3  # two distances that differ by a smaller share are the same, even in float32
GAP = 10 * (1 + ROUNDING)
# Among the first few amounts above a zero, tenfold jumps are common: traces or a drizzle, and then showers.
FEW, GAP_IN_AMOUNTS = 10, 90
LARGEST_TRACE = 0.001  # gauges write this, or a smaller power of ten, for too little to measure
MOST_CODES = 5  # different error codes in one signal


@inline
def heaviest_tie(ordered: Values) -> tuple[float, int]:
    """The most frequent value and its count, if it occurs three times and makes up a tenth."""
    n = len(ordered)
    needed = max(3, (n + 9) // 10)
    stride = needed // 2  # so many equal values cannot lie between two probes
    value, most = np.nan, 0
    for i in range(0, n - stride, stride):
        candidate = ordered[unsigned(i)]
        if candidate == ordered[unsigned(i + stride)] and candidate != value and np.isfinite(candidate):
            count = count_up_to(ordered, candidate) - count_below(ordered, candidate)
            center = ordered[n // 2] / 2 + ordered[(n - 1) // 2] / 2
            if count > most or (count == most and abs(candidate - center) < abs(value - center)):
                value, most = candidate, count
    return (value, most) if most >= needed else (np.nan, 0)


@lean
def _within(ordered: Values, center: float, distance: float) -> tuple[int, int]:
    """The range of the values that are at most this far from the centre."""
    distance *= 1 + 1e-9  # or rounding could leave out the value that the distance was taken from
    return count_below(ordered, center - distance), count_up_to(ordered, center + distance)


@inline
def _next_outside(ordered: Values, center: float, start: int, stop: int) -> tuple[float, bool]:
    """The distance of the nearest value outside a range, and whether that value occurs three times."""
    below = center - ordered[start - 1] if start > 0 else np.inf
    above = ordered[stop] - center if stop < len(ordered) else np.inf
    if below < above:
        return below, start >= 3 and ordered[start - 1] == ordered[start - 3]
    return above, stop + 3 <= len(ordered) and ordered[stop] == ordered[stop + 2]


@lean
def distance_of_others(ordered: Values, center: float, tie: float, tied: int, rank: int) -> float:
    """The distance from the centre that has this 0-based rank among the values other than the tie."""
    distance = ranked_deviation(ordered, center, rank)
    return distance if distance < abs(tie - center) else ranked_deviation(ordered, center, rank + tied)


@lean
def _is_gap(ordered: Values, center: float, start: int, stop: int, reach: float, tie: float, tied: int) -> bool:
    """Whether the values outside a range, which extends to `reach` from the centre, lie apart from it."""
    following, is_repeated = _next_outside(ordered, center, start, stop)
    if reach == 0 or following <= GAP * reach:
        return False
    all_others = len(ordered) - tied
    others = stop - start - (tied if ordered[start] <= tie <= ordered[stop - 1] else 0)
    if others == 0 and ordered[start] < ordered[stop - 1]:  # zeros and traces, which count as one tie
        return False
    # Amounts, unlike most errors, begin far below their typical size.
    begins_small = GAP * following < distance_of_others(ordered, center, tie, tied, all_others // 2)
    if begins_small and 50 * others < all_others:  # of many amounts, the very smallest can be tiny by chance
        return False
    are_amounts = tie == 0 or tie == ordered[0] or tie == ordered[-1]  # as above a limit of detection
    if are_amounts and (begins_small or (others < FEW and not is_repeated)):
        return following > GAP_IN_AMOUNTS * reach
    return True


@lean
def before_the_gap(ordered: Values, center: float, reach: float, tie: float, tied: int) -> tuple[int, int]:
    """The range of finite values up to the first wide gap in their distances. The search starts at `reach`."""
    n = len(ordered)
    if max(center - ordered[0], ordered[-1] - center) <= GAP * reach:
        return 0, n
    start, stop = _within(ordered, center, reach)
    while stop - start < n:
        reach = max(reach, center - ordered[start], ordered[stop - 1] - center)
        if _is_gap(ordered, center, start, stop, reach, tie, tied):
            break
        following = _next_outside(ordered, center, start, stop)[0]
        start, stop = _within(ordered, center, max(following, GAP * reach))
    return start, stop


@inline
def _are_neighbours(level: float, other: float, in_logs: bool) -> bool:
    """Whether the only two values of a sample can be successive counts, or readings of a coarse instrument."""
    step = abs(other - level)
    if in_logs:
        return step <= log(2) * (1 + ROUNDING)
    return step == 1 or step <= abs(level) / 10 * (1 + ROUNDING)


@lean
def _survey_others(near: Values, level: float) -> tuple[bool, bool]:
    """Whether the values other than the level are as few in kind as error codes, and whether all are spelt as such."""
    position, kinds, are_codes = 0, 0, True
    while position < len(near) and kinds <= MOST_CODES:
        value = near[position]
        if value != level:
            kinds += 1
            are_codes = are_codes and is_spelt_as_code(value)
        position = count_up_to(near, value)
    return kinds <= MOST_CODES, kinds <= MOST_CODES and are_codes


@inline
def _is_second_level(level: float, other: float, count: int, n: int) -> bool:
    """Whether the rarer of two values is as common and as large as a second setting, such as 60 months beside 36."""
    is_alike = level != 0 and 1 / 4 <= other / level <= 4
    return is_alike and count >= max(5, n / 10) and not is_spelt_as_code(other)


@lean
def _belong_to_level(near: Values, level: float, has_errors: bool, in_logs: bool) -> bool:
    """Whether the values around a majority of equal ones are data, or errors on a flat signal.

    The gap up to the first of them has no earlier distance to be compared with, so the level's size stands in.
    """
    start, stop = count_below(near, level), count_up_to(near, level)
    other = near[0] if start > 0 else near[-1]
    others = len(near) - (stop - start)
    is_one_value = count_up_to(near, other) - count_below(near, other) == others
    if is_one_value and not (has_errors and level == 0):
        if in_logs:
            return _are_neighbours(level, other, True) or _is_second_level(1.0, exp(other - level), others, len(near))
        return _are_neighbours(level, other, False) or _is_second_level(level, other, others, len(near))
    step = _next_outside(near, level, start, stop)[0]
    if in_logs or step == 1 or step <= abs(level) / 10:
        return True
    are_few, are_codes = _survey_others(near, level)
    if are_codes:
        return False
    # Amounts can be of any size, but lie on one side of the zero. A few values that recur on both sides may be codes.
    if level == 0 and not (are_few and near[0] == near[1] < 0 < near[-2] == near[-1]):
        return True
    # A positive signal does not fall to zero or below without a reading on the way, unless it is a small count.
    is_small_count = level < 10 and level == np.floor(level)
    drops_out = are_few and 0 < level <= step and near[0] <= 0 and not is_small_count
    if step <= 3 * (1 + ROUNDING) * abs(level) and not drops_out:
        return True
    # A level near zero may be a coarse reading less its mean. Then a third value lies on the same grid.
    if start > 0 and stop < len(near) and abs((near[stop] - level) - (level - near[start - 1])) <= ROUNDING * step:
        return True
    start, stop = _within(near, level, step * (1 + ROUNDING))
    return abs(_next_outside(near, level, start, stop)[0] - 2 * step) <= ROUNDING * step


@lean
def _trace_code(ordered: Values) -> float:
    """The value that stands for a trace between zeros and amounts of several sizes, which begin far above it; or 0."""
    first_positive = count_up_to(ordered, 0.0)
    if not count_below(ordered, 0.0) < first_positive < len(ordered):
        return 0.0
    trace = ordered[first_positive]
    if trace > LARGEST_TRACE * (1 + ROUNDING) or trace == ordered[-1]:
        return 0.0
    amount, digits = ordered[count_up_to(ordered, trace)], log10(trace)
    are_amounts = GAP_IN_AMOUNTS * trace < amount < ordered[-1] and not is_spelt_as_code(amount)
    return trace if are_amounts and abs(digits - np.rint(digits)) < 1e-6 else 0.0


@macro
def _mean_deviation(ordered: Values, center: float) -> float:
    """Of values of which at most two differ from the centre, and so stand at the ends."""
    n, total = len(ordered), 0.0
    for i in range(min(2, n // 2)):
        total += (center - ordered[i]) / n + (ordered[n - 1 - i] - center) / n
    return total


@lean
def tie_proof_scale(ordered: Values, median: float, mad: float, factor: float, in_logs: bool) -> tuple[float, bool]:
    """The normal-consistent MAD under the tie rule, times `factor`; and whether the data are flat.

    Flat data have no spread to measure: all values are equal, but for one or two, or but for errors.
    """
    tie, tied = heaviest_tie(ordered)
    if tied == 0 and mad > 0:
        return MAD_TO_SIGMA * mad * factor, False
    if tied == 0:  # two of three values are equal
        tie, tied = median, count_up_to(ordered, median) - count_below(ordered, median)
    finite = finite_part(ordered)
    if tied == len(finite):
        return MAD_TO_SIGMA * mad * factor, True
    trace = _trace_code(finite) if 0 <= tie <= LARGEST_TRACE * (1 + ROUNDING) and not in_logs else 0.0
    if trace > 0 and tie <= trace:  # traces count as zeros
        tie, tied = 0.0, count_up_to(finite, trace) - count_below(finite, 0.0)
        if 0 < median <= trace:
            median = 0.0
    start, stop = before_the_gap(finite, median, mad, tie, tied)
    near, has_errors = finite[start:stop], stop - start < len(finite)
    if not near[0] <= tie <= near[-1]:  # the tie is itself an error code
        return MAD_TO_SIGMA * mad * factor, False
    others = len(near) - tied
    if mad == 0 and not _belong_to_level(near, median, has_errors, in_logs):
        return 0.0, True
    if mad == 0 and others < 3 and not has_errors:  # their median would always excuse them
        return MEAN_DEVIATION_TO_SIGMA * _mean_deviation(near, median), True
    if others > 0:
        low = distance_of_others(near, median, tie, tied, (others - 1) // 2)
        mad = max(mad, midpoint(low, distance_of_others(near, median, tie, tied, others // 2)))
    return MAD_TO_SIGMA * mad * factor, False
