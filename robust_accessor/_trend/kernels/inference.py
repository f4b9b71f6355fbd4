"""From a slope and the counts of pairs to a test, an interval and a record in the caller's units."""

from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Integers, Values
from ..._numerics.compiling import inline, lean, macro
from ..._numerics.elementary import hypot
from ..._numerics.student import Estimate, normal_deviate, student_interval, two_sided_pvalue
from .allowance import Allowance, decisive_inflation, textbook_z
from .kendall import Kendall, kendall_s
from .pairs import Points, extreme_slopes
from .records import AR1, TrendOptions, TrendRecord
from .rounded_values import limits_near_zero
from .slope_search import Guide, RankedSlope, Search, sen_interval

FEWEST_PAIRS = 10  # within seasons; the ranks of fewer cannot show even a perfect rise clearly


class Line(NamedTuple):
    """A fitted line in the kernel's units: `level` + `slope` * (x - `pivot`)."""

    slope: float
    low: float
    high: float
    pivot: float
    level: float
    middle: float  # the x half-way through the record
    shrinkage: float  # the factor that restores the values' units


class Verdict(NamedTuple):
    z: float
    pvalue: float
    s: float
    var_s: float
    tau: float
    n_eff: float
    ties: float


@inline
def halfway(x: Values) -> float:
    return x[0] / 2 + x[len(x) - 1] / 2


@inline
def kendall_test(counts: Kendall, n: int, variance: float) -> Verdict:
    """Kendall's test on n values, S having this variance, with the correction for continuity."""
    s = kendall_s(counts)
    z = (s - np.sign(s)) / np.sqrt(variance) if s else 0.0
    tau = s / np.sqrt(float(counts.slopes) * counts.untied)
    n_eff = n * (counts.variance / variance) if variance > 0 else float(n)
    ties = counts.level / counts.slopes if counts.slopes else np.nan
    return Verdict(z, two_sided_pvalue(z), float(s), variance, tau, n_eff, ties)


@inline
def overruled(verdict: Verdict, z: float, pvalue: float) -> Verdict:
    """The same counts with the result of another test."""
    return Verdict(z, pvalue, verdict.s, verdict.var_s, verdict.tau, verdict.n_eff, verdict.ties)


@inline
def slope_unit(line: Line, options: TrendOptions) -> float:
    """The factor from the kernel's slopes to the caller's. A per cent of a level that is not positive is NaN."""
    if not options.relative:
        return line.shrinkage * options.stretch
    level = line.level + line.slope * (line.middle - line.pivot)
    return 100 * options.stretch / level if level > 0 else np.nan


@inline
def report(line: Line, verdict: Verdict, autocorrelation: float, n: int, options: TrendOptions) -> TrendRecord:
    unit = slope_unit(line, options)
    return TrendRecord(
        line.slope * unit + 0.0,  # no negative zero
        line.low * unit + 0.0,
        line.high * unit + 0.0,
        (line.level + line.slope * (options.origin - line.pivot)) * line.shrinkage,
        verdict.pvalue,
        verdict.tau,
        verdict.z,
        verdict.s,
        verdict.var_s,
        autocorrelation,
        n,
        verdict.n_eff,
        verdict.ties,
    )


@inline
def _has_short_seasons(seasons: Integers, n: int) -> bool:
    """Whether several seasons leave too few pairs for ranks, and yet enough to measure the noise."""
    pairs = 0
    for season in range(len(seasons) - 1):
        size = seasons[season + 1] - seasons[season]
        pairs += size * (size - 1) // 2
    return pairs < FEWEST_PAIRS and 2 < len(seasons) < n


@lean
def _slope_within_seasons(points: Points, slope: float, inflation: float) -> Estimate:
    """The slope with the classical error of a line that has a level for each season."""
    noise = spread = 0.0  # roots of sums of squares, which hypot keeps from overflowing
    for season in range(len(points.seasons) - 1):
        start, stop = points.seasons[season], points.seasons[season + 1]
        for i in range(start, stop):
            for j in range(start, i):
                noise = hypot(noise, (points.keys[i] - points.keys[j]) / np.sqrt(stop - start))
                spread = hypot(spread, (points.x[i] - points.x[j]) / np.sqrt(stop - start))
    degrees = float(len(points.x) - len(points.seasons))
    return Estimate(slope, noise / spread * np.sqrt(inflation / degrees), degrees)


@macro
def infer(
    ranked: RankedSlope, search: Search, guide: Guide, slope: float, allowance: Allowance, options: TrendOptions
) -> tuple[Verdict, float, float]:
    """The test, and the limits of the slopes that the same test would not reject."""
    counts, critical, n = search.counts, options.critical, len(search.points.x)
    decisive = decisive_inflation(allowance, textbook_z(counts))
    verdict = kendall_test(counts, n, counts.variance * decisive)
    if options.test == AR1 and _has_short_seasons(search.points.seasons, n):
        estimate = _slope_within_seasons(search.points, slope, allowance.inflation)
        z = normal_deviate(estimate)
        low, high = student_interval(estimate, critical)
        return overruled(verdict, z, two_sided_pvalue(z)), low, high
    # A steep line is significant by any test, which must not narrow its interval. A level one needs no such care.
    inflation = allowance.inflation if slope else decisive
    low, high = sen_interval(ranked, search, guide, critical * np.sqrt(counts.variance * inflation))
    curved_low, curved_high = student_interval(allowance.against_curve, critical)
    if curved_low > low or curved_high < high or (options.test == AR1 and high - low == np.inf):
        textbook_low, textbook_high = sen_interval(ranked, search, guide, critical * np.sqrt(counts.variance))
        low, high = min(max(low, curved_low), textbook_low), max(min(high, curved_high), textbook_high)
        # Where memory has pushed a rank beyond the pairs, no slope is rejected, and 0 must stay inside. The limit is
        # then the extreme pair's slope, or the textbook's widened as a standard error would be.
        least, most = extreme_slopes(search.points.x, search.points.y, search.points.seasons)
        if low == -np.inf:
            low = min(min(least, slope - (slope - textbook_low) * np.sqrt(inflation)), 0.0)
        if high == np.inf:
            high = max(max(most, slope + (textbook_high - slope) * np.sqrt(inflation)), 0.0)
    if options.allows_for_rounding:
        low, high = limits_near_zero(search.points, counts, slope, (low, high), critical * np.sqrt(verdict.var_s))
    return verdict, low, high
