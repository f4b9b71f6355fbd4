"""The inputs and the outputs of a fitting kernel."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from .._engine.statistic import Array
from .._kernels import layout
from .rows import Rows


@dataclass(frozen=True)
class Design:
    """A response and terms for every row. A row with anything that is not finite takes no part."""

    rows: Rows
    y: Array
    x: Array  # a row for each term
    case_weights: Array | None
    response: Hashable
    terms: pd.Index
    intercept: bool
    inputs: pd.DataFrame  # the columns that the terms are made of
    encode: Callable[[pd.DataFrame], Array]  # from such columns to terms

    @cached_property
    def used(self) -> Array:
        used = np.isfinite(self.y) & np.isfinite(self.x).all(axis=0)
        if self.case_weights is not None:
            used &= ~np.isnan(self.case_weights)
        return used if self.rows.groups is None else used & (self.rows.codes < len(self.rows.groups))

    def members(self, group: int) -> Array:
        """The positions of a group's complete rows."""
        segments = self.rows.segments
        rows = np.arange(segments.starts[group], segments.stops[group])
        rows = rows if segments.order is None else segments.order[rows]
        return rows[self.used[rows]]

    @property
    def covariates(self) -> list[Array]:
        return [*self.x] if self.case_weights is None else [*self.x, self.case_weights]


@dataclass(frozen=True)
class Estimates:
    """A kernel's output, as `_kernels.layout` arranges it, for any number of groups or cells."""

    table: Array
    p: int
    slope_test: Array | None = None  # Sen's limits and Kendall's p-value, for a median line

    @staticmethod
    def width(p: int) -> int:
        return layout.HEAD + layout.COVARIANCE * p + p * p

    @classmethod
    def blank(cls, shape: tuple[int, ...], p: int) -> Self:
        return cls(np.full((*shape, cls.width(p)), np.nan), p)

    def __getitem__(self, slot: int) -> Array:
        return self.table[..., slot]

    def vector(self, block: int) -> Array:
        return self.table[..., layout.HEAD + block * self.p : layout.HEAD + (block + 1) * self.p]

    @property
    def covariance(self) -> Array:
        """Of the coefficients of the centred terms, each divided by its entry in UNITS."""
        flat = self.table[..., layout.HEAD + layout.COVARIANCE * self.p : self.width(self.p)]
        return flat.reshape(*flat.shape[:-1], self.p, self.p)

    @property
    def failed(self) -> Array:
        return np.asarray(self[layout.STATUS] != 0)

    @property
    def stalled(self) -> int:
        """The number of fits that did not converge."""
        return int((~self.failed & (self[layout.CONVERGED] != 1)).sum())

    @property
    def params(self) -> Array:
        params, centers = self.vector(layout.COEF).copy(), self.vector(layout.CENTERS)
        with np.errstate(over="ignore", invalid="ignore"):
            params[..., 0] += self[layout.Y_CENTER] - np.where(centers == 0, 0, params * centers).sum(axis=-1)
        return params

    @property
    def errors(self) -> Array:
        covariance, units = self.covariance, self.vector(layout.UNITS)
        with np.errstate(all="ignore"):
            lever = -self.vector(layout.CENTERS) * units / units[..., :1]
            lever[..., 0] = 1
            variances = np.diagonal(covariance, axis1=-2, axis2=-1).copy()
            variances[..., 0] = quadratic_form(covariance, lever)
            return np.asarray(units * np.sqrt(variances))


def quadratic_form(matrix: Array, vector: Array) -> Array:
    """v'Mv over the last axes. A zero in v silences an infinite variance."""
    with np.errstate(invalid="ignore", over="ignore"):
        outer = vector[..., :, None] * vector[..., None, :]
        return np.asarray(np.where(outer == 0, 0, outer * matrix).sum(axis=(-2, -1)))


def two_sided_pvalues(params: Array, errors: Array, degrees: Array) -> Array:
    from scipy.special import stdtr

    with np.errstate(all="ignore"):
        return np.asarray(2 * stdtr(degrees[..., None], -np.abs(np.where(params == 0, 0 * errors, params / errors))))


def critical_value(level: float, degrees: Array) -> Array:
    from scipy.special import stdtrit

    return np.asarray(-stdtrit(degrees, (1 - level) / 2))
