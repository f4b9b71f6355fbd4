"""Which columns of numbers are labels: flags, codes, counters, ids and parts of dates. Cleaning leaves these alone."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import numpy as np
import xarray as xr
lazy import dask

from .._engine.statistic import Array, Rule
from .dtypes import as_array

MOST_CODES = 5
MOST_MISSING_CODES = 3
ROWS_TO_TELL_A_SCALE = 20  # 1, 2, 3, 4, 999 may as well be five readings
# What surveys and registers write for "unknown" or "refused": a negative number, 7 to 9, 77, 98, 999 and the like.
MISSING_CODE = re.compile(r"-\d+|9*[789]|7+|8+")
GLANCE = 64  # the first values, which show of most measurements that they are no labels

_THINGS = "subject|subj|patient|pat|participant|respondent|person|user|customer|household|hh|site|station|sensor"
# These are matched against the words of a name, in lower case and joined by single spaces.
ID_NAME = re.compile(
    rf"""id\ .* | (.*\ )? (ids?|identifier|uid|key|code|zip|zipcode|postcode|fips|phone) (\ \d+)?
    | .*\ (no|nr|num|number)
    | ({_THINGS}|case|record|sample|order|item|product|store|school|firm|movie|obs|row) id
    | {_THINGS} | index | idx | row | rownames | obs | seqn | unnamed\ \d+ | level\ \d+""",
    re.VERBOSE,
)
# The values that each part of a date can take.
DATE_PARTS = {
    **dict.fromkeys(["year", "yr", "yyyy", "decade"], (1000, 2500)),
    **dict.fromkeys(["month", "mon", "mo"], (1, 12)),
    **dict.fromkeys(["day", "doy", "yday", "dayofyear", "mday"], (1, 366)),
    **dict.fromkeys(["weekday", "dayofweek", "dow", "wday"], (0, 7)),
    **dict.fromkeys(["date", "datetime", "timestamp", "yearmonth", "yyyymm", "yyyymmdd"], (10_000, np.inf)),
    **dict.fromkeys(["minute", "second"], (0, 60)),
    "quarter": (1, 4),
    "week": (0, 53),
    "hour": (0, 24),
}
CF_FLAGS = {"flag_values", "flag_masks", "flag_meanings"}


@lru_cache(maxsize=1024)
def _words(name: Hashable) -> tuple[str, ...]:
    """The words of "patient_id", "PatientID" or "Unnamed: 0". Of a column with several levels, the last level's."""
    text = str(name[-1] if isinstance(name, tuple) and name else name)
    words = re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+", text)
    return tuple(word if word == "NO" else word.lower() for word in words)  # NO is a gas, not a number


def is_named_as_id(name: Hashable) -> bool:
    return bool(ID_NAME.fullmatch(" ".join(_words(name))))


def is_named_as_date_part(name: Hashable) -> bool:
    return "".join(_words(name)) in DATE_PARTS


def _is_named_as_label(name: Hashable) -> bool:
    return is_named_as_id(name) or is_named_as_date_part(name)


def _is_part_of_a_date(name: Hashable, lowest: float, highest: float) -> bool:
    """In a longer name the word is weak evidence ("birth_year", "sales_last_year"), so the values must fit it."""
    words = _words(name)
    if "per" in words:
        return False
    ranges = [DATE_PARTS[word] for word in words if word in DATE_PARTS and (word != "day" or highest <= 31)]
    return any(first <= lowest and highest <= last for first, last in ranges)


def _is_counter(values: Array, lowest: float, highest: float) -> bool:
    """Whether the values number the rows: in any order, or in runs that each start again from 0 or 1."""
    if highest - lowest + 1 > len(values):
        return False
    if highest - lowest + 1 == len(values):
        return len(np.unique(values)) == len(values)
    counts_on = values[1:] == values[:-1] + 1
    return lowest in (0, 1) and counts_on.mean() > 0.5 and bool((counts_on | (values[1:] == lowest)).all())


def _has_few_levels(values: Array) -> bool:
    """Whether these whole numbers are two common levels, or a flag or a scale beside codes for missing answers."""
    most = MOST_CODES + MOST_MISSING_CODES
    if len(set(values.flat[:GLANCE].tolist())) > most:
        return False
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) > most:
        return False
    levels = [int(level) for level in distinct.tolist()]
    codes = [level for level in levels if MISSING_CODE.fullmatch(str(level))]
    answers = [level for level in levels if level not in codes]
    if len(levels) == 2:  # but a rare value, a code or a drop to 0 is an error on a flat signal
        is_common = counts.min() >= max(5, values.size / 10)
        rarer = levels[counts.argmin()]
        return bool(is_common and not (rarer <= 0 or (rarer in codes and rarer > 9) or rarer > 100 * max(levels[0], 1)))
    if len(answers) < 2 or len(codes) > MOST_MISSING_CODES or answers[0] > 1 or answers[-1] - answers[0] >= MOST_CODES:
        return False
    if answers in ([0, 1], [1, 2]):
        return True
    # A larger number is a logger's fill value, or an error among counts from 0, and should go.
    largest_code = 99 if answers[0] == 0 else 999
    return values.size >= ROWS_TO_TELL_A_SCALE and max(map(abs, codes), default=0) <= largest_code


def _has_fractions(values: Array) -> Any:
    """Along the last axis. Missing values count as whole."""
    return (np.floor(values) < values).any(axis=-1)


def is_label(name: Hashable, values: Array) -> bool:
    """Whether a whole column is a label. The values are NumPy numbers of any shape, with NaN for what is missing."""
    if values.dtype.kind == "f":
        if _has_fractions(values.flat[:GLANCE]) or np.any(_has_fractions(values)):
            return False
        values = values[~np.isnan(values)] if np.isnan(values).any() else values
    if values.size == 0:
        return False
    lowest, highest = values.min().item(), values.max().item()
    if not np.isfinite(float(highest) - float(lowest)):
        return False
    if highest - lowest < MOST_CODES or _is_named_as_label(name) or _has_few_levels(values):
        return True
    return _is_part_of_a_date(name, lowest, highest) or (values.ndim == 1 and _is_counter(values, lowest, highest))


def label_rows(names: Any, table: Array, *, trust_values: bool) -> list[int]:
    """The rows of a table that are labels, given a name for each. Without `trust_values`, the name must say so."""
    candidates = np.flatnonzero(~_has_fractions(table[:, :GLANCE])).tolist()
    if not trust_values:
        candidates = [row for row in candidates if _is_named_as_label(names[row])]
    return [row for row in candidates if is_label(names[row], table[row])]


def is_label_variable(name: Hashable, array: xr.DataArray, *, trust_values: bool = True) -> bool:
    """For a variable of a Dataset. Lazy values are not read: `spare_lazy_label` sees to those."""
    if CF_FLAGS & array.attrs.keys():
        return True
    if not (trust_values or _is_named_as_label(name)):
        return False
    if array.chunks is not None:
        return array.dtype.kind in "iu" and (is_named_as_id(name) or is_named_as_date_part(name))
    return is_label(name, as_array(array.to_numpy()))


def spare_lazy_label(name: Hashable, array: xr.DataArray, cleaned: Any, rule: Rule) -> Any:
    """The `cleaned` data of a lazy variable, which give way to the original ones if those turn out to be a label.

    The answer waits for every chunk. So it is asked only of series and of fields that are stored as plain
    integers; other fields are taken as measurements, and stream through.
    """
    stored = np.dtype(array.encoding.get("dtype", array.dtype))
    holds_integers = stored.kind in "iu" and "scale_factor" not in array.encoding
    if array.chunks is None or array.size == 0 or not (array.ndim == 1 or holds_integers):
        return cleaned
    # Of a field, the extremes tell all that matters.
    evidence = array.data if array.ndim == 1 else np.stack([array.min().data, array.max().data])[None]
    verdict = dask.array.from_delayed(dask.delayed(is_label, pure=True)(name, evidence), (), bool)
    return np.where(verdict, False if rule.gives == "flags" else array.data.astype(cleaned.dtype), cleaned)
