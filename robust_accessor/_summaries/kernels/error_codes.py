"""The numbers that loggers and files write in place of a missing value."""

import numpy as np

from ..._numerics.compiling import inline, macro
from ..._numerics.elementary import log10, power


@macro
def is_spelt_as_code(value: float) -> bool:
    """Whether loggers write this for a failure: 0, nines such as -99 or 999.9, or the end of a 16-bit range."""
    size = abs(value)
    if not 99 <= size < np.inf:
        return size == 0
    short_of_round = power(10.0, np.ceil(log10(size))) - size
    is_nines = short_of_round == 1 or abs(short_of_round - 0.1) < 1e-3 or abs(short_of_round - 0.01) < 1e-4
    return is_nines or size == 32767 or size == 32768 or size == 65535


@inline
def is_far_code(extreme: float, nearest: float) -> bool:
    """Whether the lowest or highest value is a code such as -9999, and lies far from the `nearest` other one."""
    return extreme != 0 and abs(extreme - nearest) > abs(extreme) / 2 and is_spelt_as_code(extreme)
