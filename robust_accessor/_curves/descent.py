"""Minimising a loss of a curve's residuals, by SciPy's trust-region methods."""

from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import least_squares, leastsq

from .._engine.statistic import Array
from ..losses import Loss
from .curve import Curve

FARTHEST = 1e100  # scales; squares stay finite
QUADRATIC = 1e-4  # scales, within which every loss is a square
ROBUST_TOLERANCE, FINAL_TOLERANCE = 1e-4, 1e-13
NEARBY = 0.05  # natural sizes, within which those stay valid
OUT_OF_STEPS = 5  # MINPACK's code


def sample_rows(n: int, most: int) -> Array:
    """All rows, or a seeded sample of them in their order."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))


class Points(NamedTuple):
    x: Array  # a row for each predictor
    y: Array
    roots: Array  # of the weights, which have mean 1. Residuals count times these

    def residuals(self, curve: Curve, params: Array) -> Array:
        return (self.y - curve(self.x, params)) * self.roots

    def take(self, rows: Array) -> Points:
        return Points(self.x[:, rows], self.y[rows], self.roots[rows])


class Descent(NamedTuple):
    params: Array
    sizes: Array | None = None  # the parameters' natural sizes, once they are known
    converged: bool = False
    moved: float = np.inf  # how far it has come since they were found, in those sizes

    def natural_sizes(self, curve: Curve, x: Array, scale: float) -> Array:
        if self.sizes is not None and self.moved < NEARBY:
            return self.sizes
        return curve.natural_sizes(x, self.params, scale, self.sizes)


class _OutOfBounds(Exception):
    """A method that knows no bounds has tried to cross one."""


class _Evaluation(NamedTuple):
    place: bytes
    params: Array
    values: Array
    scaled: Array  # the residuals
    misfits: Array


class _Squares:
    """The loss as a sum of squares, of the misfits sign(r) * sqrt(2 rho(r)).

    A place counts in natural sizes, from 1 at the start, and residuals count in scales. So no tolerance depends on
    units or offsets.
    """

    def __init__(
        self, curve: Curve, points: Points, start: Array, sizes: Array, scale: float, loss: Loss | None
    ) -> None:
        self.curve, self.points, self.start, self.sizes, self.loss = curve, points, start, sizes, loss
        self.factors = points.roots / scale
        self.bounds = 1 + (curve.lower - start) / sizes, 1 + (curve.upper - start) / sizes
        self.is_bounded = bool(np.isfinite(self.bounds).any())
        self._last: _Evaluation | None = None
        self._last_slopes: tuple[bytes, Array] | None = None

    def params(self, place: Array) -> Array:
        params = self.start + (place - 1) * self.sizes
        return params.clip(self.curve.lower, self.curve.upper) if self.is_bounded else params

    def _evaluate(self, place: Array) -> _Evaluation:
        """The solvers ask for a place several times in a row."""
        if self._last is None or self._last.place != place.tobytes():
            params = self.params(place)
            values = self.curve(self.points.x, params)
            misfits = scaled = np.fmax(np.fmin((values - self.points.y) * self.factors, FARTHEST), -FARTHEST)
            if self.loss is not None:
                misfits = np.copysign(np.sqrt(2 * self.loss.loss(scaled)), scaled)
                np.copyto(misfits, scaled, where=np.abs(scaled) < QUADRATIC)
                if np.isnan(values).any():  # a bounded loss would put up with that
                    misfits[:] = FARTHEST
            self._last = _Evaluation(place.tobytes(), params, values, scaled, misfits)
        return self._last

    def misfits(self, place: Array) -> Array:
        return self._evaluate(place).misfits.copy()

    def misfits_within_bounds(self, place: Array) -> Array:
        if self.is_bounded and ((place < self.bounds[0]) | (place > self.bounds[1])).any():
            raise _OutOfBounds
        return self.misfits(place)

    def slopes(self, place: Array) -> Array:
        """Of the misfits, a row for each parameter."""
        here = self._evaluate(place)
        if self._last_slopes is None or self._last_slopes[0] != here.place:
            slopes = self.curve.slopes(self.points.x, here.params, self.sizes, here.values if self.loss else None)
            slopes *= self.sizes[:, None]
            slopes *= self.factors
            if self.loss is not None:
                slopes *= np.where(here.misfits == here.scaled, 1, self.loss.gradient(here.scaled) / here.misfits)
            is_finite = np.isfinite(slopes.sum())
            self._last_slopes = here.place, slopes if is_finite else np.nan_to_num(slopes, posinf=0, neginf=0)
        return self._last_slopes[1].copy()


def descend(curve: Curve, points: Points, start: Descent, scale: float, loss: Loss | None) -> Descent:
    """To the nearest minimum of the loss at this scale, or without one, of the sum of squares.

    Levenberg and Marquardt's method (Moré 1978) runs in compiled code. The slower reflective method (Branch, Coleman
    and Li 1999) takes over if that tries to cross a bound.
    """
    sizes = start.natural_sizes(curve, points.x, scale)
    squares, origin = _Squares(curve, points, start.params, sizes, scale, loss), np.ones(len(sizes))
    tolerances = dict.fromkeys(("ftol", "xtol", "gtol"), ROBUST_TOLERANCE if loss else FINAL_TOLERANCE)
    try:
        place, *_, code = leastsq(
            squares.misfits_within_bounds, origin, Dfun=squares.slopes, col_deriv=True, full_output=True,
            factor=1.0, diag=np.ones(len(sizes)), **tolerances,
        )  # fmt: skip
        converged = code != OUT_OF_STEPS
    except _OutOfBounds:
        found = least_squares(squares.misfits, origin, lambda at: squares.slopes(at).T, squares.bounds, **tolerances)
        place, converged = found.x, bool(found.success)
    moved = np.abs(place - 1).max() + (start.moved if sizes is start.sizes else 0)
    return Descent(squares.params(place), sizes, converged, moved)
