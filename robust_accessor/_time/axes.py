"""Time axes that files hold as plain numbers: CF offsets, dates such as 20000131, and years."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._engine.statistic import Array
from .._interface.view import View
from .stamps import YEARS, Per, Stamps, kind_of

FIRST_YEAR, LAST_YEAR = 1500, 2500  # numbers beyond these are years only if the name or the units say "year"
TIME_WORD = re.compile(r"(dec|decimal)?(time|date|stamp|year|month|week|day|period)+s?|yr|y+m+d*")
UNIT_WORD = re.compile(r"[mnu]?s|(sec|second|min|minute|hour|hr)s?|h")
YEAR_UNITS = re.compile(r"(years?|yrs?|a)( (AD|A\.D\.|CE))?|year as .*", re.IGNORECASE)
CALENDAR_OFFSET = re.compile(r"(year|month)s? since (\d+)(?:-(\d+))?")
# Dates spelt as one number, by its digits; and the bounds of each pair of digits after the year.
PACKED_FORMATS = {6: "%Y%m", 7: "%Y%j", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
FIELD_BOUNDS = ((1, 12), (1, 31), (0, 23), (0, 59), (0, 59))
SPREADSHEET_DAYS = (20_000, 70_000)  # from 1954 to 2091
# The divisor and base that cut out a field, its largest value, and how many such numbers are no longer chance.
ROUNDS_OF_DIGITS = ((1, 10, 4, 12), (1, 100, 12, 8), (100, 100, 12, 8), (1, 100, 53, 20))
FEWEST_TIMES = 10  # fewer, such as the years of a monthly table or a survey, do not put its rows in order
UNEVEN_COUNTS = 0.15  # of the usual number of rows in a year
CONVINCING = 8  # so many numbers do not all look like dates by chance


def read_axis(view: View, x: Hashable, per: Per = None) -> Stamps:
    """The stamps named by `x`, or the axis' own. Numbers that stand for dates become dates."""
    labels = view.time(x)
    if kind_of(labels) != "numbers":
        return Stamps(labels)
    attrs = view.axis_attrs(x)
    units = str(attrs.get("units", "")).strip()
    if re.search(r" since -?\d", units):
        return _decode_offsets(labels, units, attrs)
    if not units or "%Y" in units:
        labels = pd.Index(np.floor(_numbers(labels)), name=labels.name) if units.startswith("month as") else labels
        if (dates := _unpack_dates(labels)) is not None:
            return Stamps(dates)
        _refuse_other_spellings(labels)
        _refuse_spreadsheet_days(labels)
        asks_for_years = labels.name is None and isinstance(per, str) and per in YEARS
        return Stamps(labels, counts_years=(asks_for_years or is_named_as_time(labels.name)) and _are_years(labels))
    return Stamps(labels, counts_years=bool(YEAR_UNITS.fullmatch(units)))


def unpacked(labels: pd.Index) -> pd.Index:
    """Numbers such as 200001 as dates, and any other labels as they are."""
    dates = _unpack_dates(labels) if kind_of(labels) == "numbers" else None
    return labels if dates is None else dates


class TextDatesError(ValueError):
    """The rows are only numbered, and a column holds their dates as text."""


def own_labels(view: View, *, strict: bool) -> pd.Index | None:
    """The axis' labels, for verbs that also work without time; None where the container would ask for `x=`.

    Dates as text would pass for no time at all, and give a test without memory. So they are refused as the index and,
    if `strict`, as a column.
    """
    try:
        labels = view.time(None)
    except ValueError as error:
        if strict and isinstance(error, TextDatesError):
            raise TextDatesError(f"{error}; or pass serial=None if the rows are independent") from None
        return None
    return Stamps(labels).all if kind_of(labels) == "text dates" else labels  # Stamps raises the error


def is_year_of_each_case(clock: pd.Index) -> bool:
    """Whether whole years only describe separate cases, as patients' years of entry do.

    A series by months or by stations has about equally many rows in each year. A table of cases has not.
    """
    if kind_of(clock) != "numbers" or clock.is_unique:
        return False
    counts = clock.value_counts().to_numpy()
    typical = np.median(counts)
    return bool(typical > 2 and np.median(np.abs(counts - typical)) > UNEVEN_COUNTS * typical)


def holds_times(labels: pd.Index) -> bool:
    """Whether a column of numbers is clearly a time axis: named as one, and holding years or packed dates."""
    return is_named_as_time(labels.name) and (_are_years(labels) or _packed_digits(labels) > 0)


def is_named_as_time(name: Hashable) -> bool:
    """As "time" or "sampleDate" are, but not "daylight" or "time_ms"."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)] if isinstance(name, str) else []
    return any(map(TIME_WORD.fullmatch, words)) and not any(map(UNIT_WORD.fullmatch, words))


def _numbers(labels: pd.Index) -> Array:
    return labels.to_numpy(float, na_value=np.nan)


def _bounds(labels: pd.Index) -> tuple[float, float]:
    numbers = _numbers(labels)
    return np.fmin.reduce(numbers, initial=np.inf), np.fmax.reduce(numbers, initial=-np.inf)


def _are_years(labels: pd.Index) -> bool:
    low, high = _bounds(labels)
    return bool(FIRST_YEAR <= low <= high <= LAST_YEAR)


def _refuse_other_spellings(labels: pd.Index) -> None:
    """Numbers whose last digits run round as quarters, months, weeks or days do are no measure of elapsed time."""
    if not is_named_as_time(labels.name) or not 10_000 <= _bounds(labels)[0] <= _bounds(labels)[1] < 1e8:
        return
    numbers = pd.unique(np.floor(_numbers(labels.dropna())))
    for divisor, base, most, fewest in ROUNDS_OF_DIGITS:
        rest, last = np.divmod(pd.unique(numbers // divisor), base)
        runs_round = len(set(last)) > 3 and len(set(rest)) > 1 and 1 <= last.min() <= last.max() <= most
        if runs_round and len(last) >= fewest:
            raise ValueError(
                f"{labels.name!r} seems to spell dates, such as {numbers[0]:.0f}, in a form that is not clear; "
                "convert it with pd.to_datetime(..., format=...), or rename it to take it as plain numbers"
            )


def _refuse_spreadsheet_days(labels: pd.Index) -> None:
    """Spreadsheets count days from one of two origins, so such numbers cannot be read without asking."""
    low, high = _bounds(labels)
    if str(labels.name).lower() == "date" and SPREADSHEET_DAYS[0] <= low <= high <= SPREADSHEET_DAYS[1]:
        raise ValueError(
            f"{labels.name!r} seems to count days as a spreadsheet does, such as {low:g}; convert it with "
            'pd.to_datetime(..., unit="D", origin="1899-12-30"), or rename it to take it as plain numbers'
        )


def _decode_offsets(labels: pd.Index, units: str, attrs: Mapping[str, Any]) -> Stamps:
    """CF time that was read with decode_times=False."""
    if offset := CALENDAR_OFFSET.match(units):  # these have no fixed length, so xarray refuses them
        start = int(offset[2]) + (int(offset[3] or 1) - 1) / 12
        years = start + _numbers(labels) / (12 if offset[1] == "month" else 1)
        return Stamps(pd.Index(years, name=labels.name), counts_years=True)
    encoded = xr.Variable("time", labels.to_numpy(), {"units": units, "calendar": attrs.get("calendar", "standard")})
    try:
        dates = xr.coders.CFDatetimeCoder(time_unit="s").decode(encoded).to_numpy()
    except (ValueError, OverflowError) as error:
        raise ValueError(
            f"{labels.name!r} counts {units!r}, which cannot be read as dates; assign real dates to it, "
            "or delete its units attribute to take it as plain numbers"
        ) from error
    return Stamps(pd.Index(dates, name=labels.name))


def _packed_digits(labels: pd.Index) -> int:
    """How many digits the numbers have, if they spell dates such as 189701 or 20000131; else 0."""
    low, high = _bounds(labels)
    digits = len(str(int(low))) if 1e5 <= low <= high < 1e14 else 0
    per_year = 10 ** (digits - 4)
    if digits not in PACKED_FORMATS or not FIRST_YEAR <= low // per_year <= high // per_year <= LAST_YEAR:
        return 0
    numbers = pd.unique(_numbers(labels.dropna()))
    whole = numbers.astype(np.int64)
    if digits != 8 and (whole != numbers).any():  # only days come with a fraction
        return 0
    if digits == 7:
        fields = [(whole % 1000, (1, 366))]
    else:
        fields = [(whole // 10 ** (digits - 6 - 2 * k) % 100, FIELD_BOUNDS[k]) for k in range(digits // 2 - 2)]
    if not all(least <= field.min() and field.max() <= most for field, (least, most) in fields):
        return 0
    # A counter can look like a few dates, but it does not jump from 200012 to 200101.
    carry = 1000 if digits == 7 else 100
    jumps = len(numbers) >= CONVINCING and low // carry != high // carry
    return digits if jumps or is_named_as_time(labels.name) else 0


def _unpack_dates(labels: pd.Index) -> pd.Index | None:
    if not (digits := _packed_digits(labels)):
        return None
    codes, numbers = pd.factorize(_numbers(labels))
    whole = numbers.astype(np.int64)
    dates = pd.to_datetime(whole.astype(str), format=PACKED_FORMATS[digits], errors="coerce")
    if dates.hasnans:
        where = "the index" if labels.name is None else repr(labels.name)
        raise ValueError(
            f"{where} looks like dates, but {whole[dates.isna()][0]} is none in the Gregorian calendar; "
            "assign real dates to it, for a model calendar with xarray.date_range(calendar=...)"
        )
    dates = dates.as_unit("s") + np.rint((numbers - whole) * 86400).astype("m8[s]")
    return dates.take(codes, fill_value=pd.NaT, allow_fill=True).rename(labels.name)
