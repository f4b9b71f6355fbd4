"""The verbs that take medians of exact fits."""

from collections.abc import Hashable
from typing import Any

from .._fitting.design import CovType
from .._interface.docstrings import documented
from .._settings.checks import checked_seed, number, whole_number
from .._time.stamps import Per
from .estimators import Estimator
from .model import MODEL, Fitting, Model
from .resistant_methods import RepeatedMedian, SubsetMedian


class MedianVerbs[Fitted](Fitting[Fitted]):
    @documented(MODEL)
    def theilsen(
        self,
        y: Any,
        x: Any = None,
        *,
        subsets: int = 10_000,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        seed: int = 0,
        dim: Hashable = None,
    ) -> Fitted:
        """The median of the slopes between all pairs of rows (Theil 1950, Sen 1968).

        With one predictor the slope is exact and has Sen's interval and Kendall's p-value; the
        intercept is the median of y - slope * x. With several, this is the spatial median of fits
        through subsets of rows (Dang and others 2008), which are drawn within the levels of any factor.
        On dates the line allows for memory as ``trend`` does. It warns of seasons, which ``trend`` handles.

        Parameters
        ----------
        {shared}
        subsets : int
            With several predictors: the most subsets. If there are more, they are drawn at random.

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        trend : The same slope for a time series, allowing for seasons.
        siegel : Resists more outliers.

        References
        ----------
        Sen (1968), Estimates of the regression coefficient based on Kendall's tau. Journal of the American
        Statistical Association 63.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5], "y": [1, 3, 5, 7, 9, 90]})
        >>> fit = df.robust.theilsen("y", "x")
        >>> fit.slope, fit.intercept, fit.outliers.tolist()
        (2.0, 1.0, [False, False, False, False, False, True])
        """
        method = SubsetMedian(whole_number("subsets", subsets, high=10**7), seed=checked_seed(seed))
        estimator = Estimator("theilsen", "Theil-Sen fit", method, number("cutoff", cutoff), defers_errors=True)
        return self._fit(Model(y, x, per, dim, cov_type=cov_type, groups=groups), estimator)

    @documented(MODEL)
    def siegel(
        self,
        y: Any,
        x: Any = None,
        *,
        cov_type: CovType = "auto",
        groups: Any = None,
        per: Per = None,
        cutoff: float = 2.5,
        seed: int = 0,
        dim: Hashable = None,
    ) -> Fitted:
        """The median over rows of each row's median slope to the others. One predictor.

        The intercept is the median of y - slope * x.

        Parameters
        ----------
        {shared}

        Returns
        -------
        LinearFit or Dataset
            For xarray, a Dataset with ``params``, ``bse`` and ``pvalues`` by cell and term.

        See Also
        --------
        theilsen : More precise, but survives only 29% of bad rows.

        References
        ----------
        Siegel (1982), Robust regression using repeated medians. Biometrika 69.

        Examples
        --------
        >>> df = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5, 6, 70], "y": [1.2, 2.9, 5.1, 7.3, 8.8, 11.1, 12.8, 15]})
        >>> df.robust.siegel("y", "x").params.round(2).to_dict()
        {'Intercept': 1.21, 'x': 1.93}
        """
        method = RepeatedMedian(seed=checked_seed(seed))
        estimator = Estimator("siegel", "Repeated-median fit", method, number("cutoff", cutoff), defers_errors=True)
        return self._fit(Model(y, x, per, dim, cov_type=cov_type, groups=groups), estimator)
