"""Summaries and cleaning."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from robust_accessor import robust

from .harness import Race, Row, agree, in_r, near


def draw(rng, *sizes):
    """Values with light or heavy tails, or skewed ones, in an array of about this shape."""
    distribution = (rng.normal, rng.laplace, partial(rng.standard_t, 3), partial(rng.gamma, 3))[rng.integers(4)]
    return distribution(size=[near(rng, size) for size in sizes])


def long_mad(rng):
    import polars as pl

    values = draw(rng, 10**7)
    s, theirs = pd.Series(values), pl.Series(values)
    return Race(lambda: s.robust.mad(), lambda: (theirs - theirs.median()).abs().median(), agree)


def short_mad(rng):
    s = pd.Series(draw(rng, 100))
    return Race(lambda: s.robust.mad(), partial(stats.median_abs_deviation, s.to_numpy()), agree)


def cube_mad(rng):
    import reducers

    values = draw(rng, 40, 250_000)
    ours = partial(robust(xr.DataArray(values, dims=("time", "cell"))).mad, dim="time")
    return Race(ours, lambda: reducers.median(np.abs(values - reducers.median(values, axis=0)), axis=0), agree)


def grouped_mad(rng):
    import polars as pl

    values = draw(rng, 5 * 10**6)
    df = pd.DataFrame({"key": rng.integers(0, near(rng, 50_000), len(values)), "v": values})
    theirs, mad = pl.from_pandas(df), (pl.col("v") - pl.col("v").median()).abs().median()
    return Race(
        lambda: df.robust.groupby("key").mad(),
        lambda: theirs.group_by("key").agg(mad),
        lambda ours, peer: agree(ours, peer.sort("key")["v"]),
    )


def trimmed_mean(rng):
    s = pd.Series(draw(rng, 10**7))
    return Race(robust(s).trimmed_mean, partial(stats.trim_mean, s.to_numpy(), 0.1), agree)


def sigma_clip(rng, shape):
    from astropy.stats import sigma_clip

    values = draw(rng, *shape)
    da = xr.DataArray(values + 20 * (rng.random(values.shape) < 0.01))
    peer = partial(sigma_clip, da.values, stdfunc="mad_std", maxiters=None, axis=0 if len(shape) > 1 else None)

    def check(ours, theirs):
        agree(robust(da).sigma_clip(dim="dim_0", correct=False), theirs.filled(np.nan))

    return Race(partial(robust(da).sigma_clip, dim="dim_0"), peer, check)


def hampel(rng):
    from hampel_filter.hampel_filter import hampel

    s = pd.Series(draw(rng, 10**6))

    def check(ours, theirs):
        flags = robust(s).outliers("hampel", window=100, correct=False)
        # The peer's window lacks its last value. It skips the ends, and rounds its constant to 1.4826.
        assert len(np.setxor1d(np.flatnonzero(flags[50:-50]) + 50, np.ravel(theirs))) <= 2

    return Race(partial(robust(s).hampel, 101), partial(hampel, s.to_numpy(), window_size=50, parallel=True), check)


def pairwise(rng, verb, call):
    s = pd.Series(rng.gamma(rng.uniform(2, 6), size=near(rng, 10**6)))
    return Race(getattr(robust(s), verb), partial(in_r, "robustbase", call, s), partial(agree, rtol=1e-6))


ROWS = [
    Row("`mad`, 1e7", "polars", 2, long_mad),
    Row("`mad`, 100", "SciPy", 2, short_mad),
    Row("`mad`, 40 x 250,000", "reducers", 2, cube_mad),
    Row("`mad`, 5e6 in 50,000 groups", "polars", 2, grouped_mad),
    Row("`trimmed_mean`, 1e7", "SciPy", 4, trimmed_mean),
    Row("`sigma_clip`, 1e7", "astropy", 20, partial(sigma_clip, shape=(10**7,))),
    Row("`sigma_clip`, 40 x 250,000", "astropy", 4, partial(sigma_clip, shape=(40, 250_000))),
    Row("`hampel`, 1e6, window 101", "hampel-filter", 60, hampel),
    Row("`qn`, 1e6", "R robustbase", 5, partial(pairwise, verb="qn", call="Qn(X[, 1])")),
    Row("`sn`, 1e6", "R robustbase", 2, partial(pairwise, verb="sn", call="Sn(X[, 1])")),
    Row("`medcouple`, 1e6", "R robustbase", 5, partial(pairwise, verb="medcouple", call="mc(X[, 1], doScale = FALSE)")),
]
