"""How often each allowance for autocorrelation finds a trend that is not there, and one that is.

python -m benchmarks.calibration [SERIES]
"""

import sys

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

from robust_accessor import robust

SERIALS = ["ar1", None, "hamed_rao", "yue_wang", "prewhiten", "trend_free_prewhiten", "hirsch_slack"]
CASES = {
    "White, n = 15": {"n": 15},
    "White, n = 40": {"n": 40},
    "White, n = 120": {"n": 120},
    "AR(1) 0.3, n = 40": {"n": 40, "rho": 0.3},
    "AR(1) 0.6, n = 40": {"n": 40, "rho": 0.6},
    "AR(1) 0.6, n = 120": {"n": 120, "rho": 0.6},
    "AR(1) 0.8, n = 40": {"n": 40, "rho": 0.8},
    "AR(1) 0.8, n = 120": {"n": 120, "rho": 0.8},
    "AR(1) 0.6, n = 40, 25% gaps": {"n": 40, "rho": 0.6, "gaps": 0.25},
    "AR(1) 0.6, n = 120, 25% gaps": {"n": 120, "rho": 0.6, "gaps": 0.25},
    "AR(1) 0.8, n = 120, 25% gaps": {"n": 120, "rho": 0.8, "gaps": 0.25},
    "AR(1) 0.6, n = 40, 5% spikes": {"n": 40, "rho": 0.6, "spikes": 0.05},
    "AR(1) 0.8, n = 120, 5% spikes": {"n": 120, "rho": 0.8, "spikes": 0.05},
    "White, 120 months with a cycle": {"n": 120, "freq": "MS"},
    "AR(1) 0.6, 48 months with a cycle": {"n": 48, "rho": 0.6, "freq": "MS"},
    "AR(1) 0.6, 120 months with a cycle": {"n": 120, "rho": 0.6, "freq": "MS"},
    "AR(1) 0.8, 240 months with a cycle": {"n": 240, "rho": 0.8, "freq": "MS"},
    "AR(1) 0.8, 10 years of days with a cycle": {"n": 3652, "rho": 0.8, "freq": "D"},
    "Power: white, n = 40, weak": {"n": 40, "rise": 1.0},
    "Power: white, n = 40": {"n": 40, "rise": 1.6},
    "Power: white, n = 120": {"n": 120, "rise": 0.7},
}


def simulate(rng, count, n, rho=0.0, gaps=0.0, spikes=0.0, rise=0.0, freq="YS"):
    """Series whose noise has a standard deviation of 1, and whose slope is `rise` over their length."""
    noise = lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=(n + 100, count)), axis=0)[100:]
    noise += (rng.random(noise.shape) < spikes) * rng.choice([-10, 10], noise.shape)
    noise[rng.random(noise.shape) < gaps] = np.nan
    time = pd.date_range("1900", periods=n, freq=freq)
    signal = 5 * np.sin(2 * np.pi * (time.month - 1 + (time.day - 1) / 30.5).to_numpy() / 12) + rise * np.arange(n) / n
    return xr.DataArray(noise + signal[:, None], {"time": time}, ("time", "series"))


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
    print(f"| Noise | {' | '.join(f'`{serial}`' for serial in SERIALS)} | Interval misses |\n|---|{'--:|' * 8}")
    for name, case in CASES.items():
        da = simulate(np.random.default_rng(2027), count, **case)
        results = [robust(da).trend(serial=serial) for serial in SERIALS if serial != "hirsch_slack" or "freq" in case]
        shares = [f"{100 * float((result.pvalue < 0.05).mean()):.1f}" for result in results] + [""] * (
            "freq" not in case
        )
        slope = case.get("rise", 0) / case["n"]
        misses = float(((results[0].slope_low > slope) | (results[0].slope_high < slope)).mean())
        print(f"| {name} | {' | '.join(shares)} | {100 * misses:.1f} |", flush=True)
