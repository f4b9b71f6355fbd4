"""How much memory widens the interval of one sample's summary."""

from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Table, Values
from ..._numerics.compiling import kernel, lean
from ..._numerics.records import store, unpack
from ..._numerics.scratch import floats_for_order, take, take_order
from ..._numerics.selection import sorted_median
from ..._numerics.sorting import run_end, sort_into, sort_space
from ..._numerics.sums import dot
from ..._summaries.kernels.ordered import quantile
from .dependence import allow_for_time, dependence_scratch
from .records import SAMPLE, VALUE, Dependence

EVIDENT = 2.5  # standard errors of the correlation between neighbours
# A cycle that is seen once looks like endless memory, and would leave the whole range of the values as the interval.
FEWEST_INDEPENDENT, SHORT_INFLATION = 8, 10.0


class StretchOptions(NamedTuple):
    of_spread: bool  # whether the summary follows the values' distances from their middle, and not the values
    critical: float  # the normal deviate of the level
    dependence: Dependence


class Stretch(NamedTuple):
    factor: float  # on the distances from the estimate to its limits
    least: float  # of the values
    most: float
    below: float  # how far the limits of the median lie from it, by the ranks that the factor calls for
    above: float


def _scratch(n: int) -> int:
    return 3 * n + max(floats_for_order(n) + floats_for_order(sort_space(n)), dependence_scratch(n))


@lean
def _rank(values: Values, ordered: Values, ranks: Values, work: Values) -> None:
    """Centred ranks, which may take the place of the values."""
    n, start = len(values), 0
    order, work = take_order(work, n)
    sort_into(values, ordered, order, take_order(work, sort_space(n))[0])
    while start < n:
        stop = run_end(ordered, start)
        for k in range(start, stop):
            ranks[order[k]] = (start + stop - n) / n
        start = stop


@kernel(allocates=False, scratch=_scratch)
def stretch_for_memory(data: Table, options: Values, out: Values, work: Values) -> None:
    """The root of the factor by which memory inflates the variance of the mean rank, if it is evident. Two sorts."""
    asked, values, n = unpack(StretchOptions, options), data[VALUE], data.shape[1]
    scores, work = take(work, n)
    ordered, work = take(work, n)
    _rank(values, ordered, scores, work)
    middle = sorted_median(ordered)
    if asked.of_spread:
        for i in range(n):
            scores[i] = abs(values[i] - middle) if values[i] != middle else 0.0
        distances, rest = take(work, n)
        _rank(scores, distances, scores, rest)
    variance = allow_for_time(data, data[SAMPLE], scores, asked.dependence, work).variance
    # The scores are now without their annual cycle.
    is_evident = dot(scores[1:], scores[: n - 1]) > (EVIDENT / np.sqrt(n) - 1 / n) * dot(scores, scores)
    variance = min(variance, max(n / FEWEST_INDEPENDENT, SHORT_INFLATION))
    factor = np.sqrt(variance) if is_evident and variance > 1 else 1.0
    reach = min(asked.critical * factor / (2 * np.sqrt(n)), 0.5)
    below, above = middle - quantile(ordered, 0.5 - reach), quantile(ordered, 0.5 + reach) - middle
    store(Stretch(factor, ordered[0], ordered[n - 1], below, above), out)
