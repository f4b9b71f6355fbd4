"""From columns and options to a `Scatter`: what to search, and the constants that the kernel needs."""

from functools import cache
from typing import Any, get_args

import numpy as np
import pandas as pd
lazy from scipy.special import fdtri, gammainc

from .._engine import run
from .._engine.statistic import Array, Statistic
from .._fitting import small_samples
from .._fitting.kernels.coverage import coverage
from .._fitting.kernels.search import Effort
from .._fitting.searching import checked_coverage, checked_starts, search_cost
from .._interface.rows import Rows
from .._numerics.records import flatten
from .._settings.checks import checked_seed, choice, flag
from .discrete import is_discrete, is_gross, usual_range
from .kernels.scatter import F_ENTRIES, F_STEPS, AtRank, ScatterOptions, scatter
from .scatter import QUANTILE, Cutoff, Scatter, Search, chi2_quantile

GENEROUS_QUANTILE = 0.995
MAX_VARIABLES = 200
START_COST = 1.1  # for each number of the data


def _consistency(share: Any, degrees: Array) -> Array:
    """Restores a normal covariance from that of the central `share` of the rows."""
    return np.asarray(share / gammainc(degrees / 2 + 1, chi2_quantile(share, degrees) / 2))


@cache
def _f_tables(p: int) -> Array:
    """The kernel's tables of quantiles."""
    degrees = 2 ** (np.arange(F_ENTRIES) / F_STEPS)
    return np.log(np.concatenate([fdtri(p, degrees, quantile) for quantile in (GENEROUS_QUANTILE, QUANTILE)]))


def _by_rank(n: Array, p: int, asked: float, by_volume: bool, correct: bool) -> Array:
    """For each group of n rows, a row with the kernel's `AtRank` for each rank."""
    sizes, inverse = np.unique(n.astype(int), return_inverse=True)
    share = np.array([coverage(asked, size, p)[0] / max(size, 1) for size in sizes])[inverse, None]
    ranks, n = np.maximum(np.arange(p + 1), 1), n[:, None]
    with np.errstate(all="ignore"):
        if by_volume:  # the raw ellipsoid has a correction of its own (Rousseeuw and van Zomeren 1990)
            raw = 1 / chi2_quantile(np.minimum(share, 1 - 0.5 / n), ranks) * (1 + 15 / (n - p) * correct) ** 2
        else:
            raw = _consistency(share, ranks)
    fields = {"cutoff": chi2_quantile(QUANTILE, ranks), "raw_consistency": raw}
    fields["consistency"] = _consistency(QUANTILE, ranks)
    return np.stack(np.broadcast_arrays(*(fields[name] for name in AtRank._fields)), axis=-1).reshape(len(n), -1)


def _run_kernel(
    values: Array,
    usable: Array,
    rows: Rows,
    *,
    cutoff: Cutoff,
    h: float | None,
    by_volume: bool = False,
    correct: bool = True,
    starts: int | None = None,
    seed: int = 0,
) -> Array:
    p, n = len(values), rows.total(usable)
    asked = checked_coverage(h, int(n[0]) if rows.groups is None else None, p)
    corrections = small_samples.for_mcd(p) if flag("correct", correct) else small_samples.NONE
    if by_volume:
        corrections = corrections._replace(raw=small_samples.NO_CURVES)
    effort = Effort(p + 1, checked_starts(starts), min(80 * (p + 1), 500), 1.0, False, False, 0)
    shared = flatten(ScatterOptions(effort, asked, corrections, by_volume, cutoff == "auto", checked_seed(seed)))
    shared_rows = np.tile(np.append(np.array(shared, float), _f_tables(p)), (len(n), 1))
    options = np.hstack([shared_rows, _by_rank(n, p, asked, by_volume, correct)])
    cost = START_COST * (p + 1) * search_cost(effort, rows.segments.longest)
    statistic = Statistic(scatter, (), options, "series", cost=cost, width=2 + 3 * p + 2 * p * p)
    return run.tabulate(statistic, np.where(usable, 1, np.nan), rows.segments, list(values))


def estimate_scatter(
    values: Array, columns: pd.Index, rows: Rows, *, cutoff: Cutoff = "auto", h: float | None = None, **options: Any
) -> Scatter:
    """MCD, or MVE if `by_volume`, of values that have a row for each variable."""
    if not 1 <= len(columns) <= MAX_VARIABLES:
        raise ValueError(f"a robust covariance takes 1 to {MAX_VARIABLES} columns, not {len(columns)}")
    complete, discrete = np.isfinite(values).all(axis=0), np.zeros(len(values), bool)
    if choice("cutoff", cutoff, get_args(Cutoff)) == "auto" and complete.any():
        discrete = np.array([is_discrete(column if complete.all() else column[complete]) for column in values])
    searched = discrete if discrete.all() else ~discrete
    ranges = np.array([usual_range(column[complete]) for column in values[~searched]]).reshape(-1, 2)
    usable = complete & ~is_gross(values[~searched], ranges)
    table = _run_kernel(values if searched.all() else values[searched], usable, rows, cutoff=cutoff, h=h, **options)
    search, method = Search(table, searched, ranges, cutoff), "MVE" if options.get("by_volume") else "MCD"
    result = Scatter(method, values, columns, rows, search)
    if discrete.all() and h is None:
        # Half of the rows then lie on some plane by their ties alone. Unless they are one point, start from all rows.
        by_ties = (search.objective == -np.inf) & ((result._rank > 0) | np.isin(values[:, complete], (0, 1)).all())
        if by_ties.any():
            usable &= ~is_gross(values, np.array([usual_range(column[complete]) for column in values]))
            table[by_ties] = _run_kernel(values, usable, rows, cutoff=cutoff, h=1.0, **options)[by_ties]
    return result
