import numpy as np
import pandas as pd
import pytest
import xarray as xr
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import optimize, stats

from robust_accessor import set_options
from robust_accessor._summaries.by_name import NAMES


@pytest.fixture
def s(rng):
    return pd.Series(rng.lognormal(size=40))


@pytest.mark.parametrize("summary", NAMES)
def test_the_estimate_is_the_summary_and_lies_inside(summary, s):
    record = s.robust.interval(summary, resamples=100)
    assert list(record.index) == ["estimate", "low", "high", "n"]
    assert record["low"] < record["estimate"] == getattr(s.robust, summary)() < record["high"]
    narrow = s.robust.interval(summary, 0.6, resamples=100)
    assert record["low"] < narrow["low"] and narrow["high"] < record["high"]
    assert_series_equal(pd.concat([s[::-1], s[:3] * np.nan]).robust.interval(summary, resamples=100), record)
    rescaled = (s * 2.0**600).robust.interval(summary, resamples=100)
    np.testing.assert_allclose(rescaled[:3], record[:3] * (1 if summary == "medcouple" else 2.0**600))


@pytest.mark.parametrize("n", [6, 7, 20, 51, 5000])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_the_median_follows_hettmansperger_and_sheather(n, level, rng):
    x = np.sort(rng.normal(size=n))
    coverage = 1 - 2 * stats.binom.cdf(np.arange(n) - 1, n, 0.5)
    k = np.flatnonzero(coverage >= level)[-1]
    excess = (coverage[k] - level) / (coverage[k] - coverage[k + 1])
    share = (n - k) * excess / (k + (n - 2 * k) * excess)
    record = pd.Series(x).robust.interval("median", level)
    expected = share * x[[k, -k - 1]] + (1 - share) * x[[k - 1, -k]]
    np.testing.assert_allclose(record[["low", "high"]], expected, atol=1e-10)
    exact = stats.quantile_test(x).confidence_interval(level)
    assert exact.low <= record["low"] and record["high"] <= exact.high


def test_the_trimmed_mean_follows_halls_transformation(s):
    pulled = np.asarray(stats.mstats.winsorize(s.to_numpy(), (0.2, 0.2)))
    error, skew = np.sqrt(40 * pulled.var() / (24 * 23)), stats.skew(pulled) / np.sqrt(40)

    def end(t):
        root = optimize.brentq(lambda u: u + skew * u**2 / 3 + skew**2 * u**3 / 27 + skew / 6 - t, -20, 20)
        return stats.trim_mean(s, 0.2) - error * root

    record = s.robust.interval("trimmed_mean", share=0.2)
    np.testing.assert_allclose(record[["low", "high"]], [end(t) for t in stats.t.ppf([0.975, 0.025], 23)], rtol=1e-4)
    assert s.robust.interval("trimmed_mean", share=0.4, resamples=100).attrs["method"] == "bootstrap"


def test_a_large_sample_gives_scipys_percentile_interval(rng):
    x = rng.lognormal(size=1000)
    theirs = stats.bootstrap([x], stats.median_abs_deviation, n_resamples=2000, method="percentile", rng=rng)
    ours = pd.Series(x).robust.interval("mad")[["low", "high"]]
    np.testing.assert_allclose(ours, theirs.confidence_interval, atol=0.4 * theirs.standard_error)


@pytest.mark.parametrize("summary", ["median", "trimmed_mean", "mad", "iqr", "biweight_scale"])
@pytest.mark.parametrize("distribution", [stats.norm(), stats.gamma(2), stats.t(3)])
def test_coverage_of_twenty_values(summary, distribution, rng):
    population = distribution.ppf((np.arange(20_000) + 0.5) / 20_000)
    ends = pd.DataFrame(rng.choice(population, (20, 3000))).robust.interval(summary, resamples=500)
    truth = getattr(pd.Series(population).robust, summary)()
    assert 0.92 <= ((ends["low"] <= truth) & (truth <= ends["high"])).mean() <= 0.98


@pytest.mark.parametrize(("summary", "n"), [("qn", 100), ("sn", 101)])
def test_finite_sample_factors_do_not_push_the_interval_off_rounded_data(summary, n, rng):
    population = rng.poisson(4, 100_000)
    ends = pd.DataFrame(rng.choice(population, (n, 50))).robust.interval(summary, resamples=100)
    truth = getattr(pd.Series(population).robust, summary)()
    assert ((ends["low"] <= truth) & (truth <= ends["high"])).mean() >= 0.92


def test_options_reach_the_summary(s):
    plain = s.robust.interval("mad", resamples=100)
    np.testing.assert_allclose(s.robust.interval("mad", resamples=100, constant=2)[:3], 2 * plain[:3])
    assert not s.robust.interval("mad", resamples=100, seed=1).equals(plain)
    raw, corrected = (s.robust.interval("qn", resamples=100, correct=each) for each in (False, True))
    assert raw["estimate"] == s.robust.qn(correct=False) and raw["high"] == corrected["high"]


def test_weights_are_resampled_with_their_values(s):
    df = pd.DataFrame({"v": s, "w": np.where(s > 1, 1, 1e-9)})
    record = df.robust.interval("median", weights="w", resamples=100).loc["v"]
    assert 1 < record["low"] < record["estimate"] == df.robust.median(weights="w")["v"] < record["high"]
    lazy = df.to_xarray().chunk(index=7).robust.interval("median", weights="w", resamples=100)
    assert lazy["v_high"] == record["high"]
    with pytest.raises(ValueError, match="not negative"):
        (-df).to_xarray().chunk(index=7).robust.interval("median", weights="w", resamples=100).compute()


@pytest.mark.parametrize("summary", ["median", "trimmed_mean", "mad", "shorth"])
def test_awkward_groups_leave_the_others_alone(summary, s):
    values = pd.Series([*s, 7.0, *[3.0] * 9, np.nan, 99.0, *s[1:], np.inf])
    keys = [*"a" * 40, "one", *["constant"] * 9, "empty", None, *["infinite"] * 40]
    table = values.robust.groupby(pd.Series(keys)).interval(summary, resamples=100)
    assert table.loc["a"].tolist() == s.robust.interval(summary, resamples=100).tolist()
    assert table.loc[["one", "constant", "empty"], ["low", "high"]].isna().all(axis=None)
    assert table["n"].to_dict() == {"a": 40, "constant": 9, "empty": 0, "infinite": 40, "one": 1}
    assert np.isfinite(table.loc["infinite"]).all()


def test_one_long_series_gives_the_same_bits_on_any_threads(rng):
    long = pd.Series(rng.normal(size=30_000))
    with set_options(threads=1):
        expected = long.robust.interval("mad", resamples=60).to_frame()
    with set_options(threads=3):
        assert_frame_equal(long.robust.interval("mad", resamples=60).to_frame(), expected, check_exact=True)


def test_the_ends_have_the_units_of_their_summary(s):
    da = xr.DataArray(s, name="air", attrs={"units": "degC"})
    assert "units_metadata" not in da.robust.interval()["estimate"].attrs
    assert da.robust.interval("mad", resamples=100)["low"].attrs == {
        "long_name": "lower confidence limit of the mad of air",
        "units": "degC",
        "units_metadata": "temperature: difference",
    }
    assert isinstance(pd.to_timedelta(s, "h").robust.interval()["low"], pd.Timedelta)


def test_mistakes(s):
    with pytest.raises(ValueError, match=r"unknown summary 'describe'.*'median'"):
        s.robust.interval("describe")
    with pytest.raises(TypeError, match="mad has no option 'share'"):
        s.robust.interval("mad", share=0.1)
    with pytest.raises(ValueError, match="needs at least 20,000 resamples"):
        s.robust.interval("mad", 0.9999)
    with pytest.raises(ValueError, match="the limit is"):
        pd.Series(np.arange(1e5)).robust.interval("qn", resamples=10**6)


@pytest.mark.parametrize("n", [200, 1000])
def test_the_interval_of_sn_holds_on_flat_data(n):
    samples = pd.DataFrame(np.random.default_rng(n).random((n, 200)))
    found = samples.robust.interval("sn", resamples=100)
    truth = 1.1926 / 4  # half of the points lie within 1/4 of any point in the middle half
    assert ((found["low"] <= truth) & (truth <= found["high"])).mean() >= 0.9
