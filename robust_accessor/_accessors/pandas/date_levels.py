"""Dates that an index holds in parts, as a `groupby` by year and month leaves them."""

import pandas as pd

PARTS = ("year", "month", "day", "hour")


def dates_of_levels(axis: pd.MultiIndex) -> pd.Index | None:
    """None unless the index has a year and a month. Finer parts count as far as they follow without a gap."""
    places = {str(name).lower(): place for place, name in enumerate(axis.names)}
    parts = {}
    for part in PARTS:
        if part not in places:
            break
        parts[part] = axis.get_level_values(places[part])
    if len(parts) < 2:
        return None
    try:
        dates = pd.to_datetime(pd.DataFrame({"day": 1, **parts}))
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"the index levels {list(parts)} do not spell dates; set real dates as the index, or name one level with x="
        ) from error
    return pd.Index(dates)
