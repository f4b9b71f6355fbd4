"""Descriptions of the parameters that many verbs share."""

import inspect
from collections.abc import Callable
from typing import Any

PARAMETERS = {
    "dim": """name or list of names, optional
    For xarray: the dimensions to work along. All of them by default; the time dimension where order matters.""",
    "columns": """name or list of names, optional
    The columns of a DataFrame, or variables of a Dataset, to work on. All numeric ones by default.""",
    "axis": """{0, 1}
    For a DataFrame: 1 works along each row.""",
    "weights": """name, Series, DataArray or array, optional
    Non-negative weights, aligned by label. Only their ratios matter.""",
    "x": """name, optional
    The column, index level or coordinate that holds the time. The index or dimension by default.""",
    "min_scale": """float
    A floor for the scale, in the units of the data: an instrument's resolution, say.""",
    "y": """name or formula
    The response column, or a formula such as ``"y ~ x1 + C(site)"``.""",
    "intercept": """bool
    Whether to fit a constant term.""",
    "per": """str or Timedelta, optional
    The unit of time for slopes: "second", "minute", "hour", "day", "week", "year" (the default),
    "decade", "century" or a duration.""",
    "cutoff": """float
    Rows whose residual exceeds this many scales are the ``outliers``.""",
    "seed": """int
    Seeds the random choices. The same seed gives the same bits on the same kind of processor.""",
}
MEASUREMENTS = {
    "columns": """name or list of names, optional
    The columns of a DataFrame, or variables of a Dataset, to work on. By default all numeric ones but the
    labels: 0/1 columns, integer codes, row counters, and whole numbers named as an id or a part of a date."""
}


def documented[F: Callable[..., Any]](*tables: dict[str, str]) -> Callable[[F], F]:
    """Put the shared parameters that a verb takes, and does not describe itself, in place of "{shared}"."""

    def complete(verb: F) -> F:
        text = inspect.cleandoc(verb.__doc__ or "")
        known = PARAMETERS | {name: entry for table in tables for name, entry in table.items()}
        names = [name for name in inspect.signature(verb).parameters if name in known and f"\n{name} :" not in text]
        verb.__doc__ = text.replace("{shared}", "\n".join(f"{name} : {known[name]}" for name in names))
        return verb

    return complete
