"""From a design to a fitted linear model."""

from dataclasses import replace
from functools import partial

from .._fitting.design import Dependence, Design
from .._fitting.own_terms import fit_own_terms
from .estimators import Estimator, estimate
from .linear import LinearFit
from .methods import MEstimate, Quantile
from .quantile_fit import QuantileFit
from .trouble import (
    report_few_clusters,
    report_heavy_rows,
    report_level_line,
    report_seasons,
    report_tied_responses,
    report_trouble,
    require_rows,
)

LINEAR = ("ols", "huber", "rlm", "robustfit", "lad", "theilsen", "siegel", "ransac", "lms", "lts", "mm")
EAGER = 20_000  # rows beyond which even errors that have a formula wait for their first use


def fit_design(design: Design, estimator: Estimator) -> LinearFit:
    p, n = len(design.terms), require_rows(design)
    estimator.suited_to(p, design.intercept, n, Dependence(), None)  # the checks that need the number of rows
    # Groups are fitted a second time for late errors. That pays for M-estimates, whose errors may need resamples.
    can_wait = n is not None or isinstance(estimator.method, MEstimate)
    if can_wait and design.used.sum() > EAGER:
        estimator = replace(estimator, defers_errors=True)
    estimates = fit_own_terms(design, partial(estimate, estimator, not estimator.defers_errors, 0.95, None))
    report_trouble(design, estimates, estimator.name)
    parts, method = (estimator.title, design, estimates, estimator.cutoff), estimator.method
    if isinstance(method, Quantile):
        fit: LinearFit = QuantileFit(*parts, _estimator=estimator, _quantile=method.quantile)
    else:
        fit = LinearFit(*parts, _estimator=estimator)
    report_tied_responses(fit, estimator.name)
    report_few_clusters(design, estimates)
    report_level_line(estimates)
    if estimator.loss is not None:
        report_heavy_rows(design, estimator.name)
    if estimator.needs_predictor and p == 2:
        report_seasons(fit, estimator.name)
    return fit
