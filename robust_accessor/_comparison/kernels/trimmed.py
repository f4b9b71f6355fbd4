"""Comparisons of trimmed means, which allow for unequal spreads."""

import numpy as np

from ..._numerics.arrays import Table, Values
from ..._numerics.compiling import inline, kernel, lean
from ..._numerics.elementary import hypot, squared
from ..._numerics.records import store, unpack
from ..._numerics.scratch import floats_for_order, take, take_order
from ..._numerics.sorting import count_below, sort_into, sort_space
from ..._numerics.student import Estimate
from ..._numerics.student_t import t_critical, t_pvalue
from ..._numerics.sums import add_up, dot
from ..._summaries.kernels.location import untrimmed
from ..._summaries.kernels.ordered import mean
from ..._summaries.kernels.records import Trimming
from .dependence import Allowance, allow_for_time, degrees_left, dependence_scratch, sample_end
from .records import PARTNER, SAMPLE, TRIMMED_AWAY, VALUE, Anova, ComparisonOptions, Contrast

FEWEST_TO_JUDGE = 20
EXACT = 1e-6  # stands in for an error of 0, in units of the smallest other one


def _scratch(n: int) -> int:
    sorting = floats_for_order(n) + floats_for_order(sort_space(n))
    return 5 * n + max(sorting, dependence_scratch(n))


@inline
def _multiply(values: Values, factor: float) -> None:
    for i in range(len(values)):
        values[i] *= factor


@lean
def _trim(values: Values, share: float, ordered: Values, scores: Values, work: Values) -> Estimate:
    """The trimmed mean of h values out of n, with the squared error sum((w - mean(w))^2) / (h (h - 1)).

    Here w are the winsorized values. `scores` gets each one's term before it is squared, and `ordered` the values.
    The error of a constant sample is NaN.
    """
    n = len(values)
    order, work = take_order(work, n)
    sort_into(values, ordered, order, take_order(work, sort_space(n))[0])
    start, stop = untrimmed(n, Trimming(share, share))
    center, kept = mean(ordered[start:stop]), stop - start
    low, high = ordered[start], ordered[stop - 1]
    if kept < 2 or ordered[0] == ordered[-1] or not np.isfinite(high - low):
        return Estimate(center, np.nan, np.nan)
    unit = max(high - low, 1e-300)  # in which no square overflows or vanishes
    per_unit = 1 / unit
    for i in range(n):
        scores[i] = (min(max(values[i], low), high) - center) * per_unit
    offset = add_up(scores) / n
    for i in range(n):
        scores[i] -= offset
    unit /= np.sqrt(kept * (kept - 1.0))
    error = np.sqrt(dot(scores, scores)) * unit
    _multiply(scores, unit)
    return Estimate(center, error, kept - 1.0)


@inline
def _is_mostly_one_value(ordered: Values) -> bool:
    n = len(ordered)
    return n >= FEWEST_TO_JUDGE and ordered[n // 4] == ordered[n - 1 - n // 4]


@lean
def _t_test(estimate: Estimate, allowance: Allowance, n1: int, n2: int, asked: ComparisonOptions) -> Contrast:
    difference, error = estimate.value, estimate.error * np.sqrt(allowance.variance)
    degrees = degrees_left(estimate.degrees, allowance)
    reach = error * t_critical(asked.alpha, asked.critical, degrees)
    return Contrast(difference, difference - reach, difference + reach, t_pvalue(difference / error, degrees), n1, n2)


@kernel(allocates=False, scratch=_scratch)
def yuen(data: Table, options: Values, out: Values, work: Values) -> None:
    """Yuen's (1974) test: the difference of two trimmed means over sqrt(e1^2 + e2^2), with the errors of `_trim`.

    It is taken as Student's t with Welch's degrees of freedom. The cost is one sort.
    """
    asked, n = unpack(ComparisonOptions, options), data.shape[1]
    n1 = count_below(data[SAMPLE], 1.0)
    store(Contrast(np.nan, np.nan, np.nan, np.nan, n1, n - n1), out)
    if not 0 < n1 < n:
        return
    scores, work = take(work, n)
    ordered, work = take(work, n)
    first = _trim(data[VALUE, :n1], asked.share, ordered[:n1], scores[:n1], work)
    second = _trim(data[VALUE, n1:], asked.share, ordered[n1:], scores[n1:], work)
    difference, error = first.value - second.value, hypot(first.error, second.error)
    if not 1e-300 < error < np.inf:
        store(Contrast(difference, np.nan, np.nan, np.nan, n1, n - n1), out)
        out[TRIMMED_AWAY] = error == 0
        return
    first_part, second_part = squared(first.error / error), squared(second.error / error)
    degrees = 1 / (squared(first_part) / first.degrees + squared(second_part) / second.degrees)
    _multiply(scores, 1 / error)
    allowance = allow_for_time(data, data[SAMPLE], scores, asked.dependence, work)
    contrast = _t_test(Estimate(difference, error, degrees), allowance, n1, n - n1, asked)
    store(contrast, out)
    is_blind = asked.share > 0 and _is_mostly_one_value(ordered[:n1]) and _is_mostly_one_value(ordered[n1:])
    out[TRIMMED_AWAY] = is_blind and contrast.pvalue > asked.alpha


@kernel(allocates=False, scratch=_scratch)
def paired_yuen(data: Table, options: Values, out: Values, work: Values) -> None:
    """The same difference for pairs, whose scores are subtracted before they are squared (Wilcox 2012).

    It is taken as Student's t with h - 1 degrees of freedom. The cost is two sorts.
    """
    asked, n = unpack(ComparisonOptions, options), data.shape[1]
    scores, work = take(work, n)
    others, work = take(work, n)
    ordered, work = take(work, n)
    first = _trim(data[VALUE], asked.share, ordered, scores, work)
    second = _trim(data[PARTNER], asked.share, ordered, others, work)
    difference, unit = first.value - second.value, hypot(first.error, second.error)
    store(Contrast(difference, np.nan, np.nan, np.nan, n, n), out)
    if not 1e-300 < unit < np.inf:
        out[TRIMMED_AWAY] = unit == 0
        return
    for i in range(n):
        scores[i] = (scores[i] - others[i]) / unit
    variance = dot(scores, scores)
    out[TRIMMED_AWAY] = variance <= 1e-24 and difference != 0
    if variance > 1e-24:  # or else the pairs differ by a constant, and by rounding
        one_sample = others
        one_sample[:] = 0.0
        allowance = allow_for_time(data, one_sample, scores, asked.dependence, work)
        store(_t_test(Estimate(difference, unit * np.sqrt(variance), first.degrees), allowance, n, n, asked), out)


@kernel(allocates=False, scratch=_scratch)
def welch_anova(data: Table, options: Values, out: Values, work: Values) -> None:
    """Welch's (1951) F for k trimmed means m, with weights w = 1 / error^2 (Lix and Keselman 1998). It costs one sort.

    F = sum(w (m - weighted mean)^2) / (k - 1) / (1 + 2 (k - 2) L), with k - 1 and 1 / (3 L) degrees of freedom, where
    L = sum((1 - w / sum(w))^2 / (h - 1)) / (k^2 - 1). The p-value is left to the caller.
    """
    asked, n = unpack(ComparisonOptions, options), data.shape[1]
    scores, work = take(work, n)
    means, work = take(work, n)
    weights, work = take(work, n)
    degrees, work = take(work, n)
    ordered, work = take(work, n)
    errors, unit = weights, np.inf
    k = start = exact = 0
    while start < n:
        stop = sample_end(data[SAMPLE], start)
        group = _trim(data[VALUE, start:stop], asked.share, ordered[start:stop], scores[start:stop], work)
        if not group.error < np.inf:
            return
        means[k], errors[k], degrees[k] = group.value, group.error, group.degrees
        if group.error > 1e-300:
            unit = min(unit, group.error)
        else:
            exact += 1
        k += 1
        start = stop
    # One group that trimming leaves without spread is a known level for the others. Two would differ for certain.
    if k < 2 or exact > 1:
        return
    _multiply(scores, 1 / unit)
    for j in range(k):
        weights[j] = 1 / squared(errors[j] / unit if errors[j] > 1e-300 else EXACT)
    total = add_up(weights[:k])
    center = dot(weights[:k], means[:k]) / total
    between = looseness = 0.0
    for j in range(k):
        between += weights[j] * squared((means[j] - center) / unit) / (k - 1)
        looseness += squared(1 - weights[j] / total) / degrees[j] / (k * k - 1)
    allowance = allow_for_time(data, data[SAMPLE], scores, asked.dependence, work)
    statistic = between / allowance.variance / (1 + 2 * (k - 2) * looseness)
    store(Anova(statistic, k - 1.0, degrees_left(1 / (3 * looseness), allowance), np.nan), out)
