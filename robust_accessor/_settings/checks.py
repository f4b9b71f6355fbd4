"""Checks of option values, with messages that name the option."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np


def listing(names: Iterable[Any], most: int = 30) -> str:
    shown = [repr(name) for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")


def choice[T](name: str, value: T, valid: Iterable[Any]) -> T:
    valid = list(valid)
    if not (value is None or isinstance(value, str | int)) or value not in valid:
        raise ValueError(f"unknown {name} {value!r}; choose from {listing(valid)}")
    return value


def number(name: str, value: Any, low: float = 0, high: float = math.inf, *, closed: str = "") -> float:
    """`value` as a float between two bounds, which count only where `closed` has "[" or "]"."""
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"{name} must be a number, not {value!r}")
    result = float(value)
    if not (low < result < high or (result == low and "[" in closed) or (result == high and "]" in closed)):
        interval = f"{'[' if '[' in closed else '('}{low:g}, {high:g}{']' if ']' in closed else ')'}"
        raise ValueError(f"{name} must lie in {interval}, not {value!r}")
    return result


def whole_number(name: str, value: Any, low: int = 1, high: int = 2**62) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        bounds = f"at least {low}" if int(value) < low and high == 2**62 else f"between {low} and {high}"
        raise ValueError(f"{name} must be {bounds}, not {value!r}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def checked_seed(seed: Any) -> int:
    """Kernels get their options as floats, which hold whole numbers up to 2^53."""
    return whole_number("seed", seed, 0, 2**53)


def checked_max_iter(max_iter: Any) -> int:
    return whole_number("max_iter", max_iter, high=10**6)
