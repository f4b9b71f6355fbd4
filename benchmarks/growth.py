"""How time and memory grow with ten times the rows, for every verb and on each kind of data.

python -m benchmarks.growth
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd

from .corners import SHAPES, fits, series
from .harness import best_time, peak_megabytes


def calls(rng, shape, n):
    for verb in series.VERBS:
        yield verb, partial(series.call, pd.Series(series.draw(rng, shape, verb, n)).robust, verb)
    for verb in fits.PEERS:
        yield verb, partial(fits.fit, fits.table(rng, shape, verb, 1, n).robust, verb)


warnings.simplefilter("ignore")
rng, rows = np.random.default_rng(2029), []
for shape in SHAPES:
    for n in (20_000, 200_000):
        rows += [
            (n, verb, shape, best_time(call, 0.02)[1], peak_megabytes(call)) for verb, call in calls(rng, shape, n)
        ]
table = pd.DataFrame(rows, columns=["n", "verb", "data", "time", "memory"]).set_index(["n", "verb", "data"])
growth = table.loc[200_000] / table.loc[20_000]
for cost in growth:
    print(growth.nlargest(5, cost).round(1), end="\n\n")
