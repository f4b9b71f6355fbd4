"""The subset search behind LTS, LMS, S, RANSAC, MCD and MVE (after Rousseeuw and Van Driessen 1999).

A method supplies two steps, and a `goal` that only they read. ``assess(problem, goal, model, errors, weights)`` returns
the model's objective and fills in the weights of the rows that it fits best; `refit` with the same arguments moves the
model to fit those rows. Starts are improved on small samples, and the best on ever larger ones. So the starts cost the
same for any number of rows, and only some tens of refits see them all.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Integers, Table, Values, boolean, integer, unsigned
from ..._numerics.compiling import inline, lean, macro, step
from ..._numerics.elementary import squared
from ..._numerics.least_squares import copy, improve
from ..._numerics.selection import next_random, select
from ..._numerics.sums import add_up
from .problem import Problem, take_rows
from .subsets import draw_independent, row_numbers, shuffle_front, solve_reduced

SAMPLE = 300  # rows on which starts are tried
GROWTH = 6  # from one sample to the next
SAMPLES = 5
KEPT, KEPT_IN_REPLICATE = 10, 2  # models that each sample passes on
REPLICATE_STARTS = 20
GIVEN, CENTRAL = -2, -1  # the two starts that come before the random ones
FIRST_REFITS, LAST_REFITS = 2, 500
SAME = 1e-9  # objectives this close are tied, and the first found stays: rounding must not choose


class Effort(NamedTuple):
    """How hard a caller wants a search to try."""

    terms: int  # of the whole model, of which a search may see only some
    starts: int  # or 0, to go by the next field
    starts_per_term: int
    shakes: float  # relative to the usual number
    is_replicate: bool  # a bootstrap's refit begins at the full fit, and needs few starts
    only_refits: bool  # whether to improve the given model without any search
    refits: int  # in that case


class Plan(NamedTuple):
    share: float  # of the rows that the objective covers
    starts: int
    shakes: int  # tries to leave the best local optimum
    is_replicate: bool
    seed: int


type Assess[Goal] = Callable[[Problem, Goal, Values, Values, Values], float]
type Refit[Goal] = Callable[[Problem, Goal, Values, Values, Values], None]
Start = Callable[[Problem, Integers, Table, Integers, Values], None]


@lean
def plan_search(effort: Effort, n: int, share: float, seed: int) -> Plan:
    """Small problems are cheap and have rough objectives, so they get more starts and shakes."""
    p = effort.terms
    affordable = max(int(4e6 / (min(n, 2 * SAMPLE) * (p + 10))), 500)
    starts = effort.starts if effort.starts else min(effort.starts_per_term * p, affordable)
    shakes = int(effort.shakes * min(10 * p, int(4e5 / (n * (p + 10)))))
    if effort.is_replicate:
        starts, shakes = REPLICATE_STARTS, 0
    return Plan(share, starts, shakes, effort.is_replicate, seed)


@inline
def covered(share: float, problem: Problem) -> int:
    p, n = problem.x.shape
    return min(max(int(share * n + 0.5), p), n)


@lean
def keep_smallest(sizes: Values, h: int, weights: Values) -> tuple[float, float]:
    """Weigh the h smallest sizes with 1 and the rest with 0; return the largest kept, and their sum."""
    copy(sizes, weights)
    limit = select(weights, h - 1)
    total = add_up(weights[:h])
    for i in range(len(sizes)):
        weights[i] = sizes[i] <= limit
    surplus = add_up(weights) - h
    if surplus > 0:  # of rows that are tied with the limit
        for i in range(len(sizes)):
            if surplus > 0 and sizes[i] == limit:
                weights[i] = 0.0
                surplus -= 1
    return limit, total


@step
def elemental_fit(problem: Problem, rows: Integers, reduced: Table, pivots: Integers, coef: Values) -> None:
    """The start of a regression: the fit through the rows drawn."""
    solve_reduced(reduced, pivots, coef)


@step
def weighted_fit(problem: Problem, goal: object, coef: Values, residuals: Values, weights: Values) -> None:
    """The usual refit of a regression."""
    improve(problem.x, weights, residuals, coef, np.empty((len(coef) + 1, len(coef))))


@step
def _empty_pool(size: int, width: int) -> Table:
    """Each row will hold a model and then its objective, the best first."""
    pool = np.empty((size, width + 1))
    for k in range(size):
        pool[k, width] = np.inf
    return pool


@lean
def _offer(pool: Table, model: Values, objective: float) -> None:
    """Insert a model into a pool, unless it is there already."""
    place = len(pool)
    while place > 0 and objective < pool[place - 1, -1]:
        place -= 1
    for near in range(max(place - 1, 0), min(place + 1, len(pool))):
        if abs(pool[near, -1] - objective) <= SAME * abs(objective):
            return
    if place < len(pool):
        for k in range(len(pool) - 1, place, -1):
            copy(pool[k - 1], pool[k])
        copy(model, pool[place, :-1])
        pool[place, -1] = objective


@step
def _central_rows(problem: Problem, with_y: bool, h: int, weights: Values) -> None:
    """The h rows nearest the medians: a start that a far cluster cannot spoil, however many terms there are."""
    sizes = np.empty(len(weights))
    for i in range(len(sizes)):
        sizes[i] = squared(problem.y[i]) if with_y else 0.0
    for j in range(len(problem.x)):
        for i in range(len(sizes)):
            sizes[i] += squared(problem.x[j, i])
    keep_smallest(sizes, h, weights)


@step
def draw_sample(problem: Problem, rows: Integers, size: int, state: np.uint64) -> np.uint64:
    """Move random rows to the front, among them enough to determine every term."""
    p = len(problem.x)
    reduced, pivots = np.empty((p, p + 1)), np.empty(p, np.int64)
    taken, state = draw_independent(problem.x, problem.y, rows, state, boolean(True), reduced, pivots)
    return shuffle_front(rows, taken, size, state)


@step
def _sample(problem: Problem, rows: Integers, size: int, state: np.uint64) -> tuple[Problem, np.uint64]:
    if size >= len(rows):
        return problem, state
    state = draw_sample(problem, rows, size, state)
    return take_rows(problem, rows[:size]), state


@step
def concentrate[Goal](
    assess: Assess[Goal], refit: Refit[Goal], problem: Problem, goal: Goal, model: Values, steps: int, scratch: Table
) -> float:
    """Refit while the objective falls. Long runs creep along a line, so they try longer strides."""
    n = problem.x.shape[1]
    errors, weights = scratch[0, :n], scratch[1, :n]
    trial, refitted = scratch[2, : len(model)], scratch[3, : len(model)]
    objective, stride = assess(problem, goal, model, errors, weights), 0.0
    for done in range(steps):
        copy(model, refitted)
        refit(problem, goal, refitted, errors, weights)
        while True:
            for j in range(len(model)):
                trial[j] = refitted[j] + stride * refitted[j] - stride * model[j]
            found = assess(problem, goal, trial, errors, weights)
            if found < objective or stride == 0:
                break
            stride = 0.0
        has_gained = objective - found > 1e-12 * abs(objective)
        if has_gained:
            copy(trial, model)
            objective = found
        elif stride == 0:
            break
        stride = min(2 * stride + 1, 7.0) if has_gained and done >= 2 and n > 2 * SAMPLE else 0.0
    return objective


@macro
def search[Goal](
    start: Start, assess: Assess[Goal], refit: Refit[Goal], problem: Problem, goal: Goal, plan: Plan, best: Values
) -> float:
    """Improve on the model in `best`, and return its objective."""
    p, n = problem.x.shape
    width, state = len(best), next_random(unsigned(plan.seed))
    is_regression = width == p
    scratch, model, rows = np.empty((4, max(n, width))), np.empty(width), row_numbers(n)
    reduced, pivots = np.empty((p, p + 1)), np.empty(p, np.int64)
    size, samples = max(SAMPLE, 10 * p), 1 if plan.is_replicate else SAMPLES
    if n <= 2 * size:
        size, samples = n, 1
    kept = KEPT_IN_REPLICATE if plan.is_replicate else KEPT
    pool = _empty_pool(samples * kept, width)

    # Each sample tries its share of the starts, and passes on its best.
    for k in range(samples):
        sample, state = _sample(problem, rows, size, state)
        own, errors, weights = row_numbers(size), scratch[0, :size], scratch[1, :size]
        for attempt in range(GIVEN, plan.starts // samples):
            copy(best, model)
            if attempt == CENTRAL:
                assess(sample, goal, model, errors, weights)
                _central_rows(sample, is_regression, covered(plan.share, sample), weights)
                refit(sample, goal, model, errors, weights)
            elif attempt != GIVEN:
                taken, state = draw_independent(sample.x, sample.y, own, state, boolean(True), reduced, pivots)
                if taken < p:
                    continue
                start(sample, own, reduced, pivots, model)
            objective = concentrate(assess, refit, sample, goal, model, integer(FIRST_REFITS), scratch)
            _offer(pool[k * kept : (k + 1) * kept], model, objective)
            if objective == 0 and is_regression:  # nothing beats an exact fit
                break

    # Ever fewer models are improved on ever more rows.
    is_last = False
    while not is_last:
        size = size * GROWTH if size * GROWTH * 2 <= n else n
        is_last = size == n and len(pool) <= kept
        sample, state = _sample(problem, rows, size, state)
        winners = _empty_pool(kept if size <= SAMPLE * GROWTH * 2 and not is_last else 1, width)
        refits = LAST_REFITS if is_last else 1 if len(pool) > kept else 3
        for k in range(len(pool)):
            if pool[k, -1] < np.inf:
                copy(pool[k], model)
                _offer(winners, model, concentrate(assess, refit, sample, goal, model, refits, scratch))
        pool = winners
    lowest = pool[0, -1]
    if lowest < np.inf:
        copy(pool[0], best)

    # Refitting on a random part of the best rows often leads to a better optimum nearby.
    errors, weights = scratch[0, :n], scratch[1, :n]
    for shake in range(plan.shakes):
        if lowest == 0 and is_regression:
            break
        copy(best, model)
        assess(problem, goal, model, errors, weights)
        chance = 200 if shake % 2 else 100  # in 256, that a row stays
        for i in range(n):
            state = next_random(state)
            weights[i] *= (state >> unsigned(56)) < chance
        refit(problem, goal, model, errors, weights)
        objective = concentrate(assess, refit, problem, goal, model, integer(LAST_REFITS), scratch)
        if objective < lowest - SAME * abs(lowest):
            lowest = objective
            copy(model, best)
    return lowest


@macro
def search_coefficients[Goal](
    assess: Assess[Goal], refit: Refit[Goal], problem: Problem, goal: Goal, effort: Effort, plan: Plan, coef: Values
) -> float:
    """`search` for a regression, or only improve it if the effort says so."""
    if effort.only_refits:
        return concentrate(assess, refit, problem, goal, coef, effort.refits, np.empty((4, len(problem.y))))
    return search(elemental_fit, assess, refit, problem, goal, plan, coef)
