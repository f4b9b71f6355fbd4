"""Numbers that stand for missing values, where a reader has left them in the data and named them in `attrs`."""

from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import xarray as xr

# CF's two names, and those that rioxarray reads or once wrote.
FILL_ATTRS = ("_FillValue", "missing_value", "nodata", "nodatavals", "fill_value")


def _numbers(attribute: Any) -> list[Any]:
    """An attribute may be one number, several, or a number written as text."""
    numbers = []
    for entry in np.ravel(attribute):
        try:
            numbers.append(entry if isinstance(entry, np.number) else np.float64(entry))
        except TypeError, ValueError:
            continue  # text such as "none" marks no number
    return [number for number in numbers if not np.isnan(number)]


def _fill_values(array: xr.DataArray) -> list[Any]:
    fills = [number for name in FILL_ATTRS if name in array.attrs for number in _numbers(array.attrs[name])]
    if array.dtype.kind != "f":
        return fills
    # The data and the attribute often differ in precision, and 1e20 is another number in float32 than in float64.
    with np.errstate(over="ignore"):
        rounded = [array.dtype.type(precision(fill)) for fill in fills for precision in (np.float32, np.float64)]
    return list({value for value in rounded if np.isfinite(value) or value in fills})


def masked(array: xr.DataArray) -> xr.DataArray:
    """The array as xarray's decoder would have given it, with NaN for its fill values. A lazy array stays lazy."""
    if array.attrs.keys().isdisjoint(FILL_ATTRS) or array.dtype.kind not in "iuf":
        return array
    values, fills = array.data, _fill_values(array)
    if fills:
        # Small integers fit float32 exactly, which halves the memory of a typical raster.
        missing = np.result_type(array.dtype, np.float32).type(np.nan)
        is_fill = reduce(or_, (values == fill for fill in fills))  # np.isin would widen integers to 64 bits
        values = np.where(is_fill, missing, values)
    attrs = {name: value for name, value in array.attrs.items() if name not in FILL_ATTRS}
    result = xr.DataArray(xr.Variable(array.dims, values, attrs), array.coords, name=array.name)
    result.encoding = {"dtype": array.dtype, **array.encoding}
    return result
