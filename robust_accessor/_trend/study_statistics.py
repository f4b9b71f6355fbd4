"""From the options of a study to the kernels that compute it, with the fields of their records."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from .._engine.statistic import Array, Field, Statistic, fields_of
from .._interface.view import View
from .._time.kernels.seasons import NO_AGGREGATE, ROBUST_MEAN
from .kernels.adjusted import AdjustedRecord, adjusted_trend
from .kernels.censored import censored_trend
from .kernels.panel import StudyOptions
from .kernels.quantile import QuantileRecord, adjusted_quantile_trend, quantile_trend
from .kernels.records import THEIL_SEN
from .kernels.regional import regional_trend
from .plan import TrendPlan, by_segment
from .statistics import TREND_COST, LevelPairs, columns_of, rate_units, trend_fields
from .study import Study

ADJUSTED_COST = 40
CENSORED_COST = 150


class LevelQuantiles(LevelPairs):
    """Finds significant trends of a quantile whose slope is 0."""

    record = QuantileRecord
    reason = "many values equal the quantile: the share of values beyond it changes, but the quantile stays"


def _coefficient_fields(study: Study, view: View) -> tuple[Field, ...]:
    """In the units of the data for each unit of the covariate, if that is known."""
    fields = []
    for name, key in study.covariates.items():
        attrs = view.axis_attrs(key) if isinstance(key, Hashable) else getattr(key, "attrs", {})
        units = str(attrs.get("units", "")).strip()
        per = None if not units else "{}" if units == "1" else f"{{}} ({units})-1"
        fields.append(Field(f"coef_{name}", per, is_level=False))
    return tuple(fields)


def _student_test(out: Array, level: float, degrees_at: int) -> None:
    """The limits, and the p-value unless the partial test has given one."""
    fit, degrees = columns_of(AdjustedRecord, out), out[..., degrees_at]
    reach = fit.stderr * -stdtrit(degrees, (1 - level) / 2)
    fit.trend.slope_low[...] = fit.trend.slope - reach
    fit.trend.slope_high[...] = fit.trend.slope + reach
    np.copyto(fit.trend.pvalue, 2 * stdtr(degrees, -np.abs(fit.trend.z)), where=np.isnan(fit.trend.pvalue))


def _study_attrs(study: Study, attrs: Mapping[str, str | float]) -> dict[str, str | float]:
    notes = dict(attrs)
    if study.covariates:
        notes["covariates"] = ", ".join(study.covariates)
        notes["method"] = "huber" if notes["method"] == "theilsen" else notes["method"]
    if study.within is not None:
        name = study.within if isinstance(study.within, Hashable) else getattr(study.within, "name", None)
        notes["within"] = "labels" if name is None else str(name)
    if study.quantiles:
        notes["method"] = "quantile"
    if study.censored is not None:
        notes["method"] = "akritas_theil_sen"
    return notes


def study_statistics(
    study: Study, plan: TrendPlan, view: View, x: Hashable, level: float, level_pairs: LevelPairs,
    attrs: Mapping[str, str | float],
) -> list[Statistic]:  # fmt: skip
    """One, or one for each quantile. Their covariates are the study's `rows`, and their segments the plan's."""
    trend, notes, x_units = plan.options, _study_attrs(study, attrs), view.units_of(x)
    is_censored = study.censored is not None
    if (study.quantiles or is_censored) and trend.seasons.aggregate == ROBUST_MEAN:  # these judge single values
        trend = trend._replace(seasons=trend.seasons._replace(aggregate=NO_AGGREGATE))
        notes.pop("aggregation", None)
    options = StudyOptions(
        trend, 1 + len(plan.covariates), study.within is not None, is_censored, len(study.covariates), np.nan
    )
    fields, coefficients = trend_fields(plan, x_units), _coefficient_fields(study, view)
    planned: Any = partial(Statistic, options=by_segment(options), kind="series", cost=TREND_COST, attrs=notes)
    if study.quantiles:
        names = [field.name for field in fields_of(QuantileRecord)]
        fields = (*(field for field in fields if field.name in names), *coefficients)
        statistic = planned(
            adjusted_quantile_trend if study.covariates else quantile_trend, fields, finish=level_pairs.count
        )
        return [
            replace(statistic, options=by_segment(options._replace(quantile=each)), attrs={**notes, "quantile": each})
            for each in study.quantiles
        ]
    if is_censored:
        fields = (*fields, Field("n_censored", "1", count=True), *coefficients)
        return [planned(censored_trend, fields, cost=CENSORED_COST, finish=level_pairs.count)]
    if trend.method == THEIL_SEN and not study.covariates:
        return [planned(regional_trend, fields, finish=level_pairs.count)]
    fields = (*fields, Field("stderr", rate_units(plan, x_units)), *coefficients)
    finish = partial(_student_test, level=level, degrees_at=len(fields))
    return [planned(adjusted_trend, fields, cost=ADJUSTED_COST, finish=finish, width=len(fields) + 1)]
