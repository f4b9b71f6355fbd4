"""Dots and hatching on chosen cells of a map. Every region shows, however thin."""

import math
from typing import Any

import numpy as np
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_rgba_array
lazy from scipy.ndimage import label

from .._drawing.style import MANY
from .._engine.statistic import Array
from .meshes import Mesh

DOT_SPACING = 5  # points
DOT_AREA, SMALLEST_DOT_AREA = 3.2, 1.8  # square points
OUTLINE_POINTS = 720  # along a side of the grid, at least: enough to follow a projection's curves
DARK, LIGHT = "0.1", "0.95"
INSET = 1e-4  # of a cell, so that a corner on the map's seam falls on its own cell's side


def _in_plane(ax: Any, transform: Any, x: Array, y: Array) -> Array:
    """In the coordinates of the axes, with x and y along the last axis."""
    if transform is None or not hasattr(ax, "projection"):
        return np.stack([ax.convert_xunits(x), ax.convert_yunits(y)], axis=-1).astype(float)
    projected = ax.projection.transform_points(transform, x, y)[..., :2]
    return np.where(np.isfinite(projected), projected, np.nan)


def _is_dark(colours: QuadMesh, values: Array) -> Array:
    """Whether these values have colours on which only a light mark shows."""
    brightness = colours.to_rgba(values.ravel()).reshape(-1, 4)[:, :3] @ [0.3, 0.59, 0.11]
    return np.asarray(brightness.reshape(values.shape) < 0.42)


def _on_page(ax: Any, mesh: Mesh) -> Array:
    """The centres of the cells in points, with x and y along the last axis."""
    ax.apply_aspect()
    plane = _in_plane(ax, mesh.transform, *mesh.centres)
    return np.asarray(ax.transData.transform(plane.reshape(-1, 2)).reshape(plane.shape) * 72 / ax.figure.dpi)


def _cell_length(page: Array, axis: int) -> float:
    steps = np.linalg.norm(np.diff(page, axis=axis), axis=-1)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else DOT_SPACING


def _dotted_cells(chosen: Array, page: Array, down: int, across: int) -> tuple[Array, Array, Array]:
    """The row and column of each dot, and the share of its block of cells that it stands for.

    Each connected region has a dot in each block that it reaches, on its cell nearest to the block's middle.
    """
    rows, columns = np.nonzero(chosen & np.isfinite(page[..., 0]))
    regions = label(chosen)[0].astype(np.int64)
    pieces = regions[rows, columns] * chosen.size + rows // down * chosen.shape[1] + columns // across
    off_middle = (rows % down - down // 2) ** 2 + (columns % across - across // 2) ** 2
    order = np.argsort(off_middle, kind="stable")
    _, firsts, counts = np.unique(pieces[order], return_index=True, return_counts=True)
    rows, columns = rows[order[firsts]], columns[order[firsts]]
    # Where a projection crowds the blocks, as at a pole, a region's dots would run together.
    spots = np.column_stack([regions[rows, columns], page[rows, columns] // (0.7 * DOT_SPACING)])
    apart = np.unique(spots, axis=0, return_index=True)[1]
    return rows[apart], columns[apart], counts[apart] / (down * across)


def draw_dots(ax: Any, mesh: Mesh, colours: QuadMesh, values: Array, chosen: Array) -> None:
    page = _on_page(ax, mesh)
    lengths = [_cell_length(page, axis) for axis in (0, 1)]
    rows, columns, shares = _dotted_cells(chosen, page, *(math.ceil(DOT_SPACING / length) for length in lengths))
    x, y = (each[rows, columns] for each in mesh.centres)
    placement = {} if mesh.transform is None else {"transform": mesh.transform}
    # Large cells get larger dots. Smaller ones for a part of a block keep scattered cells from looking like a region.
    areas = np.maximum(DOT_AREA * np.clip(min(lengths) / (2 * DOT_SPACING), 1, 3) * shares, SMALLEST_DOT_AREA)
    shades = to_rgba_array([DARK, LIGHT])[_is_dark(colours, values[rows, columns]).astype(int)]
    ax.scatter(x, y, s=areas, color=shades, linewidths=0, rasterized=len(x) > 4 * MANY, **placement)


def _within_cells(corners: Array, axis: int, count: int) -> Array:
    """`count` points from one side of each cell to the other, along an axis of the table of corners."""
    cells = np.repeat(np.arange(corners.shape[axis] - 1), count)
    shares = np.resize(np.linspace(INSET, 1 - INSET, count), len(cells)).reshape((-1, 1, 1) if axis == 0 else (-1, 1))
    return np.asarray((1 - shares) * corners.take(cells, axis) + shares * corners.take(cells + 1, axis))


def draw_hatching(ax: Any, mesh: Mesh, colours: QuadMesh, values: Array, chosen: Array) -> None:
    """The regions are traced after projection, as cartopy is slow to project many outlines, and may fail at it."""
    if not chosen.any():
        return
    down, across = (max(2, math.ceil(OUTLINE_POINTS / size)) for size in chosen.shape)
    places = _within_cells(_within_cells(np.asarray(colours.get_coordinates(), float), 0, down), 1, across)
    if hasattr(ax, "projection"):
        if mesh.transform != ax.projection and mesh.transform.y_limits == (-90, 90):
            places[..., 1] = places[..., 1].clip(-90, 90)  # cells that are centred on a pole
        places = _in_plane(ax, mesh.transform, places[..., 0], places[..., 1])
    is_lost = np.isnan(places[..., 0] + places[..., 1])
    if hasattr(ax, "projection"):  # neighbours on either side of the seam must not be joined
        far = np.ptp(ax.projection.x_limits) / 8
        is_lost[1:] |= np.abs(np.diff(places, axis=0)).max(axis=-1) > far
        is_lost[:, 1:] |= np.abs(np.diff(places, axis=1)).max(axis=-1) > far
    if is_lost.all():
        return
    places[is_lost] = places[~is_lost][0]
    x, y = np.moveaxis(places, -1, 0)

    def refined(cells: Array) -> Any:
        return np.ma.array(cells.repeat(down, axis=0).repeat(across, axis=1), float, mask=is_lost)

    tracing, is_dark = {"corner_mask": False, "transform": ax.transData}, _is_dark(colours, values)
    for shade, cells in ((DARK, chosen & ~is_dark), (LIGHT, chosen & is_dark)):
        if cells.any():
            regions = ax.contourf(x, y, refined(cells), levels=[0.5, 1.5], colors="none", hatches=["/////"], **tracing)
            regions.set(edgecolor=shade, linewidth=0, hatch_linewidth=0.5)
    if np.ptp(refined(chosen).compressed()):  # an outline shows what is too thin to hatch
        ax.contour(x, y, refined(chosen), levels=[0.5], colors=DARK, linewidths=0.35, **tracing)
