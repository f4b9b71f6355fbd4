"""What a linear method is, and those that need no search. A method runs its kernels on a `Batch`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from .._engine.statistic import Array
from .._fitting.batch import Batch
from .._fitting.bootstrap import allow_for_held_fits, bootstrap, resample, resample_size
from .._fitting.kernels import m_errors, m_estimates
from .._fitting.kernels.batches import exact_errors
from .._fitting.kernels.long_huber import fit_long_huber
from .._fitting.kernels.losses import HUBER, LossCode
from .._fitting.kernels.quantile_errors import QuantileSandwich, dependent_quantile_errors, quantile_errors
from .._fitting.kernels.quantile_regression import QuantileOptions, fit_quantile

ScaleRule = Literal["mad", "joint", "adjusted mad"]
LONG, LONG_PER_TERM = 20_000, 1000  # rows from which a sample gives a good start


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """Unless a method has a formula for its errors, they come from the bootstrap."""

    cost: ClassVar[float] = 30  # of a row, by which the engine shares out the work
    resists_leverage: ClassVar[bool] = False  # whether it can ignore rows whose predictors are far out

    seed: int = 0

    def fit(self, batch: Batch) -> None:
        """The way of every linear fit, be it of one table, of groups or of cells. `add_errors` may follow."""
        batch.prepare(self.resists_leverage, self.seed)
        self.estimate(batch)
        batch.run(exact_errors, cost=0.2, where=batch.scale == 0)

    def resume(self, batch: Batch, states: Array) -> None:
        """Bring a new batch to where `fit` left these states."""
        batch.prepare(self.resists_leverage, self.seed)
        batch.states[:] = states

    def add_errors(self, batch: Batch) -> None:
        self.find_errors(batch, batch.scale != 0)

    def check(self, n: int | None, p: int) -> None:  # noqa: B027
        """Raise if the options do not suit n rows and p terms. For groups and cells, n is None."""

    @abstractmethod
    def estimate(self, batch: Batch) -> None:
        """Find each problem's coefficients and `Outcome`. A resample arrives with the full fit as a start."""

    def find_errors(self, batch: Batch, where: Array) -> None:
        """Find the covariance of these problems, and its degrees of freedom."""
        bootstrap(batch, where, lambda k: self.resample(batch, k))

    def resample(self, batch: Batch, k: int) -> int:
        return resample(batch, k, self.estimate, resample_size(int(batch.sizes[k]), batch.form.p))


@dataclass(frozen=True)
class LeastSquares(Method):
    cost = 5

    def estimate(self, batch: Batch) -> None:
        batch.run(m_estimates.fit_least_squares, cost=1)

    def find_errors(self, batch: Batch, where: Array) -> None:
        form = batch.form
        if form.cov_type == "classical":
            batch.run(m_estimates.classical_errors, cost=0.3, where=where)
        else:
            stage = m_errors.dependent_least_squares_errors if form.has_labels else m_errors.least_squares_errors
            batch.run(stage, m_errors.Sandwich(LossCode(HUBER, float("inf")), form.has_clusters), cost=4, where=where)


def find_m_errors(batch: Batch, loss: LossCode, where: Array) -> None:
    stage = m_errors.dependent_m_errors if batch.form.has_labels else m_errors.m_errors
    batch.run(stage, m_errors.Sandwich(loss, batch.form.has_clusters), cost=4, where=where)


@dataclass(frozen=True)
class MEstimate(Method):
    loss: LossCode
    rule: ScaleRule
    max_iter: int

    def estimate(self, batch: Batch) -> None:
        stages = {
            "mad": m_estimates.fit_by_weighted_mad if batch.form.weighted else m_estimates.fit_by_mad,
            "joint": m_estimates.fit_with_joint_scale,
            "adjusted mad": m_estimates.fit_by_adjusted_mad,
        }
        options, is_done = m_estimates.MOptions(self.loss, self.max_iter), np.zeros(len(batch.sizes), bool)
        if self.loss.kind == HUBER and self.rule == "mad" and not batch.form.weighted:
            is_long = batch.sizes >= max(LONG, LONG_PER_TERM * batch.form.p)
            is_done = batch.ask(fit_long_huber, options, cost=4, where=is_long) > 0
        batch.run(stages[self.rule], options, cost=10, where=~is_done)

    def find_errors(self, batch: Batch, where: Array) -> None:
        if batch.form.cov_type != "classical":
            find_m_errors(batch, self.loss, where)
            allow_for_held_fits(batch, where, self.estimate, few_degrees=8)
        elif self.rule == "adjusted mad":
            batch.run(m_estimates.classical_errors, cost=0.3, where=where)
        else:
            batch.run(m_estimates.classical_m_errors, self.loss, cost=1, where=where)


@dataclass(frozen=True)
class Quantile(Method):
    quantile: float

    def estimate(self, batch: Batch) -> None:
        batch.run(fit_quantile, QuantileOptions(self.quantile, batch.form.weighted), cost=12)

    def find_errors(self, batch: Batch, where: Array) -> None:
        if batch.form.cov_type == "classical":
            super().find_errors(batch, where)
        else:
            stage = dependent_quantile_errors if batch.form.has_labels else quantile_errors
            batch.run(stage, QuantileSandwich(self.quantile, batch.form.has_clusters), cost=4, where=where)
            allow_for_held_fits(batch, where, self.estimate, few_degrees=12)  # two for each row that it rests on
