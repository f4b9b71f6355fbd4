"""How much autocorrelation inflates the variance of a trend statistic."""

import numpy as np

from .compile import Values, at, inline, lean
from .selection import median

MIN_LENGTH = 10


@lean
def typical_step(x: Values, scratch: Values) -> float:
    """The median distance between distinct sorted stamps."""
    size = 0
    for i in range(1, len(x)):
        scratch[size] = x[i] - x[i - 1]
        size += x[i] > x[i - 1]
    return median(scratch[:size]) if size else np.nan


@inline
def _pool_repeats(x: Values, ranks: Values, stamps: Values) -> int:
    """Sum the ranks of each stamp in place, since values of one stamp may share their noise."""
    size = 0
    for i in range(len(x)):
        if i and x[i] == x[i - 1]:
            ranks[size - 1] += ranks[i]
        else:
            stamps[size], ranks[size] = x[i], ranks[i]
            size += 1
    return size


@inline
def _sum_of_squares(values: Values) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] * values[i]
    return total


@inline
def _cautious(r: float, r2: float, n: int) -> tuple[float, float]:
    """The lag-1 and the partial lag-2 autocorrelation to allow for, from the sample's r and r2.

    Fitting a line biases both low, and their own error calls for more. Spikes dilute r but not the
    memory, which then shows at lag 2. The constants come from benchmarks/calibration.py.
    """
    rho = min(max(r + min(20 * r - 2, 6.0) / (n - 4), 0.0), 1.0)
    partial = (r2 - r * r) / max(1 - r * r, 1e-12) + 3 / n
    return rho, min(max(partial, 0.0), 0.9) * min(2 * rho, 1.0)


@lean
def ar1_inflation(x: Values, ranks: Values, stamps: Values, scratch: Values) -> tuple[float, float]:
    """The lag-1 autocorrelation of centred ranks (which are used up) and the factor for a variance."""
    total = len(x)
    squares = _sum_of_squares(ranks)
    if total < MIN_LENGTH or squares == 0:
        return np.nan, 1.0
    first_step, uneven = x[1] - x[0], 0
    for i in range(1, total):
        uneven += not abs(x[at(i)] - x[at(i - 1)] - first_step) < 0.15 * first_step
    reach, clustering = np.inf, 1.0
    if uneven:
        n = _pool_repeats(x, ranks, stamps)
        if n < MIN_LENGTH:
            return np.nan, 1.0
        x, ranks = stamps[:n], ranks[:n]
        reach, pooled = 1.5 * typical_step(x, scratch), _sum_of_squares(ranks)
        clustering, squares = max(pooled / squares * (n / (n - 2) if n < total else 1.0), 1.0), pooled
        if squares == 0:
            return np.nan, 1.0
    # Only stamps one step apart are neighbours: a gap keeps its length.
    n, products, far_products, span = len(x), 0.0, 0.0, 0.0
    neighbours, far_neighbours, was_near = 0, 0, False
    for i in range(1, n):
        distance = x[at(i)] - x[at(i - 1)]
        near = distance <= reach
        products += ranks[at(i)] * ranks[at(i - 1)] * near
        far_products += ranks[at(i)] * ranks[at(max(i - 2, 0))] * (near and was_near)
        span += distance * near
        neighbours, far_neighbours, was_near = neighbours + near, far_neighbours + (near and was_near), near
    r = products / squares * n / (neighbours + 1)
    rho, partial = _cautious(r, far_products / squares * n / (far_neighbours + 2), n)
    if uneven and rho > 0:
        decay, rho = np.log(rho) * neighbours / span, 0.0
        last = carried = np.nan
        for i in range(1, n):
            if x[at(i)] - x[at(i - 1)] != last:
                last = x[at(i)] - x[at(i - 1)]
                carried = np.exp(decay * last) / (n - 1)
            rho += carried
    inflation = clustering * (1 + rho) / max(1 - rho, 1e-12) * (1 + partial) / (1 - partial)
    return min(max(r + (2 + 4 * r) / (n - 4), -1.0), 1.0), inflation
