"""The ROUT method (Motulsky and Brown 2006): a robust fit, a test for outliers, and least squares on the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from .._engine.statistic import Array
from .._fitting.estimates import Estimates
from .._fitting.kernels.outputs import FITTED, Head
from ..losses import Loss
from .curve import Curve
from .descent import Descent, Points, descend, sample_rows
from .growing_scatter import Spread, likeliest_spread, may_grow
from .starts import Start, leaves_a_pattern, other_starts

ONE_SIGMA = 0.6827
TESTED_SHARE = 0.3  # of the rows, the farthest; no more can be outliers
MAX_ROUNDS = 50
NOISE = 1e-9  # of the data's range: the optimiser resolves no smaller residual
SAMPLE = 2000  # rows
REWEIGHTINGS = 2
MANY_OUTLIERS = 0.15  # the share from which a guessed start is doubted
MATTERS = 2.0  # the ratio of the largest scatter to the smallest from which rows are weighted
CLEARLY_BETTER = 0.8  # the ratio of scales at which another start's fit replaces the first


class RobustFit(NamedTuple):
    found: Descent
    scale: float
    rounds: int
    residuals: Array
    flags: Array


class Findings(NamedTuple):
    flags: Array
    weights: Array
    spread: Spread


def _quantile(values: Array, share: float) -> float:
    """NumPy's default quantile, without its overhead."""
    below, fraction = divmod(share * (len(values) - 1), 1)
    parted = np.partition(values, int(below))
    low, high = parted[int(below)], parted[int(below) + 1 :].min()
    return float(low + fraction * (high - low))


def _discoveries(sizes: Array, degrees: int, q: float) -> Array:
    """The outliers among residuals in robust scales, at false discovery rate q."""
    n, flags = len(sizes), np.zeros(len(sizes), bool)
    far = np.flatnonzero(sizes > -stdtrit(degrees, q / 2))  # nothing nearer can pass
    tested = far[np.argsort(-sizes[far], kind="stable")][: min(int(np.ceil(TESTED_SHARE * n)), degrees - 1)]
    passes = 2 * stdtr(degrees, -sizes[tested]) < q * np.arange(1, len(tested) + 1) / n
    flags[tested[: np.flatnonzero(passes).max(initial=-1) + 1]] = True
    return flags


def _inverse_information(slopes: Array) -> Array:
    """inverse(JJ'), for a J with a row for each parameter; NaN if the data do not determine them."""
    norms, unknown = np.linalg.norm(slopes, axis=1), np.full((len(slopes),) * 2, np.nan)
    if not (np.isfinite(norms).all() and norms.all()):
        return unknown
    _, singular, right = np.linalg.svd(slopes.T / norms, full_matrices=False)
    return (right.T / singular**2) @ right / np.outer(norms, norms) if singular[-1] > 1e-9 else unknown


@dataclass(frozen=True)
class Rout:
    curve: Curve
    start: Start
    loss: Loss
    q: float
    learns_scatter: bool

    def _robust_fit(self, points: Points, found: Descent, noise: float) -> RobustFit:
        """Descents at a fixed scale alternate with new scales, until that settles."""
        n, p = len(points.y), len(found.params)
        residuals, last, rounds = points.residuals(self.curve, found.params), np.inf, 1
        while True:
            scale = max(_quantile(np.abs(residuals), ONE_SIGMA) * n / (n - p), noise)
            if abs(scale - last) < 0.01 * scale or rounds == MAX_ROUNDS:
                return RobustFit(
                    found, scale, rounds, residuals, _discoveries(np.abs(residuals) / scale, n - p, self.q)
                )
            found, last, rounds = descend(self.curve, points, found, scale, self.loss), scale, rounds + 1
            residuals = points.residuals(self.curve, found.params)

    def _best_robust_fit(self, points: Points, noise: float) -> RobustFit:
        """Starting values that the caller left open are only a guess, so a poor fit tries others."""

        def is_poor(fit: RobustFit) -> bool:
            is_flat = np.ptp(points.y - fit.residuals) < fit.scale
            is_doubtful = is_flat or fit.flags.mean() > MANY_OUTLIERS or leaves_a_pattern(points.x, fit.residuals)
            return fit.scale > noise and bool(is_doubtful)

        best = self._robust_fit(points, Descent(self.start.params), noise)
        if self.start.is_open.any() and is_poor(best):
            for params in other_starts(self.curve, points, self.start):
                try:
                    other = self._robust_fit(points, Descent(params), noise)
                except ArithmeticError, ValueError:  # the function refuses values that the caller never asked for
                    continue
                best = other if other.scale < CLEARLY_BETTER * best.scale else best
                if not is_poor(best):
                    break
        return best

    def _first_fit(self, points: Points, noise: float) -> RobustFit:
        """Of many rows, a sample covers most of the way."""
        residuals = points.residuals(self.curve, self.start.params)
        if not np.isfinite(residuals).all():
            row = np.flatnonzero(~np.isfinite(residuals))[0]
            raise ValueError(
                f"the model function returns NaN or infinity at x = {points.x[:, row].squeeze()} with the starting "
                f"values {dict(zip(self.curve.names, self.start.params.tolist(), strict=True))}; change p0 or bounds"
            )
        if len(points.y) > 2 * SAMPLE:
            found = self._best_robust_fit(points.take(sample_rows(len(points.y), SAMPLE)), noise).found
            if np.isfinite(self.curve(points.x, found.params)).all():
                return self._robust_fit(points, found, noise)
        return self._best_robust_fit(points, noise)

    def _with_spread(self, points: Points, first: RobustFit, noise: float) -> tuple[Points, RobustFit, Spread]:
        """Weight the rows by their scatter, if that clearly grows with the signal."""
        fit, fitted, judged = first, points.y - first.residuals, sample_rows(len(points.y), SAMPLE)
        unchanged = points, first, Spread()
        if first.scale <= noise or not may_grow(fitted[judged], first.residuals[judged]):
            return unchanged
        for _ in range(REWEIGHTINGS):
            spread, is_evident = likeliest_spread(points.y[judged], fitted[judged])
            spread = spread.normalised(fitted)
            weighted = points._replace(roots=1 / spread.at(fitted))
            if not (is_evident and weighted.roots.max() > MATTERS * weighted.roots.min()):
                return unchanged
            fit = self._robust_fit(weighted, fit.found, noise)
            fitted = self.curve(points.x, fit.found.params)
        return (weighted, fit, spread) if fit.scale > noise else unchanged

    def _refit(self, points: Points, robust: RobustFit, noise: float, out: Estimates) -> None:
        kept = points.take(np.flatnonzero(~robust.flags))
        found = descend(self.curve, kept, robust.found, robust.scale, None)
        degrees = len(kept.y) - len(found.params)
        squares = np.sum((kept.residuals(self.curve, found.params) / robust.scale) ** 2)
        scale = robust.scale * np.sqrt(squares / degrees)
        is_exact = not scale > noise
        head = Head(
            status=FITTED, nobs=len(kept.y), scale=0.0 if is_exact else scale, weight_scale=np.nan,
            initial_scale=robust.scale, noise=10 * noise, y_center=0.0, objective=squares * robust.scale * robust.scale,
            iterations=robust.rounds, converged=found.converged, penalty=np.nan,
        )  # fmt: skip
        out.set_head(head)
        sizes = found.natural_sizes(self.curve, kept.x, scale)
        out.centers[:], out.coef[:], out.units[:], out.coef_degrees[:] = 0, found.params, sizes, degrees
        slopes = self.curve.slopes(kept.x, found.params, sizes) * sizes[:, None] / max(scale, noise) * kept.roots
        out.covariance[:] = _inverse_information(slopes)
        if is_exact:  # a fit of some rows then says nothing of its error
            out.covariance[:] *= np.nan if robust.flags.any() else 0

    def fit(self, x: Array, y: Array, weights: Array, out: Estimates) -> Findings:
        """Fill in one group's estimates."""
        points, spread = Points(x, y, np.sqrt(weights / weights.mean())), Spread()
        with np.errstate(all="ignore"):
            noise = NOISE * (_quantile(y, 0.75) - _quantile(y, 0.25) or abs(_quantile(y, 0.5)) or 1)
            robust = self._first_fit(points, noise)
            if self.learns_scatter:
                points, robust, spread = self._with_spread(points, robust, noise)
            self._refit(points, robust, noise, out)
        return Findings(robust.flags, points.roots**2, spread)
