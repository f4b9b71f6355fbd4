"""Attributes of xarray results, by the CF conventions.

Ranges, standard names and the encoding for storage describe the input, so they stay behind. The grid goes along.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from ..._engine.statistic import Field, Rule, Statistic
from ..._interface.levels import is_level
from ..._time.stamps import is_year
from .references import REFERENCES

STALE = {"actual_range", "valid_range", "valid_min", "valid_max", "least_significant_digit", "precision"}
GRID = ("grid_mapping", "crs")  # CF's name, and the one that rioxarray falls back on
TEMPERATURE = re.compile(
    r"(?<![A-Za-z])(m?K|[Kk]elvins?|[Cc]elsius|[Ff]ahrenheit|(?:[Dd]eg(?:rees?)?[ _]?|°)[CFK]|℃)(?![A-Za-z])"
)
TITLES = {
    "slope_low": "lower confidence limit of the slope",
    "slope_high": "upper confidence limit of the slope",
    "stderr": "standard error of the slope",
    "pvalue": "p-value",
    "n": "number of values",
}
INTERVAL_TITLES = {
    "estimate": "{}",
    "low": "lower confidence limit of the {}",
    "high": "upper confidence limit of the {}",
}


def _own_units(source: xr.DataArray, *, as_level: bool) -> str:
    units = str(source.attrs.get("units", "")).strip()
    return units if as_level else units.partition(" since ")[0]  # a difference of dates is a duration


def _filled_in(template: str, units: str) -> str:
    if template == "{}":
        return units
    if units == "1":
        return template.replace("{} ", "")
    return template.replace("{}", f"({units})" if "/" in units else units)


def _packing(source: xr.DataArray, *, as_level: bool) -> dict[str, Any]:
    """Data that were read without unpacking give results that are packed in the same way."""
    neutral = {"scale_factor": 1, "add_offset": 0} if as_level else {"scale_factor": 1}
    packing = {name: source.attrs[name] for name in neutral if name in source.attrs}
    return {name: np.float64(np.ravel(value)[0]) for name, value in packing.items() if np.any(value != neutral[name])}


def _unit_attrs(template: str | None, source: xr.DataArray, *, as_level: bool = False) -> dict[str, Any]:
    """In the template, "{}" stands for the units of the source."""
    if template is None:
        return {}
    if "{}" not in template:
        return {"units": template}
    attrs = _packing(source, as_level=as_level)
    if units := _own_units(source, as_level=as_level):
        attrs["units"] = _filled_in(template, units)
    if as_level:
        attrs |= {name: source.attrs[name] for name in ("units_metadata", "calendar") if name in source.attrs}
    elif TEMPERATURE.search(units):  # or else a spread of 0.69 °C would convert to 273.84 K
        attrs["units_metadata"] = "temperature: difference"
    return attrs


def axis_units(coordinate: xr.DataArray) -> str | None:
    """As a factor for UDUNITS: times that were not decoded count in "days", not "days since ..."."""
    units = _own_units(coordinate, as_level=False)
    return None if units in ("", "1") else units if re.fullmatch(r"[A-Za-z_]+", units) else f"({units})"


def _name_of(source: xr.DataArray) -> Any:
    return source.attrs.get("long_name", source.name)


def _long_name(what: str, source: xr.DataArray) -> str:
    return what if _name_of(source) is None else f"{what} of {_name_of(source)}"


def grid_entries(notes: Mapping[Any, Any]) -> dict[str, Any]:
    """What names the coordinate system, in an `attrs` or an `encoding`."""
    return {name: notes[name] for name in GRID if name in notes}


def field_attrs(field: Field, statistic: Statistic, source: xr.DataArray) -> dict[str, Any]:
    title = TITLES.get(field.name, field.name)
    if "summary" in statistic.attrs and field.name in INTERVAL_TITLES:
        title = INTERVAL_TITLES[field.name].format(statistic.attrs["summary"])
    attrs = {"long_name": _long_name(title, source)}
    per = statistic.attrs.get("per", "unit")
    if per != "unit" and field.units and field.units.endswith("-1") and not field.name.startswith("coef_"):
        attrs["long_name"] += f" per {per}"
    if field.origin is not None:
        attrs["origin"] = field.origin
    units = field.units
    if units is None and field.name.startswith(("slope", "stderr")):  # per a unit that the axis does not name
        attrs |= _packing(source, as_level=False)
    return attrs | _unit_attrs(units, source, as_level=is_level(field)) | grid_entries(source.attrs)


def rule_attrs(rule: Rule, statistic: Statistic, source: xr.DataArray) -> dict[str, Any]:
    if rule.gives == "cleaned":
        return {name: value for name, value in source.attrs.items() if name not in STALE}
    attrs: dict[str, Any] = {"long_name": _long_name(rule.gives, source)}
    if "long_name" in statistic.attrs:  # the verb knows better than "scores"
        attrs = dict(statistic.attrs)
        attrs["long_name"] = attrs["long_name"].replace("{}", str(_name_of(source) or "values"))
    units = _unit_attrs("{}" if rule.has_units_of_data else "1", source, as_level=rule.gives == "fitted")
    return attrs | units | grid_entries(source.attrs)


def rule_encoding(rule: Rule, source: xr.DataArray) -> dict[str, Any]:
    """With ``decode_coords="all"``, xarray keeps the names of related variables here."""
    if rule.gives != "cleaned":
        return grid_entries(source.encoding)
    return {name: value for name, value in source.encoding.items() if name in REFERENCES and name != "coordinates"}


def _term_units(response: xr.DataArray, predictors: Sequence[xr.DataArray], *, has_intercept: bool) -> list[str]:
    """CF takes a predictor without units as a pure number."""
    units = [_own_units(response, as_level=True)] if has_intercept else []
    for predictor in predictors:
        per = axis_units(predictor) or ("year" if is_year(predictor.name) else None)
        units.append(_filled_in(f"{{}} {per}-1" if per else "{}", _own_units(response, as_level=False)))
    return units


def describe_terms(fit: xr.Dataset, prefix: str, response: xr.DataArray, predictors: Sequence[xr.DataArray]) -> None:
    """Give one response's ``params`` and ``bse`` their names, units and origin, in place.

    CF allows a variable one unit, but each term may have its own. A coordinate along ``term`` lists them.
    """
    params, errors = fit.variables[f"{prefix}params"], fit.variables[f"{prefix}bse"]
    params.attrs["long_name"] = _long_name("coefficients of the fit", response)
    errors.attrs["long_name"] = _long_name("standard errors of the fit", response)
    fit.variables[f"{prefix}pvalues"].attrs["long_name"] = _long_name("p-values of the fit", response)
    if origins := [f"{each.name}: {each.attrs['origin']}" for each in predictors if "origin" in each.attrs]:
        params.attrs["origin"] = "; ".join(origins)
    packing = _packing(response, as_level=True)
    if "add_offset" in packing:  # it belongs to the intercept alone, which no attribute can say
        return
    params.attrs.update(packing)
    errors.attrs.update(packing)
    if not _own_units(response, as_level=True):
        return
    units = _term_units(response, predictors, has_intercept=fit.sizes["term"] > len(predictors))
    listed = f"{prefix}params_units"
    fit.coords[listed] = ("term", np.array(units, object), {"long_name": "units of each coefficient and its error"})
    for variable in (fit.variables[f"{prefix}params"], fit.variables[f"{prefix}bse"]):
        if len(set(units)) == 1:
            variable.attrs["units"] = units[0]
        else:
            by_term = map("{}: {}".format, fit["term"].values, units, strict=True)
            variable.attrs["comment"] = "units by term: " + "; ".join(by_term)
    if len(set(units)) == 1 and TEMPERATURE.search(units[0]):
        fit.variables[f"{prefix}bse"].attrs["units_metadata"] = "temperature: difference"
        # The intercept is a temperature, and the other coefficients are differences.
        kind = "unknown" if len(units) > len(predictors) else "difference"
        fit.variables[f"{prefix}params"].attrs["units_metadata"] = f"temperature: {kind}"
