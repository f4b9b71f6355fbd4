"""Maps of a signed quantity with one colour bar, marked where they are significant or where they are not."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
lazy import matplotlib.pyplot as plt
lazy from matplotlib.collections import QuadMesh
lazy from matplotlib.colors import ListedColormap
lazy from matplotlib.ticker import MaxNLocator

from .._drawing.panels import check_panel_count, columns_for, given_axes, named_label
from .._drawing.style import axis_label, literal, name_ticks
from .._engine.statistic import Array
from .._settings.checks import listing, whole_number
from .marks import draw_dots, draw_hatching
from .meshes import Mesh, mesh_for
from .places import Places

MISSING = ListedColormap(["0.8"])
WIDEST, TALLEST = 10.0, 4.2  # inches, for the maps of a row together, and for one map


class Marking(NamedTuple):
    kind: str | None
    chosen: xr.DataArray


@dataclass(frozen=True)
class Facets:
    """The dimensions whose entries get a map each."""

    row: Hashable
    col: Hashable
    wrap: int | None

    @property
    def dims(self) -> list[Hashable]:
        return [dim for dim in (self.row, self.col) if dim is not None]

    def check(self, known: Sequence[Hashable]) -> None:
        for dim in self.dims:
            if dim not in known:
                raise ValueError(f"unknown dimension {dim!r} for col= or row=; choose from {listing(known)}")
        if self.row is not None and self.row == self.col:
            raise ValueError(f"col= and row= need different dimensions, not both {self.row!r}")
        if self.wrap is not None and (self.row is not None or self.col is None):
            raise ValueError("col_wrap= needs col= and no row=")

    def shape(self, field: xr.DataArray) -> tuple[int, int]:
        """The rows and columns of the figure."""
        down, across = (1 if dim is None else field.sizes[dim] for dim in (self.row, self.col))
        check_panel_count(down * across, "select some with .sel")
        if self.row is not None:
            return down, across
        wrap = columns_for(across) if self.wrap is None else min(whole_number("col_wrap", self.wrap), across)
        return math.ceil(across / wrap), wrap

    def selections(self, field: xr.DataArray) -> Iterator[dict[Hashable, int]]:
        for positions in np.ndindex(*(field.sizes[dim] for dim in self.dims)):
            yield dict(zip(self.dims, positions, strict=True))


def is_projected(ax: Any, projection: Any) -> bool:
    if ax is not None and projection is not None:
        raise ValueError("give ax= or projection=, not both: an Axes has its projection already")
    if projection is not None and not hasattr(projection, "transform_points"):
        raise TypeError(f"projection must be one of cartopy's, such as cartopy.crs.Robinson(), not {projection!r}")
    return projection is not None or (ax is not None and hasattr(given_axes(ax, 1)[0], "projection"))


def _colour_options(values: Array, options: dict[str, Any]) -> dict[str, Any]:
    """One scale for all maps. It ends at the 98th percentile of the sizes, or a few cells could wash out the rest."""
    values = values[np.isfinite(values)]
    sizes = np.abs(values)
    reach = options.get("vmax", (np.quantile(sizes, 0.98) or sizes.max() or 1) if len(sizes) else 1)
    defaults: dict[str, Any] = {"cmap": None if "colors" in options else "RdBu_r", "rasterized": True}
    if options.get("norm") is not None:
        return defaults | options
    if isinstance(options.get("levels"), int) and not {"vmin", "vmax"} & options.keys():  # at round numbers
        options = options | {
            "levels": MaxNLocator(max(options["levels"] - 1, 1), symmetric=True).tick_values(-reach, reach)
        }
    if np.ndim(options.get("levels", 0)) == 1:
        low, high = min(options["levels"]), max(options["levels"])
    else:
        low, high = options.get("vmin", -reach), reach
        defaults |= {"vmin": low, "vmax": high}
    is_below, is_above = (values < low).any(), (values > high).any()
    defaults["extend"] = "both" if is_below and is_above else "min" if is_below else "max" if is_above else "neither"
    return defaults | options


def _draw_colours(ax: Any, mesh: Mesh, values: Array, options: dict[str, Any]) -> QuadMesh:
    placement = {} if mesh.transform is None else {"transform": mesh.transform}
    return mesh.labelled(values).plot.pcolormesh(
        x="x", y="y", ax=ax, add_colorbar=False, add_labels=False, **placement, **options
    )


def _draw_map(ax: Any, mesh: Mesh, field: xr.DataArray, marking: Marking, options: dict[str, Any]) -> QuadMesh:
    values = mesh.arranged(field, np.nan)
    colours = _draw_colours(ax, mesh, values, options)
    limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
    if marking.kind == "dots":
        draw_dots(ax, mesh, colours, values, mesh.arranged(marking.chosen, False))
    elif marking.kind == "hatching":
        draw_hatching(ax, mesh, colours, values, mesh.arranged(marking.chosen, False))
    # cartopy hides the cells at a map's seam as "bad" ones, so missing cells cannot get their grey from the colour map.
    is_missing = np.isnan(values)
    if is_missing.any() and colours.cmap.get_bad()[3] == 0:
        grey = {"cmap": MISSING, "vmin": 0, "vmax": 1, "rasterized": True, "zorder": colours.zorder - 0.1}
        _draw_colours(ax, mesh, np.where(is_missing, 0.5, np.nan), grey)
    ax.set(**limits)
    for axis, names in zip((ax.xaxis, ax.yaxis), mesh.names, strict=True):
        if names is not None:
            name_ticks(axis, names)
    return colours


def _proportions(places: Places, mesh: Mesh, ax: Any) -> float:
    """The height of a map over its width."""
    x, y = mesh.centres
    if hasattr(ax, "projection"):
        plane = ax.projection.transform_points(mesh.transform, x, y)[..., :2].reshape(-1, 2)
        limits = np.transpose([ax.projection.x_limits, ax.projection.y_limits])
        plane = plane[np.isfinite(plane).all(axis=1)].clip(*limits)
        width, height = np.ptp(plane if len(plane) else limits, axis=0)
    elif places.are_degrees:
        width, height = np.ptp(x) * np.cos(np.radians(np.mean(y))), np.ptp(y)
    else:
        return 0.75
    return float(np.clip(height / width, 0.25, 1.6)) if width else 1.0


def _fit_figure(figure: Any, shape: tuple[int, int], proportions: float, *, has_facets: bool) -> None:
    down, across = shape
    width = min(6.4, max(WIDEST / across, 2.4), (0.7 if has_facets else 1) * TALLEST / proportions)
    figure.set_size_inches(max(across * width + 1.7, 6), down * (width * proportions + 0.3 * has_facets) + 1.15)


def _facet_title(field: xr.DataArray, selection: dict[Hashable, int]) -> str:
    return ", ".join(named_label(dim, field.get_index(dim)[position]) for dim, position in selection.items())


def _label_axes(grid: Array, places: Places, *, is_own_figure: bool) -> None:
    """In a figure of our own, only the maps at the left and at the bottom are labelled."""
    for (row, column), ax in np.ndenumerate(grid):
        if ax is None:
            continue
        is_left = column == 0 or not is_own_figure
        is_lowest = row + 1 == len(grid) or grid[row + 1, column] is None or not is_own_figure
        if not hasattr(ax, "projection"):
            ax.set_xlabel(literal(axis_label(places.x.name, places.x.attrs)) if is_lowest else "")
            ax.set_ylabel(literal(axis_label(places.y.name, places.y.attrs)) if is_left else "")
            if is_own_figure:
                ax.tick_params(labelleft=is_left, labelbottom=is_lowest)
        elif is_own_figure:  # unlike coastlines, a graticule needs no download
            ax.gridlines(color="0.4", alpha=0.3, linewidth=0.4)


def plot_maps(
    field: xr.DataArray, marking: Marking, places: Places, facets: Facets, texts: tuple[str, str], ax: Any,
    projection: Any, options: dict[str, Any],
) -> Any:  # fmt: skip
    """`texts` are the title and the label of the colour bar."""
    title, label = texts
    shape, selections = facets.shape(field), list(facets.selections(field))
    figsize, adds_labels = options.pop("figsize", None), options.pop("add_labels", True)
    adds_bar, bar_options = options.pop("add_colorbar", True), dict(options.pop("cbar_kwargs", None) or {})
    if "cbar_ax" in options:
        bar_options["cax"] = options.pop("cbar_ax")
    if ax is None:
        figure = plt.figure(figsize=figsize, layout="compressed" if projection else "constrained")
        targets = [figure.add_subplot(*shape, k + 1, projection=projection) for k in range(len(selections))]
    elif figsize is not None:
        raise ValueError("give ax= or figsize=, not both")
    else:
        targets = given_axes(ax, len(selections))
    figure, mesh = targets[0].figure, mesh_for(places, targets[0])
    if ax is None and figsize is None:
        _fit_figure(figure, shape, _proportions(places, mesh, targets[0]), has_facets=bool(facets.dims))

    options = _colour_options(field.to_numpy(), options)
    for target, selection in zip(targets, selections, strict=True):
        if getattr(target, "projection", None) != getattr(targets[0], "projection", None):
            own_mesh = mesh_for(places, target)
        else:
            own_mesh = mesh
        own_marking = Marking(marking.kind, marking.chosen.isel(selection))
        colours = _draw_map(target, own_mesh, field.isel(selection), own_marking, options)
        if adds_labels:
            target.set_title(literal(_facet_title(field, selection)) if selection else title, fontsize="medium")
    grid = np.array(targets + [None] * (math.prod(shape) - len(targets)), object).reshape(shape)
    if adds_labels:
        _label_axes(grid, places, is_own_figure=ax is None)
        if facets.dims and ax is None:
            figure.suptitle(title)
    if adds_bar:
        shrink = 0.75 if facets.dims or (ax is not None and hasattr(targets[0], "projection")) else 1
        defaults = {"label": label, "shrink": shrink} | ({"extend": options["extend"]} if "extend" in options else {})
        figure.colorbar(colours, ax=targets if facets.dims else targets[0], **defaults | bar_options)
    return grid if facets.dims else targets[0]
