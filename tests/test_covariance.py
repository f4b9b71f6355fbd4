import itertools
import pickle

import numpy as np
import pandas as pd
import pytest

from .reference import cases, close, rows

both = pytest.mark.parametrize("method", ["mcd", "mve"])


@pytest.mark.parametrize("p", [1, 2, 3])
def test_mcd_equals_enumeration(p, rng):
    df = pd.DataFrame(rng.standard_t(2, (13, p)))
    subsets = itertools.combinations(range(13), (14 + p) // 2)
    best = min(np.linalg.slogdet(np.atleast_2d(np.cov(df.values[list(subset)].T)))[1] for subset in subsets)
    assert df.robust.mcd().objective == close(best)


@both
def test_exact_fits(method):
    df = pd.DataFrame([(k, k) for k in range(7)] + [(2, 5)]) * 0.1 + 1e6
    result = getattr(df.robust, method)()
    assert result.exact_fit and rows(result.outliers) == [7] and result.distances[7] == np.inf
    same = getattr(pd.DataFrame([(1, 2)] * 9 + [(1, 3), (4, 2)]).robust, method)()
    assert same.exact_fit and rows(same.outliers) == [9, 10] and same.location.tolist() == [1, 2]


@both
@pytest.mark.parametrize(("n", "p", "far"), [(100, 2, 50), (500, 10, 50), (20_000, 6, 50), (200, 3, 1e36)])
def test_a_far_cluster_of_40_percent(method, n, p, far, rng):
    df = pd.DataFrame(rng.normal(size=(n, p)))
    bad = rng.random(n).argsort() < 0.4 * n
    df.loc[bad] += far
    result = getattr(df.robust, method)()
    assert result.outliers[bad].all() and result.outliers[~bad].mean() < 0.1 and not result.exact_fit


@both
def test_consistent_on_normal_data(method, rng):
    truth = np.array([[4, 1.2], [1.2, 1]])
    result = getattr(pd.DataFrame(rng.multivariate_normal([5, 0], truth, 20_000)).robust, method)()
    assert result.covariance.values == close(truth, 0.06)
    assert result.initial.covariance.values == close(truth, 0.25)
    assert result.outliers.mean() == close(0.025, 0.25)


@both
def test_affine_equivariance(method, rng):
    df, mix = pd.DataFrame(rng.standard_t(3, (20, 2))), np.array([[1e-12, 3e12], [2e-12, -1e12]])
    plain, mixed = getattr(df.robust, method)(), getattr((df @ mix).robust, method)()
    assert mixed.distances.values == close(plain.distances.values, 1e-6)
    assert mixed.covariance.values == close(mix.T @ plain.covariance.values @ mix, 1e-6, 0)


def test_labels_groups_and_errors(rng):
    df = pd.DataFrame(rng.normal(size=(62, 2)), columns=["a", "<b>"]).assign(site=["u", "v"] * 30 + ["w"] * 2)
    df.loc[4, "a"] = np.nan
    result, grouped = pickle.loads(pickle.dumps(df.robust.mcd())), df.robust.groupby("site").mcd()
    assert np.isnan(result.distances[4]) and not result.outliers[4] and "&lt;b&gt;" in result._repr_html_()
    assert df.robust.cov().equals(result.covariance) and df.robust.corr().equals(result.correlation)
    single = df[df.site == "u"].robust.mcd()
    pd.testing.assert_frame_equal(grouped.covariance.loc["u"], single.covariance)
    pd.testing.assert_series_equal(grouped.distances[df.site == "u"], single.distances)
    assert grouped.location.loc["w"].isna().all() and "61 rows used" in repr(grouped)
    for h in (3, 100, 0.2, np.nan):
        with pytest.raises(ValueError, match=r"^h"):
            df.robust.mcd(h=h)
    with pytest.raises(ValueError, match="only 3 of 3"):
        df[:3].robust.mcd()
    assert df.robust.mcd(h=1.0).initial.covariance.values == close(df[["a", "<b>"]].dropna().cov().values)


@cases("covariance", "mcd")
def test_reference_mcd(case, df):
    expect = case["expect"]
    fits = [
        df.robust.mcd(case["x"], correct=case["params"]["small_sample_correction"], seed=seed) for seed in range(10)
    ]
    assert sum(each.objective <= expect["objective"] + 1e-8 for each in fits) >= 9
    for prefix, result in (("raw_", fits[0].initial), ("", fits[0])):
        assert result.location.values == close(expect[f"{prefix}center"], 1e-6)
        assert result.covariance.values == close(np.array(expect[f"{prefix}cov"]), 1e-6)
        assert rows(result.outliers) == expect[f"{prefix}outliers"]
    assert fits[0].distances.values ** 2 == close(expect["squared_distances"], 1e-6)
