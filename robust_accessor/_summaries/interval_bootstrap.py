"""From the replicates of a bootstrap to a confidence interval that holds its level in small samples.

Plain percentile intervals are a little short for locations, lie too low for scales, and are too long for whatever jumps
when a value is repeated. Each summary has a correction that fades as n grows. Its constants were fitted by simulation,
to make both tails equal on normal, skewed and heavy-tailed data; ``benchmarks.calibration.intervals`` checks them.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .._engine import run
from .._engine.segments import Segments
from .._engine.statistic import Array, Statistic

NORMAL = NormalDist()
CALIBRATED_FROM = 20  # fewer values get the correction of this many, where more of it would shorten the interval


class Correction(NamedTuple):
    """The ends are the replicates at the normal deviates (shift / sqrt(n)) -+ z (1 + widening / sqrt(n))."""

    widening: float = 0.22
    shift: float = 0
    # The low end is multiplied by 1 - below / n, and the high one by 1 + above / n. That makes up for the distances of
    # zero between repeated values, and for finite-sample factors, which move a scale off the steps of rounded data.
    below: float = 0
    above: float = 0
    # The logarithm of the low end lies at least so many z / sqrt(n) below the estimate's. On flat data Sn is the
    # highest of many noisy medians, and every resample repeats that bias.
    least_drop: float = 0
    by_deviation: bool = False  # whether the ends lie so many standard deviations of the replicates from the estimate
    bound: float = math.inf  # of the summary's size


CORRECTIONS = {
    "huber_location": Correction(0.3),
    "hodges_lehmann": Correction(0.4),
    "shorth": Correction(0.28, by_deviation=True),
    "mad": Correction(-0.6, shift=1.2),
    "iqr": Correction(-0.35, shift=1.7),
    "qn": Correction(-0.9, shift=0.8, above=4),
    "sn": Correction(-0.8, shift=1.8, below=1, least_drop=1.1),
    "biweight_scale": Correction(0.2, shift=2.8, above=1),
    "medcouple": Correction(-0.85, by_deviation=True, bound=1),
}


def critical_value(level: float) -> float:
    return -NORMAL.inv_cdf((1 - level) / 2)


def _percentiles(replicates: Array, deviates: tuple[float, float]) -> Array:
    """For each row, the replicates at the probabilities of two normal deviates. Those that are NaN do not count."""
    ordered = np.sort(replicates)
    counts = np.count_nonzero(ordered == ordered, axis=1)[:, None]
    ranks = np.rint((counts + 1) * [NORMAL.cdf(each) for each in deviates]).astype(int) - 1
    return np.take_along_axis(ordered, ranks.clip(0, counts - 1), axis=1).T


def _deviations(replicates: Array, estimates: Array) -> Array:
    """The standard deviation of each row, in a way that cannot overflow."""
    distances = replicates - estimates[:, None]
    reach = np.abs(distances).max(axis=1)
    return np.where(reach == 0, 0, reach * (distances / reach[:, None]).std(axis=1))


@dataclass(frozen=True)
class Ends:
    """The conclusion of a bootstrap: the estimate, and the low and the high end."""

    correction: Correction
    level: float
    reported: Statistic | None = None  # gives the estimate, if the resampled statistic does not

    def __call__(self, samples: Array, estimates: Array, replicates: Array) -> Array:
        n, estimate = samples.shape[1], estimates[:, 0]
        low, high = self._ends(n, estimate, replicates[..., 0])
        if self.reported:
            estimate = run.reduce(self.reported, samples, Segments.whole(n))[0][:, 0]
        # With too few values, not even the extremes would enclose the median as often as the level asks.
        is_informative = (samples.min(axis=1) < samples.max(axis=1)) & (2.0 ** (1 - n) <= 1 - self.level)
        ends = np.where(is_informative, [np.minimum(low, estimate), np.maximum(high, estimate)], np.nan)
        return np.column_stack([estimate, *ends.clip(-self.correction.bound, self.correction.bound)])

    def _ends(self, n: int, estimate: Array, replicates: Array) -> tuple[Array, Array]:
        correction, root = self.correction, math.sqrt(max(n, CALIBRATED_FROM))
        widening = correction.widening / root if correction.widening < 0 else correction.widening * root / n
        z, shift = critical_value(self.level) * (1 + widening), correction.shift / root
        if correction.by_deviation:
            reach = z * _deviations(replicates, estimate)
            return estimate - reach, estimate + reach
        low, high = _percentiles(replicates, (shift - z, shift + z))
        low, high = low * (1 - correction.below / n), high * (1 + correction.above / n)
        if correction.least_drop:
            low = np.minimum(low, estimate * math.exp(-correction.least_drop * critical_value(self.level) / root))
        return low, high
