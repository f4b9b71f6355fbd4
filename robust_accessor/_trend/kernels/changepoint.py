"""Pettitt's test for one change in level, within seasons and with an allowance for memory. O(n log n).

Pettitt's statistic leans towards the middle of a record, and ranks cannot see how large a step is. So the default
also finds the split that fits the values best, and tests that step against the noise about the two levels.
"""

from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Integers, Table, Values, unsigned
from ..._numerics.compiling import kernel, step
from ..._numerics.elementary import exp, power, squared
from ..._numerics.records import store, unpack
from ..._numerics.scratch import floats_for_order, take, take_order
from ..._numerics.selection import median
from ..._numerics.sorting import run_end, sort_into, sort_space, sorted_with_order
from ..._numerics.student import normal_deviate, two_sided_pvalue
from ..._numerics.sums import add_up, dot
from ..._time.kernels.seasons import PERIOD, SEASON, X, Y, settle_seasons
from .curved_rise import curve_scratch, despike, judge_against_noise, slope_against_curve, standardise
from .cycle import remove_cycle
from .further_steps import steps_among_others
from .memory import MIN_LENGTH, count_moments, variance_inflation
from .periods import shrink_huge
from .records import AR1, TIMES, Ratio, TrendOptions

CLEAR = 0.01  # the p-value from which the best-fitting split replaces Pettitt's
NOTABLE = 0.1  # the p-value, for independent values, from which that split is looked for
ROUNDS = 3  # of fitting the levels and the split in turn


class ChangeRecord(NamedTuple):
    location: float  # the position on the axis of the last row before the change
    k: Ratio
    pvalue: Ratio
    shift: float
    n: int


class Series(NamedTuple):
    x: Values
    y: Values
    phases: Values  # the season's code plus the position within the season
    rows: Integers  # by season, and within each in order of time
    edges: Integers  # where each season starts among those, and the end of the last
    cycle: int  # as `remove_cycle` takes it


@step
def _by_season(phases: Values, has_seasons: bool) -> tuple[Integers, Integers]:
    """The `rows` and `edges` of a Series."""
    n = len(phases)
    rows, edges, count = np.arange(n), np.zeros(n + 1, np.int64), 0
    codes = phases
    if has_seasons:
        codes, order = sorted_with_order(np.floor(phases))
        for k in range(n):
            rows[k] = order[k]
    while edges[count] < n:
        edges[count + 1] = run_end(codes, edges[count])
        count += 1
    return rows, edges[: count + 1]


@step
def _sign_sums(series: Series, y: Values, noise: float, work: Values) -> Values:
    """Each value's sum of signs against the others of its season, scaled as if its season were the whole series.

    Values within `noise` of each other are tied.
    """
    n, sums = len(y), np.empty(len(y))
    values, work = take(work, n)
    ordered, work = take(work, n)
    order, work = take_order(work, n + sort_space(n))
    for season in range(len(series.edges) - 1):
        rows = series.rows[series.edges[season] : series.edges[season + 1]]
        size, start = len(rows), 0
        for k in range(size):
            values[k] = y[unsigned(rows[k])]
        sort_into(values[:size], ordered[:size], order[:size], order[n:])
        weight = n / size
        for stop in range(1, size + 1):
            if stop == size or ordered[unsigned(stop)] - ordered[unsigned(stop - 1)] > noise:
                for k in range(start, stop):
                    sums[unsigned(rows[order[unsigned(k)]])] = (start + stop - size) * weight
                start = stop
    return sums


@step
def _split_variances(series: Series) -> Values:
    """For the split after each row: the variance of the sum of the unit scores before it, shuffled within seasons."""
    variances = np.empty(len(series.rows))
    for season in range(len(series.edges) - 1):
        first, last = series.edges[season], series.edges[season + 1]
        unit = 1 / max(last - first - 1, 1)
        for k in range(first, last):  # the growth of before * after / (size - 1)
            variances[unsigned(series.rows[unsigned(k)])] = (last + first - 2 * k - 1) * unit
    return np.cumsum(variances)


@step
def _largest_excursion(scores: Values, x: Values, variances: Values) -> tuple[float, int]:
    """The largest running sum in standard deviations, or -1 if there is no split; and the rows before it."""
    total, square, before = 0.0, -1.0, 0
    for i in range(len(x) - 1):
        total += scores[i]
        # Of equal ones, rounding must not choose.
        if total * total > (square * (1 + 1e-13) + 1e-9) * variances[i] and variances[i] > 1e-9 and x[i] < x[i + 1]:
            square, before = total * total / variances[i], i + 1
    return np.sqrt(square) if before else -1.0, before


@step
def _shift(series: Series, y: Values, before: int) -> float:
    """The median after less the median before: the median of that over the seasons that occur on both sides."""
    values, count = y[series.rows], 0
    for season in range(len(series.edges) - 1):
        first, last = series.edges[season], series.edges[season + 1]
        split = first + np.searchsorted(series.rows[first:last], before)
        if first < split < last:
            values[count] = median(values[split:last]) - median(values[first:split])
            count += 1
    return median(values[:count]) if count else 0.0


@step
def _remove_step(series: Series, before: int) -> tuple[float, Values]:
    """The shift at this split, and the values without it. A cycle within the seasons goes too, but not their levels."""
    shift = _shift(series, series.y, before)
    values = series.y.copy()
    values[before:] -= shift
    if series.cycle:
        remove_cycle(series.phases, series.cycle, values)
        correction = _shift(series, values, before)  # the cycle had tilted the month that the split cuts in two
        values[before:] -= correction
        shift += correction
    return shift, values


@step
def _fit_step(series: Series, before: int) -> tuple[float, Values]:
    """The shift at this split, and the residuals about the seasons and the two levels."""
    shift, residuals = _remove_step(series, before)
    if len(series.edges) == 2:
        residuals -= median(residuals.copy())
    elif not series.cycle:
        remove_cycle(series.phases, series.cycle, residuals)
    return shift, residuals


@step
def _best_split(series: Series, before: int) -> int:
    """From a first guess, the split with the least sum of absolute residuals."""
    for _ in range(ROUNDS):
        shift, residuals = _fit_step(series, before)
        total, least, best = 0.0, np.inf, before
        for i in range(len(residuals) - 1):
            # A row's distance from the earlier level less that from the later one is bounded, so spikes are harmless.
            share = residuals[i] / shift + (i >= before) if shift else 0.5
            total += min(max(2 * share - 1, -1.0), 1.0)
            if total < least - 1e-9 and series.x[i] < series.x[i + 1]:
                least, best = total, i + 1
        if best == before or shift == 0:
            break
        before = best
    return before


@step
def _rise_against_curve(
    x: Values, residuals: Values, earlier: int, shift: float, free_share: float, work: Values
) -> float:
    """The p-value of the trend's second test. Many steps one way are a rise, which a few levels cannot follow."""
    values = residuals.copy()
    values[earlier:] += shift
    return two_sided_pvalue(normal_deviate(slope_against_curve(x, values, 0.0, free_share, work)))


@step
def _step_against_noise(series: Series, before: int, work: Values) -> tuple[float, int]:
    """The p-value of the shift against the noise about the two levels, or about more of them; and its split.

    That is the given one, unless it falls within a level and only another step is clear.
    """
    x, n = series.x, len(series.x)
    shift, residuals = _fit_step(series, before)
    values, starts, count, earlier, start = np.empty(n), np.empty(n, np.int64), 0, 0, 0
    while start < n:
        stop = run_end(x, start)
        values[count] = residuals[start] if stop - start == 1 else add_up(residuals[start:stop]) / (stop - start)
        starts[count] = start
        count, earlier, start = count + 1, earlier + (start < before), stop
    if count < MIN_LENGTH or shift == 0:
        return 1.0, before
    free_share = max(1 - (len(series.edges) - 1) / n, 1 / n)
    noise = values[:count]
    of_any_change = _rise_against_curve(x[starts[:count]], noise, earlier, shift, free_share, work)
    despike(noise, np.empty(count))
    scale = standardise(noise)
    first, second = add_up(noise[:earlier]) / earlier, add_up(noise[earlier:]) / (len(noise) - earlier)
    for i in range(count):
        noise[i] -= first if i < earlier else second
    spread = np.sqrt(_split_variances(series)[before - 1] * count / n)
    height = shift / scale + second - first
    alone = abs(normal_deviate(judge_against_noise(height, spread, noise, free_share, work)))
    deviates = steps_among_others(noise, earlier, height, free_share, work)
    pvalue, clearest = two_sided_pvalue(max(alone, deviates[earlier])), np.argmax(deviates)
    other_pvalue = two_sided_pvalue(deviates[clearest])
    return (other_pvalue, starts[clearest]) if other_pvalue < CLEAR <= pvalue else (min(pvalue, of_any_change), before)


@step
def _rounding(y: Values) -> float:
    """What a subtraction may leave between equal values. Three values give their magnitude, even if one is a spike."""
    a, b, c = abs(y[0]), abs(y[len(y) // 2]), abs(y[len(y) - 1])
    return 2.0**-44 * max(min(a, b), min(max(a, b), c))


def _scratch_size(n: int) -> int:
    return max(curve_scratch(n), 2 * n + floats_for_order(n + sort_space(n)))


@kernel(scratch=_scratch_size)
def pettitt(data: Table, settings: Values, out: Values, work: Values) -> None:
    """K is the largest |sum of sign(y[j] - y[i])| over i <= t < j, and p = 2 exp(-6 K^2 / (n^3 + n^2)) (Pettitt 1979).

    O(n log n). The data are laid out as for a trend, with one more row for the positions on the axis.
    """
    options = unpack(TrendOptions, settings)
    y, x, n = data[Y], data[X], data.shape[1]
    if n < 3:
        return
    shrinkage, seasons = shrink_huge(y), settle_seasons(data, options.seasons)
    phases = data[SEASON] if seasons else np.zeros(n)
    is_dense = seasons == options.seasons.codes and options.seasons.cycle > 0 and count_moments(data[PERIOD]) < n
    cycle = options.seasons.cycle if is_dense else 0
    rows, edges = _by_season(phases, seasons > 0)
    series = Series(x, y, phases, rows, edges, cycle)
    levels = y.copy()
    if cycle:
        remove_cycle(phases, cycle, levels)
    sums = _sign_sums(series, levels, _rounding(y) if cycle else 0.0, work)
    largest, before = _largest_excursion(sums, x, np.ones(n))
    if largest < 0:
        return
    # Three times the sum of the squared scores. Pettitt's own is for one season without ties.
    squares = dot(sums, sums)
    exponent = (
        6 * squared(largest) / (3 * squares if seasons else power(float(n), 3) + squared(float(n))) if largest else 0.0
    )
    pvalue, by_size = min(2 * exp(-exponent), 1.0), 1.0
    allows_for_memory = options.test == AR1 and largest > 0
    if allows_for_memory:
        excursion, guess = _largest_excursion(sums, x, _split_variances(series))
        # Like the trend's second test, this one never claims more than ranks would for independent values.
        by_ranks = min(pvalue, n * two_sided_pvalue(max(excursion, 0.0) / np.sqrt(squares / n)))
        if by_ranks < NOTABLE:
            by_noise, best = _step_against_noise(series, _best_split(series, guess if excursion > 0 else before), work)
            by_size = max(by_ranks, by_noise)
            before = best if by_size < CLEAR else before
    shift, values = _remove_step(series, before)
    if allows_for_memory and pvalue < 1:
        scores = _sign_sums(series, values, _rounding(y), work)
        pvalue = 2 * exp(-exponent / variance_inflation(x, scores, options.axis == TIMES, work))
    location = data[-1, before - 1] if largest else np.nan
    store(ChangeRecord(location, largest, min(pvalue, by_size), shift * shrinkage, n), out)
