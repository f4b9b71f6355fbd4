"""The typical value of each season, or of each day of the year, within a base period."""

from typing import NamedTuple

import numpy as np

from ..._numerics.arrays import Integers, Order, Table, Values, unsigned
from ..._numerics.compiling import kernel, lean, step
from ..._numerics.records import unpack
from ..._numerics.selection import extremes, median, sorted_median
from ..._numerics.sorting import SHORT, sort_short, sort_space
from ..._numerics.sums import add_up
from .local_line import tricube

PENTADS = 73  # stretches of five days in a year
REACH = 7  # pentads on each side of a day whose medians shape the curve there
LEAST_DETERMINANT = 1e-9  # of the moments of the distances, below which they do not settle a parabola


class ClimatologyOptions(NamedTuple):
    seasons: int  # of codes
    by_day: bool  # whether each season has a curve through the year, or one level


class Medians(NamedTuple):
    """For each pentad, of the values in it and in the two beside it."""

    levels: Values
    offsets: Values  # their mean time, in pentads from the start of this one
    counts: Values  # of its own values


@step
def _by_bin(bins: Integers, count: int) -> tuple[Integers, Integers]:
    """The rows of bin k are ``rows[edges[k] : edges[k + 1]]``. A negative bin leaves a row out."""
    edges = np.zeros(count + 2, np.int64)
    for row in range(len(bins)):
        if bins[row] >= 0:
            edges[unsigned(bins[row] + 2)] += 1
    for k in range(count):
        edges[k + 2] += edges[k + 1]
    rows = np.empty(edges[-1], np.int64)
    for row in range(len(bins)):
        if bins[row] >= 0:
            free = unsigned(bins[row] + 1)
            rows[unsigned(edges[free])] = row
            edges[free] += 1
    return rows, edges[:-1]


@lean
def _pool_pentads(values: Values, offsets: Values, edges: Integers, medians: Medians, work: Values) -> None:
    for pentad in range(PENTADS):
        size, time = 0, 0.0
        for shift in range(-1, 2):
            start, stop = edges[(pentad + shift) % PENTADS], edges[(pentad + shift) % PENTADS + 1]
            source, target = values[start:stop], work[size:]
            for i in range(len(source)):
                target[i] = source[i]
            size += stop - start
            time += add_up(offsets[start:stop]) + shift * (stop - start)
        medians.counts[pentad] = edges[pentad + 1] - edges[pentad]
        if medians.counts[pentad]:
            medians.levels[pentad], medians.offsets[pentad] = median(work[:size]), time / size


@lean
def _parabola_at(medians: Medians, knot: int) -> float:
    """At the start of a pentad, the height of a weighted parabola through the medians around it.

    Unlike a moving mean, it leaves the peaks of the cycle their height. NaN if no value lies within ten days.
    """
    m0 = m1 = m2 = m3 = m4 = y0 = y1 = y2 = near = origin = 0.0
    for shift in range(-REACH, REACH):
        pentad = (knot + shift) % PENTADS
        if medians.counts[pentad]:
            origin = origin if m0 else medians.levels[pentad]  # so that equal medians give exactly their value
            d, y = (shift + medians.offsets[pentad]) / REACH, medians.levels[pentad] - origin
            w = medians.counts[pentad] * tricube(abs(shift + 0.5) / REACH)
            m0, m1, m2, m3, m4 = m0 + w, m1 + w * d, m2 + w * d * d, m3 + w * d * d * d, m4 + w * d * d * d * d
            y0, y1, y2 = y0 + w * y, y1 + w * d * y, y2 + w * d * d * y
            near += w if -2 <= shift < 2 else 0.0
    if near == 0:
        return np.nan
    c0, c1, c2 = m2 * m4 - m3 * m3, m2 * m3 - m1 * m4, m1 * m3 - m2 * m2  # Cramer's rule
    determinant = m0 * c0 + m1 * c1 + m2 * c2
    if determinant <= LEAST_DETERMINANT * m0 * m0 * m0:
        return origin + y0 / m0
    return origin + (c0 * y0 + c1 * y1 + c2 * y2) / determinant


@step
def _annual_curve(values: Values, offsets: Values, edges: Integers, knots: Values) -> None:
    """The curve at the start of each pentad, and of the next year. It stays within the range of the values."""
    medians = Medians(np.empty(PENTADS), np.empty(PENTADS), np.empty(PENTADS))
    _pool_pentads(values, offsets, edges, medians, np.empty(edges[PENTADS] - edges[0]))
    low, high = extremes(values[edges[0] : edges[PENTADS]])
    for knot in range(PENTADS + 1):
        height = _parabola_at(medians, knot)
        knots[knot] = low if height < low else high if height > high else height


@lean
def _level(values: Values, ordered: Values, space: Order) -> float:
    """The median. The few years of a usual record are sorted faster than their middle is selected."""
    if len(values) > SHORT:
        return median(values)
    sort_short(values, ordered, space, space[SHORT:])
    return sorted_median(ordered[: len(values)])


@kernel
def climatology(data: Table, options: Values, typical: Values, _: Values) -> None:
    """For each row, the median of the base values of its season, or a smooth curve of such medians through the year.

    The rows of `data` are the values, each row's season plus the share of its year that has gone by, and 1 within the
    base. The curve runs through the medians of 15 days, one for every fifth day. It costs O(n + seasons).
    """
    seasons, by_day = unpack(ClimatologyOptions, options)
    values, phases, in_base, n = data[0], data[1], data[2], data.shape[1]
    width = PENTADS if by_day else 1
    bins = np.empty(n, np.int64)
    for row in range(n):
        is_used = in_base[row] == 1 and not np.isnan(values[row] + phases[row])
        bins[row] = int(phases[row] * width) if is_used else -1
    rows, edges = _by_bin(bins, seasons * width)
    arranged, offsets = np.empty(len(rows)), np.empty(len(rows) if by_day else 0)
    for i in range(len(rows)):
        arranged[i] = values[unsigned(rows[i])]
    for i in range(len(offsets)):
        offsets[i] = phases[unsigned(rows[i])] * width - bins[unsigned(rows[i])]
    knots = np.full((seasons, width + 1), np.nan)
    ordered, space = np.empty(SHORT), np.empty(SHORT + sort_space(SHORT), np.uint32)
    for season in range(seasons):
        start, stop = edges[season * width], edges[(season + 1) * width]
        if stop > start and by_day:
            _annual_curve(arranged, offsets, edges[season * width :], knots[season])
        elif stop > start:
            knots[season, 0] = _level(arranged[start:stop], ordered, space)
    for row in range(n):
        if np.isnan(phases[row]):
            continue
        season = int(phases[row])
        if by_day:
            place = (phases[row] - season) * width
            knot = int(place)
            typical[row] = knots[season, knot] + (place - knot) * (knots[season, knot + 1] - knots[season, knot])
        else:
            typical[row] = knots[unsigned(season), 0]
