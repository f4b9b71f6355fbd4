"""Any grid as a mesh of four-sided cells that matplotlib can draw without smearing one across the map."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
lazy from cartopy.crs import PlateCarree
lazy from scipy.spatial import KDTree

from .._engine.statistic import Array
from .places import Places

LARGEST_STEP = 30  # degrees of longitude between neighbours; more means a pole or a fold within the grid
PIXELS = 900  # along the longer side of a resampled map
NEIGHBOURS = 6
GAP = 2.5  # a step so many times as long as the one beside it has lost cells


@dataclass(frozen=True)
class Mesh:
    """Rows and columns of cells, each of which shows one cell of the data, or none."""

    x: xr.Variable  # along "column", or along "row" and "column"
    y: xr.Variable
    cells: Array  # positions in the flattened data; -1 for none
    dims: tuple[Hashable, ...]  # of the data, in the order in which they are flattened
    transform: Any  # the coordinate system of x and y, on cartopy axes
    names: tuple[list[str] | None, ...] = (None, None)  # of the columns and of the rows, if x or y only counts them

    def arranged(self, data: xr.DataArray, blank: Any) -> Array:
        return np.where(self.cells < 0, blank, data.transpose(*self.dims).to_numpy().ravel()[self.cells])

    def labelled(self, values: Array) -> xr.DataArray:
        return xr.DataArray(values, {"x": self.x, "y": self.y}, ("row", "column"))

    @property
    def centres(self) -> tuple[Array, Array]:
        sizes = dict(zip(("row", "column"), self.cells.shape, strict=True))
        return self.x.set_dims(sizes).to_numpy(), self.y.set_dims(sizes).to_numpy()


def _without_gap(longitudes: Array) -> Array:
    """Longitudes of a region in one piece, where it lies across the place at which they start again."""
    ordered = np.unique(longitudes[np.isfinite(longitudes)])
    gaps = np.diff(ordered)
    if len(gaps) < 2 or gaps.max() <= max(3 * np.median(gaps), 1.01 * (ordered[0] + 360 - ordered[-1]), 5):
        return longitudes
    joined = np.where(longitudes <= ordered[gaps.argmax()], longitudes + 360, longitudes)
    return joined - 360 if np.nanmax(joined) > 360 else joined


def _along_axis(labels: Array) -> tuple[Array, list[str] | None]:
    """Where labels lie on an axis. Bins lie at their middles; text is counted, and so needs names for its ticks."""
    if labels.dtype.kind in "iufM":
        return labels, None
    if isinstance(index := pd.Index(list(labels)), pd.IntervalIndex):
        return index.mid.to_numpy(), None
    return np.arange(len(labels)), [str(label) for label in index]


def _with_blank_gaps(centres: Array, positions: Array) -> tuple[Array, Array]:
    """Sorted centres with blank ones, at position -1, where cells were dropped. Else the cells beside would stretch."""
    steps = np.diff(centres)
    if len(steps) < 2 or centres.dtype.kind not in "iuf":
        return centres, positions
    beside = np.minimum(np.append(steps[1:], np.inf), np.append(np.inf, steps[:-1]))
    gaps = np.flatnonzero((steps > GAP * beside) & (beside > 0))
    if not len(gaps):
        return centres, positions
    counts = np.minimum(np.rint(steps[gaps] / beside[gaps]), PIXELS).astype(int)
    blanks = [np.linspace(centres[k], centres[k + 1], count + 1)[1:-1] for k, count in zip(gaps, counts, strict=True)]
    places = np.repeat(gaps + 1, counts - 1)
    return np.insert(centres.astype(float), places, np.concatenate(blanks)), np.insert(positions, places, -1)


def _rectangular(places: Places, transform: Any) -> Mesh:
    (x, x_names), (y, y_names) = _along_axis(places.x.to_numpy()), _along_axis(places.y.to_numpy())
    if places.are_degrees:
        x = _without_gap(x.astype(float))
    columns, rows = np.argsort(x), np.argsort(y)
    across, up = x[columns], y[rows]
    if places.are_degrees or transform is not None:
        (across, columns), (up, rows) = _with_blank_gaps(across, columns), _with_blank_gaps(up, rows)
    cells = np.where((rows[:, None] < 0) | (columns < 0), -1, rows[:, None] * len(x) + columns)
    dims = (*places.y.dims, *places.x.dims)
    return Mesh(xr.Variable("column", across), xr.Variable("row", up), cells, dims, transform, (x_names, y_names))


def _unwrapped(longitudes: Array) -> Array | None:
    """A table of longitudes without jumps of 360 degrees, if it has no pole or fold that prevents that."""
    smooth = np.unwrap(longitudes, period=360, axis=1)
    smooth += (np.unwrap(smooth[:, 0], period=360) - smooth[:, 0])[:, None]
    steps = [np.abs(np.diff(smooth, axis=axis)).max(initial=0) for axis in (0, 1)]
    if not max(steps) <= LARGEST_STEP:
        return None
    return smooth - 360 * (smooth.mean() > 270) + 360 * (smooth.mean() < -180)


def _on_the_sphere(lon: Array, lat: Array) -> Array:
    lon, lat = np.radians(lon), np.radians(lat)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def _frame(lon: Array, lat: Array, margin: float, ax: Any) -> tuple[Array, Array]:
    """The least and greatest x, and y, that the cells reach in the plane of the axes. `margin` is in degrees."""
    if not hasattr(ax, "projection"):
        lon = _without_gap(lon)
        spare = min(margin, max(360 - np.ptp(lon), 0) / 2)
        return np.array([lon.min() - spare, lon.max() + spare]), np.clip(
            [lat.min() - margin, lat.max() + margin], -90, 90
        )
    if not ax.get_autoscale_on():  # the caller has chosen the extent
        return np.array(ax.get_xlim()), np.array(ax.get_ylim())
    lons = np.concatenate([lon - margin, lon + margin, lon, lon])
    lats = np.concatenate([lat, lat, lat - margin, lat + margin]).clip(-90, 90)
    projected = ax.projection.transform_points(PlateCarree(), lons, lats)[:, :2]
    projected = projected[np.isfinite(projected).all(axis=1)]
    limits = np.array([ax.projection.x_limits, ax.projection.y_limits])
    if len(projected):
        limits = np.stack([projected.min(axis=0), projected.max(axis=0)], axis=1).clip(limits[:, :1], limits[:, 1:])
    return limits[0], limits[1]


def _resampled(lon: Array, lat: Array, dims: tuple[Hashable, ...], ax: Any) -> Mesh:
    """A fine raster in the plane of the axes, in which each pixel shows the nearest cell on the globe.

    This needs no neighbours or corners, so it suits unstructured grids, poles, and cells without coordinates.
    """
    known = np.flatnonzero(np.isfinite(lon) & (np.abs(lat) <= 90))
    if len(known) < 2:
        raise ValueError(f"a map needs two cells with a latitude and a longitude, not {len(known)}")
    lon, lat = lon[known], lat[known]
    tree = KDTree(_on_the_sphere(lon, lat))
    # A cell reaches most of the way to its neighbours. Beyond that there are no data, as on the land of an ocean model.
    spacing = tree.query(tree.data, [min(NEIGHBOURS + 1, len(known))])[0][:, 0]
    typical = np.median(spacing)
    reach = 0.6 * spacing.clip(typical, 4 * typical if len(known) < PIXELS else None)

    (left, right), (bottom, top) = _frame(lon, lat, float(np.degrees(0.6 * typical)), ax)
    pixel = max(right - left, top - bottom) / PIXELS
    x, y = (
        np.linspace(low, high, 2 * max(round((high - low) / pixel), 2) + 1)[1::2]
        for low, high in ((left, right), (bottom, top))
    )
    pixel_lon, pixel_lat = np.meshgrid(x, y)
    if projection := getattr(ax, "projection", None):
        pixel_lon, pixel_lat, _ = np.moveaxis(PlateCarree().transform_points(projection, pixel_lon, pixel_lat), -1, 0)
    on_globe = np.isfinite(pixel_lon) & np.isfinite(pixel_lat)
    distance, nearest = tree.query(
        _on_the_sphere(pixel_lon[on_globe], pixel_lat[on_globe]), distance_upper_bound=reach.max()
    )
    nearest = np.minimum(nearest, len(known) - 1)
    cells = np.full(on_globe.shape, -1)
    cells[on_globe] = np.where(distance <= reach[nearest], known[nearest], -1)
    return Mesh(xr.Variable("column", x), xr.Variable("row", y), cells, dims, projection)


def mesh_for(places: Places, ax: Any) -> Mesh:
    transform = places.transform
    if transform is None and hasattr(ax, "projection"):
        transform = PlateCarree()
    if places.x.ndim == places.y.ndim == 1 and places.x.dims != places.y.dims:
        return _rectangular(places, transform)

    dims = tuple(dict.fromkeys([*places.y.dims, *places.x.dims]))
    sizes = {dim: {**places.x.sizes, **places.y.sizes}[dim] for dim in dims}
    x, y = (each.variable.set_dims(sizes).to_numpy().astype(float) for each in (places.x, places.y))
    if places.are_degrees:
        smooth = _unwrapped(x) if x.ndim == 2 and np.isfinite(x + y).all() else None
        if smooth is None:
            return _resampled(x.ravel(), y.ravel(), dims, ax)
        x = smooth
    elif x.ndim == 1:
        raise ValueError(f"a list of cells needs longitudes and latitudes, not {places.x.name!r} and {places.y.name!r}")
    table = ("row", "column")
    return Mesh(xr.Variable(table, x), xr.Variable(table, y), np.arange(x.size).reshape(x.shape), dims, transform)
