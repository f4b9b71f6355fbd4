"""A joint test of many coefficients that each rest on a few rows, such as levels in triplicate.

Wald's statistic divides by each one's own variance, and among many variances from three rows some are almost
zero by chance. This test divides once, by their sum: it is the F test of the analysis of variance, with
Satterthwaite's degrees of freedom for unequal variances. A robust fit first pulls in its gross outliers.

An M-estimate's variance also rests on few rows in a larger level that is far wider than the scale, as few of its rows
are on the curved part of the loss. With such a level, the pulled-in responses get the test of Welch (1951).
"""

import numpy as np
lazy from scipy.special import fdtrc

from .._engine.statistic import Array
from .._fitting.design import Design
from .._fitting.estimates import Estimates

FEW_TERMS = 2  # Wald's test copes with so many coefficients that rest on few rows
HIGH_LEVERAGE = 0.105  # more than that of a level with ten rows
ALONE = 1 - 1e-6  # the leverage of a row that has a coefficient to itself
ONE_OF_TWO = 0.49  # the leverage from which nothing tells which row of a level is the outlier
PULLED_TO = 4.0  # typical sizes of a residual
FAR = 10.0  # typical sizes; among three rows, nothing nearer can be told from a wide spread
WIDE, WIDE_SHARE = 2.0, 0.5  # a level is wide if this share of its rows lies beyond so many scales


def _pulled_in(residuals: Array, roots: Array, basis: Array) -> Array:
    """The residuals with outliers cut back, unless they are those of least squares."""
    weighted = roots * residuals
    if np.linalg.norm(weighted @ basis) <= 1e-8 * np.linalg.norm(weighted):
        return residuals
    # A robust fit passes near one row for each term, and those say nothing about the spread.
    sizes, leverage = np.abs(residuals), (basis**2).sum(axis=1)
    overall = np.median(np.sort(sizes)[basis.shape[1] :])
    # Cutting back a level that is merely wide would make it look precise, so the level's other rows have a say.
    of_others = basis @ ((roots * sizes) @ basis) / roots - leverage * sizes
    reach = FAR * np.maximum(overall, of_others / (1 - 2 * leverage).clip(min=1 / 3))
    is_gross = (sizes > reach) & (leverage < ONE_OF_TWO)
    return np.where(is_gross, np.sign(residuals) * reach * PULLED_TO / FAR, residuals)


def _analysis_of_variance(response: Array, basis: Array, count: int, pools: bool) -> tuple[float, float]:
    """Test the last `count` columns of an orthonormal basis. Unless it `pools`, each has its own variance."""
    tested, leverage = basis[:, -count:], (basis**2).sum(axis=1)
    squares, is_measured = (response - basis @ (response @ basis)) ** 2, leverage < ALONE
    variances = np.full(len(response), squares.sum() / (len(response) - basis.shape[1]))
    variances[is_measured] = squares[is_measured] / (1 - leverage[is_measured])
    covariance = (tested.T * variances) @ tested
    effects, bounded = response @ tested, leverage.clip(max=0.5)
    degrees_per_term = 1 / np.average(bounded / (1 - bounded), weights=(tested**2).sum(axis=1))
    if not pools:
        statistic = effects @ np.linalg.lstsq(covariance, effects)[0]
        ratio = statistic / count / (1 + 2 * (count - 1) / ((count + 2) * degrees_per_term))
        return statistic, fdtrc(count, degrees_per_term * (count + 2) / 3, ratio)
    ratio, apparent_terms = effects @ effects / np.trace(covariance), np.trace(covariance) ** 2 / (covariance**2).sum()
    # Estimated variances differ by chance too. That is given back in part, but not where one of them dwarfs the rest.
    terms = min(apparent_terms + (apparent_terms - 1) / degrees_per_term, count)
    return count * ratio, fdtrc(terms, min(terms * degrees_per_term, len(response) - basis.shape[1]), ratio)


def pooled_test(design: Design, estimates: Estimates, selected: Array, group: int) -> tuple[float, float] | None:
    """The statistic and p-value of one group, or None if it has enough rows for Wald's test."""
    own = Estimates(estimates.table[group], estimates.p)
    present, rows = estimates.present[group], design.members(group)
    tested, others = np.flatnonzero(present & selected), np.flatnonzero(present & ~selected)
    # Only terms of levels count, which are mostly zero. High leverage in others may be that of outlying predictors.
    if ((design.x[np.ix_(tested, rows)] == 0).mean(axis=1) >= 0.5).sum() <= FEW_TERMS:
        return None
    centered = design.x[:, rows].T - own.centers
    fitted = centered @ own.coef
    residuals = design.y[rows] - own.y_center - fitted
    terms = centered
    if design.intercept and selected[0]:  # centring would change what the intercept means
        terms, fitted = design.x[:, rows].T, fitted + own.y_center

    # With the tested terms last, the last columns of the basis span what they add to the others.
    roots = np.ones(len(rows)) if design.case_weights is None else np.sqrt(design.case_weights[rows])
    basis = np.linalg.qr(roots[:, None] * terms[:, np.r_[others, tested]])[0]
    scaled = residuals / own.scale
    far_shares = basis @ ((roots * (np.abs(scaled) > WIDE)) @ basis) / roots
    is_small, is_wide = (basis**2).sum(axis=1) > HIGH_LEVERAGE, (far_shares >= WIDE_SHARE) & (own.weight_scale > 0)
    small_terms, wide_terms = (round((basis[part, -len(tested) :] ** 2).sum()) for part in (is_small, is_wide))
    if small_terms <= FEW_TERMS and wide_terms == 0:
        return None
    response = roots * (fitted / own.scale + _pulled_in(scaled, roots, basis))
    return _analysis_of_variance(response, basis, len(tested), pools=small_terms > FEW_TERMS)
