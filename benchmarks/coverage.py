"""How often each linear fit's 95% interval for a slope contains the true one.

python -m benchmarks.coverage [--runs RUNS] [--rows N ...] [METHOD ...]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from robust_accessor import robust

FORMULAS = ["ols", "robustfit", "huber", "mm", "lad", "theilsen"]
RESAMPLING = ["siegel", "lts", "ransac", "lms"]  # each run is 200 fits, so these get fewer
CASES = ["normal", "heavy", "contaminated", "fanning", "two spreads", "dated", "autocorrelated", "skewed x"]
SLOPE = 2


def simulate(rng, case, runs, n):
    """A table of many runs, each of n rows. Where x is a date, the slope is per day."""
    x, errors = rng.uniform(0, 10, (runs, n)), rng.normal(size=(runs, n))
    if case == "heavy":
        errors = rng.standard_t(2, (runs, n))
    elif case == "contaminated":
        errors += 10 * (rng.random((runs, n)) < 0.1)
    elif case == "fanning":
        errors *= x
    elif case == "skewed x":
        x = rng.lognormal(sigma=2, size=(runs, n))
        errors *= x
    elif case == "two spreads":
        x = np.tile(np.arange(n) % 5 == 0, (runs, 1)).astype(float)
        errors *= 1 + 3 * x
    elif case == "autocorrelated":
        errors = lfilter([0.8], [1, -0.6], rng.normal(size=(runs, n + 50)))[:, 50:]
    is_dated = case in ("dated", "autocorrelated")
    x = np.tile(np.arange(n), (runs, 1)) if is_dated else x
    table = pd.DataFrame({"run": np.arange(runs).repeat(n), "x": x.ravel(), "y": (1 + SLOPE * x + errors).ravel()})
    return table.assign(x=pd.to_datetime(table["x"], unit="D")) if is_dated else table


def limits(table, method, **options):
    per = "day" if table["x"].dtype.kind == "M" else None
    fit = getattr(robust(table).groupby("run"), method)("y", "x", per=per, **options)
    return fit.conf_int().xs("x", level=1)


def measure(method, n, runs):
    """The coverage in each case, then the width against the classical interval in the two with equal normal errors."""
    coverages, widths = [], []
    for case in CASES:
        table = simulate(np.random.default_rng([2027, n, CASES.index(case)]), case, runs, n)
        found = limits(table, method)
        coverages.append(((found["low"] <= SLOPE) & (found["high"] >= SLOPE)).mean())
        if case in ("normal", "dated"):
            few = runs // 4
            classical = limits(table[table["run"] < few], method, cov_type="classical")
            widths.append((found["high"] - found["low"])[:few].mean() / (classical["high"] - classical["low"]).mean())
    return [f"{100 * share:.1f}" for share in coverages] + [f"{width:.2f}" for width in widths]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=FORMULAS + RESAMPLING)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 100, 1000])
    arguments = parser.parse_args()
    print(f"| Method | n | {' | '.join(CASES)} | width | width, dated |\n|---|{'--:|' * (len(CASES) + 3)}")
    for method in arguments.methods:
        for n in arguments.rows:
            runs = arguments.runs // (4 if n <= 100 else 10) if method in RESAMPLING else arguments.runs
            print(f"| `{method}` | {n} | {' | '.join(measure(method, n, runs))} |", flush=True)
