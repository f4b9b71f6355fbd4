"""Groups from by=: their pairs and their analysis of variance, against R's WRS2 1.1-7 and statsmodels."""

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from statsmodels.stats.oneway import anova_oneway

from .test_two_samples import METHODS, TEST, A, B

C = pd.Series([14, 18.5, 11.2, 22.3, 16.1, 9.4, 19.9, 15.5, -3])


@pytest.fixture
def df():
    table = pd.concat({"a": A, "b": B, "c": C}, names=["g", "id"]).rename("y").reset_index()
    return table.sample(frac=1, random_state=0)


def test_anova_equals_wrs2(df):
    assert_allclose(df.robust.anova("y", by="g"), [6.5610222257578, 2, 11.4326659269103, 0.0126546470682], 1e-10)


@pytest.mark.parametrize("share", [0, 0.2])
def test_anova_equals_statsmodels_for_each_column_and_outer_group(share, rng):
    df = pd.DataFrame(rng.lognormal(size=(300, 2))).assign(g=rng.integers(0, 5, 300), site=rng.choice(["p", "q"], 300))
    for (site, column), row in df.robust.groupby("site").anova(by="g", share=share).iterrows():
        peer = anova_oneway([part for _, part in df[df.site == site].groupby("g")[column]], trim_frac=share)
        assert_allclose(row, [peer.statistic, *peer.df, peer.pvalue], 1e-9)


def test_holm_equals_wrs2(df):
    result = df.robust.difference("y", by="g")
    assert result.index.tolist() == [("a", "b"), ("a", "c"), ("b", "c")]
    assert_allclose(result["difference"], [2.35, -2.255357142857, -4.605357142857], 1e-10)
    assert_allclose(result["pvalue"], [0.02109558175793, 0.27556973006466, 0.09094445503064], 1e-10)


@METHODS
def test_each_pair_is_the_difference_of_its_samples(method, df):
    result = df.robust.difference("y", by="g", method=method, adjust=None)
    assert_allclose(result.loc["b", "c"], B.robust.difference(C, method=method), 1e-12)
    paired = df.robust.difference("y", by="g", method=method, adjust=None, paired="id")
    assert_allclose(paired.loc["b", "c"], B.robust.difference(C, method=method, paired=True), 1e-12)


def test_two_groups_give_one_record_in_the_order_of_their_categories(df):
    two = df[df.g != "c"].sort_index().astype({"g": pd.CategoricalDtype(["c", "b", "a"])})
    result = two.robust.difference("y", by="g", paired=True)
    assert_allclose(result, B.robust.difference(A, paired=True))
    assert (result.attrs["first"], result.attrs["second"]) == ("b", "a")


@METHODS
@pytest.mark.parametrize(("label", "values"), [("d", [5.0]), ("d", [5.0] * 8), ("d", [np.nan] * 3), (None, [1, 2, 99])])
def test_a_group_without_a_test_leaves_the_others_alone(method, label, values, df):
    wider = pd.concat([df, pd.DataFrame({"g": label, "y": values})])
    result, alone = (each.robust.difference("y", by="g", method=method) for each in (wider, df))
    assert_array_equal(result.loc[alone.index], alone)
    assert result.drop(alone.index)[TEST].isna().all(axis=None)


def test_outer_groups_obey_min_count(df):
    groups = df[df.g != "c"].assign(early=df["id"] < 4).robust.groupby("early", min_count=10)
    assert groups.difference("y", by="g")["difference"].isna().to_dict() == {False: False, True: True}


def test_anova_says_why_it_has_no_result(df):
    with pytest.warns(UserWarning, match="'d': one row"):
        assert pd.concat([df, pd.DataFrame({"g": ["d"], "y": 1})]).robust.anova("y", by="g").isna().all()
    unlabelled = pd.concat([df, pd.DataFrame({"g": [None, "empty"], "y": [1, np.nan]})])
    assert unlabelled.robust.anova("y", by="g").equals(df.robust.anova("y", by="g"))


@pytest.mark.parametrize("verb", ["difference", "anova"])
def test_xarray_gives_the_same_numbers_lazily_and_can_save_them(verb, df, tmp_path):
    ds = df.assign(z=np.sqrt(df.y + 3)).drop(columns="id").reset_index(drop=True).to_xarray().set_coords("g")
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        lazy = getattr(ds.chunk(index=7).assign_coords(g=ds.g).robust, verb)("y", by="g")
    assert_array_equal(lazy.to_dataarray().T, getattr(df.robust, verb)("y", by="g"))
    assert_array_equal(getattr(ds.robust, verb)(by="g").y_pvalue, lazy.pvalue)
    lazy.to_netcdf(tmp_path / "result.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "result.nc"), lazy.compute())


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda df: df.robust.difference("typo", by="g"), KeyError, "typo"),
        (lambda df: df.robust.anova("y", by="typo"), KeyError, "typo"),
        (lambda df: df.robust.anova("g", by="id"), TypeError, "'g'"),
        (lambda df: df[df.g == "a"].robust.difference("y", by="g"), ValueError, "not 1"),
        (lambda df: df[df.g == "a"].robust.anova("y", by="g"), ValueError, "not 1"),
        (lambda df: df.robust.difference("y", by="g", paired=True), ValueError, "column of subjects"),
        (lambda df: df.assign(id=1).robust.difference("y", by="g", paired="id"), ValueError, "one row for each"),
        (lambda df: pd.Series(range(999)).robust.difference(by=np.arange(999)), ValueError, "2 to 100 groups"),
    ],
)
def test_bad_input_is_named(call, error, words, df):
    with pytest.raises(error, match=words):
        call(df)


def test_a_group_that_is_trimmed_to_one_value_is_a_known_level(rng):
    young = np.r_[rng.poisson(14, 10), rng.poisson(9, 10), [0] * 9, 3]
    table = pd.DataFrame({"dose": np.repeat([0, 1, 2], 10), "young": young})
    nearly_equal = table.assign(young=young + 1e-7 * rng.normal(size=30))
    assert_allclose(table.robust.anova("young", by="dose"), nearly_equal.robust.anova("young", by="dose"), 1e-4)


def test_samples_that_are_mostly_zero_say_why_they_have_no_test():
    table = pd.DataFrame({"boy": [0, 1] * 20, "cigarettes": [0] * 36 + [5, 10, 20, 20]})
    with pytest.warns(UserWarning, match="share=0 compares the means"):
        assert np.isnan(table.robust.difference("cigarettes", by="boy")["pvalue"])
    assert table.robust.difference("cigarettes", by="boy", share=0)["pvalue"] > 0.5
