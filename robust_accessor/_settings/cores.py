"""How many cores this process should use."""

import math
import os
from functools import cache
from pathlib import Path

lazy from numba import config

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:  # not Linux, or another version of cgroups
        return []


@cache
def _quota() -> float:
    """The cores' worth of time that Linux grants: the least that the process' control group or one above it allows."""
    quota = math.inf
    own_groups = {
        Path(line.split(":", 2)[-1].lstrip("/")) for line in _words(MEMBERSHIP) if "cpu" in line or "::" in line
    }
    for group in {Path(), *own_groups, *(parent for own in own_groups for parent in own.parents)}:
        old = CGROUPS / "cpu" / group  # version 1 keeps the two numbers in two files
        found = _words(CGROUPS / group / "cpu.max") or _words(old / "cpu.cfs_quota_us") + _words(
            old / "cpu.cfs_period_us"
        )
        if len(found) == 2 and found[0].isdigit():  # no limit reads "max" or "-1"
            quota = min(quota, math.ceil(int(found[0]) / int(found[1])))
    return quota


def usable_cores() -> int:
    limits = [config.NUMBA_NUM_THREADS, _quota(), os.process_cpu_count() or 1]
    # Batch systems and the workers of dask and joblib set this. It may be a list, for nested levels.
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        limits.append(int(asked))
    return int(min(limits))
