"""How the time of large calls falls with the number of threads.

python -m benchmarks.scaling
"""

import os
from functools import partial

import numpy as np
import pandas as pd

from robust_accessor import robust, set_options

from .harness import best_time
from .trends import cube

rng = np.random.default_rng(2027)
long, table = pd.Series(rng.normal(size=4 * 10**7)), pd.DataFrame(rng.normal(size=(80_000, 3)))
CALLS = {
    "`trend`, 40 steps": robust(cube(rng.normal(size=(40, 10**6)))).trend,
    "`trend`, 480 steps": robust(cube(rng.normal(size=(480, 50_000)))).trend,
    "`mad`, 40 x 1e6": partial(robust(cube(rng.normal(size=(40, 10**6)))).mad, dim="time"),
    "`mad`, 4e7": robust(long).mad,
    "`hampel`, 1e7": partial(robust(long[: 10**7]).hampel, 101),
    "`mm`, 2000 groups": partial(robust(table).groupby(table.index // 40).mm, 0, [1, 2]),
}
counts = [count for count in (2, 4, 8, 16, 32) if count <= (os.cpu_count() or 1)]
print(f"| Work | 1 thread, s | {' | '.join(map(str, counts))} |\n|---|{'--:|' * (len(counts) + 1)}")
for work, call in CALLS.items():
    seconds = []
    for count in (1, *counts):
        with set_options(threads=count):
            seconds.append(best_time(call, 0.5)[1])
    print(
        f"| {work} | {seconds[0]:.2f} | {' | '.join(f'{seconds[0] / each:.1f}x' for each in seconds[1:])} |", flush=True
    )
