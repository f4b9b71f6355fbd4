"""The several numbers that one verb gives for one Series."""

from typing import Any

import pandas as pd

LARGEST_WHOLE = 1e15  # beyond this, a float has no digits to spare for the units


def _readable(number: float) -> str:
    if abs(number) < LARGEST_WHOLE and number == round(number):
        return f"{number:.0f}"
    # Large values keep every digit before the point, so that 1234567.8 does not turn into 1.23457e+06.
    return f"{number:.1f}" if 1e5 <= abs(number) < LARGEST_WHOLE else f"{number:.6g}"


class RecordSeries(pd.Series):
    """A Series that prints each number in a form of its own.

    pandas chooses one form for a whole column, which suits a count or a tiny p-value, but not both.
    """

    @property
    def _constructor(self) -> type[RecordSeries]:
        return RecordSeries

    def to_string(self, *arguments: Any, **options: Any) -> Any:
        """As in pandas, whose ``display.float_format`` still takes precedence."""
        if len(arguments) < 3:  # the third argument is the format
            options.setdefault("float_format", pd.get_option("display.float_format") or _readable)
        return super().to_string(*arguments, **options)
