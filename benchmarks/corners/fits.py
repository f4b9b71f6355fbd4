"""Fits: alone, by groups and by cells. The peers loop over groups and cells."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
import xarray as xr
from firthmodels import FirthLogisticRegression
from scipy import stats
from scipy.optimize import curve_fit, least_squares, linprog
from sklearn.linear_model import HuberRegressor, RANSACRegressor

from ..harness import best_time, in_r
from . import SHAPES, Corner

# The interface, then the number of fits and their rows.
SIZES = {
    "one fit": [(1, 100), (1, 20_000)],
    "small groups": [(100, 30)],
    "large groups": [(3, 5000)],
    "time first": [(100, 60)],
    "dask": [(100, 60)],
}
CELLS = ("time first", "dask")
LONGEST_QUADRATIC = 1000
# By cells these also give bootstrap errors, so their peers are charged for as many resamples.
BOOTSTRAPPED, RESAMPLES = ("siegel", "ransac", "lts", "lms"), 200


def _line(x, level, slope):
    return level + slope * x


def _statsmodels(model, **options):
    return lambda df: model(df["y"], sm.add_constant(df[["x"]]), missing="drop", **options).fit().params


def _on_arrays(function):
    return lambda df: function(*df[["x", "y"]].dropna().to_numpy().T)


def _separation(x, y):
    signed = (2 * y[:, None] - 1) * np.column_stack([x * 0 + 1, x])
    return linprog(-signed.sum(axis=0), -signed, np.zeros(len(x)), bounds=(-1, 1))


def _rout(x, y):
    """A first fit for the scale, a robust fit at that scale, and a plain fit of the rows that it keeps."""
    found = least_squares(lambda p: _line(x, *p) - y, [1, 1], loss="cauchy")
    scale = np.quantile(np.abs(found.fun), 0.6827) + 1e-9
    found = least_squares(lambda p: _line(x, *p) - y, found.x, loss="cauchy", f_scale=2.385 * scale)
    kept = np.abs(found.fun) < 4 * scale
    return curve_fit(_line, x[kept], y[kept], found.x)


PEERS = {
    "ols": _statsmodels(sm.OLS),
    "huber": _on_arrays(lambda x, y: HuberRegressor(alpha=0).fit(x[:, None], y)),
    "rlm": _statsmodels(sm.RLM),
    "robustfit": _statsmodels(sm.RLM, M=sm.robust.norms.TukeyBiweight()),
    "lad": _statsmodels(sm.QuantReg),
    "theilsen": _on_arrays(lambda x, y: stats.theilslopes(y, x)),
    "siegel": _on_arrays(lambda x, y: stats.siegelslopes(y, x)),
    "ransac": _on_arrays(lambda x, y: RANSACRegressor(random_state=0).fit(x[:, None], y)),
    "mm": ("robustbase", "lmrob(X[, 2] ~ X[, 1])$scale"),
    "lts": ("robustbase", "ltsReg(X[, 1], X[, 2], mcd = FALSE)$scale"),
    "lms": ("MASS", 'lqs(X[, 1], X[, 2], method = "lms")$crit'),
    "mcd": ("robustbase", "{f <- covMcd(X); stopifnot(is.null(f$singularity)); f$crit}"),
    "mve": ("MASS", "cov.mve(X)$crit"),
    "logit": _on_arrays(lambda x, y: FirthLogisticRegression().fit(x[:, None], y)),
    "separation": _on_arrays(_separation),
    "curve_fit": _on_arrays(_rout),
}
ON_CELLS = list(PEERS)[: list(PEERS).index("mcd")]


def _peer_seconds(verb, df, fits):
    """NaN where the peer refuses such data."""
    peer = PEERS[verb]
    part = df[:LONGEST_QUADRATIC] if verb in ("theilsen", "siegel") else df
    try:
        if callable(peer):
            return fits * best_time(partial(peer, part), 0.01)[1] * len(df) / len(part)
        repeats = 1 + 1000 // len(df)  # R's clock counts milliseconds
        repeated = f"sapply(1:{repeats}, function(k) {peer[1]})"
        return fits * in_r(peer[0], repeated, df[["x", "y"]].dropna()).seconds / repeats
    except RuntimeError, ValueError, ZeroDivisionError:
        return np.nan


def fit(accessor, verb):
    if verb in ("mcd", "mve"):
        return getattr(accessor, verb)(["x", "y"])
    return getattr(accessor, verb)(*[_line] * (verb == "curve_fit"), "y", "x")


def table(rng, shape, verb, count, length):
    x = np.tile(rng.normal(size=length), count)
    y = SHAPES[shape](rng, len(x)) + (x if shape != "constant" else 0)
    if verb in ("logit", "separation"):
        y = np.where(np.isnan(y), np.nan, y + rng.logistic(size=len(x)) > np.nanmedian(y))
    return pd.DataFrame({"key": np.arange(len(x)) // length, "x": x, "y": y})


def _ours(verb, interface, df, length):
    if interface == "one fit":
        return lambda: fit(df.robust, verb)
    if "groups" in interface:
        return lambda: fit(df.robust.groupby("key"), verb)
    cube = xr.DataArray(df["y"].to_numpy().reshape(-1, length).T.copy(), dims=("time", "cell"))
    cube, x = (
        cube.chunk(cell=25) if interface == "dask" else cube,
        xr.DataArray(df["x"].to_numpy()[:length], dims="time"),
    )
    return lambda: getattr(cube.robust, verb)({"x": x}).compute()


def corners(rng, shape, is_wanted):
    for verb in PEERS:
        for interface, sizes in SIZES.items():
            for count, length in sizes if verb in ON_CELLS or interface not in CELLS else ():
                if is_wanted(verb, interface, label := f"{count} x {length}"):
                    df = table(rng, shape, verb, count, length)
                    fits = count * (1 + RESAMPLES * (interface in CELLS and verb in BOOTSTRAPPED))
                    peer = partial(_peer_seconds, verb, df[:length], fits)
                    yield Corner(verb, interface, label, _ours(verb, interface, df, length), peer)
