"""A fitted logistic model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import entr, erfc

from .._engine.statistic import Array
from .._fitting.kernels.outputs import SEPARATED
from .._interface.report import short
from .._regression.fit import Fit
from .conditional import Conditional
from .cone import examine
from .estimation import profiles
from .exact import Conditionals
from .kernels.records import LogitOptions
from .separation import Separation
lazy from .plots import plot_logit

PROFILED = ("firth", "flic", "flac", "logf")


def drop_at_limits(level: float) -> float:
    """How far the log-likelihood lies below its maximum at confidence limits of this level."""
    return NormalDist().inv_cdf((1 - level) / 2) ** 2 / 2


class LogitFit(Fit):
    """A `Fit` of log odds. Fitted values are probabilities, and R² is McFadden's.

    Case weights count as frequencies, and so do trials in ``deviance``, ``llf`` and R².
    Outliers are rows whose deviance residual exceeds 2.5.

    See Also
    --------
    Fit : The attributes that all fits share.
    Separation : The result of ``separation``.

    Examples
    --------
    >>> df = pd.DataFrame({"x": [0] * 6 + [1] * 4, "y": [1, 1, 0, 0, 0, 0, 1, 1, 1, 1]})
    >>> df.robust.logit("y", "x").predict([0, 1]).round(2).tolist()
    [0.36, 0.9]
    """

    event: Any
    _name: str
    _options: LogitOptions
    _conditionals: Conditionals  # for the exact method

    def _profile_drops(self, terms: range, values: Sequence[float]) -> Array:
        """By group, term and value: how far the profile likelihood lies below its maximum."""
        return profiles(self._design, self._options, self._estimates, terms, None, values)

    def _exactly(self, answer: Callable[[Conditional], float]) -> Array:
        rows = [[answer(each) if each else np.nan for each in row] for row in self._conditionals]
        return self._estimates.estimable(np.reshape(rows, self._estimates.params.shape))

    @property
    def _profiled_terms(self) -> range:
        """FLIC's intercept is not a point on Firth's profile."""
        return range(int(self._name == "flic"), self._estimates.p if self._name in PROFILED else 0)

    @property
    def _residual_degrees(self) -> Array:
        """A row counts as often as it occurs, but once for all its trials."""
        trials = self._design.trials
        per_case = self._weights if trials is None else 1 / np.where(trials > 0, trials, np.nan)
        return self._total(per_case) - self._estimates.rank

    @cached_property
    def _pvalues(self) -> Array:
        pvalues = self._exactly(Conditional.pvalue) if self._name == "exact" else super()._pvalues
        if terms := self._profiled_terms:
            pvalues[:, terms] = erfc(np.sqrt(self._profile_drops(terms, [0.0])[..., 0]))
        return pvalues

    def _find_limits(self, level: float) -> tuple[Array, Array]:
        tail = (1 - level) / 2
        if self._name == "exact":
            return self._exactly(lambda each: each.bound(1, tail)), self._exactly(lambda each: each.bound(-1, tail))
        low, high = super()._limits(level)
        if terms := self._profiled_terms:
            found = profiles(self._design, self._options, self._estimates, terms, drop_at_limits(level), ())
            low[:, terms], high[:, terms] = found[..., 0], found[..., 1]
        return low, high

    @cached_property
    def _limits_by_level(self) -> dict[float, tuple[Array, Array]]:
        return {}

    def _limits(self, level: float) -> tuple[Array, Array]:
        if level not in self._limits_by_level:
            self._limits_by_level[level] = self._find_limits(level)
        return self._limits_by_level[level]

    def _response(self, predictor: Array, codes: Array | None) -> Array:
        return np.exp(-np.logaddexp(0, -predictor))

    def _predict(self, x: Array, codes: Array | None, index: pd.Index, interval: str | None, level: float) -> Any:
        if interval == "prediction":
            raise ValueError("an outcome of 0 or 1 has no prediction interval; use interval='confidence'")
        return super()._predict(x, codes, index, interval, level)

    @cached_property
    def _residuals(self) -> Array:
        return self._design.y - self.fittedvalues.to_numpy()

    @property
    def _surprise(self) -> Array:
        """Minus twice the log-likelihood of one case in each row."""
        y = self._design.y
        with np.errstate(invalid="ignore"):
            predictor = self._predictor(self._design.x, None)
            halves = y * np.logaddexp(0, -predictor) + (1 - y) * np.logaddexp(0, predictor)
        return np.where(self._design.used, 2 * halves, np.nan)

    @property
    def _standardised(self) -> Array:
        y, trials = self._design.y, self._design.trials
        squares = self._surprise if trials is None else trials * (self._surprise - 2 * (entr(y) + entr(1 - y)))
        return np.copysign(np.sqrt(squares.clip(0)), np.where(y == 0, -1, self._residuals))

    @property
    def _weights(self) -> Array:
        return self._residuals * 0 + 1

    @cached_property
    def _case_weights(self) -> Array:
        return self._weights * (1 if self._design.case_weights is None else self._design.case_weights)

    @property
    def _deviance(self) -> Array:
        return self._total(self._surprise)

    @property
    def _aic(self) -> Array:
        return self._deviance + 2 * self._parameters

    @property
    def _bic(self) -> Array:
        return self._deviance + np.log(self._total(self._weights)) * self._parameters

    @property
    def _parameters(self) -> Array:
        return np.asarray((self._estimates.all_params != 0).sum(axis=1))

    @property
    def _rsquared(self) -> Array:
        events, others = self._total(self._design.y), self._total(1 - self._design.y)
        with np.errstate(all="ignore"):
            return 1 - self._deviance / (2 * (events * np.log1p(others / events) + others * np.log1p(events / others)))

    @property
    def _leverage(self) -> Array:
        probability = self._design.y - self._residuals
        return super()._leverage * probability * (1 - probability)

    @property
    def rsquared_adj(self) -> Any:
        """McFadden's, with one unit of log-likelihood charged for each term."""
        with np.errstate(all="ignore"):
            return self._overall(1 - (1 - self._rsquared) * self._aic / self._deviance, "rsquared_adj")

    @property
    def llf(self) -> Any:
        """The log-likelihood, without any penalty. ``objective`` is minus the penalised one."""
        return self._overall(-self._deviance / 2, "llf")

    @property
    def penalty(self) -> Any:
        """The strength of a ridge or lasso penalty, as given or as chosen."""
        strength = self._estimates.penalty
        return self._overall(strength if self._name in ("ridge", "lasso") else strength * np.nan, "penalty")

    @cached_property
    def separation(self) -> Separation:
        """Whether these data are separated, decided on first use."""
        estimates = self._estimates
        wanted = ~estimates.failed | (estimates.status == SEPARATED)
        return Separation(self._design, examine(self._design, estimates.present, wanted))

    def odds_ratios(self, level: float = 0.95) -> pd.DataFrame:
        """The factor by which one unit of each term multiplies the odds of the event: exp(params).

        Parameters
        ----------
        level : float
            The confidence level of the limits.

        Returns
        -------
        DataFrame
            ``odds_ratio``, its ``low`` and ``high`` limits, and ``pvalues``, by term. The corner names the event.

        See Also
        --------
        table : The same in log odds.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [0] * 6 + [1] * 4, "y": [1, 1, 0, 0, 0, 0, 1, 1, 1, 1]})
        >>> df.robust.logit("y", "x").odds_ratios().round(2)
                   odds_ratio   low     high  pvalues
        Intercept        0.56  0.10     2.50     0.45
        x               16.20  1.03  2517.95     0.05
        """
        table = self.table(level)
        with np.errstate(over="ignore"):
            ratios = np.exp(table[["params", "low", "high"]]).rename(columns={"params": "odds_ratio"})
        return ratios.assign(pvalues=table["pvalues"])

    def _facts(self) -> str:
        basis = "profile likelihood" if self._name in PROFILED else "exact" if self._name == "exact" else "Wald"
        is_shrunk = self._name in ("ridge", "lasso")
        inference = (
            f"penalty {short(self.penalty)}, which leaves no valid tests" if is_shrunk else f"{basis} limits and tests"
        )
        return f"log odds of {self.event!r}; deviance {short(self.deviance)}; {inference}"

    def plot(self, kind: str | None = None, *, ax: Any = None, term: Any = None, group: Any = None) -> Any:
        """Draw the fit, and return the Axes. A fit by groups gets a panel for each, and returns an array of them.

        Parameters
        ----------
        kind : {"odds_ratios", "profile", "fit"}
            The odds ratios with their limits (the default), one term's profile likelihood, or the data with the model.
        ax : matplotlib Axes, or several, optional
            Where to draw. Groups take one each, or share a single one in different colours.
        term : name, optional
            The coefficient for "profile". The last by default.
        group : label or list of labels, optional
            Which groups to draw.
        """
        return plot_logit(self, kind, ax, term, group)
