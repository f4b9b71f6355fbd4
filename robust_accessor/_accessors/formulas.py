"""Reading and evaluating formulas with formulaic, which loads on first use."""

import ast
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from .._engine.checks import listing
from .._engine.statistic import Array

QUOTED = re.compile(r"`([^`]+)`")
AS_LABELS = re.compile(r"\bC\(\s*`?([^`,()]+?)`?\s*[,)]")


class FormulaError(ValueError):
    """formulaic could not evaluate a term."""


def parse(text: str, frame: pd.DataFrame, keys: list[Hashable]) -> tuple[Any, Any]:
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


def variables(formula: Any, frame: pd.DataFrame, within: str = "") -> list[Hashable]:
    """The columns and levels that a formula names, in the factors that begin with `within`."""
    known, names = {*frame.columns, *frame.index.names}, []
    for factor in (factor for term in formula for factor in term.factors if factor.expr.startswith(within)):
        if factor.eval_method.value == "lookup":
            names.append(factor.expr)
        elif factor.eval_method.value == "python":
            names += [name for name in _names_in_code(factor.expr) if name in known]
    return list(dict.fromkeys(names))


def _check_levels(spec: Any, data: pd.DataFrame) -> None:
    """formulaic only warns of a level that it did not learn, and then treats it as the first."""
    from formulaic import Formula

    for factor, learnt in spec.factor_contrasts.items():
        if factor.eval_method.value == "python":
            context = {"C": lambda values, *_, **__: pd.Series(values, dtype="category")}
            found = Formula([factor.expr]).get_model_matrix(data, context=context).model_spec.factor_contrasts
            if unseen := [level for each in found.values() for level in each.levels if level not in learnt.levels]:
                raise ValueError(f"{factor} has the levels {listing(unseen, 5)}, which the fit does not know")


def evaluate(formula: Any, data: pd.DataFrame) -> tuple[Any, Array]:
    """What a formula learns from the data, unless it has learnt already; and a column for each term."""
    from formulaic import ModelSpec
    from formulaic.errors import FormulaicError

    try:
        with np.errstate(all="ignore"):
            if is_learnt := isinstance(formula, ModelSpec):
                _check_levels(formula, data)
            matrix = formula.get_model_matrix(data, context={}, **({} if is_learnt else {"na_action": "ignore"}))
            if not is_learnt and "levels" in str(formula):  # C(..., levels=...) can leave some out
                _check_levels(matrix.model_spec, data)
    except FormulaicError as error:
        raise FormulaError(error) from None
    return matrix.model_spec, np.asarray(matrix, float)


def depends_on_order(spec: Any, data: pd.DataFrame, matrix: Array) -> bool:
    """Whether a term reads neighbouring rows, as a lag does."""
    if not any(factor.eval_method.value == "python" for term in spec.formula for factor in term.factors):
        return False
    order = np.random.default_rng(0).permutation(len(data)) if len(data) > 2 else np.arange(len(data))[::-1]
    shuffled = evaluate(spec, data.iloc[order].reset_index(drop=True))[1]
    rounding = 1e-9 * np.abs(np.where(np.isfinite(matrix), matrix, 0)).max(axis=0, initial=0)
    return not np.isclose(shuffled, matrix[order], 0, rounding, equal_nan=True).all()
