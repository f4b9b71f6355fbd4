"""The confidence interval of a summary of independent values."""

import math
from dataclasses import replace
from typing import Any

from .._engine.resampling import Bootstrap
from .._engine.statistic import COUNT, Field, Statistic
from .._interface.levels import is_level
from .._settings.checks import checked_seed, number, whole_number
from .by_name import Request, request_of
from .interval_bootstrap import CORRECTIONS, Correction, Ends, critical_value
from .kernels.intervals import Interval, MedianOptions, TrimmedOptions, median_interval, trimmed_mean_interval
from .kernels.records import Trimming

MOST_RESAMPLES = 10**6
MOST_TRIMMED = 0.25  # beyond this share, the formula for a trimmed mean gives intervals that are too short


def _fields(summary: Field) -> tuple[Field, ...]:
    """Each is a level or a difference as the summary is, whatever its own name suggests."""
    return (*(replace(summary, name=name, is_level=is_level(summary)) for name in Interval._fields), COUNT)


def _by_formula(summary: str, request: Request, level: float) -> Statistic | None:
    if request.weights:
        return None
    fields = _fields(request.statistic.fields[0])
    attrs: dict[str, str | float] = {"summary": summary, "level": level}
    if summary == "median":
        return Statistic(median_interval, fields, MedianOptions(level), attrs=attrs | {"method": "order statistics"})
    shares = request.statistic.options
    if summary == "trimmed_mean" and isinstance(shares, Trimming) and max(shares) <= MOST_TRIMMED:
        options = TrimmedOptions(shares, critical_value(level))
        return Statistic(trimmed_mean_interval, fields, options, attrs=attrs | {"method": "winsorized t"})
    return None


def _by_bootstrap(
    summary: str, request: Request, options: dict[str, Any], level: float, resamples: int, seed: int
) -> Statistic:
    needed = math.ceil(2 / (1 - level) - 1e-6)
    if resamples < needed:
        raise ValueError(f"level={level} needs at least {needed:,} resamples, but resamples={resamples}")
    statistic, ends = request.statistic, Ends(CORRECTIONS.get(summary, Correction()), level)
    if not options.get("correct", True):  # the finite-sample factor changes the estimate, but not what it estimates
        statistic, ends = request_of(summary, options | {"correct": True}).statistic, replace(ends, reported=statistic)
    attrs: dict[str, str | float] = {"summary": summary, "level": level, "method": "bootstrap", "resamples": resamples}
    return Bootstrap(statistic, resamples, seed, ends).giving(_fields(statistic.fields[0]), attrs)


def interval_statistic(
    summary: str, request: Request, options: dict[str, Any], level: float, resamples: int, seed: int
) -> Statistic:
    level = number("level", level, 0, 1)
    resamples, seed = whole_number("resamples", resamples, 2, MOST_RESAMPLES), checked_seed(seed)
    return _by_formula(summary, request, level) or _by_bootstrap(summary, request, options, level, resamples, seed)
