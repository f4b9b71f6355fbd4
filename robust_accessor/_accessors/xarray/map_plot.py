"""The `plot` verb of a Dataset: the result of `trend`, `difference` or `correlate` as a map, or as several."""

from collections.abc import Hashable
from typing import Any, Literal

import xarray as xr

from ..._maps.quantities import added_layer, find_quantity, title_and_label
from ..._settings.checks import choice, number
from .map_places import find_places
from .values import unwrapped
lazy from ..._drawing.style import literal
lazy from ..._maps.maps import Facets, Marking, is_projected, plot_maps


class MapPlot:
    _obj: xr.Dataset

    def plot(
        self,
        variable: str | None = None,
        *,
        alpha: float = 0.05,
        marks: Literal["dots", "hatching"] | None = "dots",
        marked: Literal["significant", "others"] = "significant",
        col: Hashable = None,
        row: Hashable = None,
        col_wrap: int | None = None,
        projection: Any = None,
        ax: Any = None,
        x: Hashable = None,
        y: Hashable = None,
        **options: Any,
    ) -> Any:
        """Draw the result of ``trend``, ``difference`` or ``correlate`` as a map, or as several with one colour bar.

        Colours diverge from zero, and cells without a result are grey. A cell is significant if it stays so
        after control of the false discovery rate over its own map. Latitudes and longitudes are found by
        their CF attributes, also on curvilinear, rotated and unstructured grids.

        Parameters
        ----------
        variable : str, optional
            Which one, if the result is of a Dataset with several.
        alpha : float
            The false discovery rate.
        marks : {"dots", "hatching", None}
            How to mark cells.
        marked : {"significant", "others"}
            Which cells get the marks.
        col, row : name, optional
            Dimensions whose entries get a map each, side by side or one below the other.
            A dimension ``quantile``, ``lag`` or ``pair`` does so without being named.
        col_wrap : int, optional
            With `col` alone: the maps in one row.
        projection : cartopy projection, optional
            Such as ``cartopy.crs.Robinson()``.
        ax : matplotlib or cartopy Axes, optional
            Where to draw; with `col` or `row`, one for each map.
        x, y : name, optional
            The coordinates to draw along, in place of those that are found.
        **options
            ``figsize``, and the options of xarray's ``pcolormesh``: ``vmax``, ``cmap``, ``levels``, ...

        Returns
        -------
        Axes, or an array of them
            With `col` or `row`, the array has the rows and columns of the figure, and None in any empty place.

        See Also
        --------
        fdr : The adjusted p-values behind the marks.

        Examples
        --------
        >>> cube = xr.DataArray(np.arange(60.0).reshape(10, 2, 3), dims=("time", "y", "x"), name="rain")
        >>> cube.robust.trend().robust.plot(marks=None).get_title()
        'Trend of rain'
        """
        # As in xarray, None stands for the default.
        options = {name: value for name, value in options.items() if value is not None}
        if "subplot_kws" in options:
            raise TypeError("a map takes projection= or ax= in place of subplot_kws=")
        choice("marks", marks, ("dots", "hatching", None))
        marks_significant = choice("marked", marked, ("significant", "others")) == "significant"
        alpha, quantity = number("alpha", alpha, 0, 1), find_quantity(self._obj, variable)
        values, pvalue = (unwrapped(self._obj[name]) for name in (quantity.name, quantity.pvalue_name))
        layer = added_layer(values, [row, col, x, y])
        if col is None:
            col = layer
        elif row is None and col_wrap is None:
            row = layer
        facets = Facets(row, col, col_wrap)
        facets.check(values.dims)
        single = [dim for dim, size in values.sizes.items() if size == 1 and dim not in facets.dims]
        values, pvalue = xr.Dataset({"values": values, "pvalue": pvalue}).squeeze(single).compute().values()
        values = values.copy(data=values.to_numpy() * values.attrs.get("scale_factor", 1))  # of data left packed
        map_dims = [dim for dim in values.dims if dim not in facets.dims]
        transform = options.pop("transform", None)
        places = find_places(values, map_dims, x, y, transform, is_projected=is_projected(ax, projection))

        is_significant = pvalue.robust.fdr(dim=map_dims) < alpha
        chosen = is_significant if marks_significant else ~is_significant & values.notnull()
        title, label = title_and_label(quantity, values, self._obj.attrs)
        if marks:
            which = f"{marks}: significant" if marks_significant else f"{marks}: not significant"
            if marks_significant and not chosen.any():
                which = "no cell is significant"
            title += f"\n{which} at a false discovery rate of {alpha:g}"
        texts = literal(title), literal(label)
        return plot_maps(values, Marking(marks, chosen), places, facets, texts, ax, projection, options)
