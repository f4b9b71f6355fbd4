"""A linear method with its options, and how it runs on a design or over the cells of an array."""

import inspect
import warnings
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import NormalDist
from typing import Self

import numpy as np

from .._engine import run
from .._engine.checks import listing
from .._engine.statistic import COUNT, Array, Field, Statistic
from .._kernels import layout, trend_layout
from .._results import small_samples
from .._results.estimates import Design, Estimates, two_sided_pvalues
from .._results.fit import ConvergenceWarning
from .._results.linear import LinearFit, Weighing
from .._results.scatter import checked_coverage
from ..losses import Bisquare, Loss
from .summaries import NORMAL
from .trend_plan import trend_options

REPLICATES = 200
S_LOSS = Bisquare(1.54764)
LINE_KERNEL = "trend.theil_sen"


@dataclass(frozen=True)
class Estimator:
    name: str
    title: str
    kernel: str
    options: dict[int, float] = field(default_factory=dict)  # by slot
    cutoff: float = 2.5
    loss: Loss | None = None
    bootstraps: bool = False
    h: float | None = None
    corrects: bool = True
    cost: float = 30
    weighing: Weighing = "cutoff"
    minimises_loss: bool = False  # or else the kernel reports the objective
    is_normal: bool = False  # whether it is tested against the normal distribution, rather than Student's

    def initial(self) -> Self | None:
        if self.name not in ("mm", "lts"):
            return None
        name, title, loss = ("s", "S-estimate", S_LOSS) if self.name == "mm" else ("raw_lts", "Raw LTS fit", None)
        raw = replace(self, name=name, title=title, loss=loss, options=self.options | {layout.RAW: 1})
        return replace(raw, bootstraps=True, minimises_loss=False)

    @classmethod
    def least_squares(cls, cutoff: float = 2.5) -> Self:
        return cls("ols", "Least-squares fit", "m_estimates.ols", cutoff=cutoff, cost=5, weighing="equal")

    def suited_to(self, p: int, intercept: bool, n: int | None) -> Self:
        """Checked against the size of the problem. `n` is None for groups and cells."""
        if self.name in ("theilsen", "siegel") and not (intercept and p >= 2):
            raise ValueError(f"{self.name} needs an intercept and a predictor")
        if self.name == "siegel" and p > 2:
            raise ValueError(f"siegel fits one predictor, not {p - 1}; use theilsen or mm")
        if self.name == "theilsen" and p == 2:
            return replace(self, kernel=LINE_KERNEL, bootstraps=False, is_normal=True)
        return replace(self, options=self.options | {layout.COVERAGE: checked_coverage(self.h, n, p)})

    def degrees(self, estimates: Estimates) -> Array:
        return estimates[layout.NOBS] - estimates.p + (np.inf if self.is_normal else 0)

    def pvalues(self, estimates: Estimates) -> Array:
        pvalues = two_sided_pvalues(estimates.params, estimates.errors, self.degrees(estimates))
        if estimates.slope_test is not None:
            pvalues[..., 1] = estimates.slope_test[..., 2]
        return pvalues

    def statistic(self, p: int, intercept: bool, weighted: bool, bootstrap: bool, level: float = 0.95) -> Statistic:
        """Its covariates are the terms, then any weights; for the median line, the predictor alone."""
        if self.kernel == LINE_KERNEL:
            return Statistic(self.kernel, (), trend_options(level), "series", cost=15, width=trend_layout.LINE_WIDTH)
        slots = np.zeros(layout.N_OPTIONS)
        slots[list(self.options)] = list(self.options.values())
        slots[[layout.INTERCEPT, layout.WEIGHTED, layout.REPLICATES]] = (intercept, weighted, bootstrap * REPLICATES)
        slots[layout.LOSS : layout.FACTORS] = self.loss._code if self.loss else 0
        slots[layout.FACTORS :] = (
            small_samples.lts_curves(p - intercept, intercept) if self.corrects else small_samples.NONE
        )
        cost = self.cost * (1 + 20 * bootstrap)
        return Statistic(self.kernel, (), slots, "series", cost=cost, width=Estimates.width(p), weighted=weighted)

    def read(self, table: Array, p: int) -> Estimates:
        """From the engine's table, whose last column is the count."""
        return _line_estimates(table) if self.kernel == LINE_KERNEL else Estimates(table, p)


def _line_estimates(table: Array) -> Estimates:
    """A trend record as a fit. The level at the mean of x is a median, independent of the slope."""
    record, slot = np.moveaxis(table, -1, 0), trend_layout
    slope, low, high, intercept = record[[slot.SLOPE, slot.SLOPE_LOW, slot.SLOPE_HIGH, slot.INTERCEPT]]
    mad, center, span, n = record[[slot.RESIDUAL_MAD, slot.X_CENTER, slot.X_SPAN, -1]]
    estimates, zeros = Estimates.blank(slope.shape, 2), slope * 0
    with np.errstate(all="ignore"):
        noise = 1e-12 * np.abs(slope * span) + 2e-15 * (np.abs(intercept) + 2 * np.abs(slope * center))
        scale = np.where(mad <= noise, 0, NORMAL["mad"] * mad)
        unit = np.where(scale > 0, scale, np.where(noise > 0, noise, 1))
        slope_error = (high - low) / (2 * NormalDist().inv_cdf(0.975)) / (unit / span)
        estimates.vector(layout.UNITS)[...] = np.stack([unit, unit / span], axis=-1)
        variances = np.pi / 2 * (scale / unit) ** 2 / (n - 2), slope_error**2
    head = {layout.STATUS: np.where(n < 3, layout.TOO_FEW, np.isnan(slope) * 2), layout.NOBS: n, layout.SCALE: scale}
    head |= {layout.NOISE: noise, layout.Y_CENTER: intercept + slope * center}
    for place, values in (head | dict.fromkeys([layout.ITERATIONS, layout.CONVERGED], zeros + 1)).items():
        estimates[place][...] = values
    estimates.vector(layout.CENTERS)[...] = np.stack([zeros, center], axis=-1)
    estimates.vector(layout.COEF)[...] = np.stack([zeros, slope], axis=-1)
    estimates.table[..., -4:] = np.stack([variances[0], zeros, zeros, variances[1]], axis=-1)
    return replace(estimates, slope_test=np.stack([low, high, record[slot.PVALUE]], axis=-1))


def _estimate(design: Design, estimator: Estimator, bootstrap: bool = False, level: float = 0.95) -> Estimates:
    p = len(design.terms)
    statistic = estimator.statistic(p, design.intercept, design.case_weights is not None, bootstrap, level)
    covariates = design.covariates[1:] if estimator.kernel == LINE_KERNEL else design.covariates
    return estimator.read(run.tabulate(statistic, design.y, design.rows.segments, covariates), p)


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
        raise ValueError(_dependence(design, int(estimates[layout.STATUS][0]) - 1))


def report_trouble(design: Design, estimates: Estimates, name: str) -> None:
    """Raise if a single fit failed, and warn once about any that did not converge."""
    require_fitted(design, estimates)
    warn_unconverged(estimates.stalled, len(estimates.table), name)


def warn_unconverged(stalled: int, fits: int, name: str) -> None:
    if stalled:
        package, depth, frame = str(Path(__file__).parents[1]), 1, inspect.currentframe()
        while frame and frame.f_code.co_filename.startswith(package):  # point at the caller's own line
            depth, frame = depth + 1, frame.f_back
        where = "" if fits == 1 else f" in {stalled:,} of {fits:,} fits"
        warnings.warn(f"{name} did not converge{where}; see `converged`", ConvergenceWarning, stacklevel=depth)


def _dependence(design: Design, term: int) -> str:
    x, name = design.x[: term + 1, design.used], design.terms[term]
    if np.ptp(x[term]) == 0 and (design.intercept or not x[term].any()):
        return f"the predictor {name!r} is constant in the complete rows; drop it"
    x = x - np.median(x, axis=1, keepdims=True) * (np.arange(term + 1)[:, None] > 0) * design.intercept
    x /= np.abs(x).max(axis=1, keepdims=True)
    shares = np.abs(np.linalg.lstsq(x[:term].T, x[term])[0])
    partners = [design.terms[k] for k in range(design.intercept, term) if shares[k] > 1e-6] or design.terms[:1]
    return f"the predictor {name!r} is collinear with {listing(partners)}; drop one of them"


def fit_design(design: Design, estimator: Estimator) -> LinearFit:
    estimator = estimator.suited_to(len(design.terms), design.intercept, require_rows(design))
    estimates = _estimate(design, estimator)
    report_trouble(design, estimates, estimator.name)
    return LinearFit(
        estimator.title, design, estimates, estimator.cutoff, _estimator=estimator, _refit=partial(_estimate, design)
    )


def cell_statistic(estimator: Estimator, p: int, intercept: bool, weighted: bool) -> Statistic:
    """With the fields params, bse and pvalues for each term in turn, then scale, converged and n."""
    statistic = estimator.statistic(p, intercept, weighted, estimator.bootstraps)
    by_term = [Field(f"{name}{k}", None) for name in ("params", "bse", "pvalues") for k in range(p)]
    fields = (*by_term, Field("scale"), Field("converged", "1", count=True), COUNT)
    return replace(statistic, fields=fields, finish=partial(_finish_cells, estimator, p))


def _finish_cells(estimator: Estimator, p: int, out: Array) -> None:
    estimates = estimator.read(out, p)
    ends = [estimates[slot][..., None] for slot in (layout.SCALE, layout.CONVERGED)]
    fields = [estimates.params, estimates.errors, estimator.pvalues(estimates), *ends, out[..., -1:]]
    out[..., : 3 * p + 3] = np.concatenate(fields, axis=-1)
