"""The test of one step in a series that has others.

About two levels, a further step looks like long memory, and the larger it is the better it hides the first. So the
series is also cut into more levels, one at a time (binary segmentation). Each cut costs O(n).
"""

import numpy as np

from ..._numerics.arrays import Values
from ..._numerics.compiling import lean, step
from ..._numerics.elementary import squared
from ..._numerics.student import Estimate, normal_deviate
from ..._numerics.sums import add_up, dot
from .curved_rise import SHORTEST_LEVEL, judge_against_noise

MOST_CUTS = 4
NOTABLE_SHARE = 0.05  # of the noise, that a cut must explain
MARGIN_PER_CUT = 1.35  # each cut also takes up noise, which this factor on the error pays for


@lean
def _centre(values: Values) -> float:
    mean = add_up(values) / len(values)
    for i in range(len(values)):
        values[i] -= mean
    return mean


@lean
def _best_cut(noise: Values) -> tuple[float, int]:
    """The most that two means can take from the sum of squares of centred values, and the values before that cut."""
    n, total, most, best = len(noise), 0.0, 0.0, 0
    for before in range(1, n - SHORTEST_LEVEL + 1):
        total += noise[before - 1]
        gain = squared(total) * n / (before * (n - before))
        if before >= SHORTEST_LEVEL and gain > most * (1 + 1e-9):  # of equal ones, rounding must not choose
            most, best = gain, before
    return most, best


@step
def _cut_once_more(noise: Values, levels: Values, is_edge: Values) -> bool:
    """Make the best cut of any stretch, and move its two means from the noise to the levels; if it is worth it."""
    edges, most, start, cut, stop = np.flatnonzero(is_edge), 0.0, 0, 0, 0
    for k in range(len(edges) - 1):
        gain, before = _best_cut(noise[edges[k] : edges[k + 1]])
        if gain > most * (1 + 1e-9):
            most, start, cut, stop = gain, edges[k], edges[k] + before, edges[k + 1]
    if not most > max(NOTABLE_SHARE * dot(noise, noise), 1e-20 * len(noise)):
        return False
    is_edge[cut] = 1.0
    left, right = _centre(noise[start:cut]), _centre(noise[cut:stop])
    for i in range(start, stop):
        levels[i] += left if i < cut else right
    return True


@lean
def _mean_variance(level: Values, noise: Values) -> float:
    """Of a level's mean, in variances of all the noise. A wet spell among dry days has far more noise of its own."""
    own, overall = dot(level, level) / len(level), dot(noise, noise) / len(noise)
    return (own / overall if own > overall else 1.0) / len(level)


@step
def steps_among_others(noise: Values, earlier: int, height: float, free_share: float, work: Values) -> Values:
    """For a step after each number of values: its largest normal deviate between the two levels that adjoin it, or 0.

    `noise` is centred on either side of a first step of this `height`, after `earlier` values. It is used up.
    """
    n, margin = len(noise), 1.0
    levels, is_edge, deviates = np.zeros(n), np.zeros(n + 1), np.zeros(n)
    levels[earlier:] = height
    is_edge[0] = is_edge[earlier] = is_edge[n] = 1.0
    for _ in range(MOST_CUTS):
        if not _cut_once_more(noise, levels, is_edge):
            break
        margin *= MARGIN_PER_CUT
        unit, edges = judge_against_noise(0.0, 1.0, noise, free_share, work), np.flatnonzero(is_edge)
        for k in range(1, len(edges) - 1):
            edge = edges[k]
            before, after = noise[edges[k - 1] : edge], noise[edge : edges[k + 1]]
            error = margin * unit.error * np.sqrt(_mean_variance(before, noise) + _mean_variance(after, noise))
            found = normal_deviate(Estimate(levels[edge] - levels[edge - 1], error, unit.degrees))
            deviates[edge] = max(deviates[edge], abs(found))
    return deviates
