"""Windows by count or by duration, with the bounds that pandas gives them."""

from collections.abc import Callable
from numbers import Real

import numpy as np
import pandas as pd

from .._engine.segments import Segments
from .._engine.statistic import Array
from .._settings.checks import choice, flag, whole_number
from .stamps import Duration, Stamps

type Window = int | str | Duration | pd.offsets.BaseOffset
NANOSECONDS = 10**9


def nanoseconds(window: Window) -> int:
    try:
        length = pd.tseries.frequencies.to_offset(
            window if isinstance(window, str | pd.offsets.BaseOffset) else pd.Timedelta(window)
        ).nanos
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f"window must be a count or a fixed duration such as '6h', not {window!r}") from error
    if length <= 0:
        raise ValueError(f"window must be a positive duration, not {window!r}")
    return int(length)


def _along_the_rows(ticks: Array, groups: Segments) -> Array:
    """The ticks, negated in each group whose time runs backwards: there too, pandas looks back along the rows."""
    arranged = ticks if groups.order is None else ticks[groups.order]
    filled = groups.sizes > 0
    firsts, lasts = groups.starts[filled], groups.stops[filled] - 1
    ends_earlier = arranged[firsts] > arranged[lasts]
    if not ends_earlier.any():
        return ticks
    rises_before = np.append(0, np.cumsum(arranged[1:] > arranged[:-1]))
    runs_backwards = ends_earlier & (rises_before[firsts] == rises_before[lasts])
    rows = groups.rows(len(ticks))[: groups.end][np.repeat(runs_backwards, groups.sizes[filled])]
    ticks = ticks.copy()
    ticks[rows] *= -1
    return ticks


def windows(
    groups: Segments,
    window: Window,
    time: Callable[[], pd.Index],
    *,
    center: bool,
    min_periods: int | None,
    closed: str | None = None,
) -> Segments:
    """A window for each row of each group. Rows are put in order of time if the window is a duration."""
    closed = choice("closed", closed, (None, "right", "left", "both", "neither")) or "right"
    with_first, with_last, center = (closed in ("left", "both"), closed in ("right", "both"), flag("center", center))
    if isinstance(window, Real):
        count = whole_number("window", window)
        needed = count if min_periods is None else whole_number("min_periods", min_periods, 0, count)
        after = (count - 1) // 2 if center else 0
        return groups.count_windows(count - after - 1 + with_first, after - 1 + with_last, needed)

    length, stamps = nanoseconds(window), Stamps(time())
    if stamps.kind == "numbers":
        raise ValueError(f"the window {window!r} is a duration, but the axis holds plain numbers; name the dates")
    if not stamps.present.all():
        raise ValueError(f"the window {window!r} is a duration, but some stamps are missing; drop those rows")
    ticks, rate = stamps.ticks
    ticks = _along_the_rows(ticks, groups)
    whole, left_over = divmod(length * rate, NANOSECONDS * (2 if center else 1))
    before, after = (whole - (not included and not left_over) for included in (with_first, with_last))
    needed = 1 if min_periods is None else whole_number("min_periods", min_periods, 0)
    ahead = after if center else None if with_last else -1
    return groups.sorted_by(ticks).duration_windows(ticks, before, ahead, needed)
