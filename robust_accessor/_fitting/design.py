"""What a model is fitted to: a response, terms, and how the rows depend on each other."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from .._engine.segments import Segments
from .._engine.statistic import Array
from .._interface.rows import Rows

CovType = Literal["auto", "classical", "HC3", "HAC", "cluster"]


@dataclass(frozen=True)
class Dependence:
    """What the standard errors allow for, once "auto" has been decided."""

    cov_type: CovType = "classical"
    labels: Array | None = None  # of each row: a number that rises with time for "HAC", or its cluster's
    is_automatic: bool = False

    def follows(self, x: Array) -> bool:
        """Whether the rows lie along time, and x rises with it."""
        if self.cov_type != "HAC" or self.labels is None:
            return False
        present = np.isfinite(x)
        order = np.argsort(self.labels[present], kind="stable")
        return np.array_equal(np.sign(np.diff(x[present][order])), np.sign(np.diff(self.labels[present][order])))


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
    sources: tuple[Hashable, ...]  # for each term, its part of the formula: a factor's dummies share one
    dependence: Dependence
    event: Hashable = None  # the outcome whose odds a logistic model describes
    trials: Array | None = None  # if given, y is the share of events in them, and the case weights include them

    @cached_property
    def used(self) -> Array:
        used = np.isfinite(self.y) & np.isfinite(self.x).all(axis=0)
        for extra in (self.case_weights, self.dependence.labels):
            if extra is not None:
                used &= ~np.isnan(extra)
        return used if self.rows.groups is None else used & (self.rows.codes < len(self.rows.groups))

    def members(self, group: int) -> Array:
        """The positions of a group's complete rows."""
        segments = self.rows.segments
        rows = np.arange(segments.starts[group], segments.stops[group])
        rows = rows if segments.order is None else segments.order[rows]
        return rows[self.used[rows]]

    def naming_event[Labelled](self, table: Labelled) -> Labelled:
        """A table whose corner names the event, unless that goes without saying: 1 or True."""
        if self.event is not None and self.event != 1 and isinstance(table, pd.DataFrame):
            table.columns = table.columns.rename(f"event: {self.event}")
        return table

    def outcomes(self, group: int) -> tuple[Array, Array, Array]:
        """For a group of a logistic model: rows, their 0 or 1, and how often. A row with both comes twice."""
        rows = self.members(group)
        counts = np.ones(len(rows)) if self.case_weights is None else self.case_weights[rows]
        by_outcome = np.stack([counts * (1 - self.y[rows]), counts * self.y[rows]], axis=1)
        places, outcomes = np.nonzero(by_outcome)
        return rows[places], outcomes.astype(float), by_outcome[places, outcomes]

    @property
    def covariates(self) -> list[Array]:
        """In the order in which the kernels take them."""
        return [*self.x, *(extra for extra in (self.dependence.labels, self.case_weights) if extra is not None)]

    def parts(self, present: Array, groups: Array) -> Iterator[tuple[Array, Array, Self]]:
        """These groups, bundled by the terms that are `present` in them: the groups, their terms, and their design.

        Such a design serves the kernels, and has no labels.
        """
        patterns, pattern_of = np.unique(present[groups], axis=0, return_inverse=True)
        for k, pattern in enumerate(patterns):
            bundle, terms = groups[pattern_of.ravel() == k], np.flatnonzero(pattern)
            members = [self.members(group) for group in bundle]
            kept, sizes = np.concatenate(members), np.array(list(map(len, members)))
            segments = replace(Segments.of_sizes(sizes, None), min_count=self.rows.segments.min_count)
            labels, weights = self.dependence.labels, self.case_weights
            part = replace(
                self,
                rows=Rows(pd.RangeIndex(len(kept)), segments, pd.RangeIndex(len(bundle))),
                y=self.y[kept],
                x=self.x[np.ix_(terms, kept)],
                terms=self.terms[terms],
                case_weights=None if weights is None else weights[kept],
                dependence=replace(self.dependence, labels=None if labels is None else labels[kept]),
            )
            yield bundle, terms, part
