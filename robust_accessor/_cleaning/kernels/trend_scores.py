"""Sigma clipping of the distances from a robust trend and the seasons."""

from ..._numerics.arrays import Table, Values, boolean
from ..._numerics.compiling import kernel, step
from ..._numerics.records import unpack, width
from ..._numerics.selection import sorted_median
from ..._numerics.sorting import count_up_to, sorted_with_order
from ..._summaries.kernels.ordered import median_deviation
from ..._trend.kernels.records import TrendOptions
from ..._trend.kernels.residuals import ordered_anomalies
from ..._trend.kernels.sen import trend_scratch
from .clipping import clip, limits_around
from .records import TrendScoring
from .ties import tie_proof_scale

RESTING = 0.25  # of the values
OWN_OPTIONS = width(TrendScoring)  # those of the trend follow


@step
def _scale_of_resting_values(values: Values) -> float:
    """The tie rule's scale, if the series often rests at its lowest value, as rain does; else 0.

    The line breaks those ties, and would leave the dry days' distances a scale of almost nothing.
    """
    repeats = 0
    for i in range(1, len(values)):
        repeats += int(values[i] == values[i - 1])
    if repeats < RESTING * RESTING * len(values):
        return 0.0
    ordered = sorted_with_order(values)[0]
    if count_up_to(ordered, ordered[0]) < RESTING * len(values):
        return 0.0
    middle = sorted_median(ordered)
    return tie_proof_scale(ordered, middle, median_deviation(ordered, middle), 1.0, boolean(False))[0]


@kernel(scratch=trend_scratch)
def trend_scores(data: Table, options: Values, out: Values, work: Values) -> None:
    """Each value's distance from Sen's line and its season, in scales of all such distances. O(n log n)."""
    scoring = unpack(TrendScoring, options)
    ordered = ordered_anomalies(data, unpack(TrendOptions, options[OWN_OPTIONS:]), out, work)
    if len(ordered) == 0:
        return
    limits = clip(ordered, scoring.clipping)[0]
    floor = _scale_of_resting_values(data[0]) if scoring.clipping.tie_rule else 0.0
    if floor > limits.lower_scale:
        limits = limits_around((limits.lower_center, limits.upper_center), (floor, floor), scoring.clipping)
    values, limit = data[0], limits.high if scoring.is_high else limits.low
    for i in range(len(out)):
        if scoring.gives_limit:
            out[i] = values[i] - out[i] + limit
        elif out[i] == limits.lower_center:  # also where the scale is 0
            out[i] = 0.0
        else:
            out[i] = (out[i] - limits.lower_center) / limits.lower_scale
