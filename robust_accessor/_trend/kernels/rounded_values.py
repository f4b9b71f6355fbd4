"""Slopes of values that come in steps, such as whole degrees or counts.

Many pairs of such values have exactly the same slope, most often 0. A median or quantile slope sticks there, and so do
its limits, however long the series is. But each value stands for the whole step around it, and is taken so here.
"""

import numpy as np

from ..._numerics.arrays import integer
from ..._numerics.compiling import inline, lean, step
from ..._numerics.elementary import exp, log
from ..._numerics.selection import extremes
from ..._numerics.sorting import run_end, sort_into
from .kendall import Kendall, kendall_s
from .pairs import Points, sort_residuals
from .timeline import main_span

FEW_STEPS = 2.0  # a line that rises by more over the record crosses so many steps that their rounding averages out
NEARLY_LEVEL = 2.0  # Kendall's S over the number of level pairs, which is about 0.7 for each step of the rise
REPEATED = 0.3  # the share of the values that rounding makes equal to another
FEWEST_TIED = 1e-3  # the share of the pairs; fewer equal slopes are chance
MOSTLY_LEVEL = 0.6  # with this share of equal slopes the values rest at one level, and are no rounded measurements
GOLDEN_SECTION = 0.6180339887498949  # its multiples spread evenly over a step, in any stretch of their sequence


@lean
def _rounding_step(points: Points) -> float:
    """The typical gap between neighbouring values of a season, or 0 unless most repeat. It leaves the seasons sorted.

    It is a geometric mean in which a gap counts by the pairs across it, so a few finer values or codes decide nothing.
    The commonest value of a season, which may be that of dry days, is no evidence of rounding.
    """
    logs = weights = 0.0
    repeated = others = 0
    for season in range(len(points.seasons) - 1):
        first, last = points.seasons[season], points.seasons[season + 1]
        ordered = points.ordered[first:last]
        sort_into(points.y[first:last], ordered, points.order[first:last], points.space)
        start = before = most = integer(0)
        while start < len(ordered):
            stop = run_end(ordered, start)
            count = stop - start
            if before * count > 1:
                logs += before * count * log(ordered[start] - ordered[start - 1])
                weights += before * count
            repeated += count if count > 1 else 0
            start, before, most = stop, count, max(most, count)
        repeated, others = repeated - (most if most > 1 else 0), others + len(ordered) - most
    return exp(logs / weights) if weights > 0 and repeated >= REPEATED * others else 0.0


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
    """Sen's limits, extended to those of the unrounded values where the line is nearly level. It costs a sort.

    `reach` is the critical value of S.
    """
    s = kendall_s(counts)
    if not (abs(s) < NEARLY_LEVEL * counts.level and FEWEST_TIED < counts.level / counts.slopes < MOSTLY_LEVEL):
        return limits
    size = _rounding_step(points)
    if size == 0:
        return limits
    low, high = _spread_limits(points, counts.slopes, counts.level, s, reach, size)
    # A limit of 0 only says that it fell among the level pairs.
    return min(low, limits[0] or slope), max(high, limits[1] or slope)


@lean
def limits_around_slope(
    points: Points, total: int, slope: float, limits: tuple[float, float], reach: float
) -> tuple[float, float]:
    """Likewise where a limit is stuck at the slope itself, as happens if x is rounded too. It costs three sorts."""
    if slope == 0 or (slope != limits[0] and slope != limits[1]):
        return limits
    noise = 1e-9 * abs(slope)  # steps such as 0.1 are not exact
    below, up_to = sort_residuals(points, slope - noise), sort_residuals(points, slope + noise)
    size = _rounding_step(points)
    if size == 0 or not FEWEST_TIED < (up_to - below) / total < MOSTLY_LEVEL:
        return limits
    low, high = _spread_limits(points, total, up_to - below, total - up_to - below, reach, size)
    return min(slope + low, limits[0]), max(slope + high, limits[1])


@step
def spread_over_steps(points: Points, rise: float) -> bool:
    """If values are rounded and their line rises by few steps, spread each one's copies evenly over its step.

    That is the jittering of Machado and Santos Silva (2005), without chance. Copies that are equally far from the two
    ends move alike, so the jitter has no trend. The lowest and the highest value stay, since they may be bounds, as no
    rain is. It costs a sort.
    """
    size = _rounding_step(points)
    if not abs(rise) < FEW_STEPS * size:
        return False
    low, high = extremes(points.y)
    for season in range(len(points.seasons) - 1):
        first, last = points.seasons[season], points.seasons[season + 1]
        y, ordered, order, start = points.y[first:last], points.ordered[first:last], points.order[first:last], 0
        while start < len(y):
            stop = run_end(ordered, start)
            if low < ordered[start] < high:
                for k in range(start, stop):
                    y[order[k]] += ((0.5 + GOLDEN_SECTION * min(k - start, stop - 1 - k)) % 1 - 0.5) * size
            start = stop
    return True
