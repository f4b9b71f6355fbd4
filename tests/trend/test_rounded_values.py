"""Slopes of whole degrees and counts, which stick at 0 unless each value stands for its whole step."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

from ..reference import close

pytestmark = pytest.mark.filterwarnings("ignore:the trend is significant but the slope is 0")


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
