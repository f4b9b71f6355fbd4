"""What begins and ends every linear fit, and the loops that run a stage on each problem of a batch.

The problems' tables lie one after another in `packed`. Each has `height` rows, begins at its entry in `starts`, and is
as long as its entry in `sizes`.
"""

from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Cube, Integers, ReadIntegers, ReadTable, Table, Values, unsigned
from ..._numerics.compiling import kernel, lean, macro
from ..._numerics.least_squares import copy
from ..._numerics.records import store, unpack
from ..._numerics.selection import extremes
from ..._numerics.sums import add_up
from ..._summaries.kernels.error_codes import is_far_code, is_spelt_as_code
from .outputs import FITTED, TOO_FEW, Head, Verdict, by_term
from .problem import dependent_term, fill_residuals, noise_level, standardise_problem
from .state import CASE, TERMS, Question, Setting, Stage, Y, open_fit, outcome_of, result_of, scaling_of

UNRESOLVED = 1e10  # spreads from the centre
FAR_CODE = 10.0  # spreads from which a value that several columns share is taken for a code


class Preparation(NamedTuple):
    intercept: bool
    weighted: bool
    resists_leverage: bool
    seed: int


@macro
def _table(packed: Values, start: int, height: int, size: int) -> Table:
    return packed[start : start + height * size].reshape(height, size)


@lean
def _mark_gaps(values: Values, marks: Values) -> None:
    """Turn the marks from 0 to NaN where the values are not finite."""
    for i in range(len(marks)):
        marks[i] += values[i] * 0.0


@lean
def _keep_unmarked(values: Values, marks: Values, out: Values) -> None:
    if len(out) == len(values):
        copy(values, out)
        return
    count = 0
    for i in range(len(values)):
        if marks[i] == 0:
            out[unsigned(count)] = values[i]
            count += 1


@kernel
def pack(
    values: ReadTable, covariates: Cube, places: ReadIntegers, firsts: ReadIntegers, stops: ReadIntegers, height: int,
    packed: Values, starts: Integers, sizes: Integers,
) -> None:  # fmt: skip
    """Copy the complete rows of each lane and segment into a table, covariate k becoming its row ``places[k]``."""
    all_marks, start = np.empty(values.shape[1]), 0
    for lane in range(len(values)):
        columns = covariates[min(lane, len(covariates) - 1)]
        for segment in range(len(firsts)):
            first, stop = firsts[segment], stops[segment]
            y, marks, size = values[lane, first:stop], all_marks[: stop - first], 0
            for i in range(len(marks)):
                marks[i] = y[i] * 0.0
            for k in range(len(places)):
                _mark_gaps(columns[k, first:stop], marks)
            for i in range(len(marks)):
                size += int(marks[i] == 0)
            table = _table(packed, start, height, size)
            _keep_unmarked(y, marks, table[Y])
            for k in range(len(places)):
                _keep_unmarked(columns[k, first:stop], marks, table[places[k]])
            starts[lane * len(firsts) + segment], sizes[lane * len(firsts) + segment] = start, size
            start += height * size


@kernel(allocates=False)
def run_each(
    stage: Stage, chosen: ReadIntegers, packed: Values, starts: ReadIntegers, sizes: ReadIntegers, height: int,
    options: Values, states: Table,
) -> None:  # fmt: skip
    """Run a stage on the chosen problems."""
    for k in chosen:
        stage(_table(packed, starts[k], height, sizes[k]), options, states[k])


@kernel(allocates=False)
def ask_each(
    question: Question, chosen: ReadIntegers, packed: Values, starts: ReadIntegers, sizes: ReadIntegers, height: int,
    options: Values, states: Table, answers: Values,
) -> None:  # fmt: skip
    """Put a question to the chosen problems."""
    for k in chosen:
        answers[k] = question(_table(packed, starts[k], height, sizes[k]), options, states[k])


@lean
def _center_unresolved(x: Table, y: Values) -> None:
    """Rounding hides whether a row of fill values lies on a fit. With its terms at zero it is a plain outlier."""
    for i in range(len(y)):
        if abs(y[i]) > UNRESOLVED:
            for j in range(len(x)):
                x[j, i] = 0.0


@lean
def _row_with_code(x: Table, y: Values, code: float) -> int:
    """One of several rows that hold this value both as their response and as a predictor; else -1."""
    first = -1
    for i in range(len(y)):
        if y[i] == code:
            for j in range(len(x)):
                if x[j, i] == code and first != i:
                    if first >= 0:
                        return first
                    first = i
    return -1


@lean
def _center_coded(x: Table, y: Values, row: int) -> None:
    """Rows with a code such as -9999 in every column would all lie exactly on one false fit, and attract a search.

    With their far terms at zero they are plain outliers.
    """
    if row < 0 or abs(y[row]) <= FAR_CODE:
        return
    for i in range(len(y)):
        if y[i] == y[row]:
            for j in range(len(x)):
                if abs(x[j, i]) > FAR_CODE:
                    x[j, i] = 0.0


@lean
def _row_with_own_code(term: Values) -> int:
    """A row whose value of this predictor is spelt as a code and lies apart from all others; else -1."""
    for extreme in extremes(term):
        if extreme != 0 and is_spelt_as_code(extreme):
            row, distance, nearest = 0, np.inf, extreme
            for i in range(len(term)):
                if term[i] == extreme:
                    row = i
                elif abs(term[i] - extreme) < distance:
                    distance, nearest = abs(term[i] - extreme), term[i]
            if is_far_code(extreme, nearest):
                return row
    return -1


@lean
def _center_own_code(term: Values, row: int) -> None:
    """A line of slope 0 would pass through the rows with that code, and take them for its best evidence."""
    if row < 0 or abs(term[row]) <= FAR_CODE:
        return
    code = term[row]
    for i in range(len(term)):
        term[i] = 0.0 if term[i] == code else term[i]


@kernel
def prepare(data: Table, options: Values, state: Values) -> None:
    """Bring a problem to standard units in place, and check its terms for collinearity. It costs n p^2 / 2 products."""
    asked, x, case = unpack(Preparation, options), data[TERMS:], data[CASE]
    p, n = x.shape
    if n <= p:
        store(Setting(TOO_FEW, asked.intercept, asked.seed, np.nan, np.nan, 0.0, np.inf), state)
        return
    scaling, result = scaling_of(state, p), result_of(state, p)
    low_row = high_row = -1
    coded_rows = np.empty(p, np.int64)
    if asked.resists_leverage:
        for j in range(p):
            coded_rows[j] = _row_with_own_code(x[j])
        low, high = extremes(data[Y])
        low_row, high_row = _row_with_code(x, data[Y], low), _row_with_code(x, data[Y], high)
    y_center, unit = standardise_problem(x, data[Y], asked.intercept, scaling.centers, scaling.spreads, scaling.offsets)
    if asked.resists_leverage:
        _center_unresolved(x[int(asked.intercept) :], data[Y])
        _center_coded(x, data[Y], low_row)
        _center_coded(x, data[Y], high_row)
        for j in range(p):
            _center_own_code(x[j], coded_rows[j])
    if asked.weighted:
        total = add_up(case)
        for i in range(n):
            case[i] = case[i] / total * n
    else:
        case.fill(1.0)
    for j in range(p):
        result.coef[j], result.degrees[j] = 0.0, n - p
    store(Setting(1 + dependent_term(x), asked.intercept, asked.seed, unit, y_center, 0.0, np.inf), state)


@kernel
def exact_errors(data: Table, options: Values, state: Values) -> None:
    """A fit that most rows lie on has a scale of zero whatever the others do, and so knows nothing of its error."""
    problem, result = open_fit(data, state)
    residuals, variance = np.empty(len(problem.y)), 0.0
    fill_residuals(problem, result.coef, residuals)
    for residual in residuals:
        if residual != 0:
            variance = np.nan
    result.covariance.fill(variance)


@kernel
def report(states: Table, sizes: ReadIntegers, p: int, out: Table) -> None:
    """Write each fit's outputs, in the caller's units."""
    for k in range(len(states)):
        state = states[k]
        setting = unpack(Setting, state)
        if setting.status != FITTED:
            store(Verdict(setting.status, sizes[k]), out[k])
            continue
        scaling, result, terms, unit = scaling_of(state, p), result_of(state, p), by_term(out[k], p), setting.unit
        found = outcome_of(state)
        head = Head(
            status=setting.status,
            nobs=sizes[k],
            scale=found.scale * unit,
            weight_scale=found.weight_scale * unit,
            initial_scale=found.initial_scale * unit,
            noise=noise_level(scaling.offsets, result.coef) * unit,
            y_center=setting.y_center,
            objective=found.objective,
            iterations=found.iterations,
            converged=found.converged,
            penalty=np.nan,
        )
        store(head, out[k])
        for j in range(p):
            terms.centers[j], terms.degrees[j] = scaling.centers[j], result.degrees[j]
            terms.coef[j] = result.coef[j] * unit / scaling.spreads[j]
            terms.initial[j] = result.initial[j] * unit / scaling.spreads[j]
            terms.units[j] = unit / scaling.spreads[j]
            copy(result.covariance[j], terms.covariance[j])
