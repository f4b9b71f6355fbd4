"""A Series or DataFrame as lanes along an axis, and results put back under its labels."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype

from ..._engine import run, two_samples
from ..._engine.segments import Segments
from ..._engine.statistic import Array, Rule, Statistic
from ..._interface.record import RecordSeries
from ..._interface.rows import crossed, joined
from ..._interface.view import Axis, Columns, Second, as_names
from ..._settings.checks import choice, listing
from ..._time.axes import TextDatesError, holds_times, is_named_as_time
from ..._time.stamps import is_time, is_year, kind_of
from ..dtypes import as_array, as_table, checked_weights, is_numeric, labels_at, not_numeric, restore_column
from ..label_columns import label_rows
from ..text_numbers import refuse_numbers_as_text
from .date_levels import dates_of_levels
from .matching import as_numbers, as_pandas, in_columns_of, on_axis
from .misread_tables import date_number_columns, is_stray_column, refuse_misread_table
from .partition import Partition, column_or_level
from .stacking import stacked

type Dtype = np.dtype[np.generic] | ExtensionDtype

ROW_NUMBERS = (None, "id", "index", "row", "Unnamed: 0")  # names of an index that is no time axis
NO_LIMITS = {"low": -np.inf, "high": np.inf, "n_low": 0, "n_high": 0}
ROWS_TO_TELL_CODES = 10  # with axis=1 a table may have so few rows that any whole numbers would pass for codes


def column_positions(frame: pd.DataFrame, names: Columns) -> list[int]:
    positions: list[int] = []
    for name in as_names(names, frame.columns):
        if name not in frame.columns:
            refuse_misread_table(frame, rows_are_data=False)
            raise KeyError(f"unknown column {name!r}; choose from {listing(frame.columns)}")
        found = frame.columns.get_loc(name)
        positions += [found] if isinstance(found, int) else np.arange(frame.shape[1])[found].tolist()
    return positions


def _not_numeric(frame: pd.DataFrame, positions: list[int], dtypes: list[Dtype]) -> dict[int, pd.Series]:
    columns = {k: frame.iloc[:, k] for k in positions if dtypes[k].kind not in "iuf"}
    return {k: column for k, column in columns.items() if not is_numeric(column)}


def _checked(frame: pd.DataFrame, positions: list[int], dtypes: list[Dtype]) -> list[int]:
    """Positions that the caller has named, and which must therefore hold numbers."""
    if others := _not_numeric(frame, positions, dtypes):
        refuse_numbers_as_text((column.name, column) for column in others.values())
        column = next(iter(others.values()))
        raise TypeError(not_numeric(column.name, column))
    return positions


def _other_positions(frame: pd.DataFrame, excluded: Sequence[object]) -> list[int]:
    names = [name for name in excluded if name is not None and isinstance(name, Hashable) and name in frame.columns]
    skipped = set(column_positions(frame, names)) if names else ()
    return [position for position in range(frame.shape[1]) if position not in skipped]


def _numeric(frame: pd.DataFrame, candidates: list[int], dtypes: list[Dtype]) -> list[int]:
    """The candidates that hold numbers. The others are left out, unless their numbers are only spelt as text."""
    texts = _not_numeric(frame, [k for k in candidates if dtypes[k].kind in "OUS"], dtypes)
    refuse_numbers_as_text((column.name, column) for column in texts.values())
    positions = [k for k in candidates if dtypes[k].kind in "iufO" and k not in texts]
    while len(positions) > 1 and is_stray_column(frame, positions[-1]):
        positions.pop()
    if len(positions) > 1 and (dates := date_number_columns(frame)):
        positions = [k for k in positions if k not in dates]
    if candidates and not positions and len(frame):
        reasons = (not_numeric(frame.columns[k], frame.iloc[:, k]) for k in candidates[:3])
        raise TypeError(f"no column holds numbers: {'. '.join(reasons)}")
    return positions


def aligned(values: Any, axis: pd.Index, role: str) -> pd.Index:
    """A Series by label, or anything else by position."""
    if isinstance(values, pd.Series) and not values.index.equals(axis):
        if not values.index.is_unique:
            raise ValueError(f"{role} cannot be aligned by label, because their index has duplicates")
        absent = axis.difference(values.index, sort=False)
        if len(absent):
            raise ValueError(f"{role} lack the labels {listing(absent, 5)}")
        values = values.reindex(axis)
    if np.shape(values) != (len(axis),):
        raise ValueError(f"{role} must have one entry for each of {len(axis)} values, not shape {np.shape(values)}")
    return pd.Index(values)


def as_weights(values: Any) -> Array:
    return checked_weights(as_numbers(pd.Series(values), "weights"))


class FrameView:
    """`source` supplies stamps, labels and weights. `obj` is `source`, or a selection of its columns."""

    def __init__(
        self, source: Any, obj: Any, partition: Partition | None, columns: Columns, axis: Axis, roles: Sequence[object]
    ) -> None:
        self._source, self._obj, self._partition = source, obj, partition
        self._along_rows = choice("axis", axis, (0, 1, "index", "columns")) in (1, "columns")
        if self._along_rows and (obj.ndim == 1 or partition):
            raise ValueError("axis=1 needs a DataFrame without groups or windows")
        self._label_positions: list[int] | None = None  # once labels have been looked for
        self._were_named = obj.ndim == 1 or columns is not None or obj is not source
        if obj.ndim == 1:
            if columns is not None:
                raise TypeError("columns= needs a DataFrame or a Dataset, but this is a Series")
            if not is_numeric(obj) and len(obj):
                refuse_numbers_as_text([(obj.name, obj)], "Series" if source.ndim == 1 else "DataFrame")
                raise TypeError(not_numeric(obj.name, obj))
            self._values, self._axis = as_array(obj) if len(obj) else np.empty(0), obj.index
            return
        dtypes, keys = obj.dtypes.tolist(), partition.keys if partition else ()
        if any(dtype.kind in "OU" for dtype in (*dtypes, obj.index.dtype)) or obj is not source:
            refuse_misread_table(source, rows_are_data=not self._along_rows)  # each fault leaves some text behind
        if columns is not None:
            self._positions = _checked(obj, column_positions(obj, columns), dtypes)
        elif obj is source:
            self._positions = _numeric(obj, _other_positions(obj, [*roles, *keys]), dtypes)
        else:  # selected keys pass through, unless they are all that was selected
            others = _other_positions(obj, [*roles, *keys]) or _other_positions(obj, roles)
            self._positions = _checked(obj, others, dtypes)
        self._read(dtypes)

    def _read(self, dtypes: list[Dtype]) -> None:
        """Take the values and labels of the chosen columns."""
        self._is_whole = self._positions == list(range(len(dtypes)))
        self._dtypes = {dtypes[k] for k in self._positions}
        picked = self._obj if self._is_whole else self._obj.iloc[:, self._positions]
        table, index, names = as_table(picked, self._dtypes), picked.index, picked.columns.view()
        self._values, self._lanes, self._axis = (
            (table, index.view(), names) if self._along_rows else (table.T, names, index)
        )

    def leave_out_labels(self, *, trust_values: bool = True) -> None:
        if self._were_named:
            return
        if self._along_rows:
            trust_values = trust_values and len(self._lanes) >= ROWS_TO_TELL_CODES
            labels = label_rows(self._axis, self._values.T, trust_values=trust_values)
        else:
            labels = label_rows(self._lanes, self._values, trust_values=trust_values)
        self._label_positions = [self._positions[k] for k in labels]
        if labels:
            self._positions = np.delete(self._positions, labels).tolist()
            self._read(self._obj.dtypes.tolist())

    def _with_unlimited_labels(self, statistic: Statistic, results: list[Array], labels: list[int]) -> list[Array]:
        """Labels and booleans get a row with no limits, because `DataFrame.clip` blanks a column that has no row."""
        keys = self._partition.keys if self._partition else ()
        dtypes = enumerate(self._obj.dtypes.items())
        clipped = [k for k, (name, dtype) in dtypes if dtype.kind in "iufb" and name not in keys]
        positions = sorted({*self._positions, *labels, *clipped})
        if len(positions) == len(self._positions):
            return results
        self._lanes, lanes = self._obj.columns[positions], np.searchsorted(positions, self._positions)
        widened = [np.full((len(positions), results[0].shape[1]), NO_LIMITS[field.name]) for field in statistic.fields]
        for wide, result in zip(widened, results, strict=True):
            wide[lanes] = result
        return widened

    @property
    def column_names(self) -> pd.Index | None:
        return None if self._obj.ndim == 1 or self._along_rows else self._lanes

    @property
    def segments(self) -> Segments:
        return self._partition.segments if self._partition else Segments.whole(len(self._axis))

    def _lookup(self, name: Hashable, role: str) -> pd.Index:
        holder = pd.Series(0, self._axis) if self._along_rows else self._source
        return pd.Index(column_or_level(holder, name, role))

    def time(self, x: Hashable) -> pd.Index:
        x = self._partition.time if x is None and self._partition else x
        if x is not None:
            return self.labels(x, "x")
        axis = self._axis
        if isinstance(axis, pd.MultiIndex):
            if (dates := dates_of_levels(axis)) is not None:
                return dates
            levels = [axis.get_level_values(k) for k in range(axis.nlevels)]
            times = [level for level in levels if _is_time(level)]
            if len(times) != 1:
                raise ValueError(f"say with x= which level is the time axis: {listing(axis.names)}")
            return times[0]
        if axis.name in ROW_NUMBERS and axis.dtype.kind == "i" and self._source.ndim == 2 and not self._along_rows:
            keys = self._partition.keys if self._partition else ()
            for position, (name, dtype) in enumerate(self._source.dtypes.items()):
                is_candidate = name not in keys if _names_a_time(name) else dtype.kind not in "iufb"
                if not (is_candidate or (is_named_as_time(name) and name not in keys)):
                    continue
                if _is_time(column := pd.Index(self._source.iloc[:, position])):
                    message = f"the index only numbers the rows; pass x={name!r} to use that column"
                    if kind_of(column) == "text dates":
                        raise TextDatesError(f"{message} after pd.to_datetime, as it holds dates as text")
                    raise ValueError(message)
        return axis

    def axis_attrs(self, x: Hashable) -> dict[str, Any]:
        return {}

    def clock(self) -> pd.Index | None:
        axis = self._axis
        with suppress(ValueError):  # parts that spell no dates still have their years
            if isinstance(axis, pd.MultiIndex) and (dates := dates_of_levels(axis)) is not None:
                return dates
        times = [level for level in map(axis.get_level_values, range(axis.nlevels)) if is_time(level)]
        if not times and self._source.ndim == 2 and not self._along_rows:
            columns = (column for name, column in self._source.items() if column.dtype.kind == "M" or is_year(name))
            times = [pd.Index(column) for column in columns]
        return times[0] if len(times) == 1 else None

    def units_of(self, x: Hashable) -> None:
        return None

    def labels(self, key: object, role: str) -> pd.Index:
        return self._lookup(key, role) if isinstance(key, Hashable) else aligned(key, self._axis, role)

    def weights(self, key: object) -> Array:
        return as_weights(self.labels(key, "weights"))

    def matched(self, key: object, role: str, x: Hashable = None) -> Array:
        other = as_pandas(key, role)
        if isinstance(other, pd.DataFrame):
            other = in_columns_of(other.T if self._along_rows else other, self.lanes, role)
        elif not isinstance(other, pd.Series):
            return as_numbers(pd.Series(self.labels(other, role)), role).astype(float)
        if x is None or other.index.equals(self._axis):
            return on_axis(other, self._axis, self.clock, role)
        return on_axis(other, self.time(x), self.clock, role)

    @property
    def positions(self) -> list[int]:
        """Of the columns that hold the values."""
        return self._positions

    @property
    def lanes(self) -> pd.Index | None:
        return None if self._obj.ndim == 1 else self._lanes

    def sample(self, covariates: Sequence[Array], segments: Segments | None) -> two_samples.Sample:
        return two_samples.Sample(self._values, self.segments if segments is None else segments, covariates)

    def variables(self) -> tuple[Array, pd.Index]:
        return np.array(self._values, float, order="C"), self._lanes

    def stack(self, results: Sequence[Any], labels: pd.Index) -> Any:
        partition = self._partition
        has_rows = partition is not None or isinstance(results[0], pd.DataFrame)
        return stacked(results, labels, has_rows=has_rows, key_columns=partition.key_levels if partition else 0)

    def per_row(self, statistic: Statistic, covariates: Sequence[Array] = (), segments: Segments | None = None) -> Any:
        results = run.per_row(statistic, self._values, self.segments if segments is None else segments, covariates)
        names = _field_names(*(field.name for field in statistic.fields)).view()
        if self._obj.ndim == 1:
            table = pd.DataFrame(np.array(results).T, self._axis.view(), names, copy=False)
        elif self._along_rows:
            table = pd.DataFrame(np.hstack(results), self._lanes.view(), crossed(names, self._axis), copy=False)
        else:
            table = pd.DataFrame(np.vstack(results).T, self._axis.view(), crossed(names, self._lanes), copy=False)
        table.attrs = dict(statistic.attrs)
        return table

    def reduce(
        self,
        statistic: Statistic,
        covariates: Sequence[Array] = (),
        segments: Segments | None = None,
        second: Second | None = None,
    ) -> Any:
        if second is None:
            results = run.reduce(statistic, self._values, self.segments if segments is None else segments, covariates)
        else:
            assert isinstance(second.view, FrameView)
            other = second.view.sample(second.covariates, second.segments)
            results = two_samples.reduce(statistic, self.sample(covariates, segments), other)
        partition, is_series = self._partition, self._obj.ndim == 1
        if partition and partition.pick is not None:
            results = [result[..., partition.pick] for result in results]
        if self._label_positions is not None and not self._along_rows:
            results = self._with_unlimited_labels(statistic, results, self._label_positions)
        if statistic.is_record:
            return self._record(statistic, results)
        if partition is None:
            return float(results[0][0]) if is_series else pd.Series(results[0][:, 0], self._lanes, copy=False)
        if is_series:
            return self._with_keys(pd.Series(results[0], self._labels, name=self._obj.name, copy=False))
        table = pd.DataFrame(results[0].T, partition.index.view(), self._lanes, copy=False)
        if partition.on is not None and partition.time in self._obj.columns and partition.time not in self._lanes:
            before = sum(position < self._obj.columns.get_loc(partition.time) for position in self._positions)
            table.insert(before, partition.time, partition.on.array)
        return self._with_keys(table)

    @property
    def _labels(self) -> pd.Index:
        """Of a Series' results. For windows within groups, pandas puts the `on` column in place of the rows."""
        partition = self._partition
        assert partition is not None
        keys = partition.index.nlevels - self._obj.index.nlevels
        if partition.on is None or keys == 0:
            return partition.index.view()
        return joined(partition.index.droplevel(list(range(keys, partition.index.nlevels))), partition.on)

    def _record(self, statistic: Statistic, results: list[Array]) -> Any:
        partition, is_series = self._partition, self._obj.ndim == 1
        columns = {
            field.name: result.T.ravel() if field.labels is None else labels_at(field.labels, result.T).array
            for field, result in zip(statistic.fields, results, strict=True)
        }
        if partition is None and is_series:
            has_labels = any(field.labels is not None for field in statistic.fields)
            values = [column[0] for column in columns.values()]
            record = RecordSeries(
                values, _field_names(*columns).view(), object if has_labels else float, self._obj.name
            )
        elif partition is None or is_series:
            record = pd.DataFrame(columns, self._labels if partition else self._lanes, copy=False)
        else:
            record = pd.DataFrame(columns, crossed(partition.index, self._lanes), copy=False)
        record.attrs = dict(statistic.attrs)
        return self._with_keys(record) if partition else record

    def _with_keys(self, result: Any) -> Any:
        partition = self._partition
        assert partition is not None
        return partition.with_keys(result)

    def transform(
        self, rule: Rule, statistic: Statistic, covariates: Sequence[Array] = (), segments: Segments | None = None
    ) -> Any:
        obj = self._obj
        new = run.transform(rule, statistic, self._values, self.segments if segments is None else segments, covariates)
        if obj.ndim == 1:
            result = pd.Series(restore_column(new, obj, rule), obj.index.view(), name=obj.name, copy=False)
        else:
            result = self._rebuilt(new if self._along_rows else new.T, rule)
        if obj.attrs and rule.has_units_of_data:
            result.attrs = deepcopy(obj.attrs)
        if not obj.flags.allows_duplicate_labels:
            result.flags.allows_duplicate_labels = False
        return result

    def _rebuilt(self, new: Array, rule: Rule) -> pd.DataFrame:
        frame, positions, is_whole = self._obj, self._positions, self._is_whole
        axes = frame.index.view(), frame.columns.view()  # shared ones would share their names too
        if rule.gives == "flags" and not is_whole:
            flags = np.zeros(frame.shape, bool)
            flags[:, positions], new, is_whole = new, flags, True
        if is_whole and (rule.gives == "flags" or all(dtype == new.dtype for dtype in self._dtypes)):
            return pd.DataFrame(new, *axes, copy=False)
        lanes = {position: lane for lane, position in enumerate(positions)}
        columns = {}
        for position, (_, column) in enumerate(frame.items()):
            values = restore_column(new[:, lanes[position]], column, rule) if position in lanes else column.array.copy()
            columns[position] = pd.Series(values, dtype=values.dtype, copy=False)
        result = pd.DataFrame(columns, copy=False)
        result.index, result.columns = axes
        return result


@cache
def _field_names(*names: str) -> pd.Index:
    """Making an index of text takes longer than most statistics of a short series."""
    return pd.Index(names)


def _names_a_time(name: Hashable) -> bool:
    """Even over plain numbers, such as years or a spreadsheet's day numbers."""
    return is_year(name) or str(name).lower() == "date"


def _is_time(labels: pd.Index) -> bool:
    if _names_a_time(labels.name):
        return True
    kind = kind_of(labels)
    return holds_times(labels) if kind == "numbers" else kind != "other"
