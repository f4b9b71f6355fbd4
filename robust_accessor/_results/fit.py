"""What every fitted model offers."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from .._engine.checks import choice, listing, number
from .._engine.statistic import Array
from .._kernels import layout
from .estimates import Design, Estimates, critical_value, two_sided_pvalues
from .leverage import CLASSES, predictor_distances
from .report import Report, Reported, counted, row_counts, short
from .rows import Immutable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ConvergenceWarning(RuntimeWarning):
    """A fit stopped at its limit of iterations."""


class Fit(Immutable, Reported):
    """A fitted model, with statsmodels' names. It cannot be changed, and it pickles.

    Results by row cover the whole index, with NaN where a row was dropped. A fit by groups has a
    row for each group in its tables, and a Series in place of each single number.
    """

    method: str
    _design: Design
    _estimates: Estimates
    _cutoff: float

    def __init__(self, method: str, design: Design, estimates: Estimates, cutoff: float, **parts: Any) -> None:
        vars(self).update(method=method, _design=design, _estimates=estimates, _cutoff=cutoff, **parts)

    # What a kind of model may do its own way. Arrays are by group, or by row.

    @property
    def _inference(self) -> Estimates:
        """The estimates with their covariance, which may cost more."""
        return self._estimates

    @property
    def _degrees(self) -> Array:
        return self._estimates[layout.NOBS] - self._estimates.p

    @property
    def _pvalues(self) -> Array:
        return two_sided_pvalues(self._estimates.params, self._inference.errors, self._degrees)

    def _limits(self, level: float) -> tuple[Array, Array]:
        with np.errstate(over="ignore", invalid="ignore"):
            reach = critical_value(level, self._degrees)[:, None] * self._inference.errors
            return self._estimates.params - reach, self._estimates.params + reach

    def _gradient(self, x: Array, codes: Array | None) -> Array:
        """The derivatives of the predictor by the coefficients, a row for each observation."""
        return x.T - self._design.rows.spread(self._estimates.vector(layout.CENTERS), codes)

    def _predictor(self, x: Array, codes: Array | None) -> Array:
        """Less the centre of y, which would cost digits."""
        coef = self._design.rows.spread(self._estimates.vector(layout.COEF), codes)
        return np.einsum("...j,...j->...", self._gradient(x, codes), coef)

    def _response(self, predictor: Array, codes: Array | None) -> Array:
        return predictor + self._design.rows.spread(self._estimates[layout.Y_CENTER], codes)

    @cached_property
    def _residuals(self) -> Array:
        design, spread = self._design, self._design.rows.spread
        with np.errstate(invalid="ignore", over="ignore"):
            centered = design.y - spread(self._estimates[layout.Y_CENTER])
            return np.where(design.used, centered - self._predictor(design.x, None), np.nan)

    def _in_scales(self, scale: Array) -> Array:
        """Residuals over a scale by group; zero where they are rounding alone, also at a scale of zero."""
        spread, residuals = self._design.rows.spread, self._residuals
        with np.errstate(all="ignore"):
            size = np.abs(self._design.y - spread(self._estimates[layout.Y_CENTER]))
            is_noise = np.abs(residuals) <= spread(self._estimates[layout.NOISE]) + 1e-12 * size
            return np.where(is_noise, 0.0, residuals / spread(scale))

    @property
    def _standardised(self) -> Array:
        return self._in_scales(self._estimates[layout.SCALE])

    @property
    def _flags(self) -> Array:
        return np.abs(self._standardised) > self._cutoff * (1 + 1e-10)

    @property
    def _weights(self) -> Array:
        return np.where(np.isnan(self._residuals), np.nan, ~self._flags)

    @cached_property
    def _case_weights(self) -> Array:
        """With mean 1 in each group, and NaN for rows that took no part."""
        design = self._design
        weights = np.where(np.isnan(self._residuals), np.nan, 1 if design.case_weights is None else design.case_weights)
        with np.errstate(invalid="ignore", divide="ignore"):
            return weights * design.rows.spread(self._estimates[layout.NOBS] / design.rows.total(weights))

    def _total(self, by_row: Array) -> Array:
        return np.where(self._estimates.failed, np.nan, self._design.rows.total(self._case_weights * by_row))

    def _squares(self, values: Array) -> Array:
        weights = self._weights
        with np.errstate(over="ignore"):
            return self._total(weights * np.where(weights == 0, 0, values) ** 2)

    @property
    def _deviance(self) -> Array:
        """Squares that stop growing at the cut-off."""
        return (
            self._total(np.minimum(np.abs(self._standardised), self._cutoff) ** 2) * self._estimates[layout.SCALE] ** 2
        )

    @property
    def _aic(self) -> Array:
        n, p, variance = self._estimates[layout.NOBS], self._estimates.p, self._estimates[layout.SCALE] ** 2
        variance = variance * (n - p) / n
        with np.errstate(divide="ignore", invalid="ignore"):
            return n * np.log(2 * np.pi * variance) + np.where(variance == 0, 0, self._deviance / variance) + 2 * p

    @property
    def _rsquared(self) -> Array:
        design, weights = self._design, self._weights
        with np.errstate(all="ignore"):
            y = np.where(weights > 0, design.y - design.rows.spread(self._estimates[layout.Y_CENTER]), 0)
            y = y - design.rows.spread(self._total(weights * y) / self._total(weights)) if design.intercept else y
            return 1 - self._squares(self._residuals) / self._squares(y)

    @property
    def _objective(self) -> Array:
        return self._estimates[layout.OBJECTIVE]

    @property
    def _leverage(self) -> Array:
        """Of the model, linearised at its estimates."""
        with np.errstate(all="ignore"):
            errors = self._errors_at(self._design.x, None, self._estimates)
            share = (errors / self._design.rows.spread(self._estimates[layout.SCALE])) ** 2
            return self._case_weights * self._weights * share

    @cached_property
    def _distances(self) -> tuple[Array, Array, int]:
        return predictor_distances(self._design)

    # By term

    def _by_term(self, values: Array, name: str) -> Any:
        return self._design.rows.by_term(values, self._design.terms, name)

    @property
    def params(self) -> Any:
        """The coefficients."""
        return self._by_term(self._estimates.params, "params")

    @property
    def bse(self) -> Any:
        """Their standard errors. Methods with no formula get them from a seeded bootstrap, on first use."""
        return self._by_term(self._inference.errors, "bse")

    @property
    def pvalues(self) -> Any:
        """Two-sided p-values for coefficients of zero."""
        return self._by_term(self._pvalues, "pvalues")

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """The ``low`` and ``high`` confidence limits of each coefficient."""
        low, high = self._limits(number("level", level, 0, 1))
        return self._design.rows.table({"low": low, "high": high}, self._design.terms)

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """``params``, ``bse``, ``low``, ``high`` and ``pvalues`` side by side."""
        low, high = self._limits(number("level", level, 0, 1))
        columns = {"params": self._estimates.params, "bse": self._inference.errors, "low": low, "high": high}
        return self._design.rows.table(columns | {"pvalues": self._pvalues}, self._design.terms)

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

    # By row

    @property
    def resid(self) -> pd.Series:
        """The response less the fitted value."""
        return self._design.rows.by_row(self._residuals, "resid")

    @property
    def fittedvalues(self) -> pd.Series:
        """The model's value at each row that took part."""
        with np.errstate(invalid="ignore", over="ignore"):
            fitted = self._response(self._predictor(self._design.x, None), None)
        return self._design.rows.by_row(np.where(self._design.used, fitted, np.nan), "fittedvalues")

    @property
    def weights(self) -> pd.Series:
        """How much each row counts, from 0 to 1, apart from any case weight."""
        return self._design.rows.by_row(self._weights, "weights")

    @property
    def outliers(self) -> pd.Series:
        """True where the residual is beyond the cut-off, or the row holds an infinite value."""
        return self._design.rows.by_row(
            self._flags | np.isinf(self._design.y) | np.isinf(self._design.x).any(axis=0), "outliers"
        )

    def diagnostics(self) -> pd.DataFrame:
        """For each row: ``std_resid``, ``leverage``, the robust ``distance`` of its predictors, and its ``class``.

        The classes are those of Rousseeuw and van Zomeren (1990): regular, vertical outlier, good
        leverage and bad leverage.
        """
        distances, is_far, _ = self._distances
        codes = np.where(np.isnan(self._residuals), -1, self._flags + 2 * is_far)
        columns = {"std_resid": self._standardised, "leverage": self._leverage, "distance": distances}
        columns["class"] = pd.Categorical.from_codes(codes, CLASSES)
        return pd.DataFrame(columns, self._design.rows.index.view())

    # Overall

    def _overall(self, values: Array, name: str) -> Any:
        return self._design.rows.overall(values, name)

    @property
    def scale(self) -> Any:
        """The method's estimate of the errors' standard deviation; 0 for an exact fit."""
        return self._overall(self._estimates[layout.SCALE], "scale")

    @property
    def nobs(self) -> Any:
        """The number of rows that took part."""
        return self._overall(self._design.rows.total(self._design.used).astype(np.int64), "nobs")

    @property
    def rss(self) -> Any:
        """The sum of squared residuals, each times its row's weight."""
        return self._overall(self._squares(self._residuals), "rss")

    @property
    def rsquared(self) -> Any:
        """The share of the weighted sum of squares that the model explains."""
        return self._overall(self._rsquared, "rsquared")

    @property
    def rsquared_adj(self) -> Any:
        """That share, adjusted for the number of terms."""
        n = self._estimates[layout.NOBS]
        with np.errstate(all="ignore"):
            return self._overall(
                1 - (1 - self._rsquared) * (n - self._design.intercept) / (n - self._estimates.p), "rsquared_adj"
            )

    @property
    def deviance(self) -> Any:
        """Twice the summed loss, times the squared scale: the RSS, for least squares."""
        return self._overall(self._deviance, "deviance")

    @property
    def aic(self) -> Any:
        """Akaike's criterion with the deviance in place of the RSS. Compare it within one method."""
        return self._overall(self._aic, "aic")

    @property
    def objective(self) -> Any:
        """What the method minimised, or NaN if it minimises nothing."""
        return self._overall(self._objective, "objective")

    @property
    def iterations(self) -> Any:
        """The steps of the last iteration; 1 for methods that do not iterate."""
        return self._overall(np.nan_to_num(self._estimates[layout.ITERATIONS]).astype(np.int64), "iterations")

    @property
    def converged(self) -> Any:
        """Whether the iteration ended within its limit."""
        return self._overall(self._estimates[layout.CONVERGED] == 1, "converged")

    @property
    def initial(self) -> "Fit | None":
        """The S fit behind MM, or the raw fit behind LTS; otherwise None."""
        return None

    def predict(
        self, new: Any = None, interval: Literal["confidence", "prediction"] | None = None, level: float = 0.95
    ) -> Any:
        """The model's values at new data.

        Parameters
        ----------
        new : DataFrame or mapping, optional
            The predictors, and any group keys. One predictor's values may be given alone.
            By default, the rows of the fit.
        interval : {None, "confidence", "prediction"}
            Add limits for the model's value, or for a new observation.
        level : float
            Their confidence level.

        Returns
        -------
        Series or DataFrame
            With an interval, the columns are ``fit``, ``low`` and ``high``.
        """
        design = self._design
        choice("interval", interval, (None, "confidence", "prediction"))
        frame = design.inputs if new is None else self._as_frame(new)
        x, codes = (design.x, None) if new is None else (design.encode(frame), design.rows.codes_of(frame))
        return self._predict(x, codes, frame.index.view(), interval, number("level", level, 0, 1))

    def _predict(self, x: Array, codes: Array | None, index: pd.Index, interval: str | None, level: float) -> Any:
        spread = self._design.rows.spread
        with np.errstate(invalid="ignore", over="ignore"):
            predictor = np.broadcast_to(self._predictor(x, codes), len(index))
            if interval is None:
                return pd.Series(self._response(predictor, codes), index, name=self._design.response)
            errors = self._errors_at(x, codes, self._inference)
            if interval == "prediction":
                errors = np.hypot(errors, spread(self._estimates[layout.SCALE], codes))
            reach = spread(critical_value(level, self._degrees), codes) * errors
            columns = {"fit": predictor, "low": predictor - reach, "high": predictor + reach}
            return pd.DataFrame({name: self._response(values, codes) for name, values in columns.items()}, index)

    def _errors_at(self, x: Array, codes: Array | None, estimates: Estimates) -> Array:
        """The standard error of the predictor at each row, found without a matrix for each."""
        spread, covariance = self._design.rows.spread, estimates.covariance
        vectors = self._gradient(x, codes) * spread(estimates.vector(layout.UNITS), codes)
        size = np.maximum(np.abs(vectors).max(axis=1), 1e-300)
        vectors = vectors / size[:, None]
        variance = sum(v * (spread(covariance[:, j], codes) * vectors).sum(axis=1) for j, v in enumerate(vectors.T))
        return np.asarray(size * np.sqrt(variance))

    def _as_frame(self, new: Any) -> pd.DataFrame:
        names = self._design.inputs.columns
        if isinstance(new, Mapping):
            new = pd.DataFrame(new, index=None if any(map(np.ndim, new.values())) else [0])
        elif not isinstance(new, pd.DataFrame):
            if len(names) != 1:
                raise TypeError(f"predict needs a DataFrame with the columns {listing(names)}")
            new = pd.Series(new).to_frame(names[0])
        if absent := [name for name in names if name not in new.columns and name not in new.index.names]:
            raise KeyError(f"the new data lack the predictors {listing(absent)}")
        return new

    def _facts(self) -> str:
        return f"scale {short(self.scale)}, R² {short(self.rsquared)}"

    def summary(self) -> Report:
        """The coefficients with the main facts. This is also how a fit shows itself."""
        design, estimates = self._design, self._estimates
        notes = [row_counts(len(design.y), int(design.used.sum()), int(self.outliers.sum()))]
        if design.rows.groups is None:
            notes.append(self._facts() + ("" if self.converged else "; NOT CONVERGED"))
            return Report(f"{self.method} of {design.response}", notes, self.table())
        groups, failed = counted(len(design.rows.groups), "group"), estimates.failed.sum()
        notes.append(f"{groups}, {failed:,} not fitted, {estimates.stalled:,} not converged")
        return Report(f"{self.method} of {design.response}", notes, self.params)

    def plot(self, kind: str | None = None, *, ax: "Axes | None" = None, term: Any = None) -> "Axes":
        """Draw the fit, and return the axes.

        Parameters
        ----------
        kind : str, optional
            "fit" (the data with the model and its band; the default for one predictor), "residuals",
            "weights", "qq" or "outlier_map" (the default for several). A logistic fit has
            "odds_ratios" (the default), "profile" and "fit".
        ax : matplotlib Axes, optional
            Where to draw.
        term : name, optional
            The coefficient for "profile". The last by default.
        """
        from .plots.fits import plot_fit

        return plot_fit(self, kind, ax, term)
