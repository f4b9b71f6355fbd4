"""Check the answers, time each call beside its fastest peer, and print the ratios.

python -m benchmarks [PATTERN]
"""

import re
import sys

import numpy as np

from . import fits, summaries, trends
from .harness import best_time, peak_megabytes

pattern = sys.argv[1] if len(sys.argv) > 1 else ""
print("| Work | Peer | Ours, ms | Peer, ms | Ratio | Target | Peak MB |\n|---|---|--:|--:|--:|--:|--:|")
for row in (*trends.ROWS, *summaries.ROWS, *fits.ROWS):
    if not re.search(pattern, row.work):
        continue
    try:
        race = row.make(np.random.default_rng(2027))
        theirs, peer_seconds = best_time(race.peer)
    except ModuleNotFoundError as error:
        print(f"| {row.work} | skipped: {error.name} is missing | | | | | |")
        continue
    ours, seconds = best_time(race.ours)
    race.check(ours, theirs)
    peer_seconds /= race.peer_share
    ratio = peer_seconds / seconds
    cells = [row.work, row.peer, f"{seconds * 1e3:,.2f}", f"{peer_seconds * 1e3:,.2f}", f"{ratio:.1f}"]
    cells += [f"{row.target:g}{'' if ratio >= row.target else ', missed'}", f"{peak_megabytes(race.ours):.0f}"]
    print(f"| {' | '.join(cells)} |", flush=True)
