"""Quantiles, covariates, stations and censored values, each against an independent answer."""

from itertools import permutations

import numpy as np
import pandas as pd
import pymannkendall
import pytest
import statsmodels.api as sm
import xarray as xr
from dask import config
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from scipy.signal import lfilter

from robust_accessor import robust

TEXTBOOK = {"season": None, "serial": None}
OPTIONS = {
    "quantile": {"quantile": 0.8},
    "covariates": {"covariates": ["flow"]},
    "within": {"within": "site"},
    "censored": {"censored": "limit"},
    "quantile and covariates": {"quantile": 0.8, "covariates": ["flow"], "within": "site"},
    "covariates within": {"covariates": ["flow"], "within": "site"},
    "censored and covariates": {"censored": "limit", "covariates": ["flow"], "within": "site"},
}
each_option = pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)


def monitoring(seed=0, months=60, sites=3):
    """A long table whose values rise by 0.5 a year and by 2 for each unit of flow."""
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2001", periods=months, freq="MS").repeat(sites)
    df = pd.DataFrame({"site": np.tile(list("abcdefg"[:sites]), months), "flow": rng.normal(size=len(dates))}, dates)
    levels = np.tile(10.0 * np.arange(sites), months) + 3 * np.cos(dates.month.to_numpy())
    df["y"] = levels + 0.5 * decimal_years(dates) + 2 * df.flow + rng.normal(size=len(df))
    df["limit"] = df.y < levels
    df["y"] = np.maximum(df.y, levels)
    return df.rename_axis("time")


def decimal_years(dates):
    return (dates.year - dates.year[0] + (dates.day_of_year - 1) / (365 + dates.is_leap_year)).to_numpy()


def dummies(labels):
    return pd.get_dummies(np.asarray(labels)).to_numpy(float)


def check_loss(residuals, quantile):
    return np.sum(residuals * (quantile - (residuals < 0)))


def best_loss(design, y, quantile):
    """By the dual linear programme."""
    found = linprog(-y, A_eq=design.T, b_eq=(1 - quantile) * design.sum(axis=0), bounds=(0, 1))
    return -found.fun - (1 - quantile) * y.sum()


def series_with_ties(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(12, 70)
    x = np.sort(rng.integers(0, n, n) if seed % 2 else rng.uniform(0, n, n)).astype(float)
    y = rng.normal() * x / n + rng.standard_t(3, n)
    return rng, x, np.round(y * 2) if seed % 3 == 0 else y, rng.integers(0, 1 + seed % 4, n)


@pytest.mark.parametrize("quantile", [0.13, 0.52, 0.91])
def test_quantile_equals_statsmodels(quantile):
    rng = np.random.default_rng(1)
    dates = pd.date_range("2001", periods=240, freq="MS")
    x = decimal_years(dates)
    y = pd.Series(np.sin(dates.month) + (1 + x / 10) * rng.normal(size=240), dates)
    for season, levels in [(None, np.ones((240, 1))), ("auto", dummies(dates.month))]:
        peer = sm.QuantReg(y.to_numpy(), np.column_stack([x, levels])).fit(quantile, p_tol=1e-9, max_iter=5000).params
        ours = robust(y).trend(quantile=quantile, season=season)
        assert_allclose(ours[["slope", "intercept"]], [peer[0], peer[1:].mean()], atol=1e-4)


@pytest.mark.filterwarnings("ignore:the trend is significant but the slope is 0")
@pytest.mark.parametrize("seed", range(12))
def test_quantile_slope_minimises_the_loss_and_the_interval_agrees_with_the_test(seed):
    rng, x, y, seasons = series_with_ties(seed)
    quantile = rng.choice([0.1, 0.25, 0.5, 0.77])
    ours = robust(pd.Series(y, x)).trend(quantile=quantile, season=seasons, level=0.7)
    levels = dummies(seasons)
    best = best_loss(np.column_stack([x, levels]), y, quantile)
    textbook = robust(pd.Series(y, x)).trend(quantile=quantile, season=seasons, serial=None)
    assert best_loss(levels, y - textbook.slope * x, quantile) == pytest.approx(best, rel=1e-9)
    assert ours.slope == textbook.slope or len(set(y)) <= len(y) / 2  # rounded values are spread over their steps
    assert ours.slope_low <= ours.slope <= ours.slope_high
    excludes_zero = ours.slope_low > 0 or ours.slope_high < 0
    assert ours.pvalue < 0.3 if excludes_zero else ours.pvalue > 0.3 or len(set(y)) < len(y)


def test_quantile_limits_invert_the_rank_test():
    x, y = np.arange(50.0), np.random.default_rng(2).normal(size=50)
    ours = robust(pd.Series(y, x)).trend(quantile=0.8, serial=None)

    def z(slope):
        scores = (y - slope * x > np.quantile(y - slope * x, 0.8)).astype(float)
        return np.corrcoef(scores, x)[0, 1] * np.sqrt(49)

    assert ours.z == pytest.approx(z(0))
    assert z(ours.slope_low - 1e-9) > 1.959964 > z(ours.slope_low + 1e-9)
    assert z(ours.slope_high - 1e-9) > -1.959964 > z(ours.slope_high + 1e-9)


def test_a_quantile_that_stays_on_a_tied_value_warns():
    showers = pd.Series(np.random.default_rng(0).random(300) < np.linspace(0, 0.5, 300)).astype(float)
    with pytest.warns(UserWarning, match="many values equal the quantile"):
        ours = robust(showers).trend(quantile=0.3)
    assert ours.slope == 0
    assert ours.pvalue < 0.001


def test_quantile_ignores_the_size_of_gross_errors():
    y = pd.Series(np.random.default_rng(3).normal(size=80))
    mild, gross = (robust(y.mask(y.index == 0, size)).trend(quantile=0.7) for size in (100, 1e36))
    assert_allclose(gross, mild, rtol=1e-9)


def test_quantile_of_daily_values_is_not_that_of_monthly_means():
    days = pd.date_range("2001", "2004-12-31")
    y = pd.Series(np.random.default_rng(4).normal(size=len(days)), days)
    daily, monthly = (robust(y).trend(quantile=0.9, aggregate=each) for each in ("auto", "mean"))
    assert daily.intercept > 1 > monthly.intercept
    assert "aggregation" not in daily.attrs


def test_quantile_with_covariates_is_the_joint_fit():
    df = monitoring()
    df["y"] += np.random.default_rng(5).normal(size=len(df))
    ours = robust(df).trend(quantile=0.7, covariates="flow", within="site").loc["y"]
    x, levels = decimal_years(df.index), dummies(df.site + df.index.month.astype(str))
    best = best_loss(np.column_stack([x, df.flow, levels]), df.y.to_numpy(), 0.7)
    assert best_loss(levels, (df.y - ours.slope * x - ours.coef_flow * df.flow).to_numpy(), 0.7) == pytest.approx(best)


def test_a_list_of_quantiles_adds_labels():
    y = monitoring(sites=1).y
    table, cube = robust(y).trend(quantile=[0.1, 0.9]), robust(y.to_xarray()).trend(quantile=[0.1, 0.9])
    assert table.index.name == "quantile"
    assert_allclose(table.loc[0.9], robust(y).trend(quantile=0.9))
    assert_allclose(cube.slope.sel(quantile=[0.1, 0.9]), table.slope)


def test_least_squares_with_covariates_equals_statsmodels():
    df = monitoring(sites=1)
    df["rain"] = df.flow**2 + decimal_years(df.index)
    peer = sm.OLS(
        df.y.to_numpy(), np.column_stack([decimal_years(df.index), df.flow, df.rain, dummies(df.index.month)])
    )
    peer = peer.fit()
    ours = robust(df).trend(covariates=["flow", "rain"], method="ols", serial=None).loc["y"]
    assert_allclose(ours[["slope", "coef_flow", "coef_rain"]], peer.params[:3])
    assert_allclose(ours[["stderr", "pvalue", "slope_low"]], [peer.bse[0], peer.pvalues[0], peer.conf_int()[0, 0]])
    assert ours.intercept == pytest.approx(peer.params[3:].mean() + peer.params[1:3] @ df[["flow", "rain"]].median())


@pytest.mark.parametrize(("method", "norm"), [("huber", "HuberT"), ("bisquare", "TukeyBiweight")])
def test_m_estimates_with_covariates_equal_statsmodels(method, norm):
    rng, x = np.random.default_rng(6), np.arange(80.0)
    z = x / 40 + rng.normal(size=80)
    y = 0.02 * x + z + rng.standard_t(2, 80)
    peer = sm.RLM(y, np.column_stack([x, z, np.ones(80)]), getattr(sm.robust.norms, norm)()).fit(tol=1e-13, maxiter=300)
    ours = robust(pd.Series(y)).trend(covariates={"z": z}, method=method, serial=None)
    assert_allclose(ours[["slope", "coef_z", "stderr"]], [*peer.params[:2], peer.bse[0]], rtol=1e-6)


def test_partial_test_equals_pymannkendall():
    rng = np.random.default_rng(7)
    z = np.arange(50) / 30 + rng.normal(size=50)
    y = z + rng.normal(size=50)
    peer = pymannkendall.partial_test(np.column_stack([y, z]))
    ours = robust(pd.Series(y)).trend(covariates={"z": z}, **TEXTBOOK)
    assert_allclose(ours[["pvalue", "z", "s", "var_s", "tau"]], [peer.p, peer.z, peer.s, peer.var_s, peer.Tau])


def test_covariates_resist_error_codes_on_both_sides():
    rng, x = np.random.default_rng(8), np.arange(120.0)
    z = x / 30 + rng.normal(size=120)
    y = 2 * z + 0.2 * rng.normal(size=120)
    y[[3, 50]], z[[20, 100]] = 1e20, -9999
    ours = robust(pd.Series(y)).trend(covariates={"z": z})
    assert ours.coef_z == pytest.approx(2, abs=0.06)
    assert ours.slope_low < 0 < ours.slope_high < 0.004


def test_daily_covariates_are_merged_like_the_values():
    rng, days = np.random.default_rng(9), pd.date_range("2001", "2004-12-31")
    df = pd.DataFrame({"z": rng.normal(size=len(days))}, days)
    df["y"] = 3 * df.z + 0.5 * decimal_years(days)
    ours = robust(df).trend(covariates="z").loc["y"]
    assert_allclose(ours[["slope", "coef_z"]], [0.5, 3], rtol=1e-6)


def test_a_covariate_is_matched_by_label_and_useless_ones_give_nan():
    df = monitoring(sites=1)
    whole = robust(df[12:]).trend(covariates="flow").loc["y"]
    assert_allclose(robust(df.y).trend(covariates=df.flow[12:][::-1]).drop("intercept"), whole.drop("intercept"))
    padded = robust(df[12:].assign(one=1.0, twice=2 * df.flow)).trend(covariates=["one", "flow", "twice"]).loc["y"]
    assert_allclose(padded[whole.index], whole)
    assert padded[["coef_one", "coef_twice"]].isna().all()
    assert np.isnan(robust(df.y).trend(covariates={"years": decimal_years(df.index)}).slope)


def test_regional_test_equals_pymannkendall():
    values = np.round(np.random.default_rng(10).normal(size=(25, 4)) + np.arange(25)[:, None] / 40 + [0, 5, 9, 2], 1)
    peer = pymannkendall.regional_test(values)
    ours = robust(xr.DataArray(values, dims=("time", "site"))).trend(within="site", **TEXTBOOK)
    expected = [peer.p, peer.z, peer.s, peer.var_s, peer.slope]
    assert_allclose([ours[name] for name in ("pvalue", "z", "s", "var_s", "slope")], expected)


@pytest.mark.parametrize("aggregate", ["auto", "sum"])
def test_each_station_is_merged_as_it_would_be_alone(aggregate):
    rng, days = np.random.default_rng(11), pd.date_range("2001", "2004-12-31", freq="3D")
    da = xr.DataArray(rng.normal(size=(len(days), 2)) * [1, 1000], {"time": days}, ("time", "site"))
    alone = robust(da).trend(aggregate=aggregate, serial=None)
    pooled = robust(da).trend(aggregate=aggregate, serial=None, within="site")
    assert_allclose([pooled.s, pooled.var_s], [alone.s.sum(), alone.var_s.sum()])
    one = robust(da[:, :1]).trend(aggregate=aggregate, within="site")
    assert_allclose(one.to_dataarray(), robust(da[:, 0]).trend(aggregate=aggregate).to_dataarray())


def test_copies_of_a_station_add_no_evidence():
    y = xr.DataArray(np.random.default_rng(12).normal(size=40) + np.arange(40) / 30, dims="time")
    pooled = robust(y.expand_dims(site=6)).trend(within="site")
    assert pooled.z == pytest.approx(float(robust(y).trend().z), rel=0.02)


def naive_s(x, y, is_limit, seasons, slope=0.0):
    r = y - slope * x
    is_above = ~is_limit[:, None] & ((r[:, None] > r) | ((r[:, None] == r) & is_limit))
    return np.sum(np.sign(x[:, None] - x) * is_above * (seasons[:, None] == seasons))


@pytest.mark.parametrize("seed", range(12))
def test_censored_equals_the_definition(seed):
    rng, x, y, seasons = series_with_ties(seed)
    limits = rng.choice([-1.0, 0.0, 1.0], len(y))
    is_limit, y = y < limits, np.maximum(y, limits)
    ours = robust(pd.Series(y, x)).trend(censored=is_limit, season=seasons, serial=None)
    assert ours.s == naive_s(x, y, is_limit, seasons)
    assert ours.n_censored == is_limit.sum()
    i, j = np.nonzero(x[:, None] > x)
    corners = np.unique(np.round((y[i] - y[j]) / (x[i] - x[j]), 11))
    between = np.array([naive_s(x, y, is_limit, seasons, b) for b in (corners[1:] + corners[:-1]) / 2])
    assert ours.slope == pytest.approx((corners[np.sum(between > 0)] + corners[np.sum(between >= 0)]) / 2, abs=1e-10)


def test_censored_variance_is_that_of_all_orders():
    x, y, is_limit = np.array([0, 1, 1, 2, 3, 4.0]), np.array([2, 1, 2, 3, 1, 2.5]), np.array([1, 0, 0, 1, 1, 0]) > 0
    every = [naive_s(np.array(order), y, is_limit, np.zeros(6)) for order in permutations(x)]
    assert robust(pd.Series(y, x)).trend(censored=is_limit, **TEXTBOOK).var_s == pytest.approx(np.var(every))


def test_without_limits_the_censored_trend_is_the_plain_one():
    y = monitoring(sites=1).y + np.random.default_rng(13).normal(size=60)
    plain = robust(y).trend(serial=None)
    assert_allclose(
        robust(y).trend(censored=np.zeros(60, bool), serial=None)[plain.index.drop("autocorr")], plain.drop("autocorr")
    )


def test_all_values_censored_give_nan_and_their_counts():
    ours = robust(pd.Series(np.arange(20.0)[::-1])).trend(censored=np.ones(20, bool))
    assert ours[["n", "n_censored"]].tolist() == [20, 20]
    assert ours.drop(["n", "n_censored"]).isna().all()


def test_censored_with_covariates_finds_both_effects():
    ours = robust(monitoring(months=120)).trend(censored="limit", covariates="flow", within="site").loc["y"]
    assert ours.slope_low < 0.5 < ours.slope_high < 0.6
    assert ours.coef_flow == pytest.approx(2, abs=0.2)


@each_option
def test_containers_groups_and_order_give_the_same_numbers(options):
    df = monitoring(sites=3 if "within" in options else 1)
    expected = robust(df).trend(columns="y", **options).loc["y"]
    shuffled = df.sample(frac=1, random_state=0).reset_index()
    assert_allclose(robust(shuffled).trend(x="time", columns="y", **options).loc["y"], expected)
    both = pd.concat([df.assign(river="upper"), monitoring(1).assign(river="lower")])
    assert_allclose(robust(both).groupby("river").trend(columns="y", **options).loc[("upper", "y")], expected)
    cube = df.set_index("site", append=True).to_xarray().transpose("site", "time")
    found = robust(cube).trend(columns="y", **options)
    assert_allclose([found[f"y_{name}"].item() for name in expected.index], expected)


@each_option
def test_lazy_cubes_stay_lazy_and_results_save(options, tmp_path):
    cubes = [monitoring(seed).set_index("site", append=True).to_xarray() for seed in range(2)]
    cube = xr.concat(cubes, "river").transpose("site", "river", "time")
    cube.y.attrs["units"], cube.flow.attrs["units"] = "mg L-1", "m3 s-1"
    eager = robust(cube).trend(columns="y", **options)
    with config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        lazy = robust(cube.chunk(river=1, site=2, time=25)).trend(columns="y", **options)
    xr.testing.assert_identical(lazy.compute(), eager)
    assert eager.y_slope.attrs["units"].startswith("mg L-1 ")
    assert "covariates" not in options or eager.y_coef_flow.attrs["units"] == "mg L-1 (m3 s-1)-1"
    eager.to_netcdf(tmp_path / "trend.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "trend.nc"), eager)


@each_option
def test_units_change_no_pvalue_and_relative_slopes_are_shares_of_the_level(options):
    df = monitoring(2)
    df["y"] += 50
    first = robust(df).trend(columns="y", **options).loc["y"]
    second = (
        robust(df.assign(y=df.y * 1e-7, flow=df.flow * 300 + 5)).trend(columns="y", relative=True, **options).loc["y"]
    )
    assert second.pvalue == pytest.approx(first.pvalue, rel=1e-4)
    middle = first.intercept + first.slope * decimal_years(df.index)[-1] / 2
    assert second.slope == pytest.approx(100 * first.slope / middle, rel=1e-4)


@each_option
def test_constant_short_and_empty_series(options):
    df = monitoring().assign(y=4.0, limit=False)
    assert robust(df).trend(columns="y", **options).loc["y", ["slope", "pvalue"]].tolist() == [0, 1]
    for few in (df[:2], df[:0], df.assign(y=np.nan)):
        assert robust(few).trend(columns="y", **options).loc["y", ["slope", "pvalue"]].isna().all()


def test_groups_of_stations_along_their_own_dimension():
    cube = monitoring(sites=4).set_index("site", append=True).to_xarray().y
    cube = cube.assign_coords(region=("site", ["north", "south", "north", "south"]))
    grouped = robust(cube).groupby("region").trend(within="site").sel(region="south", drop=True)
    xr.testing.assert_allclose(grouped, robust(cube[:, 1::2]).trend(within="site"))


def test_least_squares_within_stations_has_a_level_for_each():
    df = monitoring()
    ours = robust(df).trend(within="site", method="ols", columns="y", serial=None)
    assert_allclose(ours, robust(df).trend(season=["month", "site"], method="ols", columns="y", serial=None))


def test_windows_rows_and_model_calendars():
    df = monitoring(sites=1)
    options = {"quantile": 0.7, "covariates": "flow", "season": None}
    last = robust(df).rolling(55).trend(columns="y", **options).iloc[-1]
    assert_allclose(last, robust(df[5:]).trend(columns="y", **options).loc["y"])
    wide = df[["y"]].T
    assert_allclose(robust(wide).trend(axis=1, censored=df.limit), robust(df).trend(columns="y", censored="limit"))
    time = xr.date_range("2001", periods=60, freq="MS", calendar="360_day", use_cftime=True)
    cube = xr.DataArray(np.arange(60.0) + np.array([[0], [7]]), {"time": time}, ("member", "time"))
    assert robust(cube).trend(within="member", quantile=0.5).slope == pytest.approx(12)


def test_rows_without_a_station_or_a_mark_are_left_out():
    df = monitoring().astype({"limit": "boolean"})
    gappy = df.assign(site=df.site.where(np.arange(180) != 7), limit=df.limit.where(np.arange(180) != 9))
    options = {"within": "site", "censored": "limit", "columns": "y"}
    assert_allclose(robust(gappy).trend(**options), robust(df[~np.isin(np.arange(180), [7, 9])]).trend(**options))


@pytest.mark.parametrize("option", ["quantile", "covariates", "within", "censored"])
def test_red_noise_raises_few_false_alarms_and_a_rise_is_found(option):
    rng, time = np.random.default_rng(14), np.linspace(0, 1, 100)

    def red(*shape):
        values = lfilter([0.8], [1, -0.6], rng.normal(size=(*shape, 400, 130)))[..., 30:]
        return xr.DataArray(values, dims=("site", "series", "time")[-values.ndim :])

    noise, driver, own_noise, limit = red(), red() + 3 * time, red(4), 0.5 - np.floor(3 * time) / 2

    def share_found(values):
        data, options = {
            "quantile": (values, {"quantile": 0.9}),
            "covariates": (values + driver, {"covariates": {"driver": driver}}),
            "within": (values + own_noise / 2, {"within": "site"}),
            "censored": (np.maximum(values, limit), {"censored": values < limit}),
        }[option]
        return (robust(data).trend(**options).pvalue < 0.05).mean()

    assert share_found(noise) <= 0.08
    assert share_found(noise + 5 * time) >= 0.85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantile": 90}, r"quantile must lie in \(0, 1\)"),
        ({"quantile": [0.5, 0]}, r"quantile must lie in \(0, 1\)"),
        ({"quantile": []}, "one or more different"),
        ({"quantile": 0.9, "censored": "limit"}, "quantile= cannot be combined with censored="),
        ({"quantile": 0.9, "method": "ols"}, "quantile=.*method='ols'"),
        ({"censored": "limit", "aggregate": "mean"}, "censored=.*aggregate='mean'"),
        ({"censored": "flow"}, "censored must be True where"),
        ({"censored": "site"}, "compare text with its mark"),
        ({"censored": True}, "for each value"),
        ({"within": "site", "exact": True}, "exact=True.*within="),
        ({"within": "site", "method": "siegel"}, "siegel.*within="),
        ({"within": "place"}, "place"),
        ({"covariates": "flow", "serial": "hamed_rao"}, "hamed_rao.*covariates="),
        ({"covariates": "site"}, "site"),
        ({"covariates": np.zeros(180)}, "need names"),
        ({"covariates": {"z": np.zeros(5)}}, "covariate 'z'"),
        ({"covariates": {"z": pd.Series(1.0, pd.date_range("1950", periods=5))}}, "covariate 'z'"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        robust(monitoring()).trend(columns="y", **options)
