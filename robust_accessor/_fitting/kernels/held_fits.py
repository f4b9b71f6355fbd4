"""The error of a fit that a few rows with far-out predictors hold in place.

If those rows scatter widely against the fit's scale, the fit passes through one of them, as a median does. A sandwich
then sees that row's tiny residual, and not how far off the fit would lie without it. Resamples do see that.
"""

from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Table, Values
from ..._numerics.compiling import kernel, step
from ..._numerics.elementary import squared
from ..._numerics.least_squares import copy
from ..._numerics.records import unpack
from ..._numerics.selection import select
from ..._numerics.sums import add_up, dot
from .factors import dummy_terms, other_terms
from .m_errors import residuals_in_scales
from .state import open_fit, outcome_of

SKEWED = 6.0  # the kurtosis about its median from which a predictor has far-out values; a normal one has 3
OUTERMOST, WIDE_ROWS, WIDE = 6, 3, 1.8  # the scatter is wide if, of so many rows, so many are so many scales off
DOMINANT = 0.8  # one row's share of a predictor's sum of squares, from which its residual says nothing
# A given row is missing from 37% of resamples, so this quantile of the replicates' distances lies among those. It
# ignores the fifth that outliers may have captured.
DISTANCE_QUANTILE, NORMAL_DISTANCE = 0.8, 1.2816
REPLICATE_DEGREES = 5.0
CHANCE_EXCESS = 1.0  # of the replicates' variance over the sandwich's, which a term without far values may ignore


class Doubt(NamedTuple):
    few_degrees: float  # from which down a sandwich is not trusted


@step
def _has_far_values(term: Values, squares: Values) -> bool:
    """It also fills in the term's squares."""
    for i in range(len(term)):
        squares[i] = squared(term[i])
    return dot(squares, squares) * len(term) >= SKEWED * squared(add_up(squares))


@step
def _is_held_by_extremes(squares: Values, residuals: Values, has_few_degrees: bool) -> bool:
    """From a predictor's squares, and the residuals in scales."""
    n, total = len(squares), add_up(squares)
    nearest, wide = select(squares.copy(), max(n - OUTERMOST, 0)), 0
    for i in range(n):
        if squares[i] > DOMINANT * total and abs(residuals[i]) < WIDE:
            return True
        wide += int(squares[i] >= nearest and abs(residuals[i]) > WIDE)
    return has_few_degrees and wide >= WIDE_ROWS


@kernel
def is_held(data: Table, options: Values, state: Values) -> float:
    """Whether a slope rests on one row with a far-out predictor, or on a few that scatter widely. O(n p^2)."""
    problem, result = open_fit(data, state)
    squares = np.empty(len(problem.y))
    for j in other_terms(dummy_terms(problem), len(problem.x)):
        if _has_far_values(problem.x[j], squares):
            residuals = residuals_in_scales(problem, result.coef, outcome_of(state).scale)
            if _is_held_by_extremes(squares, residuals, result.degrees[j] <= unpack(Doubt, options).few_degrees):
                return 1.0
    return 0.0


@kernel
def widen_to_replicates(data: Table, state: Values, by_term: Table, shrink: float) -> None:
    """Add to each variance what it lacks of the replicates', times `shrink`. `by_term` has a row for each coefficient.

    What is added has the correlations of the replicates, and its own degrees of freedom (Satterthwaite 1946).
    """
    problem, result = open_fit(data, state)
    p, count = by_term.shape
    sizes, squares, least_excess = np.empty(count), np.empty(len(problem.y)), np.full(p, CHANCE_EXCESS)
    for j in other_terms(dummy_terms(problem), p):
        if _has_far_values(problem.x[j], squares):
            least_excess[j] = 0.0
    for j in range(p):
        distances, known = by_term[j], result.covariance[j, j]
        for k in range(count):
            distances[k] -= result.coef[j]
            sizes[k] = abs(distances[k])
        reach = select(sizes, int(DISTANCE_QUANTILE * count))
        added = shrink * squared(reach / NORMAL_DISTANCE) - known
        if not (added > least_excess[j] * known and result.degrees[j] > 0):
            distances.fill(0.0)
            continue
        for k in range(count):
            sizes[k] = min(max(distances[k], -reach), reach)
        copy(sizes, distances)
        length = np.sqrt(added / dot(sizes, sizes))
        for k in range(count):
            distances[k] *= length
        result.degrees[j] = (known + added) / (known / result.degrees[j] + added / REPLICATE_DEGREES)
    for j in range(p):
        for k in range(p):
            result.covariance[j, k] += dot(by_term[j], by_term[k])
