"""The warnings of comparisons that have values, and yet no test."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
lazy from scipy.special import fdtrc

from .._engine.statistic import Array
from .._settings.caller import Watch
from .._settings.checks import listing
from .kernels.records import TRIMMED_AWAY, Anova


@dataclass
class NoSpread(Watch):
    """Finds differences whose samples have lost all their spread to the trimming."""

    is_found: bool = False

    def finish(self, out: Array) -> None:
        if (out[..., TRIMMED_AWAY] == 1).any():
            self.is_found = True
            self.warn_if_late()

    def message(self) -> str | None:
        if not self.is_found:
            return None
        return (
            "trimming has left almost no spread, as with mostly zeros or pairs that move alike, so difference gives no "
            "test or a weak one; "
            'share=0 compares the means, and method="hodges_lehmann" the ranks'
        )


@dataclass
class FTest(Watch):
    """Completes the records of an analysis of variance, and notes whether some have no test."""

    single_rows: list[Hashable]  # the groups that have one row
    is_found: bool = False

    def finish(self, out: Array) -> None:
        record = Anova(*np.moveaxis(out[..., : len(Anova._fields)], -1, 0))
        out[..., Anova._fields.index("pvalue")] = fdtrc(record.df1, record.df2, record.statistic)
        if (np.isnan(record.statistic) & (out[..., -1] > 0)).any():
            self.is_found = True
            self.warn_if_late()

    def message(self) -> str | None:
        if not self.is_found:
            return None
        example = f" ({listing(self.single_rows, 5)}: one row)" if self.single_rows else ""
        return (
            f"anova gives NaN where there is only one group, or groups have no spread once trimmed{example}; "
            "leave such groups out, pass share=0, or compare the others with difference"
        )
