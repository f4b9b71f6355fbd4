"""Fits that are medians of exact fits: Theil-Sen for several predictors, and Siegel's line."""

import numpy as np

from . import layout
from .compile import Table, Values, at, kernel, step
from .fitting import fit
from .least_squares import copy, dot
from .pairs import make_points
from .problem import Problem, Result, fill_residuals, residual_mad
from .repeated_median import repeated_median
from .selection import median, next_random
from .sorting import sort_space, sorted_with_order
from .subsets import count_subsets, draw_independent, next_subset, solve_reduced

REPLICATE_SUBSETS = 1000
MAX_STEPS = 1000


@step
def _spatial_median(points: Table, center: Values) -> int:
    """Weiszfeld's iteration over columns, with the step of Vardi and Zhang (2000) away from a point."""
    p, n = points.shape
    weights, pull = np.empty(n), np.empty(p)
    for j in range(p):
        copy(points[j], weights)
        center[j] = median(weights)
    for steps in range(MAX_STEPS):
        weights.fill(0.0)
        for j in range(p):
            for i in range(n):
                weights[i] += (points[j, i] - center[j]) ** 2
        total, touching = 0.0, 0
        for i in range(n):
            touching += weights[i] <= 1e-22
            weights[i] = 1 / np.sqrt(weights[i]) if weights[i] > 1e-22 else 0.0
        total = weights.sum()
        for j in range(p):
            pull[j] = dot(points[j], weights) - total * center[j]
        force = np.sqrt(dot(pull, pull))
        if force <= touching + 1e-9 * n or force <= 1e-13 * total:
            return steps
        for j in range(p):
            center[j] += (1 - touching / force) * pull[j] / total
    return MAX_STEPS


@step
def _subset_median(problem: Problem, options: Values, result: Result) -> None:
    p, n = problem.x.shape
    wanted = options[layout.STARTS] if options[layout.STARTS] > 0 else REPLICATE_SUBSETS
    exhaustive = count_subsets(n, p) <= wanted
    fits, size = np.empty((int(min(count_subsets(n, p) + 0.5, wanted)), p)), 0
    rows, subset, state = np.arange(n), np.arange(p), next_random(at(options[layout.SEED]))
    reduced, pivots = np.empty((p, p + 1)), np.empty(p, np.int64)
    for _ in range(len(fits)):
        drawn = subset.copy() if exhaustive else rows
        taken, state = draw_independent(problem.x, problem.y, drawn, state, not exhaustive, reduced, pivots)
        if taken == p:
            solve_reduced(reduced, pivots, fits[size])
            size += 1
        next_subset(subset, n)
    steps = _spatial_median(fits[:size].T.copy(), result.coef) if size else MAX_STEPS
    residuals = np.empty(n)
    fill_residuals(problem, result.coef, residuals)
    result.head[layout.SCALE] = residual_mad(residuals, residuals)
    result.head[layout.ITERATIONS], result.head[layout.CONVERGED] = steps, steps < MAX_STEPS


@step
def _siegel(problem: Problem, options: Values, result: Result) -> None:
    n = len(problem.y)
    x, y, work = problem.x[1].copy(), problem.y.copy(), np.empty(4 * n + sort_space(n))
    by_y = sorted_with_order(y)[1]
    x, order = sorted_with_order(x[by_y])
    points = make_points(x, y[by_y][order], np.array([0, n]), work)[0]
    result.coef[1] = repeated_median(points)
    residuals = problem.y - result.coef[1] * problem.x[1]
    result.coef[0] = median(residuals)
    fill_residuals(problem, result.coef, residuals)
    result.head[layout.SCALE] = residual_mad(residuals, residuals)
    result.head[layout.ITERATIONS], result.head[layout.CONVERGED] = 1, 1


@kernel
def theil_sen(data: Table, options: Values, out: Values, work: Values) -> None:
    fit(_subset_median, 1.0, data, options, out)


@kernel
def siegel(data: Table, options: Values, out: Values, work: Values) -> None:
    fit(_siegel, 1.0, data, options, out)
