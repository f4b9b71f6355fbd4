"""The warning that a symmetric rule has cut into the long tail of skewed data, and has not just removed errors."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._engine import run
from .._engine.segments import Segments
from .._engine.statistic import Array, Rule, Statistic
from .._settings.caller import Watch
from .kernels.records import BOTH_SIDES, LOWER_SIDE, UPPER_SIDE, ClipOptions

LEAST_SHARE, LEAST_COUNT = 0.015, 3  # of the values in a tail. Normal data lose a tenth of that share
MANY_SPIKES = 0.04  # of the values. The Hampel filter takes under half of this from normal noise
HEAVY_LOSS = 0.2  # a rule that takes more than this share warns, skew or not, unless it takes only distant errors
NEAR_MAJORITY, MANY_KINDS = 0.45, 10  # so many values, of so many sizes, are a second population and no errors
NEAR = 3  # thresholds, within which a value is no distant error
SAMPLE = 4096  # values of each column, or of a whole cube, that are looked at
FEWEST_SERIES = 8  # cells or groups that such a sample comes from
MOST_COLUMNS = 200  # a wider table is judged as a whole, like a cube
SKEWED = "That tail is continuous, so the data look skewed rather than wrong"
FINDINGS = {  # for the warning: where values were taken, what that says, and a cure
    UPPER_SIDE: (" from the upper tail", SKEWED, 'pass transform="log", side="upper", or use '),
    LOWER_SIDE: (" from the lower tail", SKEWED, "use "),
    BOTH_SIDES: (
        "",
        "Those values are so many, or lie so near the limits, that they look like data rather than errors",
        "set min_scale=, or use ",
    ),
}


class SkewWarning(UserWarning):
    """A rule with symmetric limits removed the long tail of skewed data, or the wide tails around a tight core."""


class Tail(NamedTuple):
    column: int | None
    side: int
    share: float


def _suspects(values: Array, new: Array, by_column: bool, share: float = LEAST_SHARE) -> Sequence[int]:
    """The columns that have lost enough to be looked into; else [0] if the whole has. Cheap, as every call asks."""
    if values.size > SAMPLE and by_column:
        stride = min(values.size // SAMPLE, values.shape[-1] // 256) + 1
        values, new = values[:, ::stride], new[:, ::stride]
    elif values.size > SAMPLE:
        stride = values.size // SAMPLE + 1
        while math.gcd(stride, values.size) > 1:  # or the sample might lie in one cell, or at one time
            stride += 1
        values, new = values.flat[::stride], new.flat[::stride]
    is_present = values == values
    return _with_enough_taken(new if new.dtype == bool else (new != values) & is_present, is_present, by_column, share)


def _with_enough_taken(taken: Array, present: Array, by_column: bool, share: float = LEAST_SHARE) -> Sequence[int]:
    """From flags or counts, whose last axis runs over the rows or groups."""
    total = np.count_nonzero(taken) if taken.dtype == bool else taken.sum()
    if total < LEAST_COUNT:
        return ()
    if not by_column:
        return [0] if total > share * present.sum() else ()
    enough = np.maximum(share * present.sum(axis=-1), LEAST_COUNT)
    return np.flatnonzero(taken.sum(axis=-1) >= enough).tolist()


def _some_groups(values: Array, lanes: Array, segments: Segments, core: int) -> tuple[Array, Segments]:
    """A table of these lanes with some of the groups, and the groups within it.

    Each group is whole, because clipping a part of it can settle on other limits than were applied.
    """
    length = math.prod(values.shape[-core:])
    if core == 1 and values.ndim <= 2 and segments.is_whole(length):
        return values.reshape(-1, length)[lanes], segments
    some = slice(None, None, min(segments.end // (2 * SAMPLE), len(segments) // FEWEST_SERIES) + 1)
    starts, sizes = segments.starts[some], segments.sizes[some]
    rows = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    rows = rows if segments.order is None else segments.order[rows]
    return values.flat[lanes[:, None] * length + rows], Segments.of_sizes(sizes, None)


def _unbroken_tail(ordered: Array) -> tuple[int, int]:
    """How many sorted scores from 0.5 on are kept and how many are taken, up to the first twice the one before."""
    tail = ordered[ordered.searchsorted(0.5, "right") :]
    if len(tail) == 0 or tail[0] > 1:
        return 0, 0
    (breaks,) = (tail[1:] / 2 > tail[:-1]).nonzero()
    inside = int(tail.searchsorted(1, "right"))
    return inside, (int(breaks[0]) + 1 if len(breaks) else len(tail)) - inside


def _is_continuous_tail(ordered: Array, taken: int) -> bool:
    """For sorted scores in units of the threshold: whether those above 1 carry on a tail that only this side has.

    Errors lie apart from the data, or beyond a body that is symmetric. Heavy tails are on both sides.
    """
    inside, outside = _unbroken_tail(ordered)
    if outside >= LEAST_COUNT and 2 * taken > len(ordered):  # most values cannot be errors
        return True
    if outside < max(LEAST_COUNT, LEAST_SHARE * len(ordered)):
        return False
    opposite = _unbroken_tail(-ordered[::-1])
    this_side, other_side = inside + outside, sum(opposite)
    is_lopsided = this_side - other_side > 3 * math.sqrt(this_side + other_side)  # beyond chance, by a sign test
    return is_lopsided and inside > 2 * opposite[0]


class TailWatch(Watch):
    """Looks at what a rule takes from each array, and keeps the findings for one warning."""

    category = SkewWarning

    def __init__(
        self, verb: str, scoring: Rule, limits: Statistic, options: ClipOptions, columns: pd.Index | None
    ) -> None:
        self.verb, self.scoring, self.limits = verb, scoring, limits
        self.options, self.columns = options, columns
        self.tails: list[Tail] = []

    def watched(self, rule: Rule) -> Rule:
        return Rule(rule.function, rule.uses, rule.gives, rule.keeps_integers, partial(self._apply, rule))

    def _apply(
        self, rule: Rule, statistic: Statistic, values: Array, segments: Segments, others: Sequence[Array], core: int
    ) -> Array:
        noted: list[tuple[Array, ...]] = []  # for each block of work, the centres and scales that were applied
        is_plain_table = core == 1 and values.ndim <= 2 and segments.is_whole(values.shape[-1])
        if is_plain_table and statistic.fields == self.limits.fields:
            function, own = rule.function, len(rule.uses)

            def noting(block: Array, *fields: Array) -> Array:
                noted.append(fields[own:])
                return function(block, *fields[:own])

            rule = Rule(noting, rule.uses + self.scoring.uses, rule.gives)
        new = run.transform(rule, statistic, values, segments, others, core)
        self._look_into(_suspects(values, new, self._by_column), values, segments, core, noted)
        return new

    def watched_summary(self, clipped_stats: Statistic) -> Statistic:
        return replace(clipped_stats, procedure=partial(self._summarise, clipped_stats))

    def _summarise(
        self, statistic: Statistic, values: Array, segments: Segments, others: Sequence[Array], core: int
    ) -> list[Array]:
        results = run.reduce(statistic, values, segments, others, core)
        if not segments.windows:
            named = {field.name: result for field, result in zip(statistic.fields, results, strict=True)}
            suspects = _with_enough_taken(named["n_clipped"], named["n"] + named["n_clipped"], self._by_column)
            self._look_into(suspects, values, segments, core, [])
        return results

    @property
    def _by_column(self) -> bool:
        return self.columns is not None and len(self.columns) <= MOST_COLUMNS

    def _look_into(
        self, suspects: Sequence[int], values: Array, segments: Segments, core: int, noted: list[tuple[Array, ...]]
    ) -> None:
        if not suspects:
            return
        count, length = math.prod(values.shape[:-core]), math.prod(values.shape[-core:])
        if self._by_column or count == 1:
            lanes = np.array(suspects)
        else:
            lanes = np.linspace(0, count - 1, min(count, max(SAMPLE // length, FEWEST_SERIES))).astype(np.int64)
        scores = self._scores(values, lanes, segments, core, noted)
        for column, part in zip(suspects, scores, strict=True) if self._by_column else [(None, scores)]:
            self._examine(part, column)
        self.warn_if_late()

    def _scores(
        self, values: Array, lanes: Array, segments: Segments, core: int, noted: list[tuple[Array, ...]]
    ) -> Array:
        """Of a sample from these lanes, in units of the threshold, against the limits that were applied."""
        count = math.prod(values.shape[:-core])
        with np.errstate(all="ignore"):
            if noted and noted[0][0].size == count:  # one block held every lane, so it is known whose limits these are
                table = values.reshape(count, -1)
                sample = table[lanes, :: table.shape[1] // SAMPLE + 1].astype(float)
                scores = self.scoring.function(sample, *(field.reshape(count, 1)[lanes] for field in noted[0]))
            else:
                table, groups = _some_groups(values, lanes, segments, core)
                scores = run.transform(self.scoring, self.limits, table.astype(float, copy=False), groups)
                scores = scores[:, :: scores.shape[1] // (4 * SAMPLE) + 1]
            return scores / self.options.upper

    def _examine(self, scores: Array, column: int | None) -> None:
        ordered = np.sort(scores, axis=None)
        ordered = ordered[: ordered.searchsorted(np.inf, "right")]  # without the missing ones
        above, below = len(ordered) - int(ordered.searchsorted(1, "right")), int(ordered.searchsorted(-1))
        taken = {UPPER_SIDE: above, LOWER_SIDE: below}
        taken.pop(-self.options.side, None)
        tails = [
            Tail(column, side, count / len(ordered))
            for side, count in taken.items()
            if count >= LEAST_COUNT and _is_continuous_tail(side * ordered[::side], count)
        ]
        share = sum(taken.values()) / max(len(ordered), 1)
        if not tails and share > HEAVY_LOSS and self.options.upper >= 2:  # narrower limits are meant to take much
            near = sum(np.count_nonzero((side * ordered > 1) & (side * ordered <= NEAR)) for side in taken)
            is_population = share > NEAR_MAJORITY and len(np.unique(ordered[np.abs(ordered) > 1])) >= MANY_KINDS
            if is_population or near >= max(LEAST_COUNT + 2, LEAST_SHARE * len(ordered)):
                tails = [Tail(column, BOTH_SIDES, share)]
        self.tails += tails

    def message(self) -> str | None:
        if not self.tails:
            return None
        worst, *others = sorted(self.tails, key=lambda tail: -tail.share)
        names = [
            "the values" if tail.column is None or self.columns is None else repr(self.columns[tail.column])
            for tail in (worst, *others)
        ]
        also = f" (also in {', '.join(names[1:6])})" if others and worst.column is not None else ""
        where, finding, cure = FINDINGS[worst.side]
        return (
            f"{self.verb} took about {worst.share:.0%} of {names[0]}{where}{also}. {finding}. To keep it, {cure}"
            'the method "adjusted_boxplot" of outliers or drop_outliers'
        )


class PeakWatch(TailWatch):
    """For the Hampel filter, whose windows have no tail. If many values change, the whole series stands in."""

    def _apply(
        self, rule: Rule, statistic: Statistic, values: Array, segments: Segments, others: Sequence[Array], core: int
    ) -> Array:
        new = run.transform(rule, statistic, values, segments, others, core)
        suspects = _suspects(values, new, self._by_column, MANY_SPIKES)
        sample = values[..., :: values.shape[-1] // SAMPLE + 1]
        self._look_into(suspects, sample, Segments.whole(sample.shape[-1]), core, [])
        return new

    def message(self) -> str | None:
        if all(tail.side == BOTH_SIDES for tail in self.tails):
            return None
        return (
            f"{self.verb} replaced over {MANY_SPIKES:.0%} of the values of a skewed series, so it has probably taken "
            'real peaks, such as showers. Pass transform="log", or use the method "adjusted_boxplot" of outliers'
        )
