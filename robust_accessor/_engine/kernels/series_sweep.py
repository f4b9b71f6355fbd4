"""The loop that runs a series kernel over the lanes and segments of a block."""

import numpy as np

from ..._numerics.arrays import Cube, Integers, ReadIntegers, ReadTable, SeriesKernel, Table, Values, unsigned
from ..._numerics.compiling import inline, kernel
from ..._numerics.scratch import take, take_integers

SEES = ("finite", "infinite", "gaps")
FINITE, INFINITE, GAPS = range(3)


def sweep_scratch(n: int, covariates: int, row_fields: int) -> int:
    """What the loop needs for itself, beside the need of the kernel that it runs."""
    return (2 + covariates + max(row_fields, 1)) * n


@inline
def _is_finite(columns: Table) -> bool:
    gaps = 0
    for column in range(len(columns)):
        for i in range(columns.shape[1]):
            gaps += not np.isfinite(columns[column, i])
    return gaps == 0


@inline
def _find_complete(values: Values, columns: Table, start: int, sees: int, marks: Values, rows: Integers) -> int:
    """List the complete rows from `start` on, and count them. Times zero, all that is not finite becomes NaN."""
    for i in range(len(rows)):
        value = values[unsigned(start + i)]
        marks[i] = value if sees == INFINITE else value * 0.0
    for column in range(len(columns)):
        for i in range(len(rows)):
            marks[i] += columns[column, unsigned(start + i)] * 0.0
    n = 0
    for i in range(len(rows)):
        rows[i] = start + i
        n += not np.isnan(marks[i])
    if n == len(rows):
        return n
    n = 0
    for i in range(len(rows)):
        rows[unsigned(n)] = start + i
        n += not np.isnan(marks[i])
    return n


@inline
def _copy_rows(values: Values, columns: Table, rows: Integers, data: Table) -> None:
    if len(rows) > 0 and rows[-1] - rows[0] == len(rows) - 1:  # a run without gaps is copied on vector units
        start = rows[0]
        for i in range(len(rows)):
            data[0, i] = values[unsigned(start + i)]
        for column in range(len(columns)):
            for i in range(len(rows)):
                data[column + 1, i] = columns[column, unsigned(start + i)]
        return
    for i in range(len(rows)):
        data[0, i] = values[unsigned(rows[i])]
    for column in range(len(columns)):
        for i in range(len(rows)):
            data[column + 1, i] = columns[column, unsigned(rows[i])]


@inline
def _copy_with_gaps(values: Values, columns: Table, start: int, rows: Integers, data: Table) -> None:
    for i in range(len(rows)):
        rows[i] = start + i
    _copy_rows(values, columns, rows, data)
    for i in range(len(rows)):
        if np.isinf(data[0, i]):
            data[0, i] = np.nan


@kernel(allocates=False)
def sweep_series(
    function: SeriesKernel,
    block: ReadTable,
    covariates: Cube,
    starts: ReadIntegers,
    stops: ReadIntegers,
    min_count: int,
    sees: int,
    row_fields: int,
    options: Table,
    out: Cube,
    work: Values,
) -> None:
    """Run the function on a copy of each segment of each lane. Copying costs O(n) for each covariate.

    Its fields and the count of complete rows go to out[lane, segment], or its `row_fields` to out[lane, row].
    `covariates` has one entry for all lanes or one for each, and `options` likewise for segments.
    """
    width = 1 + covariates.shape[1]
    # Covariates that many lanes share, such as the time, seldom have gaps. One look is then enough.
    unchecked = 0 if len(covariates) == 1 < len(block) and _is_finite(covariates[0]) else covariates.shape[1]
    for lane in range(len(block)):
        values, columns = block[lane], covariates[min(lane, len(covariates) - 1)]
        for segment in range(len(starts)):
            start, size = starts[segment], stops[segment] - starts[segment]
            rows, rest = take_integers(work, size)
            results, rest = take(rest, size * max(row_fields, 1))
            n = _find_complete(values, columns[:unchecked], start, sees, results, rows)
            if row_fields == 0:
                out[lane, segment, -1] = n
            if n < min_count:
                continue
            if sees == GAPS:
                n = size
            table, rest = take(rest, width * n)
            data = table.reshape(width, n)
            if sees == GAPS:
                _copy_with_gaps(values, columns, start, rows, data)
            else:
                _copy_rows(values, columns, rows[:n], data)
            for i in range(row_fields * n):
                results[i] = np.nan
            fields = results[: row_fields * n] if row_fields else out[lane, segment, :-1]
            function(data, options[min(segment, len(options) - 1)], fields, rest)
            for field in range(row_fields):
                for i in range(n):
                    out[lane, unsigned(rows[i]), field] = results[unsigned(field * n + i)]
