"""Values that are known only to lie below a limit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from .._engine import run
from .._engine.segments import Segments
from .._engine.statistic import Array, Statistic, fields_of
from .._interface.docstrings import documented
from .._interface.view import Axis, Columns, Dims, Verbs
from .._settings.checks import choice
from .kernels.estimates import CensoredStats, kaplan_meier, order_regression

FEWEST_BLANKS = 3  # fewer may be lost samples
METHODS = {"km": (kaplan_meier, 3), "ros": (order_regression, 15)}  # each with its cost


def _with_checked_flags(
    statistic: Statistic,
    for_all: bool | None,
    values: Array,
    segments: Segments,
    covariates: Sequence[Array],
    core: int,
) -> list[Array]:
    """Flags are checked here, where lazy ones have their values."""
    flags = covariates[0] if for_all is None else np.broadcast_to(for_all, values.shape)
    if flags.dtype != bool and (others := (flags != 0) & (flags != 1) & ~np.isnan(flags)).any():
        raise ValueError(
            f"censored must be True where a value is only an upper limit and False elsewhere, not {flags[others][0]:g}"
        )
    if (is_blank := values != values).any() and not is_blank.all():
        is_flagged = np.broadcast_to(flags == 1, values.shape)
        if np.count_nonzero(is_flagged) >= FEWEST_BLANKS and is_blank[is_flagged].all():
            raise ValueError(
                "every censored row has a missing value, and would be left out; put its detection limit there"
            )
    return run.reduce(statistic, values, segments, [flags], core)


class Censored[Record](Verbs):
    @documented()
    def censored_stats(
        self,
        censored: Any = "censored",
        method: Literal["km", "ros"] = "km",
        *,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
    ) -> Record:
        """The mean, median and standard deviation of values of which some lie below a detection limit.

        Both methods allow for several limits, and give the ordinary statistics if nothing is censored.
        Helsel (2012) describes them.

        Parameters
        ----------
        censored : name, Series, DataFrame, DataArray, array or bool
            True where the value is only an upper limit. A DataFrame or Dataset holds the flags of each column
            under its name. Values whose flag is missing are left out.
        method : {"km", "ros"}
            Kaplan-Meier assumes no distribution. It counts what lies below every measured value at the
            lowest limit, so its mean errs upwards. Regression on order statistics fills in the censored
            values from a lognormal line through the others, and is the better choice under a single limit.
        {shared}

        Returns
        -------
        record
            ``mean``, ``median``, ``std``, ``n`` and ``n_censored``. The first three are NaN if all values are
            censored, and for "ros" unless the measured ones are positive and not all equal. The median of "km"
            is NaN if it lies below every measured value.

        See Also
        --------
        robust_accessor.read_censored : Values and flags from text such as "<0.5".
        trend : Takes ``censored=`` too.

        References
        ----------
        Kaplan and Meier (1958), Journal of the American Statistical Association 53, 457; Helsel and Cohn (1988).

        Examples
        --------
        >>> lead = pd.DataFrame({"value": [1, 2, 3, 4, 5, 9], "censored": [False, False, True, False, False, False]})
        >>> lead.robust.censored_stats("censored").round(2)
               mean  median  std  n  n_censored
        value  3.75     3.0  3.0  6           1
        """
        kernel, cost = METHODS[choice("method", method, METHODS)]
        view = self._view(dim, columns, axis, roles=[censored])
        for_all = bool(censored) if isinstance(censored, bool | np.bool_) else None
        plain = Statistic(kernel, fields_of(CensoredStats), (), "series", "infinite", cost, attrs={"method": method})
        statistic = replace(plain, procedure=partial(_with_checked_flags, plain, for_all))
        return view.reduce(statistic, [view.matched(censored, "censored")] if for_all is None else [])
