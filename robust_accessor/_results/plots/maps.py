"""A map of slopes, stippled where they are significant."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes

from .drawing import axes, literal

MOST_DOTS = 70  # along one side; finer grids are stippled in every few cells


def plot_map(slope: xr.DataArray, significant: xr.DataArray, title: str, label: str, ax: Any, **options: Any) -> Axes:
    ax = axes(ax)
    y, x = (options.pop(name, dim) for name, dim in zip("yx", slope.dims, strict=True))
    is_projected = hasattr(ax, "projection")
    if is_projected and "transform" not in options:
        from cartopy.crs import PlateCarree

        options["transform"] = PlateCarree()
    sizes = np.abs(slope.to_numpy()[np.isfinite(slope.to_numpy())])
    reach = options.pop("vmax", (np.quantile(sizes, 0.98) or sizes.max() or 1) if len(sizes) else 1)
    defaults = {"cmap": colormaps["RdBu_r"].with_extremes(bad="0.8"), "vmin": -reach, "vmax": reach, "rasterized": True}
    if options.get("add_colorbar", True):
        defaults["cbar_kwargs"] = {"label": literal(label), "shrink": 0.7 if is_projected else 1}
    slope.plot.pcolormesh(x=x, y=y, ax=ax, **defaults | options)
    thinning = {dim: slice(None, None, -(-size // MOST_DOTS)) for dim, size in slope.sizes.items()}
    dots = significant.isel(thinning)
    xs, ys = (dots[name].broadcast_like(dots).transpose(*dots.dims).to_numpy()[dots.to_numpy()] for name in (x, y))
    placement = {"transform": options["transform"]} if is_projected else {}
    is_dark = np.abs(slope.isel(thinning).to_numpy()[dots.to_numpy()]) > 0.7 * reach
    ax.scatter(xs, ys, s=2, color=np.where(is_dark, "0.95", "0.1").tolist(), linewidths=0, **placement)
    ax.set(title=literal(title), xlabel=literal(ax.get_xlabel()), ylabel=literal(ax.get_ylabel()))
    return ax
