"""The warning for series that are mostly zero, such as daily rain."""

from dataclasses import dataclass

import numpy as np

from .._engine.statistic import Array, field_itself
from .._settings.caller import Watch

ROUNDING = 1e-12  # of the components, whose sum gives back a zero only so closely


@dataclass
class DrySeries(Watch):
    """Watches the blocks of a smooth, which is robust if it has iterations."""

    iterations: int
    is_found: bool = False

    def _look(self, is_zero: Array, is_present: Array) -> None:
        zeros, present = np.count_nonzero(is_zero, axis=-1), np.count_nonzero(is_present, axis=-1)
        if np.any((2 * zeros > present) & (zeros < present)):
            self.is_found = True
            self.warn_if_late()

    def pass_smooth(self, values: Array, smooth: Array) -> Array:
        """As the function of a rule."""
        if (is_zero := values == 0).any():
            self._look(is_zero, ~np.isnan(values))
        return field_itself(values, smooth)

    def pass_components(self, out: Array) -> None:
        """As the `finish` of a decomposition."""
        fitted, resid = out[..., 0] + out[..., 1], out[..., 2]
        self._look(np.abs(fitted + resid) <= ROUNDING * (np.abs(out[..., 0]) + np.abs(resid)), ~np.isnan(resid))

    def message(self) -> str | None:
        if not (self.is_found and self.iterations):
            return None
        return (
            "most values of a series are 0, so the robust smooth stays near 0 and takes the others as outliers; "
            "iterations=0 follows the mean, or sum the values over longer steps first"
        )
