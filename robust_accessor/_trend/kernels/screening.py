"""Comparing all pair slopes of a short series with a trial slope, on vector units.

Residuals are compared in single precision. Rounding may tie two of them but never swaps them, so a
strict screen marks pairs that are certainly below the slope, and a lenient one all that may be.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._numerics.arrays import Integers, Order, Values, integer, unsigned
from ..._numerics.compiling import inline, lean, macro
from ..._numerics.machine import WIDTH, address, fma, lowest_bit, mark_falls
from ..._numerics.scratch import take
from .pairs import Points, pair_slope

LONGEST = 400  # the longest season for which this beats sorting
STRICT, LENIENT = 0, 1
KEY_LIMIT = np.float32(1e37)


class Screens(NamedTuple):
    marks: NDArray[np.uint32]  # a half for each kind of screen, a bit for each pair
    slopes: Values  # behind each half
    counts: Values  # of the bits in each half
    keys: NDArray[np.float32]


@inline
def _marks_size(n: int, longest: int) -> int:
    return n * (longest // (2 * WIDTH) + 2) if longest else 0


def screens_scratch(n: int, longest: int) -> int:
    return 4 + _marks_size(n, longest) + longest + WIDTH


@macro
def make_screens(points: Points, most: int, work: Values) -> tuple[Screens, Values]:
    """Screens in `work`, and the rest of it. They are empty if a season has more than `most` points."""
    longest = 0
    for season in range(len(points.seasons) - 1):
        longest = max(longest, points.seasons[season + 1] - points.seasons[season])
    longest = integer(longest if longest <= most else 0)
    slopes, work = take(work, 2)
    counts, work = take(work, 2)
    marks, work = take(work, _marks_size(len(points.x), longest))
    keys, work = take(work, longest + WIDTH)
    slopes[STRICT] = slopes[LENIENT] = np.nan
    return Screens(marks.view(np.uint32), slopes, counts, keys.view(np.float32)), work


@lean
def _mark(
    all_x: Values,
    all_y: Values,
    seasons: Integers,
    marks: Order,
    scratch: NDArray[np.float32],
    slope: float,
    unit: float,
    kind: int,
) -> int:
    if np.isinf(slope):  # with all keys tied, a strict screen marks nothing and a lenient one everything
        slope = unit = 0.0
    keys, bounds = scratch, scratch[len(scratch) // 2 :]
    share, floor = np.float32(kind * 2.0**-22), np.float32(kind * 1e-37)
    marked = word = 0
    for season in range(len(seasons) - 1):
        start, stop = seasons[season], seasons[season + 1]
        x, y, n = all_x[start:stop], all_y[start:stop], stop - start
        a, b, c = y[0] - slope * x[0], y[n // 2] - slope * x[n // 2], y[n - 1] - slope * x[n - 1]
        origin = max(min(a, b), min(max(a, b), c))
        for i in range(n):
            key = np.float32((fma(-slope, x[i], y[i]) - origin) * unit)
            keys[unsigned(WIDTH + i)] = min(max(key, -KEY_LIMIT), KEY_LIMIT)
            bounds[i] = keys[unsigned(WIDTH + i)] + (abs(keys[unsigned(WIDTH + i)]) * share + floor)
        for end in range(n, 1, -WIDTH):
            marked += mark_falls(address(keys), end, address(bounds), address(marks), word)
            word += end - 1
    return marked


@inline
def screen(points: Points, screens: Screens, slope: float, unit: float, kind: int) -> int:
    """Mark the pairs below `slope` and count them. `unit` scales residuals to about 1."""
    if screens.slopes[kind] != slope:
        marks = screens.marks[kind * len(screens.marks) // 2 :]
        screens.counts[kind] = _mark(points.x, points.y, points.seasons, marks, screens.keys, slope, unit, kind)
        screens.slopes[kind] = slope
    return int(screens.counts[kind])


@inline
def list_unsettled(points: Points, screens: Screens, found: Values) -> int:
    """List the slopes that the lenient screen marks and the strict one does not; -1 if they do not fit."""
    queue, strict, lenient = (found.view(np.uint64), screens.marks, screens.marks[len(screens.marks) // 2 :])
    size = word = waiting = vertical = 0
    for season in range(len(points.seasons) - 1):
        start, stop = points.seasons[season], points.seasons[season + 1]
        for end in range(stop - start, 1, -WIDTH):
            if waiting + end > len(found):
                return -1
            for i in range(end - 2, -1, -1):
                bits = unsigned(lenient[unsigned(word)] & ~strict[unsigned(word)])
                queue[unsigned(waiting)] = bits | unsigned(i << 48 | end << 32)
                waiting, word = waiting + (bits != 0), word + 1
        # Each turn takes one pair from a word and queues the rest, so no branch depends on the bits.
        x, y, turn = points.x[start:stop], points.y[start:stop], size
        while turn < waiting:
            if waiting == len(found):
                return -1
            entry = queue[unsigned(turn)]
            i = integer(entry >> unsigned(48))
            j = integer(entry >> unsigned(32) & unsigned(0xFFFF)) - WIDTH + lowest_bit(entry)
            queue[unsigned(waiting)] = rest = entry & (entry - unsigned(1))
            found[unsigned(turn)] = pair_slope(x, y, i, j) if x[unsigned(i)] != x[unsigned(j)] else np.nan
            turn += 1
            waiting += np.uint32(rest) != 0
            vertical += x[unsigned(i)] == x[unsigned(j)]
        size = waiting
    if vertical:
        size = 0
        for k in range(waiting):
            found[size] = found[k]
            size += not np.isnan(found[k])
    return size
