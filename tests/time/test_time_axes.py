import datetime
import io

import cftime
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from ..reference import close

YEARS = pd.date_range("1701", periods=400, freq="YS")
ANNUAL = {
    "numbers named year": pd.Index(YEARS.year, name="year"),
    **{unit: YEARS.as_unit(unit) for unit in ("s", "ms", "us", "ns")},
    "zone": YEARS.tz_localize("Etc/GMT-9"),
    "periods": YEARS.to_period("Y"),
    "date objects": pd.Index(YEARS.date),
    "arrow stamps": pd.Index(YEARS, dtype="timestamp[s][pyarrow]"),
    "arrow dates": pd.Index(YEARS.date, dtype="date32[pyarrow]"),
    "categories": pd.CategoricalIndex(YEARS),
    **{
        calendar: xr.date_range("0850", periods=400, freq="YS", calendar=calendar, use_cftime=True)
        for calendar in ("360_day", "noleap", "all_leap", "julian", "proleptic_gregorian")
    },
}


@pytest.mark.parametrize("axis", ANNUAL)
def test_annual_data_give_one_slope_under_any_labels(axis, rng):
    y = np.arange(400) / 10 + rng.normal(size=400)
    record = pd.Series(y, ANNUAL[axis]).sample(frac=1, random_state=0).robust.trend(per="decade")
    peer = stats.theilslopes(y, method="joint")
    assert record["slope"] == close(10 * peer.slope, 1e-13)
    assert record["intercept"] == close(peer.intercept - 1701 * peer.slope * ("year" in axis))


@pytest.mark.parametrize(
    ("per", "slope"),
    [("second", 1 / 3600), ("hour", 1), ("week", 168), (pd.Timedelta("90min"), 1.5), (datetime.timedelta(2), 48)],
)
def test_slopes_are_per_elapsed_time(per, slope):
    hours = np.array([0, 1, 2, 7, 30, 31])
    across_a_clock_change = pd.Timestamp("2024-03-30 23:00", tz="Europe/Paris") + pd.to_timedelta(hours, "h")
    for axis in (across_a_clock_change, pd.to_timedelta(hours, "h")):
        assert pd.Series(hours + 5, axis).robust.trend(per=per)[["slope", "intercept"]].tolist() == close([slope, 5])


def test_years_are_decimal_years(rng):
    time = pd.Timestamp("1999-03-05") + pd.to_timedelta(np.sort(rng.integers(0, 4000, 70)), "D")
    years, y = time.year + (time.day_of_year - 1) / (365 + time.is_leap_year), rng.normal(size=70)
    assert pd.Series(y, time).robust.trend(season=None)["slope"] == close(stats.theilslopes(y, years).slope)


def test_missing_stamps_drop_their_rows():
    time = pd.to_datetime(["2001", None, "2002", "2003", "2004"])
    assert pd.Series([1, 99, 2, 3, 4], time).robust.trend()[["slope", "n"]].tolist() == [1, 4]


def test_integer_stamps_above_the_precision_of_floats():
    assert pd.Series(np.arange(9.0), 1_700_000_000_000_000_000 + 2 * np.arange(9)).robust.trend()["slope"] == 0.5


def test_row_numbers_never_stand_in_for_dates():
    text = pd.read_csv(io.StringIO("when,v\n2001-01-01,1\n2002-01-01,2\n2005-01-01,5\n2006-01-01,"))
    dated = text.assign(when=pd.to_datetime(text.when))
    for frame in (text, dated, dated.dropna()):
        with pytest.raises(ValueError, match="x='when'"):
            frame.robust.trend()
    for call in (
        lambda: text.robust.trend(x="when"),
        text.set_index("when").robust.trend,
        text.set_index("when").to_xarray().robust.trend,
    ):
        with pytest.raises(TypeError, match=r"'when' holds dates as text.*pd\.to_datetime"):
            call()
    with pytest.raises(ValueError, match="x='when'"):
        xr.DataArray(text.v.values, {"when": ("row", dated.when.values)}, "row").robust.trend()
    assert dated.robust.trend(x="when").loc["v", "slope"] == 1


def test_the_time_level_and_dimension_are_found(rng):
    da = xr.DataArray(rng.normal(size=(3, 20)), {"site": [1, 2, 3], "t": YEARS[:20]}, ("site", "t"))
    assert da.to_series().robust.groupby("site").trend()["slope"].values == close(da.robust.trend().slope.values)
    with pytest.raises(ValueError, match="dim="):
        da.drop_vars("t").robust.trend()


@pytest.mark.parametrize(
    ("units", "options", "parsed"),
    [
        ("K", {}, "K/year"),
        ("degC", {"per": "century"}, "0.01 K/year"),
        ("m/s", {"per": "day"}, "m/s/day"),
        ("1", {"per": pd.Timedelta("6h")}, "4/day"),
        ("kg m-2 s-1", {"x": "depth"}, "kg/m2/s/km"),
    ],
)
def test_units_parse_in_udunits(units, options, parsed):
    unit = pytest.importorskip("cf_units").Unit
    coords = {"time": YEARS[:5], "depth": ("time", np.arange(5), {"units": "km"})}
    result = xr.DataArray(np.arange(5), coords, "time", attrs={"units": units}).robust.trend(**options)
    assert unit(result.slope.units).convert(1, unit(parsed)) == close(1)
    assert (result.intercept.units, result.pvalue.units) == (units, "1")


@pytest.mark.parametrize("form", ["%Y%m%d", "%b%Y", "%d%b%Y", "%YM%m", "%d.%m.%Y", "%m/%d/%y", "%B %d, %Y", "%H:%M:%S"])
def test_dates_in_any_text_form_are_noticed(form):
    frame = pd.DataFrame({"when": YEARS[-150:-145].strftime(form), "v": range(5)})
    for data in (frame, frame.rename_axis("id")):
        with pytest.raises(ValueError, match="x='when'"):
            data.robust.trend()


def test_dates_that_were_not_decoded_give_durations():
    da = xr.DataArray([100, 98, 95], {"year": [1, 2, 3]}, attrs={"units": "days since 2000-01-01"})
    assert (da.robust.trend().slope.units, da.robust.mad().units, da.robust.median().units) == (
        "days year-1",
        "days",
        da.units,
    )


@pytest.mark.parametrize("style", ["%Y Q1", "Q1 %Y", "%Y%m", "%Y%m%d%H%M", "%Y%m%d %H%M", "%Y_%m_%d"])
def test_compact_text_dates_never_give_row_numbers(style):
    frame = pd.DataFrame({"t": pd.date_range("2000", periods=9, freq="YS").strftime(style), "v": np.arange(9.0)})
    with pytest.raises(ValueError, match=r"x='t'.*dates as text"):
        frame.robust.trend()


def test_xarray_takes_the_time_as_an_array():
    da, depth = xr.DataArray(np.arange(9.0), dims="level", attrs={"units": "K"}), np.arange(9.0) / 2
    assert da.robust.trend(x=depth).slope == 2
    slope = da.robust.trend(x=xr.DataArray(depth, dims="level", attrs={"units": "m"})).slope
    assert slope == 2 and slope.attrs["units"] == "K m-1"


MONTHS = pd.date_range("1990-04", periods=130, freq="MS")
DECIMAL = 1990.25 + np.arange(130) / 12
OFFSETS = (MONTHS - pd.Timestamp("1900")).days
AS_FILES_HOLD_THEM = {
    "decimal years": ("year", DECIMAL, {}),
    "rounded decimal years": ("time", DECIMAL.round(2), {}),
    "true decimal years": ("decimal_date", MONTHS.year + (MONTHS.day_of_year - 1) / (365 + MONTHS.is_leap_year), {}),
    "years by their units": ("t", DECIMAL - 1000 + 1 / 24, {"units": "years"}),
    **{form: ("t", MONTHS.strftime(form).astype(int), {}) for form in ("%Y%m", "%Y%j", "%Y%m%d", "%Y%m%d%H%M")},
    "days with a fraction": ("time", MONTHS.strftime("%Y%m%d").astype(int) + 0.5, {"units": "day as %Y%m%d.%f"}),
    "months with a fraction": ("time", MONTHS.strftime("%Y%m").astype(int) + 0.5, {"units": "month as %Y%m.%f"}),
    "days since": ("time", OFFSETS, {"units": "days since 1900-01-01"}),
    "hours since": ("time", 24.0 * OFFSETS, {"units": "hours since 1900-01-01 00:00:00", "calendar": "gregorian"}),
    "360 days": ("time", 30 * np.arange(3, 133), {"units": "days since 0001-01-01", "calendar": "360_day"}),
    "months since": ("T", np.arange(363.5, 493), {"units": "months since 1960-01-01"}),
}


@pytest.mark.parametrize("axis", AS_FILES_HOLD_THEM)
def test_numbers_that_stand_for_dates(axis, rng):
    name, stamps, attrs = AS_FILES_HOLD_THEM[axis]
    y = 10 * np.sin(2 * np.pi * DECIMAL) + DECIMAL / 10 + rng.normal(size=130)
    expected, da = pd.Series(y, MONTHS).robust, xr.DataArray(y, {name: (name, np.asarray(stamps), attrs)}, name)
    result, record = da.robust.trend(per="decade"), expected.trend(per="decade")
    assert [result.slope, result.s, result.pvalue] == close(record[["slope", "s", "pvalue"]].tolist(), 1e-2)
    assert result.attrs == record.attrs
    assert da.robust.changepoint().location == stamps[MONTHS.get_loc(expected.changepoint()["location"])]


@pytest.mark.parametrize("name", ["time", "Date", None])
def test_whole_years_under_other_names(name):
    assert pd.Series(range(30), pd.RangeIndex(1981, 2011, name=name)).robust.trend(per="decade")["slope"] == 10


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("time", np.arange(40) / 12),
        ("id", 200001 + np.arange(11)),
        ("nm", 1600 + np.arange(99) / 9),
        ("time_s", 1500 + np.arange(99) / 9),
        ("daylight", 1600 + np.arange(99) / 9),
        ("time_ms", 200101 + np.arange(5)),
        ("time", 10_000 + np.arange(500)),
    ],
)
def test_other_numbers_stay_numbers(name, numbers):
    record = pd.Series(3.0 * numbers, pd.Index(numbers, name=name)).robust.trend()
    assert record["slope"] == close(3) and (record.attrs["per"], record.attrs["season"]) == ("unit", "none")


@pytest.mark.parametrize(("name", "numbers"), [("time", DECIMAL), ("yyyymm", MONTHS.year * 100 + MONTHS.month)])
def test_row_numbers_never_stand_in_for_such_a_column(name, numbers):
    with pytest.raises(ValueError, match=f"x='{name}'"):
        pd.DataFrame({name: numbers, "v": DECIMAL}).robust.trend()


@pytest.mark.parametrize(
    "numbers",
    [
        (MONTHS.year - 1100) * 10_000 + MONTHS.month * 100 + 15,
        (MONTHS.year - 1000) * 100 + MONTHS.month,
        MONTHS.year * 10_000 + MONTHS.month * 100,
        MONTHS.year * 100 + 4 * MONTHS.month,
        MONTHS.year * 10 + MONTHS.quarter,
    ],
)
def test_dates_in_other_spellings_are_refused(numbers):
    with pytest.raises(ValueError, match="seems to spell dates"):
        pd.Series(DECIMAL, numbers.rename("date")).robust.trend()


def test_days_since_an_event_stay_numbers():
    da = xr.DataArray([1, 2, 3], {"time": ("time", [1, 2, 3], {"units": "days since planting"})})
    assert da.robust.trend().slope == 1


def test_numbers_that_are_nearly_dates_are_refused():
    with pytest.raises(ValueError, match=r"spreadsheet.*1899-12-30"):
        pd.Series([1, 2, 3], pd.Index([42005, 42036, 42064], name="Date")).robust.trend()
    with pytest.raises(ValueError, match=r"20010230.*model calendar"):
        pd.Series([1, 2, 3], pd.Index([20010130, 20010230, 20010330], name="date")).robust.trend()
    with pytest.raises(ValueError, match=r"'sols since 2012-08-06'.*delete its units"):
        xr.DataArray([1, 2, 3], {"time": ("time", [1, 2, 3], {"units": "sols since 2012-08-06"})}).robust.trend()


@pytest.mark.filterwarnings("ignore:this date/calendar/year zero convention")
@pytest.mark.parametrize("calendar", ["julian", "standard", "noleap"])
def test_a_record_that_crosses_1_bc(calendar):
    years = [year for year in range(-20, 20) if year or calendar == "noleap"]
    stamps = xr.CFTimeIndex([cftime.datetime(year, 1, 1, calendar=calendar) for year in years])
    assert pd.Series(np.arange(len(years)), stamps).robust.trend()[["slope_low", "slope_high"]].tolist() == [1, 1]


def test_a_year_and_a_month_in_the_index_or_in_one_number_are_dates(rng):
    dates = pd.date_range("1990", periods=120, freq="MS")
    dated = pd.Series(5 * np.sin(dates.month * np.pi / 6) + rng.normal(size=120), dates)
    levels = dated.set_axis(pd.MultiIndex.from_arrays([dates.year, dates.month], names=["year", "Month"]))
    for verb in ("anomalies", "trend", "lowess", "interval"):
        assert getattr(levels.robust, verb)().tolist() == getattr(dated.robust, verb)().tolist()
    packed = dated.set_axis(pd.Index(dates.year * 100 + dates.month, name="date"))
    assert packed.robust.correlate(packed, lag=11)[["r", "n"]].equals(dated.robust.correlate(dated, lag=11)[["r", "n"]])
    with pytest.raises(ValueError, match="do not spell dates"):
        levels.rename({1: 13}, level="Month").robust.trend()
