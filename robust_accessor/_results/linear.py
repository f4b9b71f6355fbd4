"""A fitted linear model."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._engine.statistic import Array
from .._kernels import layout
from ..losses import Loss
from .estimates import Estimates
from .fit import Fit
from .scatter import estimate_scatter

CLASSES = ("regular", "vertical outlier", "good leverage", "bad leverage")


class LinearFit(Fit):
    """A `Fit` that is linear in its terms."""

    _estimator: Any
    _refit: Callable[..., Estimates]

    @cached_property
    def _inference(self) -> Estimates:
        return self._refit(self._estimator, bootstrap=True) if self._estimator.bootstraps else self._estimates

    @property
    def _degrees(self) -> Array:
        return np.asarray(self._estimator.degrees(self._estimates))

    @property
    def _pvalues(self) -> Array:
        return np.asarray(self._estimator.pvalues(self._inference))

    def _limits(self, level: float) -> tuple[Array, Array]:
        low, high = super()._limits(level)
        if self._estimates.slope_test is not None:
            test = (self._estimates if level == 0.95 else self._refit(self._estimator, level=level)).slope_test
            assert test is not None
            low[:, 1], high[:, 1] = test[:, 0], test[:, 1]
        return low, high

    @property
    def _loss(self) -> Loss | None:
        return self._estimator.loss

    @property
    def _weighed(self) -> Array:
        """The residuals as the method saw them when it set the weights."""
        scaled = self._in_scales(self._estimates[layout.WEIGHT_SCALE])
        return (
            scaled / np.sqrt(1 - np.minimum(self._leverage, 0.9999)) if self._estimator.name == "robustfit" else scaled
        )

    @property
    def _flags(self) -> Array:
        return np.abs(self._weighed) > 1 if self._estimator.name == "ransac" else super()._flags

    @cached_property
    def _weights(self) -> Array:
        if self._estimator.name == "ols":
            return np.where(np.isnan(self._residuals), np.nan, 1.0)
        return super()._weights if self._loss is None else self._loss.weight(self._weighed)

    @property
    def _deviance(self) -> Array:
        if self._estimator.name == "ols":
            return self._squares(self._residuals)
        if self._loss is None:
            return super()._deviance
        scale = self._estimates[layout.SCALE]
        return 2 * np.where(scale == 0, 0, self._total(self._loss.loss(self._standardised))) * scale**2

    @property
    def _objective(self) -> Array:
        if self._estimator.name == "ols":
            return self._deviance
        if self._loss is None or self._estimator.name == "s":
            return super()._objective
        return self._total(self._loss.loss(self._weighed))

    @cached_property
    def initial(self) -> "LinearFit | None":
        """The S fit behind MM, or the raw fit behind LTS; otherwise None."""
        estimator = self._estimator.initial()
        if estimator is None:
            return None
        estimates = replace(self._estimates, table=self._estimates.table.copy())
        estimates.vector(layout.COEF)[:] = estimates.vector(layout.INITIAL_COEF)
        estimates[layout.SCALE][:] = estimates[layout.INITIAL_SCALE]
        return LinearFit(
            estimator.title, self._design, estimates, self._cutoff, _estimator=estimator, _refit=self._refit
        )

    @property
    def slope(self) -> Any:
        """The coefficient of the only predictor."""
        if self._estimates.p != 1 + self._design.intercept:
            raise AttributeError("only a fit with one predictor has a slope; see params")
        return self._overall(self._estimates.params[:, -1], "slope")

    @property
    def intercept(self) -> Any:
        """The constant term, or 0 for a fit without one."""
        return self._overall(self._estimates.params[:, 0] * self._design.intercept, "intercept")

    @property
    def threshold(self) -> Any:
        """The size of residual beyond which a row is an outlier."""
        by_cutoff = self._cutoff * self._estimates[layout.SCALE]
        return self._overall(
            self._estimates[layout.WEIGHT_SCALE] if self._estimator.name == "ransac" else by_cutoff, "threshold"
        )

    @cached_property
    def _least_squares(self) -> "LinearFit":
        plain = self._estimator.least_squares()
        return LinearFit(
            plain.title, self._design, self._refit(plain), self._cutoff, _estimator=plain, _refit=self._refit
        )

    @cached_property
    def _leverage(self) -> Array:
        """Least squares gives inverse(X'X) times its variance, so a response of noise stands in for y."""
        noise = np.where(self._design.used, np.random.default_rng(0).normal(size=len(self._design.y)), np.nan)
        plain = self._refit(self._estimator.least_squares(), y=noise)
        with np.errstate(invalid="ignore"):
            x = self._design.x.T - self._design.rows.spread(plain.vector(layout.CENTERS))
            return self._case_weights * self._sandwiched(
                x, plain.covariance / plain[layout.SCALE][:, None, None] ** 2, None
            )

    @cached_property
    def _distances(self) -> tuple[Array, Array, int]:
        """Robust distances among the predictors, whether each is beyond its cut-off, and how many predictors count."""
        design = self._design
        # Dummies are left out: most rows share their value, which would put the rest infinitely far.
        continuous = [term for term in design.x if len(pd.unique(term[design.used])) > 2]
        if not continuous:
            return self._residuals * 0, np.zeros(len(design.y), bool), 0
        scatter = estimate_scatter(
            np.where(design.used, continuous, np.nan), pd.RangeIndex(len(continuous)), design.rows
        )
        return scatter.distances.to_numpy(), scatter.outliers.to_numpy(), len(continuous)

    def diagnostics(self) -> pd.DataFrame:
        """For each row: ``std_resid``, ``leverage``, the robust ``distance`` of its predictors, and its ``class``.

        The classes are those of Rousseeuw and van Zomeren (1990): regular, vertical outlier, good
        leverage and bad leverage.
        """
        distances, is_far, _ = self._distances
        codes = np.where(np.isnan(self._residuals), -1, self._flags + 2 * is_far)
        columns = {"std_resid": self._standardised, "leverage": self._leverage, "distance": distances}
        return pd.DataFrame(columns | {"class": pd.Categorical.from_codes(codes, CLASSES)}, self._design.rows.index)
