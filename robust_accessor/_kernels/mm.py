"""MM-estimation (Yohai 1987): an S-estimate, then an efficient bisquare fit at its scale."""

import numpy as np

from . import layout
from .compile import Table, Values, boolean, integer, kernel, step, strategy
from .fitting import fit, floor_variances
from .least_squares import combine, copy, cross_products, dot, invert
from .losses import Loss, bisquare_share, fill_weights, psi, psi_slope
from .m_estimates import loss_of
from .problem import Problem, Result, fill_residuals
from .reweighting import S_CONSTANT, m_scale, reweigh
from .search import Goal, effort, search
from .trimming import elemental_fit, weighted_fit

S_LOSS = (layout.BISQUARE, S_CONSTANT, 0.0, 0.0)


@strategy
def _assess(problem: Problem, goal: Goal, coef: Values, residuals: Values, weights: Values) -> float:
    fill_residuals(problem, coef, residuals)
    guess = 0.0
    for i in range(min(len(residuals), 16)):
        guess += min(abs(residuals[i]), 16.0) / 16
    scale = m_scale(residuals, len(coef), guess)
    fill_weights(S_LOSS, residuals, scale, weights)
    return scale


@step
def _symmetric_products(x: Table, weights: Values) -> Table:
    out = np.empty((len(x), len(x)))
    cross_products(x, weights, weights, out)
    for j in range(len(x)):
        for k in range(j):
            out[k, j] = out[j, k]
    return out


@step
def _sandwich(x: Table, loss: Loss, final: Values, initial: Values, scale: float, out: Table) -> None:
    """The covariance of Croux, Dhaene and Hoorelbeke (2003), which allows for the estimated scale."""
    p, n = x.shape
    slopes, scores, levers, shares = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    scale_slope = share_variance = 0.0
    for i in range(n):
        u, square = final[i] / scale, min((initial[i] / scale / S_CONSTANT) ** 2, 1.0)
        slopes[i], scores[i], shares[i] = psi_slope(loss, u), psi(loss, u), bisquare_share(square)
        levers[i] = slopes[i] * u
        scale_slope += 6 * square * (1 - square) ** 2 / n
        share_variance += (shares[i] ** 2 - 0.25) / n
    bread, meat = invert(_symmetric_products(x, slopes)), _symmetric_products(x, scores * scores)
    lever, link, shares = np.empty(p), np.empty(p), shares * scores
    for j in range(p):
        lever[j], link[j] = dot(x[j], levers) / scale_slope, dot(x[j], shares)
    for j in range(p):
        for k in range(p):
            meat[j, k] += (share_variance * lever[j] * lever[k] - lever[j] * link[k] - link[j] * lever[k]) / n
    for j in range(p):
        combine(meat, bread[j], lever)
        combine(bread, lever, out[j])
        for k in range(p):
            out[j, k] *= scale * scale


@step
def _estimate(problem: Problem, options: Values, result: Result) -> None:
    p, n = problem.x.shape
    head, coef, max_iter = result.head, result.coef, int(options[layout.MAX_ITER])
    starts, shakes = effort(problem, options[layout.STARTS], 150)
    goal = Goal((n + p + 1) // 2 / n, 0.0, starts, shakes // 4, int(options[layout.SEED]))
    scale = search(elemental_fit, _assess, weighted_fit, problem, goal, coef)
    initial, final = np.empty(n), np.empty(n)
    scale, steps, converged = reweigh(problem, S_LOSS, integer(layout.BY_M_SCALE), scale, max_iter, coef, initial)
    copy(coef, result.initial)
    head[layout.SCALE] = head[layout.WEIGHT_SCALE] = head[layout.INITIAL_SCALE] = scale
    head[layout.OBJECTIVE] = scale * problem.unit
    if scale == 0:
        result.covariance.fill(0.0)
    elif not options[layout.RAW]:
        _, steps, converged = reweigh(problem, loss_of(options), integer(layout.FIXED), scale, max_iter, coef, final)
        _sandwich(problem.x, loss_of(options), final, initial, scale, result.covariance)
        floor_variances(problem, scale, boolean(True), result.covariance)
    head[layout.ITERATIONS], head[layout.CONVERGED] = steps, converged


@kernel
def mm(data: Table, options: Values, out: Values, work: Values) -> None:
    fit(_estimate, 1.0, data, options, out)
