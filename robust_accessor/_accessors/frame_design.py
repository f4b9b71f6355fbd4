"""From column names or a formula to the design of a model."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._engine.checks import flag
from .._engine.statistic import Array
from .._methods.regression import Model
from .._methods.view import as_names
from .._results.estimates import Design
from .._results.rows import Rows
from .dtypes import as_array, is_numeric, not_numeric
from .formulas import AS_LABELS, parse, variables
from .frame_partition import column_or_level
from .frame_terms import Encoder, check_terms, complete_rows

Outcome = Callable[[pd.Series], Array]


def _inputs(frame: pd.DataFrame, names: list[Hashable]) -> pd.DataFrame:
    """A copy, so that the fit does not change with the caller's data."""
    columns = {k: column_or_level(frame, name, "column").array for k, name in enumerate(names)}
    inputs = pd.DataFrame(columns, frame.index.view(), copy=True)
    inputs.columns = pd.Index(names, object, tupleize_cols=False)
    return inputs


def _response(column: pd.Series, outcome: Outcome | None) -> Array:
    if outcome:
        return outcome(column)
    if not is_numeric(column) and len(column):
        raise TypeError(not_numeric(column.name, column))
    return np.array(as_array(column), float)


def _formula_response(left: Any, frame: pd.DataFrame, outcome: Outcome | None, grouped: bool) -> Array:
    inputs = _inputs(frame, variables(left, frame))
    if list(inputs.columns) == [str(left).strip("`")]:
        return _response(inputs.iloc[:, 0], outcome)
    wanted = np.ones(len(frame), bool)
    encoder = replace(Encoder.of(inputs, wanted, None, False, ()), aliases=tuple(inputs.columns))
    values = encoder.through(left, inputs, wanted, grouped)[1]
    if len(values) != 1:
        raise ValueError(f"a formula must have one response, not {str(left)!r}")
    return _response(pd.Series(values[0], name=str(left)), outcome)


def _predictor_names(model: Model, frame: pd.DataFrame) -> list[Hashable]:
    if model.x is None:
        raise ValueError(f"name the predictors after {model.y!r}, or give a formula such as 'y ~ x'")
    names = as_names(model.x, frame.columns)
    if repeated := [name for k, name in enumerate(names) if name in names[:k]]:
        raise ValueError(f"the predictor {repeated[0]!r} is named twice, and so collinear with itself")
    return names


def _with_dummies(encoder: Encoder, inputs: pd.DataFrame, wanted: Array) -> tuple[Encoder, Array, list[Hashable]]:
    """Stand-in names keep the columns' own from being read as a formula."""
    from formulaic import Formula

    own = {f"x{k}": name for k, name in enumerate(encoder.names)}
    formula = Formula(" + ".join([str(int(encoder.intercept)), *own]))
    encoder, x = replace(encoder, aliases=tuple(own)).through(formula, inputs, wanted)
    parts = [term.partition("[") for term in encoder.spec.column_names]
    return encoder, x, [f"{own[alias]}[{level}" if level else own.get(alias, alias) for alias, _, level in parts]


def build_design(
    frame: pd.DataFrame, rows: Rows, model: Model, weights: Array | None, outcome: Outcome | None
) -> Design:
    if not isinstance(model.y, Hashable):
        raise TypeError(f"y must be a column name or a formula, not a {type(model.y).__name__}")
    intercept, formula, as_labels = flag("intercept", model.intercept), None, []
    response: Hashable = model.y
    grouped = rows.groups is not None
    if isinstance(model.y, str) and "~" in model.y and model.x is None and model.y not in frame.columns:
        left, formula = parse(
            model.y if intercept else f"{model.y} - 1", frame, [] if rows.groups is None else rows.groups.names
        )
        y, response = _formula_response(left, frame, outcome, grouped), str(left)
        inputs, as_labels = _inputs(frame, variables(formula, frame)), AS_LABELS.findall(model.y)
    else:
        y = _response(column_or_level(frame, model.y, "column"), outcome)
        inputs = _inputs(frame, _predictor_names(model, frame))

    if response in inputs.columns:
        raise ValueError(f"{response!r} is both the response and a predictor")
    weights = None if weights is None else np.where(weights > 0, weights, np.nan)
    wanted = np.isfinite(y if weights is None else y * weights)
    encoder = Encoder.of(inputs, wanted, model.per, intercept, as_labels)
    if formula is not None or encoder.levels:
        wanted &= complete_rows(inputs)
        if not wanted.any():
            raise ValueError(f"a model needs complete rows, but 0 of {len(frame)} are complete")
    if formula is not None:
        aliases, labelled = tuple(map(str, encoder.names)), tuple(variables(formula, frame, within="C("))
        encoder, x = replace(encoder, aliases=aliases, labelled=labelled).through(formula, inputs, wanted, grouped)
        intercept = any(term.degree == 0 for term in formula)
        terms: list[Hashable] = list(encoder.spec.column_names)
    elif encoder.levels:
        encoder, x, terms = _with_dummies(encoder, inputs, wanted)
    else:
        terms = [*["Intercept"] * intercept, *encoder.names]
        check_terms(len(terms))
        x = encoder(inputs)
    check_terms(len(terms))
    return Design(rows, y, x, weights, response, pd.Index(terms, tupleize_cols=False), intercept, inputs, encoder)
