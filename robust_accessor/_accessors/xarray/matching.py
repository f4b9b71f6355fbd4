"""Other data beside an xarray object, matched by label where the labels may overlap only in part."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..._engine.statistic import Array
from ..._settings.checks import listing
from ..overlap import places_among
from .partition import Gridded, Groups, coordinate, labels_along


def _at(array: xr.DataArray, dim: Hashable, places: Array) -> xr.DataArray:
    """NaN stands where a place is -1."""
    if array.sizes[dim] == 0:
        return array.pad({dim: (0, len(places))})
    taken = array.isel({dim: places})
    return taken if (places >= 0).all() else taken.where(xr.DataArray(places >= 0, dims=[dim]))


def on_labels_of(obj: Gridded, other: xr.DataArray, role: str, own_dims: Collection[Hashable] = ()) -> xr.DataArray:
    """Numbers in the places of the object's labels, along all but their `own_dims`. Lazy ones stay lazy."""
    for dim in other.dims:
        if dim in own_dims:
            continue
        if dim not in obj.dims:
            raise ValueError(
                f"{role} has the dimension {dim!r}, but the data have only {listing(obj.dims)}; "
                "rename it, or call the verb on the one with more dimensions"
            )
        if dim in other.xindexes and dim in obj.xindexes:
            own, wanted = labels_along(other, dim), labels_along(obj, dim)
            if not own.equals(wanted):
                other = _at(other, dim, places_among(own, wanted, f"along {dim!r}, {role}"))
        elif other.sizes[dim] != obj.sizes[dim]:
            raise ValueError(f"{role} has {other.sizes[dim]} entries along {dim!r}, not {obj.sizes[dim]}")
    return other


def as_xarray(obj: Gridded, other: Any, core: list[Hashable], role: str) -> Gridded:
    """A DataArray or Dataset from a name, a Series or plain values."""
    if isinstance(other, xr.DataArray | xr.Dataset):
        return other
    if isinstance(other, Hashable):
        return coordinate(obj, other, role)
    if np.ndim(other) != len(core):
        raise ValueError(f"{role} without dimensions must have an axis for each of {listing(core)}")
    if isinstance(other, pd.Series):
        return xr.DataArray(other.rename_axis(core[0]))
    return xr.DataArray(np.asarray(other), dims=core)


def in_groups_of(first: Groups | None, own: Groups | None, other: Gridded) -> Groups | None:
    """The groups of a second sample, numbered like those of the first. It is divided likewise if it has none."""
    if first is None:
        if own is not None:
            raise ValueError("the second sample is in groups, but the first is not; group both or neither")
        return None
    if own is None:
        assert first.again is not None
        try:
            own = first.again(other)
        except KeyError, ValueError:
            raise ValueError(
                "the second sample lacks the keys of the groups; pass its own groups, other.robust.groupby(...)"
            ) from None
    if own.index.equals(first.index):
        return own
    numbers = places_among(first.index, own.index, "the list of the first sample's groups")
    numbers = np.append(np.where(numbers < 0, first.count, numbers), first.count)
    return replace(own, codes=own.codes.copy(data=numbers[own.codes.to_numpy()]), labels=first.labels)
