"""The covariance of a fit that has no formula for it, from refits of resampled rows.

Whole rows are drawn, so the result holds under unequal variance. Long series are resampled with fewer rows, and the
spread is scaled to the full size. Every resample keeps every level of a factor. The resamples form a batch of their
own, which goes through the same stages as the data did.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._engine.statistic import Array
from .._engine.threads import pieces, run_tasks
from .batch import MANY_LEVELS, Batch
from .kernels.bootstrap import (
    ROWS_PER_TERM,
    dependent_resampled_errors,
    draw_resamples,
    resampled_errors,
    sampling_rates,
    scale_to_full_design,
    spread_of_replicates,
)
from .kernels.held_fits import Doubt, is_held, widen_to_replicates
from .kernels.losses import BISQUARE, LossCode
from .kernels.m_errors import Sandwich
from .kernels.state import TERMS, Y

REPLICATES, REPLICATES_WITH_MANY_LEVELS = 200, 60
RESAMPLED = 5000  # rows in a resample, at most, unless there are very many terms
HELD_REPLICATES, HELD_RESAMPLED = 100, 50_000  # a short resample would lose the few rows that hold a fit
REFITTED_TOGETHER = 1 << 18  # numbers in one batch of resamples
EFFICIENT_LOSS = LossCode(BISQUARE, 4.685)

Estimate = Callable[[Batch], None]


def resample_size(n: int, p: int, wanted: int = RESAMPLED) -> int:
    return min(n, max(wanted, ROWS_PER_TERM * p))


def _refit_resamples(batch: Batch, k: int, estimate: Estimate, rows: Array, seeds: Array) -> Array:
    """The coefficients from each row of `rows`."""
    all_rows = batch.all_rows * rows.size / batch.sizes[k]

    def refit(part: slice) -> Array:
        resamples = replace(batch.resampled(k, rows[part], all_rows), is_replicate=True)
        resamples.seed[:] = seeds[part]
        estimate(resamples)
        return resamples.coef

    together = max(REFITTED_TOGETHER // (rows.shape[1] * len(batch.table(k))), 1)
    return np.concatenate(run_tasks(refit, pieces(len(rows), together)))


def _replicates(batch: Batch, k: int, estimate: Estimate, size: int, count: int, rate: float) -> tuple[Array, float]:
    """The coefficients of up to `count` resamples, a column each, and the factor from their variance to the fit's."""
    data, state, n, levels = batch.table(k), batch.states[k], int(batch.sizes[k]), batch.levels[k]
    by_rates, rates, shrink = bool(levels > 0 and size < n), np.ones(n), (size / n) ** rate
    if by_rates:
        sampling_rates(data, state, size, rates, effort=batch.effort(1))
        size = int(rates.sum() + 0.5)
        shrink = (size / n) ** (rate - 1)
    rows, is_usable = np.empty((count, size), np.int64), np.empty(count)
    effort = batch.effort(0.5 * count * size / n)
    draw_resamples(data, state, bool(levels > 0), by_rates, rates.cumsum(), rows.ravel(), is_usable, effort=effort)
    usable = np.flatnonzero(is_usable)
    if not len(usable):
        return np.empty((batch.form.p, 0)), shrink
    replicates = _refit_resamples(batch, k, estimate, rows[usable], usable + 1)
    if by_rates:
        scale_to_full_design(data, state, rates, replicates, effort=batch.effort(1))
    return replicates.T.copy(), shrink


def resample(batch: Batch, k: int, estimate: Estimate, size: int, rate: float = 1.0) -> int:
    """Set the covariance of problem k from resamples of `size` rows, and return how many there were.

    The variance falls like the number of rows to the power -`rate`.
    """
    has_many_levels = batch.levels[k] > MANY_LEVELS and batch.form.cov_type != "classical"
    count = REPLICATES_WITH_MANY_LEVELS if has_many_levels else REPLICATES
    by_term, shrink = _replicates(batch, k, estimate, size, count, rate)
    if by_term.shape[1] >= 2:
        effort = batch.effort(0.5 + 2 * count / batch.sizes[k])
        spread_of_replicates(batch.table(k), batch.states[k], by_term, shrink, effort=effort)
    return int(by_term.shape[1])


def allow_for_held_fits(batch: Batch, where: Array, estimate: Estimate, few_degrees: float) -> None:
    """Check a sandwich by resamples, where far-out rows hold the fit. They leave it `few_degrees` of freedom."""
    for k in batch.ask(is_held, Doubt(few_degrees), cost=0.3, where=where).nonzero()[0].tolist():
        size = resample_size(int(batch.sizes[k]), batch.form.p, HELD_RESAMPLED)
        table = batch.table(k)
        order = np.lexsort((table[Y], *table[TERMS:]))  # so that the order of the rows does not matter
        in_order = batch.resampled(k, order[None], batch.all_rows)
        by_term, shrink = _replicates(in_order, 0, estimate, size, HELD_REPLICATES, rate=1)
        if by_term.shape[1] >= 2:
            widen_to_replicates(table, batch.states[k], by_term, shrink, effort=batch.effort(0.5))


def bootstrap(batch: Batch, where: Array, resample_one: Callable[[int], int]) -> None:
    """Find the errors of these problems. `resample_one` calls `resample` for the problem of that number."""
    counts = np.zeros(len(batch.sizes))
    for k in batch.chosen(where).tolist():
        counts[k] = resample_one(k)
    if batch.form.cov_type != "classical":
        stage = dependent_resampled_errors if batch.form.has_labels else resampled_errors
        batch.run(stage, Sandwich(EFFICIENT_LOSS, batch.form.has_clusters), cost=5, where=where)
        batch.degrees[where] = np.minimum(batch.degrees, np.maximum(counts - 1, 0)[:, None])[where]
