"""A robust location and covariance, with each row's distance."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
lazy from scipy.special import fdtri, gammaincinv

from .._engine.statistic import Array
from .._interface.report import Report, Reported, counted, row_counts
from .._interface.rows import Immutable, Rows
from .._settings.checks import listing
from .discrete import is_gross, moments_with
lazy from .plots import plot_scatter

QUANTILE = 0.975
NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
Cutoff = Literal["auto", "chi2"]


def chi2_quantile(probability: Any, degrees: Any) -> Array:
    return np.asarray(2 * gammaincinv(np.maximum(degrees, 1) / 2, probability))


@dataclass(frozen=True)
class Search:
    """What the kernel found, and in which columns."""

    table: Array
    searched: Array  # a mask of the columns
    ranges: Array  # for each other column, the lowest and highest value that is no gross error
    cutoff: Cutoff

    @property
    def p(self) -> int:
        return int(self.searched.sum())

    @property
    def objective(self) -> Array:
        return self.table[:, 0]

    @property
    def tolerances(self) -> Array:
        """By column: how far off the plane of an exact fit a row may lie by rounding."""
        return self.table[:, 1 : 1 + self.p]

    def fit(self, is_raw: bool) -> tuple[Array, Array]:
        """The location, and the covariance's Cholesky factor. That has a zero column for each lost dimension."""
        p = self.p
        part = self.table[:, 1 + p + (0 if is_raw else p + p * p) :]
        return part[:, :p], part[:, p : p + p * p].reshape(-1, p, p)

    @property
    def kept(self) -> Array:
        """The number of rows in the final fit."""
        return self.table[:, -2]

    @property
    def rows(self) -> Array:
        return self.table[:, -1]


class Scatter(Immutable, Reported):
    """A robust location and covariance, as ``mcd`` and ``mve`` give it. By groups, each table has rows for each group.

    See Also
    --------
    Fit : The result of a regression.

    Examples
    --------
    >>> df = pd.DataFrame({"a": [0, 1, 2, 3, 4, 5, 6, 7, 8, 1], "b": [1, 0, 3, 2, 5, 6, 5, 8, 7, 30]})
    >>> result = df.robust.mcd()
    >>> result.outliers.tolist()[-2:], round(float(result.correlation.loc["a", "b"]), 2)
    ([False, True], 0.93)
    """

    method: str
    _values: Array
    _columns: pd.Index
    _rows: Rows
    _search: Search
    _is_raw: bool

    def __init__(
        self, method: str, values: Array, columns: pd.Index, rows: Rows, search: Search, raw: bool = False
    ) -> None:
        vars(self).update(method=method, _values=values, _columns=columns, _rows=rows, _search=search, _is_raw=raw)

    @property
    def _fit(self) -> tuple[Array, Array]:
        return self._search.fit(self._is_raw)

    @property
    def _rank(self) -> Array:
        return np.asarray((np.diagonal(self._fit[1], axis1=1, axis2=2) != 0).sum(axis=1))

    def _distances_at(self, values: Array, codes: Array | None) -> Array:
        (location, lower), searched = self._fit, self._search.searched

        def spread(by_group: Array) -> Array:
            return self._rows.spread(by_group, codes)

        white, broken = np.zeros((searched.sum(), values.shape[1])), is_gross(values[~searched], self._search.ranges)
        with np.errstate(all="ignore"):
            for j, column in enumerate(np.flatnonzero(searched)):
                left = values[column] - spread(location[:, j]) - (spread(lower[:, j, :j]).T * white[:j]).sum(axis=0)
                is_flat = spread(lower[:, j, j]) == 0
                white[j] = np.where(is_flat, left * 0, left / spread(lower[:, j, j]))
                broken |= is_flat & (np.abs(left) > spread(self._search.tolerances[:, j]))
            distances = np.where(broken, np.inf, np.sqrt((white * white).sum(axis=0)))
        return np.where(np.isfinite(values).all(axis=0), distances, np.nan)

    @cached_property
    def _distances(self) -> Array:
        return self._distances_at(self._values, None)

    @cached_property
    def _cutoff(self) -> Array:
        rank, kept = self._rank, self._search.kept
        squares = chi2_quantile(QUANTILE, rank)
        if self._search.cutoff == "auto" and not self._is_raw:
            with np.errstate(all="ignore"):
                exact = (kept**2 - 1) * rank / (kept * (kept - rank)) * fdtri(rank, kept - rank, QUANTILE)
            squares = np.where(np.isfinite(exact) & (self._search.objective > -np.inf), exact, squares)
        return np.sqrt(squares)

    @cached_property
    def _moments(self) -> tuple[Array, Array, Array]:
        """Of all columns: the location, the standard deviations and the correlations."""
        (location, lower), searched = self._fit, np.flatnonzero(self._search.searched)
        with np.errstate(invalid="ignore"):
            deviations = np.hypot.reduce(lower, axis=2)
            unit = lower / np.abs(deviations[..., None])
        if len(searched) == len(self._columns):
            return location, np.abs(deviations), unit @ unit.mT
        discrete, kept = ~self._search.searched, self._distances < self._rows.spread(self._cutoff)
        means, all_deviations, with_discrete = moments_with(self._values, discrete, kept, self._rows)
        means[:, searched], all_deviations[:, searched] = location, np.abs(deviations)
        correlations = np.empty((*means.shape, means.shape[1]))
        correlations[:, discrete], correlations[:, :, discrete] = with_discrete, with_discrete.mT
        correlations[:, searched[:, None], searched] = unit @ unit.mT
        return means, all_deviations, correlations

    @property
    def location(self) -> Any:
        """The centre."""
        return self._rows.by_term(self._moments[0], self._columns, "location")

    @property
    def covariance(self) -> pd.DataFrame:
        """Consistent for normal data."""
        _, deviations, correlations = self._moments
        with np.errstate(over="ignore", invalid="ignore"):
            products = deviations[:, :, None] * deviations[:, None, :]
            return self._rows.matrix(np.where(products == 0, 0, products * correlations), self._columns)

    @property
    def correlation(self) -> pd.DataFrame:
        """The covariance, scaled to a unit diagonal."""
        return self._rows.matrix(np.clip(self._moments[2], -1, 1), self._columns)

    @property
    def discrete(self) -> pd.Index:
        """The columns with few distinct values, which are left out of the search and of the distances."""
        return self._columns[~self._search.searched]

    @property
    def distances(self) -> pd.Series:
        """Each row's Mahalanobis distance, not squared.

        It is infinite off the plane of an exact fit, and for a gross error in a ``discrete`` column.
        """
        return self._rows.by_row(self._distances, "distances")

    def distances_of(self, new: Any) -> pd.Series:
        """The distances of new rows, which are outliers from ``cutoff`` on.

        Parameters
        ----------
        new : DataFrame or mapping
            The columns of this estimate, and any group keys. A Series or a mapping of numbers is one row.

        Returns
        -------
        Series
            The Mahalanobis distance of each new row, not squared.

        See Also
        --------
        distances : Those of the rows that were fitted.

        Examples
        --------
        >>> df = pd.DataFrame({"a": [0, 1, 2, 3, 4, 5, 6, 7, 8, 1], "b": [1, 0, 3, 2, 5, 6, 5, 8, 7, 30]})
        >>> result = df.robust.mcd()
        >>> result.distances_of({"a": [4, 4], "b": [4, 14]}).round(1).tolist()
        [0.1, 9.1]
        """
        if isinstance(new, pd.Series):
            new = new.to_frame().T.infer_objects() if self._columns.isin(new.index).all() else new.to_frame()
        elif isinstance(new, Mapping):
            new = pd.DataFrame(new, index=None if any(map(np.ndim, new.values())) else [0])
        if not isinstance(new, pd.DataFrame):
            raise TypeError(f"distances_of needs a DataFrame with the columns {listing(self._columns)}")
        if absent := [name for name in self._columns if name not in new.columns]:
            raise KeyError(f"the new data lack the columns {listing(absent)}")
        frame = new if new.columns.equals(self._columns) else new[list(self._columns)]
        if frame.shape[1] != len(self._columns):
            raise ValueError(f"the new data must have each of the columns {listing(self._columns)} once")
        for name, column in frame.items():
            if column.dtype.kind not in "iufb" and infer_dtype(column.dropna()) not in NUMBERS:
                raise TypeError(f"{name!r} holds {column.dtype} values in the new data, not numbers")
        values = np.array([column.astype("Float64").to_numpy(float, na_value=np.nan) for _, column in frame.items()])
        distances = self._distances_at(values, self._rows.codes_of(new))
        return pd.Series(np.where(np.isinf(values).any(axis=0), np.inf, distances), new.index.view(), name="distances")

    @property
    def cutoff(self) -> Any:
        """The distance that 97.5% of normal data stay within. Unless ``cutoff="chi2"``, it allows for few rows."""
        return self._rows.overall(self._cutoff, "cutoff")

    @property
    def outliers(self) -> pd.Series:
        """True from the cut-off on, and for rows with an infinite value."""
        is_far = self._distances >= self._rows.spread(self._cutoff)
        return self._rows.by_row(is_far | np.isinf(self._values).any(axis=0), "outliers")

    @property
    def status(self) -> Any:
        """For each group "fitted", or else why it has no estimate."""
        has_rows = self._search.rows > self._search.p + 1
        reasons = np.where(has_rows, "h does not suit the number of rows", "too few complete rows")
        return self._rows.overall(np.where(np.isnan(self._search.objective), reasons, "fitted"), "status")

    @property
    def objective(self) -> Any:
        """The log determinant of the best h rows' covariance (MCD), or of the ellipsoid around them (MVE)."""
        return self._rows.overall(self._search.objective, "objective")

    @property
    def exact_fit(self) -> Any:
        """Whether at least h rows lie on one hyperplane."""
        return self._rows.overall(self._search.objective == -np.inf, "exact_fit")

    @property
    def nobs(self) -> Any:
        """The number of complete rows."""
        return self._rows.overall(self._rows.total(np.isfinite(self._values).all(axis=0)).astype(np.int64), "nobs")

    @property
    def initial(self) -> Scatter | None:
        """The raw estimate, before reweighting."""
        return (
            None
            if self._is_raw
            else Scatter(f"Raw {self.method}", self._values, self._columns, self._rows, self._search, True)
        )

    def summary(self) -> Report:
        """The location and covariance with the main facts. This is also how the result shows itself.

        Returns
        -------
        Report
            It prints as text, and shows as HTML in a notebook.
        """
        notes = [row_counts(len(self._rows.index), int(np.sum(self.nobs)), int(self.outliers.sum()))]
        if len(self.discrete):
            notes.append(f"Discrete, and so left out of the distances: {listing(self.discrete, 10)}")
        if self._rows.groups is not None:
            reasons = self.status[self.status != "fitted"].value_counts()
            notes += [f"{counted(count, 'group')}: {reason}" for reason, count in reasons.items()]
            return Report(f"{self.method} locations", notes, self.location)
        notes += ["Exact fit: most rows lie on one hyperplane"] if self.exact_fit else []
        return Report(
            f"{self.method} location and covariance", notes, pd.concat([self.location, self.covariance], axis=1)
        )

    def plot(
        self,
        kind: Literal["ellipse", "distances"] | None = None,
        *,
        columns: Any = None,
        ax: Any = None,
        group: Any = None,
    ) -> Any:
        """Compare with the classical estimate, and return the Axes. Groups get a panel each, and an array of them.

        Parameters
        ----------
        kind : {"ellipse", "distances"}, optional
            The 97.5% tolerance ellipses (the default for two variables), or robust against classical distances.
        columns : pair of names, optional
            The variables for the ellipses. The first two by default.
        ax : matplotlib Axes, or several, optional
            Where to draw. Groups take one each, or share a single one in different colours.
        group : label or list of labels, optional
            Which groups to draw.

        Returns
        -------
        Axes, or an array of them
        """
        return plot_scatter(self, kind, columns, ax, group)
