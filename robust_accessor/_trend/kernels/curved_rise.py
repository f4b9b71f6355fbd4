"""The slope of a series, judged against the noise about a curve.

About a straight line, a bend or a step looks like memory and hides the very rise that it belongs to.
So here the noise is taken about a cubic with one step, and any jumps that dwarf the noise.
A curve that swings back earns less.
Least squares on despiked values; O(n).
"""

import numpy as np

from ..._numerics.arrays import Values, unsigned
from ..._numerics.compiling import inline, lean, macro
from ..._numerics.scratch import take
from ..._numerics.selection import extremes, median, select
from ..._numerics.student import Estimate, no_estimate
from ..._numerics.sums import dot
from .memory import memory_scratch, series_inflation

SPIKE = 4  # typical steps between neighbours by which a spike stands off its running median
SHORTEST_LEVEL = 3  # values on either side of a step; fewer are a spike
# A jump is so many times as large as this share of the changes between neighbours. Rounded data may lie on 4.
JUMP, MOST_CHANGES = 4.001, 0.85
# The curve also takes up noise, the more the shorter the series. These three pay for that.
MARGIN, SHORT_RECORD, FEWEST_INDEPENDENT = 2.2, 28, 8


@inline
def curve_scratch(n: int) -> int:
    return 4 * n + memory_scratch(n)


@inline
def _median_of_five(a: float, b: float, c: float, d: float, e: float) -> float:
    low, high = max(min(a, b), min(c, d)), min(max(a, b), max(c, d))
    return max(min(low, high), min(max(low, high), e))


@lean
def despike(values: Values, scratch: Values) -> None:
    """Put its running median of five in the place of each spike. Steps and bends stay."""
    n, steps = len(values), 0
    for i in range(n - 1):
        scratch[unsigned(steps)] = abs(values[i + 1] - values[i])
        steps += values[i + 1] != values[i]  # among dry days, a shower is no spike
    reach = SPIKE * (1 + 1e-6) * median(scratch[:steps]) if steps else 0.0  # rounded data may lie on it
    for i in range(n - 4):
        scratch[i + 2] = _median_of_five(values[i], values[i + 1], values[i + 2], values[i + 3], values[i + 4])
    scratch[0] = scratch[1] = scratch[2]
    scratch[n - 1] = scratch[n - 2] = scratch[n - 3]
    for i in range(n):
        values[i] = scratch[i] if abs(values[i] - scratch[i]) > reach else values[i]


@lean
def _mean(values: Values) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total / len(values)


@lean
def _remove_jumps(values: Values, scratch: Values) -> None:
    """Close the few gaps between neighbours that dwarf all others, and centre the values."""
    n = len(values)
    for i in range(n - 1):
        scratch[i] = values[i + 1] - values[i]
    usual = median(scratch[: n - 1])
    for i in range(n - 1):
        scratch[i] = abs(scratch[i] - usual)
    reach = JUMP * select(scratch[: n - 1], int(MOST_CHANGES * (n - 1)))
    closed, last = 0.0, values[0]
    for i in range(1, n):
        excess, last = values[i] - last - usual, values[i]
        closed += excess if abs(excess) > reach > 1e-9 else 0.0
        values[i] -= closed
    mean = _mean(values)
    for i in range(n):
        values[i] -= mean


@lean
def _mean_distance(values: Values, center: float) -> float:
    total = 0.0
    for i in range(len(values)):
        total += abs(values[i] - center)
    return total / len(values)


@lean
def standardise(values: Values) -> float:
    """Centre the values and shrink them to about 1, where squares cannot overflow. Return the factor that undoes it."""
    mean, scale = _mean(values), _mean_distance(values, values[0])
    scale = scale if scale > 1e-300 else 1.0
    shrink = 1 / scale
    for i in range(len(values)):
        values[i] = (values[i] - mean) * shrink
    return scale


@lean
def _project_out(values: Values, direction: Values) -> float:
    """Take a unit vector's share out of the values, and return it."""
    share = dot(values, direction)
    for i in range(len(values)):
        values[i] -= share * direction[i]
    return share


@lean
def _normalise(values: Values) -> float:
    """Centre the values and scale them to length 1. Return the length that they had."""
    mean = _mean(values)
    for i in range(len(values)):
        values[i] -= mean
    length = np.sqrt(dot(values, values))
    shrink = 1 / length if length > 0 else 0.0
    for i in range(len(values)):
        values[i] *= shrink
    return length


@lean
def _fill_polynomials(x: Values, line: Values, square: Values, cube: Values) -> float:
    """Orthonormal polynomials of degree 1 to 3. Return the length of the centred x."""
    n = len(x)
    span, middle = x[n - 1] - x[0], x[n // 2]
    shrink = 1 / span
    for i in range(n):
        line[i] = (x[i] - middle) * shrink
    length = _normalise(line) * span
    for i in range(n):
        square[i] = line[i] * line[i]
    _project_out(square, line)
    _normalise(square)
    for i in range(n):
        cube[i] = square[i] * line[i]
    _project_out(cube, line)
    _project_out(cube, square)
    _normalise(cube)
    return length


@lean
def _remove_best_step(noise: Values, line: Values, square: Values, cube: Values) -> None:
    """Make residuals from a cubic those from the best cubic with a step. Running sums try every place."""
    n, per_row = len(noise), 1 / len(noise)
    total = a = b = c = 0.0  # the step's products with the noise and with each polynomial
    best_gain, best = 0.0, (n, 0.0, 0.0, 0.0, 0.0)
    for start in range(n - 1, SHORTEST_LEVEL - 1, -1):
        total += noise[unsigned(start)]
        a += line[unsigned(start)]
        b += square[unsigned(start)]
        c += cube[unsigned(start)]
        own_part = start * (n - start) * per_row - (a * a + b * b + c * c)  # what a cubic cannot mimic
        # Of two equally good places, rounding must not choose.
        if start <= n - SHORTEST_LEVEL and own_part > 1e-6 and total * total > best_gain * own_part:
            best_gain, best = total * total / own_part * (1 + 1e-9), (start, total / own_part, a, b, c)
    start, height, a, b, c = best
    for i in range(n):
        noise[i] -= height * ((i >= start) - (n - start) * per_row - a * line[i] - b * square[i] - c * cube[i])


@inline
def _net_share(curve: Values) -> float:
    """The change from start to end as a share of the range: 1 for any rise, -1 for any fall, 0 for a full swing."""
    low, high = extremes(curve)
    return (curve[len(curve) - 1] - curve[0]) / (high - low) if high > low else 0.0


@lean
def judge_against_noise(value: float, spread: float, noise: Values, free_share: float, work: Values) -> Estimate:
    """An estimate whose error would be sigma / `spread` in white noise. Seasons left `free_share` of the noise."""
    n = len(noise)
    independent = max(n / series_inflation(noise, work), FEWEST_INDEPENDENT)
    variance_of_mean = dot(noise, noise) / (n * free_share) / independent
    return Estimate(value, MARGIN * (1 + SHORT_RECORD / n) * np.sqrt(n * variance_of_mean) / spread, independent)


@macro
def slope_against_curve(x: Values, residuals: Values, slope: float, free_share: float, work: Values) -> Estimate:
    """From the `residuals` (which are used up) about a line of this `slope`, one for each x."""
    n = len(x)
    line, work = take(work, n)
    square, work = take(work, n)
    cube, work = take(work, n)
    curve, work = take(work, n)
    despike(residuals, curve)
    scale, noise = standardise(residuals), residuals
    spread = _fill_polynomials(x, line, square, cube)
    rise = slope / scale * spread
    if not np.isfinite(rise):
        return no_estimate()
    for i in range(n):
        curve[i] = noise[i] + rise * line[i]
    rise += dot(noise, line)
    _remove_jumps(noise, work)
    _project_out(noise, line)
    _project_out(noise, square)
    _project_out(noise, cube)
    _remove_best_step(noise, line, square, cube)
    for i in range(n):
        curve[i] -= noise[i]
    share = _net_share(curve) * np.sign(rise)
    if share <= 0:
        return no_estimate()
    return judge_against_noise(rise * scale / spread, share * spread / scale, noise, free_share, work)
