"""A second sample, given the columns and the groups of the first."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..._settings.checks import listing
from .matching import as_pandas
from .partition import Partition, column_or_level


def as_sample(other: Any, source: pd.Series | pd.DataFrame) -> tuple[Any, Any]:
    """The values that `other` stands for, and the object that holds their stamps and keys."""
    if isinstance(other, Hashable):
        return column_or_level(source, other, "column"), source
    other = as_pandas(other, "the second sample")
    if not isinstance(other, pd.Series | pd.DataFrame):
        if np.ndim(other) != 1:
            raise ValueError(f"a second sample without labels must be one series, not of shape {np.shape(other)}")
        other = pd.Series(other)
    return other, other


def in_groups_of(first: Partition | None, own: Partition | None, source: Any) -> Partition | None:
    """The groups of the second sample, numbered like those of the first. It is divided likewise if it has none."""
    if first is None:
        if own is not None:
            raise ValueError("the second sample is in groups, but the first is not; group both or neither")
        return None
    if first.segments.windows or (own and own.segments.windows):
        raise ValueError("two samples can be compared whole or in groups, but not in moving windows")
    if own is None:
        try:
            own = first.again(source) if first.again else None
        except KeyError, ValueError, TypeError:
            own = None
    if own is None:
        raise ValueError(
            "the second sample lacks the keys of the groups; pass its own groups, other.robust.groupby(...)"
        )
    if own.index.equals(first.index):
        return own
    numbers = first.index.get_indexer(own.index) if first.index.nlevels == own.index.nlevels else np.full(1, -1)
    if len(first.index) and (numbers < 0).all():
        raise ValueError(
            f"the two samples share no group: the first has {listing(first.index, 3)}, and the second "
            f"{listing(own.index, 3) or 'none'}; pass its own groups, other.robust.groupby(...)"
        )
    return replace(own, segments=own.segments.renumbered(numbers, len(first.index), len(source)), index=first.index)
