"""Sweeping one statistic over an array whose last axes hold the series."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from . import long_series, long_sorting
from .blocks import LARGEST, LONG, Block, floats, gather, plan
from .segments import Segments
from .statistic import COUNT, Array, Field, Rule, Statistic, load
from .threads import pieces, run_tasks, workers

WORK_PER_ROW, WORK_FLOOR = 28, 2048  # scratch memory for a kernel; pages that it leaves alone cost nothing
SLOW = 10**7  # values at a cost of 1 that take a noticeable time
MAX_LENGTH = 2**32 - 1  # positions within a series are 32 bits wide


@dataclass(frozen=True)
class _Sweep:
    statistic: Statistic
    values: Array
    covariates: Sequence[Array]
    segments: Segments
    core: int

    @property
    def lanes(self) -> tuple[int, ...]:
        return self.values.shape[: -self.core]

    def run(self, visit: Callable[[Block], None]) -> None:
        statistic, segments = self.statistic, self.segments
        longest = int(segments.sizes.max(initial=0))
        if longest > MAX_LENGTH:
            raise ValueError(f"one series may hold {MAX_LENGTH:,} values, not {longest:,}")
        interleaved = abs(self.values.strides[-1]) > self.values.itemsize
        blocks = plan(self.lanes, interleaved, segments, statistic)
        if statistic.kind == "summary" and longest > long_series.PIECE and len(blocks) < workers():
            for block in blocks:  # each spreads itself over the threads
                visit(block)
        else:
            run_tasks(visit, blocks, slow=statistic.kind != "summary" and longest * statistic.cost > SLOW)

    def compute(self, block: Block) -> tuple[slice, Array, Array]:
        """The block's rows, their values, and out[lane, segment or row, field], the count being last."""
        statistic, segments = self.statistic, self.segments
        starts, stops = segments.starts[block.segments], segments.stops[block.segments]
        rows = slice(int(starts.min()), int(stops.max()))
        starts, stops = starts - rows.start, stops - rows.start
        table = gather(self.values[block.lanes], rows, segments.order, self.core)
        by_row, longest = statistic.kind == "rows", int((stops - starts).max())
        out = np.full(
            (len(table), table.shape[1] if by_row else len(starts), max(statistic.width, len(statistic.fields)) + 1),
            np.nan,
        )
        options, min_count = (np.array(statistic.options, float, ndmin=1, copy=None), max(segments.min_count, 1))
        if statistic.sees_own_value:
            out[..., 0] = table[:, block.segments.start - rows.start : block.segments.stop - rows.start]
        if statistic.kind != "summary":
            covariates = self._gather_covariates(block, rows)
            options = options[block.segments] if options.ndim == 2 else options[None]
            work = np.empty((WORK_PER_ROW + len(self.covariates)) * longest + WORK_FLOOR)
            load("sweep.sweep_series")(
                load(statistic.kernel), floats(table), covariates, starts, stops, min_count,
                statistic.keep_infinite, by_row, options, out, work,
            )  # fmt: skip
        elif len(starts) == 1 and (longest >= LONG or len(table) == 1):
            for values, fields in zip(table, out[:, 0], strict=True):
                _summarise_alone(statistic, values, options, min_count, fields)
        else:
            work = np.empty(11 * longest + WORK_FLOOR)
            load("sweep.sweep_summary")(
                load(statistic.kernel), floats(table), starts, stops, min_count, options, out, work
            )
        if statistic.finish:
            statistic.finish(out)
        return rows, table, out

    def _gather_covariates(self, block: Block, rows: slice) -> Array:
        """A covariate is either one series for all lanes or shaped like the values."""
        tables = [
            gather(column[block.lanes] if column.ndim > self.core else column, rows, self.segments.order, self.core)
            for column in self.covariates
        ]
        stacked = np.empty((max(map(len, tables), default=1), len(tables), rows.stop - rows.start))
        for k, table in enumerate(tables):
            stacked[:, k] = table
        return stacked


def _summarise_alone(statistic: Statistic, values: Array, options: Array, min_count: int, fields: Array) -> None:
    if statistic.shortcut and min_count == 1 and len(values) >= LONG:
        fields[:-1] = statistic.shortcut(values, options)
        return
    ordered = long_sorting.sort(values)
    fields[-1] = len(ordered)
    if len(ordered) >= min_count:
        kernel = load(statistic.kernel)
        run_tasks(
            lambda out: kernel(ordered, options, out),
            [fields[:-1]],
            slow=statistic.cost > 1 and len(values) > SLOW / 100,
        )


def _prepare(statistic: Statistic, values: Array, covariates: Sequence[Array], segments: Segments, core: int) -> _Sweep:
    """Give the values one leading axis more, so that a single series is a lane too."""
    shape = values.shape
    arrays = [values[None], *(c if c.ndim <= core else np.broadcast_to(c, shape)[None] for c in covariates)]
    if core > 1 and (segments.order is not None or segments.sizes.tolist() != [math.prod(shape[-core:])]):
        arrays, core = [a.reshape(*a.shape[:-core], math.prod(shape[-core:])) for a in arrays], 1
    return _Sweep(statistic, arrays[0], arrays[1:], segments, core)


def _is_one_short_series(statistic: Statistic, values: Array, segments: Segments) -> bool:
    """Planning blocks would then take longer than the work."""
    is_whole = len(segments) == 1 and segments.order is None and not segments.windows
    return is_whole and statistic.kind == "summary" and values.ndim == 1 and segments.end == len(values) < LONG


def _summarise_short(statistic: Statistic, values: Array, segments: Segments) -> Array:
    out = np.full((1, len(statistic.fields) + 1), np.nan)
    _summarise_alone(statistic, values, np.array(statistic.options, float), max(segments.min_count, 1), out[0])
    return out


def _column(field: Field, out: Array, k: int) -> Array:
    column = out[..., k]
    return np.where(np.isnan(column), out[..., -1] if field == COUNT else 0, column) if field.count else column


def reduce(
    statistic: Statistic, values: Array, segments: Segments, covariates: Sequence[Array] = (), core: int = 1
) -> list[Array]:
    """An array for each field, in which the segments replace the last `core` axes."""
    if _is_one_short_series(statistic, values, segments):
        out = _summarise_short(statistic, values, segments)
        return [_column(field, out, k).astype(field.dtype) for k, field in enumerate(statistic.fields)]
    sweep = _prepare(statistic, values, covariates, segments, core)
    results: list[Array] = [np.empty((*sweep.lanes, len(segments)), field.dtype) for field in statistic.fields]

    def visit(block: Block) -> None:
        out = sweep.compute(block)[2]
        for k, field in enumerate(statistic.fields):
            target = results[k][(*block.lanes, block.segments)]
            target[...] = _column(field, out, k).reshape(target.shape)

    sweep.run(visit)
    return [result[0] for result in results]


def tabulate(statistic: Statistic, values: Array, segments: Segments, covariates: Sequence[Array]) -> Array:
    """For one lane: a row for each segment, holding the kernel's whole output and then the count."""
    sweep = _prepare(statistic, values, covariates, segments, 1)
    table = np.empty((len(segments), statistic.width + 1))

    def visit(block: Block) -> None:
        table[block.segments] = sweep.compute(block)[2][0]

    sweep.run(visit)
    return table


def transform(
    rule: Rule, statistic: Statistic, values: Array, segments: Segments, covariates: Sequence[Array] = (), core: int = 1
) -> Array:
    """The rule applied to each value, with the statistic of its group or of the window around it."""
    used = [[field.name for field in statistic.fields].index(name) for name in rule.uses]
    if _is_one_short_series(statistic, values, segments):
        with np.errstate(all="ignore"):
            new = rule.function(values.astype(float), *_summarise_short(statistic, values, segments)[0, used])
            return new.astype(rule.dtype(values.dtype))
    sweep = _prepare(statistic, values, covariates, segments, core)
    result = np.empty_like(sweep.values, rule.dtype(values.dtype))

    def store(target: Array, rows: slice, table: Array, fields: list[Array]) -> None:
        with np.errstate(all="ignore"):
            new = rule.function(table.astype(float, copy=False), *fields)
            if segments.order is not None:
                target[..., segments.order[rows]] = new.reshape(*target.shape[:-1], new.shape[1])
            else:
                target = target[..., rows] if sweep.core == 1 else target
                target[...] = new.reshape(target.shape)

    def visit(block: Block) -> None:
        rows, table, out = sweep.compute(block)
        target, fields = result[block.lanes], [out[..., k] for k in used]
        if segments.windows:  # window k belongs to row k
            own = slice(block.segments.start - rows.start, block.segments.stop - rows.start)
            store(target, block.segments, table[:, own], fields)
        elif out.shape[1] > 1 or sweep.core > 1:
            if statistic.kind != "rows" and out.shape[1] > 1:
                fields = [np.repeat(field, segments.sizes[block.segments], axis=1) for field in fields]
            store(target, rows, table, fields)
        else:
            run_tasks(
                lambda part: store(
                    target, slice(rows.start + part.start, rows.start + part.stop), table[:, part], fields
                ),
                pieces(table.shape[1], LARGEST),
            )

    sweep.run(visit)
    ungrouped = slice(len(segments) if segments.windows else segments.end, math.prod(values.shape[-core:]))
    if ungrouped.start < ungrouped.stop:
        store(result, ungrouped, gather(sweep.values, ungrouped, segments.order, 1), [np.array(np.nan)] * len(used))
    return result.reshape(values.shape)
