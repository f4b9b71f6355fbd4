"""Sen's (1968) slope with the test of Mann (1945) and Kendall (1970), within seasons (Hirsch et al. 1982)."""

from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Table, Values
from ..._numerics.compiling import inline, kernel, macro
from ..._numerics.records import store, unpack
from ..._numerics.scratch import take
from ..._summaries.kernels.ordered import median_deviation
from ..._time.kernels.seasons import Y, settle_seasons
from .allowance import Allowance, allow_along_x, allow_for_memory, allowance_scratch, textbook_z
from .inference import Line, halfway, infer, report
from .kendall import Kendall, count_pairs
from .periods import Condensed, condense, periods_scratch, put_in_order, shrink_huge
from .records import AR1, LineRecord, TrendOptions, TrendRecord
from .rounded_values import limits_around_slope
from .slope_search import (
    Guide,
    Search,
    linear_room,
    median_slope,
    ranked_slope,
    ranked_slope_by_screening,
    room_for_all_pairs,
    search_in,
    search_scratch,
)
from .timeline import Timeline, arrange, arrange_regular, main_span, pivot, rank_residuals, timeline_scratch


class SenFit(NamedTuple):
    slope: float
    level: float  # of the line at the pivot
    search: Search
    guide: Guide


def trend_scratch(n: int) -> int:
    return max(periods_scratch(n), timeline_scratch(n) + allowance_scratch(n) + search_scratch(n))


def _short_scratch(n: int) -> int:
    return timeline_scratch(n) + allowance_scratch(n) + search_scratch(n, room_for_all_pairs(n))


@macro
def fit_sen_line(series: Timeline, counts: Kendall, options: TrendOptions, work: Values) -> tuple[SenFit, Values]:
    """Sen's line, whose residuals are left ranked; and scratch memory for an allowance."""
    search, work = search_in(linear_room(len(series.x)), series.points, counts, work)
    slope, guide = median_slope(ranked_slope, search)
    return SenFit(slope, rank_residuals(series, slope, options.test == AR1), search, guide), work


@macro
def conclude(
    series: Timeline, fit: SenFit, allowance: Allowance, shrinkage: float, n: int, options: TrendOptions
) -> TrendRecord:
    """The record of that line, with its test and interval."""
    verdict, low, high = infer(ranked_slope, fit.search, fit.guide, fit.slope, allowance, options)
    line = Line(fit.slope, low, high, pivot(series), fit.level, halfway(series.x), shrinkage)
    return report(line, verdict, allowance.autocorrelation, n, options)


@kernel(allocates=False, scratch=_short_scratch)
def sen_short(data: Table, settings: Values, out: Values, work: Values) -> None:
    """`sen_trend` for the usual case: a short series in which nothing need be merged, moved or sorted.

    It compares all pairs on vector units, in O(n^2), and has much less to compile.
    """
    options, n = unpack(TrendOptions, settings), data.shape[1]
    if n < options.min_count:
        return
    rows = Condensed(n, settle_seasons(data, options.seasons), shrink_huge(data[Y]), options.seasons.is_merged)
    series, work = arrange_regular(data, rows, work)
    counts = count_pairs(series.points)
    if counts.slopes == 0:
        return
    spare, work = take(work, allowance_scratch(n))
    search, work = search_in(room_for_all_pairs(n), series.points, counts, work)
    slope, guide = median_slope(ranked_slope_by_screening, search)
    level = rank_residuals(series, slope, options.test == AR1)
    allowance = allow_along_x(series, textbook_z(counts), slope, options, spare)
    verdict, low, high = infer(ranked_slope_by_screening, search, guide, slope, allowance, options)
    line = Line(slope, low, high, pivot(series), level, halfway(series.x), rows.shrinkage)
    store(report(line, verdict, allowance.autocorrelation, n, options), out)


@kernel(allocates=False, scratch=trend_scratch)
def sen_trend(data: Table, settings: Values, out: Values, work: Values) -> None:
    """The median of all pair slopes within seasons, with its interval and test, on any sorted axis. O(n log n)."""
    options, n = unpack(TrendOptions, settings), data.shape[1]
    if n < options.min_count:
        return
    rows = condense(data, options.seasons, work)
    series, work = arrange(data, rows, work)
    counts = count_pairs(series.points)
    if counts.slopes == 0:
        return
    fit, work = fit_sen_line(series, counts, options, work)
    allowance = allow_for_memory(series, data, textbook_z(counts), fit.slope, options, work)
    store(conclude(series, fit, allowance, rows.shrinkage, n, options), out)


@inline
def _clipped_mean(x: Values, middle: float, reach: float) -> float:
    total = 0.0
    for i in range(len(x)):
        total += min(max(x[i] - middle, -reach), reach)
    return middle + total / len(x)


@kernel(allocates=False, scratch=trend_scratch)
def sen_line(data: Table, settings: Values, out: Values, work: Values) -> None:
    """Sen's line through points in any order, without seasons, and what else a fit reports. O(n log n)."""
    options, n = unpack(TrendOptions, settings), data.shape[1]
    if n < options.min_count:
        return
    put_in_order(data, n, work)
    rows = Condensed(n, 0, shrink_huge(data[Y]), False)
    series, work = arrange(data, rows, work)
    counts = count_pairs(series.points)
    if counts.slopes == 0:
        return
    fit, work = fit_sen_line(series, counts, options, work)
    residual_mad = rows.shrinkage * median_deviation(series.points.ordered, fit.level)
    allowance = allow_along_x(series, textbook_z(counts), fit.slope, options, work)
    verdict, low, high = infer(ranked_slope, fit.search, fit.guide, fit.slope, allowance, options)
    if options.allows_for_rounding and residual_mad > 0:
        reach = options.critical * np.sqrt(verdict.var_s)
        low, high = limits_around_slope(series.points, counts.slopes, fit.slope, (low, high), reach)
    line = Line(fit.slope, low, high, pivot(series), fit.level, halfway(series.x), rows.shrinkage)
    trend, span = report(line, verdict, allowance.autocorrelation, n, options), main_span(series.x)
    store(LineRecord(trend, residual_mad, _clipped_mean(series.x, pivot(series), span), span), out)
