"""Groups of the rows of a pandas object, labelled as pandas would."""

import math
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._engine.segments import Segments, counting_sort
from ..._engine.statistic import Array
from ..._settings.checks import flag, listing, whole_number
from ..group_limits import check_bins, check_group_count
from .misread_tables import refuse_misread_table


@dataclass(frozen=True)
class Partition:
    segments: Segments
    index: pd.Index  # of the results
    keys: tuple[Hashable, ...] = ()  # columns that are not values
    time: Hashable = None  # the column or level that resampling or windows follow
    key_levels: int = 0  # the first levels of the index, which become columns under as_index=False
    pick: Array | None = None  # the segment behind each result, if they are not in step
    on: pd.Index | None = None  # the column that windows follow, for each result
    by_name: bool = False  # whether the labels are plain values of columns or levels
    group_keys: bool = True  # whether bins within these groups are labelled with the keys
    are_bins: bool = False  # whether the groups follow one another in time
    again: Callable[[Any], Partition] | None = None  # divides another object in the same way

    @property
    def as_index(self) -> bool:
        return self.key_levels == 0

    def needing(self, min_count: int) -> Partition:
        """The same groups, which give NaN with fewer values than this."""
        if whole_number("min_count", min_count, 0) <= 1:
            return self
        return replace(self, segments=replace(self.segments, min_count=int(min_count)))

    def with_keys(self, result: Any) -> Any:
        """The result with the group keys as columns, if they are not wanted in the index."""
        if self.as_index:
            return result
        # Windows within groups keep the labels of their rows.
        levels = None if self.key_levels == self.index.nlevels else list(range(self.key_levels))
        return result.reset_index(levels, allow_duplicates=True)


def _columns(obj: Any) -> Collection[Any]:
    return obj.columns if isinstance(obj, pd.DataFrame) else ()


def unknown(role: str, name: Hashable, obj: Any) -> KeyError:
    refuse_misread_table(obj)
    names = [*_columns(obj), *(level for level in obj.index.names if level is not None)]
    return KeyError(f"unknown {role} {name!r}; choose from {listing(names) or 'nothing: the index has no name'}")


def column_or_level(obj: Any, name: Hashable, role: str) -> pd.Series:
    if name in _columns(obj):
        column = obj[name]
        if column.ndim > 1:
            raise ValueError(f"{role} {name!r} names {column.shape[1]} columns; it must name one")
        return column
    if name is not None and name in obj.index.names:
        return pd.Series(obj.index.get_level_values(name), obj.index)
    raise unknown(role, name, obj)


def key_columns(obj: Any, by: Any) -> tuple[Hashable, ...]:
    names = []
    for key in by if isinstance(by, list) else [by]:
        if isinstance(key, pd.Series):
            names += [key.name] if key.name in _columns(obj) and key.equals(obj[key.name]) else []
        elif isinstance(key, Hashable):
            names.append(key.key if isinstance(key, pd.Grouper) else key)
    return tuple(name for name in names if name in _columns(obj))


def goes_by_label(by: Any) -> bool:
    """Whether the keys are names, functions or labelled, and so mean the same for another object."""
    return all(isinstance(key, Hashable | pd.Series | dict) for key in (by if isinstance(by, list) else [by]))


def _sorted_groups(key: pd.Series) -> tuple[Segments, pd.Index]:
    """By one plain column, in a third of the time that pandas takes to number and to label its groups."""
    if isinstance(key.dtype, np.dtype) and key.dtype.kind == "i" and len(key):
        codes = key.to_numpy()
        lowest = int(codes.min())
        if (span := int(codes.max()) - lowest + 1) <= len(codes):  # such keys are their own codes
            sizes, order = counting_sort(codes, lowest, span)
            present = np.flatnonzero(sizes)
            return Segments.of_sizes(sizes[present], order), pd.Index(present + lowest, key.dtype, name=key.name)
    codes, labels = key.factorize(sort=True)
    return Segments.of_codes(np.where(codes < 0, len(labels), codes), len(labels)), labels.rename(key.name)


def _is_plain(key: Any) -> bool:
    """Whether grouping by it means no more than finding its distinct values."""
    return key.ndim == 1 and (key.dtype.kind in "iufM" or isinstance(key.dtype, pd.StringDtype))


def _is_binning(key: Any) -> bool:
    return isinstance(key, pd.Grouper) and key.freq is not None


def _count_labels(level: pd.Index) -> int:
    return len(level.categories if isinstance(level, pd.CategoricalIndex) else level)


def _places(seen: pd.Index, labels: pd.Index) -> pd.Series:
    """Where each seen key stands among the labels. Unlike a look-up, a merge matches missing keys."""
    levels = list(range(labels.nlevels))
    left, right = (index.to_frame(index=False, name=levels if len(levels) > 1 else 0) for index in (seen, labels))
    return left.merge(right.reset_index(), "left", levels)["index"].fillna(len(labels))


def _binned_time(obj: Any, grouper: pd.Grouper) -> pd.Index:
    if grouper.key is not None:
        return pd.Index(column_or_level(obj, grouper.key, "group key"))
    return obj.index if grouper.level is None else obj.index.get_level_values(grouper.level)


def group(
    obj: Any, by: Any, level: Any, *, as_index: bool, sort: bool, group_keys: bool, observed: bool, dropna: bool
) -> Partition:
    switches = {"as_index": as_index, "sort": sort, "group_keys": group_keys, "observed": observed, "dropna": dropna}
    for name, value in switches.items():
        flag(name, value)
    if isinstance(by, pd.Grouper) and not _is_binning(by):  # pandas would number its rows in another order
        by, level, sort, dropna = by.key, 0 if by.key is None and by.level is None else by.level, by.sort, by.dropna
    keys = key_columns(obj, by)
    parts = by if isinstance(by, list) else [by]
    names_one_column = len(parts) == 1 and isinstance(parts[0], str) and keys and parts[0] not in obj.index.names
    if names_one_column and level is None and sort and dropna and _is_plain(key := obj[keys[0]]):
        return Partition(*_sorted_groups(key), keys, key_levels=int(not as_index), by_name=True, group_keys=group_keys)
    for grouper in filter(_is_binning, parts):
        stamps = _binned_time(obj, grouper)
        if stamps.dtype.kind in "Mm" or isinstance(stamps, pd.PeriodIndex):  # pandas explains what is wrong with others
            check_bins(stamps, grouper.freq)
    options = {"level": level, "sort": sort, "observed": True, "dropna": dropna}
    try:
        groups = obj.groupby(by, **options)
    except KeyError as error:
        raise unknown("group key", error.args[0], obj) from None
    sizes = groups.size()
    # Given alone, a Grouper with a frequency numbers the rows in order of time, not as they stand.
    numbers = (obj.groupby([by], **options) if _is_binning(by) else groups).ngroup()
    codes = numbers.fillna(len(sizes)).to_numpy(np.int64)
    codes = np.where(codes < 0, len(sizes), codes)
    if observed:
        labels, order = sizes.index, counting_sort(codes, 0, len(sizes) + 1)[1]
        segments = Segments.of_sizes(sizes.to_numpy(np.int64), order)
    else:  # the observed groups keep their rows, and take their places among all labels
        levels = getattr(sizes.index, "levels", [])
        if any(isinstance(level, pd.CategoricalIndex) for level in levels):  # then pandas lists every combination
            check_group_count(math.prod(map(_count_labels, levels)))
        labels = obj.groupby(by, **options | {"observed": False}).size().index
        segments = Segments.of_codes(np.append(_places(sizes.index, labels), len(labels))[codes], len(labels))
    if _is_binning(by) and not stamps.is_monotonic_increasing:  # as in resample, the rows of a bin follow the time
        segments = segments.sorted_by(stamps.factorize(sort=True)[0])
    time = next((part.key for part in parts if _is_binning(part)), None)
    by_name = all(isinstance(part, str | int | None) for part in parts)
    key_levels = 0 if as_index else labels.nlevels
    return Partition(segments, labels, keys, time, key_levels, by_name=by_name, group_keys=group_keys)
