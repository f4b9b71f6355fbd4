"""Where things stand in the options and outputs of kernels. Importing this needs no numba."""

# Options of a fit. A LOSS is a position in LOSSES, with three CONSTANTS; FACTORS are two pairs of small-sample curves.
INTERCEPT, WEIGHTED, RESISTANT, SEED, REPLICATES, RAW, STARTS, MAX_ITER, VARIANT, COVERAGE, TUNING = range(11)
LOSS, CONSTANTS = TUNING + 1, TUNING + 2
FACTORS = CONSTANTS + 3
N_OPTIONS = FACTORS + 8

LOSSES = ("huber", "bisquare", "hampel", "andrews", "cauchy", "fair", "logistic", "talwar", "welsch")
HUBER, BISQUARE, HAMPEL, ANDREWS, CAUCHY, FAIR, LOGISTIC, TALWAR, WELSCH = range(9)
RHO, PSI, WEIGHT = range(3)

# How the reweighting loop gets its scale.
BY_MAD, BY_ADJUSTED_MAD, JOINTLY, FIXED, BY_M_SCALE = range(5)

# Its outputs. STATUS is 0, TOO_FEW, or 1 + the position of a term that depends on earlier ones.
# Residuals are divided by WEIGHT_SCALE to be weighted, and count as zero up to NOISE.
STATUS, NOBS, SCALE, WEIGHT_SCALE, INITIAL_SCALE, NOISE, Y_CENTER, OBJECTIVE, ITERATIONS, CONVERGED, HEAD = range(11)
TOO_FEW, SEPARATED = -1, -2
# The head is followed by p numbers for each of these, then by the p * p covariances of COEF.
# Coefficients refer to centred predictors, where an offset such as 1e9 costs no digits.
# Covariances are in UNITS, so that they neither overflow nor underflow.
CENTERS, COEF, INITIAL_COEF, UNITS, COVARIANCE = range(5)

# In a logistic fit LOSS is one of these penalties, TUNING its strength, and RAW a correction of Firth's fit.
NO_PENALTY, JEFFREYS, RIDGE, LASSO, CAUCHY_PRIOR, LOG_F = range(6)
FLIC, FLAC = 1, 2

# The options of the clipping kernels.
LOWER, UPPER, MAX_PASSES, BY_MEAN, BY_STD, TIES, SMALL_SAMPLE, MIN_SCALE = range(8)
