"""What every fitted model offers."""

from typing import Any

import numpy as np
import pandas as pd

from .._engine.statistic import Array
from .._interface.report import Report, Reported, counted, row_counts, short
from .._settings.checks import number
from .joint_tests import selected_terms, wald_test
from .leverage import CLASSES
from .measures import FITTED, Measures
from .prediction import Prediction
lazy from .plots import plot_fit

COVARIANCES = {
    "classical": "classical standard errors",
    "HC3": "standard errors allow for unequal variance",
    "HAC": "standard errors allow for unequal variance and autocorrelation",
    "cluster": "standard errors allow for unequal variance and clusters",
}


class ConvergenceWarning(RuntimeWarning):
    """A fit stopped at its limit of iterations."""


class ExactFitWarning(UserWarning):
    """Most responses are equal, so a robust fit passes through them and ignores all others."""


class Fit(Measures, Prediction, Reported):
    """A fitted model, with statsmodels' names. It cannot be changed, and it pickles.

    Results by row cover the whole index, with NaN where a row was dropped. A fit by groups has a
    row for each group in its tables, and a Series in place of each single number.

    See Also
    --------
    LinearFit : The fit of a linear method.

    Examples
    --------
    >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
    >>> fit = df.robust.huber("y", "x")
    >>> round(fit.slope, 2), fit.nobs, int(fit.outliers.sum())
    (2.01, 8, 1)
    """

    # By term

    def _by_term(self, values: Array, name: str) -> Any:
        return self._design.naming_event(self._design.rows.by_term(values, self._design.terms, name))

    @property
    def params(self) -> Any:
        """The coefficients."""
        return self._by_term(self._estimates.params, "params")

    @property
    def bse(self) -> Any:
        """Their standard errors. Methods with no formula get them from a seeded bootstrap, on first use."""
        return self._by_term(self._inference.errors, "bse")

    @property
    def tvalues(self) -> Any:
        """The coefficients over their standard errors."""
        with np.errstate(all="ignore"):
            return self._by_term(self._estimates.params / self._inference.errors, "tvalues")

    def cov_params(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients.

        Returns
        -------
        DataFrame
            By term and term. Its diagonal holds the squares of ``bse``.

        See Also
        --------
        wald_test : A test that uses it.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
        >>> fit = df.robust.huber("y", "x")
        >>> fit.cov_params().round(3)
                   Intercept      x
        Intercept      0.051 -0.019
        x             -0.019  0.009
        """
        units = self._inference.estimable(self._inference.units)
        with np.errstate(all="ignore"):
            covariance = self._inference.params_covariance * units[:, :, None] * units[:, None, :]
        return self._design.naming_event(self._design.rows.matrix(covariance, self._design.terms))

    def wald_test(self, terms: Any) -> Any:
        """Test that several coefficients are all zero.

        Parameters
        ----------
        terms : name or list of names
            Coefficients, or terms of the formula. A factor's name stands for all of its levels.

        Returns
        -------
        Series or DataFrame
            ``statistic`` is Wald's, and is ``df`` times the F statistic. ``pvalue`` allows for the error of
            the covariance, so it is that of the F test for least squares. Groups have a row each.

        See Also
        --------
        anova : The test of each term.

        References
        ----------
        Wald (1943), Transactions of the American Mathematical Society 54.

        Examples
        --------
        >>> df = pd.DataFrame({"site": list("abc") * 4, "y": [1, 2, 5, 2, 3, 7, 1, 1, 6, 3, 2, 5]})
        >>> df.robust.ols("y ~ site").wald_test("site").round(4).to_dict()
        {'statistic': 48.2, 'df': 2.0, 'pvalue': 0.0002}
        """
        test = wald_test(self._design, self._inference, selected_terms(self._design, terms))
        groups = self._design.rows.groups
        return pd.DataFrame(test).iloc[0].rename("wald_test") if groups is None else pd.DataFrame(test, groups.view())

    def anova(self) -> pd.DataFrame:
        """``wald_test`` of each term of the formula, given all the others. A factor's levels are tested together.

        Returns
        -------
        DataFrame
            ``statistic``, ``df`` and ``pvalue`` by term.

        See Also
        --------
        wald_test : The test of any coefficients.

        Examples
        --------
        >>> df = pd.DataFrame({"site": list("abc") * 4, "y": [1, 2, 5, 2, 3, 7, 1, 1, 6, 3, 2, 5]})
        >>> df.robust.ols("y ~ site").anova().round(4)
              statistic  df  pvalue
        site       48.2   2  0.0002
        """
        design = self._design
        names = list(dict.fromkeys(design.sources[len(design.sources) > 1 and self._has_constant :]))
        masks = [np.array([source == name for source in design.sources]) for name in names]
        tests = [wald_test(design, self._inference, mask) for mask in masks]
        columns = {field: np.stack([test[field] for test in tests], axis=1) for field in tests[0]}
        return self._design.naming_event(design.rows.table(columns, pd.Index(names, tupleize_cols=False)))

    @property
    def _has_constant(self) -> bool:
        """Whether the first term is an intercept."""
        return self._design.intercept

    @property
    def pvalues(self) -> Any:
        """Two-sided p-values for coefficients of zero."""
        return self._by_term(self._pvalues, "pvalues")

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """The ``low`` and ``high`` confidence limits of each coefficient.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            By term.

        See Also
        --------
        table : With the coefficients and p-values.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
        >>> fit = df.robust.huber("y", "x")
        >>> fit.conf_int().round(2)
                    low  high
        Intercept  0.42  1.66
        x          1.76  2.27
        """
        low, high = self._limits(number("level", level, 0, 1))
        return self._design.naming_event(self._design.rows.table({"low": low, "high": high}, self._design.terms))

    def table(self, level: float = 0.95) -> pd.DataFrame:
        """``params``, ``bse``, ``low``, ``high`` and ``pvalues`` side by side.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        DataFrame
            By term.

        See Also
        --------
        summary : With the facts of the whole fit.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
        >>> fit = df.robust.huber("y", "x")
        >>> fit.table().round(2)
                   params   bse   low  high  pvalues
        Intercept    1.04  0.23  0.42  1.66     0.01
        x            2.01  0.09  1.76  2.27     0.00
        """
        low, high = self._limits(number("level", level, 0, 1))
        columns = {"params": self._estimates.params, "bse": self._inference.errors, "low": low, "high": high}
        return self._design.naming_event(
            self._design.rows.table(columns | {"pvalues": self._pvalues}, self._design.terms)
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

        Returns
        -------
        DataFrame
            By row.

        See Also
        --------
        outliers : The flags alone.

        References
        ----------
        Rousseeuw and van Zomeren (1990), Unmasking multivariate outliers and leverage points. Journal of the American
        Statistical Association 85.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5, 6, 70], "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 15]})
        >>> df.robust.mm("y", "x").diagnostics()["class"].tolist()[-2:]
        ['regular', 'bad leverage']
        """
        distances, is_far = self._distances[:2]
        codes = np.where(np.isnan(self._residuals), -1, self._flags + 2 * is_far)
        columns = {"std_resid": self._standardised, "leverage": self._leverage, "distance": distances}
        columns["class"] = pd.Categorical.from_codes(codes, CLASSES)
        return pd.DataFrame(columns, self._design.rows.index.view())

    # The whole

    @property
    def initial(self) -> Fit | None:
        """The S fit behind MM, or the raw fit behind LTS; otherwise None."""
        return None

    def _facts(self) -> str:
        if self.exact_fit and self.outliers.any():
            return "exact fit: most rows lie on it, so the scale is 0 and says nothing of its error"
        return f"scale {short(self.scale)}, R² {short(self.rsquared)}; {COVARIANCES[self.cov_type]}"

    def summary(self) -> Report:
        """The coefficients with the main facts. This is also how a fit shows itself.

        Returns
        -------
        Report
            It prints as text, and shows as HTML in a notebook.

        See Also
        --------
        table : The coefficients alone.
        """
        design, estimates = self._design, self._estimates
        notes = [row_counts(len(design.y), int(design.used.sum()), int(self.outliers.sum()))]
        if design.rows.groups is None:
            notes.append(self._facts() + ("" if self.converged else "; NOT CONVERGED"))
            return Report(f"{self.method} of {design.response}", notes, self.table())
        groups, failed = counted(len(design.rows.groups), "group"), estimates.failed.sum()
        notes.append(f"{groups}, {failed:,} not fitted, {estimates.stalled:,} not converged")
        reasons = self.status[self.status != FITTED].value_counts()
        notes += [f"{counted(count, 'group')}: {reason}" for reason, count in reasons.iloc[:5].items()]
        return Report(f"{self.method} of {design.response}", notes, self.params)

    def plot(self, kind: str | None = None, *, ax: Any = None, term: Any = None, group: Any = None) -> Any:
        """Draw the fit, and return the Axes. A fit by groups gets a panel for each, and returns an array of them.

        Parameters
        ----------
        kind : str, optional
            "fit" (the data with the model and its band; the default for one predictor), "residuals",
            "weights", "qq" or "outlier_map" (the default for several).
        ax : matplotlib Axes, or several, optional
            Where to draw. Groups take one each, or share a single one in different colours.
        term : name, optional
            For logistic fits alone.
        group : label or list of labels, optional
            Which groups to draw.

        Returns
        -------
        Axes, or an array of them

        See Also
        --------
        diagnostics : The numbers behind the outlier map.
        """
        return plot_fit(self, kind, ax, group)
