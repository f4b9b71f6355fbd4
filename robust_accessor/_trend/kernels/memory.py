"""How much the memory of noise inflates the variance of a trend statistic. Everything here costs O(n).

A score is a centred residual, or its centred rank. A moment is a stamp or period, which several rows may share.
The manual's page on the default trend test gives the formulas, and benchmarks/calibration checks the constants.
"""

import numpy as np

from ..._numerics.arrays import Values, unsigned
from ..._numerics.compiling import inline, lean
from ..._numerics.elementary import squared
from ..._numerics.scratch import take
from ..._numerics.selection import median
from ..._numerics.student import student_quantile
from ..._numerics.sums import dot

MIN_LENGTH = 10  # fewer values say nothing about their memory
BLOCKS = 30  # slow memory is read from sums over this share of the record
SINGLE_CAUTION, BLOCK_CAUTION = 9.0, 4.0  # the most that is added to a correlation, times the count less 4
PAIR_DISCOUNT = 0.8  # the larger of two noisy estimates would be too large
FEWEST_INDEPENDENT = 3  # no memory leaves fewer independent values than this


@inline
def memory_scratch(n: int) -> int:
    return 3 * n + 1


@lean
def typical_step(x: Values, scratch: Values) -> float:
    """The median distance between distinct sorted stamps."""
    size = 0
    for i in range(1, len(x)):
        scratch[size] = x[i] - x[i - 1]
        size += x[i] > x[i - 1]
    return median(scratch[:size]) if size else np.nan


@inline
def count_moments(moments: Values) -> int:
    count = 1
    for i in range(1, len(moments)):
        count += moments[unsigned(i)] != moments[unsigned(i - 1)]
    return count


@lean
def _pool(moments: Values, scores: Values, stamps: Values, sums: Values) -> tuple[int, float]:
    """Sum the scores of each moment. Return the number of moments, and the size of the average row's moment."""
    count = rows = 0
    squared_sizes = 0.0
    for i in range(len(moments)):
        if i == 0 or moments[i] != moments[i - 1]:
            stamps[count], sums[count] = moments[i], 0.0
            count, rows = count + 1, 0
        sums[count - 1] += scores[i]
        squared_sizes += 2 * rows + 1
        rows += 1
    return count, squared_sizes / len(moments)


@lean
def lag_one(moments: Values, scores: Values, work: Values) -> float:
    """The correlation of scores one step apart, corrected for the bias that a fitted line leaves; or NaN."""
    n = len(moments)
    if n < MIN_LENGTH:
        return np.nan
    first_step, uneven = moments[1] - moments[0], 0
    for i in range(1, n):
        uneven += not abs(moments[unsigned(i)] - moments[unsigned(i - 1)] - first_step) < 0.15 * first_step
    reach = np.inf
    if uneven:
        stamps, work = take(work, n)
        sums, work = take(work, n)
        n = _pool(moments, scores, stamps, sums)[0]
        moments, scores = stamps[:n], sums[:n]
        reach = 1.5 * typical_step(moments, take(work, n)[0])
    squares, products, neighbours = scores[0] * scores[0], 0.0, 0
    for i in range(1, n):
        is_near = moments[unsigned(i)] - moments[unsigned(i - 1)] <= reach
        squares += scores[unsigned(i)] * scores[unsigned(i)]
        products += scores[unsigned(i)] * scores[unsigned(i - 1)] * is_near
        neighbours += is_near
    if n < MIN_LENGTH or squares == 0:
        return np.nan
    r = products / squares * n / (neighbours + 1)
    return min(max(r + (2 + 4 * r) / (n - 4), -1.0), 1.0)


@lean
def _block_variance(totals: Values, length: int) -> float:
    """The sum of the squared moving sums of `length` scores, over `length`. totals[i] sums the first i scores."""
    n, squares = len(totals) - 1, 0.0
    for i in range(n - length + 1):
        squares += squared(totals[unsigned(i + length)] - totals[unsigned(i)])
    for i in range(1, length):  # sums that reach over an end
        squares += squared(totals[unsigned(i)]) + squared(totals[unsigned(n)] - totals[unsigned(n - i)])
    return squares / length


@inline
def _ar1_inflation(r: float, n: float, most_caution: float) -> float:
    """(1 + rho) / (1 - rho), for the rho that a lag-1 correlation of r among n residuals calls for.

    Fitting a line biases r low, and its own error calls for more.
    """
    rho = min(max(r + min(40 * r - 6, most_caution) / (n - 4), 0.0), 0.999999)
    return (1 + rho) / (1 - rho)


@inline
def _block_inflation(variance: float, of_double_blocks: float, squares: float, blocks: float) -> float:
    """The factor if the sums over so many blocks are AR(1) noise, from the `_block_variance` of one and of two."""
    correlation = of_double_blocks / variance - 1  # of neighbouring blocks
    return variance / squares * _ar1_inflation(correlation, blocks, BLOCK_CAUTION)


@lean
def _long_block_inflation(scores: Values, squares: float, length: int, work: Values) -> float:
    n = len(scores)
    totals, total = take(work, n + 1)[0], 0.0
    totals[0] = 0.0
    for i in range(n):
        total += scores[i]
        totals[unsigned(i + 1)] = total
    return _block_inflation(_block_variance(totals, length), _block_variance(totals, 2 * length), squares, n / length)


@lean
def series_inflation(scores: Values, work: Values) -> float:
    """The factor for the variance, from one score for each moment. It has no upper limit.

    Single values, pairs and long blocks all give the same factor for AR(1) noise. Spikes hide memory from single
    values, but less from pairs. Slow memory behind quick noise shows in long blocks alone, and even they see only
    a part of it, so the growth up to their length is carried a step further.
    """
    n = len(scores)
    squares = dot(scores, scores)
    if n < MIN_LENGTH or squares == 0:
        return 1.0
    lag1 = dot(scores[1:], scores[: n - 1])
    singles = _ar1_inflation(lag1 / squares, float(n), SINGLE_CAUTION)
    if n < 2 * MIN_LENGTH:
        return singles
    # The variances of blocks of 2 and of 4 follow from the first three lags, whose sums run on vector units.
    lag2, lag3 = dot(scores[2:], scores[: n - 2]), dot(scores[3:], scores[: n - 3])
    pairs = _block_inflation(squares + lag1, squares + 1.5 * lag1 + lag2 + 0.5 * lag3, squares, n / 2)
    length = int(n / BLOCKS + 0.5)
    blocks = _long_block_inflation(scores, squares, length, work) if length > 2 else pairs
    return max(singles, PAIR_DISCOUNT * pairs, blocks * blocks / (2 * singles))


@lean
def remove_line(scores: Values) -> None:
    """Take the least-squares line against position out of centred scores."""
    n, middle, moment = len(scores), (len(scores) - 1) / 2, 0.0
    for i in range(n):
        moment += scores[i] * (i - middle)
    slope = 12 * moment / (n * (n * n - 1.0))
    for i in range(n):
        scores[i] -= slope * (i - middle)


@lean
def variance_inflation(moments: Values, scores: Values, are_times: bool, work: Values) -> float:
    """The factor for the variance, from scores in order of time. Rows of one moment may share their noise.

    The few levels of an experiment are no times, and their replicates count as independent.
    """
    n = len(moments)
    count = count_moments(moments)
    if count == n:
        return max(min(series_inflation(scores, work), n / FEWEST_INDEPENDENT), 1.0)
    squares = dot(scores, scores)
    if squares == 0 or count < (3 if are_times else MIN_LENGTH):
        return 1.0
    stamps, work = take(work, count)
    sums, work = take(work, count)
    all_shared = _pool(moments, scores, stamps, sums)[1]
    sharing = dot(sums, sums) / squares * count / (count - 2)
    if sharing > 1:  # the shared part rests on few moments, so it is widened as Student's t is
        widening = squared(student_quantile(2.0, count - 2.0) / 2)
        sharing = min(1 + (sharing - 1) * widening, all_shared)
    return max(sharing * min(series_inflation(sums, work), count / FEWEST_INDEPENDENT), 1.0)
