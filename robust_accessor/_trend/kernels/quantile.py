"""The trend of a quantile (Koenker and Bassett 1978), with the interval that inverts its rank test (Koenker 1994)."""

from typing import NamedTuple

import numpy as np

from ..._fitting.kernels.interior_point import interior_point, move_to_vertex
from ..._fitting.kernels.problem import Problem
from ..._numerics.arrays import Integers, Table, Values, boolean
from ..._numerics.compiling import kernel, lean, step
from ..._numerics.least_squares import copy
from ..._numerics.records import store, unpack, width
from ..._numerics.student import Estimate, two_sided_pvalue
from .allowance import Allowance, decisive_inflation
from .covariates import Design, added_variable, make_design, store_coefficients, subtract_covariates, widening
from .inference import Line, Verdict, halfway, report
from .memory import count_moments, remove_line
from .pairs import Points
from .panel import Panel, StudyOptions, allow_in_panel, gather_panel, study_scratch, timeline_of
from .rank_scores import (
    JUST_FALLING,
    JUST_RISING,
    QuantileSearch,
    fill_centred_scores,
    moment_variance,
    rank_test,
    slope_of_moment,
    start_quantile_search,
)
from .records import Rate, Ratio
from .rounded_values import spread_over_steps
from .score_limits import widened_limits
from .timeline import Timeline, main_span, pivot, rank_residuals

MOST_LEVELS = 400
# In AR(1) noise, a quantile's scores have about 1.5 sqrt(q (1 - q)) of the memory of all ranks. A short record gets
# less, because the estimate for the ranks is cautious there.
SHARED_MEMORY, SHORT_RECORD = 1.5, 20


class QuantileRecord(NamedTuple):
    """The coefficients of any covariates follow."""

    slope: Rate
    slope_low: Rate
    slope_high: Rate
    intercept: float
    pvalue: Ratio
    z: Ratio
    autocorr: Ratio
    n: int
    n_eff: Ratio


COEFFICIENTS = width(QuantileRecord)


@step
def _mean_level(search: QuantileSearch, points: Points, slope: float, middle: float) -> float:
    """The mean of the seasons' lines at x = `middle`."""
    total = 0.0
    for season in range(len(search.levels)):
        first = points.seasons[season]
        total += search.levels[season] + slope * (search.x[first] + (middle - points.x[first]))
    return total / len(search.levels)


@step
def _allowance(
    panel: Panel, series: Timeline, scores: Values, z: float, slope: float, widened_by: float, study: StudyOptions,
    work: Values,
) -> Allowance:  # fmt: skip
    """From the rank scores in order of time, and the textbook `z`.

    The few values beyond a far quantile show their memory poorly, so a share of that of all ranks is a floor.
    The test against a curve is that of all values, but credits the quantile with half of its own slope at most.
    """
    copy(scores, series.ranks)
    own = allow_in_panel(panel, series, 0.0, slope, study.trend, work).inflation
    rank_residuals(series, slope, boolean(True))
    remove_line(series.ranks)  # the bulk may have another slope, and that is no memory
    bulk = allow_in_panel(panel, series, z, slope, study.trend, work)
    share = SHARED_MEMORY * np.sqrt(study.quantile * (1 - study.quantile))
    share /= 1 + SHORT_RECORD / count_moments(series.moments)
    inflation = max(own, 1 + share * (bulk.inflation - 1))
    curved = bulk.against_curve
    credited = min(max(curved.value, min(slope / 2, 0.0)), max(slope / 2, 0.0))
    return Allowance(bulk.autocorrelation, inflation, Estimate(credited, curved.error * widened_by, curved.degrees))


@lean
def _interval(search: QuantileSearch, slope: float, reach: float, inflation: float) -> tuple[float, float]:
    """`reach` is the critical value of the moment without memory."""
    low = slope_of_moment(search, reach * np.sqrt(inflation))
    high = slope_of_moment(search, -reach * np.sqrt(inflation))
    if high - low < np.inf:
        return low, high
    textbook = slope_of_moment(search, reach), slope_of_moment(search, -reach)
    return widened_limits(slope, (low, high), textbook, inflation)


@step
def _fit_quantile(
    panel: Panel, series: Timeline, points: Points, rows: Integers, widened_by: float, study: StudyOptions, n: int,
    out: Values, work: Values,
) -> None:  # fmt: skip
    """Store the record of `points`, which stand for these `rows` of the panel."""
    options = study.trend
    search = start_quantile_search(points, study.quantile)
    deviation = np.sqrt(moment_variance(search))
    if not deviation > 0:
        return
    slope = slope_of_moment(search, 0.0)
    has_ties = search.trials.moments[JUST_FALLING] > search.trials.moments[JUST_RISING]  # at the quantile
    if options.allows_for_rounding and has_ties and spread_over_steps(points, slope * main_span(series.x)):
        search = start_quantile_search(points, study.quantile)
        slope = slope_of_moment(search, 0.0)
    scores, in_time = np.empty(len(rows)), np.empty(len(rows))
    z = rank_test(search, scores)
    fill_centred_scores(search, slope, scores)
    for i in range(len(rows)):
        in_time[rows[i]] = scores[i]
    level = _mean_level(search, points, slope, pivot(series))
    allowance = _allowance(panel, series, in_time, z, slope, widened_by, study, work)
    decisive = decisive_inflation(allowance, z)
    z /= np.sqrt(decisive)
    low, high = _interval(search, slope, options.critical * deviation, allowance.inflation)
    if abs(z) > options.critical and low <= 0 <= high:  # the test against a curve rules out a level line
        limit = slope_of_moment(search, np.copysign(options.critical * deviation * np.sqrt(decisive), z))
        low, high = (limit, high) if z > 0 else (low, limit)
    line = Line(slope, low, high, pivot(series), level, halfway(series.x), panel.rows.shrinkage)
    verdict = Verdict(z, two_sided_pvalue(z), np.nan, np.nan, np.nan, len(rows) / decisive, np.nan)
    full = report(line, verdict, allowance.autocorrelation, n, options)
    record = QuantileRecord(
        full.slope, full.slope_low, full.slope_high, full.intercept, full.pvalue, full.z, full.autocorr, n, full.n_eff
    )
    store(record, out)


@kernel(scratch=study_scratch)
def quantile_trend(data: Table, settings: Values, out: Values, work: Values) -> None:
    """The line that leaves a share `quantile` of each season below it, with its interval and test, in O(n log n)."""
    study = unpack(StudyOptions, settings)
    if data.shape[1] < study.trend.min_count:
        return
    panel = gather_panel(data, study, work)
    series, work = timeline_of(panel, work)
    _fit_quantile(panel, series, series.points, series.rows, 1.0, study, data.shape[1], out, work)


@step
def _joint_fit(design: Design, quantile: float) -> Values:
    """The coefficients of the design's terms, by the interior-point method with a dummy for each season."""
    (p, n), levels = design.terms.shape, len(design.seasons) - 1
    if levels > MOST_LEVELS:
        raise ValueError("quantile= with covariates= fits a level for each season and station, and handles 400")
    used = [j for j in range(p) if design.is_used[j]]
    x, solution, coef = np.zeros((len(used) + levels, n)), np.empty(len(used) + levels), np.zeros(p)
    for k in range(len(used)):
        copy(design.terms[used[k]], x[k])
    for season in range(levels):
        x[len(used) + season, design.seasons[season] : design.seasons[season + 1]] = 1.0
    problem = Problem(x, design.y, design.weights, np.zeros(len(x) + 1), 1.0, boolean(False))
    interior_point(problem, quantile, 1e-11, solution)
    move_to_vertex(problem, quantile, 1e-12, solution)
    for k in range(len(used)):
        coef[used[k]] = solution[k]
    return coef


@kernel(scratch=study_scratch)
def adjusted_quantile_trend(data: Table, settings: Values, out: Values, work: Values) -> None:
    """The same beside covariates. The joint fit costs O(n p^2) for p covariates and seasons."""
    study = unpack(StudyOptions, settings)
    if data.shape[1] < study.trend.min_count:
        return
    panel = gather_panel(data, study, work)
    series, work = timeline_of(panel, work)
    design = make_design(panel, series, study.covariates, boolean(False))
    if len(design.free_x) == 0:
        return
    coef = _joint_fit(design, study.quantile)
    subtract_covariates(panel, series, design, coef)
    partial, rows, work = added_variable(panel, series, design, coef[study.covariates], work)
    _fit_quantile(panel, series, partial.points, rows, widening(design), study, data.shape[1], out, work)
    store_coefficients(design, coef, panel.rows.shrinkage, out[COEFFICIENTS:])
