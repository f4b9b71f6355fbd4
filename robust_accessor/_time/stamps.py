"""Reading a time axis: numbers, durations, or dates in any unit, zone or calendar."""

import datetime
import re
import sys
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from .._engine.statistic import Array
from .._settings.checks import choice

DAY = 86400
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
YEARS = {"year": 1, "decade": 10, "century": 100}
# CF forbids scale factors such as "10 year", and UDUNITS knows no decade, but both accept prefixes.
YEAR_UNITS = {"year": "year", "decade": "dekayear", "century": "hectoyear"}
DURATION_UNITS = {length: name for name, length in SECONDS.items()} | {1e-6: "us", 1e-3: "ms", 14 * DAY: "fortnight"}
JULIAN_YEAR = 365.25 * DAY  # for axes without a calendar
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")
TIME_NAMES = ("time", "date", "year")
MONTH_SLACK = 0.1  # of a month: the first of March is 0.162 of a year, and files round 1/12 to 0.08
MAX_YEARS = 1_000_000
DATE_TEXT = re.compile(
    r"""\s*( \d{4}[-/]\d\d? | \d\d?[-/.]\d\d?[-/.]\d\d | \d{4}\.\d\d?\.\d | \d\d?/\d{4} | \d{4}-?[MQW]\d | \d{4}年
    | (19|20)\d\d[_\ ][MQW]\d\d?$ | Q[1-4][-/\ ]?(19|20)\d\d$ | \d\d?:\d\d
    | (19|20)\d\d _? (0[1-9]|1[0-2]) ( $ | _? (0[1-9]|[12]\d|3[01]) (T | [_\ ]?(\d\d:?){0,3}$) )
    | (\w+,?\ )? (\d\d?\w{0,2}[-.\ ]*)? (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) [a-z]* [-.,\ ]* \d )""",
    re.IGNORECASE | re.VERBOSE,
)

Duration = datetime.timedelta | np.timedelta64
Per = Literal["second", "minute", "hour", "day", "week", "year", "decade", "century"] | Duration | None
Kind = Literal["numbers", "durations", "dates", "text dates", "other"]


def _plain(labels: pd.Index) -> pd.Index:
    return pd.Index(np.asarray(labels), name=labels.name) if isinstance(labels, pd.CategoricalIndex) else labels


def is_year(name: Hashable) -> bool:
    """Whether numbers under this name count as years."""
    return str(name).lower() == "year"


def is_time(labels: pd.Index) -> bool:
    """Whether labels put rows in order of time: dates, durations, or numbers under a name that says so."""
    kind = kind_of(labels)
    return kind in ("dates", "durations") or (kind == "numbers" and str(labels.name).lower() in TIME_NAMES)


def kind_of(labels: pd.Index) -> Kind:
    labels = _plain(labels)
    if labels.dtype.kind in "iuf":
        return "numbers"
    if labels.dtype.kind in "Mm" or isinstance(labels, pd.PeriodIndex):
        return "durations" if labels.dtype.kind == "m" else "dates"
    present = labels[labels.notna()] if not isinstance(labels, pd.MultiIndex) else labels
    inferred = infer_dtype(present)
    if inferred in NUMBERS:
        return "numbers"
    if inferred in ("date", "datetime", "datetime64", "period") or _is_cftime(present):
        return "dates"
    sample = present[:50]
    if 2 * sum(isinstance(label, str) and bool(DATE_TEXT.match(label)) for label in sample) > len(sample):
        return "text dates"
    return "durations" if inferred.startswith("timedelta") else "other"


def _is_cftime(labels: pd.Index) -> bool:
    model_date = getattr(sys.modules.get("cftime"), "datetime", ())
    return labels.dtype == object and len(labels) > 0 and isinstance(labels[0], model_date)


@dataclass(frozen=True)
class TimeUnit:
    """The unit of slopes. A slope per unit of x, times `stretch`, is a slope per this unit."""

    name: str
    udunits: str | None
    stretch: float = 1


class Stamps:
    """The stamps of an axis. Arrays cover the stamps that are `present`, until `spread` over all rows."""

    def __init__(self, labels: pd.Index, *, counts_years: bool = False) -> None:
        self.name, self.kind, self.all = labels.name, kind_of(labels), labels
        where = "the index" if self.name is None else repr(self.name)
        if self.kind in ("text dates", "other"):
            example = next(iter(labels), None)
            what = (
                "dates as text" if self.kind == "text dates" else "text" if isinstance(example, str) else labels.dtype
            )
            raise TypeError(
                f"{where} holds {what}, such as {example!r}, and cannot serve as a time axis: convert it with "
                "pd.to_datetime or pd.to_numeric, or name another axis with x="
            )
        self.present = np.asarray(labels.notna())
        labels = _plain(labels if self.present.all() else labels[self.present])
        if self.kind == "durations":
            labels = pd.TimedeltaIndex(labels.to_numpy())
        elif self.kind == "dates" and not _is_cftime(labels) and not isinstance(labels, pd.DatetimeIndex):
            labels = _to_datetimes(labels)
        self.labels = labels
        self.counts_years = self.kind == "numbers" and (counts_years or is_year(self.name))

    @cached_property
    def has_months(self) -> bool:
        """Whether the stamps can be put into calendar months: dates, or years with a fraction."""
        if not self.counts_years or self.labels.dtype.kind in "iu":
            return self.kind == "dates"
        years = self.labels.to_numpy(float)
        return bool(np.isfinite(years).all() and (years != np.floor(years)).any())

    def spread(self, values: Array) -> Array:
        if len(values) == len(self.present):
            return values.astype(float, copy=False)
        full = np.full(len(self.present), np.nan)
        full[self.present] = values
        return full

    @cached_property
    def ticks(self) -> tuple[Array, int]:
        """Whole numbers that rise with time, and how many make a second."""
        if _is_cftime(self.labels):
            epoch = _model_month(self.labels[0], 12 * 1970)
            ticks = np.array([stamp - epoch for stamp in self.labels], "m8[us]")
            return ticks.view(np.int64), TICKS_PER_SECOND["us"]
        naive = self.labels.tz_convert(None) if getattr(self.labels, "tz", None) else self.labels
        return naive.to_numpy().view(np.int64), TICKS_PER_SECOND[self.labels.unit]

    @cached_property
    def _whole_seconds(self) -> tuple[Array, Array]:
        """And the ticks that are left. NumPy's `divmod` would take five times as long."""
        ticks, rate = self.ticks
        whole = ticks // rate
        return whole, ticks - whole * rate

    def seconds_since(self, seconds: Array, ticks: Array | int = 0) -> Array:
        """Whole seconds are subtracted first: nanoseconds overflow after 292 years."""
        whole, part = self._whole_seconds
        return (whole - seconds) + (part - ticks) / self.ticks[1]

    @cached_property
    def _years(self) -> list[int]:
        """The first and the last."""
        return [_plain_year(self.labels[pick(self.ticks[0])]) for pick in (np.argmin, np.argmax)]

    def month_starts(self, every: int) -> Array:
        """The second at which every so-many-th month begins, for whole years that cover the stamps."""
        first, last = self._years
        if last - first > MAX_YEARS:
            raise ValueError(f"dates may span {MAX_YEARS:,} years, not {last - first:,}; give the time as numbers")
        months = np.arange(12 * first, 12 * (last + 1) + 1, every)
        if _is_cftime(self.labels):
            dates = [_model_month(self.labels[0], month) for month in months.tolist()]
            return Stamps(pd.Index(dates, dtype=object)).ticks[0] // TICKS_PER_SECOND["us"]
        starts = (months - 12 * 1970).astype("M8[M]").astype("M8[s]")
        if (zone := self.labels.tz) is not None:
            local = pd.DatetimeIndex(starts).tz_localize(zone, np.ones(len(starts), bool), nonexistent="shift_forward")
            starts = local.tz_convert(None).to_numpy()
        return starts.view(np.int64)

    def periods(self, months: int) -> tuple[Array, Array]:
        """The number of each stamp's month, quarter or year, from a 1 January; and the share of it gone by."""
        if not len(self.labels):
            return np.empty(0, int), np.empty(0)
        if self.counts_years:
            years = self.labels.to_numpy(float)
            index, share = np.divmod(12 * (years - (np.floor(years.min()) - 1)) + MONTH_SLACK, months)
            return index, share / months
        starts = self.month_starts(months)
        index = self._period_among(starts)
        return index, self.seconds_since(starts[index]) / np.diff(starts)[index]

    def period_numbers(self, months: int) -> Array:
        """The numbers of `periods` alone, which take half the time."""
        if self.counts_years or not len(self.labels):
            return self.periods(months)[0]
        return self._period_among(self.month_starts(months))

    def _period_among(self, starts: Array) -> Array:
        return np.searchsorted(starts, self._whole_seconds[0], side="right") - 1

    def clock_periods(self, seconds: int) -> Array:
        """The number of each stamp's day or hour, on the local clock."""
        ticks, rate = Stamps(self.labels.tz_localize(None)).ticks if getattr(self.labels, "tz", None) else self.ticks
        return ticks // (rate * seconds)

    def unit(self, per: Per) -> TimeUnit:
        if self.kind == "numbers" and not self.counts_years:
            if per is not None:
                where = "the axis" if self.name is None else repr(self.name)
                cure = "if they are years, name it 'year'"
                raise ValueError(f"per={per!r} needs dates, but {where} holds plain numbers; {cure}")
            return TimeUnit("unit", None)
        if isinstance(per, datetime.timedelta | np.timedelta64):
            seconds = pd.Timedelta(per) / pd.Timedelta(seconds=1)
            if not seconds > 0:
                raise ValueError(f"per must be a positive duration, not {per!r}")
            name, udunits = str(pd.Timedelta(per)), DURATION_UNITS.get(seconds, f"({seconds:.15g} s)")
        else:
            name = udunits = choice("per", "year" if per is None else per, [*SECONDS, *YEARS])
            if name in YEARS:
                return TimeUnit(name, YEAR_UNITS[name], YEARS[name])
            seconds = SECONDS[name]
        return TimeUnit(name, udunits, seconds / JULIAN_YEAR if self.counts_years else seconds)

    def elapsed(self, unit: TimeUnit, firsts: Array | None = None) -> tuple[Array, float]:
        """x for every row, and where the intercept lies: at zero for numbers, else at the earliest stamp.

        `firsts` gives, for each present stamp, the position among those of the one that its time is counted from.
        """
        if not len(self.labels):
            return self.spread(np.empty(0)), 0.0
        if self.kind == "numbers":
            first = self.labels.min() if self.labels.dtype.kind in "iu" else 0
            shifted = self.labels - first if abs(int(first)) > 2**52 else self.labels
            return self.spread(shifted.to_numpy(float)), 0.0 if shifted is self.labels else -float(first)
        return self.spread(self.since(int(np.argmin(self.ticks[0])) if firsts is None else firsts, unit)), 0.0

    @property
    def origin(self) -> str:
        """Where `elapsed` puts the intercept, as text."""
        if self.kind == "numbers" or not len(self.labels):
            return "0"
        return str(self.labels[int(np.argmin(self.ticks[0]))])

    @property
    def positions(self) -> Array:
        """Numbers that put the rows in order."""
        return self.elapsed(self.unit(None if self.kind == "numbers" else "second"))[0]

    def since(self, origin: int | Array, unit: TimeUnit) -> Array:
        """Seconds, or decimal years, from the stamp at this position; or for each stamp, from a position of its own."""
        whole, part = np.divmod(self.ticks[0][origin], self.ticks[1])
        seconds = self.seconds_since(whole, part)
        if unit.name not in YEARS or self.kind == "durations":
            return seconds / JULIAN_YEAR if unit.name in YEARS else seconds
        year, share = self.periods(12)
        # A plain difference of shares would lose the digits of fine stamps.
        start, end = self.month_starts(12)[np.array([year[origin], year[origin] + 1])]
        rest = -((whole - end) + part / self.ticks[1]) / (end - start)
        return np.where(year == year[origin], seconds / (end - start), (year - year[origin] - 1) + (rest + share))


def _plain_year(stamp: Any) -> int:
    """Counted without a gap: where 1 BC is -1 and is followed by 1 AD, it becomes 0."""
    return stamp.year + (stamp.year < 0 and not getattr(stamp, "has_year_zero", True))


def _model_month(like: Any, month: int) -> Any:
    """The start of a month, counted from January of the plain year 0, in the calendar of a cftime stamp."""
    year = month // 12 - (month < 12 and not like.has_year_zero)
    with warnings.catch_warnings(action="ignore"):  # cftime objects to years before 1, which the caller has already
        return like.replace(year=year, month=month % 12 + 1, day=1, hour=0, minute=0, second=0, microsecond=0)


def _to_datetimes(labels: pd.Index) -> pd.DatetimeIndex:
    """From periods, Arrow stamps and Python objects."""
    if infer_dtype(labels) == "period":
        return pd.PeriodIndex(labels).to_timestamp()
    if isinstance(labels.dtype, pd.ArrowDtype) and hasattr(labels.dtype.pyarrow_dtype, "tz"):
        return pd.DatetimeIndex(labels)
    stamps = labels.to_numpy(object)
    zones = {getattr(stamp, "tzinfo", None) for stamp in stamps}
    return pd.DatetimeIndex(pd.to_datetime(stamps, utc=len(zones) > 1))
