"""``.robust`` on DataArrays and Datasets, and their groups and windows."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal

import pandas as pd
import xarray as xr

from ..._association.verbs import Association
from ..._censored.verbs import Censored
from ..._cleaning.outlier_verbs import Cleaning
from ..._cleaning.summary_verbs import AllSummaries
from ..._comparison.intervals import Intervals
from ..._comparison.verbs import Comparison
from ..._interface.docstrings import documented
from ..._interface.view import Axis, Columns, Dims, Verbs
from ..._regression.estimators import Estimator
from ..._regression.verbs import Model, Regression
from ..._settings.checks import listing
from ..._smoothing.verbs import Smoothing
from ..._summaries.aggregation import Aggregation, summary_names
from ..._trend.row_verbs import TrendRows
from ..._trend.verbs import Changepoint, Trend
from ..series_plot import SeriesPlot
from . import partition as array_partition
from .fits import fit_cells
from .map_plot import MapPlot
from .matching import as_xarray, in_groups_of
from .partition import Groups, Windows
from .stations import PooledView, pooled_dims
from .view import ArrayView


def _refuse_if(is_asked: Any, option: str, reason: str) -> None:
    if is_asked:
        raise ValueError(f"{option} is refused: {reason}")


class _Xarray(Verbs):
    def __init__(self, obj: Any, groups: Groups | None = None, windows: Windows | None = None) -> None:
        self._obj, self._groups, self._windows = obj, groups, windows

    def __repr__(self) -> str:
        return f"<robust {type(self).__name__}: {type(self._obj).__name__} of sizes {dict(self._obj.sizes)}>"

    def _group_labels(self) -> pd.Index | None:
        return None if self._groups is None or self._groups.are_bins else self._groups.index

    def _view(
        self, dim: Dims, columns: Columns, axis: Axis, *, roles: Sequence[object] = (), along: object = False
    ) -> ArrayView:
        if axis != 0:
            raise TypeError(f"axis={axis!r} is for DataFrames; xarray objects take dim=")
        return ArrayView(self._obj, self._groups, self._windows, dim, columns, roles, along)

    def _only(self, name: Hashable, roles: Sequence[Any]) -> Verbs:
        if not isinstance(self._obj, xr.Dataset):
            raise TypeError(f"a DataArray has no variable {name!r}; with by=, its own values are compared")
        if name not in self._obj.data_vars:
            raise KeyError(f"unknown variable {name!r}; choose from {listing(self._obj.data_vars)}")
        keys = [key for key in roles if isinstance(key, Hashable) and key != name and key in self._obj.data_vars]
        return _Xarray(self._obj.set_coords(keys)[name], self._groups, self._windows)

    def _pooled_view(
        self, within: Any, dim: Dims, columns: Columns, axis: Axis, *, roles: Sequence[Any], along: Any
    ) -> ArrayView:
        dims = pooled_dims(self._obj, within, dim, along)
        if dims is None or axis != 0:
            return self._view(dim, columns, axis, roles=[*roles, within], along=along)
        if self._windows:
            raise ValueError("within= along a second dimension cannot be combined with rolling; select the periods")
        return PooledView(self._obj, self._groups, dims, columns, [*roles, within])

    def _views(
        self,
        other: object,
        dim: Dims,
        columns: Columns,
        axis: Axis,
        *,
        roles: Sequence[object] = (),
        along: object = False,
    ) -> tuple[ArrayView, ArrayView]:
        if self._windows or (isinstance(other, _Xarray) and other._windows):
            raise ValueError("two samples can be compared whole or in groups, but not in moving windows")
        first = self._view(dim, columns, axis, roles=[*roles, other], along=along)
        if isinstance(other, _Xarray):
            obj, own = other._obj, other._groups
        else:
            obj = as_xarray(self._obj, other, first.core, "the second sample")
            own = self._groups if isinstance(other, Hashable) else None
        return first, first.second_sample(obj, in_groups_of(self._groups, own, obj))


class ArrayWindows[T](
    _Xarray,
    AllSummaries[T, xr.Dataset],
    Intervals[xr.Dataset],
    Trend[xr.Dataset],
    Association[xr.Dataset],
    Censored[xr.Dataset],
):
    """Moving windows of a DataArray or Dataset, as ``rolling`` gives them."""


class _Verbs[T](
    _Xarray,
    AllSummaries[T, xr.Dataset],
    Intervals[xr.Dataset],
    Cleaning[T],
    TrendRows[T],
    Association[xr.Dataset],
    Smoothing[T, xr.Dataset],
    Comparison[xr.Dataset],
    Censored[xr.Dataset],
    Trend[xr.Dataset],
    Changepoint[xr.Dataset],
    Regression[xr.Dataset],
):
    def _fit(self, model: Model, estimator: Estimator) -> xr.Dataset:
        return fit_cells(self._obj, self._view, model, estimator)

    def rolling(
        self,
        dim: Mapping[Any, Any] | None = None,
        min_periods: int | None = None,
        center: bool | Mapping[Any, bool] = False,
        **windows: Any,
    ) -> ArrayWindows[T]:
        """Moving windows, with the arguments and labels of xarray's ``rolling``.

        Parameters
        ----------
        dim : mapping, optional
            The width of the windows along each dimension. Along time it may also be a duration, such as ``"30D"``.
        min_periods : int, optional
            Windows with fewer values give NaN. By default all of a count, and 1 for a duration.
        center : bool or mapping
            Whether each window lies around its value, or ends there.
        **windows
            The same as `dim`, by keyword.

        Returns
        -------
        ArrayWindows
            They offer the summaries, ``interval``, ``trend`` and ``correlate``.

        See Also
        --------
        resample : Bins of time, which do not overlap.

        Examples
        --------
        >>> xr.DataArray([1, 2, 4, 8], dims="day").robust.rolling(day=3).mad().values.tolist()
        [nan, nan, 1.0, 2.0]
        """
        rolling = array_partition.roll(self._obj, {**(dim or {}), **windows}, min_periods, center)
        if self._groups and list(self._groups.codes.dims) != list(rolling.widths):
            raise ValueError(f"windows within groups must run along their one dimension, not {self._groups.codes.dims}")
        return ArrayWindows(self._obj, self._groups, rolling)


class ArrayGroups[T](_Verbs[T], Aggregation[T], SeriesPlot):
    """Groups or time bins of a DataArray or Dataset, which offer every verb."""

    @documented()
    def agg(self, func: Any, *, dim: Dims = None, columns: Columns = None, **options: Any) -> Any:
        """Several summaries of each group.

        Parameters
        ----------
        func : str or list
            The names of summaries that give one number, or "count".
        {shared}
        **options : optional
            Those of the summaries, such as ``share=0.2``.

        Returns
        -------
        Dataset
            A variable for each summary; from a Dataset, they are named like ``rain_median``. One name that is not in
            a list gives what its verb gives.

        See Also
        --------
        transform : A group's summary in the place of each of its values.

        Examples
        --------
        >>> rain = xr.DataArray([1, 2, 4, 10, 30, 70], {"site": ("day", list("aaabbb"))}, "day")
        >>> rain.robust.groupby("site").agg(["median", "mad"])["mad"].values.tolist()
        [1.0, 20.0]
        """
        if isinstance(func, Mapping):
            raise TypeError("for xarray, agg takes a list of summaries; choose the variables with columns=")
        results = {name: self._summary(name, dim, columns, options) for name in summary_names(func)}
        if isinstance(func, str):
            return results[func]
        if isinstance(self._obj, xr.DataArray):
            return xr.Dataset(results)
        names = dict.fromkeys(variable for result in results.values() for variable in result.data_vars)
        return xr.Dataset(
            {f"{each}_{name}": result[each] for each in names for name, result in results.items() if each in result}
        )


class _Grouping[T](_Verbs[T]):
    def groupby(
        self,
        group: Any = None,
        *,
        squeeze: Literal[False] = False,
        restore_coord_dims: Literal[False] = False,
        eagerly_compute_group: Literal[False] | None = None,
        min_count: int = 1,
        **groupers: Any,
    ) -> ArrayGroups[T]:
        """Groups, with the arguments and labels of xarray's ``groupby``.

        Verbs work along the dimensions of the keys, unless ``dim=`` names more.

        Parameters
        ----------
        group : name, DataArray, list or mapping
            The keys, such as ``"time.month"``.
        squeeze, restore_coord_dims, eagerly_compute_group
            Only their defaults are accepted.
        min_count : int
            A group with fewer values gives NaN, and cleaning leaves it alone.
        **groupers
            A grouper from ``xarray.groupers`` for each named key.

        Returns
        -------
        ArrayGroups
            They offer every verb, ``agg`` and ``transform``.

        See Also
        --------
        resample : Bins of time.
        rolling : Moving windows.

        Examples
        --------
        >>> rain = xr.DataArray([1, 2, 4, 10, 30, 70], {"site": ("day", list("aaabbb"))}, "day")
        >>> rain.robust.groupby("site").mad().values.tolist()
        [1.0, 20.0]
        """
        _refuse_if(squeeze, "squeeze=True", "xarray no longer squeezes groups either")
        _refuse_if(restore_coord_dims, "restore_coord_dims=True", "coordinates always keep their order of dimensions")
        _refuse_if(eagerly_compute_group, "eagerly_compute_group=True", "a lazy key is always computed at once")
        return ArrayGroups(self._obj, array_partition.group(self._obj, group, groupers).needing(min_count))

    def resample(
        self,
        indexer: Mapping[Any, Any] | None = None,
        *,
        skipna: Literal[True] | None = None,
        closed: str | None = None,
        label: str | None = None,
        offset: Any = None,
        origin: Any = "start_day",
        restore_coord_dims: Literal[False] | None = None,
        min_count: int = 1,
        **frequencies: Any,
    ) -> ArrayGroups[T]:
        """Bins of time, with the arguments and labels of xarray's ``resample``.

        Parameters
        ----------
        indexer : mapping, optional
            One coordinate and the length of its bins, or a resampler.
        skipna, restore_coord_dims
            Only their defaults are accepted.
        closed, label, offset, origin
            Where the bins begin, and which end names them, as in xarray.
        min_count : int
            A bin with fewer values gives NaN, and cleaning leaves it alone.
        **frequencies
            The same as `indexer`, by keyword: ``time="YS"``.

        Returns
        -------
        ArrayGroups
            They offer every verb, ``agg`` and ``transform``.

        See Also
        --------
        groupby : Groups by any key.
        rolling : Moving windows.

        Examples
        --------
        >>> days = xr.DataArray([1, 2, 4, 50], {"time": pd.date_range("2024-01-29", periods=4)})
        >>> days.robust.resample(time="MS", min_count=3).median().values.tolist()
        [2.0, nan]
        """
        _refuse_if(skipna not in (None, True), f"skipna={skipna!r}", "every verb skips missing values")
        _refuse_if(restore_coord_dims, "restore_coord_dims=True", "coordinates always keep their order of dimensions")
        bins = array_partition.resample(
            self._obj, {**(indexer or {}), **frequencies}, closed=closed, label=label, offset=offset, origin=origin
        )
        return ArrayGroups(self._obj, bins.needing(min_count))


class DataArrayAccessor(_Grouping[xr.DataArray], SeriesPlot):
    """Robust statistics of a DataArray: ``array.robust``.

    Verbs work along ``dim=`` in each cell of the other dimensions. A record is a Dataset. A lazy array stays lazy.

    See Also
    --------
    robust : The same accessor, in a form that type checkers follow.

    Examples
    --------
    >>> xr.DataArray([[1, 2, 40], [3, 5, 6]], dims=("site", "day")).robust.median(dim="day").values.tolist()
    [2.0, 5.0]
    """


class DatasetAccessor(_Grouping[xr.Dataset], MapPlot):
    """Robust statistics of each variable of a Dataset: ``dataset.robust``.

    The fields of a record are named after their variable, like ``rain_slope``.

    See Also
    --------
    robust : The same accessor, in a form that type checkers follow.

    Examples
    --------
    >>> float(xr.Dataset({"rain": ("day", [1, 2, 40])}).robust.median()["rain"])
    2.0
    """
