"""Quantities, durations, booleans and nullable numbers go in, and come out in their own type."""

import pickle

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pandas.testing import assert_frame_equal, assert_series_equal

from ..test_rules import CLEANERS, NUMBERS, RECORDS, VERBS, call, numbers, refuse

DAY = pd.Timedelta(days=1)


@pytest.fixture
def days(rng):
    """Whole numbers with a spike and a gap."""
    values = rng.integers(100, 140, 30) + np.arange(30.0)
    values[[4, 9]] = 900, np.nan
    return pd.Series(values, pd.date_range("1990", periods=30, freq="YS", name="time"), name="length")


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("dtype", ["Float64", "double[pyarrow]", "Int64", "int64[pyarrow]"])
def test_nullable_numbers_in_a_dataarray(verb, dtype, days):
    days = (days > 130).where(days.notna()).astype(float) if verb == "fdr" else days
    nullable = xr.DataArray(days.astype(dtype).array, [days.index])
    found, expected = call(nullable.robust, verb), call(xr.DataArray(days).robust, verb)
    if verb in CLEANERS:
        assert found.dtype == call(days.astype(dtype).robust, verb).dtype
        found = pd.Series(found.data)
    np.testing.assert_array_equal(numbers(found), numbers(expected))


@pytest.mark.parametrize("verb", [verb for verb in VERBS if verb != "fdr"])
@pytest.mark.parametrize("lazy", [False, True])
def test_pint_quantities_keep_their_units(verb, lazy, days):
    pytest.importorskip("pint_xarray")
    plain = xr.DataArray(days).expand_dims(x=[1.0, 2.0]).assign_attrs(units="m/s")
    plain.x.attrs["units"] = "km"
    quantity = (plain.chunk(time=7) if lazy else plain).pint.quantify()
    with dask.config.set(scheduler=refuse):
        found = call(quantity.robust, verb, dim="time")
    expected = call(plain.robust, verb, dim="time")
    pairs = zip(found.values(), expected.values(), strict=True) if verb in RECORDS else [(found, expected)]
    for ours, wanted in pairs:
        has_units = "m/s" in wanted.attrs.get("units", "")
        assert (ours.pint.units is not None) == has_units
        ours = ours.pint.to("m/s/year" if "year" in wanted.units else "m/s") if has_units else ours
        np.testing.assert_array_equal(ours.pint.dequantify(), wanted)


def test_weights_align_along_a_coordinate_with_units():
    pytest.importorskip("pint_xarray")
    coords = {"depth": ("depth", [1.0, 2, 3], {"units": "m"})}
    heat, weights = (xr.DataArray(values, coords).pint.quantify("K") for values in ([5.0, 6, 7], [1.0, 1, 9]))
    assert heat.robust.median(weights=weights[::-1]).pint.magnitude == 7


def test_pint_knows_which_temperatures_are_differences(days):
    pytest.importorskip("pint_xarray")
    heat = xr.DataArray(days).pint.quantify("degC")
    trend = heat.robust.trend(per="decade")
    for data in (heat, heat.chunk(), heat.pint.chunk({})):
        assert data.robust.mad().compute().pint.to("K").pint.magnitude == pytest.approx(days.robust.mad())
    assert heat.robust.median().pint.to("K").pint.magnitude == pytest.approx(days.median() + 273.15)
    assert trend.slope.pint.to("K/year").pint.magnitude == pytest.approx(days.robust.trend()["slope"])
    for difference in (heat.chunk().robust.ols({"time": "time"}).scale, heat.robust.detrend()):
        assert difference.pint.units == heat.robust.mad().pint.units


@pytest.mark.parametrize("verb", [verb for verb in NUMBERS | CLEANERS if verb != "fdr"])
def test_durations_give_durations(verb, days):
    expected, durations = call(days.robust, verb), days * DAY
    has_units = verb not in ("medcouple", "zscore", "outliers", "outlier_scores")
    da = xr.DataArray(durations)
    for found in (call(durations.robust, verb), call(da.robust, verb).values, call(da.chunk().robust, verb).values):
        np.testing.assert_allclose(np.asarray(found / DAY if has_units else found, float), expected, atol=1e-9)


def test_durations_that_stay_keep_every_digit():
    durations = pd.Series(pd.to_timedelta(10**18 + np.array([1, 3, 2, 4, 9000]) * (10**12 + 1), "ns"))
    assert_series_equal(durations.robust.sigma_clip(), durations.mask(durations.index == 4))


def test_records_of_durations(days):
    slope = days.robust.trend()["slope"]
    record = (days * DAY).robust.trend()
    assert record["slope"] / DAY == pytest.approx(slope) and record["n"] == 29 and record.attrs["per"] == "year"
    stored = xr.DataArray(days * DAY)
    stored.encoding["units"] = "days"
    trend = stored.robust.trend()
    assert (float(trend.slope), trend.slope.units) == (pytest.approx(slope), "days year-1")
    assert trend.intercept.dtype.kind == "m"


def test_named_columns_of_mixed_types(days):
    frame = pd.DataFrame({"k": [0, 1] * 15, "wait": days * DAY, "n": days, "late": days > 130})
    named = ["wait", "n", "late"]
    expected = frame.groupby("k")[named].median()
    assert_frame_equal(frame.robust.groupby("k")[named].median(), expected, check_dtype=False)
    assert frame.robust.median(columns=named).tolist() == frame[named].median().tolist()
    assert frame.robust.groupby("k")[named].describe()["median"].tolist() == expected.values.ravel().tolist()
    assert list(frame.robust.median().index) == ["k", "n"]
    cleaned = frame.robust.sigma_clip(columns=["wait", "n"])
    assert_series_equal(cleaned["wait"] / DAY, cleaned["n"], check_names=False)


def test_booleans_have_summaries_and_trends_but_no_outliers(days):
    is_long = days > 130
    for flags in (is_long, is_long.astype("boolean"), xr.DataArray(is_long), xr.DataArray(is_long).chunk()):
        assert flags.robust.trimmed_mean(0) == pytest.approx(is_long.mean())
        assert flags.robust.trend(method="ols")["slope"] == is_long.astype(float).robust.trend(method="ols")["slope"]
        with pytest.raises(TypeError, match="'length' holds bool values"):
            flags.robust.sigma_clip()


def printed(record):
    return dict(line.split(maxsplit=1) for line in repr(record).splitlines()[:-1])


def test_a_record_prints_counts_and_tiny_numbers_as_such(rng):
    s = pd.Series(rng.normal(size=2225) + (np.arange(2225) > 1000) / 3, pd.date_range("1000", periods=2225, unit="s"))
    for record in (
        s.robust.trend(season=None, serial=None),
        s.robust.changepoint(season=None, serial=None),
        s.robust.trend(season=None, serial=None)[["n", "pvalue"]],
    ):
        assert isinstance(record, pd.Series) and 0 < record["pvalue"] < 1e-4
        assert printed(record)["n"] == "2225" and float(printed(record)["pvalue"]) == pytest.approx(
            record["pvalue"], 1e-5, 0
        )
    record = s.robust.describe()
    assert record.dtype == float and repr(pickle.loads(pickle.dumps(record))) == repr(record)
    with pd.option_context("display.float_format", "{:.2f}".format):
        assert printed(record)["n"] == "2225.00"
    assert printed(pd.Series([1, 2, np.inf]).robust.describe())["mean"] == "inf"
