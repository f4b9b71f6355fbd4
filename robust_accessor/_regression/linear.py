"""A fitted linear model."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from .._engine import run
from .._engine.statistic import Array, Field, Rule, Statistic, field_itself
from .._fitting.design import Dependence
from .._fitting.estimates import Estimates
from .._fitting.kernels.m_estimates import HIGHEST_LEVERAGE, LeverageOptions, leverage
from ..losses import Loss
from .estimators import Estimator, Weighing, refit
from .fit import Fit


class LinearFit(Fit):
    """A `Fit` that is linear in its terms.

    See Also
    --------
    Fit : What every fit offers.

    Examples
    --------
    >>> df = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5, 6, 70], "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 15]})
    >>> fit = df.robust.lts("y", "x")
    >>> round(fit.slope, 2), round(fit.initial.slope, 2)
    (1.96, 1.94)
    """

    _estimator: Estimator

    def _refit(self, estimator: Estimator, level: float = 0.95) -> Estimates:
        return refit(self._design, self._estimates, estimator, estimator is self._estimator, level)

    @cached_property
    def _inference(self) -> Estimates:
        return self._refit(self._estimator) if self._estimator.defers_errors else self._estimates

    def _limits(self, level: float) -> tuple[Array, Array]:
        low, high = super()._limits(level)
        test = self._inference.rank_test
        if test is None or np.isnan(test).all():
            return low, high
        test = test if level == 0.95 else self._refit(self._estimator, level).rank_test
        assert test is not None
        is_ranked = ~np.isnan(test[..., 2] + self._estimates.params)
        return np.where(is_ranked, test[..., 0], low), np.where(is_ranked, test[..., 1], high)

    @property
    def _loss(self) -> Loss | None:
        return self._estimator.loss

    @property
    def _weighing(self) -> Weighing:
        return self._estimator.weighing

    @property
    def _weighed(self) -> Array:
        """The residuals as the method saw them when it set the weights."""
        scaled = self._in_scales(self._estimates.weight_scale)
        if self._weighing != "adjusted loss":
            return scaled
        return scaled / np.sqrt(1 - np.minimum(self._leverage, HIGHEST_LEVERAGE))

    @property
    def _flags(self) -> Array:
        return np.abs(self._weighed) > 1 if self._weighing == "threshold" else super()._flags

    @cached_property
    def _weights(self) -> Array:
        if self._weighing == "equal":
            return np.where(np.isnan(self._residuals), np.nan, 1.0)
        return super()._weights if self._loss is None else self._loss.weight(self._weighed)

    @property
    def _deviance(self) -> Array:
        if self._weighing == "equal":
            return self._squares(self._residuals)
        if self._loss is None:
            return super()._deviance
        scale = self._estimates.scale
        return 2 * np.where(scale == 0, 0, self._total(self._loss.loss(self._standardised))) * scale**2

    @property
    def _objective(self) -> Array:
        if self._weighing == "equal":
            return self._deviance
        if self._loss is None or not self._estimator.minimises_loss:
            return super()._objective
        return self._total(self._loss.loss(self._weighed))

    @cached_property
    def initial(self) -> LinearFit | None:
        """The S fit behind MM, or the raw fit behind LTS; otherwise None."""
        estimator = self._estimator.initial()
        if estimator is None:
            return None
        estimates = replace(self._estimates, table=self._estimates.table.copy(), states=None)
        estimates.coef[:] = estimates.initial
        estimates.scale[:] = estimates.initial_scale
        return LinearFit(estimator.title, self._design, estimates, self._cutoff, _estimator=estimator)

    @property
    def threshold(self) -> Any:
        """The size of residual beyond which a row is an outlier."""
        by_cutoff = self._cutoff * self._estimates.scale
        return self._overall(self._estimates.weight_scale if self._weighing == "threshold" else by_cutoff, "threshold")

    @cached_property
    def _least_squares(self) -> LinearFit:
        plain = Estimator.least_squares()
        return LinearFit(plain.title, self._design, self._refit(plain), self._cutoff, _estimator=plain)

    @cached_property
    def _leverage(self) -> Array:
        design = replace(self._design, y=np.where(self._design.used, self._design.y, np.nan), dependence=Dependence())
        weighted = design.case_weights is not None
        options, cost = LeverageOptions(design.intercept, weighted), 3 * self._estimates.p
        statistic = Statistic(leverage, (Field("hat"),), options, "rows", cost=cost)
        hat = run.transform(
            Rule(field_itself, ("hat",), "scores"), statistic, design.y, design.rows.segments, design.covariates
        )
        return np.where(np.isnan(self._residuals), np.nan, hat)
