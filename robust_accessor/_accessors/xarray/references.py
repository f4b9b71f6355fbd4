"""CF attributes that name other variables. In a result, each finds its variable or is taken away."""

from collections.abc import Collection, Hashable, Iterator
from typing import Any

import xarray as xr

from .geography import is_latitude, is_longitude

CELL_BOUNDS = ("bounds", "climatology")
REFERENCES = frozenset(
    [*CELL_BOUNDS, "grid_mapping", "coordinates", "cell_measures", "formula_terms", "ancillary_variables", "geometry"]
)


def _names(attribute: str, text: object) -> list[str]:
    """A word with a colon is a label ("area: cell_area"), but in `grid_mapping` a variable ("crs: x y")."""
    words = str(text).split()
    if attribute == "grid_mapping":
        return [word.removesuffix(":") for word in words]
    return [word for word in words if not word.endswith(":")]


def _references(variable: xr.Variable) -> Iterator[tuple[dict[Any, Any], str, list[str]]]:
    """Each attribute with the variables that it names, and the `attrs` or `encoding` that holds it."""
    for notes in (variable.attrs, variable.encoding):
        for attribute in REFERENCES.intersection(notes):
            if notes[attribute] is not None:
                yield notes, attribute, _names(attribute, notes[attribute])


def describing_variables(dataset: xr.Dataset) -> set[Hashable]:
    """Cell bounds and grid mappings, which are no data."""
    return {
        name
        for variable in dataset.variables.values()
        for _, attribute, names in _references(variable)
        if attribute in (*CELL_BOUNDS, "grid_mapping")
        for name in names
    }


def _variables_of(obj: xr.DataArray | xr.Dataset) -> list[xr.Variable]:
    if isinstance(obj, xr.Dataset):
        return list(obj.variables.values())
    return [obj.variable, *obj.coords.variables.values()]


def _still_valid(
    variable: xr.Variable, attribute: str, owner: xr.Variable, replaced: Collection[Hashable]
) -> xr.Variable | None:
    """A variable of the source as the result can use it, after the `replaced` dimensions were reduced or binned."""
    along = [dim for dim in variable.dims if dim in replaced]
    if not along:
        return variable
    # Joining files repeats the grid along time, and any one copy will do.
    is_grid = attribute == "grid_mapping" or (attribute in CELL_BOUNDS and set(along).isdisjoint(owner.dims))
    return variable.isel(dict.fromkeys(along, 0)) if is_grid and variable.size else None


def _positions(dataset: xr.Dataset, result: xr.Dataset, replaced: Collection[Hashable]) -> dict[Hashable, xr.Variable]:
    """Latitudes and longitudes that a file holds as data. A map needs them."""
    return {
        name: variable
        for name, variable in dataset.data_vars.variables.items()
        if name not in result.variables
        and (is_latitude(name, variable) or is_longitude(name, variable))
        and all(dim in result.dims and dim not in replaced for dim in variable.dims)
    }


def with_references[T: (xr.DataArray, xr.Dataset)](
    result: T, source: xr.DataArray | xr.Dataset, replaced: Collection[Hashable] = (), spared: Collection[str] = ()
) -> T:
    """The result with the variables that it refers to, as coordinates; or without the reference if there are none.

    Attributes that are `spared` stay in any case.
    """
    if (
        isinstance(source, xr.Dataset)
        and isinstance(result, xr.Dataset)
        and (positions := _positions(source, result, replaced))
    ):
        result = result.assign_coords(positions)
    if all(REFERENCES.isdisjoint(v.attrs) and REFERENCES.isdisjoint(v.encoding) for v in _variables_of(result)):
        return result
    result = result.copy(deep=False)  # coordinates may share their attributes with the source
    present = set(result.variables if isinstance(result, xr.Dataset) else result.coords)
    available = source.variables if isinstance(source, xr.Dataset) else source.coords.variables
    carried: dict[Hashable, xr.Variable] = {}
    for owner in _variables_of(result):
        for notes, attribute, names in _references(owner):
            absent = [name for name in names if name not in present]
            found = {n: _still_valid(available[n], attribute, owner, replaced) for n in absent if n in available}
            usable = {name: variable for name, variable in found.items() if variable is not None}
            if len(usable) == len(absent):
                carried.update(usable)
            elif attribute not in spared:
                del notes[attribute]
    # What was carried may refer to more, as the bounds of a vertical coordinate do.
    return with_references(result.assign_coords(carried), source, replaced, spared) if carried else result
