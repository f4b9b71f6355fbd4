"""The options and outputs of trend kernels. The rows of their data are named in `_time.kernels.seasons`."""

from typing import Annotated, NamedTuple

from ..._time.kernels.seasons import Seasons

# What x is: plain numbers, times, or numbers that were measured along a time axis, or perhaps along the rows.
NUMBERS, TIMES, COVARIATE, ROW_ORDER = range(4)
CLOCK = -1  # in the last two cases, the last row of the data holds that time or row number

METHODS = ("theilsen", "siegel", "ols", "huber", "bisquare")
THEIL_SEN, SIEGEL, OLS, HUBER, BISQUARE = range(5)
TESTS = (None, "ar1", "hamed_rao", "yue_wang", "prewhiten", "trend_free_prewhiten", "hirsch_slack", "exact")
TEXTBOOK, AR1, HAMED_RAO, YUE_WANG, PREWHITEN, TREND_FREE_PREWHITEN, HIRSCH_SLACK, EXACT = range(8)

RATE = "rate"  # stands for the units of a slope, which depend on the call
Rate = Annotated[float, RATE]
Ratio = Annotated[float, "1"]


class TrendOptions(NamedTuple):
    seasons: Seasons
    axis: int  # NUMBERS, TIMES, COVARIATE or ROW_ORDER
    method: int  # a position in METHODS
    test: int  # a position in TESTS
    allows_for_rounding: bool  # whether a value stands for the whole step around it
    lag: float  # the longest that a published allowance uses
    critical: float  # the normal quantile of the confidence level
    min_count: float
    origin: float  # the x of the intercept
    stretch: float  # a slope per unit of x, times this, is one per the caller's unit
    relative: bool  # whether slopes are in per cent of the line's level at the middle of the record


class TrendRecord(NamedTuple):
    slope: Rate
    slope_low: Rate
    slope_high: Rate
    intercept: float
    pvalue: Ratio
    tau: Ratio
    z: Ratio
    s: Ratio
    var_s: Ratio
    autocorr: Ratio
    n: int
    n_eff: Ratio
    ties: Ratio


class RegressionRecord(NamedTuple):
    """The limits and the p-value are left for Student's distribution to fill in."""

    trend: TrendRecord
    stderr: Rate
    degrees: float


class LineRecord(NamedTuple):
    """What a fit of one predictor needs."""

    trend: TrendRecord
    residual_mad: float
    x_center: float
    x_span: float
