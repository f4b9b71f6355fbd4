"""Reading and evaluating formulas with formulaic, which loads on first use."""

import ast
import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
lazy from formulaic import Formula, ModelSpec
lazy from formulaic.errors import FormulaicError
lazy from formulaic.formula import SimpleFormula
lazy from formulaic.parser.types import Factor, Term

from ..._engine.statistic import Array
from ..._settings.checks import listing

QUOTED = re.compile(r"`([^`]+)`")
AS_LABELS = re.compile(r"\bC\(\s*`?([^`,()]+?)`?\s*[,)]")
STAND_IN = re.compile(r"_robust_(quoted|plain)_((?:[0-9a-f]{2})+)_")


class FormulaError(ValueError):
    """formulaic could not evaluate a term."""


def parse(text: str, frame: pd.DataFrame, keys: list[Hashable]) -> tuple[Any, Any]:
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


def _stand_in(kind: str, name: str) -> str:
    """An identifier that spells out the name, so that no two names share one."""
    return f"_robust_{kind}_{name.encode().hex()}_"


def _with_own_names(text: str) -> str:
    def restore(found: re.Match[str]) -> str:
        name = bytes.fromhex(found[2]).decode()
        return f"`{name}`" if found[1] == "quoted" else name

    return STAND_IN.sub(restore, text)


def _with_stand_ins(formula: Any, data: pd.DataFrame) -> Any:
    """formulaic confuses quoted names that differ only in their signs, and a column named Intercept with its own."""

    def renamed(factor: Any) -> Any:
        code = factor.expr
        if factor.eval_method.value == "python":
            code = QUOTED.sub(lambda name: _stand_in("quoted", name[1]) if name[1] in data else name[0], code)
        elif code == "Intercept":
            code = _stand_in("plain", code)
        return Factor(code, eval_method=factor.eval_method, kind=factor.kind)

    return SimpleFormula([Term(map(renamed, term.factors)) for term in formula], _ordering="none")


def term_names(spec: Any) -> tuple[list[Hashable], list[Hashable]]:
    """The name of each column of the design, and of the formula's term that it belongs to."""
    sources = [
        "Intercept" if term.degree == 0 else str(term) for term, places in spec.term_indices.items() for _ in places
    ]
    return [_with_own_names(name) for name in spec.column_names], [_with_own_names(name) for name in sources]


def _check_levels(spec: Any, data: pd.DataFrame) -> None:
    """formulaic only warns of a level that it did not learn, and then treats it as the first."""
    for factor, learnt in spec.factor_contrasts.items():
        if factor.eval_method.value == "python":
            context = {"C": lambda values, *_, **__: pd.Series(values, dtype="category")}
            found = Formula([factor.expr]).get_model_matrix(data, context=context).model_spec.factor_contrasts
            if unseen := [level for each in found.values() for level in each.levels if level not in learnt.levels]:
                name = _with_own_names(str(factor))
                raise ValueError(f"{name} has the levels {listing(unseen, 5)}, which the fit does not know")


def evaluate(formula: Any, data: pd.DataFrame) -> tuple[Any, Array]:
    """What a formula learns from the data, unless it has learnt already; and a column for each term."""
    is_learnt = isinstance(formula, ModelSpec)
    formula = formula if is_learnt else _with_stand_ins(formula, data)
    stand_ins = STAND_IN.finditer(str(formula.formula if is_learnt else formula))
    if columns := {found[0]: data[bytes.fromhex(found[2]).decode()] for found in stand_ins if found[0] not in data}:
        data = data.assign(**columns)
    try:
        with np.errstate(all="ignore"):
            if is_learnt:
                _check_levels(formula, data)
            matrix = formula.get_model_matrix(data, context={}, **({} if is_learnt else {"na_action": "ignore"}))
            if not is_learnt and "levels" in str(formula):  # C(..., levels=...) can leave some out
                _check_levels(matrix.model_spec, data)
    except FormulaicError as error:
        raise FormulaError(_with_own_names(str(error))) from None
    return matrix.model_spec, np.asarray(matrix, float)


def depends_on_order(spec: Any, data: pd.DataFrame, matrix: Array) -> bool:
    """Whether a term reads neighbouring rows, as a lag does."""
    if not any(factor.eval_method.value == "python" for term in spec.formula for factor in term.factors):
        return False
    order = np.random.default_rng(0).permutation(len(data)) if len(data) > 2 else np.arange(len(data))[::-1]
    shuffled = evaluate(spec, data.iloc[order].reset_index(drop=True))[1]
    rounding = 1e-9 * np.abs(np.where(np.isfinite(matrix), matrix, 0)).max(axis=0, initial=0)
    return not np.isclose(shuffled, matrix[order], 0, rounding, equal_nan=True).all()
