"""Errors and warnings about fits that failed, stalled or mislead."""

import re

import numpy as np
import pandas as pd

from .._fitting.cautions import among, warn
from .._fitting.design import Design
from .._fitting.estimates import Estimates
from .._settings.checks import listing
from .fit import ConvergenceWarning, ExactFitWarning, Fit

# Bases that sum to one, and the option that takes their constant out.
CONSTANT_BASES = {r"c[rsc]\(": 'pass constraints="center"', r"bs\(.*include_intercept": "leave out include_intercept"}
FEWEST_HEAVY = 3  # rows for each term, that should share half of the weight
SEASON_SAMPLE = 5000  # rows that are enough to see a cycle
TWO_CYCLES = 690  # days from the first to the last of 24 months, less a little
MOSTLY_SEASONAL = 0.25  # the share of the variance that is left within months


def warn_unconverged(stalled: int, fits: int, name: str) -> None:
    if stalled:
        warn(f"{name} did not converge{among(stalled, fits)}; see `converged`", ConvergenceWarning)


def warn_tied_responses(tied: int, fits: int, name: str) -> None:
    if tied:
        warn(
            f"most responses share one value{among(tied, fits)}, so {name} fits those exactly, takes all others for "
            "outliers, and has no standard errors or p-values; see `exact_fit`. Use ols(cov_type='HC3') for the mean, "
            "logit for whether the response differs from that value, or mm(breakdown=) with a breakdown below the "
            "share of the other rows",
            ExactFitWarning,
        )


def report_tied_responses(fit: Fit, name: str) -> None:
    """Warn of exact fits that are due to equal responses, one value for each level at most, and not to a true line."""
    design, estimates = fit._design, fit._estimates
    is_exact = estimates.scale == 0
    if not is_exact.any():
        return
    is_exact &= np.isnan(estimates.covariance[:, 0, 0])
    on_fit = fit._standardised == 0
    counts = pd.Series(design.y[on_fit]).groupby(design.rows.codes[on_fit]).agg(["nunique", "size"])
    terms = estimates.rank[counts.index]
    tied = is_exact[counts.index] & (counts["nunique"] <= terms) & (counts["size"] > terms)
    warn_tied_responses(int(tied.sum()), len(is_exact), name)


def report_seasons(fit: Fit, name: str) -> None:
    """Warn of a line on dates whose residuals are mostly an annual cycle, which tilts it and widens its interval."""
    design = fit._design
    dates = design.inputs.iloc[:, 0]
    if design.rows.groups is not None or dates.dtype.kind != "M" or not fit.scale > 0:
        return
    rows = np.flatnonzero(design.used)
    rows = rows[:: len(rows) // SEASON_SAMPLE + 1]
    months = pd.DatetimeIndex(dates.array[rows]).month.to_numpy()
    counts, residuals = np.bincount(months), fit._standardised[rows].clip(-3, 3)
    if (counts > 0).sum() < 4 or len(rows) < 2 * (counts > 0).sum() or (dates.max() - dates.min()).days < TWO_CYCLES:
        return
    means = np.bincount(months, residuals) / counts.clip(1)
    noise = ((residuals - means[months]) ** 2).sum() / (len(rows) - (counts > 0).sum())
    if noise < MOSTLY_SEASONAL * residuals.var():
        warn(
            f"{design.response!r} has an annual cycle, which {name} takes for noise, so that its slope is poor. Use "
            "trend(), which compares like seasons, or add the month as a factor",
            UserWarning,
        )


def report_heavy_rows(design: Design, name: str) -> None:
    """Warn of weights that leave a few rows the majority, as inverse variances often do."""
    if design.case_weights is None or design.rows.groups is not None:
        return
    shares = np.sort(design.case_weights[design.used])[::-1].cumsum()
    heavy = int(shares.searchsorted(shares[-1] / 2)) + 1
    if heavy < min(FEWEST_HEAVY * len(design.terms), len(shares) / 4):
        warn(
            f"{heavy} of {len(shares):,} rows hold half of the weight, so {name} fits those and may take the rest for "
            "outliers: weights count as repeated rows. For inverse variances, multiply the response and every term "
            'by their root s, as in "I(y * s) ~ 0 + s + I(x * s)", or use curve_fit(weights=)',
            UserWarning,
        )


def report_few_clusters(design: Design, estimates: Estimates) -> None:
    if design.dependence.cov_type != "cluster" or design.rows.groups is not None:
        return
    untested = np.flatnonzero(estimates.coef_degrees[0] == 0)
    # That the level of one cluster has no test is no surprise.
    if terms := [design.terms[j] for j in untested if len(np.unique(design.x[j, design.used])) > 2]:
        warn(
            f"the error of {listing(terms, 5)} rests on one or two clusters, so its standard error means little and it "
            "has no limits or p-value. If one cluster has far-out predictors, take their logarithms",
            UserWarning,
        )


def report_level_line(estimates: Estimates) -> None:
    """Warn of median slopes that level pairs hold at 0, although the test sees a rise or a fall."""
    if estimates.rank_test is None:
        return
    stuck = int(((estimates.coef[:, 1] == 0) & (estimates.rank_test[:, 1, 2] < 0.05)).sum())
    if stuck:
        warn(
            f"the slope is significant but 0{among(stuck, len(estimates.table))}, because many pairs of responses are "
            "equal; huber and mm give slopes between the steps of rounded data",
            UserWarning,
        )


def require_rows(design: Design) -> int | None:
    """The complete rows of a single fit, which must outnumber its terms; None for groups."""
    if design.rows.groups is not None:
        return None
    n, p = int(design.used.sum()), len(design.terms)
    if n <= p:
        empty = [design.response] * (not np.isfinite(design.y).any()) + list(
            design.inputs.columns[design.inputs.isna().all()]
        )
        cause = f"; nothing is in {listing(empty)}" if empty and len(design.y) else ""
        raise ValueError(f"{p} terms need {p + 1} complete rows, but only {n} of {len(design.y)} are complete{cause}")
    return n


def require_fitted(design: Design, estimates: Estimates) -> None:
    if design.rows.groups is None and estimates.failed[0]:
        raise ValueError(_collinearity(design, int(estimates.status[0]) - 1))


def report_trouble(design: Design, estimates: Estimates, name: str) -> None:
    """Raise if a single fit failed, and warn once about any that did not converge."""
    require_fitted(design, estimates)
    warn_unconverged(estimates.stalled, len(estimates.table), name)


def _collinearity(design: Design, term: int) -> str:
    x, name, source = design.x[: term + 1, design.used], design.terms[term], design.sources[term]
    if np.ptp(x[term]) == 0 and (design.intercept or not x[term].any()):
        partner = ", and so collinear with the intercept" * design.intercept
        return f"the predictor {name!r} is constant in the complete rows{partner}; drop it"
    for pattern, cure in CONSTANT_BASES.items():
        if re.search(rf"\b{pattern}", str(source)) and "constraints" not in str(source):
            return f"the basis {source!r} contains a constant, and so is collinear with the other terms; {cure}"
    x = x - np.median(x, axis=1, keepdims=True) * (np.arange(term + 1)[:, None] > 0) * design.intercept
    x /= np.abs(x).max(axis=1, keepdims=True)
    shares = np.abs(np.linalg.lstsq(x[:term].T, x[term])[0])
    partners = [design.terms[k] for k in range(design.intercept, term) if shares[k] > 1e-6] or design.terms[:1]
    return f"the predictor {name!r} is collinear with {listing(partners)}; drop one of them"
