"""Each instruction against its plain twin, and the twins against their definitions."""

import math
from fractions import Fraction
from typing import NamedTuple

import numba
import numpy as np
import pytest

from robust_accessor._numerics import elementary, machine, machine_code, records
from robust_accessor._numerics.reach import TACTICS

SPECIAL = [0.0, -0.0, 1.0, -1.0, 5e-324, 1e-300, 1e300, 710.0, -750.0, np.inf, -np.inf, np.nan]
ELEMENTARY = ["exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "sinh", "tanh", "erfc"]


def both(source):
    """A function written with the twins' names: interpreted, and compiled."""
    twins = {each.__name__: each for each, tactic in TACTICS.items() if tactic == "twin"}
    plain = eval(source, globals() | twins)
    compiled = numba.njit(eval(source, globals() | {name: getattr(machine_code, name) for name in twins}))
    return np.errstate(all="ignore")(plain), compiled


def assert_same(source, cases):
    plain, compiled = both(source)
    np.testing.assert_array_equal([plain(*case) for case in cases], [compiled(*case) for case in cases])


def test_elementary_functions(rng):
    numbers = np.concatenate([rng.normal(size=500) * 10.0 ** rng.integers(-3, 3, 500), SPECIAL])
    assert_same(f"lambda x: ({', '.join(f'{name}(x)' for name in ELEMENTARY)})", [(x,) for x in numbers])
    assert_same("lambda x, y: (power(x, y), hypot(x, y))", rng.choice([*numbers[:30], *SPECIAL], (1000, 2)))
    assert elementary.log(0.0) == -np.inf and elementary.exp(1000.0) == np.inf and elementary.exp(1.0) == math.e


def test_fma_rounds_once(rng):
    a, b = rng.normal(size=(2, 300))
    cancelling = np.transpose([a, b, -a * b])
    assert_same("lambda a, b, c: fma(a, b, c)", [*cancelling, *rng.choice(SPECIAL, (1000, 3))])
    for a, b, c in cancelling:
        assert machine.fma(a, b, c) == Fraction(a) * Fraction(b) + Fraction(c)


def test_bits(rng):
    words = [np.uint64(0), *(rng.integers(0, 2**64, 200, np.uint64) >> rng.integers(0, 64, 200, np.uint64))]
    assert_same("lambda w: (count_bits(w), lowest_bit(w), highest_bit(w))", [(word,) for word in words])
    assert_same("lambda x: single_bits(x)", [(x,) for x in (*rng.normal(size=50), *SPECIAL)])
    keys = rng.choice([*rng.normal(size=20), np.nan], 100).astype("f4")
    assert_same("lambda keys, start: bits_below(address(keys), start, keys[0])", [(keys, k) for k in range(68)])


@pytest.mark.parametrize("has_bit_masks", [False, True])
def test_falls_are_marked_alike_on_any_processor(has_bit_masks, rng, monkeypatch):
    monkeypatch.setattr(machine_code, "HAS_BIT_MASKS", has_bit_masks)
    width = machine.WIDTH
    keys, bounds = rng.choice([*rng.normal(size=20), np.nan, np.inf], (2, width + 70)).astype("f4")
    for mark in both("lambda keys, end, bounds, out: mark_falls(address(keys), end, address(bounds), address(out), 3)"):
        for end in (2, 31, 32, 33, 70):
            falls = [(i, j) for j in range(end - width, end) for i in range(j) if keys[width + j] < bounds[i]]
            expected, words = np.zeros((2, 80), np.uint32)
            for i, j in falls:
                expected[3 + end - 2 - i] |= 1 << (j - end + width)
            assert mark(keys, end, bounds, words) == len(falls)
            np.testing.assert_array_equal(words, expected)


def test_instructions_that_write(rng):
    keys, ordered = rng.integers(0, 30, 64).astype("f4"), np.sort(rng.integers(0, 9, 21)).astype(float)
    held = np.concatenate([[-np.inf], ordered, np.full(9, np.inf)])
    for count in both("lambda keys, out: count_smaller(address(keys), 16, 40, address(out))"):
        count(keys, out := np.zeros(64, np.uint32))
        assert out[16:32].tolist() == [(keys[:40] < key).sum() for key in keys[16:32]]
    for move in both("lambda values: move(address(values), 2, 0, 5)"):
        move(out := np.arange(8.0))
        assert out.tolist() == [0, 1, 0, 1, 2, 3, 4, 7]
    for exchange in both("lambda old, new, a, b: exchange_sorted(address(old), address(new), 21, a, b)"):
        for place, entering in zip(range(21), rng.integers(-1, 11, 21).astype(float), strict=True):
            exchange(held, out := np.empty(31), ordered[place], entering)
            assert out[1:22].tolist() == sorted([*np.delete(ordered, place), entering])


def test_sums_keep_their_order(rng):
    pairs = [rng.normal(size=(2, n)) for n in (*range(70), 1001)]
    assert_same("lambda a, b: (vector_sum(a), vector_dot(a, b), vector_dot(a[::2], b[::-1]))", pairs)
    for a, b in pairs:
        assert machine.vector_dot(a, b) == pytest.approx(math.fsum(a * b), abs=1e-13)


class Inner(NamedTuple):
    count: int
    flag: bool


class Outer(NamedTuple):
    level: float
    inner: Inner


def test_records_travel_as_vectors():
    record = Outer(0.5, Inner(3, True))
    for unpack in both("lambda vector: unpack(Outer, vector)"):
        found = unpack(np.array(records.flatten(record), float))
        assert found == record and [type(each) for each in found.inner] == [int, bool]
    for store in both("lambda record, vector: store(record, vector)"):
        store(record, out := np.zeros(4))
        assert out.tolist() == [0.5, 3, 1, 0]
