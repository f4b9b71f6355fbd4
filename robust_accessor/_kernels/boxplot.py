"""Fences around the quartiles: Tukey's, and those of Hubert and Vandervieren (2008) for skewed data."""

import numpy as np

from .clipping import heaviest_tie, tie_proof_scale, write_limits
from .compile import Values, kernel, outline
from .ordered import finite_part, median_deviation, quantile
from .scale import medcouple_skew
from .selection import sorted_median

NORMAL_FENCE = 2.6979590007843268  # Tukey's, in standard deviations from the median


@outline
def _write_fences(ordered: Values, skew: float, options: Values, out: Values) -> None:
    whisker, ties, min_scale = options[0], options[1], options[2]
    q1, q3, middle = quantile(ordered, 0.25), quantile(ordered, 0.75), sorted_median(ordered)
    spread = q3 - q1
    tie, tied = heaviest_tie(ordered)
    if ties and np.isfinite(spread) and (spread == 0 or (4 * tied > len(ordered) and q1 <= tie <= q3)):
        # One value has narrowed the box, so the outer fence goes where it would be on normal data.
        finite = finite_part(ordered)
        scale = tie_proof_scale(finite, middle, median_deviation(finite, middle), 1.0)
        spread = max(spread, (NORMAL_FENCE * scale - max(q3 - middle, middle - q1)) / 1.5)
    spread = max(spread, min_scale)
    below, above = (-4 * skew, 3 * skew) if skew >= 0 else (-3 * skew, 4 * skew)
    write_limits(whisker, whisker, (q1, q3), (spread * np.exp(below), spread * np.exp(above)), out)


@outline
def _with_finite_box(ordered: Values) -> Values:
    unbounded = not np.isfinite(quantile(ordered, 0.75) - quantile(ordered, 0.25))
    return finite_part(ordered) if unbounded and len(finite_part(ordered)) else ordered


@kernel
def fences(ordered: Values, options: Values, out: Values) -> None:
    _write_fences(_with_finite_box(ordered), 0.0, options, out)


@kernel
def adjusted_fences(ordered: Values, options: Values, out: Values) -> None:
    values = _with_finite_box(ordered)
    _write_fences(values, medcouple_skew(values), options, out)
