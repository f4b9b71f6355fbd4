"""From stamps, which may be irregular or lack some steps, to a regular grid and the period of a cycle on it."""

import datetime
import math
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from .._engine.statistic import Array
from .._settings.checks import choice, whole_number
from .._time.stamps import DAY, JULIAN_YEAR, SECONDS, Duration, Stamps

Period = Literal["auto", "year", "week", "day", "hour"] | int | Duration

MONTH, WEEK = JULIAN_YEAR / 12, 7 * DAY
CYCLES = ("year", "week", "day", "hour")
MODEL_YEARS = {"360_day": 360, "noleap": 365, "365_day": 365, "all_leap": 366, "366_day": 366}  # in days
# The steps, in seconds, that irregular stamps are put on.
USUAL_STEPS = np.array([1, 10, 60, 300, 600, 900, 1800, 3600, 3 * 3600, 6 * 3600, DAY / 2, DAY, WEEK, 2 * WEEK, MONTH])
ENOUGH_CYCLES = 3  # a line through two values of a season leaves no residual
MOSTLY = 0.9  # the share of the spacings that are whole steps on a regular axis
COMMON = 0.2  # and the least share that are one step
ROUNDING = 1e-6  # of a step
MONDAY = 4  # the first, in days from 1970


class Grid(NamedTuple):
    steps: Array  # the number of each stamp's step, from 0
    spacing: float  # in seconds, or in the numbers of the axis
    year: float  # likewise, or NaN


def _commonest(spacings: Array) -> tuple[float, float]:
    """The spacing that occurs most often, and its share."""
    if (spacings == spacings[0]).all():
        return spacings[0], 1.0
    _, first, counts = np.unique(spacings.astype(np.float32), return_index=True, return_counts=True)
    return spacings[first[counts.argmax()]], counts.max() / len(spacings)


def _regular_spacing(spacings: Array) -> float | None:
    spacing, share = _commonest(spacings)
    ratios = spacings / spacing
    is_whole = np.abs(ratios - np.rint(ratios)) < ROUNDING * ratios
    return spacing if share >= COMMON and is_whole.mean() >= MOSTLY else None


def _mean_spacing(spacings: Array) -> float:
    """Of plain numbers that were rounded, or that scatter about a grid."""
    return float(spacings.sum() / np.rint(spacings / np.quantile(spacings, 0.5, method="lower")).sum())


def _nearest_steps(times: Array, spacing: float) -> Array:
    """On the grid that passes closest to the times."""
    counted = (times - times[0]) / spacing
    if (counted == np.rint(counted)).all():
        return counted
    shift = np.angle(np.exp(2j * np.pi * counted[:1000]).sum()) / (2 * np.pi)
    steps = np.rint(counted - shift)
    return steps - steps[0]


class Clock:
    """An axis in the units that a grid may follow: seconds, calendar months or working days."""

    def __init__(self, stamps: Stamps) -> None:
        self.stamps = stamps
        self.is_timed = stamps.kind != "numbers" or stamps.counts_years
        self.times = stamps.positions * (JULIAN_YEAR if stamps.counts_years else 1)
        self.times[np.isinf(self.times)] = np.nan
        self.year = JULIAN_YEAR if self.is_timed else math.nan
        if len(stamps.labels) and (days := MODEL_YEARS.get(getattr(stamps.labels[0], "calendar", ""))):
            self.year = days * DAY

    @cached_property
    def _months(self) -> Array:
        return self.stamps.spread(self.stamps.period_numbers(1))

    @cached_property
    def _days(self) -> Array:
        return self.stamps.spread(self.stamps.clock_periods(DAY))

    def _working_days(self, rows: Array) -> Grid | None:
        """None unless daily stamps leave out every weekend, of which they span one at least."""
        if not isinstance(self.stamps.labels, pd.DatetimeIndex):
            return None
        weeks, weekdays = np.divmod(self._days[rows] - MONDAY, 7)
        steps = 5 * weeks + weekdays
        return Grid(steps - steps[0], WEEK / 5, self.year) if weekdays.max() < 5 and weeks[-1] > weeks[0] else None

    def _by_months(self, rows: Array) -> Grid:
        months = self._months[rows]
        spacings = np.diff(months)
        every = _commonest(spacings[spacings > 0])[0] if spacings.any() else 1
        return Grid(_nearest_steps(months, every), every * self.year / 12, self.year)

    def grid(self, rows: Array) -> Grid:
        """For two or more rows, whose stamps rise."""
        times = self.times[rows]
        spacings = np.diff(times)
        spacing = _regular_spacing(spacings)
        if (
            spacing is None
            and self.is_timed
            and (typical := np.sort(spacings)[len(spacings) // 2]) > USUAL_STEPS[0] / 2
        ):
            spacing = USUAL_STEPS[np.abs(np.log(USUAL_STEPS / typical)).argmin()]
            if spacing == MONTH and self.stamps.has_months:
                return self._by_months(rows)
            spacing = None if spacing == MONTH else spacing
        spacing = spacing or _mean_spacing(spacings)
        if spacing == DAY and (working_days := self._working_days(rows)):
            return working_days
        if spacing > 2 * MONTH and self.stamps.has_months and np.ptp(spacings % spacing):  # years of unequal length
            return self._by_months(rows)
        return Grid(_nearest_steps(times, spacing), spacing, self.year)


def checked_period(period: Period, clock: Clock) -> str | int | pd.Timedelta:
    if isinstance(period, str):
        choice("period", period, ("auto", *CYCLES))
    elif isinstance(period, datetime.timedelta | np.timedelta64):
        period = pd.Timedelta(period)
    else:
        return whole_number("period", period, 2, 2**31)
    if not clock.is_timed and len(clock.times):
        raise ValueError(f"period={period!r} needs dates or durations; give the steps in one cycle, as in period=12")
    return period


def steps_in_period(period: str | int | pd.Timedelta, grid: Grid) -> int:
    """By default a day for finer steps, and else a year. A record too short for it takes an hour or a week."""
    if isinstance(period, int):
        return period
    if isinstance(period, pd.Timedelta):
        return round(period.total_seconds() / grid.spacing)
    steps = {name: round(SECONDS.get(name, grid.year) / grid.spacing) for name in CYCLES}
    if period != "auto":
        return steps[period]
    fitting = [name for name in CYCLES if ENOUGH_CYCLES * steps[name] <= grid.steps[-1] + 1]
    if grid.spacing < DAY:
        return steps["hour" if grid.spacing <= 60 and "day" not in fitting else "day"]
    return steps["week" if grid.spacing < 2 * DAY and "year" not in fitting else "year"]
