"""The verbs that minimise a sum of losses from any start. None of them resists leverage points."""

from collections.abc import Hashable
from typing import Any, Literal

from .._fitting.design import CovType
from .._interface.docstrings import documented
from .._settings.checks import checked_max_iter, checked_seed, choice, number
from .._time.stamps import Per
from ..losses import Huber, Loss, _resolve
from .estimators import Estimator
from .methods import MEstimate, Quantile, ScaleRule
from .model import MODEL, Fitting, Model


def _m_estimator(name: str, title: str, loss: Loss, rule: ScaleRule, max_iter: int, cutoff: float) -> Estimator:
    return Estimator(
        name,
        f"{title} ({loss})",
        MEstimate(loss._code, rule, checked_max_iter(max_iter)),
        number("cutoff", cutoff),
        loss,
        weighing="adjusted loss" if rule == "adjusted mad" else "loss",
        minimises_loss=True,
        is_normal=rule != "adjusted mad",
    )


class LossVerbs[Fitted](Fitting[Fitted]):
    @documented(MODEL)
    def ols(
        self,
        y: Any,
        x: Any = None,
        *,
        intercept: bool = True,
        weights: Any = None,
        cov_type: CovType = "classical",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        dim: Hashable = None,
    ) -> Fitted:
        """Least squares, for comparison. One outlier can move it anywhere.

        It minimises the sum of the squared residuals.

        Parameters
        ----------
        {shared}

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        mm : The robust fit to try first.
        compare : Several fits side by side.

        References
        ----------
        MacKinnon and White (1985), Journal of Econometrics 29, for the errors of ``cov_type="HC3"``.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
        >>> df.robust.ols("y", "x").params.round(2).to_dict()
        {'Intercept': -11.38, 'x': 8.22}
        """
        return self._fit(
            Model(y, x, per, dim, intercept, weights, cov_type=cov_type, groups=groups),
            Estimator.least_squares(number("cutoff", cutoff)),
        )

    @documented(MODEL)
    def huber(
        self,
        y: Any,
        x: Any = None,
        *,
        c: float = 1.345,
        scale: Literal["mad", "joint"] = "mad",
        intercept: bool = True,
        weights: Any = None,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        max_iter: int = 500,
        dim: Hashable = None,
    ) -> Fitted:
        """Huber's M-estimate, a blend of least squares and absolute values. It does not resist leverage.

        A residual counts by its square up to c scales, and by its size beyond.

        Parameters
        ----------
        {shared}
        c : float
            Where the loss turns linear, in scales.
        scale : {"mad", "joint"}
            The residuals' MAD, as in statsmodels; or minimised with the coefficients, as in
            scikit-learn's ``HuberRegressor(alpha=0)``, which needs c > 1.

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        rlm : Other losses.
        mm : Also resists rows with outlying predictors.

        References
        ----------
        Huber (1973), Robust regression: asymptotics, conjectures and Monte Carlo. Annals of Statistics 1.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
        >>> df.robust.huber("y", "x").params.round(2).to_dict()
        {'Intercept': 1.04, 'x': 2.01}
        """
        is_joint = choice("scale", scale, ("mad", "joint")) == "joint"
        loss, rule = Huber(number("c", c, int(is_joint))), scale
        return self._fit(
            Model(y, x, per, dim, intercept, weights, cov_type=cov_type, groups=groups),
            _m_estimator("huber", "M-estimate", loss, rule, max_iter, cutoff),
        )

    @documented(MODEL)
    def rlm(
        self,
        y: Any,
        x: Any = None,
        *,
        loss: str | Loss = "huber",
        intercept: bool = True,
        weights: Any = None,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        max_iter: int = 500,
        dim: Hashable = None,
    ) -> Fitted:
        """An M-estimate with any loss, as statsmodels' ``RLM``. It does not resist leverage.

        Starting from least squares, it minimises the sum of ``loss(r / s)``, where r are the residuals and s is their
        median size times 1.4826.

        Parameters
        ----------
        {shared}

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        huber : The same with Huber's loss.
        mm : Also resists rows with outlying predictors.

        References
        ----------
        Holland and Welsch (1977), Robust regression using iteratively reweighted least-squares. Communications in
        Statistics A6.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
        >>> df.robust.rlm("y", "x", loss="bisquare").params.round(2).to_dict()
        {'Intercept': 1.15, 'x': 1.96}
        """
        estimator = _m_estimator("rlm", "M-estimate", _resolve(loss), "mad", max_iter, cutoff)
        return self._fit(Model(y, x, per, dim, intercept, weights, cov_type=cov_type, groups=groups), estimator)

    @documented(MODEL)
    def robustfit(
        self,
        y: Any,
        x: Any = None,
        *,
        loss: str | Loss = "bisquare",
        intercept: bool = True,
        cov_type: CovType = "classical",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        max_iter: int = 500,
        dim: Hashable = None,
    ) -> Fitted:
        """The M-estimate of MATLAB's ``robustfit``, which enlarges residuals by their leverage.

        It is like ``rlm``, but weighs each residual after dividing it by ``sqrt(1 - leverage)``.

        Parameters
        ----------
        {shared}

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        rlm : The same without that adjustment.

        References
        ----------
        DuMouchel and O'Brien (1989), Integrating a robust option into a multiple regression computing environment.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
        >>> df.robust.robustfit("y", "x").params.round(2).to_dict()
        {'Intercept': 1.15, 'x': 1.96}
        """
        estimator = _m_estimator(
            "robustfit", "Leverage-adjusted M-estimate", _resolve(loss), "adjusted mad", max_iter, cutoff
        )
        return self._fit(Model(y, x, per, dim, intercept, cov_type=cov_type, groups=groups), estimator)

    @documented(MODEL)
    def lad(
        self,
        y: Any,
        x: Any = None,
        *,
        quantile: float = 0.5,
        intercept: bool = True,
        weights: Any = None,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        seed: int = 0,
        dim: Hashable = None,
    ) -> Fitted:
        """Least absolute deviations, or any quantile. It does not resist leverage.

        It minimises the sum of the residuals' sizes, weighing those above the fit with ``quantile`` and those
        below with ``1 - quantile``.

        Parameters
        ----------
        {shared}
        quantile : float
            The share of the rows that lie below the fit.

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        huber : More precise on normal errors.

        References
        ----------
        Koenker and Bassett (1978), Regression quantiles. Econometrica 46.

        Examples
        --------
        >>> df = pd.DataFrame({"x": range(8), "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 90]})
        >>> df.robust.lad("y", "x").params.round(2).to_dict()
        {'Intercept': 1.1, 'x': 2.0}
        """
        method = Quantile(number("quantile", quantile, 0, 1), seed=checked_seed(seed))
        title = "Least-absolute-deviations fit" if quantile == 0.5 else f"Quantile {quantile:g} fit"
        estimator = Estimator("lad", title, method, number("cutoff", cutoff), defers_errors=True)
        return self._fit(Model(y, x, per, dim, intercept, weights, cov_type=cov_type, groups=groups), estimator)
