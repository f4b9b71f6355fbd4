"""One number, or one record, for each column, cell, group or window."""

from dataclasses import replace
from typing import Any, Literal

from .._engine.statistic import Field, Statistic
from .._interface.docstrings import documented
from .._interface.view import Axis, Columns, Dims, Verbs, View
from .._numerics.kernel import Kernel
from .._numerics.selection import MAD_TO_SIGMA
from .._settings.checks import choice, flag, number
from . import long_series
from .kernels import location, scale, weighted
from .kernels.records import Scaling, Tuning
from .options import PAIRWISE_COST, TRIM, Shares, tail_shares

Constant = float | Literal["normal"]

NORMAL = {"mad": MAD_TO_SIGMA, "qn": scale.QN_TO_SIGMA, "sn": scale.SN_TO_SIGMA}
WEIGHTED: dict[object, Kernel] = {
    location.median: weighted.median,
    scale.mad: weighted.mad,
    scale.iqr: weighted.iqr,
    location.trimmed_mean: weighted.trimmed_mean,
}
FINITE_SAMPLE = {
    "constant": """float or "normal"
    A multiplier. "normal" makes the result estimate the standard deviation of normal data.""",
    "correct": """bool
    Whether to apply the finite-sample factor of R's robustbase.""",
}


def _scaling(statistic: str, constant: Constant, correct: bool = False) -> Scaling:
    if isinstance(constant, str):
        choice("constant", constant, ["normal"])
        constant = NORMAL[statistic]
    return Scaling(number("constant", constant), flag("correct", correct))


def _single(kernel: Kernel, options: tuple[object, ...] = (), *, units: str = "{}", **traits: Any) -> Statistic:
    return Statistic(kernel, (Field(kernel.function.__name__, units),), options, **traits)


class Summaries[Reduced, Record](Verbs):
    def _summary_view(self, dim: Dims, columns: Columns, axis: Axis, weights: object = None) -> View:
        return self._view(dim, columns, axis, roles=[weights])

    def _summarise(self, statistic: Statistic, dim: Dims, columns: Columns, axis: Axis, weights: Any = None) -> Any:
        view = self._summary_view(dim, columns, axis, weights)
        if weights is None:
            return view.reduce(statistic)
        by_weights = replace(statistic, kernel=WEIGHTED[statistic.kernel], kind="series", sees="infinite")
        return view.reduce(by_weights, [view.weights(weights)])

    @documented()
    def median(self, *, weights: Any = None, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Reduced:
        """The middle value, or the mean of the two middle ones. With weights, where half the weight is reached.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        trimmed_mean, hodges_lehmann : More precise on nearly normal data.

        References
        ----------
        Tukey (1977). Exploratory Data Analysis.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.median(), 2)
        3.0
        """
        statistic = _single(location.median, shortcut=long_series.median, reads=(0.5,))
        return self._summarise(statistic, dim, columns, axis, weights)

    @documented(TRIM)
    def trimmed_mean(
        self, share: Shares = 0.1, *, weights: Any = None, dim: Dims = None, columns: Columns = None, axis: Axis = 0
    ) -> Reduced:
        """The mean of what is left when the tails are cut off.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        winsorized_mean, median

        References
        ----------
        Tukey and McLaughlin (1963). Less vulnerable confidence and significance procedures for location.

        Examples
        --------
        >>> pd.Series([1, 2, 3, 4, 100]).robust.trimmed_mean(0.2)
        3.0
        """
        statistic = _single(location.trimmed_mean, tail_shares(share), shortcut=long_series.trimmed_mean)
        return self._summarise(statistic, dim, columns, axis, weights)

    @documented(TRIM)
    def winsorized_mean(
        self, share: Shares = 0.1, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0
    ) -> Reduced:
        """The mean after the tails are pulled in to the nearest value that is left.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        trimmed_mean, winsorize

        References
        ----------
        Tukey and McLaughlin (1963). Less vulnerable confidence and significance procedures for location.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.winsorized_mean(0.2), 2)
        3.4
        """
        statistic = _single(location.winsorized_mean, tail_shares(share), shortcut=long_series.winsorized_mean)
        return self._summarise(statistic, dim, columns, axis)

    @documented()
    def huber_location(self, c: float = 1.345, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Reduced:
        """Huber's (1964) M-estimate, with the scale fixed at 1.4826 MADs. A MAD of 0 gives the median.

        Parameters
        ----------
        c : float
            Values more than this many scales away pull no harder than those at that distance.
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        biweight_location, median

        References
        ----------
        Huber (1964). Robust estimation of a location parameter.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.huber_location(), 2)
        3.75
        """
        return self._summarise(_single(location.huber_location, Tuning(number("c", c)), cost=2), dim, columns, axis)

    @documented()
    def biweight_location(self, c: float = 6, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Reduced:
        """Tukey's biweight, one step from the median (Beers, Flynn and Gebhardt 1990).

        Parameters
        ----------
        c : float
            Values more than this many raw MADs from the median get no weight.
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        huber_location, biweight_scale

        References
        ----------
        Beers, Flynn and Gebhardt (1990). Astronomical Journal 100, 32.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.biweight_location(), 2)
        2.75
        """
        return self._summarise(_single(location.biweight_location, Tuning(number("c", c))), dim, columns, axis)

    @documented()
    def hodges_lehmann(self, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Reduced:
        """The median of the Walsh averages (y[i] + y[j]) / 2, i <= j (Hodges and Lehmann 1963).

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        median, difference

        References
        ----------
        Hodges and Lehmann (1963). Estimates of location based on rank tests.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.hodges_lehmann(), 2)
        3.5
        """
        return self._summarise(_single(location.hodges_lehmann, cost=PAIRWISE_COST), dim, columns, axis)

    @documented()
    def shorth(self, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Reduced:
        """The midpoint of the shortest interval that holds n // 2 + 1 values; the mean of several such.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        median

        References
        ----------
        Rousseeuw (1984). Least median of squares regression.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.shorth(), 2)
        2.0
        """
        return self._summarise(_single(location.shorth), dim, columns, axis)

    @documented(FINITE_SAMPLE)
    def mad(
        self,
        *,
        constant: Constant = 1.0,
        weights: Any = None,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Reduced:
        """The median absolute deviation from the median. It is 0 when over half the values are equal.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        qn, sn, iqr

        References
        ----------
        Hampel (1974). The influence curve and its role in robust estimation.

        Examples
        --------
        >>> pd.Series([1, 2, 3, 4, 100]).robust.mad()
        1.0
        """
        statistic = _single(scale.mad, _scaling("mad", constant), shortcut=long_series.mad)
        return self._summarise(statistic, dim, columns, axis, weights)

    @documented()
    def iqr(self, *, weights: Any = None, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Reduced:
        """The distance between the quartiles, which are interpolated as in NumPy.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        mad

        References
        ----------
        Tukey (1977). Exploratory Data Analysis.

        Akinshin (2023). Weighted quantile estimators.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.iqr(), 2)
        3.0
        """
        statistic = _single(scale.iqr, shortcut=long_series.iqr, reads=(0.25, 0.75))
        return self._summarise(statistic, dim, columns, axis, weights)

    @documented(FINITE_SAMPLE)
    def qn(
        self,
        *,
        constant: Constant = "normal",
        correct: bool = True,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Reduced:
        """About the first quartile of the distances between all pairs (Rousseeuw and Croux 1993).

        As robust as the MAD, with 82% efficiency on normal data against its 37%. It needs two values.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        sn, mad

        References
        ----------
        Rousseeuw and Croux (1993). Alternatives to the median absolute deviation.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.qn(), 2)
        3.75
        """
        statistic = _single(scale.qn, _scaling("qn", constant, correct), cost=PAIRWISE_COST)
        return self._summarise(statistic, dim, columns, axis)

    @documented(FINITE_SAMPLE)
    def sn(
        self,
        *,
        constant: Constant = "normal",
        correct: bool = True,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Reduced:
        """The median of each value's median distance to all (Rousseeuw and Croux 1993). It needs two values.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        qn, mad

        References
        ----------
        Rousseeuw and Croux (1993). Alternatives to the median absolute deviation.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.sn(), 2)
        3.22
        """
        statistic = _single(scale.sn, _scaling("sn", constant, correct), cost=2)
        return self._summarise(statistic, dim, columns, axis)

    @documented()
    def biweight_scale(self, c: float = 9, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Reduced:
        """The square root of the biweight midvariance (Beers, Flynn and Gebhardt 1990).

        Parameters
        ----------
        c : float
            Values more than this many raw MADs from the median get no weight.
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        biweight_location, mad

        References
        ----------
        Beers, Flynn and Gebhardt (1990). Astronomical Journal 100, 32.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.biweight_scale(), 2)
        1.71
        """
        return self._summarise(_single(scale.biweight_scale, Tuning(number("c", c))), dim, columns, axis)

    @documented()
    def medcouple(self, *, dim: Dims = None, columns: Columns = None, axis: Axis = 0) -> Reduced:
        """Robust skewness, from -1 to 1 (Brys, Hubert and Struyf 2004).

        It is the median of (a - b) / (a + b) over all distances a above the median and b below it.

        Parameters
        ----------
        {shared}

        Returns
        -------
        float, Series, DataFrame, DataArray or Dataset
            One number for each column, cell, group or window.

        See Also
        --------
        outliers : Its method "adjusted_boxplot" rests on the medcouple.

        References
        ----------
        Brys, Hubert and Struyf (2004). A robust measure of skewness.

        Examples
        --------
        >>> round(pd.Series([1, 2, 3, 5, 100]).robust.medcouple(), 2)
        0.33
        """
        return self._summarise(_single(scale.medcouple, units="1", cost=PAIRWISE_COST), dim, columns, axis)
