"""Moving a series some steps along its axis. A row that is absent still counts as a step."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from .._engine.segments import Segments
from .._engine.statistic import Array
from .._interface.view import View
from .._time.axes import unpacked
from .._time.stamps import DAY, Stamps, is_time

SHORTEST_MONTH = 27.9 * DAY
OFF_THE_GRID = 0.25  # of a step; daylight saving and wandering stamps stay within this


def _step_numbers(labels: pd.Index) -> Array:
    """Each stamp's place on the regular grid of all, or NaN if it is missing."""
    stamps = Stamps(unpacked(labels))
    times = stamps.positions
    distinct = np.unique(times[stamps.present])
    if len(distinct) < 2:
        return times * 0
    step = np.quantile(np.diff(distinct), 0.25, method="lower")
    if stamps.kind == "dates" and step >= SHORTEST_MONTH:
        months = stamps.spread(stamps.period_numbers(1))
        strides = np.diff(np.unique(months[stamps.present])).astype(int)
        if len(strides) == len(distinct) - 1:  # months differ in length, so they are counted
            return (months - np.nanmin(months)) / np.gcd.reduce(strides)
    strides = np.diff(distinct) / step
    if (np.abs(strides - np.rint(strides)) > OFF_THE_GRID).any() or strides.min() < 1 - OFF_THE_GRID:
        raise ValueError("lag= counts steps, but these stamps have no regular step; resample both series first")
    return np.append(np.cumsum([0, *np.rint(strides)]), np.nan)[np.searchsorted(distinct, times)]


def _series_numbers(segments: Segments, length: int) -> Array:
    """The group of each row, or -1."""
    if segments.windows and segments.order is not None:
        raise ValueError("lag= cannot follow the groups under moving windows; shift the column within groups first")
    if segments.windows:
        return np.zeros(length, int)
    codes = segments.codes(length)
    return np.where(codes < len(segments), codes, -1)


def _earlier_rows(labels: pd.Index, lag: int, segments: Segments | None = None) -> Array:
    """For each row, the one that lies `lag` steps before it, or -1.

    Unique stamps are one series, even in groups such as seasons. Otherwise each group is a series of its own.
    """
    groups = np.zeros(len(labels), int)
    if segments is not None and not (is_time(labels) and labels.dropna().is_unique):
        groups = _series_numbers(segments, len(labels))
    steps = _step_numbers(labels) if is_time(labels) else pd.Series(groups).groupby(groups).cumcount().to_numpy(float)
    known = np.flatnonzero(~np.isnan(steps) & (groups >= 0))
    places = pd.MultiIndex.from_arrays([groups[known], steps[known]])
    if not places.is_unique:
        raise ValueError("lag= needs one row for each stamp, but some share theirs; group the rows by station first")
    return np.append(known, -1)[places.get_indexer(pd.MultiIndex.from_arrays([groups, steps - lag]))]


def _taken(other: Any, rows: Array, dim: Hashable) -> Any:
    """The values of these rows under the labels as they were, and NaN for a row of -1."""
    is_present = rows >= 0
    if isinstance(other, dict):
        return {name: _taken(each, rows, dim) for name, each in other.items()}
    if isinstance(other, xr.DataArray | xr.Dataset):
        along = {name: coord for name, coord in other.coords.items() if dim in coord.dims}
        moved = other.drop_vars(along).isel({dim: rows}).where(xr.DataArray(is_present, dims=[dim]))
        return moved.assign_coords(along)
    if isinstance(other, pd.Series | pd.DataFrame):
        return other.reset_index(drop=True).reindex(rows).set_axis(other.index)
    return np.where(is_present, other[..., rows], np.nan)


def _own_times(other: Any, dim: Hashable) -> pd.Index | None:
    """The stamps of a labelled series that can be moved by itself, so that its values before the data serve too."""
    if isinstance(other, xr.DataArray | xr.Dataset):
        labels = other.indexes.get(dim)
    else:
        labels = other.index if isinstance(other, pd.Series | pd.DataFrame) else None
    return labels if labels is not None and is_time(labels) and labels.is_unique else None


def leading(view: View, other: Any, lag: int, times: pd.Index | None, x: Hashable) -> Any:
    """The covariate that holds, in each row, the value of `other` that many steps earlier."""
    if lag == 0:
        return view.matched(other, "other", x)
    # Only the view of an xarray object names its dimension. Beside pandas data, a DataArray runs along its first.
    dim = next(iter(getattr(view, "core", None) or getattr(other, "dims", [None])))
    if (own := _own_times(other, dim)) is not None:
        return view.matched(_taken(other, _earlier_rows(own, lag), dim), "other", x)
    matched = view.matched(other, "other", x)
    if times is None:
        first = next(iter(matched.values())) if isinstance(matched, dict) else matched
        times = pd.RangeIndex(first.sizes[dim] if isinstance(first, xr.DataArray) else first.shape[-1])
    return _taken(matched, _earlier_rows(times, lag, view.segments), dim)
