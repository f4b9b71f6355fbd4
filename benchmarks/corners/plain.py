"""Each verb the plain way, along an axis: with NumPy, SciPy, astropy, statsmodels or another peer."""

from functools import partial

import numpy as np
from astropy import stats as astro
from hampel_filter.hampel_filter import hampel
from scipy import stats
from skyborn.calc import mann_kendall_multidim
from statsmodels.robust import norms, scale

QUADRATIC = ("sn", "medcouple", "hodges_lehmann", "describe", "trend", "detrend")


def _looped(function):
    return lambda v, axis: np.apply_along_axis(lambda series: _if_any(function, series[~np.isnan(series)]), axis, v)


def _if_any(function, values):
    return function(values) if len(values) > 2 else np.nan


def _shorth(v, axis):
    ordered = np.moveaxis(np.sort(v, axis), axis, 0)
    half = len(ordered) // 2
    low = np.argmin(ordered[half:] - ordered[: len(ordered) - half], 0, keepdims=True)
    return (np.take_along_axis(ordered, low, 0) + np.take_along_axis(ordered, low + half, 0))[0] / 2


def _pettitt(v, axis, has_gaps):
    """Without the shift, which would need a loop."""
    n = np.sum(~np.isnan(v), axis, keepdims=True) if has_gaps else v.shape[axis]
    ranks = stats.rankdata(v, axis=axis, nan_policy="omit" if has_gaps else "propagate")
    sums = np.abs((np.nancumsum if has_gaps else np.cumsum)(2 * ranks - (n + 1), axis))
    k, n = sums.max(axis), np.squeeze(n)
    return {"location": sums.argmax(axis), "k": k, "pvalue": 2 * np.exp(-6 * k**2 / (n**3 + n**2))}


def _detrend(v, axis):
    steps = np.indices(v.shape, sparse=True)[axis]
    return v - np.expand_dims(_mann_kendall(v, axis)["trend"], axis) * steps


def _mann_kendall(v, axis):
    table = np.moveaxis(v, axis, 0)
    found = mann_kendall_multidim(table.reshape(len(table), -1))
    return {name: field.reshape(table.shape[1:])[()] for name, field in found.items()}


def _despiked(series):
    series = series.copy()
    series[hampel(series, window_size=3)] = np.nan
    return series


def ways(has_gaps):
    """The slower forms that skip NaN serve only where there are gaps."""
    median, quantile, mean = (
        (np.nanmedian, np.nanquantile, np.nanmean) if has_gaps else (np.median, np.quantile, np.mean)
    )
    clipping = {"stdfunc": "mad_std", "maxiters": None}

    def centered(v, axis):
        return v - median(v, axis, keepdims=True)

    def zscore(v, axis):
        return (deviations := centered(v, axis)) / median(np.abs(deviations), axis, keepdims=True)

    def winsorize(v, axis):
        return np.clip(v, *quantile(v, [0.05, 0.95], axis, keepdims=True))

    def clipped_stats(v, axis):
        return dict(zip(("mean", "median", "std"), astro.sigma_clipped_stats(v, axis=axis, **clipping), strict=True))

    def huber(v, axis):
        start, spread = median(v, axis, keepdims=True), known["mad"](v, axis)
        return norms.estimate_location(v, np.expand_dims(spread, axis) + 1e-9, axis=axis, initial=start, maxiter=1000)

    known = {
        "median": median,
        "mad": lambda v, axis: median(np.abs(centered(v, axis)), axis),
        "iqr": lambda v, axis: np.diff(quantile(v, [0.25, 0.75], axis), axis=0)[0],
        "trimmed_mean": lambda v, axis: stats.trim_mean(v, 0.1, axis, nan_policy="omit" if has_gaps else "propagate"),
        "winsorized_mean": lambda v, axis: mean(winsorize(v, axis), axis),
        "huber_location": _looped(lambda v: huber(v, 0)[()]),
        "biweight_location": lambda v, axis: astro.biweight_location(v, axis=axis, ignore_nan=has_gaps),
        "biweight_scale": lambda v, axis: astro.biweight_scale(v, axis=axis, ignore_nan=has_gaps),
        "shorth": _looped(partial(_shorth, axis=0)) if has_gaps else _shorth,
        "qn": _looped(lambda v: scale.qn_scale(v[:40_000])),  # its counts overflow beyond that
        "sn": _looped(lambda v: np.median(np.median(np.abs(v[:, None] - v), axis=1))),
        "hodges_lehmann": _looped(lambda v: np.median(np.add.outer(v, v)[np.triu_indices(len(v))]) / 2),
        "medcouple": _looped(_medcouple),
        "describe": lambda v, axis: {verb: known[verb](v, axis) for verb in ("mad", "qn", "iqr", "medcouple")},
        "sigma_clipped_stats": clipped_stats,
        "trend": _mann_kendall,
        "changepoint": partial(_pettitt, has_gaps=has_gaps),
        "sigma_clip": lambda v, axis: astro.sigma_clip(v, axis=axis, **clipping).filled(np.nan),
        "winsorize": winsorize,
        "zscore": zscore,
        "outlier_scores": zscore,
        "outliers": lambda v, axis: np.abs(zscore(v, axis)) > 3.5,
        "hampel": lambda v, axis: np.apply_along_axis(_despiked, axis, v),
        "detrend": _detrend,
        "fdr": lambda v, axis: stats.false_discovery_control(np.nan_to_num(v) if has_gaps else v, axis=axis),
    }
    return known


def _medcouple(v):
    z = v - np.median(v)
    above, below = z[z >= 0][:, None], z[z <= 0]
    return np.median((above + below) / np.maximum(above - below, 1e-300))


def in_pandas_groups(verb, frame):
    """The verbs that pandas' compiled group methods can make up, or None."""

    def groups(values=None):
        return frame.groupby("key")["v"] if values is None else values.groupby(frame["key"])

    def centered():
        return frame["v"] - groups().transform("median")

    def zscore():
        return (deviations := centered()) / groups(deviations.abs()).transform("median")

    def winsorize():
        by_key = groups()
        return frame["v"].clip(by_key.transform("quantile", 0.05), by_key.transform("quantile", 0.95))

    return {
        "median": lambda: groups().median(),
        "mad": lambda: groups(centered().abs()).median(),
        "iqr": lambda: groups().quantile([0.25, 0.75]),
        "winsorize": winsorize,
        "zscore": zscore,
        "outlier_scores": zscore,
        "outliers": lambda: zscore().abs() > 3.5,
    }.get(verb)
