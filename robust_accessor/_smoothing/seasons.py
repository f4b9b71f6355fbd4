"""From the options of `anomalies` to each row's season, and to whether it lies in the base period."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from .._engine.segments import Segments
from .._engine.statistic import Array
from .._interface.view import View
from .._settings.checks import listing
from .._time.season_plan import season_keys
from .._time.stamps import DAY, Stamps
from .grid import Clock
from .kernels.climatology import ClimatologyOptions

ANNUAL = ("dayofyear", "month", "quarter")
SHORT_CYCLES = {"dayofweek": (DAY, 7), "hour": (3600, 24)}  # the seconds in one season, and the number of seasons
NO_CYCLE = len(ANNUAL)
LONGEST_FOR_DAYS, LONGEST_FOR_MONTHS = 20, 300  # spacings, in days, that "auto" gives such a cycle
LAST_SHARE = 1 - 1e-6  # of a year, so that adding it to a code never reaches the next


class Seasons(NamedTuple):
    phases: Array  # each row's code, plus the share of its year that has gone by if the cycle is a curve
    options: Array  # a row for each segment
    name: str


def _count_in_segments(flags: Array, segments: Segments) -> Array:
    flagged = np.flatnonzero(flags)
    return np.searchsorted(flagged, segments.stops) - np.searchsorted(flagged, segments.starts)


def _usual_cycles(clock: Clock, segments: Segments, groups: Array) -> Array:
    """For each sorted segment, the place in ANNUAL of the cycle that suits most of its spacings; else NO_CYCLE."""
    if not clock.stamps.has_months:
        return np.full(len(segments), NO_CYCLE)
    times = clock.times
    if segments.order is not None:
        times, groups = times[segments.order], groups[segments.order]
    spacings = np.diff(times)
    counts = (spacings > 0) & (groups[1:] == groups[:-1])
    total, close, within_year = (
        _count_in_segments(counts & (spacings < longest * DAY), segments)
        for longest in (np.inf, LONGEST_FOR_DAYS, LONGEST_FOR_MONTHS)
    )
    by_month = np.where(2 * within_year >= total, ANNUAL.index("month"), NO_CYCLE)
    return np.where(2 * close > total, ANNUAL.index("dayofyear"), by_month)


def _calendar_phases(stamps: Stamps, name: str) -> Array:
    if name == "dayofyear":
        return stamps.spread(np.minimum(stamps.periods(12)[1], LAST_SHARE))
    if name in SHORT_CYCLES:
        seconds, count = SHORT_CYCLES[name]
        return stamps.spread(stamps.clock_periods(seconds) % count)
    months = 1 if name == "month" else 3
    return stamps.spread(stamps.period_numbers(months) % (12 // months))


def _is_calendar(stamps: Stamps, key: Any) -> bool:
    if not isinstance(key, str):
        return False
    return key == "auto" or (key in ANNUAL and stamps.has_months) or (key in SHORT_CYCLES and stamps.kind == "dates")


def _labels(view: View, key: Any) -> pd.Index:
    try:
        return view.labels(key, "season")
    except KeyError as error:
        needs = f"season={key!r} needs dates" if key in (*ANNUAL, *SHORT_CYCLES) else f"unknown season {key!r}"
        valid = f"'auto', None, one or several of {listing([*ANNUAL, *SHORT_CYCLES])} on dates, or labels"
        raise ValueError(f"{needs}; choose {valid}: {error.args[0]}") from None


def _combined(codes: Array, labels: Any) -> Array:
    """A code from 0 for each combination that occurs. NaN where either part is missing."""
    own, names = pd.factorize(labels)
    joint = pd.factorize(codes * len(names) + np.where(own < 0, np.nan, own))[0]
    return np.where(joint < 0, np.nan, joint)


def plan_seasons(view: View, clock: Clock, segments: Segments, season: Any) -> Seasons:
    """With "auto", each of the sorted segments gets the annual cycle that it would get alone."""
    stamps, codes, names, annual = clock.stamps, np.zeros(len(clock.times)), [], []
    for key in season_keys(season):
        if not _is_calendar(stamps, key):
            labels = _labels(view, key)
            codes = _combined(codes, labels)
            names.append("labels" if labels.name is None else str(labels.name))
        elif key in SHORT_CYCLES:
            codes = _combined(codes, _calendar_phases(stamps, key))
            names.append(key)
        else:
            annual.append(key)
    if len(annual) > 1:
        raise ValueError(f"season may name one annual cycle, not {listing(annual)}")
    groups = segments.codes(len(codes))
    if annual == ["auto"]:
        cycles = _usual_cycles(clock, segments, groups)
    else:
        cycles = np.full(len(segments), ANNUAL.index(annual[0]) if annual else NO_CYCLE)
    used = [name for k, name in enumerate(ANNUAL) if k in cycles]
    width = 12 if {"month", "quarter"} & set(used) else 1
    phases, own_cycle = codes * width, np.append(cycles, NO_CYCLE)[groups]
    for name in used:
        phases += np.where(own_cycle == ANNUAL.index(name), _calendar_phases(stamps, name), 0)
    count = int(np.fmax.reduce(phases, initial=0)) + 1
    options = np.array([ClimatologyOptions(count, by_day) for by_day in (False, True)], float)
    by_day = np.append(cycles, NO_CYCLE) == ANNUAL.index("dayofyear")
    return Seasons(phases, options[by_day.astype(int)], ", ".join([*used, *names]) or "none")


def _bound(stamps: Stamps, end: Any) -> Any:
    """On dates, a whole number is a year. On years, so is a text of digits."""
    if stamps.kind == "dates" and isinstance(end, Integral):
        return f"{int(end):04d}"
    return int(end) if stamps.kind == "numbers" and isinstance(end, str) and end.isdigit() else end


def base_rows(stamps: Stamps, base: slice | tuple[Any, Any] | None) -> tuple[Array, str]:
    """1 for each row within the base, whose ends both count, and the stamps at which it begins and ends."""
    if base is None or not len(stamps.labels):
        return np.ones(len(stamps.present)), "whole record"
    ends = (base.start, base.stop) if isinstance(base, slice) and base.step is None else base
    if not isinstance(ends, tuple | list) or len(ends) != 2:
        raise TypeError(f"base must be a slice of time, such as slice('1991', '2020'), not {base!r}")
    order = np.argsort(stamps.positions[stamps.present], kind="stable")
    labels, (first, last) = stamps.labels[order], (_bound(stamps, end) for end in ends)
    index = xr.CFTimeIndex(labels) if labels.dtype == object and stamps.kind == "dates" else labels
    if stamps.counts_years and isinstance(last, Integral):  # the whole of that year
        index = pd.Index(np.floor(labels.to_numpy(float)))
    record = f"the record runs from {labels[0]} to {labels[-1]}"
    try:
        within = index.slice_indexer(first, last)
    except (TypeError, ValueError, KeyError) as error:
        raise ValueError(f"base={base!r} cannot be read as a stretch of the time axis; {record}") from error
    if not len(chosen := labels[within]):
        raise ValueError(f"base={base!r} holds no time of the record; {record}")
    flags = np.zeros(len(order))
    flags[order[within]] = 1
    return stamps.spread(flags), f"{chosen[0]} to {chosen[-1]}".replace(" 00:00:00", "")
