"""Groups, bins and windows against the host libraries' own."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pandas.testing import assert_frame_equal, assert_series_equal
from xarray.groupers import BinGrouper, TimeResampler, UniqueGrouper

from . import naive


@pytest.fixture
def df(rng):
    n = 300
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 150, n) ** 2, "h"),
            "site": rng.choice(np.array(["b", "a", "c", None]), n),
            "kind": pd.Categorical(rng.choice(["lo", "hi"], n), ["unused", "lo", "hi"]),
            "v": np.where(rng.random(n) < 0.1, np.nan, rng.standard_t(2, n)),
            "w": rng.normal(size=n),
        },
        pd.MultiIndex.from_arrays([rng.integers(0, 4, n), rng.permutation(n)], names=["batch", "row"]),
    )


KEYS = {
    "name": lambda df: "site",
    "several": lambda df: ["kind", "site"],
    "categorical": lambda df: "kind",
    "level": lambda df: "batch",
    "level and column": lambda df: ["batch", "site"],
    "series": lambda df: df["time"].dt.month,
    "array": lambda df: np.arange(len(df)) % 3,
    "function": lambda df: lambda label: label[1] % 2,
    "grouper": lambda df: pd.Grouper(key="time", freq="W"),
    "grouper in a list": lambda df: ["site", pd.Grouper(key="time", freq="QS")],
}


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(
    "options",
    [{}, {"sort": False}, {"dropna": False}, {"observed": False}, {"observed": False, "sort": False, "dropna": False}],
)
def test_groupby_equals_pandas(key, options, df):
    if len(options) == 3 and key == "several" and pd.__version__ < "3":
        pytest.skip("pandas 2 itself crashes here")
    options = {"observed": True} | options
    ours, theirs = df.robust.groupby(KEYS[key](df), **options), df.groupby(KEYS[key](df), **options)
    assert_frame_equal(ours[["v", "w"]].median(), theirs[["v", "w"]].median())
    assert_series_equal(ours["v"].median(), theirs["v"].median())


def test_as_index(df):
    assert_frame_equal(
        df.robust.groupby("site", as_index=False).median(), df.groupby("site", as_index=False).median(numeric_only=True)
    )


@pytest.mark.parametrize("dtype", ["int16", "int64"])
def test_the_integer_shortcut_equals_pandas(dtype, rng):
    frame = pd.DataFrame({"key": (rng.integers(-900, 900, 400_000) * 3).astype(dtype), "v": rng.normal(size=400_000)})
    frame.loc[:30_000, "key"] = 6  # one long group among short ones
    assert_frame_equal(frame.robust.groupby("key").median(), frame.groupby("key").median())
    centered = frame.v - frame.groupby("key").v.transform("median")
    expected = centered / centered.abs().groupby(frame.key).transform("median") / 1.482602218505602
    assert_series_equal(frame.robust.groupby("key")["v"].zscore(), expected)


def test_rows_without_a_key_pass_through(df):
    cleaned, keyless = df.robust.groupby("site").sigma_clip(1), df["site"].isna()
    assert_frame_equal(cleaned[keyless], df[keyless])
    assert cleaned.index.equals(df.index) and cleaned["w"][~keyless].isna().any()
    assert df.robust.groupby("site")["w"].zscore()[keyless].isna().all()


@pytest.mark.parametrize(
    "options", [{"rule": "MS"}, {"rule": "5D", "closed": "right", "label": "right"}, {"rule": "90h", "origin": "start"}]
)
def test_resample_equals_pandas(options, df):
    assert_frame_equal(
        df.robust.resample(on="time", **options).median(), df.resample(on="time", **options)[["v", "w"]].median()
    )
    s = df.set_index("time")["v"].tz_localize("UTC").tz_convert("Asia/Tokyo")
    assert_series_equal(s.robust.resample(**options).median(), s.resample(**options).median())


@pytest.mark.parametrize("window", [1, 4, 7, 500, "1h", "49h", "20D", pd.Timedelta("100D")])
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("closed", [None, "left", "both", "neither"])
def test_rolling_equals_pandas(window, center, closed, df):
    frame = df.sort_values("time").set_index("time")
    options = {"window": window, "center": center, "closed": closed}
    for extra in ({}, {"min_periods": 1}):
        expected = frame[["v", "w"]].rolling(**options, **extra).apply(np.nanmedian, raw=True)
        assert_frame_equal(frame.robust.rolling(**options, **extra).median(), expected)
    assert_series_equal(
        frame.robust.groupby("site")["v"].rolling(**options).median(),
        frame.groupby("site")["v"].rolling(**options).median(),
    )


@pytest.mark.parametrize("shape", naive.SHAPES)
@pytest.mark.parametrize("window", [200, 201, 333, "400s"])
def test_long_windows_equal_pandas(shape, window, rng):
    values = naive.SHAPES[shape](rng, 4000)
    s = pd.Series(np.append(values, values[::-1]), pd.to_timedelta(rng.integers(0, 3, 8000).cumsum(), "s"))
    s[rng.random(8000) < 0.03] = np.nan
    assert_series_equal(s.robust.rolling(window, 1).median(), s.rolling(window, 1).median(), rtol=1e-15, atol=0)


def test_other_windows_of_pandas(df):
    s = df.drop_duplicates("time").sort_values("time").set_index("time")["w"]
    for obj, options in [
        (s, {"window": 5, "step": 3}),
        (s, {"window": pd.api.indexers.FixedForwardWindowIndexer(window_size=4)}),
        (s[::-1], {"window": "30D"}),
    ]:
        assert_series_equal(obj.robust.rolling(**options).median(), obj.rolling(**options).median())
    shuffled = s.sample(frac=1, random_state=0).reset_index()
    np.testing.assert_array_equal(
        shuffled.robust.rolling("30D", on="time")["w"].median(), s.rolling("30D").median()[shuffled.time]
    )


def test_rolling_on_a_column_is_labelled_as_in_pandas(df):
    frame = df.sort_values("time").reset_index(drop=True)[["time", "site", "w"]]
    assert_frame_equal(
        frame.robust.rolling("9D", on="time").median(), frame[["time", "w"]].rolling("9D", on="time").median()
    )
    ours, theirs = frame.robust.groupby("site").rolling("9D", on="time"), frame.groupby("site").rolling("9D", on="time")
    assert_series_equal(ours["w"].median(), theirs["w"].median())
    assert_frame_equal(ours.median(), theirs.median())


def test_each_window_and_bin_is_an_axis_of_its_own(rng):
    s = pd.Series(rng.normal(size=60), pd.date_range("2001", periods=60, freq="MS"))
    assert s.robust.resample("YS").trend()["slope"].iloc[1] == pytest.approx(s["2002"].robust.trend()["slope"])
    for obj in (s, s[::-1]):
        found = obj.robust.rolling(30, min_periods=3).trend()
        for stop in (12, 30, 50):
            np.testing.assert_allclose(
                found.iloc[stop - 1], obj.iloc[max(stop - 30, 0) : stop].robust.trend(), rtol=1e-9
            )


@pytest.fixture(params=["standard", "360_day"])
def da(request, rng):
    time = xr.date_range("2000", periods=200, freq="9D", calendar=request.param).delete(slice(50, 70))
    coords = {"time": time, "lat": [10.0, 20, 35, 50], "basin": (("lat", "lon"), rng.choice([1, 2, np.nan], (4, 3)))}
    return xr.DataArray(rng.normal(size=(4, 180, 3)), coords, ("lat", "time", "lon"), "t")


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("groupby", lambda: {"group": "time.month"}),
        ("groupby", lambda: {"group": "time.season"}),
        ("groupby", lambda: {"group": ["time.year", "time.month"]}),
        ("groupby", lambda: {"group": "basin"}),
        ("groupby", lambda: {"lat": BinGrouper([0, 15, 16, 40])}),
        ("groupby", lambda: {"time": TimeResampler("YS"), "lat": UniqueGrouper()}),
        ("resample", lambda: {"time": "QS"}),
        ("resample", lambda: {"time": "30D", "closed": "right", "label": "right"}),
        ("rolling", lambda: {"time": 6, "center": True}),
        ("rolling", lambda: {"time": 5, "min_periods": 2}),
        ("rolling", lambda: {"time": 3, "lat": 2, "min_periods": 4, "center": {"time": True}}),
    ],
)
def test_equals_xarray(method, arguments, da):
    ours, theirs = getattr(da.robust, method)(**arguments()).median(), getattr(da, method)(**arguments()).median()
    xr.testing.assert_allclose(ours, theirs.transpose(*ours.dims))
    assert (
        ours.dims == theirs.dims
        or len(arguments()) == 2
        or isinstance(arguments().get("group"), list)
        or "basin" in ours.dims
    )


def test_xarray_groups_over_more_dimensions(da):
    found = da.robust.groupby("time.month").mad(dim=["time", "lon"])
    assert found.sel(month=3, lat=20) == naive.mad(da.sel(lat=20)[da.time.dt.month == 3].values)
    cleaned = da.robust.groupby("basin").winsorize(0.3)
    xr.testing.assert_equal(cleaned.where(da.basin.isnull()), da.where(da.basin.isnull()))
    xr.testing.assert_equal(
        cleaned.where(da.basin == 1), da.where(da.basin == 1).robust.winsorize(0.3, dim=["lat", "lon"])
    )
    within = da.robust.groupby("time.month").rolling(time=3).median()
    xr.testing.assert_allclose(within, da.groupby("time.month").map(lambda part: part.rolling(time=3).median()))


@pytest.mark.parametrize("grouper", [{"key": "site"}, {"key": "site", "sort": True}, {"level": "batch"}])
def test_a_grouper_without_a_frequency(grouper, df):
    assert_series_equal(
        df.robust.groupby(pd.Grouper(**grouper))["w"].median(), df.groupby(pd.Grouper(**grouper))["w"].median()
    )


def test_the_key_of_a_grouper_is_the_time_axis():
    frame = pd.DataFrame({"t": pd.date_range("2000", periods=60, freq="MS"), "v": np.arange(60) / 12})
    assert_frame_equal(
        frame.robust.groupby(pd.Grouper(key="t", freq="YS")).trend(), frame.robust.resample("YS", on="t").trend()
    )


def test_awkward_xarray_labels_and_chunks(da, tmp_path):
    reversed_da = da[::-1]
    assert reversed_da.robust.groupby("lat").median(dim=...).lat.equals(reversed_da.lat)
    assert da.assign_coords(z=2.0).robust.trend().z_.variable.equals(da.robust.trend().z.variable)
    assert da[:, :0].chunk(lat=2).robust.mad(dim="time").isnull().all()
    da.chunk(time=50, lat=2).robust.rolling(time=5, lat=3).median().to_zarr(tmp_path / "boxes", zarr_format=2)
    da.where(da.lat > 10).robust.changepoint().to_netcdf(tmp_path / "change.nc")
    assert xr.load_dataset(tmp_path / "change.nc").k[0].isnull().all()
