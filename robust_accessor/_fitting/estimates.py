"""The outputs of a fitting kernel."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from .._engine.statistic import Array
from .._numerics.records import width
from .kernels.outputs import FITTED, HEAD, VECTORS, ByTerm, Head, Verdict, output_width

NEGLIGIBLE = 1e-7  # a share of a term that is put down to rounding


class _OfHead:
    """A field of `Head`, as a writable view with one entry for each fit."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.place = Head._fields.index(name)

    def __get__(self, estimates: Estimates, owner: type) -> Array:
        return estimates.table[..., self.place]


class _OfTerms:
    """A vector of `ByTerm`, as a writable view whose last axis holds the terms."""

    def __init__(self, name: str) -> None:
        self.place = ByTerm._fields.index(name)

    def __get__(self, estimates: Estimates, owner: type) -> Array:
        return estimates.vector(self.place)


@dataclass(frozen=True)
class Estimates:
    """A kernel's output, as `kernels.outputs` arranges it, for any number of groups or cells."""

    table: Array
    p: int
    rank_test: Array | None = None  # by term: Sen's limits and Kendall's p-value for a median line's slope, else NaN
    aliases: Array | None = None  # if groups lack terms: for each such term, a combination of terms that is zero there
    states: Array | None = None  # of the batch behind a single fit, from which its errors can be found later

    status = _OfHead()
    nobs = _OfHead()
    scale = _OfHead()
    weight_scale = _OfHead()
    initial_scale = _OfHead()
    noise = _OfHead()
    y_center = _OfHead()
    objective = _OfHead()
    iterations = _OfHead()
    converged = _OfHead()
    penalty = _OfHead()

    centers = _OfTerms("centers")
    coef = _OfTerms("coef")
    initial = _OfTerms("initial")
    units = _OfTerms("units")
    coef_degrees = _OfTerms("degrees")

    @staticmethod
    def width(p: int) -> int:
        return output_width(p)

    @classmethod
    def blank(cls, shape: tuple[int, ...], p: int) -> Self:
        return cls(np.full((*shape, cls.width(p)), np.nan), p)

    def vector(self, block: int) -> Array:
        return self.table[..., HEAD + block * self.p : HEAD + (block + 1) * self.p]

    def set_head(self, head: Head) -> None:
        self.table[..., :HEAD] = head

    def forget(self, fits: Array) -> None:
        """Leave these fits nothing but their `Verdict`."""
        self.table[fits, width(Verdict) :] = np.nan

    @property
    def covariance(self) -> Array:
        """Of the coefficients of the centred terms, each divided by its entry in `units`."""
        flat = self.table[..., HEAD + VECTORS * self.p : self.width(self.p)]
        return flat.reshape(*flat.shape[:-1], self.p, self.p)

    @property
    def failed(self) -> Array:
        return np.asarray(self.status != FITTED)

    @property
    def stalled(self) -> int:
        """The number of fits that did not converge."""
        return int((~self.failed & (self.converged != 1)).sum())

    @property
    def present(self) -> Array:
        """Whether each term took part."""
        if self.aliases is None:
            return np.ones(self.units.shape, bool)
        return np.asarray(np.diagonal(self.aliases, axis1=-2, axis2=-1) == 0)

    @property
    def rank(self) -> Array:
        """The number of terms that took part."""
        return np.asarray(self.present.sum(axis=-1))

    def estimable(self, by_term: Array) -> Array:
        """The same, with NaN for what a group cannot estimate."""
        return by_term if self.aliases is None else np.where(self.aliases.any(axis=-2), np.nan, by_term)

    def insert(self, groups: Array, terms: Array, part: Estimates) -> None:
        """Take over the fits of these groups with these terms. The other terms get coefficients of exactly zero."""
        whole = self.blank((len(groups),), self.p)
        whole.table[:, :HEAD] = part.table[:, :HEAD]
        whole.table[~part.failed, HEAD:] = 0
        whole.units[...], whole.coef_degrees[...] = 1, np.inf
        for block in range(VECTORS):
            whole.vector(block)[:, terms] = part.vector(block)
        whole.covariance[:, terms[:, None], terms] = part.covariance
        self.table[groups, : self.width(self.p)] = whole.table
        if self.rank_test is not None and part.rank_test is not None:
            self.rank_test[groups[:, None], terms] = part.rank_test

    @property
    def all_params(self) -> Array:
        """The coefficients of the terms as the caller gave them, estimable or not."""
        params, centers = self.coef.copy(), self.centers
        with np.errstate(over="ignore", invalid="ignore"):
            params[..., 0] += self.y_center - np.where(centers == 0, 0, params * centers).sum(axis=-1)
        return params

    @property
    def params(self) -> Array:
        return self.estimable(self.all_params)

    @property
    def _first_lever(self) -> Array:
        """The first of the params as a combination of the centred coefficients, all in their `units`."""
        with np.errstate(all="ignore"):
            lever = -self.centers * self.units / self.units[..., :1]
        lever[..., 0] = 1
        return lever

    @property
    def params_covariance(self) -> Array:
        """Of the params, each divided by its entry in `units`."""
        covariance, lever = self.covariance.copy(), self._first_lever
        with np.errstate(all="ignore"):
            products = np.where(lever[..., None, :] == 0, 0, lever[..., None, :] * covariance)
        covariance[..., 0, :] = covariance[..., :, 0] = products.sum(axis=-1)
        covariance[..., 0, 0] = quadratic_form(self.covariance, lever)
        return covariance

    @property
    def errors(self) -> Array:
        variances = np.diagonal(self.covariance, axis1=-2, axis2=-1).copy()
        variances[..., 0] = quadratic_form(self.covariance, self._first_lever)
        with np.errstate(all="ignore"):
            return self.estimable(self.units * np.sqrt(variances))

    @property
    def degrees(self) -> Array:
        """The degrees of freedom of the errors."""
        degrees = self.coef_degrees.copy()
        variances = np.diagonal(self.covariance, axis1=-2, axis2=-1)
        degrees[..., 0] = combined_degrees(self._first_lever, variances, degrees)
        return degrees

    @property
    def pvalues(self) -> Array:
        pvalues = two_sided_pvalues(self.params, self.errors, self.degrees)
        if self.rank_test is None:
            return pvalues
        return self.estimable(np.where(np.isnan(self.rank_test[..., 2]), pvalues, self.rank_test[..., 2]))


def combined_degrees(factors: Array, variances: Array, degrees: Array) -> Array:
    """Of a combination of coefficients: the harmonic mean of theirs, by what each adds to its variance."""
    with np.errstate(all="ignore"):
        shares = np.where(factors == 0, 0, (factors**2 * variances).clip(1e-200, 1e200))
        return np.asarray(shares.sum(axis=-1) / np.where(shares == 0, 0, shares / degrees).sum(axis=-1))


def quadratic_form(matrix: Array, vector: Array) -> Array:
    """v'Mv over the last axes. A zero in v silences an infinite variance."""
    with np.errstate(invalid="ignore", over="ignore"):
        outer = vector[..., :, None] * vector[..., None, :]
        return np.asarray(np.where(outer == 0, 0, outer * matrix).sum(axis=(-2, -1)))


def two_sided_pvalues(params: Array, errors: Array, degrees: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(2 * stdtr(degrees, -np.abs(np.where(params == 0, 0 * errors, params / errors))))


def critical_value(level: float, degrees: Array) -> Array:
    return np.asarray(-stdtrit(degrees, (1 - level) / 2))
