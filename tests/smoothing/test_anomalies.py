"""Anomalies against pandas' medians, and against cycles that are known."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture
def monthly(rng):
    s = pd.Series(rng.normal(size=120) + np.arange(120) % 12, pd.date_range("1990", periods=120, freq="MS"))
    return s.mask(rng.random(120) < 0.1)


def less_medians(s, keys, base=slice(None)):
    keys = pd.Series(np.asarray(keys), s.index)
    return s - keys.map(s.loc[base].groupby(keys.loc[base]).median())


def annual(time, days=365.25):
    angle = 2 * np.pi * np.arange(len(time)) / days
    return pd.Series(10 * np.cos(angle) + 2 * np.sin(2 * angle), time)


@pytest.mark.parametrize("base", [slice("1992", "1996"), slice(1992, 1996), ("1992-01", "1996-12")])
def test_months_lose_the_median_of_their_base(base, monthly):
    expected = less_medians(monthly, monthly.index.month, slice("1992", "1996"))
    assert_allclose(monthly[::-1].robust.anomalies(base=base)[::-1], expected)
    time = xr.date_range("1990", periods=120, freq="MS", calendar="360_day", use_cftime=True)
    found = xr.DataArray(monthly.to_numpy(), {"time": time}, attrs={"units": "K"}).robust.anomalies(base=base)
    assert_allclose(found, expected)
    assert found.attrs["base"] == "1992-01-01 to 1996-12-01" and found.attrs["season"] == "month"
    assert found.attrs["units_metadata"] == "temperature: difference"
    by_years = monthly.set_axis(pd.Index(1990 + np.arange(120) / 12, name="year"))
    assert_allclose(by_years.robust.anomalies(base=slice(1992, 1996)), expected)


@pytest.mark.parametrize("years", [1, 2, 17, 160, 161])
def test_short_and_long_records_lose_exact_medians(years, rng):
    time = pd.date_range("1800", periods=12 * years, freq="MS")
    s = pd.Series(1e9 + rng.standard_cauchy(len(time)).round(2), time)
    assert_array_equal(s.robust.anomalies(), less_medians(s, time.month))


def test_other_seasons(monthly, rng):
    assert_allclose(monthly.robust.anomalies("quarter"), less_medians(monthly, monthly.index.quarter))
    assert_allclose(monthly.robust.anomalies(None), monthly - monthly.median())
    labels = rng.choice(["wet", "dry", None], 120)
    assert_allclose(monthly.robust.anomalies(labels), less_medians(monthly, labels))
    hourly = monthly.set_axis(pd.date_range("2020", periods=120, freq="h", tz="Asia/Tokyo"))
    assert_allclose(hourly.robust.anomalies("hour"), less_medians(hourly, hourly.index.hour))
    yearly = monthly.set_axis(range(1900, 2020))
    assert_allclose(yearly.robust.anomalies(base=slice(1961, 1990)), yearly - yearly.loc[1961:1990].median())


@pytest.mark.parametrize(("calendar", "days"), [("standard", 365.25), ("noleap", 365), ("360_day", 360)])
@pytest.mark.parametrize("every", [1, 7])
def test_the_daily_curve_keeps_its_peaks_and_has_no_steps(calendar, days, every):
    cycle = annual(xr.date_range("2001", periods=2922, calendar=calendar), days)[::every]
    assert cycle.robust.anomalies().abs().max() < (0.15 if every == 1 else 0.3)


def test_the_daily_curve_ignores_spikes_and_later_years(rng):
    cycle = annual(pd.date_range("1991", "2010-12-31"))
    s = cycle + rng.normal(size=len(cycle)) + 5 * (cycle.index.year > 2000)
    s = s.mask(rng.random(len(s)) < 0.03, 1e6).mask(rng.random(len(s)) < 0.2)
    found = s.robust.anomalies(base=slice(None, "2000"))
    assert_array_equal(found.isna(), s.isna())
    assert (s - found - cycle).abs().max() < 0.4


def test_each_hour_can_have_its_own_curve():
    time = pd.date_range("2001", periods=4 * 1461, freq="6h")
    s = annual(time, 1461) * (1 + time.hour / 18)
    assert s.robust.anomalies(["dayofyear", "hour"]).abs().max() < 0.4 < 4 < s.robust.anomalies().abs().max()


def test_seasons_without_a_base_are_missing():
    cycle = annual(pd.date_range("2001", "2004-12-31"))
    summers = cycle.mask((cycle.index.year < 2004) & ~cycle.index.month.isin([6, 7, 8]))
    found = summers.robust.anomalies(base=slice("2001", "2003"))
    assert found["2004-06":"2004-08"].abs().max(skipna=False) < 0.3 and found["2004-10":].isna().all()


def test_the_climatology_of_rain_is_never_negative(rng):
    time = pd.date_range("2001", "2010")
    rain = pd.Series(rng.exponential(20, len(time)) * time.month.isin([7, 8]), time)
    typical = rain - rain.robust.anomalies()
    assert typical.min() == 0 and (typical[time.month == 1] == 0).all() and typical["2005-08-01"] > 10


def test_each_group_gets_the_cycle_of_its_own_spacing(monthly):
    sites = {"daily": annual(pd.date_range("1990", periods=800)), "monthly": monthly}
    found = pd.concat(sites).robust.groupby(level=0).anomalies()
    for site, s in sites.items():
        assert_allclose(found[site], s.robust.anomalies(), atol=1e-12)


def test_constants_and_infinities(monthly):
    assert (pd.Series(0.1, pd.date_range("2001", periods=500)).robust.anomalies() == 0).all()
    monthly.iloc[5] = np.inf
    assert np.flatnonzero(np.isinf(monthly.robust.anomalies())).tolist() == [5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base": slice("1961", "1980")}, "holds no time of the record; the record runs from 1990"),
        ({"base": slice("soon", None)}, "cannot be read"),
        ({"base": "1990"}, "base must be a slice"),
        ({"season": ["month", "dayofyear"]}, "one annual cycle"),
        ({"season": "winter"}, "unknown season 'winter'"),
    ],
)
def test_mistakes_name_themselves(options, message, monthly):
    with pytest.raises((TypeError, ValueError), match=message):
        monthly.robust.anomalies(**options)
