"""From column names or a formula to the design of a model."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from formulaic import Formula

from ..._engine.statistic import Array
from ..._fitting.design import Design
from ..._interface.rows import Rows
from ..._interface.view import as_names
from ..._regression.verbs import Model
from ..._settings.checks import flag
from ..._time.stamps import TIME_NAMES, is_time
from ..dependence import decide_dependence, time_axes
from ..dtypes import as_array, is_numeric, not_numeric
from ..text_numbers import refuse_numbers_as_text
from .formulas import AS_LABELS, parse, term_names, variables
from .misread_tables import refuse_misread_table
from .partition import column_or_level
from .terms import Encoder, check_terms, complete_rows
from .view import aligned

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
        refuse_numbers_as_text([(column.name, column)])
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


def _with_dummies(
    encoder: Encoder, inputs: pd.DataFrame, wanted: Array
) -> tuple[Encoder, Array, list[Hashable], list[Hashable]]:
    """Also the terms' names and columns. Stand-in names keep the columns' own from being read as a formula."""
    own = {f"x{k}": name for k, name in enumerate(encoder.names)}
    formula = Formula(" + ".join([str(int(encoder.intercept)), *own]))
    encoder, x = replace(encoder, aliases=tuple(own)).through(formula, inputs, wanted)
    parts = [term.partition("[") for term in encoder.spec.column_names]
    sources = [own.get(alias, alias) for alias, _, _ in parts]
    terms = [f"{source}[{level}" if level else source for source, (_, _, level) in zip(sources, parts, strict=True)]
    return encoder, x, terms, sources


def _by_row(frame: pd.DataFrame, key: Any, role: str) -> pd.Series | None:
    """An option that names a column, or gives an entry for each row."""
    if key is None:
        return None
    return (
        column_or_level(frame, key, role) if isinstance(key, Hashable) else pd.Series(aligned(key, frame.index, role))
    )


def _times(frame: pd.DataFrame, inputs: pd.DataFrame) -> Iterator[pd.Index]:
    yield from time_axes(frame.index)
    for name, dtype in zip(inputs.columns, inputs.dtypes, strict=True):
        is_candidate = dtype.kind in "MmO" or str(name).lower() in TIME_NAMES
        if is_candidate and is_time(values := pd.Index(inputs[name], name=name)):
            yield values


def _shares_of_trials(events: Array, trials: Array, name: Hashable) -> Array:
    if (trials < 0).any() or np.isinf(trials).any():
        raise ValueError("trials must be finite and not negative")
    if (is_wrong := (events < 0) | (events > trials)).any():
        row = np.flatnonzero(is_wrong)[0]
        raise ValueError(
            f"{name!r} must count events out of the trials, but a row has {events[row]:g} of {trials[row]:g}"
        )
    if (events % 1 > 0).any() and (events[trials > 1] <= 1).all():
        raise ValueError(f"{name!r} holds shares, and with trials= it must count events; multiply it by the trials")
    return events / np.where(trials > 0, trials, np.nan)


def build_design(
    frame: pd.DataFrame, rows: Rows, model: Model, weights: Array | None, outcome: Outcome | None
) -> Design:
    refuse_misread_table(frame)
    if not isinstance(model.y, Hashable):
        raise TypeError(f"y must be a column name or a formula, not a {type(model.y).__name__}")
    intercept, formula, as_labels = flag("intercept", model.intercept), None, []
    response: Hashable = model.y
    grouped = rows.groups is not None
    if isinstance(model.y, str) and "~" in model.y and model.x is None and model.y not in frame.columns:
        keys = [*(() if rows.groups is None else rows.groups.names), model.groups, model.trials, model.weights]
        left, formula = parse(
            model.y if intercept else f"{model.y} - 1", frame, [k for k in keys if isinstance(k, str)]
        )
        y, response = _formula_response(left, frame, outcome, grouped), str(left)
        inputs, as_labels = _inputs(frame, variables(formula, frame)), AS_LABELS.findall(model.y)
    else:
        y = _response(column_or_level(frame, model.y, "column"), outcome)
        inputs = _inputs(frame, _predictor_names(model, frame))

    if response in inputs.columns:
        raise ValueError(f"{response!r} is both the response and a predictor")
    trials = None if model.trials is None else _response(_by_row(frame, model.trials, "trials"), None)
    if trials is not None:
        y, weights = _shares_of_trials(y, trials, response), trials if weights is None else trials * weights
    clusters = _by_row(frame, model.groups, "groups")
    dependence = decide_dependence(model, len(frame), _times(frame, inputs), clusters)
    weights = None if weights is None else np.where(weights > 0, weights, np.nan)
    wanted = np.isfinite(y if weights is None else y * weights)
    if clusters is not None:
        wanted &= clusters.notna().to_numpy()
    encoder = Encoder.of(inputs, wanted, model.per, intercept, as_labels)
    if formula is not None or encoder.levels:
        wanted &= complete_rows(inputs)
        if not wanted.any():
            raise ValueError(f"a model needs complete rows, but 0 of {len(frame)} are complete")
    if formula is not None:
        aliases, labelled = tuple(map(str, encoder.names)), tuple(variables(formula, frame, within="C("))
        encoder, x = replace(encoder, aliases=aliases, labelled=labelled).through(formula, inputs, wanted, grouped)
        intercept = any(term.degree == 0 for term in formula)
        terms, sources = term_names(encoder.spec)
    elif encoder.levels:
        encoder, x, terms, sources = _with_dummies(encoder, inputs, wanted)
    else:
        terms = sources = [*["Intercept"] * intercept, *encoder.names]
        check_terms(len(terms))
        x = encoder(inputs)
    check_terms(len(terms))
    names = pd.Index(terms, tupleize_cols=False)
    return Design(
        rows, y, x, weights, response, names, intercept, inputs, encoder, tuple(sources), dependence, trials=trials
    )
