"""From the plan of a trend to the kernel that computes it, with the fields of its record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import pandas as pd
lazy from scipy.special import stdtr, stdtrit

from .._engine.statistic import Array, Field, Statistic, fields_of
from .._numerics.kernel import Kernel
from .._numerics.records import field_types, width
from .._settings.caller import Watch
from .._time.kernels.seasons import NO_AGGREGATE, SUM
from .dense_maps import DenseMap, options_for_means, takes_means, wanders
from .kernels.changepoint import ChangeRecord, pettitt
from .kernels.records import (
    AR1,
    NUMBERS,
    OLS,
    RATE,
    SIEGEL,
    TEXTBOOK,
    THEIL_SEN,
    TIMES,
    RegressionRecord,
    TrendOptions,
    TrendRecord,
)
from .kernels.regression import m_trend, ols_trend
from .kernels.screening import LONGEST
from .kernels.sen import sen_short, sen_trend
from .kernels.timeline import CALENDAR_SEASONS
from .kernels.variants import rank_trend
from .plan import TrendPlan, by_segment

TREND_COST = 15
CHANGE_COST = 8
LONGEST_SEASONAL = 3 * LONGEST  # rows; a longer series would reserve too much room for all its pairs


def columns_of(record: type, table: Array) -> SimpleNamespace:
    """Views of a kernel's outputs, which lie along the last axis, under the names that the record gives them."""
    columns, start = SimpleNamespace(), 0
    for name, kind in field_types(record).items():
        is_nested = issubclass(kind, tuple)
        setattr(columns, name, columns_of(kind, table[..., start:]) if is_nested else table[..., start])
        start += width(kind) if is_nested else 1
    return columns


def rate_units(plan: TrendPlan, x_units: str | None) -> str | None:
    """Of a slope, with "{}" for those of the data."""
    per = plan.unit.udunits or x_units
    return per and f"{'percent' if plan.options.relative else '{}'} {per}-1"


def trend_fields(plan: TrendPlan, x_units: str | None) -> tuple[Field, ...]:
    fields = [
        replace(each, units=rate_units(plan, x_units)) if each.units == RATE else each
        for each in fields_of(TrendRecord)
    ]
    return tuple(replace(each, origin=plan.origin) if each.name == "intercept" else each for each in fields)


@dataclass
class LevelPairs(Watch):
    """Finds significant trends whose median slope is 0."""

    record: ClassVar[type] = TrendRecord
    reason: ClassVar[str] = 'many pairs of values are level (see `ties`); method="ols" gives the change in the mean'

    alpha: float
    found: list[int] = field(default_factory=list)  # for each block; threads may append at once

    def count(self, out: Array) -> None:
        trend = columns_of(self.record, out)
        self.found.append(int(np.count_nonzero((trend.slope == 0) & (trend.pvalue < self.alpha))))
        self.warn_if_late()

    def message(self) -> str | None:
        if total := sum(self.found):
            return f"the trend is significant but the slope is 0 in at least {total:,} series, because {self.reason}"
        return None


def _student_test(out: Array, level: float) -> None:
    fit = columns_of(RegressionRecord, out)
    reach = fit.stderr * -stdtrit(fit.degrees, (1 - level) / 2)
    fit.trend.slope_low[...] = fit.trend.slope - reach
    fit.trend.slope_high[...] = fit.trend.slope + reach
    fit.trend.pvalue[...] = 2 * stdtr(fit.degrees, -np.abs(fit.trend.z))


def _repeats(column: Array, order: Array | None) -> bool:
    arranged = column if order is None else column[order]
    return bool((arranged[1:] == arranged[:-1]).any())


def _is_regular(plan: TrendPlan) -> bool:
    """Whether no series on this axis can have rows that must be merged, moved or sorted."""
    options, seasons, order = plan.options, plan.options.seasons, plan.segments.order
    if options.axis not in (NUMBERS, TIMES) or seasons.codes > CALENDAR_SEASONS or seasons.aggregate == SUM:
        return False
    if seasons.aggregate == NO_AGGREGATE:
        return not _repeats(plan.covariates[0], order)
    phases, periods = plan.covariates[1:3]
    return not (_repeats(periods, order) or wanders(phases, options))


def _kernel(options: TrendOptions, longest: int, is_regular: bool) -> Kernel:
    """The one that has the least to compile."""
    if options.method not in (THEIL_SEN, SIEGEL):
        return ols_trend if options.method == OLS else m_trend
    if options.method == SIEGEL or options.test not in (TEXTBOOK, AR1):
        return rank_trend
    is_short = longest <= (LONGEST_SEASONAL if options.seasons.cycle else LONGEST)
    return sen_short if is_regular and is_short else sen_trend


def trend_statistic(
    plan: TrendPlan, x_units: str | None, level: float, level_pairs: LevelPairs, attrs: Mapping[str, str | float]
) -> Statistic:
    """Its covariates and segments are the plan's."""
    options, fields, is_regular = plan.options, trend_fields(plan, x_units), _is_regular(plan)
    planned = partial(Statistic, kind="series", cost=TREND_COST, attrs=attrs)
    if options.method in (THEIL_SEN, SIEGEL):
        planned = partial(planned, fields=fields, finish=level_pairs.count)
    else:
        fields = (*fields, Field("stderr", rate_units(plan, x_units)))
        finish = partial(_student_test, level=level)
        planned = partial(planned, fields=fields, finish=finish, width=width(RegressionRecord))
    statistic = planned(_kernel(options, plan.segments.longest, is_regular), options=by_segment(options))
    if is_regular or not takes_means(options):
        return statistic
    periods = len(pd.unique(plan.covariates[2]))
    of_means = planned(_kernel(options, periods, is_regular=True), options=by_segment(options_for_means(options)))
    return replace(statistic, procedure=DenseMap(options, statistic, of_means))


def change_statistic(plan: TrendPlan, labels: object) -> Statistic:
    """Its covariates are the plan's, and then each row's position among the `labels`."""
    location, *others = fields_of(ChangeRecord)
    fields = (replace(location, units=None, labels=labels), *others)
    attrs = {name: plan.attrs[name] for name in ("season", "serial")}
    return Statistic(pettitt, fields, by_segment(plan.options), "series", cost=CHANGE_COST, attrs=attrs)
