"""How sure a summary is, also where the values lie along time."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._engine import run
from .._engine.segments import Segments
from .._engine.statistic import Array, Statistic, fields_of
from .._interface.docstrings import documented
from .._interface.levels import is_level
from .._interface.view import Axis, Columns, Dims, Verbs
from .._summaries.by_name import request_of
from .._summaries.interval_bootstrap import critical_value
from .._summaries.intervals import interval_statistic
from .kernels.one_sample import Stretch, StretchOptions, stretch_for_memory
from .samples import SERIAL, Serial, checked_serial, in_time, serial_name

STRETCH_COST = 4
STEPPED = ("median", "hodges_lehmann")


def _stretched(
    independent: Statistic, options: StretchOptions, values: Array, segments: Segments, covariates: Sequence[Array],
    core: int,
) -> list[Array]:  # fmt: skip
    """As `run.reduce`. The covariates are any weights, and then the rows' moments and perhaps their months."""
    weighted = len(covariates) - 1 - options.dependence.has_months
    estimate, low, high, n = run.reduce(independent, values, segments, covariates[:weighted], core)
    memory = Statistic(stretch_for_memory, fields_of(Stretch), options, "series", "infinite", STRETCH_COST)
    # Its kernel finds the times where that of a comparison does, behind the number of the sample.
    times = [np.zeros(len(covariates[-1])), *covariates[weighted:]]
    factor, least, most, median_below, median_above = run.reduce(memory, values, segments, times, core)
    summary, below, above = independent.attrs["summary"], estimate - low, high - estimate
    with np.errstate(all="ignore"):
        # On rounded data the limits of many summaries move by whole steps, which the factor must not multiply.
        if summary == "medcouple":
            new_low, new_high = np.fmax(estimate - factor * below, -1), np.fmin(estimate + factor * above, 1)
        elif options.of_spread:  # which errs by factors, and stays positive
            usual = options.critical / np.sqrt(n)
            down, up = (np.clip(np.log(ratio), 0.75 * usual, 2 * usual) for ratio in (estimate / low, high / estimate))
            new_low, new_high = estimate * np.exp(-factor * down), estimate * np.exp(factor * up)
        elif summary in STEPPED and not weighted:
            new_low, new_high = estimate - median_below, estimate + median_above
        else:
            new_low, new_high = np.fmax(estimate - factor * below, least), np.fmin(estimate + factor * above, most)
    return [
        estimate,
        np.where((factor > 1) & (new_low < low), new_low, low),
        np.where((factor > 1) & (new_high > high), new_high, high),
        n,
    ]


class Intervals[Record](Verbs):
    @documented(SERIAL)
    def interval(
        self,
        summary: str = "median",
        level: float = 0.95,
        *,
        resamples: int = 2000,
        seed: int = 0,
        serial: Serial = "auto",
        x: Hashable = None,
        dim: Dims = None,
        columns: Columns = None,
        axis: Axis = 0,
        **options: Any,
    ) -> Record:
        """A summary with its confidence interval.

        The median has the sign test's interval, and the trimmed mean one by Student's t that allows for skewness.
        The others, and all weighted summaries, have a bootstrap that is corrected for small samples. Along time,
        the interval is widened where each value evidently resembles the one before.

        Parameters
        ----------
        summary : str
            The name of any summary that gives one number, such as "median", "mad" or "qn".
        level : float
            The share of such intervals that are meant to hold the true value.
        resamples : int
            How many resamples a bootstrap draws.
        {shared}
        **options : optional
            The summary's own, such as ``share=0.2`` or ``weights="area"``.

        Returns
        -------
        record
            ``estimate``, ``low``, ``high`` and ``n``. The ends are NaN where all values are equal, or too few: at 95%,
            fewer than six. ``attrs`` name the method.

        See Also
        --------
        difference : An interval for the difference between two samples.

        References
        ----------
        Hettmansperger and Sheather (1986); Tukey and McLaughlin (1963); Hall (1992); Efron (1979).

        Examples
        --------
        >>> pd.Series([3, 5, 6, 7, 8, 9, 11, 12, 14, 90]).robust.interval("median").round(2).to_dict()
        {'estimate': 8.5, 'low': 5.66, 'high': 12.68, 'n': 10.0}
        """
        request = request_of(summary, options)
        statistic = interval_statistic(summary, request, options, level, resamples, seed)
        view = self._view(dim, columns, axis, roles=[*request.weights, x], along=False if x is None else x)
        dependence, (sample,) = in_time([view], x, checked_serial(serial, dim, x))
        statistic = replace(statistic, attrs={**statistic.attrs, "serial": serial_name(dependence)})
        if dependence.along_time:
            asked = StretchOptions(not is_level(statistic.fields[0]), critical_value(level), dependence)
            statistic = replace(statistic, procedure=partial(_stretched, statistic, asked))
        return view.reduce(statistic, [*request.covariates(view), *sample.covariates], sample.segments)
