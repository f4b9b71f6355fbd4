"""From the kernel's evidence to the p-value and the interval of a correlation."""

import math
from functools import cache
from statistics import NormalDist

import numpy as np
lazy from scipy.special import erfc, ndtri

from .._engine.statistic import COUNT, Array, Field
from .kernels.correlation import BIWEIGHT, KENDALL, PEARSON, SPEARMAN, Evidence

FIELDS = (*(Field(name, "1") for name in ("r", "r_low", "r_high", "pvalue")), COUNT, Field("n_eff", "1"))
LONGEST_EXACT = 33  # Kendall's test counts permutations up to here, as SciPy's does


@cache
def _exact_tails(n: int) -> Array:
    """The share of the permutations of n that have at most 0, 1, 2, ... inversions."""
    shares = np.ones(1)
    for size in range(2, n + 1):
        shares = np.convolve(shares, np.full(size, 1 / size))
    return np.cumsum(shares)


def _kendall_pvalue(found: Evidence, n: Array) -> Array:
    """The textbook's, or Student's where memory makes that the larger."""
    s, z = np.abs(found.s), np.abs(found.s) / np.sqrt(found.variance)
    pvalue = erfc(z / math.sqrt(2))
    is_exact = (n <= LONGEST_EXACT) & (found.has_ties == 0)
    for size in np.unique(n[is_exact]).astype(int).tolist():
        chosen = is_exact & (n == size)
        discordant = (size * (size - 1) // 2 - s[chosen].astype(int)) // 2
        pvalue[chosen] = np.minimum(2 * _exact_tails(size)[discordant], 1)
    return np.where(found.n_eff < n, np.maximum(pvalue, found.pvalue), pvalue)


def _interval(r: Array, count: Array, method: int, critical: float) -> tuple[Array, Array]:
    """By Fisher's z, with the variances of Bonett and Wright (2000) and Fieller, Hartley and Pearson (1957)."""
    spread = {KENDALL: 0.437, SPEARMAN: 1 + r * r / 2}.get(method, 1)
    variance = spread / (count - (4 if method == KENDALL else 3))
    is_known = (variance > 0) & (variance < np.inf)
    z, reach = np.arctanh(r), critical * np.sqrt(variance)
    whole_range = np.where(np.isnan(r), np.nan, 1.0)
    return np.where(is_known, np.tanh(z - reach), -whole_range), np.where(is_known, np.tanh(z + reach), whole_range)


def _agree_with_test(low: Array, high: Array, r: Array, pvalue: Array, critical: float, cells: Array) -> None:
    """In these cells Fisher's z and the test differ on whether r may be 0. The limit nearer to 0 follows the test."""
    limit = np.tanh(np.arctanh(r[cells]) * (1 + critical / ndtri(pvalue[cells] / 2)))
    is_positive = r[cells] > 0
    low[cells], high[cells] = np.where(is_positive, limit, low[cells]), np.where(is_positive, high[cells], limit)


def conclude(out: Array, method: int, level: float) -> None:
    """Replace the `Evidence` of a block, which is followed by the count, with the `FIELDS`."""
    *columns, n = np.moveaxis(out, -1, 0).copy()
    found, critical = Evidence(*columns), -NormalDist().inv_cdf((1 - level) / 2)
    r, centred_r, n_eff = map(np.asarray, (found.r, found.centred_r, found.n_eff))
    with np.errstate(all="ignore"):
        pvalue = _kendall_pvalue(found, n) if method == KENDALL else np.asarray(found.pvalue)
        low, high = _interval(r, n_eff, method, critical)
        if method == BIWEIGHT:  # so that skew alone cannot keep 0 out of the interval
            centred_low, centred_high = _interval(centred_r, n_eff, method, critical)
            low, high = np.minimum(low, centred_low), np.maximum(high, centred_high)
        differs = ((pvalue < 1 - level) != (low * high > 0)) & (np.abs(r) < 1) & (r * centred_r > 0)
        if method == PEARSON:
            differs &= n_eff < n  # the textbook's interval stays as it is
        _agree_with_test(low, high, r, pvalue, critical, differs)
    for k, column in enumerate((r, low, high, pvalue, n, n_eff)):
        out[..., k] = column
