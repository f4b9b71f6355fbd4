"""Censored statistics against SciPy, R's NADA and the definitions."""

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

from robust_accessor import read_censored

ESTIMATES = ["mean", "median", "std"]
METHODS = pytest.mark.parametrize("method", ["km", "ros"])
# Simulated results. NADA 1.6-1.2 gave the mean and median of cenfit, and the mean, median and sd of ros.
NADA = {
    "<2 <2 3.2 6.4 <8 <2 <8 4.4 10.4 <8 0.7 0.9 10.1 2.6 0.5 <8 <1": (
        [2.930481283422, 0.9],
        [2.882850501534, 1.277429846258, 3.2147594484803],
    ),
    "1.7 <1.5 1.8 <1.5 2.2 2 1.6 <1.5 1.5 <1.5 <1.5 2.6 <1.5": (
        [1.723076923077, 1.5],
        [1.527786746536, 1.5, 0.5261370254021],
    ),
}


def sample(rng, n):
    values, limits = rng.lognormal(0.7, 1, n).round(1) + 0.1, rng.choice([0.5, 1, 2, 8], n, p=[0.4, 0.3, 0.2, 0.1])
    return pd.DataFrame({"value": np.maximum(values.round(1), limits), "censored": values.round(1) < limits})


def estimates(lab, method):
    return lab["value"].robust.censored_stats(lab["censored"], method)[ESTIMATES].to_numpy()


def scipy_km(values, flags):
    """Turned over, upper limits are the lower limits of survival analysis."""
    curve = stats.ecdf(stats.CensoredData.right_censored(-values, flags)).sf
    at, left = -curve.quantiles, curve.probabilities
    shares = -np.diff(left, prepend=1)
    shares[-1] += left[-1]
    mean, n = shares @ at, len(values)
    middle = (at[left <= 0.5 + 1e-9][0] + at[left < 0.5 - 1e-9][0]) / 2 if left[-1] < 0.5 - 1e-9 else np.nan
    return mean, middle, np.sqrt(shares @ (at - mean) ** 2 * n / (n - 1))


def naive_ros(values, flags):
    measured = np.sort(values[~flags])
    hidden = values[flags & (values <= measured[-1])]
    exceeds, above, places, hidden_places = 0.0, np.inf, [], []
    for limit in [*np.unique(hidden)[::-1], 0]:
        between = np.sum((measured >= limit) & (measured < above))
        below = np.sum(measured < limit) + np.sum(hidden <= limit)
        new = exceeds + (1 - exceeds) * between / max(between + below, 1)
        places += [1 - new + (new - exceeds) * (r + 1) / (between + 1) for r in range(between)]
        count = np.sum(hidden == limit)
        hidden_places += [(1 - new) * (r + 1) / (count + 1) for r in range(count)]
        exceeds, above = new, limit
    line = np.polyfit(stats.norm.ppf(sorted(places)), np.log(measured), 1)
    whole = np.concatenate([measured, np.exp(np.polyval(line, stats.norm.ppf(hidden_places)))])
    return whole.mean(), np.median(whole), whole.std(ddof=1)


@pytest.mark.parametrize(("method", "reference"), [("km", scipy_km), ("ros", naive_ros)])
def test_it_equals_the_definition(method, reference, rng):
    for n in [*range(8, 50), 3000]:
        lab = sample(rng, n)
        assert_allclose(estimates(lab, method), reference(*(column.to_numpy() for _, column in lab.items())), 1e-10)


@pytest.mark.parametrize("text", NADA)
def test_it_equals_nada(text):
    lab = read_censored(text.split())
    assert_allclose(estimates(lab, "km")[:2], NADA[text][0], 1e-11)
    assert_allclose(estimates(lab, "ros"), NADA[text][1], 1e-11)


@METHODS
def test_nothing_censored_gives_the_ordinary_statistics(method, rng):
    s = pd.Series(rng.normal(size=30))
    assert_allclose(s.robust.censored_stats(False, method), [s.mean(), s.median(), s.std(), 30, 0])


@METHODS
def test_all_censored_gives_nan_and_the_counts(method):
    found = read_censored(["<1", "<2", None, "<1"]).robust.censored_stats(method=method).loc["value"]
    assert found[ESTIMATES].isna().all() and found[["n", "n_censored"]].tolist() == [3, 3]


def test_what_cannot_be_known_is_nan():
    assert np.isnan(estimates(read_censored(["<1", "<1", "<1", "2", "3"]), "km")).tolist() == [False, True, False]
    for cells in (["<1", "2"], ["<1", "2", "2"], ["<1", "0", "2", "3"]):
        assert np.isnan(estimates(read_censored(cells), "ros")).all()


@METHODS
def test_flags_follow_their_values_through_containers_groups_and_windows(method, rng):
    labs = {site: sample(rng, 40) for site in "ab"}
    expected = [estimates(lab, method) for lab in labs.values()]
    long = pd.concat(labs, names=["site", "time"])
    assert_allclose(long.robust.groupby("site").censored_stats("censored", method)[ESTIMATES], expected)
    values, flags = (long[name].unstack("site") for name in long)
    assert_allclose(values.robust.censored_stats(flags[::-1], method)[ESTIMATES], expected)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        lazy = long.to_xarray().chunk(time=7).robust.censored_stats(method=method, dim="time")
    assert_allclose(lazy[[f"value_{name}" for name in ESTIMATES]].to_dataarray().T, expected)
    cube = xr.DataArray(values)
    assert_allclose(cube.robust.censored_stats(xr.DataArray(flags), method)["mean"], estimates(long, method)[0])
    lab = labs["a"]
    moving = lab.robust.rolling(15)["value"].censored_stats("censored", method)[ESTIMATES]
    assert_allclose(moving[14:], [estimates(lab[k : k + 15], method) for k in range(26)])


def test_a_value_without_a_flag_is_left_out():
    flags = pd.array([True, None, False, False], "boolean")
    assert pd.Series([1.0, 50, 2, 3]).robust.censored_stats(flags)[["mean", "n"]].tolist() == [2, 3]


def test_flags_must_be_flags():
    frame = pd.DataFrame({"value": [1.0, 2, 3], "limit": 0.5, "remark": ["<", "", ""]})
    with pytest.raises(ValueError, match=r"True where a value is only an upper limit.*0\.5"):
        frame.robust.censored_stats("limit")
    with pytest.raises(TypeError, match="remark"):
        frame.robust.censored_stats("remark")


def test_non_detects_without_their_limits_are_refused():
    values = pd.Series([np.nan] * 30 + [1.5, 2, 3, 8, 12])
    with pytest.raises(ValueError, match="put its detection limit there"):
        values.robust.censored_stats(values.isna())
