"""Groups, bins and windows of an xarray object, labelled as xarray would."""

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from xarray.groupers import TimeResampler, UniqueGrouper
from xarray.indexes import PandasIndex

from ..._engine.segments import Segments
from ..._interface.view import as_names
from ..._settings.checks import flag, listing, whole_number
from ..._time.stamps import Stamps
from ..group_limits import check_bins, check_group_count
from .values import unwrapped

Gridded = xr.DataArray | xr.Dataset


@dataclass(frozen=True)
class Groups:
    codes: xr.Variable  # `count` where a key is missing
    labels: dict[Hashable, xr.Variable]  # the dimensions of the results
    keys: tuple[Hashable, ...]
    intact: tuple[Hashable, ...] = ()  # a dimension whose entries are the groups, so that its coordinates still hold
    are_bins: bool = False  # whether the groups follow one another in time
    again: Callable[[Gridded], Groups] | None = None  # divides another object in the same way
    min_count: int = 1

    @property
    def index(self) -> pd.Index:
        levels = [labels.to_index() for labels in self.labels.values()]
        return levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels)

    @property
    def count(self) -> int:
        return math.prod(len(labels) for labels in self.labels.values())

    def segments(self, sizes: Mapping[Hashable, int]) -> Segments:
        """The groups along these dimensions, flattened."""
        groups = Segments.of_codes(self.codes.set_dims(dict(sizes)).to_numpy().ravel(), self.count)
        return replace(groups, min_count=self.min_count)

    def needing(self, min_count: int) -> Groups:
        """The same groups, which give NaN with fewer values than this."""
        return replace(self, min_count=whole_number("min_count", min_count, 0))


@dataclass(frozen=True)
class Windows:
    widths: dict[Hashable, Any]
    min_periods: int | None
    centers: dict[Hashable, bool] = field(default_factory=dict)


def known_dims(obj: Gridded, dims: object) -> list[Hashable]:
    names = list(dict.fromkeys(as_names(dims, obj.dims)))
    for name in names:
        if name not in obj.dims:
            raise ValueError(f"unknown dim {name!r}; choose from {listing(obj.dims)}")
    return names


def labels_along(obj: Gridded, dim: Hashable) -> pd.Index:
    """Also of a dimension whose index is not one of pandas, as when pint has given it units."""
    index = obj.xindexes[dim]
    return index.index if isinstance(index, PandasIndex) else unwrapped(obj[dim]).to_index()


def _in_order_of(key: xr.DataArray, dim: Hashable, wanted: pd.Index, role: str) -> xr.DataArray:
    own = labels_along(key, dim)
    if own.equals(wanted):
        return key
    if len(absent := wanted.difference(own, sort=False)):
        raise ValueError(f"{role} lack the {dim!r} labels {listing(absent, 5)}")
    if not own.is_unique:
        raise ValueError(f"{role} cannot be aligned along {dim!r}, because their labels have duplicates")
    return key.isel({dim: own.get_indexer(wanted)})


def coordinate(obj: Gridded, key: Any, role: str) -> xr.DataArray:
    """A variable by name, such as "time.month", or a DataArray aligned with the object."""
    if isinstance(key, xr.DataArray):
        known_dims(obj, key.dims)
        for dim in key.dims:
            if dim in key.xindexes and dim in obj.xindexes:
                key = _in_order_of(key, dim, labels_along(obj, dim), role)
            if key.sizes[dim] != obj.sizes[dim]:
                raise ValueError(f"{role} have {key.sizes[dim]} entries along {dim!r}, not {obj.sizes[dim]}")
        return key
    try:
        if isinstance(key, str) or key in obj.coords:
            return obj[key]
    except KeyError, AttributeError:
        pass
    names = [*obj.coords, *(obj.data_vars if isinstance(obj, xr.Dataset) else ())]
    raise KeyError(f"unknown {role} {key!r}; choose from {listing(names)}")


def _flattened(key: xr.DataArray) -> Any:
    """A categorical key keeps its order, and dates keep their zone."""
    if isinstance(key.dtype, pd.DatetimeTZDtype):
        return pd.DatetimeIndex(key.data)
    return key.data if isinstance(key.dtype, pd.CategoricalDtype) else key.to_numpy().ravel()


def _is_ordered_dimension(key: xr.DataArray, grouper: Any) -> bool:
    """Then each entry is a group, and xarray leaves the dimension as it is, rising or falling."""
    if not (isinstance(grouper, UniqueGrouper) and grouper.labels is None):
        return False
    if key.dims != (key.name,) or key.name not in key.xindexes:
        return False
    labels = key.to_index()
    return labels.is_unique and (labels.is_monotonic_increasing or labels.is_monotonic_decreasing)


def _encode(key: xr.DataArray, grouper: Any) -> tuple[xr.Variable, Hashable, xr.Variable]:
    flat = xr.DataArray(_flattened(key), dims="row", name="group" if key.name is None else key.name)
    order = np.arange(flat.size)
    if _is_ordered_dimension(key, grouper):
        return xr.Variable(key.dims, order), key.name, key.variable
    if not isinstance(grouper, UniqueGrouper) and Stamps(flat.to_index()).kind != "numbers":  # bins need sorted times
        times = flat.to_index().rename(flat.name)
        if isinstance(grouper, TimeResampler):
            check_bins(times, grouper.freq)
        order = np.flatnonzero(times.notna())
        order = order[times[order].argsort(kind="stable")]
        flat = xr.Dataset(coords={flat.name: times[order]})[flat.name]
    # A grouper remembers the data that it saw last, and `reset` would make this kind forget its labels too.
    encoded = (
        UniqueGrouper(labels=grouper.labels) if isinstance(grouper, UniqueGrouper) else grouper.reset()
    ).factorize(flat)
    if encoded.codes.shape != flat.shape:
        raise ValueError(f"the groups of {grouper!r} overlap; give each value one group")
    codes = np.full(key.size, -1)
    codes[order] = encoded.codes.to_numpy()
    name = encoded.unique_coord.dims[0]
    return (xr.Variable(key.dims, codes.reshape(key.shape)), name, xr.Variable([name], encoded.full_index, key.attrs))


def group(obj: Gridded, by: Any, groupers: Mapping[str, Any]) -> Groups:
    if isinstance(by, Mapping):
        by, groupers = [], {**by, **groupers}
    keys = [] if by is None else list(by) if isinstance(by, list | tuple) else [by]
    pairs = [*((key, UniqueGrouper()) for key in keys), *groupers.items()]
    if not pairs:
        raise ValueError("groupby needs the name of a coordinate, a DataArray or a grouper")
    for key, grouper in pairs:
        if not hasattr(grouper, "factorize"):
            raise TypeError(f"{key}={grouper!r} is neither an option of groupby nor a grouper from xarray.groupers")
    arrays = [(unwrapped(coordinate(obj, key, "group key")), grouper) for key, grouper in pairs]
    encoded = [_encode(key, grouper) for key, grouper in arrays]
    check_group_count(math.prod(len(labels) for _, _, labels in encoded))
    sizes = {dim: size for own, _, _ in encoded for dim, size in own.sizes.items()}
    parts, counts = np.array([own.set_dims(sizes) for own, _, _ in encoded]), [len(each) for _, _, each in encoded]
    codes = np.where(
        (parts < 0).any(axis=0), math.prod(counts), np.tensordot(np.cumprod([1, *counts[:0:-1]])[::-1], parts, 1)
    )
    names = tuple(key.name if isinstance(key, xr.DataArray) else key for key, _ in pairs)
    intact = (arrays[0][0].name,) if len(arrays) == 1 and _is_ordered_dimension(*arrays[0]) else ()
    dims = {name: labels for _, name, labels in encoded}
    return Groups(xr.Variable(list(sizes), codes), dims, names, intact, again=partial(group, by=by, groupers=groupers))


def resample(obj: Gridded, indexer: Mapping[Any, Any], **options: Any) -> Groups:
    if len(indexer) != 1:
        raise ValueError("resample takes one coordinate and its frequency, such as time='YS'")
    ((name, rule),) = indexer.items()
    if Stamps(pd.Index(coordinate(obj, name, "coordinate").to_numpy(), name=name)).kind == "numbers":
        raise TypeError(f"resample needs dates or durations, but {name!r} holds plain numbers")
    if not hasattr(rule, "factorize"):
        rule = TimeResampler(rule, **options)
    elif given := [name for name, value in options.items() if value not in (None, "start_day")]:
        raise ValueError(f"{given[0]}= would have no effect beside a resampler; give it to {type(rule).__name__}")
    return replace(group(obj, None, {name: rule}), are_bins=True)


def roll(
    obj: Gridded, widths: Mapping[Any, Any], min_periods: int | None, center: bool | Mapping[Any, bool]
) -> Windows:
    if not widths:
        raise ValueError("rolling takes a dimension and its window, such as time=5")
    dims = known_dims(obj, widths)
    if len(dims) > 1:
        size = math.prod(whole_number("window", width) for width in widths.values())
        min_periods = None if min_periods is None else whole_number("min_periods", min_periods, 0, size)
    if isinstance(center, Mapping) and (others := [dim for dim in center if dim not in dims]):
        raise ValueError(f"center names {listing(others)}, but the windows run along {listing(dims)}")
    centers = {dim: flag("center", center.get(dim, False) if isinstance(center, Mapping) else center) for dim in dims}
    return Windows(dict(widths), min_periods, centers)
