"""The verbs that search for the fit of the best rows, and so survive up to half bad ones."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from .._fitting.design import CovType
from .._fitting.kernels.losses import BISQUARE, LossCode
from .._fitting.searching import checked_starts
from .._interface.docstrings import documented
from .._settings.checks import checked_max_iter, checked_seed, flag, number
from .._time.stamps import Per
from ..losses import Bisquare
from .estimators import Estimator
from .kernels.mm import MScale
from .kernels.trimming import LTS_CUTOFF
from .model import MODEL, Fitting, Model
from .resistant_methods import MM, Consensus, LeastMedian, LeastTrimmed
from .tuning import bisquare_constant, scale_constant


class SearchVerbs[Fitted](Fitting[Fitted]):
    @documented(MODEL)
    def mm(
        self,
        y: Any,
        x: Any = None,
        *,
        efficiency: float = 0.95,
        breakdown: float = 0.5,
        intercept: bool = True,
        weights: Any = None,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        starts: int | None = None,
        max_iter: int = 500,
        seed: int = 0,
        dim: Hashable = None,
    ) -> Fitted:
        """An S-estimate, then a bisquare fit at its scale, as R's ``lmrob``. The one to try first.

        The S-estimate is the fit whose residuals have the smallest robust scale, and survives up to half bad rows.
        From there, the bisquare fit regains most of the precision of least squares.

        Parameters
        ----------
        {shared}
        efficiency : float
            Against least squares on normal data, from 0.3 to 0.999. Less gives less bias under contamination.
        breakdown : float
            The share of bad rows that the fit survives, from 0.01 to 0.5. Where most responses share one
            value, a breakdown below the share of the others keeps the fit from being exact.

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        lts : Drops the outliers altogether.
        compare : Several fits side by side.

        References
        ----------
        Yohai (1987), High breakdown-point and high efficiency robust estimates for regression. Annals of Statistics
        15.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5, 6, 70], "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 15]})
        >>> df.robust.mm("y", "x").params.round(2).to_dict()
        {'Intercept': 1.15, 'x': 1.96}
        """
        breakdown = number("breakdown", breakdown, 0.01, 0.5, closed="[]")
        s_constant = scale_constant(breakdown)
        # A final loss that is narrower than the scale's would give the breakdown point away, and gain nothing.
        loss = Bisquare(max(bisquare_constant(number("efficiency", efficiency, 0.3, 0.999, closed="[]")), s_constant))
        scale = MScale(LossCode(BISQUARE, s_constant), breakdown)
        method = MM(scale, loss._code, checked_starts(starts), checked_max_iter(max_iter), seed=checked_seed(seed))
        estimator = Estimator("mm", "MM-estimate", method, number("cutoff", cutoff), loss)
        return self._fit(
            Model(y, x, per, dim, intercept, weights, cov_type=cov_type, groups=groups),
            replace(estimator, weighing="loss", minimises_loss=True),
        )

    @documented(MODEL)
    def lts(
        self,
        y: Any,
        x: Any = None,
        *,
        h: float | None = None,
        correct: bool = True,
        intercept: bool = True,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        cutoff: float = LTS_CUTOFF,
        starts: int | None = None,
        seed: int = 0,
        dim: Hashable = None,
    ) -> Fitted:
        """Least trimmed squares, then least squares without its outliers, as R's ``ltsReg``.

        The first fit, ``initial``, minimises the sum of the h smallest squared residuals.

        Parameters
        ----------
        {shared}

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        mm : As resistant, and more precise.

        References
        ----------
        Rousseeuw (1984), Least median of squares regression. Journal of the American Statistical Association 79.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5, 6, 70], "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 15]})
        >>> df.robust.lts("y", "x").params.round(2).to_dict()
        {'Intercept': 1.15, 'x': 1.96}
        """
        method = LeastTrimmed(h, flag("correct", correct), checked_starts(starts), seed=checked_seed(seed))
        estimator = Estimator("lts", "Reweighted LTS fit", method, number("cutoff", cutoff), defers_errors=True)
        return self._fit(Model(y, x, per, dim, intercept, cov_type=cov_type, groups=groups), estimator)

    @documented(MODEL)
    def lms(
        self,
        y: Any,
        x: Any = None,
        *,
        intercept: bool = True,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        starts: int | None = None,
        seed: int = 0,
        dim: Hashable = None,
    ) -> Fitted:
        """Least median of squares. Very resistant, and very noisy.

        It minimises the median of the squared residuals: it finds the narrowest band that holds half of the rows.

        Parameters
        ----------
        {shared}

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        lts : As resistant, and more precise.

        References
        ----------
        Rousseeuw (1984), Least median of squares regression. Journal of the American Statistical Association 79.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5, 6, 70], "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 15]})
        >>> df.robust.lms("y", "x").params.round(2).to_dict()
        {'Intercept': 1.17, 'x': 1.93}
        """
        method = LeastMedian(checked_starts(starts), seed=checked_seed(seed))
        estimator = Estimator("lms", "LMS fit", method, number("cutoff", cutoff), defers_errors=True)
        return self._fit(Model(y, x, per, dim, intercept, cov_type=cov_type, groups=groups), estimator)

    @documented(MODEL)
    def ransac(
        self,
        y: Any,
        x: Any = None,
        *,
        threshold: float | None = None,
        max_iter: int | None = None,
        intercept: bool = True,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        seed: int = 0,
        dim: Hashable = None,
    ) -> Fitted:
        """Least squares on the best set of rows that agree within a threshold.

        Sets are ranked by their squares, cut off at the threshold (Torr and Zisserman 2000).

        Parameters
        ----------
        threshold : float, optional
            The largest residual of an inlier, in the units of y. By default 2.5 scales of an LTS fit.
            Give one if less than half of the rows are inliers.
        max_iter : int, optional
            Random subsets to try.
        {shared}

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        lts : Keeps a given number of rows instead.

        References
        ----------
        Fischler and Bolles (1981), Random sample consensus. Communications of the ACM 24.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5, 6, 70], "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 15]})
        >>> df.robust.ransac("y", "x", threshold=1).params.round(2).to_dict()
        {'Intercept': 1.15, 'x': 1.96}
        """
        threshold = None if threshold is None else number("threshold", threshold)
        method = Consensus(threshold, checked_starts(max_iter, "max_iter"), seed=checked_seed(seed))
        estimator = Estimator("ransac", "RANSAC fit", method, defers_errors=True, weighing="threshold")
        return self._fit(Model(y, x, per, dim, intercept, cov_type=cov_type, groups=groups), estimator)
