"""Print the tables of the manual's page on the default trend test.

python -m benchmarks.calibration [SERIES [SEED]]
"""

import sys
import warnings
from itertools import product

import numpy as np

from robust_accessor import robust

from .noise import OTHER_SHAPES, SHAPES, ar1, like_real_records, noise, on_dates
from .tables import found, header, row

SERIALS = [None, "hamed_rao", "yue_wang", "prewhiten", "trend_free_prewhiten", "hirsch_slack"]
UNITS = {"YS": "years", "MS": "months", "D": "days"}
KINDS = {
    "White": {},
    "AR(0.3)": {"rho": 0.3},
    "AR(0.6)": {"rho": 0.6},
    "AR(0.8)": {"rho": 0.8},
    "AR(0.6), 25% gaps": {"rho": 0.6, "gaps": 0.25},
    "AR(0.8), 25% gaps": {"rho": 0.8, "gaps": 0.25},
    "AR(0.6), 5% spikes": {"rho": 0.6, "spikes": 0.05},
    "AR(0.8), 5% spikes": {"rho": 0.8, "spikes": 0.05},
    "AR(0.6), lognormal": {"rho": 0.6, "form": "skewed"},
    "AR(0.6), 60% zeros": {"rho": 0.6, "form": "zeros"},
    "AR(0.6), unequal spread": {"rho": 0.6, "form": "unequal"},
    "50% AR(0.9) + 50% white": {"rho": 0.9, "white": 0.5},
    "30% AR(0.95) + 70% white": {"rho": 0.95, "white": 0.7},
    "Random walk": {"rho": 1},
}
LENGTHS = [(15, "YS"), (25, "YS"), (40, "YS"), (60, "YS"), (120, "YS"), (48, "MS"), (120, "MS"), (240, "MS")]
LENGTHS += [(480, "MS"), (3652, "D")]
RISES = [1, 2, 3, 5, 7, 10, 30]


def series(n, freq, kind, rise=0.0, shape=SHAPES["straight"], share=1.0):
    values = noise(rng, n, int(count * share * (0.1 if freq == "D" else 1)), **kind)
    cycle = 0 if "form" in kind else 5  # a cycle would break the ties
    return on_dates(values + rise * shape(np.linspace(0, 1, n))[:, None], freq, cycle)


def false_alarms():
    header("False alarms", "Noise", [f"{n} {UNITS[freq]}" for n, freq in LENGTHS])
    for name, kind in KINDS.items():
        row(name, [found(robust(series(n, freq, kind)).trend()) for n, freq in LENGTHS])
    misses = []
    for n, freq in LENGTHS:
        da = series(n, freq, KINDS["AR(0.8)"], rise=20)
        result, years = robust(da).trend(), (n - 1) / {"YS": 1, "MS": 12, "D": 365.25}[freq]
        misses.append(((result.slope_low > 20 / years) | (result.slope_high < 20 / years)).mean())
    row("Intervals that miss a straight rise of 20 in AR(0.8)", misses)
    ratios = []
    for n, freq in LENGTHS:
        da = series(n, freq, {}, rise=6.3 / np.sqrt(n))
        ratios.append(found(robust(da).trend()) / found(robust(da).trend(serial=None)))
    row("Power on a weak line in white noise, per cent of the textbook's", ratios, 0)

    header("Noise like that of real records", "Record", ["Default", "`serial=None`"])
    for name, da in like_real_records(rng, count):
        row(name, [found(robust(da).trend(serial=serial)) for serial in ("ar1", None)])


def detection():
    cases = [(40, "YS", 0), (120, "YS", 0), (60, "YS", 0.05), (240, "MS", 0)]
    for n, freq, spikes in cases:
        header(f"Rises found in {n} {UNITS[freq]} of AR(0.4), with {spikes:.0%} spikes", "Rise", list(map(str, RISES)))
        kind = {"rho": 0.4, "spikes": spikes}
        for name, shape in (SHAPES | OTHER_SHAPES).items():
            row(name, [found(robust(series(n, freq, kind, rise, shape, 0.2)).trend()) for rise in RISES], 0)


def published_allowances():
    header("False alarms of the other allowances", "Noise", ["`'ar1'`", *(f"`{serial!r}`" for serial in SERIALS)])
    for name, n, freq in [("White", 40, "YS"), ("AR(0.6)", 40, "YS"), ("AR(0.8)", 120, "YS"), ("AR(0.8)", 240, "MS")]:
        da = series(n, freq, KINDS[name], share=0.5)
        shares = [found(robust(da).trend(serial=serial)) for serial in ["ar1", *SERIALS[:-1]]]
        seasonal = found(robust(da).trend(serial=SERIALS[-1])) if freq == "MS" else None
        row(f"{name}, {n} {UNITS[freq]}", [*shares, seasonal])


def other_tests():
    header("Other tests", "Case", ["Default", "Textbook"])
    for n in (40, 120, 480):
        field, index = on_dates(ar1(rng, n, count, 0.7)), ar1(rng, n, 100, 0.9)
        parts = [(robust(field[:, k::100]), index[:, k]) for k in range(100)]
        shares = [np.mean([found(da.trend(x=x, serial=serial)) for da, x in parts]) for serial in ("ar1", None)]
        row(f"`trend(x=index)`: AR(0.7) against an unrelated AR(0.9), {n} years", shares)
    changes = [("White", 60, "YS", 0), ("AR(0.6)", 60, "YS", 0), ("AR(0.8)", 120, "YS", 0), ("AR(0.6)", 240, "MS", 0)]
    changes += [("AR(0.8)", 3652, "D", 0), ("White", 60, "YS", 2), ("AR(0.8)", 60, "YS", 10), ("AR(0.6)", 240, "MS", 2)]
    for name, n, freq, step in changes:
        da = robust(series(n, freq, KINDS[name], step, SHAPES["step"], 0.5))
        shares = [found(da.changepoint()), found(da.changepoint(season=None, serial=None))]
        row(f"`changepoint`: {name}, {n} {UNITS[freq]}, {f'a step of {step}' if step else 'no step'}", shares)
    several = {"two steps": lambda t: 1.0 * (t > 0.3) + (t > 0.7), "up and down": lambda t: 1.0 * (t > 0.3) - (t > 0.7)}
    for (name, shape), n, step in product(several.items(), (40, 120), (3, 10)):
        da = robust(series(n, "YS", {"rho": 0.4}, step, shape, 0.2))
        shares = [found(da.changepoint()), found(da.changepoint(season=None, serial=None))]
        row(f"`changepoint`: AR(0.4), {n} years, {name}, each of {step}", shares)


def rounded_values():
    cases = list(product((100, 500), (0.3, 1)))
    header("Rounded values", "Interval", [f"{n} years, a rise of {rise}" for n, rise in cases])
    for quantile, serial in product((None, 0.9), ("ar1", None)):
        shares = []
        for n, rise in cases:
            values = series(n, "YS", {}, rise, share=0.1)
            result = robust((values + rng.random(values.shape[1])).round()).trend(quantile=quantile, serial=serial)
            shares.append(((result.slope_low <= rise / (n - 1)) & (result.slope_high >= rise / (n - 1))).mean())
        row(f"`trend(quantile={quantile}, serial={serial!r})`", shares)


count = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
rng = np.random.default_rng(int(sys.argv[2]) if len(sys.argv) > 2 else 2027)
warnings.filterwarnings("ignore", "the trend is significant but the slope is 0")
false_alarms()
detection()
published_allowances()
other_tests()
rounded_values()
