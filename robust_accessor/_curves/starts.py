"""The names, bounds and starting values of a curve's parameters."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._engine.statistic import Array
from .._settings.checks import listing
from .curve import Curve
from .descent import Points, sample_rows

PATTERN = 2.5  # standard errors by which a poor fit's residuals change sign too seldom
GUESSES, TRIED = 400, 8
JUDGED_ROWS = 200


class Start(NamedTuple):
    params: Array
    is_open: Array  # by parameter: whether the caller gave no value


def parameter_names(function: Callable[..., Any], p0: Any) -> list[str]:
    """Those after x in the signature, as far as `p0` reaches."""
    after_x = list(inspect.signature(function).parameters.values())
    rest = next((each.name for each in after_x if each.kind is each.VAR_POSITIONAL), None)
    named = [each for each in after_x if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)][1:]
    names = [each.name for each in named]
    count = len(names) if p0 is None or isinstance(p0, Mapping) else np.size(p0)
    required = sum(each.default is each.empty for each in named)
    if count < max(required, 1) or (count > len(names) and rest is None):
        raise ValueError(
            f"p0 must give a value for each parameter after x in the function's signature: {listing(names) or rest}"
        )
    return (names + [f"{rest}{k}" for k in range(count - len(names))])[:count]


def _by_name(given: Mapping[str, Any], names: list[str], default: Any, option: str) -> list[Any]:
    if unknown := [name for name in given if name not in names]:
        raise ValueError(f"{option} names the unknown parameter {unknown[0]!r}; choose from {listing(names)}")
    return [given.get(name, default) for name in names]


def checked_bounds(names: list[str], bounds: Any) -> tuple[Array, Array]:
    if isinstance(bounds, Mapping):
        bounds = np.transpose(_by_name(bounds, names, (-np.inf, np.inf), "bounds"))
    sides = (bounds.lb, bounds.ub) if hasattr(bounds, "lb") else bounds
    if len(sides) != 2 or any(np.size(side) not in (1, len(names)) for side in sides):
        raise ValueError(f"bounds must be (lower, upper), each a number or one for each of {listing(names)}")
    lower, upper = (np.broadcast_to(np.asarray(side, float), len(names)) for side in sides)
    return lower, upper


def _default_start(low: float, high: float) -> float:
    """As in SciPy: midway between two bounds, a unit inside one, or else 1."""
    if low > -np.inf:
        return (low + high) / 2 if high < np.inf else low + 1
    return high - 1 if high < np.inf else 1.0


def checked_start(curve: Curve, p0: Any) -> Start:
    if p0 is None or isinstance(p0, Mapping):
        p0 = _by_name(p0 or {}, curve.names, np.nan, "p0")
    given = np.array(p0, float, ndmin=1)
    params = np.where(np.isnan(given), list(map(_default_start, curve.lower, curve.upper, strict=True)), given)
    for name, low, value, high in zip(curve.names, curve.lower, params, curve.upper, strict=True):
        if not (low <= value <= high and low < high and np.isfinite(value)):
            raise ValueError(
                f"{name!r} starts at {value:g}, which must be finite and within its bounds, {low:g} < {high:g}"
            )
    return Start(params, np.isnan(given))


def leaves_a_pattern(x: Array, residuals: Array) -> bool:
    """Whether residuals change sign too seldom along some predictor: a runs test."""
    pairs = len(residuals) - 1
    is_above = residuals[np.argsort(x, axis=1, kind="stable")] > 0
    changes = (is_above[:, 1:] != is_above[:, :-1]).sum(axis=1).min()
    return bool(pairs - 2 * changes > min(PATTERN * np.sqrt(pairs), pairs / 2))


def _guesses(points: Points, shape: tuple[int, int]) -> Array:
    """Parameters tend to be a level of y, a position or width along x, a rate along x, a slope, or near 1."""
    rng = np.random.default_rng(0)
    x = np.take_along_axis(points.x, rng.integers(len(points.y), size=(len(points.x), shape[0])), 1)
    which = rng.integers(len(x), size=shape)
    widths = np.ptp(points.x, axis=1)[which] * 10 ** rng.uniform(-1.5, 0.3, shape)
    signs, levels = rng.choice([1, 1, -1], shape), np.quantile(points.y, [0.02, 0.5, 0.98])
    kinds = [rng.choice(levels, shape), x[which, rng.integers(shape[0], size=shape)], widths, signs / widths]
    kinds += [signs * np.ptp(levels) / widths, signs * 1.0]
    return np.choose(rng.integers(len(kinds), size=shape), kinds)


def other_starts(curve: Curve, points: Points, start: Start) -> Array:
    """The most promising of many seeded guesses at the values that the caller left open."""
    few = points.take(sample_rows(len(points.y), JUDGED_ROWS))
    guesses = np.where(start.is_open, _guesses(points, (GUESSES, len(start.params))), start.params)
    guesses = np.unique(guesses.clip(curve.lower, curve.upper), axis=0)

    def misfit(params: Array) -> float:
        """What is left once the curve is stretched and shifted onto the data, which a descent does with ease."""
        try:
            values = curve(few.x, params)
        except ArithmeticError, ValueError:
            return np.nan
        unexplained = 1 - np.corrcoef(values, few.y)[0, 1] ** 2
        return float(unexplained * np.abs(few.y - values).mean())

    misfits = np.array(list(map(misfit, guesses)))
    best = np.argsort(misfits, kind="stable")[:TRIED]
    return guesses[best[np.isfinite(misfits[best])]]
