"""Processor instructions that numba does not expose, each written out in plain Python.

The interpreter runs these twins. Compiled code runs `machine_code`, which gives the same bits.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Values
from .compiling import plain_twin

# Keys that one call compares. Key arrays need this much padding after their last value.
WIDTH = 32
COUNT_WIDTH = 16

Address = NDArray[Any]  # the array itself in Python, and a number in compiled code


@plain_twin
def address(array: NDArray[Any]) -> Address:
    """Where a contiguous array begins."""
    return array


@plain_twin
def fma(a: float, b: float, c: float) -> float:
    """a * b + c, rounded once."""
    if a == 0 or b == 0 or not (math.isfinite(a) and math.isfinite(b)):
        return np.float64(a) * b + c
    if not math.isfinite(c):
        return np.float64(c)
    (top_a, bottom_a), (top_b, bottom_b), (top_c, bottom_c) = (float(each).as_integer_ratio() for each in (a, b, c))
    top = top_a * top_b * bottom_c + top_c * bottom_a * bottom_b
    try:
        return np.float64(top / (bottom_a * bottom_b * bottom_c))  # Python rounds a ratio of integers correctly
    except OverflowError:
        return np.float64(np.inf if top > 0 else -np.inf)


@plain_twin
def single_bits(value: float) -> np.uint32:
    """A value rounded to float32, as a uint32."""
    return np.float32(value).view(np.uint32)


@plain_twin
def count_bits(word: np.uint64) -> int:
    return int(word).bit_count()


@plain_twin
def lowest_bit(word: np.uint64) -> int:
    """The place of the lowest bit that is set, or 64."""
    return (int(word) & -int(word)).bit_length() - 1 if word else 64


@plain_twin
def highest_bit(word: np.uint64) -> int:
    """The place of the highest bit that is set, or -1."""
    return int(word).bit_length() - 1


@plain_twin
def bits_below(keys: Address, start: int, bound: float) -> np.uint64:
    """A word whose bit k says whether keys[start + k] < bound, for k < WIDTH. The keys are of the bound's type."""
    return np.uint64(
        int.from_bytes(np.packbits(keys[start : start + WIDTH] < bound, bitorder="little").tobytes(), "little")
    )


@plain_twin
def mark_falls(keys: Address, end: int, bounds: Address, words: Address, first: int) -> int:
    """Compare the last WIDTH of `end` points, at least two, with all before them. Return the number of falls.

    Point j has the float32 keys[WIDTH + j], and falls from point i < j if that is below bounds[i]. Bit k of the uint32
    words[first + end - 2 - i] says whether point end - WIDTH + k does.
    """
    earlier, later = np.arange(end - 2, -1, -1)[:, None], np.arange(end - WIDTH, end)
    falls = (keys[WIDTH + later] < bounds[earlier]) & (earlier < later)
    words[first : first + end - 1] = np.packbits(falls, bitorder="little").view(np.uint32)
    return int(falls.sum())


@plain_twin
def count_smaller(keys: Address, start: int, n: int, counts: Address) -> None:
    """Set the uint32 counts[start + k] to the number of float32 keys[:n] below keys[start + k], for k < COUNT_WIDTH."""
    singles = keys.view(np.float32)
    counts[start : start + COUNT_WIDTH] = (singles[:n, None] < singles[start : start + COUNT_WIDTH]).sum(axis=0)


@plain_twin
def move(values: Address, target: int, source: int, count: int) -> None:
    """Copy `count` float64 values within an array. The two ranges may overlap."""
    values[target : target + count] = values[source : source + count]


@plain_twin
def exchange_sorted(source: Address, target: Address, n: int, leaving: float, entering: float) -> None:
    """Copy the sorted float64 source[1 : n + 1] with one value exchanged for another; no branch depends on them.

    source[0] must be -inf and source[n + 1] inf. Up to 7 places after those are read and written.
    """
    before, here, after = source[:n], source[1 : n + 1], source[2 : n + 2]
    # The neighbours of each place once the leaving value is gone.
    lower, upper = np.where(before < leaving, before, here), np.where(here < leaving, here, after)
    value = np.where(upper < entering, upper, entering)
    target[1 : n + 1] = np.where(lower > value, lower, value)


@plain_twin
def vector_sum(values: Values) -> float:
    """A sum in a fixed order that suits vector units.

    Sixteen running sums take whole blocks of 16 values. They are folded into four, which take whole blocks of 4, and
    then into one, which takes the rest.
    """
    sums, done = np.zeros(16), 0
    for width in (16, 4, 1):
        while len(sums) > width:
            sums = sums[: len(sums) // 2] + sums[len(sums) // 2 :]
        stop = len(values) // width * width
        if stop > done:
            sums = np.concatenate([sums, values[done:stop]]).reshape(-1, width).cumsum(axis=0)[-1]
        done = stop
    return sums[0]


@plain_twin
def vector_dot(a: Values, b: Values) -> float:
    """The `vector_sum` of the rounded products. `b` may be longer than `a`."""
    return vector_sum(a * b[: len(a)])
