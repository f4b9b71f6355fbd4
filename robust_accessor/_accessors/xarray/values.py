"""The values of a DataArray as plain numbers for the kernels, and results in the form that the values came in."""

from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..._engine.statistic import Field, Rule
from ..._interface.levels import is_level
from .. import durations
from ..dtypes import as_array, is_numeric, restore_column
from .fill_values import masked


def holds_numbers(array: xr.DataArray) -> bool:
    return is_numeric(array.data if array.dtype == object else array)


def can_be_counted(array: xr.DataArray) -> bool:
    """Durations and booleans serve as values when the caller names them."""
    return array.dtype.kind in "mb"


def _quantity(array: xr.DataArray) -> Any:
    """The data as a quantity of pint, which need not be installed; or None if they have no such units."""
    values = array.data
    if hasattr(type(values), "magnitude"):
        return values
    chunk: Any = getattr(
        values, "_meta", None
    )  # dask's empty sample; xarray's `chunk` puts the units inside the chunks
    if hasattr(type(chunk), "magnitude"):
        return type(chunk)(values.map_blocks(attrgetter("magnitude"), meta=chunk.magnitude), chunk.units)
    return None


def holds_units(array: xr.DataArray) -> bool:
    """Whether the units belong to the values themselves, and are not just a note in the attributes."""
    return array.dtype.kind == "m" or _quantity(array) is not None


def _duration_unit(array: xr.DataArray) -> str:
    """That of the file, so that a season's length in days has a trend in days."""
    unit = array.encoding.get("units")
    return str(unit) if unit in durations.LENGTHS else "seconds"


def _with_values(array: xr.DataArray, values: Any, **attrs: Any) -> xr.DataArray:
    result = xr.DataArray(xr.Variable(array.dims, values, array.attrs | attrs), array.coords, name=array.name)
    result.encoding = dict(array.encoding)
    return result


def unwrapped(array: xr.DataArray) -> xr.DataArray:
    """With NaN for fill values and with pint's units in `attrs`. A lazy array stays lazy."""
    if (values := _quantity(array)) is not None:
        array = _with_values(array, values.magnitude, units=f"{values.units:D}")
    return masked(array)


def as_numbers(array: xr.DataArray) -> xr.DataArray:
    """Likewise, and also nullable numbers, booleans and durations as NumPy or dask numbers."""
    if not isinstance(array.dtype, np.dtype):
        column = pd.Series(array.data)
        array = _with_values(array, column.to_numpy("m8[ns]") if array.dtype.kind == "m" else as_array(column))
    if array.dtype.kind == "m":
        unit = _duration_unit(array)
        return _with_values(array, durations.counted(array.data, unit), units=unit)
    if array.dtype.kind == "b":
        return _with_values(array, array.data.astype(np.uint8), units="1")
    return unwrapped(array)


def _as_quantity(result: xr.Variable, template: str, source: Any, *, is_difference: bool) -> xr.Variable:
    """`template` is "{}" for the units of the pint quantity `source`, or a rate such as "{} year-1"."""
    quantity = type(source)
    one = quantity(1.0, source.units)
    if is_difference:
        one = quantity(1.0, (one - one).units)  # degrees Celsius become delta_degC
    if template != "{}":
        try:
            per = quantity(1.0, template.removeprefix("{} ").removesuffix("-1"))
        except AttributeError, TypeError, ValueError:  # the axis has a unit that pint cannot read
            return result
        one = one / per
    attrs = {name: value for name, value in result.attrs.items() if name != "units"}
    return xr.Variable(result.dims, quantity(result.data, one.units), attrs, result.encoding)


def _as_durations(result: xr.Variable, values: Any) -> xr.Variable:
    """xarray gives durations their units when it writes them."""
    attrs = {name: value for name, value in result.attrs.items() if name != "units"}
    return xr.Variable(result.dims, values, attrs, result.encoding)


def _numpy_durations(source: xr.DataArray) -> Any:
    return source.data if isinstance(source.dtype, np.dtype) else pd.Series(source.data).to_numpy("m8[ns]")


def restore_field(result: xr.Variable, field: Field, source: xr.DataArray) -> xr.Variable:
    """A quantity for a quantity, and a duration for a duration. The slope of a duration stays a number with units."""
    if source.dtype.kind == "m" and field.units == "{}":
        like = _numpy_durations(source).dtype
        return _as_durations(result, durations.as_durations(result.data, like, _duration_unit(source)))
    if field.units and field.units.startswith("{}") and (quantity := _quantity(source)) is not None:
        return _as_quantity(result, field.units, quantity, is_difference=not is_level(field))
    return result


def restore_values(result: xr.Variable, rule: Rule, source: xr.DataArray) -> xr.Variable:
    """The result of a rule in the type that suits its source."""
    if source.dtype.kind == "b" and rule.gives not in ("fitted", "residuals"):
        durations.refuse_to_clean_booleans(source.name)
    if rule.has_units_of_data and source.dtype.kind == "m":
        original, unit = _numpy_durations(source), _duration_unit(source)
        if rule.gives == "cleaned":
            return _as_durations(result, durations.cleaned_durations(result.data, original, unit))
        return _as_durations(result, durations.as_durations(result.data, original.dtype, unit))
    if rule.has_units_of_data and (quantity := _quantity(source)) is not None:
        return _as_quantity(result, "{}", quantity, is_difference=rule.gives == "residuals")
    if not isinstance(source.dtype, np.dtype) and source.dtype.kind in "iuf":
        values = restore_column(result.data, pd.Series(source.data), rule)
        return xr.Variable(result.dims, values, result.attrs, result.encoding)
    return result
