"""The interval of a summary where each value resembles the one before."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pandas.testing import assert_series_equal
from scipy import signal, stats


def cube(rng, rho, n, count=400, freq="YS"):
    values = signal.lfilter([np.sqrt(1 - rho**2)], [1, -rho], rng.normal(size=(n + 100, count)), axis=0)[100:]
    return xr.DataArray(values, {"time": pd.date_range("1900", periods=n, freq=freq)}, ("time", "cell"))


@pytest.mark.parametrize(("summary", "truth"), [("median", 0), ("trimmed_mean", 0), ("mad", stats.norm.ppf(0.75))])
def test_the_interval_holds_under_memory(summary, truth, rng):
    values = cube(rng, 0.8, 150)
    default, textbook = (values.robust.interval(summary, dim="time", resamples=200, serial=s) for s in ("auto", None))
    assert 0.92 < ((default.low <= truth) & (default.high >= truth)).mean() < 0.995
    assert ((textbook.low <= truth) & (textbook.high >= truth)).mean() < 0.85
    assert (default.estimate == textbook.estimate).all() and (summary != "mad" or (default.low > 0).all())


def test_independent_values_and_an_annual_cycle_are_no_memory(rng):
    values = cube(rng, 0, 120, freq="MS")
    for data in (values, values + 10 * np.sin(values.time.dt.month * np.pi / 6)):
        default, textbook = data.robust.interval(dim="time"), data.robust.interval(dim="time", serial=None)
        assert (default.low != textbook.low).mean() < 0.03


def test_every_container_and_order_gives_one_interval(rng):
    values = cube(rng, 0.8, 90, 3)
    series = values[:, 0].to_series().rename("y")
    record = series.robust.interval()
    assert record["low"] < series.robust.interval(serial=None)["low"]
    assert_series_equal(series.sample(frac=1, random_state=1).robust.interval(), record)
    assert series.reset_index().robust.interval().loc["y"].tolist() == record.tolist()
    assert series.reset_index(drop=True).robust.interval(serial="ar1").tolist() == record.tolist()
    assert series.robust.rolling(90).interval().iloc[-1].tolist() == record.tolist()
    assert values.chunk(cell=1).robust.interval(dim="time").low[0] == record["low"]
    assert values.robust.interval().attrs["serial"] == "none"  # all dimensions together have no order


@pytest.mark.parametrize("summary", ["median", "iqr"])
def test_rounding_hardly_changes_the_interval(summary, rng):
    values = 4 * cube(rng, 0.95, 1500, 40, freq="h")
    exact, rounded = (each.robust.interval(summary, dim="time", resamples=100) for each in (values, values.round()))
    ratios = (rounded.high - rounded.low) / (exact.high - exact.low)
    assert ratios.min() > 0.3 and ratios.max() < 3


@pytest.mark.parametrize("rise", [10, 30, 1000])
def test_a_rise_within_two_periods_does_not_hide_their_difference(rise, rng):
    values = cube(rng, 0.3, 120, 200) + np.linspace(0, rise, 120)[:, None]
    assert (values[60:].robust.difference(values[:60]).pvalue < 0.05).mean() > 0.9
