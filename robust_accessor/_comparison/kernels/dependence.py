"""How memory and the annual cycle change the variance of a comparison along time, in O(n).

A score is a row's influence on the estimate of its sample, so that for independent rows the variance is the sum of the
squared scores. Memory adds to that. An annual cycle takes from it, because it comes back in every sample.
"""

from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Table, Values
from ..._numerics.compiling import inline, lean
from ..._numerics.elementary import squared
from ..._numerics.scratch import take
from ..._numerics.sorting import count_below
from ..._numerics.sums import dot
from ..._trend.kernels.allowance import NOTABLE_INFLATION
from ..._trend.kernels.curved_rise import FEWEST_INDEPENDENT, MARGIN, SHORT_RECORD
from ..._trend.kernels.memory import count_moments, memory_scratch, remove_line, variance_inflation
from .records import MOMENT, MONTH, Dependence

MONTHS = 13  # with the unknown one
LOPSIDED_CAUTION = 7.0  # benchmarks/calibration/comparisons.py checks this


class Allowance(NamedTuple):
    variance: float  # over that for independent rows
    inflation: float  # the factor that memory alone accounts for


@inline
def degrees_left(degrees: float, allowance: Allowance) -> float:
    """Memory also makes a standard error less sure. The root of its factor keeps short samples near their level."""
    return max(degrees / np.sqrt(allowance.inflation), 1.0)


@inline
def dependence_scratch(n: int) -> int:
    return 4 * n + memory_scratch(n) + 4 * MONTHS


@inline
def sample_end(samples: Values, start: int) -> int:
    """The end of the sample that begins at `start`."""
    return count_below(samples, samples[start] + 1)


@lean
def _months_and_visits(months: Values) -> tuple[int, int]:
    """How many calendar months a sample has, and how many runs of rows lie in one month."""
    seen = distinct = visits = 0
    for i in range(len(months)):
        bit = 1 << int(months[i])
        distinct += (seen & bit) == 0
        seen |= bit
        if i == 0 or months[i] != months[i - 1]:
            visits += 1
    return distinct, visits


@lean
def _cycle_repeats(samples: Values, months: Values) -> bool:
    """Whether every sample meets its months twice on average, so that their means leave some noise."""
    start = 0
    while start < len(samples):
        stop = sample_end(samples, start)
        distinct, visits = _months_and_visits(months[start:stop])
        if visits < 2 * distinct:
            return False
        start = stop
    return True


@lean
def _add_by_month(months: Values, scores: Values, weight: float, sums: Values, counts: Values) -> None:
    for i in range(len(months)):
        sums[int(months[i])] += weight * scores[i]
        counts[int(months[i])] += 1


@lean
def _remove_cycle(samples: Values, months: Values, scores: Values, work: Values) -> tuple[float, float]:
    """Take each sample's monthly means out of its scores.

    Return the variance that is left, and a bound on the squared difference that unequal shares of the months make.
    """
    tables, _ = take(work, 4 * MONTHS)
    cycle, all_counts = tables[:MONTHS], tables[MONTHS : 2 * MONTHS]
    sums, counts = tables[2 * MONTHS : 3 * MONTHS], tables[3 * MONTHS :]
    tables[:] = 0.0
    start = 0
    while start < len(samples):
        stop = sample_end(samples, start)
        _add_by_month(months[start:stop], scores[start:stop], float(stop - start), cycle, all_counts)
        start = stop
    variance = imbalance = 0.0
    start = 0
    while start < len(samples):
        stop = sample_end(samples, start)
        own_months, own_scores = months[start:stop], scores[start:stop]
        tables[2 * MONTHS :] = 0.0
        _add_by_month(own_months, own_scores, 1.0, sums, counts)
        bias = 0.0
        for month in range(MONTHS):
            if all_counts[month] > 0:
                excess = counts[month] / (stop - start) - all_counts[month] / len(samples)
                bias += excess * cycle[month] / all_counts[month]
        imbalance += 2 * squared(bias)
        for i in range(len(own_scores)):
            own_scores[i] -= sums[int(own_months[i])] / counts[int(own_months[i])]
        distinct, visits = _months_and_visits(own_months)
        variance += dot(own_scores, own_scores) * (visits - 1) / (visits - distinct)
        start = stop
    return variance, imbalance


@lean
def _lopsidedness(samples: Values, scores: Values) -> float:
    """1 / m - 1 / n, if the samples' shares of the variance make the n scores count as m (Kish 1965)."""
    total = concentration = 0.0
    start = 0
    while start < len(samples):
        stop = sample_end(samples, start)
        variance = dot(scores[start:stop], scores[start:stop])
        total += variance
        concentration += squared(variance) / (stop - start)
        start = stop
    return max(concentration / squared(total) - 1 / len(scores), 0.0) if total > 0 else 0.0


@lean
def _interleave(moments: Values, scores: Values, split: int, merged_moments: Values, merged_scores: Values) -> int:
    """Put two samples in one order of time, the second's scores negated. Count the moments that both have."""
    i, j, shared = 0, split, 0
    was_first = False
    for k in range(len(moments)):
        is_first = j == len(moments) or (i < split and moments[i] <= moments[j])
        if is_first:
            merged_moments[k], merged_scores[k] = moments[i], scores[i]
            i += 1
        else:
            merged_moments[k], merged_scores[k] = moments[j], -scores[j]
            j += 1
            if was_first and merged_moments[k] == merged_moments[k - 1]:
                shared += 1
        was_first = is_first
    return shared


@lean
def _inflation_side_by_side(samples: Values, moments: Values, scores: Values, work: Values) -> float:
    """For samples on the same stamps, whose common swings and trend cancel in their difference. NaN for others.

    Of more than two samples, each is set against the next, and the factors are averaged.
    """
    merged_moments, work = take(work, len(samples))
    merged_scores, work = take(work, len(samples))
    total = variance = 0.0
    start, split = 0, sample_end(samples, 0)
    while split < len(samples):
        stop = sample_end(samples, split)
        if moments[split] > moments[split - 1] or moments[stop - 1] < moments[start]:  # one follows the other
            return np.nan
        pair_moments, pair_scores = merged_moments[start:stop], merged_scores[start:stop]
        shared = _interleave(moments[start:stop], scores[start:stop], split - start, pair_moments, pair_scores)
        if 2 * shared < count_moments(pair_moments):
            return np.nan
        weight = dot(pair_scores, pair_scores)
        total += weight * variance_inflation(pair_moments, pair_scores, False, work)
        variance += weight
        start, split = split, stop
    return total / variance if variance > 0 else np.nan


@lean
def _inflation_about_lines(samples: Values, moments: Values, scores: Values, work: Values) -> float:
    """The factor if each sample has a trend of its own. The scores are used up.

    A rise within the periods looks like memory, and the steeper it is, the better it would hide their difference. The
    lines take up noise as the trend test's curve does, and pay the same margin.
    """
    n, whole, start = len(scores), dot(scores, scores), 0
    while start < n:
        stop = sample_end(samples, start)
        remove_line(scores[start:stop])
        start = stop
    memory = min(variance_inflation(moments, scores, False, work), n / count_moments(moments) * n / FEWEST_INDEPENDENT)
    return max(dot(scores, scores) / whole * memory * squared(MARGIN * (1 + SHORT_RECORD / n)), 1.0)


@lean
def allow_for_time(data: Table, samples: Values, scores: Values, dependence: Dependence, work: Values) -> Allowance:
    """The scores are used up."""
    if not dependence.along_time:
        return Allowance(1.0, 1.0)
    independent = dot(scores, scores)
    noise, imbalance = 1.0, 0.0
    if dependence.has_months and independent > 0 and _cycle_repeats(samples, data[MONTH]):
        variance, bias = _remove_cycle(samples, data[MONTH], scores, work)
        if variance > 1e-20 * independent:  # or else there is nothing but the cycle, and rounding
            noise = variance / independent
            imbalance = min(bias / independent, max(1 - noise, 0.0))
    inflation = _inflation_side_by_side(samples, data[MOMENT], scores, work)
    is_one_series = np.isnan(inflation)  # each sample alone may be too short to show its memory
    if is_one_series:
        inflation = variance_inflation(data[MOMENT], scores, False, work)
    # Where a short or wide sample holds most of the variance, the memory is read from few values, and comes out low.
    inflation *= min(1 + LOPSIDED_CAUTION * (inflation - 1) * _lopsidedness(samples, scores), 2.0)
    if is_one_series and inflation > NOTABLE_INFLATION and samples[0] < samples[-1]:
        inflation = min(inflation, _inflation_about_lines(samples, data[MOMENT], scores, work))
    return Allowance(noise * inflation + imbalance, inflation)
