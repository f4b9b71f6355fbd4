"""Series without a trend, and shapes of change to add to them. Time runs down the rows."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

SHAPES = {
    "straight": lambda t: t,
    "late": lambda t: np.maximum(t - 0.6, 0) / 0.4,
    "cubic": lambda t: t**3,
    "saturating": lambda t: 1 - np.exp(-6 * t),
    "S-shaped": lambda t: 1 / (1 + np.exp(-20 * (t - 0.5))),
    "step": lambda t: 1.0 * (t > 0.5),
    "two steps": lambda t: 0.5 * (t > 0.3) + 0.5 * (t > 0.7),
}
# These played no part in choosing the constants.
OTHER_SHAPES = {
    "square root": np.sqrt,
    "exponential": lambda t: np.expm1(4 * t) / np.expm1(4),
    "early step": lambda t: 1.0 * (t > 0.3),
    "rise with a pause": lambda t: np.interp(t, [0, 0.3, 0.7, 1], [0, 0.4, 0.4, 1]),
}
MONTHLY_SPREAD = np.array([3, 2.7, 2, 1.4, 1, 1, 1, 1, 1, 1.4, 2, 2.7])


def ar1(rng, n, count, rho):
    """With a variance of 1. A rho of 1 gives a random walk."""
    shocks = rng.normal(size=(n, count))
    if rho < 1:
        shocks[1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], shocks, axis=0)


def noise(rng, n, count, rho=0.0, white=0.0, form="normal", spikes=0.0, gaps=0.0):
    """AR(1) noise, of which the share `white` has no memory."""
    values = np.sqrt(1 - white) * ar1(rng, n, count, rho) + np.sqrt(white) * rng.normal(size=(n, count))
    if form == "skewed":
        values = np.exp(values)
    elif form == "zeros":
        values = np.maximum(values - 0.25, 0) ** 2  # 60% of them
    elif form == "unequal":
        values *= np.resize(MONTHLY_SPREAD, n)[:, None]
    values += (rng.random(values.shape) < spikes) * rng.choice([-10, 10], values.shape)
    return np.where(rng.random(values.shape) < gaps, np.nan, values)


def on_dates(values, freq="YS", cycle=5):
    """With an annual cycle, unless the values are annual."""
    time = pd.date_range("1500", periods=len(values), freq=freq, unit="s")
    phase = 2 * np.pi * (time.month - 1 + (time.day - 1) / 30.5).to_numpy() / 12
    return xr.DataArray(values + cycle * np.sin(phase)[:, None], {"time": time}, ("time", "series"))


def _imitate(rng, record, period, degree, count):
    """Series from an autoregression fitted to a record less its seasons and polynomial trend, with its own shocks."""
    n, order = len(record), 3 if period == 1 else 6
    seasons = np.arange(n) % period
    design = np.column_stack([np.eye(period)[seasons], np.vander(np.linspace(-1, 1, n), degree + 1)[:, :-1]])
    anomalies = record - design @ np.linalg.lstsq(design, record)[0]
    spread = np.array([anomalies[seasons == season].std() for season in range(period)])[seasons]
    lagged = np.lib.stride_tricks.sliding_window_view(anomalies / spread, order + 1)[:, ::-1]
    weights = np.linalg.lstsq(lagged[:, 1:], lagged[:, 0])[0]
    shocks = rng.choice(lagged[:, 0] - lagged[:, 1:] @ weights, (n + 500, count))
    return lfilter([1], [1, *-weights], shocks - shocks.mean(), axis=0)[500:] * spread[:, None]


def like_real_records(rng, count):
    """By name. The records are read from the folder ROBUST_ACCESSOR_TEST_DATA, and left out without it."""
    if "ROBUST_ACCESSOR_TEST_DATA" not in os.environ:
        return
    folder = Path(os.environ["ROBUST_ACCESSOR_TEST_DATA"])
    grids = {
        "ERSST sea surface, 128 months": ("ersst_v5_monthly_2010-2020.nc", "sst", 12, 1),
        "ERA5-Land air temperature, 456 months": ("era5_land_t2m_monthly_1981-2018.nc", "t2m", 12, 1),
        "A1B air temperature, 240 years": ("A1B_north_america.nc", "air_temperature", 1, 4),
    }
    for name, (file, variable, period, degree) in grids.items():
        cube = xr.load_dataset(folder / "data" / file)[variable].to_numpy().astype(float)
        cells = cube.reshape(len(cube), -1).T
        cells = rng.choice(cells[cells.min(axis=1) > -1.5], 40)  # neither land nor ice
        values = np.hstack([_imitate(rng, cell, period, degree, count // 40) for cell in cells])
        yield name, on_dates(values, "YS" if period == 1 else "MS")
    for name, file, period in [("Nile flow, 100 years", "Nile", 1), ("Nottingham air, 240 months", "nottem", 12)]:
        record = pd.read_csv(folder / "reference" / "data" / f"{file}.csv")["value"].to_numpy(float)
        yield name, on_dates(_imitate(rng, record, period, 1, count), "YS" if period == 1 else "MS")
