"""Slopes of values that come in steps, such as whole degrees or counts.

Many pairs of such values have exactly the same slope, most often 0. A median or quantile slope sticks there, and so do
its limits, however long the series is. But each value stands for the whole step around it, and is taken so here.
"""

import numpy as np

from ..._fitting.kernels.rounded_response import response_step
from ..._numerics.arrays import Values, unsigned
from ..._numerics.compiling import inline, lean, step
from ..._numerics.selection import extremes
from ..._numerics.sorting import sorted_with_order
from .kendall import Kendall, kendall_s
from .pairs import Points, sort_residuals
from .timeline import main_span

FEW_STEPS = 2.0  # a line that rises by more over the record crosses so many steps that their rounding averages out
FEWEST_TIED = 1e-3  # the share of the pairs; fewer equal slopes are chance
MOSTLY_LEVEL = 0.6  # with this share of equal slopes the values rest at one level, and are no rounded measurements
GOLDEN_SECTION = 0.6180339887498949  # its multiples spread evenly over a step, in any stretch of their sequence


@lean
def _smallest_step(y: Values) -> float:
    """Between neighbours. Where equal values are common, this is the step of the rounding."""
    least = np.inf
    for i in range(1, len(y)):
        change = abs(y[unsigned(i)] - y[unsigned(i - 1)])
        least = min(least, change if change > 0 else np.inf)
    return least


@lean
def _pair_distances(points: Points) -> float:
    """The sum of the distances in x of all pairs. One far x counts as lying at the edge of the others."""
    total = 0.0
    for season in range(len(points.seasons) - 1):
        x = points.x[points.seasons[season] : points.seasons[season + 1]]
        span, middle = main_span(x), x[len(x) // 2]
        for i in range(len(x)):
            total += (2 * i + 1 - len(x)) * min(max(x[i] - middle, -span), span)
    return total


@inline
def _spread_limits(points: Points, total: int, tied: int, s: int, reach: float, size: float) -> tuple[float, float]:
    """How far from a slope that `tied` of all pairs share, and about which Kendall's S is `s`, S passes ±`reach`.

    Unrounded, two residuals would differ by 0 with a density of tied / total / size. A unit of slope moves their
    difference by their distance in x, and each that it takes across 0 lowers S by 2.
    """
    fall = 2 * tied / total / size * _pair_distances(points)
    return (s - np.sign(s) - reach) / fall, (s - np.sign(s) + reach) / fall


@lean
def limits_near_zero(
    points: Points, counts: Kendall, slope: float, limits: tuple[float, float], reach: float
) -> tuple[float, float]:
    """Sen's limits, extended to those of the unrounded values where the line is nearly level. O(n).

    `reach` is the critical value of S.
    """
    if not FEWEST_TIED * counts.slopes < counts.level < MOSTLY_LEVEL * counts.slopes:
        return limits
    size = _smallest_step(points.y)
    if not abs(slope) * main_span(points.x[: points.seasons[1]]) < FEW_STEPS * size:
        return limits
    low, high = _spread_limits(points, counts.slopes, counts.level, kendall_s(counts), reach, size)
    # A limit of 0 only says that it fell among the level pairs.
    return min(low, limits[0] or slope), max(high, limits[1] or slope)


@lean
def limits_around_slope(
    points: Points, total: int, slope: float, limits: tuple[float, float], reach: float
) -> tuple[float, float]:
    """Likewise where a limit is stuck at the slope itself, as happens if x is rounded too. It costs two sorts."""
    if slope == 0 or (slope != limits[0] and slope != limits[1]):
        return limits
    noise = 1e-9 * abs(slope)  # steps such as 0.1 are not exact
    below, up_to = sort_residuals(points, slope - noise), sort_residuals(points, slope + noise)
    if not FEWEST_TIED * total < up_to - below < MOSTLY_LEVEL * total:
        return limits
    low, high = _spread_limits(points, total, up_to - below, total - up_to - below, reach, _smallest_step(points.y))
    return min(slope + low, limits[0]), max(slope + high, limits[1])


@step
def spread_over_steps(y: Values, rise: float) -> bool:
    """If values are rounded and their line rises by few steps, spread each one's copies evenly over its step.

    That is the jittering of Machado and Santos Silva (2005), without chance. It costs two sorts. The lowest and the
    highest value stay, since they may be bounds, as no rain is.
    """
    size = response_step(y)
    if not abs(rise) < FEW_STEPS * size:
        return False
    low, high = extremes(y)
    ordered, order = sorted_with_order(y)
    offset = 0.5
    for k in range(len(y)):
        offset = (offset + GOLDEN_SECTION) % 1 if k and ordered[k] == ordered[k - 1] else 0.5
        if low < ordered[k] < high:
            y[order[k]] += (offset - 0.5) * size
    return True
