"""Logistic fits and nonlinear curves. Sizes and distributions are drawn from the generator."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit, least_squares

from robust_accessor import robust

from .harness import Race, Row, agree, near

PREDICTORS = (
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.standard_t(3, n),
    lambda rng, n: rng.lognormal(0, 0.8, n),
    lambda rng, n: rng.uniform(20, 80, n),
    lambda rng, n: 1.0 * (rng.random(n) < 0.3),
)


def logit(rng, n, limits):
    from firthmodels import FirthLogisticRegression

    n, p = near(rng, n), near(rng, 9)
    x = np.column_stack([PREDICTORS[kind](rng, n) for kind in rng.integers(len(PREDICTORS), size=p)])
    y = rng.logistic(size=n) < (x - x.mean(axis=0)) / x.std(axis=0) @ rng.normal(0, 0.4, p) - rng.uniform(0, 2.5)
    df = pd.DataFrame(x).add_prefix("x").assign(y=y)

    def ours():
        fit = robust(df).logit("y", list(df)[:p])
        return (fit.conf_int() if limits else fit.params)[1:]

    def peer():
        model = FirthLogisticRegression().fit(x, y)
        return model.conf_int(method="pl")[:p] if limits else model.coef_

    return Race(ours, peer, partial(agree, rtol=1e-4, atol=1e-5))


def decay(x, size, rate, floor):
    return size * np.exp(-rate * x) + floor


def saturation(x, top, half):
    return top * x / (half + x)


def line(x, level, slope):
    return level + slope * x


# Each with its true parameters and its start.
CURVES = ((decay, (100, 0.5, 10), (60, 1, 0)), (saturation, (100, 2), (50, 1)), (line, (5, 8), (1, 1)))


def three_scipy_fits(function, start, x, y):
    """A first fit for the scale, a robust fit at that scale, and a plain fit of the rows that it keeps."""
    found = least_squares(lambda params: function(x, *params) - y, start, loss="cauchy")
    scale = np.quantile(np.abs(found.fun), 0.6827)
    found = least_squares(lambda params: function(x, *params) - y, found.x, loss="cauchy", f_scale=2.385 * scale)
    kept = np.abs(found.fun) < 4 * scale
    return curve_fit(function, x[kept], y[kept], found.x)[0]


def curves(rng, groups, n):
    (function, truth, start), groups, n = CURVES[rng.integers(len(CURVES))], near(rng, groups), near(rng, n)
    x, noise = rng.uniform(0, 10, (groups, n)), rng.standard_t(rng.choice([8, 100]), (groups, n))
    y = function(x, *truth) + noise + rng.choice([-40, 40], x.shape) * (rng.random(x.shape) < 0.05)
    df = pd.DataFrame({"key": np.arange(groups).repeat(n), "x": x.ravel(), "y": y.ravel()})

    def ours():
        return (robust(df).groupby("key") if groups > 1 else robust(df)).curve_fit(function, "y", "x", p0=start)

    def misfit(params):
        return np.median(np.abs(y - function(x, *np.reshape(params, (groups, -1)).T[..., None])))

    def check(fit, theirs):  # the two tests for outliers may differ on a row near the limit
        assert misfit(fit.params.to_numpy()) < 1.1 * misfit(theirs)

    return Race(ours, lambda: [three_scipy_fits(function, start, *pair) for pair in zip(x, y, strict=True)], check)


ROWS = [
    Row("`logit`, about 80,000 x 9", "firthmodels", 2.5, partial(logit, n=80_000, limits=False)),
    Row("`logit` with profile limits, about 8000 x 9", "firthmodels", 2, partial(logit, n=8000, limits=True)),
    Row("`curve_fit`, about 100 rows", "three SciPy fits", 1, partial(curves, groups=1, n=100)),
    Row("`curve_fit`, about 20,000 rows", "three SciPy fits", 1, partial(curves, groups=1, n=20_000)),
    Row("`curve_fit`, about 100 groups of 30", "three SciPy fits", 1, partial(curves, groups=100, n=30)),
]
