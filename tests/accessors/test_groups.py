"""Groups, bins and windows against the host libraries' own."""

import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal, assert_series_equal
from xarray.groupers import BinGrouper, TimeResampler, UniqueGrouper

from .. import naive
from ..summaries.test_summaries import DEFINITIONS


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


@pytest.mark.parametrize(
    "dtype", ["int64", "uint8", "float32", "Int64", "Float64", "string", "M8[s]", "int64[pyarrow]"]
)
@pytest.mark.parametrize("n", [0, 1, 200])
def test_one_plain_key_equals_pandas(dtype, n, rng):
    key = pd.Series(rng.integers(0, 9, n) * 25).astype(dtype)
    frame = pd.DataFrame({"key": key if dtype in ("int64", "uint8") else key.mask(key.index == 3), "v": rng.random(n)})
    assert_frame_equal(frame.robust.groupby("key").median(), frame.groupby("key").median())


def test_selected_keys_pass_through_cleaning(df):
    frame = df.assign(number=np.arange(len(df)) % 3)
    for key in ("site", "number"):
        scores = frame.robust.groupby(key)[[key, "w"]].zscore()
        assert_frame_equal(scores, frame.robust.groupby(key).zscore()[[key, "w"]])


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
@pytest.mark.parametrize("window", [64, 65, 128, 129, 200, 201, 333, "400s"])
def test_long_windows_equal_pandas(shape, window, rng):
    values = naive.SHAPES[shape](rng, 4000)
    s = pd.Series(np.append(values, values[::-1]), pd.to_timedelta(rng.integers(0, 3, 8000).cumsum(), "s"))
    s[rng.random(8000) < 0.03] = np.nan
    assert_series_equal(s.robust.rolling(window, 1).median(), s.rolling(window, 1).median(), rtol=1e-15, atol=0)


class Bounds(pd.api.indexers.BaseIndexer):
    def get_window_bounds(self, num_values, min_periods, center, closed, step):
        assert min_periods == self.window_size
        return self.starts, self.stops


@pytest.mark.parametrize("verb", ["median", "iqr", "mad"])
@given(naive.samples(st.sampled_from([1, 2, 70, 300, 900])), st.integers(0, 999), st.booleans())
def test_any_windows_equal_the_definition(verb, v, seed, only_forward):
    rng, n = np.random.default_rng(seed), len(v)
    v = np.where(rng.random(n) < rng.choice([0, 0.1, 0.9]), np.nan, v)
    starts = np.sort(rng.integers(0, n + 1, n)) if only_forward else rng.integers(0, n + 1, n)
    stops = np.minimum(starts + rng.integers(0, rng.choice([3, 150, 400]), n), n)
    stops = np.maximum.accumulate(stops) if only_forward else stops
    found = getattr(pd.Series(v).robust.rolling(Bounds(window_size=2, starts=starts, stops=stops)), verb)()
    parts = (v[start:stop][~np.isnan(v[start:stop])] for start, stop in zip(starts, stops, strict=True))
    expected = [DEFINITIONS[verb][0](part) if len(part) > 1 else np.nan for part in parts]
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_long_windows_within_groups_and_across_blocks(rng):
    frame = pd.DataFrame({"key": rng.integers(0, 3, 300_000), "v": rng.normal(size=300_000).cumsum().round()})
    for window in (500, 40_000):
        ours, theirs = (each.groupby("key")["v"].rolling(window, 1, center=True) for each in (frame.robust, frame))
        assert_series_equal(ours.median(), theirs.median())
    assert_series_equal(ours.iqr(), theirs.quantile(0.75) - theirs.quantile(0.25))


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
    boxes = da.chunk(time=50, lat=2).robust.rolling(time=5, lat=3).median()
    boxes.to_dataset(name="median").to_zarr(tmp_path / "boxes", zarr_format=2)
    da.where(da.lat > 10).robust.changepoint().to_netcdf(tmp_path / "change.nc")
    assert xr.load_dataset(tmp_path / "change.nc").k[0].isnull().all()


@pytest.mark.parametrize("key", ["k", "x"])
def test_a_grouper_keeps_its_labels(key):
    da = xr.DataArray(np.arange(6.0), {"x": list("uvwxyz"), "k": ("x", list("xxuuvv"))}, "x")
    found = da.robust.groupby({key: UniqueGrouper(labels=np.array(["x", "u"]))}).median()
    assert found.to_series().to_dict() == ({"x": 0.5, "u": 2.5} if key == "k" else {"x": 3, "u": 0})


def test_a_categorical_key_keeps_its_order():
    da = xr.DataArray(np.arange(4.0), {"k": ("x", pd.Categorical(list("aabb"), ["b", "a"]))}, "x")
    assert list(da.robust.groupby("k").median().to_series().items()) == [("b", 2.5), ("a", 0.5)]


def test_the_options_of_xarray_change_nothing(da):
    expected = da.robust.groupby(["lat", "time.year"]).median()
    with xr.set_options(arithmetic_broadcast=False, keep_attrs=False, arithmetic_join="exact"):
        xr.testing.assert_identical(da.robust.groupby(["lat", "time.year"]).median(), expected)


def test_coordinates_may_be_chunked_unlike_the_data(da):
    lazy = da.chunk(lat=1).assign_coords(basin=da.basin.chunk(lat=2).variable)
    xr.testing.assert_equal(lazy.robust.rolling(lat=2, lon=2).median(), da.robust.rolling(lat=2, lon=2).median())


def test_each_group_looks_back_along_its_own_rows():
    time = pd.date_range("2024", periods=4, freq="h")
    frame = pd.DataFrame({"k": list("aaaabbbbcccc"), "v": [1.0, 2, 4, 8] * 3}, [*time[::-1], *time[::-1], *time])
    found = frame.robust.groupby("k").rolling("2h").v.median()
    assert found.tolist() == [1, 1.5, 3, 6] * 3
    assert_series_equal(found, frame.groupby("k").rolling("2h").v.median())
    da = xr.DataArray(frame.v.values, {"time": frame.index.values, "k": ("time", frame.k.values.astype(str))}, "time")
    assert da.robust.groupby("k").rolling(time="2h").median().values.tolist() == found.tolist()


@pytest.mark.parametrize("rule", ["MS", "W", "D", "12h", "5D", "7h"])
def test_bins_within_groups_equal_each_group_alone(rule, df):
    groups = df.robust.groupby("site").resample(rule, on="time")
    parts = {site: part.robust.resample(rule, on="time") for site, part in df.groupby("site")}
    assert_frame_equal(groups.mad(), pd.concat({site: part.mad() for site, part in parts.items()}, names=["site"]))
    scores = pd.concat([part.w.zscore() for part in parts.values()]).reindex(df.index)
    assert_series_equal(groups.w.zscore(), scores)


def test_columns_are_attributes_of_groups_and_windows(df):
    for parts in (df.robust.groupby("site"), df.robust.rolling(3)):
        assert_series_equal(parts.w.mad(), parts["w"].mad())
        assert "w" in dir(parts) and pickle.loads(pickle.dumps(parts)).w.mad().equals(parts.w.mad())
        with pytest.raises(AttributeError, match="no verb or column 'depth'"):
            _ = parts.depth


def test_an_unordered_dimension_is_sorted_into_groups():
    da = xr.DataArray([1.0, 2, 3], {"lat": [30, 10, 20]})
    xr.testing.assert_equal(da.robust.groupby("lat").median(), da.groupby("lat").median())


def test_a_static_variable_has_no_spread_in_groups(da):
    dataset = xr.Dataset({"t": da, "depth": da.isel(time=0, drop=True)})
    assert list(dataset.robust.resample(time="YS").mad()) == ["t"]
    xr.testing.assert_identical(dataset.robust.rolling(time=3).mad().depth, dataset.depth)


def test_windows_that_would_take_hours_are_refused():
    s = pd.Series(np.random.default_rng(0).normal(size=200_000))
    da = xr.DataArray(s.to_numpy(), dims="time")
    for attempt in (
        s.robust.rolling(100_000).trend,
        s.robust.rolling(100_000).qn,
        da.chunk().robust.rolling(time=100_000).trend,
        xr.DataArray(np.zeros((2000, 2000))).robust.rolling(dim_0=500, dim_1=500).median,
    ):
        with pytest.raises(ValueError, match=r"the limit is \S+ values in all the windows"):
            attempt()
    assert s.robust.rolling(100_000).median().iloc[-1] == s[-100_000:].median()
    assert s.robust.rolling(100_000, step=199_999).qn().iloc[-1] == s[-100_000:].robust.qn()  # the cure


def test_bins_that_would_fill_the_memory_are_refused():
    frame = pd.DataFrame({"k": 1, "v": 1.0}, pd.date_range("2000", periods=1000, name="time"))
    in_model_calendar = xr.DataArray(frame.v.values, {"time": xr.date_range("2000", periods=1000, calendar="noleap")})
    for attempt in (
        lambda: frame.robust.resample("1ms"),
        lambda: frame.to_period().robust.resample("1ms"),
        lambda: frame.robust.groupby("k").resample("1ms"),
        lambda: frame.robust.groupby(["k", pd.Grouper(freq="1ms")]),
        lambda: frame.to_xarray().robust.resample(time="1ms"),
        lambda: frame.to_xarray().robust.groupby(time=TimeResampler("1ms")),
        lambda: in_model_calendar.robust.resample(time="1s"),
    ):
        with pytest.raises(ValueError, match=r"would make [\d,]+ bins, and the limit is"):
            attempt()
    labels = pd.Categorical(range(1000))
    with pytest.raises(ValueError, match="1,000,000,000 combinations"):
        frame.robust.groupby([labels] * 3, observed=False)
    apart = frame.assign(k=range(1000))[::100]  # each group is short, however far they lie apart
    assert len(apart.robust.groupby("k").resample("1ms").median()) == 10


@pytest.mark.parametrize(
    "call",
    [
        lambda obj: obj.groupby("k")[["k", "v"]],
        lambda obj: obj.groupby(pd.Grouper(freq="5D")).v.rolling(2),
        lambda obj: obj.groupby("k", group_keys=False).v.resample("D"),
        lambda obj: obj.groupby("k", as_index=False).rolling(2),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_rarer_forms_equal_pandas(call, step, rng):
    frame = pd.DataFrame({"k": np.repeat([3, 1, 2], 6), "v": rng.random(18)}, pd.date_range("2000", periods=18))[::step]
    found, expected = call(frame.robust).median(), call(frame).median()
    assert_frame_equal(pd.DataFrame(found), pd.DataFrame(expected), check_freq=False)
