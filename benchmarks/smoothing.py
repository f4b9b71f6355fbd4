"""LOWESS beside fastlowess, and STL beside statsmodels."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from .harness import Race, Row, agree, near

PEER_CELLS = 20


def _noise(rng, shape):
    """Normal, heavy-tailed or skewed."""
    draws = (rng.standard_normal, partial(rng.standard_t, 3), rng.standard_exponential)
    return draws[rng.integers(len(draws))](shape)


def _fastlowess(x, *, parallel):
    """Cleveland's method: no padding of the ends, and the median absolute residual as the scale."""
    from fastlowess import Lowess

    options = {"boundary_policy": "noboundary", "scaling_method": "mar", "delta": 0.01 * np.ptp(x)}
    return partial(Lowess, 2 / 3, parallel=parallel, **options)


def _check_smooth(x, first, ours, theirs):
    """The first series must equal statsmodels'. fastlowess puts its lines elsewhere, and agrees only on average."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    agree(np.atleast_2d(ours)[0], lowess(first, x, delta=0.01 * np.ptp(x), return_sorted=False), rtol=0, atol=1e-8)
    assert np.abs(np.asarray(ours) - theirs).mean() < 2e-3


def long_lowess(rng):
    x = np.sort(rng.uniform(0, 10, near(rng, 100_000)))
    y = np.sin(x) + _noise(rng, len(x))
    series, model = pd.Series(y, x), _fastlowess(x, parallel=True)()
    return Race(series.robust.lowess, lambda: model.fit(x, y).y, partial(_check_smooth, x, y))


def many_lowess(rng):
    x = np.arange(float(near(rng, 200)))
    table = np.sin(x / 30) + _noise(rng, (near(rng, 2000), len(x)))
    cube, new_model = xr.DataArray(table, {"time": x}, ("cell", "time")), _fastlowess(x, parallel=False)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()

    def smooth(rows):
        model = new_model()
        return [model.fit(x, row).y for row in rows]

    def peer():
        with ThreadPoolExecutor(cores) as pool:
            return np.concatenate(list(pool.map(smooth, np.array_split(table, cores))))

    return Race(lambda: cube.robust.lowess(dim="time"), peer, partial(_check_smooth, x, table[0]))


def decompose(rng):
    from statsmodels.tsa.seasonal import STL

    months, cells = near(rng, 480), near(rng, 1000)
    steps = np.arange(months)[:, None]
    table = 3 * np.sin(steps * np.pi / 6) + steps / 200 + _noise(rng, (months, cells))
    cube = xr.DataArray(table, {"time": pd.date_range("1980", periods=months, freq="MS")}, ("time", "cell"))

    def peer():
        return [STL(table[:, cell].copy(), 12, robust=True).fit() for cell in range(PEER_CELLS)]

    def check(ours, theirs):
        for name in ("trend", "seasonal", "resid", "weights"):
            agree(ours[name][:, :PEER_CELLS].T, [getattr(fit, name) for fit in theirs], atol=1e-7)

    return Race(cube.robust.decompose, peer, check, PEER_CELLS / cells)


ROWS = [
    Row("`lowess`, 1e5 points", "fastlowess", 2, long_lowess),
    Row("`lowess`, 2000 series of 200", "fastlowess, on threads", 3, many_lowess),
    Row("`decompose`, 480 months a cell", "statsmodels `STL(robust=True)`", 20, decompose),
]
