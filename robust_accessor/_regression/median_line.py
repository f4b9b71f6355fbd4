"""Theil and Sen's line as a fit. The trend kernel finds it, with Sen's interval and Kendall's test.

Those hold for independent rows of one variance. Along time the trend kernel allows for memory itself.
For anything else, a second kernel finds the factor by which the interval must widen.
"""

from dataclasses import replace
from statistics import NormalDist

import numpy as np
lazy from scipy.special import ndtri, stdtr

from .._engine.statistic import Array, Field, Statistic
from .._fitting.design import CovType
from .._fitting.estimates import Estimates
from .._fitting.kernels.outputs import TOO_FEW
from .._numerics.records import width
from .._numerics.selection import MAD_TO_SIGMA
from .._trend.kernels.records import TIMES, LineRecord
from .._trend.kernels.sen import sen_line
from .._trend.plan import by_segment, trend_options
from .._trend.statistics import columns_of
from .kernels.line_errors import Widening, WideningOptions, dependent_line_widening, line_widening

WIDENING = tuple(Field(name, "1") for name in Widening._fields)
WIDENED = ("bse0", "pvalues0", "bse1", "pvalues1")
WIDENED_FROM = (*WIDENED, "params0", "level_error", *(field.name for field in WIDENING))


def line_statistic(
    along_time: bool, is_classical: bool, level: float = 0.95, critical: Array | None = None
) -> Statistic:
    """Its covariate is the predictor. `critical` replaces the level's normal quantile, for each group."""
    options = trend_options(level, test="ar1", axis=TIMES) if along_time else trend_options(level)
    options = options._replace(allows_for_rounding=not is_classical)
    if critical is not None:
        options = options._replace(critical=critical)  # type: ignore[arg-type]
    return Statistic(sen_line, (), by_segment(options), "series", cost=15, width=width(LineRecord))


def widening_statistic(cov_type: CovType, only_if_evident: bool) -> Statistic:
    """Its covariates are the predictor and any stamps or clusters."""
    kernel = line_widening if cov_type == "HC3" else dependent_line_widening
    options = WideningOptions(only_if_evident, cov_type == "cluster")
    return Statistic(kernel, WIDENING, options, "series", cost=15, width=len(WIDENING))


def _widened_pvalues(pvalues: Array, factor: Array, degrees: Array) -> Array:
    return np.asarray(2 * stdtr(degrees, ndtri(pvalues / 2) / factor))


def widened(estimates: Estimates, widening: Array) -> Estimates:
    """With the errors and the p-value of a table of `WIDENING`. The limits need another run of the trend kernel."""
    assert estimates.rank_test is not None
    table, rank_test = estimates.table.copy(), estimates.rank_test.copy()
    estimates, factors, degrees = (
        replace(estimates, table=table, rank_test=rank_test),
        widening[:, :2],
        widening[:, 2:4],
    )
    estimates.covariance[...] *= factors[:, :, None] * factors[:, None, :]
    estimates.coef_degrees[...] = degrees
    is_changed = np.isfinite(degrees[:, 1])
    rank_test[is_changed, 1, 2] = _widened_pvalues(rank_test[:, 1, 2], factors[:, 1], degrees[:, 1])[is_changed]
    return estimates


def widened_cells(*arrays: Array) -> tuple[Array, ...]:
    """Likewise for cells: the `WIDENED` fields, from the `WIDENED_FROM` ones."""
    fields = dict(zip(WIDENED_FROM, arrays, strict=True))
    # The intercept's variance is that of the level at the middle of x, and that of the slope from there to 0.
    with np.errstate(all="ignore"):
        share = np.fmin((fields["level_error"] / fields["bse0"]) ** 2, 1)
        level, slope = share * fields["level_factor"] ** 2, (1 - share) * fields["slope_factor"] ** 2
        error = fields["bse0"] * np.sqrt(level + slope)
        degrees = (level + slope) / (level / fields["level_degrees"] + slope / fields["slope_degrees"])
        pvalue = np.where(error > 0, 2 * stdtr(degrees, -np.abs(fields["params0"] / error)), fields["pvalues0"])
    slope_pvalue = _widened_pvalues(fields["pvalues1"], fields["slope_factor"], fields["slope_degrees"])
    return error, pvalue, fields["bse1"] * fields["slope_factor"], slope_pvalue


def line_estimates(table: Array, along_time: bool, is_classical: bool) -> Estimates:
    """A trend record as a fit. The level at the mean of x is a median, independent of the slope."""
    line = columns_of(LineRecord, table)
    trend = line.trend
    slope, low, high, intercept = trend.slope, trend.slope_low, trend.slope_high, trend.intercept
    mad, center, span, n = line.residual_mad, line.x_center, line.x_span, table[..., -1]
    estimates, zeros = Estimates.blank(slope.shape, 2), slope * 0
    with np.errstate(all="ignore"):
        noise = 1e-12 * np.abs(slope * span) + 2e-15 * (np.abs(intercept) + 2 * np.abs(slope * center))
        scale = np.where(mad <= noise, 0, MAD_TO_SIGMA * mad)
        unit = np.where(scale > 0, scale, np.where(noise > 0, noise, 1))
        slope_error = (high - low) / (2 * NormalDist().inv_cdf(0.975)) / (unit / span)
        estimates.units[...] = np.stack([unit, unit / span], axis=-1)
        level_variance = np.pi / 2 * (scale / unit) ** 2 / (n - 2)
        if along_time:
            memory = np.nan_to_num(trend.autocorr).clip(0, 1 - 1 / n)
            level_variance = level_variance * (1 + memory) / (1 - memory)
        estimates.covariance[...] = 0 * zeros[..., None, None]
        estimates.covariance[..., 0, 0], estimates.covariance[..., 1, 1] = level_variance, slope_error**2
    estimates.status[...] = np.where(n < 3, TOO_FEW, np.isnan(slope) * 2)  # 2: the predictor is constant
    estimates.nobs[...], estimates.scale[...], estimates.noise[...] = n, scale, noise
    estimates.y_center[...] = intercept + slope * center
    estimates.iterations[...] = estimates.converged[...] = zeros + 1
    estimates.centers[...] = np.stack([zeros, center], axis=-1)
    estimates.coef[...] = np.stack([zeros, slope], axis=-1)
    estimates.coef_degrees[...] = np.inf
    rank_test = np.full((*slope.shape, 2, 3), np.nan)
    rank_test[..., 1, :] = np.stack([low, high, trend.pvalue], axis=-1)
    if not is_classical:  # where most responses are equal but not all, Sen's interval is the point 0
        is_tied = (scale == 0) & (slope == 0) & ~np.isnan(trend.tau)
        estimates.covariance[is_tied], rank_test[is_tied] = np.nan, np.nan
    return replace(estimates, rank_test=rank_test)
