"""Elementary functions of one number, for kernels.

NumPy's vectorised versions differ from the C library's in the last bit, and ``x ** 2`` can differ from ``x * x``. So
kernels use these, which call the C library both in the interpreter and in compiled code.
"""

import math
from collections.abc import Callable

import numpy as np

from .compiling import inline, plain_twin


def _from_c(function: Callable[..., float], special: np.ufunc, *numbers: float) -> float:
    try:
        return np.float64(function(*numbers))
    except ValueError, OverflowError:  # Python raises an error where C gives infinity or NaN
        with np.errstate(all="ignore"):
            return special(*map(np.float64, numbers))


@inline
def squared(x: float) -> float:
    return x * x


@plain_twin
def exp(x: float) -> float:
    return _from_c(math.exp, np.exp, x)


@plain_twin
def expm1(x: float) -> float:
    return _from_c(math.expm1, np.expm1, x)


@plain_twin
def log(x: float) -> float:
    return _from_c(math.log, np.log, x)


@plain_twin
def log1p(x: float) -> float:
    return _from_c(math.log1p, np.log1p, x)


@plain_twin
def log2(x: float) -> float:
    return _from_c(math.log2, np.log2, x)


@plain_twin
def log10(x: float) -> float:
    return _from_c(math.log10, np.log10, x)


@plain_twin
def sin(x: float) -> float:
    return _from_c(math.sin, np.sin, x)


@plain_twin
def cos(x: float) -> float:
    return _from_c(math.cos, np.cos, x)


@plain_twin
def sinh(x: float) -> float:
    return _from_c(math.sinh, np.sinh, x)


@plain_twin
def tanh(x: float) -> float:
    return _from_c(math.tanh, np.tanh, x)


@plain_twin
def power(x: float, exponent: float) -> float:
    return _from_c(math.pow, np.power, x, exponent)


@plain_twin
def hypot(x: float, y: float) -> float:
    return np.hypot(x, y)  # unlike Python's, this one is the C library's


@plain_twin
def erfc(x: float) -> float:
    return np.float64(math.erfc(x))
