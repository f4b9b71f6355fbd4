"""How often the intervals of each summary hold the true value.

python -m benchmarks.calibration.intervals [SAMPLES [LEVEL [SIZE ...]]]
"""

import sys
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from robust_accessor import robust
from robust_accessor._summaries.by_name import NAMES

from .noise import ar1, on_dates

# Each is a quantile function. The corrections were fitted on other samples, and mostly on the first three.
DISTRIBUTIONS = {
    "normal": stats.norm.ppf,
    "lognormal": stats.lognorm(1).ppf,
    "t(3)": stats.t(3).ppf,
    "gamma(2)": stats.gamma(2).ppf,
    "Laplace": stats.laplace.ppf,
    "rounded": lambda share: np.round(5 * stats.norm.ppf(share)),
}
POPULATION = 200_001
SEEDS = 20  # samples with one seed share their pattern of resamples


def misses(summary, population, samples, level=0.95, **options):
    """The shares of intervals that lie above the population's value, and below it."""
    truth = getattr(robust(pd.Series(population)), summary)()
    ends = pd.concat(
        robust(pd.DataFrame(part)).interval(summary, level, seed=seed, axis=1, **options)
        for seed, part in enumerate(np.array_split(samples, SEEDS))
    )
    return (~(ends["low"] <= truth)).mean(), (ends["high"] < truth).mean()


def along_time(rng, count, resamples):
    print("\nPer cent covered along time, and with `serial=None`\n")
    cases = list(product((30, 120), (0.3, 0.6, 0.8)))
    print(f"| Summary | {' | '.join(f'{n} years of AR({rho})' for n, rho in cases)} |\n|---|{'--:|' * len(cases)}")
    for summary, truth in {"median": 0, "trimmed_mean": 0, "mad": stats.norm.ppf(0.75)}.items():
        cells = []
        for n, rho in cases:
            interval = partial(robust(on_dates(ar1(rng, n, count, rho), cycle=0)).interval, summary, dim="time")
            records = (interval(resamples=resamples, serial=serial) for serial in ("auto", None))
            default, textbook = (100 * ((each.low <= truth) & (each.high >= truth)).mean().item() for each in records)
            cells.append(f"{default:.0f} ({textbook:.0f})")
        print(f"| `{summary}` | {' | '.join(cells)} |", flush=True)


def main(count=2000, level=0.95, sizes=(20, 50), summaries=NAMES, resamples=400):
    rng = np.random.default_rng(2027)
    grid = (np.arange(POPULATION) + 0.5) / POPULATION
    populations = [quantile(grid) for quantile in DISTRIBUTIONS.values()]
    print(f"Per cent covered at n = {', '.join(map(str, sizes))}\n")
    print(f"| Summary | {' | '.join(DISTRIBUTIONS)} |\n|---|{'---|' * len(DISTRIBUTIONS)}")
    for summary in summaries:
        cells = []
        for population in populations:
            samples = (rng.choice(population, (count, n)) for n in sizes)
            shares = [1 - sum(misses(summary, population, each, level, resamples=resamples)) for each in samples]
            cells.append(", ".join(f"{100 * share:.1f}" for share in shares))
        print(f"| `{summary}` | {' | '.join(cells)} |", flush=True)
    along_time(rng, count, resamples)


if __name__ == "__main__":
    numbers = [float(word) if "." in word else int(word) for word in sys.argv[1:]]
    main(*numbers[:2], *([numbers[2:]] if numbers[2:] else []))
