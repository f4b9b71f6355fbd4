"""Slopes of whole degrees and counts, which stick at 0 unless each value stands for its whole step."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from ..reference import close

pytestmark = pytest.mark.filterwarnings("ignore:the (trend|slope) is significant but")


def rounded(rng, n, slope, count=300):
    values = rng.uniform(size=(count, 1)) + slope * np.arange(n) + 1.5 * rng.normal(size=(count, n))
    return xr.DataArray(values.round(), {"time": np.arange(n) * 1.0}, ("cell", "time"))


@pytest.mark.parametrize("quantile", [None, 0.9])
@pytest.mark.parametrize(("n", "rise"), [(100, 0.5), (100, 1.5), (600, 0.2), (600, 0.7)])
def test_the_interval_holds_the_slope_of_the_unrounded_values(quantile, n, rise, rng):
    record = rounded(rng, n, rise / n).robust.trend("time", quantile=quantile)
    assert ((record.slope_low <= rise / n) & (record.slope_high >= rise / n)).mean() > 0.91
    assert ((record.slope_low <= record.slope) & (record.slope <= record.slope_high)).all()
    assert (record.slope_high - record.slope_low).median() < 3 * 3.92 * 1.5 * np.sqrt(12 / n**3)


def test_a_quantile_of_whole_degrees_has_a_slope_and_no_false_alarms(rng):
    assert rounded(rng, 2000, 0.5 / 2000, 60).robust.trend("time", quantile=0.9).slope.mean() == close(0.5 / 2000, 0.15)
    assert (rounded(rng, 200, 0).robust.trend("time", quantile=0.9).pvalue < 0.05).mean() < 0.08


def test_the_slope_stays_sens_and_the_textbook_stays_whole(rng):
    values = rounded(rng, 300, 0.001, 1)[0].to_series()
    theirs, fields = stats.theilslopes(values, values.index), ["slope", "slope_low", "slope_high"]
    assert values.robust.trend(serial=None)[fields].tolist() == [theirs.slope, theirs.low_slope, theirs.high_slope]
    record = values.robust.trend()
    assert record["slope"] == theirs.slope and record["slope_high"] > theirs.high_slope
    assert (values / 10).robust.trend()[fields].tolist() == close((record[fields] / 10).tolist())
    high = values.robust.trend(quantile=0.8)[fields]
    assert (values / 10).robust.trend(quantile=0.8)[fields].tolist() == close((high / 10).tolist())


@pytest.mark.parametrize("slope", [0.05, 0.93])
def test_a_line_through_ratings_has_an_interval_that_holds(slope, rng):
    table = pd.DataFrame({"run": np.arange(200).repeat(400), "x": rng.integers(0, 5, 80_000)})
    table["y"] = (slope * table["x"] + 1.2 * rng.normal(size=80_000)).round()
    limits = table.robust.groupby("run").theilsen("y", "x").conf_int().xs("x", level=1)
    assert ((limits["low"] <= slope) & (limits["high"] >= slope)).mean() > 0.9
    classical = table[:400].robust.theilsen("y", "x", cov_type="classical").conf_int().loc["x"]
    assert classical.tolist() == close(list(stats.theilslopes(table["y"][:400], table["x"][:400])[2:]))


@pytest.mark.parametrize("quantile", [None, 0.5])
def test_the_step_is_still_found_in_anomalies_and_beside_finer_values(quantile, rng):
    months = pd.date_range("1990", periods=360, freq="MS")
    raw = pd.DataFrame((15 + rng.normal(size=(360, 150)) + np.linspace(0, 0.5, 360)[:, None]), months)
    whole, slope = raw.round(), 0.5 / (359 / 12)
    for table in (whole - whole.groupby(months.month).transform("mean"), pd.concat([whole[:-12], raw[-12:].round(1)])):
        records = table.robust.trend(quantile=quantile)
        assert ((records["slope_low"] <= slope) & (records["slope_high"] >= slope)).mean() > 0.88


def test_a_quantile_of_rounded_values_falls_backwards_as_it_rises_forwards(rng):
    values = rounded(rng, 60, 0, 50)
    backwards = values.copy(data=values.to_numpy()[:, ::-1])
    forwards, backwards = (each.robust.trend("time", quantile=0.9) for each in (values, backwards))
    assert forwards.pvalue.to_numpy() == close(backwards.pvalue.to_numpy())
    assert forwards.slope_high.to_numpy() == close(-backwards.slope_low.to_numpy())


def test_a_plain_shift_of_one_step_gets_no_limit_beyond_it():
    table = pd.DataFrame({"x": np.repeat([0, 1], 100), "y": [3] * 98 + [4] * 102})
    assert table.robust.theilsen("y", "x").conf_int().loc["x", "high"] == 1
