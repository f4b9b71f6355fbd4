"""Robust statistics as ``.robust`` on pandas and xarray objects. Importing this package registers it."""

from typing import Any, overload

import pandas as pd
import xarray as xr

from ._accessors.arrays import DataArrayAccessor, DatasetAccessor
from ._accessors.frames import DataFrameAccessor, SeriesAccessor
from ._engine.options import set_options

__version__ = "0.1.0"
__all__ = ["DataArrayAccessor", "DataFrameAccessor", "DatasetAccessor", "SeriesAccessor", "robust", "set_options"]

pd.api.extensions.register_series_accessor("robust")(SeriesAccessor)
pd.api.extensions.register_dataframe_accessor("robust")(DataFrameAccessor)
xr.register_dataarray_accessor("robust")(DataArrayAccessor)
xr.register_dataset_accessor("robust")(DatasetAccessor)


@overload
def robust(obj: xr.DataArray) -> DataArrayAccessor: ...
@overload
def robust(obj: xr.Dataset) -> DatasetAccessor: ...
@overload
def robust(obj: pd.Series) -> SeriesAccessor: ...
@overload
def robust(obj: pd.DataFrame) -> DataFrameAccessor: ...
def robust(obj: Any) -> Any:
    """The same as ``obj.robust``, in a form that type checkers and editors can follow."""
    if not isinstance(obj, pd.Series | pd.DataFrame | xr.DataArray | xr.Dataset):
        raise TypeError(f"robust takes a Series, DataFrame, DataArray or Dataset, not {type(obj).__name__}")
    return obj.robust
