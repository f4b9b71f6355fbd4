"""A robust location and covariance, with each row's distance."""

from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from .._engine import run
from .._engine.checks import checked_seed, flag, number, whole_number
from .._engine.statistic import Array, Statistic, interpreted
from .._kernels import layout
from . import small_samples
from .report import Report, Reported, row_counts
from .rows import Immutable, Rows

if TYPE_CHECKING:
    from matplotlib.axes import Axes

QUANTILE = 0.975
MAX_VARIABLES = 200


def chi2_quantile(probability: Any, degrees: Any) -> Array:
    from scipy.special import gammaincinv

    return np.asarray(2 * gammaincinv(np.maximum(degrees, 1) / 2, probability))


def _consistency(share: Any, degrees: Array) -> Array:
    """Restores a normal covariance from that of the central `share` of the rows."""
    from scipy.special import gammainc

    return np.asarray(share / gammainc(degrees / 2 + 1, chi2_quantile(share, degrees) / 2))


def checked_coverage(h: float | None, n: int | None, p: int) -> float:
    """The kernels' option for `h`. With groups n is None, and those that a count does not suit are not fitted."""
    if h is None:
        return 0
    if isinstance(h, Integral):
        return whole_number("h", h, p + 1) if n is None else whole_number("h", h, (n + p + 1) // 2, n)
    return number("h, as a share of the rows,", h, 0.5, 1, closed="[]")


class Scatter(Immutable, Reported):
    """A robust location and covariance. By groups, each table has rows for each group."""

    method: str
    _values: Array
    _columns: pd.Index
    _rows: Rows
    _table: Array
    _is_raw: bool

    def __init__(
        self, method: str, values: Array, columns: pd.Index, rows: Rows, table: Array, raw: bool = False
    ) -> None:
        vars(self).update(method=method, _values=values, _columns=columns, _rows=rows, _table=table, _is_raw=raw)

    @property
    def _fit(self) -> tuple[Array, Array]:
        """The location and the covariance's Cholesky factor, which has a zero column for each lost dimension."""
        p = len(self._columns)
        part = self._table[:, 1 + p + (0 if self._is_raw else p + p * p) :]
        return part[:, :p], part[:, p : p + p * p].reshape(-1, p, p)

    @property
    def _rank(self) -> Array:
        return np.asarray((np.diagonal(self._fit[1], axis1=1, axis2=2) != 0).sum(axis=1))

    @cached_property
    def _distances(self) -> Array:
        (location, lower), spread = self._fit, self._rows.spread
        white, broken = np.zeros(self._values.shape), np.zeros(len(self._rows.index), bool)
        with np.errstate(all="ignore"):
            for j, values in enumerate(self._values):
                left = values - spread(location[:, j]) - (spread(lower[:, j, :j]).T * white[:j]).sum(axis=0)
                is_flat = spread(lower[:, j, j]) == 0
                white[j] = np.where(is_flat, left * 0, left / spread(lower[:, j, j]))
                broken |= is_flat & (np.abs(left) > spread(self._table[:, 1 + j]))
            distances = np.where(broken, np.inf, np.sqrt((white * white).sum(axis=0)))
        return np.where(np.isfinite(self._values).all(axis=0), distances, np.nan)

    @property
    def location(self) -> Any:
        """The centre."""
        return self._rows.by_term(self._fit[0], self._columns, "location")

    @property
    def covariance(self) -> pd.DataFrame:
        """Consistent for normal data."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self._rows.matrix(self._fit[1] @ self._fit[1].mT, self._columns)

    @property
    def correlation(self) -> pd.DataFrame:
        """The covariance, scaled to a unit diagonal."""
        with np.errstate(invalid="ignore"):
            unit = self._fit[1] / np.hypot.reduce(self._fit[1], axis=2, keepdims=True)
        return self._rows.matrix(np.clip(unit @ unit.mT, -1, 1), self._columns)

    @property
    def distances(self) -> pd.Series:
        """Each row's Mahalanobis distance, not squared. In an exact fit it is infinite off the plane."""
        return self._rows.by_row(self._distances, "distances")

    @property
    def cutoff(self) -> Any:
        """The distance that 97.5% of normal data stay within."""
        return self._rows.overall(np.sqrt(chi2_quantile(QUANTILE, self._rank)), "cutoff")

    @property
    def outliers(self) -> pd.Series:
        """True from the cut-off on, and for rows with an infinite value."""
        is_far = self._distances >= self._rows.spread(np.sqrt(chi2_quantile(QUANTILE, self._rank)))
        return self._rows.by_row(is_far | np.isinf(self._values).any(axis=0), "outliers")

    @property
    def objective(self) -> Any:
        """The log determinant of the best h rows' covariance (MCD), or of the ellipsoid around them (MVE)."""
        return self._rows.overall(self._table[:, 0], "objective")

    @property
    def exact_fit(self) -> Any:
        """Whether at least h rows lie on one hyperplane."""
        return self._rows.overall(self._table[:, 0] == -np.inf, "exact_fit")

    @property
    def nobs(self) -> Any:
        """The number of complete rows."""
        return self._rows.overall(self._rows.total(np.isfinite(self._values).all(axis=0)).astype(np.int64), "nobs")

    @property
    def initial(self) -> "Scatter | None":
        """The raw estimate, before reweighting."""
        return (
            None
            if self._is_raw
            else Scatter(f"Raw {self.method}", self._values, self._columns, self._rows, self._table, True)
        )

    def summary(self) -> Report:
        """The location and covariance with the main facts. This is also how the result shows itself."""
        notes = [row_counts(len(self._rows.index), int(np.sum(self.nobs)), int(self.outliers.sum()))]
        if self._rows.groups is not None:
            return Report(f"{self.method} locations", notes, self.location)
        notes += ["Exact fit: most rows lie on one hyperplane"] if self.exact_fit else []
        return Report(
            f"{self.method} location and covariance", notes, pd.concat([self.location, self.covariance], axis=1)
        )

    def plot(
        self, kind: Literal["ellipse", "distances"] | None = None, *, columns: Any = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Compare with the classical estimate, and return the axes.

        Parameters
        ----------
        kind : {"ellipse", "distances"}, optional
            The 97.5% tolerance ellipses (the default for two variables), or robust against classical distances.
        columns : pair of names, optional
            The variables for the ellipses. The first two by default.
        ax : matplotlib Axes, optional
            Where to draw.
        """
        from .plots.scatter import plot_scatter

        return plot_scatter(self, kind, columns, ax)


def estimate_scatter(
    values: Array,
    columns: pd.Index,
    rows: Rows,
    *,
    by_volume: bool = False,
    h: float | None = None,
    correct: bool = True,
    starts: int | None = None,
    seed: int = 0,
) -> Scatter:
    """MCD, or MVE if `by_volume`, of values that have a row for each variable."""
    p = len(columns)
    if not 1 <= p <= MAX_VARIABLES:
        raise ValueError(f"a robust covariance takes 1 to {MAX_VARIABLES} columns, not {p}")
    n = rows.total(np.isfinite(values).all(axis=0))[:, None]
    options = np.zeros((len(n), layout.N_OPTIONS + 3 * (p + 1)))
    asked = checked_coverage(h, int(n[0, 0]) if rows.groups is None else None, p)
    options[:, layout.COVERAGE], options[:, layout.VARIANT] = asked, by_volume
    options[:, layout.SEED] = checked_seed(seed)
    options[:, layout.STARTS] = 0 if starts is None else whole_number("starts", starts, high=10**7)
    options[:, layout.FACTORS : layout.N_OPTIONS] = (
        small_samples.mcd_curves(p) if flag("correct", correct) else small_samples.NONE
    )

    coverage = interpreted("trimming.coverage")
    sizes, inverse = np.unique(n.astype(int), return_inverse=True)
    share = np.array([coverage(asked, size, p)[0] / max(size, 1) for size in sizes])[inverse].reshape(-1, 1)
    ranks = np.maximum(np.arange(p + 1), 1)
    with np.errstate(all="ignore"):
        raw = 1 / chi2_quantile(np.minimum(share, 1 - 0.5 / n), ranks) if by_volume else _consistency(share, ranks)
        if by_volume:  # the raw ellipsoid has a correction of its own (Rousseeuw and van Zomeren 1990)
            raw = raw * (1 + 15 / (n - p) * correct) ** 2
            options[:, layout.FACTORS : layout.FACTORS + 4] = small_samples.NONE[:4]
    by_rank = options[:, layout.N_OPTIONS :]
    by_rank[:, 0::3], by_rank[:, 1::3], by_rank[:, 2::3] = (
        chi2_quantile(QUANTILE, ranks),
        raw,
        _consistency(QUANTILE, ranks),
    )
    statistic = Statistic("scatter.scatter", (), options, "series", cost=5000, width=1 + 3 * p + 2 * p * p)
    table = run.tabulate(statistic, np.ones(len(rows.index)), rows.segments, list(values))
    return Scatter("MVE" if by_volume else "MCD", values, columns, rows, table)
