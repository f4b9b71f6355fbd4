"""Every summary and cleaning verb through every interface and on awkward data, against the plain way.

python -m benchmarks.corners [PATTERN]

It prints the rows in order of their ratio, the worst first, and then how time grows with ten times the rows.
"""

import re
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from astropy import stats as astro
from scipy import stats

from robust_accessor import robust

from .harness import best_time

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "tied": lambda rng, n: rng.integers(0, 5, n).astype(float),
    "skewed": lambda rng, n: np.exp(2 * rng.normal(size=n)),
    "gappy": lambda rng, n: np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
    "constant": lambda rng, n: np.ones(n),
}


def plain_way(verb, values, axis):
    """NumPy, SciPy or astropy along an axis, with the slower NaN-aware forms only where there are gaps."""
    has_gaps = np.isnan(values).any()
    median, quantile = (np.nanmedian, np.nanquantile) if has_gaps else (np.median, np.quantile)
    center = partial(median, values, axis, keepdims=True)
    return {
        "median": center,
        "mad": lambda: median(np.abs(values - center()), axis),
        "iqr": lambda: np.diff(quantile(values, [0.25, 0.75], axis), axis=0),
        "trimmed_mean": lambda: stats.trim_mean(values, 0.1, axis, nan_policy="omit" if has_gaps else "propagate"),
        "biweight_scale": lambda: astro.biweight_scale(values, axis=axis, ignore_nan=has_gaps),
        "winsorize": lambda: np.clip(values, *quantile(values, [0.05, 0.95], axis, keepdims=True)),
        "zscore": lambda: (centered := values - center()) / median(np.abs(centered), axis, keepdims=True),
        "sigma_clip": lambda: astro.sigma_clip(values, stdfunc="mad_std", maxiters=None, axis=axis),
    }[verb]


def along_axes(rng, shape):
    layouts = {
        "Series of 1e3": ((1000,), pd.Series, {}),
        "Series of 1e5": ((10**5,), pd.Series, {}),
        "Series of 2e6": ((2 * 10**6,), pd.Series, {}),
        "frame 500 x 2000": ((500, 2000), pd.DataFrame, {}),
        "frame 1e5 x 10": ((10**5, 10), pd.DataFrame, {}),
        "time first 5000 x 200": ((5000, 200), xr.DataArray, {"dim": "dim_0"}),
        "time last 1e5 x 10": ((10**5, 10), xr.DataArray, {"dim": "dim_1"}),
        "time last 1000 x 1000": ((1000, 1000), xr.DataArray, {"dim": "dim_1"}),
        "float32 100 x 1e4": ((100, 10**4), xr.DataArray, {"dim": "dim_0"}),
    }
    for name, (sizes, container, options) in layouts.items():
        values = SHAPES[shape](rng, np.prod(sizes)).reshape(sizes).astype("f4" if "float32" in name else "f8")
        obj, axis = container(values), int(options.get("dim") == "dim_1")
        for verb in ("median", "mad", "iqr", "trimmed_mean", "biweight_scale", "winsorize", "zscore", "sigma_clip"):
            is_looped = (
                shape == "gappy" and verb in ("iqr", "trimmed_mean", "winsorize") and values.size > 1000 * sizes[axis]
            )
            if not is_looped:  # there the plain way loops in Python for seconds
                yield f"{verb}, {name}", partial(getattr(robust(obj), verb), **options), plain_way(verb, values, axis)


def in_groups_and_windows(rng, shape):
    """Against the median, the one robust statistic that pandas has compiled."""
    s = pd.Series(SHAPES[shape](rng, 500_000))
    for count, kind in [(50_000, int), (50, int), (5, int), (1000, str)]:
        df = pd.DataFrame({"key": rng.integers(0, count, len(s)).astype(kind), "v": s})
        ours, theirs = (lambda df=df: robust(df).groupby("key").median()), (lambda df=df: df.groupby("key").median())
        yield f"median, {count} groups by {kind.__name__}", ours, theirs
    for width in (5, 300, 5000, 100_000):
        yield f"median, window of {width}", lambda w=width: robust(s).rolling(w, 1).median(), s.rolling(width, 1).median
    lazy = xr.DataArray(s.to_numpy().reshape(100, -1)).chunk(dim_1=1250)
    yield "median, dask", lambda: robust(lazy).median(dim="dim_0").compute(), lambda: lazy.median("dim_0").compute()


def growth(rng, shape):
    verbs = ["mad", "sigma_clip", "qn", "sn", "medcouple", "hodges_lehmann", "huber_location", "trend", "changepoint"]
    calls = {verb: lambda s, verb=verb: getattr(robust(s), verb)() for verb in verbs}
    calls["siegel"] = lambda s: robust(s).trend(method="siegel")
    calls["hampel"] = lambda s: robust(s).hampel(31)
    for verb in ("huber", "mm", "lts", "lad"):
        calls[verb] = lambda s, verb=verb: getattr(robust(s.rename("y").reset_index()), verb)("y", "index")
    small, large = (pd.Series(SHAPES[shape](rng, n)) for n in (20_000, 200_000))
    for name, call in calls.items():
        yield best_time(partial(call, large), 0)[1] / best_time(partial(call, small), 0)[1], f"{name}, {shape}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers warn of gaps and of zero spread
    pattern, rng, rows = sys.argv[1] if len(sys.argv) > 1 else "", np.random.default_rng(2028), []
    for shape in SHAPES:
        for name, ours, plain in (*along_axes(rng, shape), *in_groups_and_windows(rng, shape)):
            if re.search(pattern, f"{name}, {shape}"):
                seconds, plain_seconds = (best_time(call, 0.01)[1] for call in (ours, plain))
                rows.append((plain_seconds / seconds, f"{name}, {shape}", seconds))
    for ratio, name, seconds in sorted(rows):
        print(f"{ratio:7.2f}  {name}  ({seconds * 1e3:.2f} ms)")
    if re.search(pattern, "growth"):
        for factor, name in sorted((row for shape in SHAPES for row in growth(rng, shape)), reverse=True)[:10]:
            print(f"Ten times the rows take {factor:.0f} times as long: {name}")
