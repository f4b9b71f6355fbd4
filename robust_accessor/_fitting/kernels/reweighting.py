"""Iteratively reweighted least squares, and the scales that go with it.

A way to weigh, ``weigh(rule, problem, loss, residuals, scale, weights)``, fills in the weights and returns the new
scale. `rule` is whatever else that way needs to know.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Table, Values
from ..._numerics.compiling import inline, lean, step
from ..._numerics.elementary import exp, squared
from ..._numerics.least_squares import BLOCK, copy, improve, improve_again
from ..._numerics.selection import MAD_TO_SIGMA
from ..._numerics.sums import add_up, dot
from ..._summaries.kernels.weighted import weighted_median
from .losses import LossCode, fill_weights
from .problem import Problem, fill_residuals, median_size, residual_mad

type Weigh[Rule] = Callable[[Rule, Problem, LossCode, Values, float, Values], float]

TOLERANCE = 1e-10  # of a step, in scales
SETTLING = 0.01  # after a shorter step the weights hardly change, and an older factor leads to the same point
REFACTORED = 8  # every so many steps all the same
MATLAB_QUARTILE = 0.6745


class Iteration(NamedTuple):
    scale: float
    steps: int
    converged: bool


@lean
def _room_and_slope(residuals: Values, case: Values, unit: float, scratch: Table) -> tuple[float, float]:
    """The weighted sum of 1 - (the bisquare's share) at r * unit, and the shares' derivative by log(unit).

    With v = 1 - (r * unit)^2, cut off at zero, these are the sums of v^3 and of 6 (v^2 - v^3).
    """
    squares = cubes = 0.0
    for start in range(0, len(residuals), BLOCK):
        part, weights = residuals[start : start + BLOCK], case[start : start + BLOCK]
        room, weighted = scratch[0, : len(part)], scratch[1, : len(part)]
        for i in range(len(part)):
            v = 1 - min(squared(part[i] * unit), 1.0)
            room[i], weighted[i] = v, weights[i] * v * v
        squares += add_up(weighted)
        cubes += dot(weighted, room)
    return cubes, 6 * (squares - cubes)


@lean
def _weight_off_fit(residuals: Values, case: Values, scratch: Values) -> float:
    off = 0.0
    for start in range(0, len(residuals), BLOCK):
        part = residuals[start : start + BLOCK]
        for i in range(len(part)):
            scratch[i] = part[i] != 0
        off += dot(case[start : start + BLOCK], scratch)
    return off


@step
def m_scale(residuals: Values, case: Values, c: float, mean_share: float, scale: float) -> float:
    """Solve for the scale at which the shares of a bisquare loss with constant c have this mean, from a first guess.

    Newton's method works on its logarithm, and bisection takes over where that overshoots.
    """
    scratch, weight = np.empty((2, min(len(residuals), BLOCK))), add_up(case)
    target = mean_share * weight
    if _weight_off_fit(residuals, case, scratch[0]) <= target * (1 + 1e-12):
        return np.float64(0)  # which, unlike Python's zero, may be divided by
    low, high, reach = 0.0, np.inf, 1.0
    scale = scale if 0 < scale < np.inf else 1.0
    for _ in range(200):
        room, slope = _room_and_slope(residuals, case, 1 / (c * scale), scratch)
        excess = weight - room - target
        if excess > 0:
            low = scale
        else:
            high = scale
        move = excess / max(slope, 1e-300)
        if abs(move) < 1e-7:  # Newton's next error is about the square of this
            return scale * exp(move)
        if abs(move) > reach:
            move = reach if move > 0 else -reach
            reach = min(2 * reach, 32.0)
        scale *= exp(move)
        if not low < scale < high:
            scale = np.sqrt(low) * np.sqrt(high)
    return scale


@lean
def _joint_scale(residuals: Values, case: Values, c: float) -> float:
    """Solve sum(min(r^2 / s^2, c^2)) = n from above, clipping more residuals in each round."""
    limit, clipped_before = np.inf, -1.0
    while True:
        squares = clipped = 0.0
        for i in range(len(residuals)):
            inside = abs(residuals[i]) <= limit
            squares += case[i] * squared(residuals[i]) if inside else 0.0
            clipped += 0.0 if inside else case[i]
        scale = np.sqrt(squares / max(len(residuals) - c * c * clipped, 1e-300))
        if clipped <= clipped_before or scale == 0:
            return scale
        limit, clipped_before = min(limit, c * scale), clipped


@inline
def fill_case_weights(problem: Problem, loss: LossCode, residuals: Values, scale: float, weights: Values) -> None:
    """The loss's weights times those of the cases."""
    fill_weights(loss, residuals, scale, weights)
    case = problem.case
    for i in range(len(weights)):
        weights[i] *= case[i]


@step
def weigh_by_mad(
    rule: float, problem: Problem, loss: LossCode, residuals: Values, scale: float, weights: Values
) -> float:
    scale = residual_mad(residuals, weights)
    fill_weights(loss, residuals, scale, weights)
    return scale


@step
def weigh_by_weighted_mad(
    rule: float, problem: Problem, loss: LossCode, residuals: Values, scale: float, weights: Values
) -> float:
    for i in range(len(residuals)):
        weights[i] = abs(residuals[i])
    scale = MAD_TO_SIGMA * weighted_median(weights, problem.case)
    fill_case_weights(problem, loss, residuals, scale, weights)
    return scale


@step
def weigh_by_joint_scale(
    rule: float, problem: Problem, loss: LossCode, residuals: Values, scale: float, weights: Values
) -> float:
    scale = _joint_scale(residuals, problem.case, loss.c)
    fill_case_weights(problem, loss, residuals, scale, weights)
    return scale


@step
def weigh_by_adjusted_mad(
    factors: Values, problem: Problem, loss: LossCode, residuals: Values, scale: float, weights: Values
) -> float:
    """MATLAB enlarges the residuals by factors, and its scale leaves out the p - 1 smallest."""
    adjusted = np.empty(len(residuals))
    for i in range(len(residuals)):
        adjusted[i] = residuals[i] * factors[i]
    scale = median_size(adjusted, len(problem.x) - 1, weights) / MATLAB_QUARTILE
    fill_weights(loss, adjusted, scale, weights)
    return scale


@step
def least_squares(problem: Problem, weights: Values, coef: Values, residuals: Values) -> None:
    """The weighted least-squares fit and its residuals, refined until rounding stops the gain."""
    lower, last = np.empty((len(coef) + 1, len(coef))), np.inf
    coef.fill(0.0)
    copy(problem.y, residuals)
    for _ in range(4):
        length = improve(problem.x, weights, residuals, coef, lower)
        fill_residuals(problem, coef, residuals)
        if not length < last / 2 or length < 1e-9 * last < np.inf:
            break
        last = length


@step
def reweigh[Rule](
    weigh: Weigh[Rule], rule: Rule, problem: Problem, loss: LossCode, scale: float, max_iter: int, coef: Values,
    residuals: Values,
) -> Iteration:  # fmt: skip
    """Iterate from `coef`, and leave the last residuals."""
    p, n = problem.x.shape
    weights, lower = np.empty(n), np.empty((p + 1, p))
    settled, steps, length = False, 0, np.inf
    while True:
        fill_residuals(problem, coef, residuals)
        scale = weigh(rule, problem, loss, residuals, scale, weights)
        if settled or scale == 0 or steps == max_iter:
            return Iteration(scale, steps, settled or scale == 0)
        steps += 1
        if length < SETTLING * scale and steps % REFACTORED:
            length = improve_again(problem.x, weights, residuals, coef, lower)
        else:
            length = improve(problem.x, weights, residuals, coef, lower)
        settled = length <= TOLERANCE * scale + 1e-14
