"""Check the answers, time each call beside its fastest peer, and print the ratios.

python -m benchmarks [PATTERN] [--seed N]

The seed draws the sizes and the distributions. Tune on some seeds, and report others.
"""

import argparse
import re
import sys
import warnings

import numpy as np

from . import association, comparison, fits, intervals, logistic, smoothing, study, summaries, trends
from .harness import best_time, compile_at_once, peak_megabytes

SUBJECTS = (trends, study, association, smoothing, summaries, intervals, comparison, fits, logistic)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pattern", nargs="?", default="")
parser.add_argument("--seed", type=int, default=0)
asked = parser.parse_args()
warnings.simplefilter("ignore")  # the peers warn of gaps and of slow convergence
compile_at_once()
failures = []

print("| Work | Peer | Ours, ms | Peer, ms | Ratio | Target | Peak MB |\n|---|---|--:|--:|--:|--:|--:|")
for row in (row for subject in SUBJECTS for row in subject.ROWS):
    if not re.search(asked.pattern, row.work):
        continue
    try:
        race = row.make(np.random.default_rng([asked.seed, *row.work.encode()]))
        theirs, peer_seconds = best_time(race.peer)
    except ModuleNotFoundError as error:
        print(f"| {row.work} | skipped: {error.name} is missing | | | | | |")
        continue
    ours, seconds = best_time(race.ours)
    work = row.work
    try:
        race.check(ours, theirs)
    except AssertionError as error:  # the other rows still run
        failures.append(f"{row.work}: {error}")
        work += " (check failed)"
    peer_seconds /= race.peer_share
    ratio = peer_seconds / seconds
    cells = [work, row.peer, f"{seconds * 1e3:,.2f}", f"{peer_seconds * 1e3:,.2f}", f"{ratio:.1f}"]
    cells += [f"{row.target:g}{'' if ratio >= row.target else ', missed'}", f"{peak_megabytes(race.ours):.0f}"]
    print(f"| {' | '.join(cells)} |", flush=True)
if failures:
    sys.exit("\n".join(failures))
