"""From column names or a formula to the numbers of a model."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from .._engine.checks import flag, listing
from .._engine.statistic import Array
from .._methods.regression import Model
from .._methods.stamps import Per, Stamps, kind_of
from .._results.estimates import Design
from .._results.rows import Rows
from .dtypes import as_array, is_numeric, not_numeric
from .frame_partition import column_or_level

MAX_TERMS = 1000
NUMBER_TEXT = re.compile(r"\s*[-+\N{MINUS SIGN}(]?\D?\d[\d\s.,']*([eE][-+]?\d+)?\s*[%)]?\s*")
Outcome = Callable[[pd.Series], Array]


@dataclass(frozen=True)
class Encoder:
    """Makes the terms from the input columns, the same way for the fit and for new data."""

    names: tuple[Hashable, ...]
    origins: dict[Hashable, Any]  # the earliest stamp of each time column
    levels: dict[Hashable, pd.Index]
    per: Per
    intercept: bool = True
    spec: Any = None  # formulaic's, unless the terms are just the columns
    aliases: tuple[str, ...] = ()  # of the names, in that spec

    def _column(self, name: Hashable, column: pd.Series) -> Any:
        if name in self.origins:
            return _elapsed(column, self.origins[name], self.per)
        if name in self.levels:
            codes = self.levels[name].get_indexer(column)
            if len(unseen := column[(codes < 0) & column.notna()].unique()):
                raise ValueError(f"{name!r} has the levels {listing(unseen, 5)}, which no complete row of the fit had")
            return pd.Categorical.from_codes(codes, self.levels[name])
        if not (is_numeric(column) or column.dtype.kind == "b"):
            raise TypeError(not_numeric(name, column))
        return as_array(column)

    def prepared(self, frame: pd.DataFrame) -> tuple[pd.DataFrame, Array]:
        """The complete rows, as formulaic should see them, and which those are."""
        columns = {
            alias: self._column(name, _series(frame, name))
            for alias, name in zip(self.aliases, self.names, strict=True)
        }
        data = pd.DataFrame(columns, pd.RangeIndex(len(frame)))
        complete = _complete(data)
        return data[complete], complete

    def __call__(self, frame: pd.DataFrame) -> Array:
        if self.spec is None:
            columns = [self._column(name, _series(frame, name)) for name in self.names]
            return np.stack([np.ones(len(frame))] * self.intercept + columns, dtype=float)
        data, complete = self.prepared(frame)
        with np.errstate(all="ignore"):
            return _over_all_rows(self.spec.get_model_matrix(data), complete)


def _series(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    return column_or_level(frame, name, "column")


def _complete(frame: pd.DataFrame) -> Array:
    complete = np.ones(len(frame), bool)
    for _, column in frame.items():
        complete &= np.isfinite(as_array(column)) if column.dtype.kind == "f" else column.notna().to_numpy()
    return complete


def _over_all_rows(matrix: Any, complete: Array) -> Array:
    full = np.full((matrix.shape[1], len(complete)), np.nan)
    full[:, complete] = np.asarray(matrix, float).T
    return full


def _elapsed(column: pd.Series, origin: pd.Series, per: Per) -> Array:
    if kind_of(pd.Index(column)) != kind_of(pd.Index(origin)):
        raise TypeError(f"{column.name!r} must hold times like {origin.iloc[0]!r}, as it did in the fit")
    stamps = Stamps(pd.Index(pd.concat([origin, column]), name=column.name))
    unit = stamps.unit(per)
    if stamps.kind == "numbers":
        return as_array(column) / unit.stretch
    return stamps.spread(stamps.since(0, unit))[1:] / unit.stretch


def _check_text(name: Hashable, column: pd.Series) -> None:
    """Text becomes dummies, unless it is dates or numbers that a file reader left unconverted."""
    if kind_of(pd.Index(column)) == "text dates":
        raise TypeError(not_numeric(name, column))
    texts = [str(text) for text in column.dropna().unique()[:1000]]
    are_codes = len(texts) <= 12 and all(text.isdigit() for text in texts)
    if (
        2 * sum(bool(NUMBER_TEXT.fullmatch(text)) and not text.strip()[0].isalpha() for text in texts) > len(texts)
        and not are_codes
    ):
        raise TypeError(f'{not_numeric(name, column)}, or with astype("category") if its values are labels')


def _encoder(frame: pd.DataFrame, names: list[Hashable], used: Array, per: Per, as_labels: set[str]) -> Encoder:
    origins, levels = {}, {}
    for name in names:
        column = _series(frame, name)
        is_categorical = isinstance(column.dtype, pd.CategoricalDtype) or name in as_labels
        if not is_categorical and (is_numeric(column) or column.dtype.kind == "b"):
            if per is not None and str(name).lower() == "year":
                origins[name] = column.iloc[:1]
        elif not is_categorical and kind_of(pd.Index(column)) in ("dates", "durations") and column.notna().any():
            stamps = Stamps(pd.Index(column))
            origins[name] = column.dropna().iloc[[np.argmin(stamps.ticks[0])]]
        else:
            if not is_categorical:
                _check_text(name, column)
            levels[name] = pd.Categorical(column[used]).remove_unused_categories().categories
            if len(levels[name]) > MAX_TERMS:
                raise ValueError(f"{name!r} has {len(levels[name]):,} levels, and a model may have {MAX_TERMS:,} terms")
            if len(levels[name]) == 1:
                raise ValueError(f"the predictor {name!r} is constant in the complete rows; drop it")
    if per is not None and not origins:
        raise ValueError(f"per={per!r} needs a predictor that holds dates")
    return Encoder(tuple(names), origins, levels, per)


def _response(column: pd.Series, outcome: Outcome | None) -> Array:
    if outcome:
        return outcome(column)
    if not is_numeric(column) and len(column):
        raise TypeError(not_numeric(column.name, column))
    return np.array(as_array(column), float)


def _used(frame: pd.DataFrame, names: list[Hashable], y: Array, weights: Array | None) -> Array:
    inputs = pd.DataFrame(
        {k: _series(frame, name).array for k, name in enumerate(names)}, pd.RangeIndex(len(frame)), copy=False
    )
    return _complete(inputs) & np.isfinite(y if weights is None else y * weights)


def _materialise(formula: Any, encoder: Encoder, frame: pd.DataFrame, text: str) -> tuple[Encoder, Array]:
    from formulaic.errors import FormulaicError

    data, complete = encoder.prepared(frame)
    try:
        with np.errstate(all="ignore"):
            if (
                formula.get_model_matrix(data.iloc[:1], na_action="ignore", context={}).shape[1] > MAX_TERMS
                if _has_many(encoder)
                else False
            ):
                raise ValueError(f"a model may have {MAX_TERMS:,} terms, and {text!r} has more")
            matrix = formula.get_model_matrix(data, na_action="ignore", context={})
    except FormulaicError as error:
        raise ValueError(f"cannot evaluate {text!r}: {error}") from None
    return replace(encoder, spec=matrix.model_spec), _over_all_rows(matrix, complete)


def _has_many(encoder: Encoder) -> bool:
    return bool(np.prod([len(levels) for levels in encoder.levels.values()], dtype=float) > MAX_TERMS)


def _drop_unseen(frame: pd.DataFrame, encoder: Encoder) -> pd.DataFrame:
    """The inputs, without levels that occur in dropped rows alone."""
    columns = {name: _series(frame, name) for name in encoder.names}
    for name, levels in encoder.levels.items():
        columns[name] = columns[name].where(columns[name].isin(levels))
    inputs = pd.DataFrame({k: column.array for k, column in enumerate(columns.values())}, frame.index, copy=True)
    return inputs.set_axis(pd.Index(list(columns), tupleize_cols=False), axis=1)


def _parse(text: str, frame: pd.DataFrame) -> tuple[Any, Any]:
    from formulaic import Formula
    from formulaic.errors import FormulaicError

    try:
        available = [name for name in frame.columns if isinstance(name, str)]
        formula = Formula.from_spec(text, context={"__formulaic_variables_available__": available})
        return formula.lhs, formula.rhs
    except (FormulaicError, AttributeError, SyntaxError) as error:
        raise ValueError(f"cannot read the formula {text!r}: {error}") from None


def _variables(formula: Any, frame: pd.DataFrame) -> list[Hashable]:
    known = [*frame.columns, *frame.index.names]
    return sorted(
        (str(name) for name in formula.required_variables), key=lambda name: known.index(name) if name in known else -1
    )


def build_design(
    frame: pd.DataFrame, rows: Rows, model: Model, weights: Array | None, outcome: Outcome | None
) -> Design:
    if not isinstance(model.y, Hashable):
        raise TypeError(f"y must be a column name or a formula, not a {type(model.y).__name__}")
    intercept, formula, as_labels = flag("intercept", model.intercept), None, set()
    if isinstance(model.y, str) and "~" in model.y and model.x is None and model.y not in frame.columns:
        left, formula = _parse(model.y if intercept else f"{model.y} - 1", frame)
        response, names = str(left), _variables(formula, frame)
        as_labels = set(re.findall(r"\bC\(\s*`?([^`,()]+?)`?\s*[,)]", model.y))
        as_labels -= {
            name
            for name in as_labels
            if len(re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", str(formula))) > str(formula).count(f"C({name}")
            and is_numeric(_series(frame, name))
        }
        y = _formula_response(left, frame, model.y, outcome)
    else:
        y, response = _response(_series(frame, model.y), outcome), model.y
        if model.x is None:
            raise ValueError(f"name the predictors after {model.y!r}, or give a formula such as 'y ~ x'")
        is_list = is_list_like(model.x) and not (isinstance(model.x, tuple) and model.x in frame.columns)
        names = list(model.x) if is_list else [model.x]
        if repeated := [name for k, name in enumerate(names) if name in names[:k]]:
            raise ValueError(f"the predictor {repeated[0]!r} is named twice, and so collinear with itself")

    weights = None if weights is None else np.where(weights > 0, weights, np.nan)
    has_text = any(not is_numeric(_series(frame, name)) for name in names) or as_labels
    encoder = _encoder(frame, names, _used(frame, names, y, weights) if has_text else np.empty(0), model.per, as_labels)
    inputs = _drop_unseen(frame, encoder)
    if formula is not None:
        encoder, x = _materialise(formula, replace(encoder, aliases=tuple(map(str, names))), inputs, model.y)
        terms = list(encoder.spec.column_names)
    elif encoder.levels:
        from formulaic import Formula

        # Stand-in names keep the columns' own from being read as formula.
        aliases = tuple(f"x{k}" for k in range(len(names)))
        encoder, x = _materialise(
            Formula(" + ".join([str(int(intercept)), *aliases])),
            replace(encoder, aliases=aliases),
            inputs,
            listing(names),
        )
        parts = [term.partition("[") for term in encoder.spec.column_names]
        own = dict(zip(aliases, names, strict=True))
        terms = [f"{own[alias]}[{level}" if level else own.get(alias, alias) for alias, _, level in parts]
    else:
        encoder, terms = replace(encoder, intercept=intercept), ["Intercept"] * intercept + names
        if not 1 <= len(terms) <= MAX_TERMS:
            raise ValueError(f"a model may have 1 to {MAX_TERMS:,} terms, not {len(terms):,}")
        x = encoder(inputs)
    if not terms:
        raise ValueError(f"{model.y!r} has no terms")
    has_intercept = intercept and terms[0] == "Intercept"
    return Design(rows, y, x, weights, response, pd.Index(terms, tupleize_cols=False), has_intercept, inputs, encoder)


def _formula_response(left: Any, frame: pd.DataFrame, text: str, outcome: Outcome | None) -> Array:
    names = _variables(left, frame)
    if len(names) == 1 and str(left).strip("`") == names[0]:
        return _response(_series(frame, names[0]), outcome)
    values = _materialise(left, Encoder(tuple(names), {}, {}, None, aliases=tuple(map(str, names))), frame, text)[1]
    if len(values) != 1:
        raise ValueError(f"{text!r} must have one response")
    return _response(pd.Series(values[0], name=str(left)), outcome)
