"""Scatter that grows with the signal, as in most assays: in proportion to it, or to its root as counts do."""

from typing import NamedTuple

import numpy as np

from .._engine.statistic import Array

SUSPECT = 1.0  # standard errors of a rank correlation, below which no more is asked
EVIDENT = 5.0  # the gain in log-likelihood that one in 400 reaches by chance
AS_GOOD = 0.1  # a loss in log-likelihood that is worth milder weights
GROSS = 0.1  # the assumed share of outliers, which may lie anywhere within the range of the data
EM_STEPS = 8
# The laws that are tried: the growing part over the constant one at the largest signal, and the power of their sum.
GROWTHS = np.append(0, np.logspace(-0.5, 5, 17).repeat(2))
POWERS = np.append(1, np.tile([0.5, 1], 17))


class Spread(NamedTuple):
    """The scatter at a fitted value, as a multiple of the fit's scale."""

    base: float = 1.0
    slope: float = 0.0
    power: float = 1.0

    def at(self, fitted: Array) -> Array:
        return np.asarray(self.base * (1 + self.slope * np.abs(fitted)) ** self.power)

    def normalised(self, fitted: Array) -> Spread:
        """Scaled so that the weights of these rows have mean 1."""
        return self._replace(base=self.base * np.sqrt(np.mean(self.at(fitted) ** -2)))


def may_grow(fitted: Array, residuals: Array) -> bool:
    """A quick look at whether the sizes of residuals rise with those of the fitted values: Spearman's correlation."""
    n = len(fitted)
    noise = np.argsort(np.argsort(np.abs(residuals[np.argsort(np.abs(fitted), kind="stable")]), kind="stable"))
    correlation = 1 - 6 * np.sum((noise - np.arange(n, dtype=float)) ** 2) / (n * (n * n - 1.0))
    return bool(correlation * np.sqrt(n - 1) > SUSPECT)


def _resolution(y: Array) -> float:
    """The step of counts or rounded values, as far as ties show one."""
    gaps = np.diff(np.sort(y))
    return float(gaps[gaps > 0].min()) if (gaps == 0).sum() > 2 and gaps.any() else 0.0


def likeliest_spread(y: Array, fitted: Array) -> tuple[Spread, bool]:
    """The likeliest law of the scatter, and whether it clearly beats equal scatter.

    The errors are normal, apart from a share of outliers. For each law, EM steps find their scale. It stays above
    half the data's resolution, or a run of zero counts would get all the weight.
    """
    informative = (y != fitted) | (y != 0)  # a blank at the origin lies on the curve by definition
    sizes, signal = np.abs(y - fitted)[informative], np.abs(fitted)[informative]
    slopes = GROWTHS / signal.max()
    shapes = (1 + slopes[:, None] * signal) ** POWERS[:, None]
    reach = np.ptp(np.quantile(y, [0.05, 0.95])) + np.quantile(sizes, 0.9)
    squares, floor = np.minimum(sizes / reach / shapes, 1e100) ** 2, (_resolution(y) / reach / 2) ** 2
    variances = np.quantile(squares, 0.68, axis=1)
    for _ in range(EM_STEPS):
        variances = np.maximum(variances, floor)[:, None]
        normal = (1 - GROSS) * np.exp(-squares / variances / 2) / (shapes * np.sqrt(2 * np.pi * variances))
        densities = normal + GROSS / 2
        variances = (normal / densities * squares).sum(axis=1) / (normal / densities).sum(axis=1)
    likelihoods = np.nan_to_num(np.log(densities).sum(axis=1), nan=-np.inf)
    mildest = np.argmax(likelihoods >= likelihoods.max() - AS_GOOD)
    return Spread(1.0, slopes[mildest], POWERS[mildest]), bool(likelihoods.max() > likelihoods[0] + EVIDENT)
