"""The loop that is compiled into a summary to run it over whole lanes.

Handing a kernel to a loop, as groups and windows do, costs as much as sorting 10,000 values.
"""

from typing import Any

import numpy as np

from .compile import Table, Values

summary: Any = None  # `kernel.inside` fills this in


def sweep_sorted(block: Table, min_count: int, options: Values, out: Table) -> None:
    """Fill out[lane] with the summary's fields, then the count. Lanes come sorted, with any NaN last."""
    for lane in range(len(block)):
        n = block.shape[1]
        while n > 0 and np.isnan(block[lane, n - 1]):
            n -= 1
        out[lane, -1] = n
        if n >= min_count:
            summary(block[lane, :n], options, out[lane, :-1])
