"""A refusal of groups and bins that would fill the memory before any statistic is taken."""

from typing import Any

import pandas as pd

from .._time.stamps import Stamps

MAX_GROUPS = 5 * 10**7  # a year of seconds is 3.2e7
MAX_CALENDAR_BINS = 10**7  # in a model calendar each label is a Python object; 1000 years of hours are 8.8e6


def count_bins(time: pd.Index, rule: Any) -> float:
    """About how many bins cover the stamps. Rules of the calendar, such as months, give few, and count as none."""
    try:
        length = pd.tseries.frequencies.to_offset(rule.as_timedelta() if hasattr(rule, "as_timedelta") else rule).nanos
    except TypeError, ValueError:  # also for rules that only the host can read, or explain
        return 0
    present = time.dropna()
    if length <= 0 or len(present) == 0:
        return 0
    (first, last), per_second = Stamps(pd.Index([present.min(), present.max()])).ticks
    return (int(last) - int(first)) / per_second * 1e9 / length


def check_bin_count(count: float, rule: Any, time: pd.Index) -> None:
    limit = MAX_CALENDAR_BINS if time.dtype == object else MAX_GROUPS
    if count > limit:
        raise ValueError(
            f"the frequency {rule!r} would make {count:,.0f} bins, and the limit is {limit:,}; choose a longer one, "
            "or group by the rounded times, which leaves out the empty bins"
        )


def check_bins(time: pd.Index, rule: Any) -> None:
    check_bin_count(count_bins(time, rule), rule, time)


def check_group_count(count: int) -> None:
    if count > MAX_GROUPS:
        raise ValueError(f"the keys have {count:,} combinations, and the limit is {MAX_GROUPS:,} groups")
