"""Counting and listing the pair slopes of a series relative to a trial slope b.

In order of x, a pair has a slope below b exactly when y - b x falls from its first point to its
second. So the slopes below b are the inversions of y - b x. Two ways to find them live here:
`sort_residuals` is exact and takes O(n log n); the `screen_` functions compare all pairs of a
short series on vector units, in single precision, and say which pairs they could not decide.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compile import Integers, Order, Values, at, inline, outline, step
from .machine import WIDTH, bits_below, count_bits, fma, lowest_bit
from .sorting import count_inversions, is_sorted, run_end, sort_into, sort_space, sorted_with_order


class Points(NamedTuple):
    """Points sorted by season, x and y, with scratch memory. Pairs never span two seasons."""

    x: Values
    y: Values
    seasons: Integers  # where each season starts, and the end of the last
    keys: Values
    ordered: Values
    order: Order
    space: Order


@inline
def make_points(x: Values, y: Values, seasons: Integers, work: Values) -> tuple[Points, Values]:
    """Points with scratch memory cut from `work`, and the rest of `work`."""
    n = len(x)
    used = 2 * n + (n + sort_space(n)) // 2 + 1
    integers = work[2 * n : used].view(np.uint32)
    return Points(x, y, seasons, work[:n], work[n : 2 * n], integers[:n], integers[n:]), work[used:]


@inline
def pair_slope(x: Values, y: Values, i: int, j: int) -> float:
    return (y[at(j)] - y[at(i)]) / (x[at(j)] - x[at(i)])


@inline
def residual(x: float, y: float, slope: float) -> float:
    """y - slope * x rounded once, so that rounding may tie two residuals but never swaps them."""
    if np.isinf(slope):
        return -x if slope > 0 else x
    return fma(-slope, x, y)


@inline
def _exact_sum(a: float, b: float) -> tuple[float, float]:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@step
def _rounding_error(x: float, y: float, slope: float) -> float:
    """What `residual` lost (Boldo and Muller 2011). It breaks the ties that rounding made."""
    product = -slope * x
    inner, inner_error = _exact_sum(y, fma(-slope, x, -product))
    outer, outer_error = _exact_sum(product, inner)
    error = (outer - fma(-slope, x, y)) + outer_error + inner_error
    return error if np.isfinite(error) else 0.0


@outline
def _break_ties(x: Values, y: Values, slope: float, rows: Order, errors: Values) -> None:
    for k in range(len(rows)):
        errors[k] = _rounding_error(x[rows[k]], y[rows[k]], slope)
    if not is_sorted(errors):
        before, order = rows.copy(), sorted_with_order(errors)[1]
        for k in range(len(rows)):
            rows[k] = before[order[k]]


@step
def sort_residuals(points: Points, slope: float) -> int:
    """Sort each season by y - slope * x, and return the number of pair slopes below `slope`."""
    below = 0
    for season in range(len(points.seasons) - 1):
        start, stop = points.seasons[season], points.seasons[season + 1]
        x, y, keys = points.x[start:stop], points.y[start:stop], points.keys[start:stop]
        ordered, order = points.ordered[start:stop], points.order[start:stop]
        for i in range(len(x)):
            keys[i] = residual(x[i], y[i], slope)
        sort_into(keys, ordered, order, points.space)
        first = 0 if slope != 0 else len(x)
        while first < len(x):
            last = run_end(ordered, first)
            if last - first > 1:
                _break_ties(x, y, slope, order[first:last], keys[first:last])
            first = last
        below += count_inversions(order, points.space[start:])
    return below


@step
def _wins_tie(x: Values, y: Values, slope: float, i: int, j: int) -> bool:
    first, second = _rounding_error(x[i], y[i], slope), _rounding_error(x[j], y[j], slope)
    return first < second or (first == second and i < j)


@step
def list_crossings(points: Points, slope: float, found: Values) -> int:
    """List the pair slopes between the slope last sorted by and this one; return how many.

    An insertion sort of the order already held swaps exactly those pairs.
    """
    size = 0
    for season in range(len(points.seasons) - 1):
        start, stop = points.seasons[season], points.seasons[season + 1]
        x, y = points.x[start:stop], points.y[start:stop]
        ordered, order = points.ordered[start:stop], points.order[start:stop]
        for k in range(len(x)):
            ordered[k] = residual(x[order[k]], y[order[k]], slope)
        for k in range(1, len(x)):
            key, row, place = ordered[at(k)], order[at(k)], k
            while place > 0 and key <= ordered[at(place - 1)] and size < len(found):
                other = order[at(place - 1)]
                if key == ordered[at(place - 1)] and not _wins_tie(x, y, slope, row, other):
                    break
                found[at(size)] = pair_slope(x, y, other, row)
                size += 1
                ordered[at(place)], order[at(place)] = ordered[at(place - 1)], other
                place -= 1
            ordered[at(place)], order[at(place)] = key, row
    return size


@inline
def _round_residuals(x: Values, y: Values, slope: float, unit: float, keys: NDArray[np.float32]) -> None:
    """Residuals in single precision. Every operation is monotone, so no two of them swap."""
    n = len(x)
    a, b, c = y[0] - slope * x[0], y[n // 2] - slope * x[n // 2], y[n - 1] - slope * x[n - 1]
    origin = max(min(a, b), min(max(a, b), c))
    for i in range(n):
        keys[i] = (fma(-slope, x[i], y[i]) - origin) * unit
    for i in range(WIDTH):
        keys[at(n + i)] = np.inf


@step
def screen_count(points: Points, slope: float, unit: float, keys: NDArray[np.float32]) -> int:
    """The number of pair slopes that are certainly below `slope`."""
    below = 0
    for season in range(len(points.seasons) - 1):
        start, stop = points.seasons[season], points.seasons[season + 1]
        n = stop - start
        _round_residuals(points.x[start:stop], points.y[start:stop], slope, unit, keys)
        for block in range(1, n, WIDTH):
            for i in range(block):
                below += count_bits(bits_below(keys, block, keys[at(i)]))
            for i in range(block, min(block + WIDTH, n) - 1):
                below += count_bits(bits_below(keys, block, keys[at(i)]) >> at(i - block + 1))
    return below


@step
def screen_between(
    points: Points, low: float, high: float, unit: float, keys: NDArray[np.float32], found: Values
) -> tuple[int, int]:
    """List every pair slope that may lie between two slopes.

    Returns the number certainly below and the number listed, or -1 if they do not fit.
    """
    low_keys, high_keys = keys[: len(keys) // 2], keys[len(keys) // 2 :]
    words = points.ordered.view(np.uint64)
    below = size = 0
    for season in range(len(points.seasons) - 1):
        start, stop = points.seasons[season], points.seasons[season + 1]
        x, y, n = points.x[start:stop], points.y[start:stop], stop - start
        _round_residuals(x, y, low, unit, low_keys)
        _round_residuals(x, y, high, -unit, high_keys)
        for block in range(1, n, WIDTH):
            width = min(WIDTH, n - block)
            inside = (at(1) << at(width)) - at(1)
            waiting = 0
            for i in range(block + width - 1):
                later = inside & (inside << at(max(i - block + 1, 0)))
                under = bits_below(low_keys, block, low_keys[at(i)]) & later
                undecided = later & ~(under | bits_below(high_keys, block, high_keys[at(i)]))
                below += count_bits(under)
                words[at(waiting)] = undecided | (at(i) << at(WIDTH))
                waiting += undecided != 0
            # One pair per turn, so that no branch depends on how many pairs a word holds.
            turn = 0
            while turn < waiting:
                if size == len(found):
                    return below, -1
                word = words[at(turn)]
                i, j = np.int64(word >> at(WIDTH)), block + lowest_bit(word)
                found[at(size)] = pair_slope(x, y, i, j)
                size += x[at(i)] != x[at(j)]
                word &= word - at(1)
                words[at(turn)] = word
                turn += (word & inside) == 0
    return below, size
