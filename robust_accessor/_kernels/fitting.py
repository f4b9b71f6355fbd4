"""Running an estimator on a problem, with the bootstrap for those that have no formula for their errors."""

from collections.abc import Callable

import numpy as np

from . import layout
from .compile import Table, Values, at, boolean, inline, outline, step
from .least_squares import copy, scaled_inverse
from .problem import Problem, Result, dependent_term, new_result, noise_level, prepare, residual_mad, take_rows
from .selection import median, next_random, random_below

RARE = 10
RESAMPLED = 5000  # a longer series is bootstrapped with this many rows, and the spread rescaled


@step
def _spread_of_replicates(replicates: Table, size: int, shrink: float, out: Table) -> None:
    """Their covariance, after pulling in the few that a resample of outliers threw far off."""
    p, scratch = len(out), np.empty(size)
    for j in range(p if size > 1 else 0):
        values = replicates[j, :size]
        copy(values, scratch)
        center = median(scratch)
        for k in range(size):
            values[k] -= center
        reach = 3.5 * residual_mad(values, scratch)
        for k in range(size if reach > 0 else 0):
            values[k] = min(max(values[k], -reach), reach)
        center = values.sum() / size
        for k in range(size):
            values[k] -= center
        for i in range(j + 1):
            total = 0.0
            for k in range(size):
                total += values[k] * replicates[i, k]
            out[i, j] = out[j, i] = shrink * total / (size - 1)


@step
def floor_variances(problem: Problem, scale: float, rare_only: bool, covariance: Table) -> None:
    """Raise variances to those of least squares at this scale, which no method beats on normal errors.

    Resamples and sandwiches cannot see the error of a row that has a dummy almost to itself.
    """
    p, n = problem.x.shape
    floor = np.empty((p, p))
    scaled_inverse(problem.x, problem.case, scale * scale, floor)
    for j in range(p):
        usual = 0
        for value in problem.x[j]:
            usual += value == 0
        if floor[j, j] > covariance[j, j] and (not rare_only or n - usual < min(RARE, n / 2)):
            covariance[j, j] = floor[j, j]


@inline
def _rescale(problem: Problem, spreads: Values, result: Result, out: Values) -> None:
    p, unit, head = len(spreads), problem.unit, result.head
    head[layout.NOISE] = noise_level(problem, result.coef)
    for slot in range(layout.SCALE, layout.HEAD):
        if slot != layout.Y_CENTER:
            out[slot] = head[slot] * (unit if slot <= layout.NOISE else 1.0)
    for j in range(p):
        out[layout.HEAD + layout.COEF * p + j] = result.coef[j] * unit / spreads[j]
        out[layout.HEAD + layout.INITIAL_COEF * p + j] = result.initial[j] * unit / spreads[j]
        out[layout.HEAD + layout.UNITS * p + j] = unit / spreads[j]
        for k in range(p):
            out[layout.HEAD + (layout.COVARIANCE + j) * p + k] = result.covariance[j, k]


@outline
def fit(
    estimate: Callable[[Problem, Values, Result], None], rate: float, data: Table, options: Values, out: Values
) -> None:
    """Run an estimator and, if asked, bootstrap it. Its variance falls like n to the power -`rate`.

    In a replicate, `result.coef` arrives holding the full fit as a start, and STARTS is small.
    """
    problem, spreads = prepare(data, options, out)
    if out[layout.STATUS] != 0:
        return
    p, n = problem.x.shape
    count, size = int(options[layout.REPLICATES]), 0
    replicates, rows = np.empty((p, count)), np.empty(min(n, max(RESAMPLED, 20 * p)), np.int64)
    state, result = at(options[layout.SEED]), new_result(p)
    sample, current, settings = problem, result, options.copy()
    for replicate in range(count + 1):
        if replicate:
            for i in range(len(rows)):
                state = next_random(state)
                rows[i] = random_below(state, n)
            sample, current = take_rows(problem, rows), new_result(p)
            copy(result.coef, current.coef)
            settings[layout.STARTS], settings[layout.SEED] = -1, replicate
            if dependent_term(sample.x) >= 0:
                continue
        estimate(sample, settings, current)
        if replicate:
            for j in range(p):
                replicates[j, size] = current.coef[j]
            size += 1
    _spread_of_replicates(replicates, size, (len(rows) / n) ** rate, result.covariance)
    if count:
        floor_variances(problem, result.head[layout.SCALE], boolean(False), result.covariance)
    if rate < 1 and n < 3 * p:  # half of so few rows can be fitted almost exactly, whatever they are
        result.covariance.fill(np.nan)
    _rescale(problem, spreads, result, out)
