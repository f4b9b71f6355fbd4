"""Definitions written out literally, and awkward inputs to compare them on."""

import math

import numpy as np
from hypothesis import strategies as st
from scipy import stats

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "offset": lambda rng, n: 1e9 + rng.normal(size=n),
    "skewed": lambda rng, n: np.exp(4 * rng.normal(size=n)),
    "integers": lambda rng, n: rng.integers(0, 6, n).astype(float),
    "decimals": lambda rng, n: np.round(rng.normal(size=n) + np.arange(n) / 20, 1),
    "rain": lambda rng, n: rng.exponential(size=n) * (rng.random(n) > rng.random()),
    "fill values": lambda rng, n: np.where(rng.random(n) < rng.choice([0.02, 0.4]), 1e36, rng.normal(size=n)),
    "line": lambda rng, n: 5 + rng.normal() * np.arange(n),
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "constant": lambda rng, n: np.full(n, 0.1),
    "two clusters": lambda rng, n: rng.normal(size=n) + 1e6 * rng.integers(0, 2, n),
    "geometric": lambda rng, n: rng.permutation(1.3 ** (np.arange(n) % 900 - 450.0)),
}
AXES = {
    "even": lambda rng, n: np.arange(n, dtype=float),
    "uneven": lambda rng, n: np.cumsum(rng.exponential(size=n)),
    "repeats": lambda rng, n: rng.integers(0, n // 3 + 2, n).astype(float),
    "clustered": lambda rng, n: 1.7e9 + rng.integers(0, 3, n) * 1e4 + rng.random(n) * 1e-3,
}
# Sizes around each switch of algorithm.
SIZES = st.one_of(st.integers(0, 40), st.sampled_from([48, 49, 64, 65, 96, 97, 128, 160, 161, 400, 401, 520]))


@st.composite
def samples(draw, sizes=SIZES, magnitudes=(1, 1, 1e-150, 1e150)):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    return SHAPES[draw(st.sampled_from(list(SHAPES)))](rng, draw(sizes)) * draw(st.sampled_from(magnitudes))


@st.composite
def series(draw, sizes=SIZES, magnitudes=(1, 1, 1e-150, 1e150)):
    y = draw(samples(sizes, magnitudes))
    return AXES[draw(st.sampled_from(list(AXES)))](np.random.default_rng(draw(st.integers(0, 2**32))), len(y)), y


def mad(v):
    return np.median(np.abs(v - np.median(v)))


def qn(v):
    i, j = np.triu_indices(len(v), 1)
    return np.sort(np.abs(v[i] - v[j]))[math.comb(len(v) // 2 + 1, 2) - 1] if len(v) > 1 else np.nan


def sn(v):
    n = len(v)
    return np.sort(np.sort(np.abs(v[:, None] - v))[:, n // 2])[(n - 1) // 2] if n > 1 else np.nan


def hodges_lehmann(v):
    i, j = np.triu_indices(len(v))
    return np.median((v[i] + v[j]) / 2)


def medcouple(v):
    z = np.sort(v) - np.median(v)
    above, below, tied = z[z >= 0][:, None], z[z <= 0], int((z == 0).sum())
    with np.errstate(invalid="ignore"):
        kernel = (above + below) / (above - below)
    if tied:
        kernel[:tied, -tied:] = np.sign(np.add.outer(range(tied), range(tied)) - (tied - 1))
    return np.median(kernel)


def pairs(x, y, seasons):
    i, j = np.triu_indices(len(x), 1)
    keep = (x[i] != x[j]) & (seasons[i] == seasons[j])
    return (y[j] - y[i])[keep], (x[j] - x[i])[keep]


def kendall_variance(x, y):
    n = len(x)
    t, u = (np.unique(v, return_counts=True)[1].astype(object) for v in (x, y))
    if n < 2:
        return 0
    variance = (n * (n - 1) * (2 * n + 5) - sum(t * (t - 1) * (2 * t + 5)) - sum(u * (u - 1) * (2 * u + 5))) / 18
    variance += sum(t * (t - 1)) * sum(u * (u - 1)) / (2 * n * (n - 1))
    return variance + sum(t * (t - 1) * (t - 2)) * sum(u * (u - 1) * (u - 2)) / max(9 * n * (n - 1) * (n - 2), 1)


def textbook_trend(x, y, seasons):
    rises, runs = pairs(x, y, seasons)
    if len(x) < 3 or not len(runs):
        return {"slope": np.nan, "n": len(x)}
    slopes = np.concatenate([[-np.inf], np.sort(rises / runs), [np.inf]])
    variance = max(sum(kendall_variance(x[seasons == k], y[seasons == k]) for k in set(seasons)), 0)
    reach, count = stats.norm.ppf(0.975) * np.sqrt(variance), len(runs)
    return {
        "slope": np.median(slopes),
        "slope_low": slopes[max(round((count - reach) / 2), 0)],
        "slope_high": slopes[min(round((count + reach) / 2) + 1, count + 1)],
        "s": (np.sign(rises) * np.sign(runs)).sum(),
        "var_s": variance,
        "n": len(x),
    }


def repeated_median(x, y, seasons):
    partners = (x[:, None] != x) & (seasons[:, None] == seasons)
    medians = [np.median((y[k] - y[i]) / (x[k] - x[i])) for i, k in enumerate(partners) if k.any()]
    return np.median(medians) if medians and len(x) > 2 else np.nan
