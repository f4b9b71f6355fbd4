"""Whether a logistic model's estimates exist, decided by linear programming (Albert and Anderson 1984).

The directions b with (2y - 1) x'b >= 0 in every row form a cone. Along any of them the likelihood
never falls, so the estimates are finite only if the cone is the single point 0.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import linprog

from .._engine.statistic import Array
from .._fitting.design import Design

POSITIVE, FEASIBLE = 1e-8, 1e-10
BATCH = 200  # constraints added at a time


def _evenly_sized(rows: Array) -> Array:
    return rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-300)


class _Cone:
    """Few of the constraints ever bind, so they enter the programs only when they are broken."""

    def __init__(self, signed: Array) -> None:
        self.rows = _evenly_sized(signed)
        self._active = np.arange(0, len(signed), len(signed) // BATCH + 1)

    def farthest(self, aim: Array) -> Array:
        tolerances = {
            "primal_feasibility_tolerance": FEASIBLE,
            "dual_feasibility_tolerance": FEASIBLE,
            "presolve": False,
        }
        while True:
            bound = self.rows[self._active]
            solved = linprog(
                -aim / (np.abs(aim).max() or 1), -bound, np.zeros(len(bound)), bounds=(-1, 1), options=tolerances
            )
            if not solved.success:
                raise ValueError(f"the linear program for separation failed: {solved.message}")
            margins = self.rows @ solved.x
            margins[self._active] = 0
            broken = np.flatnonzero(margins < -FEASIBLE)
            if not len(broken):
                return np.asarray(solved.x)
            self._active = np.append(self._active, broken[np.argsort(margins[broken])[:BATCH]])


def separate(x: Array, y: Array, intercept: bool) -> tuple[Array, Array]:
    """Which rows some direction predicts perfectly, and the limit of each estimate: 0 if finite, else infinite."""
    p, n = x.shape
    centers = np.quantile(x, 0.5, axis=1, method="lower") * (np.arange(p) > 0) * intercept
    deviations = np.abs(x - centers[:, None])
    spreads = np.array([np.median(row[row > 0]) if row.any() else 1 for row in deviations])
    signed = (x.T - centers) / spreads * (2 * y - 1)[:, None]
    # A term that occurs only beside a far value would vanish when its rows are brought to one size.
    shares = np.abs(_evenly_sized(signed)).max(axis=0).clip(1e-300)
    cone, spreads = _Cone(signed / shares), spreads * shares
    predicted, interior = np.zeros(n, bool), np.zeros(p)
    while not predicted.all():
        direction = cone.farthest(cone.rows[~predicted].sum(axis=0))
        found = cone.rows @ direction > POSITIVE
        if not (found & ~predicted).any():
            break
        predicted, interior = predicted | found, interior + direction
    limits = np.zeros(p)
    if not predicted.any():
        return predicted, limits
    for term in reversed(range(p)):
        aim = np.eye(p)[term] / spreads - (centers / spreads * (limits != 0) if term == 0 else 0)
        aim /= np.abs(aim).max()
        for sign in (1, -1) if aim @ interior >= 0 else (-1, 1):
            if sign * aim @ interior > POSITIVE or sign * aim @ cone.farthest(sign * aim) > POSITIVE:
                limits[term] = sign * np.inf
                break
    return predicted, limits


class Verdicts(NamedTuple):
    predicted: Array  # by row: whether it is predicted perfectly
    limits: Array  # by group and term: 0 for a finite estimate, else its infinity; NaN without a verdict
    kinds: Array  # by group: "none", "quasi-complete" or "complete"; None without a verdict


def examine(design: Design, present: Array, wanted: Array, overlapping: Array | None = None) -> Verdicts:
    """Of the `present` terms, in the groups that are `wanted`. Those known to be `overlapping` need no program."""
    predicted, limits = np.zeros(len(design.y), bool), np.full((len(wanted), len(design.terms)), np.nan)
    kinds = np.full(len(wanted), None, object)
    if overlapping is not None:
        limits[overlapping], kinds[overlapping], wanted = 0, "none", wanted & ~overlapping
    for group in np.flatnonzero(wanted).tolist():
        rows, outcomes, _ = design.outcomes(group)
        found, limits[group, present[group]] = separate(design.x[:, rows][present[group]], outcomes, design.intercept)
        predicted[rows] = found
        kinds[group] = "complete" if found.all() else "quasi-complete" if found.any() else "none"
    limits[~present] = np.nan
    return Verdicts(predicted, limits, kinds)
