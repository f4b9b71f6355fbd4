"""A linear method with its options, and how it runs on a design or over the cells of an array."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, Self

import numpy as np

from .._engine import run
from .._engine.statistic import Array, Statistic
from .._engine.threads import SLOW, run_tasks
from .._fitting.batch import Batch, Form
from .._fitting.design import CovType, Dependence, Design
from .._fitting.estimates import Estimates, critical_value
from .._fitting.kernels.outputs import NO_PREDICTOR
from .._fitting.own_terms import refit_own_terms
from ..losses import Bisquare, Loss
from .median_line import line_estimates, line_statistic, widened, widening_statistic
from .methods import LeastSquares, Method
from .resistant_methods import MM, LeastTrimmed

# How a method weighs its rows: all alike, in or out by a cut-off in scales or by a threshold, or by a loss.
Weighing = Literal["equal", "cutoff", "threshold", "loss", "adjusted loss"]


@dataclass(frozen=True)
class Estimator:
    """A method, with what a result needs to know of it."""

    name: str
    title: str
    method: Method
    cutoff: float = 2.5
    loss: Loss | None = None
    defers_errors: bool = False  # whether they cost so much that a table's fit finds them on first use
    weighing: Weighing = "cutoff"
    minimises_loss: bool = False  # or else the kernel reports the objective
    is_normal: bool = False  # whether classical errors go with the normal distribution, rather than Student's
    # The rest is set by `suited_to`.
    cov_type: CovType = "classical"
    is_automatic: bool = False  # whether the caller left that choice to the data
    is_line: bool = False  # whether this is Theil and Sen's line, which the trend kernel finds
    along_time: bool = False  # whether its predictor is the time

    @classmethod
    def least_squares(cls, cutoff: float = 2.5) -> Self:
        return cls("ols", "Least-squares fit", LeastSquares(), cutoff, weighing="equal")

    def initial(self) -> Self | None:
        """The raw fit that this one starts from."""
        if not isinstance(self.method, MM | LeastTrimmed) or self.method.stays_raw:
            return None
        raw = replace(self, method=replace(self.method, stays_raw=True), defers_errors=True, minimises_loss=False)
        if isinstance(self.method, MM):
            return replace(raw, name="s", title="S-estimate", loss=Bisquare(self.method.scale.loss.c))
        return replace(raw, name="raw_lts", title="Raw LTS fit")

    @property
    def needs_predictor(self) -> bool:
        return self.name in ("theilsen", "siegel")

    @property
    def widens_line(self) -> bool:
        return self.is_line and self.cov_type != "classical" and not self.along_time

    def suited_to(self, p: int, intercept: bool, n: int | None, dependence: Dependence, last: Array | None) -> Self:
        """Checked against the problem. `n` is None for groups and cells; `last` is the last term, if all share it."""
        if self.needs_predictor and not (intercept and p >= 2):
            raise ValueError(f"{self.name} needs an intercept and a predictor")
        if self.name == "siegel" and p > 2:
            raise ValueError(f"siegel fits one predictor, not {p - 1}; use theilsen or mm")
        self.method.check(n, p)
        is_line = self.name == "theilsen" and p == 2
        return replace(
            self,
            cov_type=dependence.cov_type,
            is_automatic=dependence.is_automatic,
            is_line=is_line,
            along_time=is_line and last is not None and dependence.follows(last),
        )

    def statistic(self, p: int, intercept: bool, weighted: bool, with_errors: bool) -> Statistic:
        """Its covariates are the terms, any stamps or clusters, and any weights; for a line, the predictor alone."""
        if self.is_line:
            return line_statistic(self.along_time, self.cov_type == "classical")
        cost = self.method.cost * (21 if with_errors and self.defers_errors else 1)
        fit = partial(_fit_block, self.method, Form(p, intercept, weighted, self.cov_type), with_errors, cost)
        return Statistic(fit, (), (), "block", cost=cost, width=Estimates.width(p))

    def widening(self) -> Statistic:
        return widening_statistic(self.cov_type, self.is_automatic)

    def read(self, table: Array, p: int) -> Estimates:
        """From the engine's table, whose last column is the count."""
        if self.is_line:
            return line_estimates(table, self.along_time, self.cov_type == "classical")
        estimates = Estimates(table, p)
        if self.is_normal and self.cov_type == "classical":
            estimates.coef_degrees[...] = np.inf
        return estimates


def _fit_block(
    method: Method, form: Form, with_errors: bool, cost: float, values: Array, covariates: Array, starts: Array,
    stops: Array, out: Array, effort: float,
) -> None:  # fmt: skip
    """What the engine calls for each block of groups or cells."""
    batch = Batch.of_block(form, values, covariates, (starts, stops), effort / cost)
    method.fit(batch)
    if with_errors:
        method.add_errors(batch)
    batch.report(out.reshape(len(batch.sizes), -1))


def _fit_single(estimator: Estimator, design: Design, with_errors: bool, known: Estimates | None) -> Estimates:
    """Without the engine's blocks, which leaves its threads to the bootstrap."""
    method, p = estimator.method, len(design.terms)
    batch = Batch.of_design(Form(p, design.intercept, design.case_weights is not None, estimator.cov_type), design)
    if known is None or known.states is None:
        run_tasks(method.fit, [batch], slow=batch.all_rows * method.cost > SLOW)
    else:
        method.resume(batch, known.states)
    states = None if with_errors else batch.states
    if with_errors:
        method.add_errors(batch)
    table = np.full((1, Estimates.width(p) + 1), np.nan)
    batch.report(table)
    return replace(estimator.read(table, p), states=states)


def _line_with_errors(design: Design, estimator: Estimator, estimates: Estimates, level: float) -> Estimates:
    segments, critical = design.rows.segments, None
    if estimator.widens_line:
        widening = run.tabulate(estimator.widening(), design.y, segments, design.covariates[1:])
        if np.isfinite(widening[:, 3]).any():
            estimates = widened(estimates, widening)
            critical = widening[:, 1] * critical_value(level, widening[:, 3])
    if critical is None and level == 0.95:
        return estimates
    critical = None if critical is None else np.nan_to_num(critical)
    statistic = line_statistic(estimator.along_time, estimator.cov_type == "classical", level, critical)
    rank_test = estimator.read(run.tabulate(statistic, design.y, segments, [_line_predictor(design)]), 2).rank_test
    assert rank_test is not None and estimates.rank_test is not None
    rank_test[..., 2] = estimates.rank_test[..., 2]
    return replace(estimates, rank_test=rank_test)


def _line_predictor(design: Design) -> Array:
    return np.where(design.used, design.x[1], np.nan) if design.dependence.cov_type == "cluster" else design.x[1]


def estimate(
    estimator: Estimator, with_errors: bool, level: float, known: Estimates | None, design: Design
) -> Estimates:
    """`known` is this estimator's fit of this design without errors, if there is one already."""
    p, segments = len(design.terms), design.rows.segments
    if design.rows.groups is not None and estimator.needs_predictor and p == 1:  # the group's predictor is constant
        estimates = Estimates.blank((len(segments),), p)
        estimates.status[:], estimates.nobs[:] = NO_PREDICTOR, segments.sizes
        return estimates
    estimator = estimator.suited_to(p, design.intercept, None, design.dependence, design.x[-1])
    if design.rows.groups is None and not estimator.is_line:
        return _fit_single(estimator, design, with_errors, known)
    statistic = estimator.statistic(p, design.intercept, design.case_weights is not None, with_errors)
    if not estimator.is_line:
        return estimator.read(run.tabulate(statistic, design.y, segments, design.covariates), p)
    estimates = known or estimator.read(run.tabulate(statistic, design.y, segments, [_line_predictor(design)]), p)
    return _line_with_errors(design, estimator, estimates, level) if with_errors else estimates


def refit(design: Design, known: Estimates, estimator: Estimator, is_own: bool, level: float = 0.95) -> Estimates:
    """With errors, and with the terms that each group has in the `known` fit, which may be the estimator's own."""
    start = known if is_own and known.aliases is None else None
    return refit_own_terms(design, known, partial(estimate, estimator, True, level, start))
