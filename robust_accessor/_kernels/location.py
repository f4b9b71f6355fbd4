"""Estimators of location. Each takes sorted values."""

import numpy as np

from .compile import Values, kernel, shared
from .ordered import mean, median_deviation
from .pairwise import walsh_median
from .selection import midpoint, sorted_median


@shared
def untrimmed(n: int, low_share: float, high_share: float) -> tuple[int, int]:
    """The range of ranks that trimming keeps."""
    start = int(low_share * n)
    return start, max(n - int(high_share * n), start + 1)


@kernel
def median(ordered: Values, options: Values, out: Values) -> None:
    out[0] = sorted_median(ordered)


@kernel
def trimmed_mean(ordered: Values, options: Values, out: Values) -> None:
    start, stop = untrimmed(len(ordered), options[0], options[1])
    out[0] = mean(ordered[start:stop])


@kernel
def winsorized_mean(ordered: Values, options: Values, out: Values) -> None:
    n = len(ordered)
    start, stop = untrimmed(len(ordered), options[0], options[1])
    out[0] = center = mean(ordered[start:stop])
    if np.isfinite(center):
        out[0] += start / n * (ordered[start] - center) + (n - stop) / n * (ordered[stop - 1] - center)


@kernel
def winsor_limits(ordered: Values, options: Values, out: Values) -> None:
    start, stop = untrimmed(len(ordered), options[0], options[1])
    out[0], out[1] = ordered[start], ordered[stop - 1]


@kernel
def huber_location(ordered: Values, options: Values, out: Values) -> None:
    out[0] = center = sorted_median(ordered)
    reach = options[0] * 1.4826 * median_deviation(ordered, center)
    if not 0 < reach < np.inf:
        return
    # The estimating equation is piecewise linear, so Newton's method ends on the root.
    shift, low, high = 0.0, -1.0, 1.0
    for _ in range(100):
        pull, inside = 0.0, 0
        for i in range(len(ordered)):
            u = (ordered[i] - center) / reach - shift
            pull += min(max(u, -1.0), 1.0)
            inside += abs(u) < 1
        if abs(pull) <= 1e-9 * inside:  # the last step is exact, and another would chase rounding
            shift += pull / max(inside, 1)
            break
        low, high = (shift, high) if pull > 0 else (low, shift)
        shift += pull / inside
        if not low < shift < high:
            shift = (low + high) / 2
    out[0] = center + shift * reach


@kernel
def biweight_location(ordered: Values, options: Values, out: Values) -> None:
    out[0] = center = sorted_median(ordered)
    reach = options[0] * median_deviation(ordered, center)
    pull = total = 0.0
    for i in range(len(ordered)):
        u = (ordered[i] - center) / reach
        if abs(u) < 1:
            weight = (1 - u * u) ** 2
            pull += weight * u
            total += weight
    if total > 0 and reach < np.inf:
        out[0] += reach * pull / total


@kernel
def hodges_lehmann(ordered: Values, options: Values, out: Values) -> None:
    out[0] = walsh_median(ordered)


@kernel
def shorth(ordered: Values, options: Values, out: Values) -> None:
    half = len(ordered) // 2
    shortest, best = np.inf, (len(ordered) - half) // 2
    for i in range(len(ordered) - half):
        if ordered[i + half] - ordered[i] < shortest:
            shortest, best = ordered[i + half] - ordered[i], i
    # Halves that differ by rounding alone count as equally short, and their midpoints are averaged.
    center = midpoint(ordered[best], ordered[best + half])
    limit, shift, count = shortest + 1e-15 * (shortest + abs(center)), 0.0, 0
    for i in range(len(ordered) - half):
        if ordered[i + half] - ordered[i] <= limit < np.inf:
            shift += midpoint(ordered[i], ordered[i + half]) - center
            count += 1
    out[0] = center + shift / max(count, 1)
