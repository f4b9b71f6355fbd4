"""Attributes of xarray results. Encodings, ranges and standard names describe the input, so they stay behind."""

import re
from typing import Any

import xarray as xr

from .._engine.statistic import Field, Rule

STALE = {"actual_range", "valid_range", "valid_min", "valid_max", "least_significant_digit", "precision"}
LEVELS = re.compile(r"(median|mean|location|lehmann|shorth|intercept|^low|^high)$")


def _units(template: str | None, source: xr.DataArray, is_level: bool = False) -> dict[str, str]:
    own = str(source.attrs.get("units", "")).strip()
    own = own if is_level else own.partition(" since ")[0]  # a difference of dates is a duration
    if template is None or ("{}" in template and not own):
        return {}
    if template != "{}" and own == "1":
        return {"units": template.replace("{} ", "")}
    return {"units": template.replace("{}", f"({own})" if template != "{}" and "/" in own else own)}


def axis_units(coordinate: xr.DataArray) -> str | None:
    """As a factor for UDUNITS: times that were not decoded count in "days", not "days since ..."."""
    units = str(coordinate.attrs.get("units", "")).partition(" since ")[0].strip()
    return None if units in ("", "1") else units if re.fullmatch(r"[A-Za-z_]+", units) else f"({units})"


def _long_name(what: str, source: xr.DataArray) -> dict[str, str]:
    name = source.attrs.get("long_name", source.name)
    return {"long_name": what if name is None else f"{what} of {name}"}


def field_attrs(field: Field, source: xr.DataArray) -> dict[str, Any]:
    return _long_name(field.name, source) | _units(field.units, source, bool(LEVELS.search(field.name)))


def rule_attrs(rule: Rule, source: xr.DataArray) -> dict[str, Any]:
    if rule.gives == "cleaned":
        return {name: value for name, value in source.attrs.items() if name not in STALE}
    return _long_name(rule.gives, source) | _units("{}" if rule.gives == "residuals" else "1", source)
