"""Differences between periods."""

from functools import partial

import pandas as pd
import xarray as xr
from scipy import stats

from robust_accessor import robust

from .harness import Race, Row, agree, near


def two_periods(rng, cells=100_000):
    time = pd.date_range("1961", periods=60, freq="YS")
    cube = xr.DataArray(
        rng.standard_t(rng.choice([3, 10, 100]), (60, near(rng, cells))), {"time": time}, ("time", "cell")
    )
    first, second = cube[:30], cube[30:]
    peer = partial(stats.ttest_ind, first.to_numpy(), second.to_numpy(), trim=0.2, equal_var=False)

    def check(ours, theirs):
        agree(robust(first).difference(second, serial=None).pvalue, theirs.pvalue)

    return Race(partial(robust(first).difference, second), peer, check)


ROWS = [Row("`difference`, 30 and 30 steps, 100,000 cells", "SciPy", 2, two_periods)]
