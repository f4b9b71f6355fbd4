"""Confidence intervals."""

import numpy as np
import pandas as pd
from scipy import stats

from robust_accessor import robust

from .harness import Race, Row, agree, near


def grouped_mad(rng, groups=200, size=200):
    groups, size = near(rng, groups), near(rng, size)
    values = rng.lognormal(size=(groups, size))
    df = pd.DataFrame({"key": np.repeat(np.arange(groups), size), "v": values.ravel()})

    def peer():
        mad, seeded = stats.median_abs_deviation, np.random.default_rng(0)
        return stats.bootstrap([values], mad, n_resamples=2000, batch=20, axis=1, method="percentile", rng=seeded)

    def check(ours, theirs):
        """The resamples differ, and our ends are corrected for the size of the groups."""
        agree(ours["estimate"], stats.median_abs_deviation(values, axis=1))
        apart = np.abs(ours[["low", "high"]].to_numpy().T - np.array(theirs.confidence_interval))
        assert np.median(apart / theirs.standard_error) < 0.25

    return Race(lambda: robust(df).groupby("key")["v"].interval("mad"), peer, check)


ROWS = [Row('`interval("mad")`, 200 groups of 200, 2000 resamples', "SciPy `bootstrap`", 10, grouped_mad)]
