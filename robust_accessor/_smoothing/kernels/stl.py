"""STL, the seasonal-trend decomposition by local lines, on a regular grid of time that may have gaps."""

from typing import Annotated, NamedTuple

import numpy as np

from ..._engine.statistic import Difference, Level
from ..._numerics.arrays import Integers, Table, Values, unsigned
from ..._numerics.compiling import kernel, lean, step
from ..._numerics.least_squares import copy
from ..._numerics.records import unpack
from ..._numerics.selection import median, select
from ..._numerics.sorting import run_end
from ..._numerics.sums import add_up
from .local_line import SCALES_TO_REJECT, bisquare, median_distance, take_out_median
from .loess import MARGIN, Loess, extrapolate, plan_loess, smooth, weigh

FEWEST_CYCLES = 2
# The bulk leaves out a TAIL on each side. A gross error lies GROSS of its ranges beyond it, and has CAPTURED the fit if
# that moves by this share of the range once the error is left out.
TAIL, GROSS, CAPTURED = 0.15, 8.0, 0.5
ROBUST_PASSES, PLAIN_PASSES = 2, 5  # of the inner loop


class StlOptions(NamedTuple):
    period: int  # 0 if there is none
    seasonal: int
    trend: int
    iterations: int


class Components(NamedTuple):
    trend: Level
    seasonal: Difference
    resid: Difference
    weights: Annotated[float, "1"]


class Cycles(NamedTuple):
    """The values arranged by their phase in the cycle: all Januaries, then all Februaries, and so on."""

    period: int
    order: Integers  # of the values
    edges: Integers  # of the phases that have values
    steps: Integers  # the place of each on the grid, which here begins one period early
    loess: Loess
    values: Values
    robustness: Values
    fitted: Values


@step
def _arrange_cycles(steps: Integers, period: int, span: int) -> Cycles:
    n = len(steps)
    free = np.zeros(period + 1, np.int64)
    for i in range(n):
        free[steps[i] % period + 1] += 1
    edges, phases = np.zeros(period + 1, np.int64), 0
    for phase in range(period):
        phases += 1 if free[phase + 1] else 0
        free[phase + 1] += free[phase]
        edges[phases] = free[phase + 1]
    order, shifted, cycles = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n)
    for i in range(n):
        cycle, phase = divmod(steps[i], period)
        place = free[phase]
        order[place], shifted[place], cycles[place] = i, steps[i] + period, cycle
        free[phase] += 1
    edges = edges[: phases + 1]
    return Cycles(period, order, edges, shifted, plan_loess(cycles, edges, span), np.empty(n), np.ones(n), np.empty(n))


@lean
def _bridge(values: Values, first: int, stride: int) -> None:
    """Fill the NaN among ``values[first::stride]``: by straight lines within, and by the nearest value at the ends."""
    known = -1
    for i in range(first, len(values), stride):
        if np.isnan(values[i]):
            continue
        if known < 0:
            for gap in range(first, i, stride):
                values[gap] = values[i]
        elif i > known + stride:
            slope = (values[i] - values[known]) / (i - known)
            for gap in range(known + stride, i, stride):
                values[gap] = values[known] + slope * (gap - known)
        known = i
    if known >= 0:
        for gap in range(known + stride, len(values), stride):
            values[gap] = values[known]


@lean
def _smooth_cycles(cycles: Cycles, y: Values, trend: Values, extended: Values) -> None:
    """Smooth the detrended values of each phase, onto a grid that is one period longer at each end."""
    period, order, edges, steps, loess, values, robustness, fitted = cycles
    has_gaps = len(y) + 2 * period < len(extended)
    for i in range(len(y)):
        values[i] = y[unsigned(order[i])] - trend[unsigned(order[i])]
    smooth(loess, values, robustness, fitted)
    if has_gaps:
        for i in range(len(extended)):
            extended[i] = np.nan
    for i in range(len(y)):
        extended[unsigned(steps[i])] = fitted[i]
    for phase in range(len(edges) - 1):
        first, last = edges[phase], edges[phase + 1] - 1
        extended[steps[first] - period] = extrapolate(loess, values, robustness, fitted, first, -1)
        extended[steps[last] + period] = extrapolate(loess, values, robustness, fitted, last, 1)
    if has_gaps:
        for phase in range(period):
            _bridge(extended, phase, period)
        _bridge(extended, 0, 1)  # phases without any value


@lean
def _moving_mean(values: Values, width: int, means: Values) -> None:
    total, share = add_up(values[:width]), 1 / width
    means[0] = total * share
    entering, following = values[width:], means[1:]
    for i in range(len(entering)):
        total += entering[i] - values[i]
        following[i] = total * share


@lean
def _take_out_level(
    extended: Values, period: int, low_pass: Loess, ones: Values, work: Table, seasonal: Values
) -> None:
    """The smoothed cycles less their slow part, which is found by three moving means and local lines."""
    length = len(seasonal)
    _moving_mean(extended, period, work[0])
    _moving_mean(work[0, : length + period + 1], period, work[1])
    _moving_mean(work[1, : length + 2], 3, work[0])
    smooth(low_pass, work[0, :length], ones, seasonal)
    within = extended[period:]
    for i in range(length):
        seasonal[i] = within[i] - seasonal[i]


@lean
def _reweigh(adjusted: Values, trend: Values, least_limit: float, robustness: Values) -> None:
    limit = max(SCALES_TO_REJECT * median_distance(adjusted, trend, robustness), least_limit)
    for i in range(len(trend)):
        distance = abs(adjusted[i] - trend[i])
        weight = bisquare(distance / limit) if distance <= (1 - MARGIN) * limit else 0.0
        robustness[i] = 1.0 if distance <= MARGIN * limit or limit == 0 else weight


@step
def _plan_whole(steps: Integers, span: int) -> Loess:
    places, edges = np.empty(len(steps)), np.zeros(2, np.int64)
    for i in range(len(steps)):
        places[i] = steps[i]
    edges[1] = len(steps)
    return plan_loess(places, edges, span)


@step
def _decompose(steps: Integers, y: Values, options: StlOptions) -> tuple[Values, Values, Values]:
    """The trend, the seasonal part and the weights on the whole grid, from the values at rising `steps` from 0."""
    n, length, period = len(y), steps[-1] + 1, options.period
    cycles, along_time = _arrange_cycles(steps, period, options.seasonal), _plan_whole(steps, options.trend)
    low_pass, ones = _plan_whole(np.arange(length), period + 1 + period % 2), np.ones(length)
    extended, work = np.empty(length + 2 * period), np.empty((2, length + 2 * period))
    trend, seasonal, adjusted, robustness = np.zeros(n), np.empty(length), np.empty(n), np.ones(n)
    centre, least_limit = take_out_median(y, adjusted)
    weigh(low_pass, ones)
    for iteration in range(options.iterations + 1):
        if iteration:
            _reweigh(adjusted, trend, least_limit, robustness)
            for i in range(n):
                cycles.robustness[i] = robustness[unsigned(cycles.order[i])]
        weigh(cycles.loess, cycles.robustness)
        weigh(along_time, robustness)
        for _ in range(ROBUST_PASSES if options.iterations else PLAIN_PASSES):
            _smooth_cycles(cycles, y, trend, extended)
            _take_out_level(extended, period, low_pass, ones, work, seasonal)
            for i in range(n):
                adjusted[i] = y[i] - seasonal[unsigned(steps[i])]
            smooth(along_time, adjusted, robustness, trend)
    full_trend, weights = np.full(length, np.nan), np.zeros(length)
    for i in range(n):
        full_trend[steps[i]], weights[steps[i]] = trend[i] + centre, robustness[i]
    _bridge(full_trend, 0, 1)
    return full_trend, seasonal, weights


@step
def _one_for_each_step(values: Values, places: Values) -> tuple[Integers, Values]:
    """The steps that hold values, and the median of each. Places that are NaN come last."""
    steps, medians, shared = np.empty(len(values), np.int64), np.empty(len(values)), np.empty(len(values))
    start = count = 0
    while start < len(values) and not np.isnan(places[start]):
        stop, size = run_end(places, start), 0
        for row in range(start, stop):
            shared[size] = values[row]
            size += 0 if np.isnan(values[row]) else 1
        if size:
            steps[count], medians[count] = int(places[start]), median(shared[:size]) if size > 1 else shared[0]
            count += 1
        start = stop
    return steps[:count], medians[:count]


@step
def _is_long_enough(steps: Integers, period: int) -> bool:
    return period > 0 and len(steps) > FEWEST_CYCLES and steps[-1] - steps[0] + 1 >= FEWEST_CYCLES * period


@step
def _without_gross_errors(y: Values) -> tuple[Integers, float]:
    """The rows that lie anywhere near the bulk of the values, and the range of that bulk."""
    scratch, tail = y.copy(), int(TAIL * len(y))
    low, high = select(scratch, tail), select(scratch, len(y) - 1 - tail)
    reach = GROSS * (high - low) if high > low else np.inf
    rows, count = np.empty(len(y), np.int64), 0
    for i in range(len(y)):
        rows[count] = i
        count += int(low - reach <= y[i] <= high + reach)
    return rows[:count], high - low


@step
def _fill_components(
    values: Values, places: Values, steps: Integers, y: Values, options: StlOptions, out: Values
) -> None:
    """Decompose y at its steps, and give each row the components of its place."""
    n, period, first, last = len(values), options.period, steps[0], steps[-1] - steps[0]
    from_zero = np.empty(len(steps), np.int64)
    for i in range(len(steps)):
        from_zero[i] = steps[i] - first
    trend, seasonal, weights = _decompose(from_zero, y.copy(), options)
    for row in range(n):
        if np.isnan(places[row]):
            break
        place = int(places[row]) - first
        nearest = min(max(place, 0), last)
        in_cycle = place % period if place < 0 else last - (last - place) % period if place > last else place
        out[row], out[n + row] = trend[nearest], seasonal[in_cycle]
        out[2 * n + row] = values[row] - trend[nearest] - seasonal[in_cycle]
        out[3 * n + row] = 0.0 if np.isnan(values[row]) or place != nearest else weights[nearest]


@kernel
def stl(data: Table, options: Values, out: Values, _: Values) -> None:
    """The `Components` of values (row 0) at sorted, whole-numbered steps of time (row 1).

    The method is that of Cleveland, Cleveland, McRae and Terpenning (1990). Each local line takes the nearest values
    that are present, and the components cross a gap in straight lines. Beyond the first and last value, the trend
    stays level and the nearest cycle repeats. It costs O(steps * trend window) for each iteration.
    """
    settings = unpack(StlOptions, options)
    values, places, period, n = data[0], data[1], settings.period, data.shape[1]
    steps, y = _one_for_each_step(values, places)
    if not _is_long_enough(steps, period):
        return
    rows, spread = _without_gross_errors(y)
    _fill_components(values, places, steps, y, settings, out)
    if settings.iterations and len(rows) < len(y) and _is_long_enough(steps[rows], period):
        # The first pass has no weights. It smears an error code so widely that later ones may never recover.
        second, largest = out.copy(), 0.0
        _fill_components(values, places, steps[rows], y[rows], settings, second)
        for i in range(2 * n):
            largest = max(largest, abs(second[i] - out[i]))
        if largest > CAPTURED * spread:
            copy(second, out)
