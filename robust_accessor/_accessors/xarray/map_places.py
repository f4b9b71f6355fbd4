"""Where the cells of a map lie: from their coordinates, or from the grid mapping that they refer to."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr
lazy from cartopy.crs import PlateCarree
lazy from pyproj import CRS, Transformer

from ..._maps.places import Places
from ..._settings.checks import listing
from .geography import GRID_X, GRID_Y, is_latitude, is_longitude
from .partition import coordinate
from .values import unwrapped

METRES = {"m": 1, "metre": 1, "meter": 1, "metres": 1, "meters": 1, "km": 1000, "kilometre": 1000, "kilometer": 1000}


def _in_degrees(angle: xr.DataArray) -> xr.DataArray:
    if str(angle.attrs.get("units", "")).startswith("rad"):
        return angle.copy(data=np.degrees(angle.to_numpy())).assign_attrs(units="degrees")
    return angle


def _find(field: xr.DataArray, dims: Sequence[Hashable], fits: Callable[..., bool]) -> xr.DataArray | None:
    """Of several, that with more dimensions: a rotated grid may call its own axes longitude and latitude too."""
    names = [
        name
        for name, each in field.coords.variables.items()
        if each.dims and set(each.dims) <= set(dims) and fits(name, each)
    ]
    names.sort(key=lambda name: (-field[name].ndim, "standard_name" not in field[name].attrs))
    return _in_degrees(unwrapped(field[names[0]])) if names else None


def _is_across(array: xr.DataArray) -> bool:
    named = str(array.name).lower() in ("x", "rlon") or is_longitude(array.name, array.variable)
    return named or array.attrs.get("axis") == "X" or array.attrs.get("standard_name") in GRID_X


def _own_axes(field: xr.DataArray, dims: Sequence[Hashable]) -> tuple[xr.DataArray, xr.DataArray]:
    """The coordinates of the two dimensions: the one that runs across, then the one that runs up."""
    if len(dims) != 2:
        cure = "select with .sel, or give the others to col= and row=" if len(dims) > 2 else "plot a series instead"
        raise ValueError(
            f"a map needs two dimensions, or one with a latitude and a longitude, not {listing(dims) or 'none'}; {cure}"
        )
    first, second = (unwrapped(field[dim]) for dim in dims)
    return (first, second) if _is_across(first) else (second, first)


def _grid_mapping(field: xr.DataArray) -> Any:
    """The coordinate system as pyproj reads it, or None. Saved results may have the variable without the reference."""
    named = str(field.attrs.get("grid_mapping") or field.encoding.get("grid_mapping")).split(":")[0]
    for name in [named] if named in field.coords else field.coords:
        if {"grid_mapping_name", "crs_wkt", "spatial_ref"} & field[name].attrs.keys():
            return CRS.from_cf(field[name].attrs)
    return CRS.from_user_input(field.attrs["crs"]) if "crs" in field.attrs else None


def _unprojected(x: xr.DataArray, y: xr.DataArray, crs: Any) -> Places:
    x, y = xr.broadcast(x.reset_coords(drop=True), y.reset_coords(drop=True))
    numbers = [each.to_numpy().astype(float) for each in (x, y)]
    metres = METRES.get(str(x.attrs.get("units")))
    if crs.is_projected and metres:
        numbers = [each * metres / crs.axis_info[0].unit_conversion_factor for each in numbers]
    earth = crs.source_crs if crs.is_derived else crs.geodetic_crs  # a rotated pole derives from the true one
    lon, lat = Transformer.from_crs(crs, earth, always_xy=True).transform(numbers[0], numbers[1])
    return Places(xr.DataArray(lon, dims=x.dims, name="lon"), xr.DataArray(lat, dims=x.dims, name="lat"), True)


def _could_be_degrees(field: xr.DataArray, x: xr.DataArray, y: xr.DataArray) -> bool:
    if x.name not in field.coords or y.name not in field.coords or not {x.dtype.kind, y.dtype.kind} <= set("iuf"):
        return False
    is_own_grid = x.attrs.get("standard_name") in GRID_X or y.attrs.get("standard_name") in GRID_Y or x.name == "rlon"
    return not is_own_grid and bool(abs(x).max() <= 720 and abs(y).max() <= 90)


def find_places(
    field: xr.DataArray, dims: Sequence[Hashable], x: Hashable, y: Hashable, transform: Any, *, is_projected: bool
) -> Places:
    """`x`, `y` and `transform` are the caller's choices, if any."""
    if transform is not None and is_projected:
        transform = None if transform == PlateCarree() else transform
    if x is None and y is None and transform is None:
        lon, lat = _find(field, dims, is_longitude), _find(field, dims, is_latitude)
        if lon is not None and lat is not None and len(dims) <= 2 and {*lon.dims, *lat.dims} == set(dims):
            return Places(lon, lat, True)
    if x is not None and y is not None:
        across, up = (_in_degrees(unwrapped(coordinate(field, name, "coordinate"))) for name in (x, y))
    else:
        across, up = _own_axes(field, dims)
        if x == up.name or y == across.name:
            across, up = up, across
        across = across if x is None else coordinate(field, x, "coordinate")
        up = up if y is None else coordinate(field, y, "coordinate")
    if {*across.dims, *up.dims} != set(dims) or len(dims) > 2:
        raise ValueError(f"{across.name!r} and {up.name!r} must span the map's two dimensions, not {listing(dims)}")

    if transform is not None:
        return Places(across, up, False, transform)
    if is_longitude(across.name, across.variable) and is_latitude(up.name, up.variable):
        return Places(across, up, True)
    if not is_projected:
        return Places(across, up, False)
    if across.ndim == 1 and across.name in field.coords and (crs := _grid_mapping(field)) is not None:
        return _unprojected(across, up, crs)
    if not _could_be_degrees(field, across, up):
        raise ValueError(
            f"a projected map needs longitudes and latitudes or a grid mapping, and {across.name!r} and {up.name!r} "
            "are neither; call the verb on the whole Dataset, name them with x= and y=, or give their transform="
        )
    return Places(across, up, True)
