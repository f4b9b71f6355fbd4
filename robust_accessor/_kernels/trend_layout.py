"""Where things stand in the data, options and outputs of trend kernels. Importing this needs no numba."""

# Rows of the data, which come in order of x. Without seasons the last two are absent.
# SEASON is a code plus the position within the season; rows that share a PERIOD count as one.
Y, X, SEASON, PERIOD = range(4)

# Options. SEASONS is their number, or 0; CRITICAL is the normal quantile of the level.
SEASONS, ORIGIN, MIN_COUNT, STRETCH, CRITICAL, SERIAL, LAG, METHOD, N_OPTIONS = range(9)
METHODS = ("theilsen", "siegel", "ols", "huber", "bisquare")
THEIL_SEN, SIEGEL, OLS, HUBER, BISQUARE = range(5)
SERIALS = (None, "ar1", "hamed_rao", "yue_wang", "prewhiten", "trend_free_prewhiten", "hirsch_slack", "exact")
NO_SERIAL, AR1, HAMED_RAO, YUE_WANG, PREWHITEN, TREND_FREE_PREWHITEN, HIRSCH_SLACK, EXACT = range(8)

# Outputs. Least squares and M-estimates add the slope's STDERR.
SLOPE, SLOPE_LOW, SLOPE_HIGH, INTERCEPT, PVALUE, TAU, Z, S, VAR_S, AUTOCORR, N, STDERR = range(12)
# A line fit makes room for the residuals' MAD, and for the centre and range of x.
RESIDUAL_MAD, X_CENTER, X_SPAN, LINE_WIDTH = range(N + 1, N + 5)
