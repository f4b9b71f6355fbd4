"""Linear problems that are fitted together, one stage at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from .._engine.statistic import Array
from .._numerics.kernel import Kernel
from .._numerics.records import flatten
from .design import CovType, Design
from .kernels.batches import Preparation, ask_each, pack, prepare, report, run_each
from .kernels.factors import count_levels
from .kernels.outputs import FITTED
from .kernels.state import CASE, LABELS, SCALING, TERMS, Outcome, Setting, Y, result_start, state_width

MANY_LEVELS = 30
Options = tuple[object, ...]


class Form(NamedTuple):
    """What all problems of a batch have in common."""

    p: int
    intercept: bool
    weighted: bool
    cov_type: CovType

    @property
    def has_labels(self) -> bool:
        return self.cov_type in ("HAC", "cluster")

    @property
    def has_clusters(self) -> bool:
        return self.cov_type == "cluster"


class _Field:
    """A field of `Setting` or `Outcome`, as a writable view with one entry for each problem."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.place = (*Setting._fields, *Outcome._fields).index(name)

    def __get__(self, batch: Batch, owner: type) -> Array:
        return batch.states[:, self.place]


@dataclass(frozen=True)
class Batch:
    """The tables and states of `kernels.state`, for the groups or cells of a block or for one fit's resamples.

    The `cost` of a stage is the time that the interpreter takes for one number of a table, in the engine's units.
    """

    form: Form
    packed: Array
    starts: Array
    sizes: Array
    states: Array
    all_rows: float  # of the whole call, which decide whether it pays to compile
    is_replicate: bool = False

    status = _Field()
    intercept = _Field()
    seed = _Field()
    unit = _Field()
    threshold = _Field()
    lowest = _Field()
    scale = _Field()

    @classmethod
    def of_block(cls, form: Form, values: Array, covariates: Array, edges: Sequence[Array], all_rows: float) -> Self:
        """A problem for each lane and segment. The covariates are the terms, any labels, and any case weights."""
        firsts, stops = edges
        places = np.array([*range(TERMS, TERMS + form.p), *[LABELS] * form.has_labels, *[CASE] * form.weighted])
        count, height = len(values) * len(firsts), TERMS + form.p
        packed = np.empty(len(values) * int((stops - firsts).sum()) * height)
        starts, sizes = np.empty((2, count), np.int64)
        pack(values, covariates, places, firsts, stops, height, packed, starts, sizes, effort=0.2 * all_rows * height)
        return cls(form, packed, starts, sizes, np.full((count, state_width(form.p)), np.nan), all_rows)

    @classmethod
    def of_design(cls, form: Form, design: Design) -> Self:
        """One problem, from the complete rows of a design without groups."""
        size = int(design.used.sum())
        rows = slice(None) if size == len(design.y) else design.used
        table = np.empty((TERMS + form.p, size))
        table[Y], table[TERMS:] = design.y[rows], design.x[:, rows]
        for place, extra in ((LABELS, design.dependence.labels), (CASE, design.case_weights)):
            if extra is not None:
                table[place] = extra[rows]
        states = np.full((1, state_width(form.p)), np.nan)
        return cls(form, table.ravel(), np.zeros(1, np.int64), np.array([size]), states, size)

    def derived(self, k: int, tables: Array, all_rows: float) -> Self:
        """Problems in the units of problem k, from tables[problem, row, observation]. Their coefficients are zero."""
        count, height, size = tables.shape
        form, states = self.form._replace(p=height - TERMS), np.zeros((count, state_width(height - TERMS)))
        states[:, : len(Setting._fields)] = self.states[k, : len(Setting._fields)]
        starts, sizes = np.arange(count) * height * size, np.full(count, size)
        return replace(
            self, form=form, packed=tables.ravel(), starts=starts, sizes=sizes, states=states, all_rows=all_rows
        )

    def resampled(self, k: int, rows: Array, all_rows: float) -> Self:
        """A problem for each row of `rows`, made of those rows of problem k and starting from its fit."""
        batch = self.derived(k, np.ascontiguousarray(self.table(k).take(rows, axis=1).swapaxes(0, 1)), all_rows)
        scaling = slice(SCALING, result_start(self.form.p))
        batch.states[:, scaling], batch.coef[:], batch.threshold[:] = self.states[k, scaling], self.coef[k], 0
        return batch

    def table(self, k: int) -> Array:
        height, start, size = TERMS + self.form.p, self.starts[k], self.sizes[k]
        return self.packed[start : start + height * size].reshape(height, size)

    def _vector(self, place: int) -> Array:
        start = result_start(self.form.p) + place * self.form.p
        return self.states[:, start : start + self.form.p]

    @property
    def coef(self) -> Array:
        return self._vector(0)

    @property
    def degrees(self) -> Array:
        return self._vector(2)

    @cached_property
    def levels(self) -> Array:
        """How many terms of each problem belong to levels of a factor, the intercept included if any do."""
        return self.ask(count_levels, cost=0.05)

    def chosen(self, where: Array | bool = True) -> Array:
        """The numbers of these problems, unless they have failed."""
        return ((self.status == FITTED) & where).nonzero()[0]

    def effort(self, cost: float, count: int | None = None) -> float:
        """Of a kernel for the whole call, if it runs on `count` problems of this batch; by default on all."""
        share = 1 if count is None else count / len(self.sizes)
        return cost * (self.form.p + 1) * self.all_rows * share

    def run(self, stage: Kernel, options: Options = (), *, cost: float, where: Array | bool = True) -> None:
        self._call(stage, options, cost, self.chosen(where), None)

    def ask(self, question: Kernel, options: Options = (), *, cost: float, where: Array | bool = True) -> Array:
        """The answer for each problem, and 0 for those that are not asked."""
        answers = np.zeros(len(self.sizes))
        self._call(question, options, cost, self.chosen(where), answers)
        return answers

    def _call(self, stage: Kernel, options: Options, cost: float, chosen: Array, answers: Array | None) -> None:
        if not len(chosen):
            return
        settings, effort = np.array(flatten(options), float), self.effort(cost, len(chosen))
        if len(chosen) == 1:  # which needs no loop to be compiled
            answer = stage(self.table(chosen[0]), settings, self.states[chosen[0]], effort=effort)
            if answers is not None:
                answers[chosen[0]] = answer
            return
        arguments = (stage, chosen, self.packed, self.starts, self.sizes, TERMS + self.form.p, settings, self.states)
        if answers is None:
            run_each(*arguments, effort=effort)
        else:
            ask_each(*arguments, answers, effort=effort)

    def prepare(self, resists_leverage: bool, seed: int) -> None:
        options = Preparation(self.form.intercept, self.form.weighted, resists_leverage, seed)
        self._call(prepare, options, 2, np.arange(len(self.sizes)), None)

    def report(self, out: Array) -> None:
        """Fill in a row of outputs for each problem, and then its count."""
        report(self.states, self.sizes, self.form.p, out, effort=self.effort(5) / max(self.sizes.max(), 1))
        out[:, -1] = self.sizes
