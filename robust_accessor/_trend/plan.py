"""From the options of a trend to the covariates and options of its kernel."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
import pandas as pd

from .._engine.segments import Segments
from .._engine.statistic import Array
from .._interface.view import View
from .._numerics.records import flatten
from .._settings.checks import choice, flag, number, whole_number
from .._time.axes import FEWEST_TIMES, read_axis
from .._time.season_plan import NO_SEASONS, Aggregate, SeasonPlan, inspect_axis, plan_seasons
from .._time.stamps import Per, Stamps, TimeUnit, is_time
from .kernels.records import COVARIATE, METHODS, NUMBERS, ROW_ORDER, TESTS, TIMES, TrendOptions

Method = Literal["theilsen", "siegel", "ols", "huber", "bisquare"]
Serial = Literal["ar1", "hamed_rao", "yue_wang", "prewhiten", "trend_free_prewhiten", "hirsch_slack"] | None


@dataclass(frozen=True)
class TrendPlan:
    covariates: list[Array]
    segments: Segments
    options: TrendOptions  # its origin and min_count may hold a number for each segment: see `by_segment`
    unit: TimeUnit
    origin: str  # where the intercept lies
    attrs: dict[str, str | float]


def check_combination(method: str, serial: Serial, season: Any, exact: bool, lag: int | None) -> str | None:
    """The test that the options ask for, if they have a meaning together."""
    choice("method", method, METHODS)
    choice("serial", serial, TESTS[:-1])
    if lag is not None and serial not in ("hamed_rao", "yue_wang"):
        raise ValueError(f"lag= belongs to serial='hamed_rao' and 'yue_wang', not to serial={serial!r}")
    if flag("exact", exact) and serial not in (None, "ar1"):
        raise ValueError(f"exact=True assumes independent values and cannot be combined with serial={serial!r}")
    if serial == "hirsch_slack" and season is None:
        raise ValueError("serial='hirsch_slack' corrects for correlation between seasons, but season is None")
    if method in METHODS[2:] and (exact or serial in TESTS[4:]):
        asked = "exact=True" if exact else f"serial={serial!r}"
        raise ValueError(f"{asked} belongs to the Mann-Kendall test, which method={method!r} does not use")
    return "exact" if exact else serial


def trend_options(
    level: float,
    seasons: SeasonPlan = NO_SEASONS,
    origins: Any = 0,
    needed: Any = 3,
    stretch: float = 1,
    method: str = "theilsen",
    test: str | None = None,
    lag: int | None = None,
    axis: int = NUMBERS,
    relative: bool = False,
) -> TrendOptions:
    return TrendOptions(
        seasons=seasons.options,
        axis=axis,
        method=METHODS.index(method),
        test=TESTS.index(test),
        allows_for_rounding=test == "ar1",
        lag=math.inf if lag is None else whole_number("lag", lag),
        critical=-NormalDist().inv_cdf((1 - number("level", level, 0, 1)) / 2),
        min_count=needed,
        origin=origins,
        stretch=stretch,
        relative=flag("relative", relative),
    )


def by_segment(options: tuple[object, ...]) -> Array:
    """A record of options as the engine takes it: with a row for each segment, if some fields hold arrays."""
    numbers = flatten(options)
    if not any(isinstance(each, np.ndarray) for each in numbers):
        return np.array(numbers, float)
    table = np.stack(np.broadcast_arrays(*(np.asarray(each, float) for each in numbers)), axis=-1)
    return table[0] if table.shape[:-1] == (1,) else table


def _elapsed_in_order(stamps: Stamps, unit: TimeUnit, segments: Segments) -> tuple[Array, Any, Segments]:
    """x for every row, the x of each segment's intercept, and the segments in order of x."""
    elapsed, origin = stamps.elapsed(unit)
    ordered = segments.sorted_by(elapsed)
    if stamps.kind == "numbers" or not len(stamps.labels) or segments.is_whole(len(elapsed)):
        return elapsed, origin, ordered
    if segments.windows:
        return elapsed, inspect_axis(elapsed, ordered)["origin"], ordered
    # Each group counts from its own first stamp, which gives it the bits that its rows would give alone.
    rows, filled = ordered.rows(len(elapsed)), ordered.sizes > 0
    firsts = np.arange(len(elapsed))
    firsts[rows[: ordered.end]] = np.repeat(rows[ordered.starts[filled]], ordered.sizes[filled])
    place_among_present = np.cumsum(stamps.present) - 1
    return stamps.elapsed(unit, place_among_present[firsts[stamps.present]])[0], 0.0, ordered


def _row_times(clock: pd.Index | None, length: int) -> tuple[Array, int]:
    """Each row's time and the kind of axis that this makes x, if x itself is not time."""
    if clock is None or clock.nunique() < FEWEST_TIMES:
        return np.arange(length, dtype=float), ROW_ORDER
    times = Stamps(clock).positions
    return np.where(np.isfinite(times), times, np.finfo(float).max), COVARIATE  # a slope needs no time


def _by_station(segments: Segments, stations: Array | None, elapsed: Array) -> Segments:
    if stations is None:
        return segments
    groups = np.zeros(len(stations)) if segments.windows else segments.codes(len(stations))
    codes, names = pd.factorize(groups * (np.fmax.reduce(stations, initial=0) + 1) + stations, use_na_sentinel=False)
    return Segments.of_codes(codes, len(names)).sorted_by(elapsed)


def plan_trend(
    view: View,
    x: Any,
    *,
    method: str = "theilsen",
    per: Per = None,
    season: Any,
    aggregate: Aggregate = "auto",
    min_count: float = 3,
    level: float = 0.95,
    test: str | None = None,
    lag: int | None = None,
    relative: bool = False,
    follows_x: bool = False,
    stations: Array | None = None,
) -> TrendPlan:
    """`follows_x` says that the memory lies along x, even where x is not time.

    With `stations`, a code for each row, the seasons suit the stamps of each station alone.
    """
    stamps = read_axis(view, x, per)
    unit = stamps.unit(per)
    elapsed, origins, segments = _elapsed_in_order(stamps, unit, view.segments)
    seasons = plan_seasons(view, stamps, elapsed, _by_station(segments, stations, elapsed), season, aggregate)
    if test == "hirsch_slack" and seasons.attrs["season"] == "none" and len(elapsed):
        raise ValueError("serial='hirsch_slack' needs seasons, and season='auto' found none on this axis")
    covariates = [elapsed, *seasons.covariates]
    axis = TIMES if stamps.counts_years or is_time(stamps.all) else NUMBERS
    if test == "ar1" and axis == NUMBERS and x is not None and not follows_x:
        times, axis = _row_times(view.clock(), len(elapsed))
        covariates.append(times)

    share = number("min_count", min_count, closed="[")
    needed = np.ceil(share * segments.sizes - 1e-9) if share < 1 else share
    options = trend_options(level, seasons, origins, needed, unit.stretch, method, test, lag, axis, relative)
    is_shared = len(segments) == 1 or stamps.kind == "numbers"
    origin = stamps.origin if is_shared else "the first stamp of each group or window"
    attrs: dict[str, str | float] = {"method": method, "per": unit.name, **seasons.attrs, "serial": test or "none"}
    if relative:
        attrs["relative_to"] = "the level at the middle of the record"
    return TrendPlan(covariates, segments, options, unit, origin, attrs)
