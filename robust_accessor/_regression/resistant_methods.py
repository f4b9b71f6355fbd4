"""The linear methods that resist leverage points, by trying subsets of the rows."""

from dataclasses import dataclass, replace

import numpy as np

from .._engine.statistic import Array
from .._fitting import small_samples
from .._fitting.batch import MANY_LEVELS, Batch
from .._fitting.bootstrap import RESAMPLED, allow_for_held_fits, resample, resample_size
from .._fitting.kernels.coverage import coverage_fits
from .._fitting.kernels.factors import count_dummies
from .._fitting.kernels.losses import LossCode
from .._fitting.kernels.outputs import TOO_FEW
from .._fitting.kernels.search import SAMPLE, Effort
from .._fitting.kernels.subsets import count_subsets
from .._fitting.searching import Search, checked_coverage, effort_for
from .kernels import least_median, median_fits, mm, trimming
from .kernels.wide_levels import allow_for_wide_levels
from .methods import Method, find_m_errors

SEARCH_COST = 5000
LEVEL_REFITS = 100  # of trimmed squares, after the median fit of a factor's levels
RANSAC_CUTOFF = 2.5
EXHAUSTIVE = 2e7  # rows times subsets up to which LMS tries every elemental fit
LMS_DEGREES, LMS_ROWS = 4, 300  # the degrees of freedom of its errors from so many rows on; fewer rows have more
CLASSICAL_SUBSETS = 1000  # in a replicate of Theil and Sen's fit
SUBSETS_PER_ROW = 15  # in such a replicate, at most: more would hardly lessen their noise


@dataclass(frozen=True)
class MM(Method):
    cost = SEARCH_COST
    resists_leverage = True

    scale: mm.MScale
    loss: LossCode
    starts: int
    max_iter: int
    stays_raw: bool = False

    def _options(self, batch: Batch, refinements: int) -> mm.MMOptions:
        return mm.MMOptions(self.scale, self.loss, batch.form.weighted, refinements, self.max_iter, self.stays_raw)

    def estimate(self, batch: Batch) -> None:
        search = Search(mm.search_scale, lambda effort: mm.ScaleSearch(effort, self.scale), cost=1.8, settling=15)
        search.run(batch, effort_for(batch, self.starts, 150, shakes=0.25))
        # With many levels the start stays an M-S estimate: refining it would only fit each level to a chance cluster.
        has_many = batch.levels > MANY_LEVELS
        batch.run(mm.refine_mm, self._options(batch, self.max_iter), cost=10, where=~has_many)
        batch.run(mm.refine_mm, self._options(batch, 0), cost=10, where=has_many)

    def find_errors(self, batch: Batch, where: Array) -> None:
        if self.stays_raw:
            super().find_errors(batch, where)
        elif batch.form.cov_type == "classical":
            batch.run(mm.classical_mm_errors, self._options(batch, 0), cost=3, where=where)
        else:
            find_m_errors(batch, self.loss, where)
            # Far-out rows that the fit has rejected capture many resamples, so its sandwich is trusted for longer.
            allow_for_held_fits(batch, where, self.estimate, few_degrees=5)
            batch.run(allow_for_wide_levels, cost=1, where=where & (batch.levels > 0))


def _trimmed_search(coverage: float) -> Search:
    return Search(trimming.search_trimmed, lambda effort: trimming.TrimmedSearch(effort, coverage), cost=0.8)


@dataclass(frozen=True)
class LeastTrimmed(Method):
    cost = SEARCH_COST
    resists_leverage = True

    h: float | None = None
    corrects: bool = True
    starts: int = 0
    stays_raw: bool = False

    def check(self, n: int | None, p: int) -> None:
        checked_coverage(self.h, n, p)

    def estimate(self, batch: Batch) -> None:
        if self.h is not None and not batch.is_replicate:
            suits = [coverage_fits(self.h, n, batch.form.p) for n in batch.sizes.tolist()]
            batch.status[np.logical_not(suits)] = TOO_FEW
        self.estimate_with(batch, effort_for(batch, self.starts, 500, shakes=1, refits=LEVEL_REFITS))

    def estimate_with(self, batch: Batch, effort: Effort, where: Array | bool = True) -> None:
        form, coverage = batch.form, self.h or 0.0
        corrections = small_samples.NONE
        if self.corrects:
            corrections = small_samples.for_lts(form.p - form.intercept, form.intercept)
        _trimmed_search(coverage).run(batch, effort, where)
        options = trimming.Reweighting(coverage, corrections, self.stays_raw)
        batch.run(trimming.reweight_trimmed, options, cost=1, where=where)


@dataclass(frozen=True)
class Consensus(Method):
    cost = SEARCH_COST
    resists_leverage = True

    threshold: float | None
    starts: int

    def estimate(self, batch: Batch) -> None:
        effort = effort_for(batch, self.starts, 100, shakes=0, refits=LEVEL_REFITS)
        if self.threshold is None:
            # Trimmed squares give a scale and a start that most rows agree with, so no more starts are needed.
            self._start_by_trimming(batch, effort)
            threshold, effort = RANSAC_CUTOFF * batch.scale, effort._replace(starts=0, starts_per_term=0)
        else:
            with np.errstate(over="ignore"):
                threshold = self.threshold / batch.unit
        batch.threshold[:] = np.maximum(threshold, batch.ask(trimming.rounding, cost=0.01))
        _trimmed_search(0.0).run(batch, effort)
        batch.run(trimming.score_consensus, cost=0.3)

    def _start_by_trimming(self, batch: Batch, effort: Effort) -> None:
        """Of a long problem, a sample is enough."""
        size = max(10 * SAMPLE, 20 * batch.form.p)
        LeastTrimmed().estimate_with(batch, effort, batch.sizes <= size)
        for k in batch.chosen(batch.sizes > size).tolist():
            rows, has_levels = np.arange(batch.sizes[k]), bool(batch.levels[k])
            trimming.choose_rows(
                batch.table(k), batch.states[k], has_levels, size, rows, effort=size * len(batch.sizes)
            )
            sample = batch.resampled(k, rows[None, :size], batch.all_rows * size / len(rows))
            LeastTrimmed().estimate_with(sample, effort)
            batch.coef[k], batch.scale[k] = sample.coef[0], sample.scale[0]


@dataclass(frozen=True)
class LeastMedian(Method):
    cost = SEARCH_COST
    resists_leverage = True

    starts: int

    def estimate(self, batch: Batch) -> None:
        form, is_solved = batch.form, np.zeros(len(batch.sizes), bool)
        if not batch.is_replicate:
            subsets = np.array([count_subsets(n, form.p) for n in batch.sizes.tolist()])
            is_small = batch.sizes * subsets <= EXHAUSTIVE
            lowest = batch.ask(least_median.best_elemental, cost=0.3 * subsets[is_small].max(initial=0), where=is_small)
            if form.p == 2 and form.intercept:
                is_solved = is_small & (lowest < np.inf)
                batch.lowest[is_solved] = lowest[is_solved]
        search = Search(least_median.search_median, lambda effort: effort, cost=3)
        search.run(batch, effort_for(batch, self.starts, 500, shakes=4), ~is_solved)
        batch.run(least_median.score_median, cost=0.01)

    def find_errors(self, batch: Batch, where: Array) -> None:
        # Half of under three rows a term can be fitted almost exactly, whatever they are.
        super().find_errors(batch, where & (batch.sizes >= 3 * batch.form.p))
        # The bootstrap of this fit is not consistent (Abrevaya and Huang 2005). On long data its errors vary from
        # sample to sample by about two fifths, like a standard deviation with few degrees of freedom.
        most = LMS_DEGREES * np.maximum(LMS_ROWS / batch.sizes.clip(1), 1)
        batch.degrees[:] = np.minimum(batch.degrees, most[:, None])

    def resample(self, batch: Batch, k: int) -> int:
        """The variance falls only like n^(-2/3) (Kim and Pollard 1990)."""
        return resample(batch, k, self.estimate, resample_size(int(batch.sizes[k]), batch.form.p), rate=2 / 3)


@dataclass(frozen=True)
class SubsetMedian(Method):
    cost = SEARCH_COST

    subsets: int

    def estimate(self, batch: Batch) -> None:
        options, cost = median_fits.Subsets(self.subsets), 1 + 4 * self.subsets / batch.sizes.max(initial=1)
        has_levels = batch.ask(count_dummies, cost=0.05) > 1
        is_done = batch.ask(median_fits.fit_median_within_levels, options, cost=20 + cost, where=has_levels) > 0
        batch.run(median_fits.fit_subset_median, options, cost=cost, where=~is_done)

    def resample(self, batch: Batch, k: int) -> int:
        """Drawing subsets adds noise of its own. Replicates have as many for each row as the fit, so as much of it."""
        n, p = int(batch.sizes[k]), batch.form.p
        if batch.form.cov_type == "classical":
            size, subsets = resample_size(n, p), CLASSICAL_SUBSETS
        else:
            size = resample_size(n, p, min(max(n // 5, 200), RESAMPLED))
            subsets = max(min(self.subsets, SUBSETS_PER_ROW * n) * size // n, 50)
        return resample(batch, k, replace(self, subsets=subsets).estimate, size)


@dataclass(frozen=True)
class RepeatedMedian(Method):
    def estimate(self, batch: Batch) -> None:
        batch.run(median_fits.fit_repeated_median, cost=20)
