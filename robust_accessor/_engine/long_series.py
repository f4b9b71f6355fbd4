"""Order statistics and sorting of one long series, on threads."""

import math
from collections.abc import Sequence

import numpy as np

from .blocks import floats
from .statistic import Array, load
from .threads import pieces, run_tasks

PIECE = 1 << 19  # fixed, so that sums do not depend on the number of threads
BUCKETS = 256


def _sample(values: Array, center: float = math.nan) -> Array:
    """A sorted random sample without NaN. A regular stride would be fooled by periodic data."""
    size = int(len(values) ** (2 / 3) / 2)
    spots = (np.arange(size) + np.random.default_rng(0).random(size)) * (len(values) / size)
    sample = values[np.minimum(spots.astype(np.int64), len(values) - 1)].astype(float)
    sample = np.sort(sample if math.isnan(center) else np.abs(sample - center))
    return sample[: np.searchsorted(sample, np.nan)]


def _keep_between(values: Array, center: float, low: float, high: float) -> tuple[Array, Array]:
    keep = load("long_series.keep_between")

    def visit(piece: slice) -> tuple[Array, Array]:
        counts, kept = np.empty(5, np.int64), np.empty(piece.stop - piece.start)
        keep(floats(values[piece]), center, low, high, counts, kept)
        return counts, kept[: counts[2]].copy()

    counts, kept = zip(*run_tasks(visit, pieces(len(values), PIECE)), strict=True)
    return np.sum(counts, axis=0), np.concatenate(kept)


class Neighbourhood:
    """The values near one quantile of a series, or of its distances from `center`, found in one pass."""

    def __init__(self, values: Array, probability: float, center: float = math.nan) -> None:
        self._values, self._center = values, center
        with np.errstate(over="ignore"):
            sample = _sample(values, center)
        reach = 2 + 4 * math.sqrt(len(sample) * probability * (1 - probability))
        first, last = int(probability * len(sample) - reach), int(probability * len(sample) + reach)
        self._look(sample[first] if first > 0 else -np.inf, sample[last] if last < len(sample) else np.inf)

    def _look(self, low: float, high: float) -> None:
        self._low, self._high = low, high
        counts, self._kept = _keep_between(self._values, self._center, low, high)
        self._under_low, self._up_to_low, _, self._up_to_high, self.count = counts.tolist()

    def ranked(self, rank: int) -> float:
        if not self._under_low <= rank < self._up_to_high:  # the sample misled
            self._look(-np.inf, np.inf)
        place = rank - self._up_to_low
        if not 0 <= place < len(self._kept):
            return float(self._low if place < 0 else self._high)
        self._kept.partition(place)
        return float(self._kept[place])

    def middle(self) -> list[float]:
        return [self.ranked(rank) for rank in ((self.count - 1) // 2, self.count // 2)]


def _summarise(kernel: str, ordered: Sequence[float], options: Sequence[float] = ()) -> float:
    out = np.empty(1)
    load(kernel)(np.array(ordered, float), np.array(options, float), out)
    return float(out[0])


def median(values: Array, options: Array, center: float = math.nan) -> float:
    near = Neighbourhood(values, 0.5, center)
    return _summarise("location.median", near.middle()) if near.count else math.nan


def mad(values: Array, options: Array) -> float:
    center = median(values, options)
    return float(options[0]) * median(values, options, center) if math.isfinite(center) else math.nan


def iqr(values: Array, options: Array) -> float:
    from .._kernels.ordered import between

    quartiles = []
    for probability in (0.25, 0.75):
        near = Neighbourhood(values, probability)
        if near.count == 0:
            return math.nan
        rank, share = divmod(probability * (near.count - 1), 1)
        quartiles.append(between.py_func(near.ranked(int(rank)), near.ranked(math.ceil(rank + share)), share))
    return quartiles[1] - quartiles[0]


def trimmed_mean(values: Array, options: Array) -> float:
    from .._kernels.location import untrimmed

    lower, upper = Neighbourhood(values, options[0]), Neighbourhood(values, 1 - options[1])
    if lower.count == 0:
        return math.nan
    start, stop = untrimmed.py_func(lower.count, options[0], options[1])
    low, high = lower.ranked(start), upper.ranked(stop - 1)
    if low == high or math.isinf(low) or math.isinf(high):
        return low if low == high else low + high
    middle = min(max(0.0, low), high)
    total = load("long_series.sum_between")
    sums = run_tasks(
        lambda piece: total(floats(values[piece]), low, high, middle, 1 / (stop - start)), pieces(len(values), PIECE)
    )
    inner, up_to_low, under_high = np.sum(sums, axis=0)
    lows, highs = (up_to_low - start) / (stop - start), (stop - under_high) / (stop - start)
    return float(middle + (inner + lows * (low - middle) + highs * (high - middle)))


def sort(values: Array) -> Array:
    """The sorted values without NaN. Threads deal them into buckets, which NumPy sorts within the cache."""
    if len(values) <= PIECE:
        ordered = values.astype(float)
        ordered.sort()
        return ordered[: np.searchsorted(ordered, np.nan)]
    sample = _sample(values)
    sample = sample[np.isfinite(sample)].tolist() or [0.0]
    low, high = sample[len(sample) // 50], sample[-1 - len(sample) // 50]
    density = min(max(BUCKETS / (high - low), 1e-300), 1e300) if high > low else 1e300
    parts = pieces(len(values), PIECE)
    counts = np.zeros((len(parts), BUCKETS), np.int64)
    count, fill = load("long_series.count_buckets"), load("long_series.fill_buckets")
    run_tasks(lambda k: count(floats(values[parts[k]]), low, density, counts[k]), range(len(parts)))
    edges = np.append(0, np.cumsum(counts.sum(axis=0)))
    places, ordered = edges[:-1] + np.cumsum(counts, axis=0) - counts, np.empty(len(values))
    run_tasks(lambda k: fill(floats(values[parts[k]]), low, density, places[k], ordered), range(len(parts)))
    run_tasks(lambda k: ordered[edges[k] : edges[k + 1]].sort(), range(BUCKETS - 1))
    return ordered[: edges[-2]]
