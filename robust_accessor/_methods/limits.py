"""The statistics that set limits for outliers, and the rules that apply limits to values."""

import math
from numbers import Real
from typing import Any, Literal

import numpy as np

from .._engine import long_sorting
from .._engine.checks import choice, flag, number, whole_number
from .._engine.statistic import Array, Field, Rule, Statistic, field_itself

Center = Literal["median", "mean"]
Scale = Literal["mad", "std"]
Shares = float | tuple[float, float]

LIMITS = tuple(map(Field, ("low", "high", "lower_center", "upper_center", "lower_scale", "upper_scale")))

CLIPPING = {
    "sigma": """float
    The distance of the limits from the centre, in scales.""",
    "lower": """float, optional
    Replaces `sigma` below the centre.""",
    "upper": """float, optional
    Replaces `sigma` above the centre.""",
    "center": """{"median", "mean"}
    The centre.""",
    "scale": """{"mad", "std"}
    The normal-consistent MAD, or the standard deviation with divisor n.""",
    "max_iter": """int, optional
    The most passes. By default clipping goes on until nothing more goes.""",
    "correct": """bool
    Widen MAD-based limits in small samples, and keep tied values from shrinking the scale.
    False gives the literal rule of astropy and MATLAB.""",
}


def tail_shares(share: Any) -> tuple[float, float]:
    if isinstance(share, Real):
        return (number("the share of each tail", share, 0, 0.5, closed="["),) * 2
    if isinstance(share, str) or np.shape(share) != (2,):
        raise TypeError(f"give the share of each tail or a (low, high) pair, not {share!r}")
    low, high = (number("the share of a tail", part, 0, 1, closed="[") for part in share)
    if low + high >= 1:
        raise ValueError(f"the shares {share!r} leave nothing between the tails")
    return low, high


def clip_options(
    sigma: float,
    lower: float | None = None,
    upper: float | None = None,
    *,
    center: Center = "median",
    scale: Scale = "mad",
    max_iter: int | None = 1,
    correct: bool = True,
    small_sample: bool = True,
    min_scale: float = 0,
) -> list[float]:
    """The options of the clipping kernels, in their order."""
    sigma = number("sigma", sigma, closed="]")
    return [
        sigma if lower is None else number("lower", lower, closed="]"),
        sigma if upper is None else number("upper", upper, closed="]"),
        math.inf if max_iter is None else whole_number("max_iter", max_iter),
        choice("center", center, ("median", "mean")) == "mean",
        choice("scale", scale, ("mad", "std")) == "std",
        flag("correct", correct),
        correct and small_sample,
        number("min_scale", min_scale, closed="["),
    ]


def clip_limits(options: list[float]) -> Statistic:
    return Statistic("clipping.clip_limits", LIMITS, options, shortcut=long_sorting.clip_limits)


def _is_outside(values: Array, low: Array, high: Array) -> Array:
    return (values < low) | (values > high)


def _blank(values: Array, low: Array, high: Array) -> Array:
    return np.where(_is_outside(values, low, high), np.nan, values)


def _despiked(values: Array, despiked: Array) -> Array:
    """Rows outside every group get a single NaN for a field, and stay as they are."""
    return despiked if despiked.ndim else values


def _is_despiked(values: Array, despiked: Array) -> Array:
    return (_despiked(values, despiked) != values) & ~np.isnan(values)


def _pull_in(values: Array, low: Array, high: Array) -> Array:
    """Rows outside every group have NaN for limits, and stay as they are."""
    return np.minimum(np.maximum(values, np.fmax(low, -np.inf)), np.fmin(high, np.inf))


def _score(values: Array, center: Array, scale: Array) -> Array:
    scores = values - center
    if (scale > 0).all():
        scores /= scale
    elif scores.any():
        np.divide(scores, scale, out=scores, where=scores != 0)
    return scores if np.isfinite(center + scale).all() else np.where(np.isinf(values), values, scores)


def _box_score(values: Array, lower: Array, upper: Array, lower_scale: Array, upper_scale: Array) -> Array:
    nearest = np.minimum(np.maximum(values, lower), upper)
    return _score(values, nearest, np.where(values < lower, lower_scale, upper_scale))


BLANK = Rule(_blank, ("low", "high"), "cleaned")
REPLACE = Rule(_despiked, ("despiked",), "cleaned")
PULL_IN = Rule(_pull_in, ("low", "high"), "cleaned", keeps_integers=True)
FLAG_SPIKES = Rule(_is_despiked, ("despiked",), "flags")
FLAG = Rule(_is_outside, ("low", "high"), "flags")
SCORE = Rule(_score, ("lower_center", "lower_scale"), "scores")
BOX_SCORE = Rule(_box_score, tuple(field.name for field in LIMITS[2:]), "scores")
LOW, HIGH = (Rule(field_itself, (side,), "residuals") for side in ("low", "high"))
