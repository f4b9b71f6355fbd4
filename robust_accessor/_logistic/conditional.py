"""Exact logistic regression (Hirji, Mehta and Patel 1987).

Given the sufficient statistics of the other terms, a term's own has a distribution that depends on
its coefficient alone. It is found by counting outcome vectors, one covariate pattern at a time.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import gammaln

from .._engine.statistic import Array

MAX_STATES = 10**7  # partial sums visited for one term
MAX_STEPS = 10**4  # of a predictor's grid, between its ends


class TooLarge(ValueError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"method='exact' is for small data with discrete predictors, but {reason}; use method='firth'")


def _on_grid(values: Array, origin: float) -> tuple[Array, float]:
    """Values as whole steps from an origin, and the step."""
    span = np.abs(values - origin).max() or 1.0
    shares = np.unique((values - origin) / span)
    steps = math.lcm(*(Fraction(share).limit_denominator(MAX_STEPS).denominator for share in shares[:200]))
    if steps > MAX_STEPS or np.abs(shares * steps - np.rint(shares * steps)).max() > 1e-6:
        raise TooLarge(f"a predictor does not lie on a grid of at most {MAX_STEPS:,} steps")
    return np.rint((values - origin) / span * steps).astype(np.int64), span / steps


@dataclass(frozen=True)
class Conditional:
    """The null distribution of a sufficient statistic, as distances from the value observed."""

    distances: Array
    log_counts: Array

    def _probabilities(self, coefficient: float) -> Array:
        logs = self.log_counts + coefficient * self.distances
        weights = np.exp(logs - logs.max())
        return np.asarray(weights / weights.sum())

    def _solve(self, rising: Callable[[Array], float]) -> float:
        unit = np.diff(np.sort(self.distances)).min()
        reach = np.ptp(self.log_counts) + 50
        return float(brentq(lambda b: rising(self._probabilities(b / unit)), -reach, reach, xtol=1e-13) / unit)

    def bound(self, side: int, tail: float) -> float:
        """The coefficient at which values at least this far towards `side` have probability `tail`."""
        beyond = side * self.distances >= 0
        return -side * math.inf if beyond.all() else self._solve(lambda chances: chances[beyond].sum() - tail)

    def estimate(self) -> tuple[float, float]:
        """The conditional maximum-likelihood estimate and its variance; the median-unbiased one if that is infinite."""
        if len(self.distances) == 1:
            return math.nan, math.nan
        for side in (1, -1):
            if (side * self.distances <= 0).all():
                return self.bound(side, 0.5), math.nan
        coefficient = self._solve(lambda chances: float(chances @ self.distances))
        return coefficient, float(1 / (self._probabilities(coefficient) @ self.distances**2))

    def pvalue(self) -> float:
        """The probability of a value no likelier than the one observed, as in Fisher's test."""
        chances = self._probabilities(0)
        return min(float(chances[chances <= chances[self.distances == 0] * (1 + 1e-9)].sum()), 1.0)


def _count(patterns: Array, trials: Array, observed: Array, term: int) -> tuple[Array, Array]:
    given = np.arange(len(observed)) != term
    lowest, highest = np.minimum(patterns, 0) * trials[:, None], np.maximum(patterns, 0) * trials[:, None]
    can_fall, can_rise = lowest.sum(axis=0), highest.sum(axis=0)
    sizes = (can_rise - can_fall + 1).tolist()
    if math.prod(sizes) >= 2**62:
        raise TooLarge("its sufficient statistics have too many values")
    floor, radix = can_fall, np.cumprod([1, *sizes[:-1]])
    sums, logs, visited = np.zeros((1, len(observed)), np.int64), np.zeros(1), 0
    for pattern, count, falls, rises in zip(patterns, trials, lowest, highest, strict=True):
        can_fall, can_rise, visited = can_fall - falls, can_rise - rises, visited + len(sums) * (count + 1)
        if visited > MAX_STATES:
            raise TooLarge(f"these need over {MAX_STATES:,} partial sums")
        events = np.arange(count + 1)
        sums = (sums + events[:, None, None] * pattern).reshape(-1, len(observed))
        logs = (logs - (gammaln(events + 1) + gammaln(count - events + 1))[:, None]).ravel()
        # Only sums that the remaining patterns can still bring to the observed ones are kept.
        alive = np.flatnonzero((((sums + can_fall <= observed) & (observed <= sums + can_rise)) | ~given).all(axis=1))
        keys = (sums[alive] - floor) @ radix
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        sums, logs = sums[alive[order[firsts]]], np.logaddexp.reduceat(logs[alive[order]], firsts)
    return sums[:, term] - observed[term], logs


def condition(x: Array, y: Array, frequencies: Array, intercept: bool, term: int) -> Conditional:
    # Given the number of events, shifting a predictor changes nothing.
    shifts = x.min(axis=1) * (np.arange(len(x)) > 0) * (intercept and term > 0)
    columns, steps = zip(*map(_on_grid, x, shifts, strict=True), strict=True)
    patterns, inverse = np.unique(np.transpose(columns), axis=0, return_inverse=True)
    trials, events = (np.bincount(inverse, weights).astype(np.int64) for weights in (frequencies, frequencies * y))
    distances, logs = _count(patterns, trials, events @ patterns, term)
    return Conditional(distances * steps[term], logs)
