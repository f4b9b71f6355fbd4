"""From column names or a formula to the design of a model."""

import ast
import re
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from .._engine.checks import flag
from .._engine.statistic import Array
from .._methods.regression import Model
from .._results.estimates import Design
from .._results.rows import Rows
from .dtypes import as_array, is_numeric, not_numeric
from .frame_partition import column_or_level
from .frame_terms import Encoder, check_terms, complete_rows

Outcome = Callable[[pd.Series], Array]
QUOTED = re.compile(r"`([^`]+)`")
AS_LABELS = re.compile(r"\bC\(\s*`?([^`,()]+?)`?\s*[,)]")


def _inputs(frame: pd.DataFrame, names: list[Hashable]) -> pd.DataFrame:
    """A copy, so that the fit does not change with the caller's data."""
    columns = {k: column_or_level(frame, name, "column").array for k, name in enumerate(names)}
    inputs = pd.DataFrame(columns, frame.index, copy=True)
    inputs.columns = pd.Index(names, object, tupleize_cols=False)
    return inputs


def _response(column: pd.Series, outcome: Outcome | None) -> Array:
    if outcome:
        return outcome(column)
    if not is_numeric(column) and len(column):
        raise TypeError(not_numeric(column.name, column))
    return np.array(as_array(column), float)


def _parse(text: str, frame: pd.DataFrame, keys: list[Hashable]) -> tuple[Any, Any]:
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    try:
        available = [name for name in frame.columns if isinstance(name, str) and name not in keys]
        formula = Formula.from_spec(text, context={"__formulaic_variables_available__": available})
        if isinstance(formula.rhs, tuple):
            raise SyntaxError("a formula here has no parts joined by |")
        return formula.lhs, formula.rhs
    except (FormulaicError, AttributeError, SyntaxError) as error:
        raise ValueError(f"cannot read the formula {text!r}: {error}") from None


def _names_in_code(code: str) -> list[str]:
    """formulaic's own list misses the arguments of transforms that keep a state, such as center(x)."""
    tree = ast.parse(QUOTED.sub(lambda quoted: f"Q({quoted[1]!r})", code))
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    called = [call.func for call in calls]
    quoted = [ast.literal_eval(call.args[0]) for call in calls if getattr(call.func, "id", "") == "Q"]
    return quoted + [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called]


def _variables(formula: Any, frame: pd.DataFrame) -> list[Hashable]:
    known, names = {*frame.columns, *frame.index.names}, []
    for factor in (factor for term in formula for factor in term.factors):
        if factor.eval_method.value == "lookup":
            names.append(factor.expr)
        elif factor.eval_method.value == "python":
            names += [name for name in _names_in_code(factor.expr) if name in known]
    return list(dict.fromkeys(names))


def _formula_response(left: Any, frame: pd.DataFrame, outcome: Outcome | None) -> Array:
    inputs = _inputs(frame, _variables(left, frame))
    if list(inputs.columns) == [str(left).strip("`")]:
        return _response(inputs.iloc[:, 0], outcome)
    wanted = np.ones(len(frame), bool)
    encoder = replace(Encoder.of(inputs, wanted, None, False, ()), aliases=tuple(inputs.columns))
    values = encoder.through(left, inputs, wanted)[1]
    if len(values) != 1:
        raise ValueError(f"a formula must have one response, not {str(left)!r}")
    return _response(pd.Series(values[0], name=str(left)), outcome)


def _predictor_names(model: Model, frame: pd.DataFrame) -> list[Hashable]:
    if model.x is None:
        raise ValueError(f"name the predictors after {model.y!r}, or give a formula such as 'y ~ x'")
    is_list = is_list_like(model.x) and not (isinstance(model.x, tuple) and model.x in frame.columns)
    names = list(model.x) if is_list else [model.x]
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
    if isinstance(model.y, str) and "~" in model.y and model.x is None and model.y not in frame.columns:
        left, formula = _parse(
            model.y if intercept else f"{model.y} - 1", frame, [] if rows.groups is None else rows.groups.names
        )
        y, response = _formula_response(left, frame, outcome), str(left)
        inputs, as_labels = _inputs(frame, _variables(formula, frame)), AS_LABELS.findall(model.y)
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
        encoder, x = replace(encoder, aliases=tuple(map(str, encoder.names))).through(formula, inputs, wanted)
        terms: list[Hashable] = list(encoder.spec.column_names)
    elif encoder.levels:
        encoder, x, terms = _with_dummies(encoder, inputs, wanted)
    else:
        terms = [*["Intercept"] * intercept, *encoder.names]
        check_terms(len(terms))
        x = encoder(inputs)
    check_terms(len(terms))
    intercept = intercept and terms[0] == "Intercept"
    return Design(rows, y, x, weights, response, pd.Index(terms, tupleize_cols=False), intercept, inputs, encoder)
