"""The windows of the Hampel filter, and the floor that each series sets for their scale."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .._engine import run
from .._engine.blocks import LARGEST
from .._engine.segments import Segments
from .._engine.statistic import Array, Field, Rule, Statistic
from .._engine.thinning import thinned
from .._interface.view import View
from .._time.stamps import Stamps
from .._time.windows import Window, windows
from . import rules
from .kernels.hampel import FLOOR, despike, scale_floor, window_limits
from .kernels.records import WITH_MEDIAN, ClipOptions, WindowOptions
from .limits import LIMITS

SAMPLE, RUN = 4096, 128  # a longer series shows its steps in runs of neighbours from all over it


def _is_free_of_ties(values: Array, order: Array | None) -> bool:
    """Whether no value repeats one of the two before it. Across a gap that is left for the kernel to find out."""
    ordered = values if order is None else values[..., order]
    return not (np.isnan(ordered).any() or any((ordered[..., lag:] == ordered[..., :-lag]).any() for lag in (1, 2)))


def _floor_of_rows(options: ClipOptions, values: Array, groups: Segments) -> Array | None:
    """For each value, the floor of its series and group. None if no series has one."""
    is_quick_to_scan = (values.shape[-1] if groups.order is None else values.size) <= LARGEST
    if is_quick_to_scan and _is_free_of_ties(values, groups.order):
        return None
    statistic = Statistic(scale_floor, (Field("floor"),), options, "series")
    (floors,) = run.reduce(statistic, values, thinned(groups, SAMPLE, RUN))
    if not (floors > 0).any():
        return None
    if len(groups) == 1:
        return np.broadcast_to(floors, values.shape)
    return floors.take(groups.codes(values.shape[-1]), axis=-1, mode="clip")  # rows without a group have no window


def _apply_with_floor(
    rule: Rule,
    options: WindowOptions,
    groups: Segments,
    statistic: Statistic,
    values: Array,
    around: Segments,
    _: Sequence[Array],
    core: int,
) -> Array:
    floors = _floor_of_rows(options.clipping, values, groups)
    if floors is None:
        return run.transform(rule, statistic, values, around, (), core)
    floored = replace(statistic, options=options._replace(has_floor=True), width=FLOOR + 1)
    return run.transform(rule, floored, values, around, [floors], core)


def _in_order_of_dates(view: View) -> Segments:
    """The groups, sorted if their times are out of order. Times that repeat belong to several series, and stay."""
    groups = view.segments
    labels = view.clock()
    if labels is None or labels.is_monotonic_increasing or labels.is_monotonic_decreasing or labels.hasnans:
        return groups
    positions = Stamps(labels).positions
    in_order = groups.sorted_by(positions)
    repeats = np.flatnonzero(np.diff(positions[in_order.rows(len(positions))[: in_order.end]]) == 0) + 1
    return in_order if np.isin(repeats, in_order.starts).all() else groups


def plan_hampel(
    view: View, rule: Rule, window: Window, x: Hashable, options: ClipOptions, replacement: int = WITH_MEDIAN
) -> tuple[Rule, Statistic, Segments]:
    """The rule, statistic and windows that give what `rule` asks for."""
    closed = None if isinstance(window, int | np.integer) else "both"
    groups = view.segments
    if x is not None:
        stamps = Stamps(view.time(x))
        if not stamps.present.all():
            raise ValueError(f"{stamps.name!r} has missing stamps, whose rows have no neighbours; drop those rows")
        groups = groups.sorted_by(stamps.positions)
    elif closed is None:
        groups = _in_order_of_dates(view)
    around = windows(groups, window, lambda: view.time(x), center=True, min_periods=1, closed=closed)

    in_windows = WindowOptions(options._replace(tie_rule=False), replacement)  # the floor takes the rule's place
    if rule.gives in ("cleaned", "flags"):
        rule = rules.FLAG_SPIKES if rule.gives == "flags" else rules.DESPIKE
        statistic = Statistic(despike, (Field("despiked"),), in_windows, sees="own value")
    else:
        statistic = Statistic(window_limits, LIMITS, in_windows, sees="own value")
    if options.tie_rule:
        in_time = groups if around.order is groups.order else replace(groups, order=around.order)
        rule = replace(rule, procedure=partial(_apply_with_floor, rule, in_windows, in_time))
    return rule, statistic, around
