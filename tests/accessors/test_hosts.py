"""Over generated data and all arguments of groupby, resample and rolling, our median is the host's or a refusal."""

import inspect
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pandas.api.indexers import FixedForwardWindowIndexer
from pandas.testing import assert_frame_equal, assert_series_equal
from xarray.groupers import BinGrouper, TimeResampler, UniqueGrouper

one_of = st.sampled_from
more_examples = settings(max_examples=2 * settings().max_examples)
# Earlier hosts order and type some labels differently. Our results are the same beside every version.

# Each refusal that is meant, by the words that give its reason.
REFUSALS = re.compile(
    "is refused: |window must be at least 1|do not hold each of these periods once|would have no effect"
    "|lacks the dimension|center names|Invalid frequency"
)


def compare(obj, call, assert_equal):
    """Calls that the host itself cannot answer prove nothing, and are not counted."""
    try:
        with warnings.catch_warnings(record=True, action="always") as host_warnings:
            expected = call(obj)
    except Exception:
        assume(False)
    try:
        with warnings.catch_warnings(action="ignore" if host_warnings else "error"):
            found = call(obj.robust)
    except ValueError as error:
        assert REFUSALS.search(str(error))
    else:
        assert_equal(found, expected)


def some_of(**options):
    return st.fixed_dictionaries({}, optional={name: one_of(values) for name, values in options.items()})


@pytest.mark.parametrize("method", ["groupby", "resample", "rolling"])
@pytest.mark.parametrize("obj", [pd.Series([1.0]), pd.DataFrame({"v": [1.0]}), xr.DataArray([1.0]), xr.Dataset()])
def test_every_argument_of_the_host_is_known(method, obj):
    theirs, ours = (inspect.signature(getattr(each, method)).parameters for each in (obj, obj.robust))
    named = {name for name, parameter in theirs.items() if parameter.kind != parameter.VAR_KEYWORD}
    assert named <= set(ours)


# pandas


@st.composite
def frames(draw):
    rng, n = np.random.default_rng(draw(st.integers(0, 999))), draw(one_of([1, 2, 7, 30, 60]))
    hours = np.sort(rng.integers(0, draw(one_of([20, 200, 3000])), n)) * draw(one_of([1, 24]))
    time = (pd.Timestamp("2020-02-27") + pd.to_timedelta(hours, "h")).as_unit(draw(one_of(["s", "us", "ns"])))
    kind = draw(one_of(["naive", "naive", "UTC", "Europe/Berlin", "durations", "periods"]))
    if kind in ("durations", "periods"):
        time = time - time[0] if kind == "durations" else time.to_period("D")
    elif kind != "naive":
        time = time.tz_localize("UTC").tz_convert(kind)
    frame = pd.DataFrame(
        {
            "v": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
            "time": time,
            "site": rng.choice(np.array(["b", "a", "c", None], object)[: draw(one_of([2, 4]))], n),
            "kind": pd.Categorical(rng.choice(["lo", "hi"], n), ["unused", "lo", "hi"]),
            "batch": rng.integers(0, 3, n),
            "w": rng.integers(0, 50, n),
        },
        rng.permutation(n),
    )
    order = draw(one_of(["oldest first", "newest first", "by site", "sites both ways", "shuffled"]))
    if order == "by site":
        return frame[::-1].sort_values("site", kind="stable")
    if order == "sites both ways":
        return pd.concat([frame[frame["site"] != "a"], frame[frame["site"] == "a"][::-1]])
    return {"oldest first": frame, "newest first": frame[::-1], "shuffled": frame.sort_index()}[order]


SWITCHES = {name: [True, False] for name in ("as_index", "sort", "group_keys", "dropna")}
GROUPBY = st.builds(
    lambda by, observed, options: {"by": by, "observed": observed, **options},
    one_of(["site", "kind", "batch", ["site"], ["batch", "site"], ["kind", "site"]]),
    st.booleans(),
    some_of(**SWITCHES),
)
RESAMPLE = st.builds(
    lambda rule, options: {"rule": rule, **options},
    one_of(["6h", "7h", "D", "5D", "W", "2W", "MS", "ME", "QS", "YE", "B", "M", pd.Timedelta("36h")]),
    st.just({})
    | some_of(
        closed=["left", "right"],
        label=["left", "right"],
        convention=["start", "end"],
        origin=["start", "epoch", "end", "end_day"],
        offset=["90min"],
        group_keys=[True, False],
    ),
)
ROLLING = st.builds(
    lambda window, options: {"window": window, **options},
    one_of([0, 1, 2, 5, "1h", "2h", "25h", "3D", pd.Timedelta("40D"), FixedForwardWindowIndexer(window_size=3)]),
    some_of(
        min_periods=[0, 1, 2],
        center=[True, False],
        closed=["left", "right", "both", "neither"],
        step=[None, None, 1, 3],
        win_type=[None, None, "boxcar"],
        method=["single", "single", "table"],
    ),
)
SELECTIONS = one_of([lambda parts: parts["v"], lambda parts: parts.w, lambda parts: parts[["w", "v"]], lambda p: p])


def assert_same_table(found, expected):
    """The types of numbers may differ, as ours are always float64."""
    if len(expected) == 0:  # pandas then loses levels of the index
        assert len(found) == 0
        return
    assert_equal = assert_series_equal if expected.ndim == 1 else assert_frame_equal
    assert_equal(found, expected, check_dtype=False, check_freq=False)


def with_time(frame, as_index, *keys):
    """Only the columns that the call uses, and the arguments that name the time."""
    frame = frame[[name for name in frame if name in ("v", "time", "w", *keys)]]
    return (frame.set_index("time"), {}) if as_index else (frame, {"on": "time"})


def key_names(groupby):
    return np.ravel(groupby["by"]).tolist()


@more_examples
@given(frames(), GROUPBY, SELECTIONS, one_of(["columns", "levels", "arrays", "bins"]))
def test_pandas_groupby(frame, groupby, select, keys_are):
    keys = key_names(groupby)
    if keys_are == "levels":
        frame, groupby = frame.set_index(keys)[["v", "w"]], groupby | {"by": None, "level": groupby["by"]}
    elif keys_are == "arrays":
        frame, groupby = frame[["v", "w"]], groupby | {"by": [frame[key].to_numpy() for key in keys]}
    elif keys_are == "bins":
        frame, groupby = frame[["v", "time", "w", *keys]], groupby | {"by": [*keys, pd.Grouper(key="time", freq="W")]}
    else:
        frame = frame[["v", "w", *keys]]
    compare(frame, lambda obj: select(obj.groupby(**groupby)).median(), assert_same_table)


@more_examples
@given(frames(), RESAMPLE, SELECTIONS, one_of(["index", "column", "level"]))
def test_pandas_resample(frame, resample, select, time_is):
    frame, where = with_time(frame, time_is != "column")
    if time_is == "level":
        frame, where = frame.set_index(np.arange(len(frame)), append=True), {"level": "time"}
    compare(frame, lambda obj: select(obj.resample(**resample, **where)).median(), assert_same_table)


@more_examples
@given(frames(), ROLLING, SELECTIONS, st.booleans())
def test_pandas_rolling(frame, rolling, select, time_is_index):
    frame, where = with_time(frame, time_is_index)
    compare(frame, lambda obj: select(obj.rolling(**rolling, **where)).median(), assert_same_table)


@more_examples
@given(frames(), GROUPBY, RESAMPLE, SELECTIONS, st.booleans())
def test_pandas_resample_within_groups(frame, groupby, resample, select, time_is_index):
    frame, where = with_time(frame, time_is_index, *key_names(groupby))
    if not time_is_index:  # pandas takes the labels of the rows for their positions in `on`
        frame = frame.reset_index(drop=True)
    compare(frame, lambda obj: select(obj.groupby(**groupby).resample(**resample, **where)).median(), assert_same_table)


@more_examples
@given(frames(), GROUPBY, ROLLING, SELECTIONS, st.booleans())
def test_pandas_rolling_within_groups(frame, groupby, rolling, select, time_is_index):
    frame, where = with_time(frame, time_is_index, *key_names(groupby))
    assume(groupby["observed"] or groupby.get("sort", True))  # or else pandas labels rows with the wrong category
    rolling = {name: value for name, value in rolling.items() if name != "step"}  # pandas has none within groups
    compare(frame, lambda obj: select(obj.groupby(**groupby).rolling(**rolling, **where)).median(), assert_same_table)


# xarray


@st.composite
def arrays(draw):
    rng, n = np.random.default_rng(draw(st.integers(0, 999))), draw(one_of([1, 5, 40]))
    calendar = draw(one_of(["standard", "noleap", "360_day", "UTC", "America/New_York", "durations"]))
    if calendar in ("standard", "noleap", "360_day"):
        time = xr.date_range("1999-11-20", periods=300, freq="31h", calendar=calendar)
    else:
        time = pd.date_range("1999-11-20", periods=300, freq="31h", tz=None if calendar == "durations" else calendar)
        time = time - time[0] if calendar == "durations" else time
    values = np.where(rng.random((3, n, 4)) < 0.2, np.nan, rng.normal(size=(3, n, 4)))
    coords = {
        "time": time[np.sort(rng.choice(300, n, replace=False))],
        "lat": [30.0, 20, 10],
        "zone": ("lon", list("baab")),
        "basin": (("lat", "lon"), rng.choice([1, 2, np.nan], (3, 4))),
        "height": 2.0,
    }
    array = xr.DataArray(values, coords, ("lat", "time", "lon"), "t")
    if draw(st.booleans()):
        return array
    series, static = rng.integers(0, 9, n), rng.random((3, 4))
    return xr.Dataset(
        {"depth": (("lat", "lon"), static), "t": array, "index": ("time", series), "sea": ("lat", list("xyz"))}
    )


def assert_same_array(found, expected):
    """The order of new dimensions depends on whether xarray finds flox, so it is not compared."""
    assert set(found.dims) == set(expected.dims) and set(found.coords) == set(expected.coords)
    xr.testing.assert_allclose(found.compute(), expected, check_dim_order=False)


XARRAY_GROUPS = one_of(
    [
        *({"group": key} for key in ("time.month", "time.season", "lat", "zone", "basin", "time")),
        {"group": ["time.year", "time.month"]},
        {"group": ["zone", "time.year"]},
        {"lat": BinGrouper([0, 15, 16, 40])},
        {"lat": BinGrouper(2, right=False, labels=["south", "north"])},
        {"zone": UniqueGrouper()},
        {"time": BinGrouper(pd.date_range("1999", periods=4, freq="YS"))},
        {"time": xr.groupers.SeasonGrouper(["DJF", "MAM", "JJAS"])},
        {"time": TimeResampler("MS"), "zone": UniqueGrouper()},
        {"group": {"time": TimeResampler("10D", closed="right")}},
    ]
)


@more_examples
@given(
    arrays(),
    XARRAY_GROUPS,
    some_of(squeeze=[False], restore_coord_dims=[False, True], eagerly_compute_group=[False]),
    one_of([None, None, ...]),
)
def test_xarray_groupby(obj, groups, options, dim):
    if groups == {"group": "lat"} and isinstance(obj, xr.Dataset):
        obj = obj.drop_vars("basin")  # xarray keeps this for a DataArray alone, and we keep it for both
    is_zoned = isinstance(obj.time.dtype, pd.DatetimeTZDtype)
    assume(not (is_zoned and len(groups) > 1))  # xarray then loses the zone, and finds every group empty
    compare(obj, lambda each: each.groupby(**groups, **options).median(dim=dim), assert_same_array)


@more_examples
@given(
    arrays(),
    one_of(["12h", "5D", "MS", "ME", "QS-DEC", "YS", pd.Timedelta("100h"), TimeResampler("20D", label="right")]),
    some_of(
        closed=["left", "right"],
        label=["left", "right"],
        offset=["90min"],
        origin=["start", "epoch", "end"],
        skipna=[None, True, False],
        restore_coord_dims=[None, False],
    ),
    one_of([None, None, ["time", "lon"]]),
)
def test_xarray_resample(obj, rule, options, dim):
    compare(obj, lambda each: each.resample(time=rule, **options).median(dim=dim), assert_same_array)


@more_examples
@given(
    arrays(),
    one_of([{"time": 1}, {"time": 4}, {"time": 5}, {"lon": 2}, {"time": 3, "lat": 2}, {"lon": 3, "lat": 3}]),
    some_of(min_periods=[None, 1, 2, 4], center=[True, False, {"time": True}, {"lon": True}]),
)
def test_xarray_rolling(obj, windows, options):
    assume((options.get("min_periods") or 0) <= np.prod(list(windows.values())))
    compare(obj, lambda each: each.rolling(windows, **options).median(), assert_same_array)
