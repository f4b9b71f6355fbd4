"""Wald's test that several coefficients are all zero."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
lazy from scipy.special import chdtrc, fdtrc

from .._engine.statistic import Array
from .._fitting.design import Design
from .._fitting.estimates import Estimates
from .._settings.checks import listing
from .small_levels import FEW_TERMS, pooled_test

SINGULAR = 1e-12  # an eigenvalue of a correlation matrix


def _as_factor(name: Hashable, known: list[Hashable]) -> Hashable:
    """The part of the formula, such as C(name), that makes a factor of this column; or else the name."""
    pattern = re.compile(rf"C\(`?{re.escape(str(name))}`?(,[^:]*)?\)")
    return next((part for part in known if pattern.fullmatch(str(part))), name)


def selected_terms(design: Design, names: Any) -> Array:
    """A mask of the terms that have these names, or that belong to a part of the formula which has."""
    known: list[Hashable] = list(dict.fromkeys([*design.sources, *design.terms]))
    is_one = not is_list_like(names) or (isinstance(names, tuple) and names in known)
    names = [names] if is_one else list(names)
    if not names:
        raise ValueError(f"name at least one term to test; choose from {listing(known)}")
    names = [name if name in known else _as_factor(name, known) for name in names]
    if unknown := [name for name in names if name not in known]:
        raise KeyError(f"unknown term {unknown[0]!r}; choose from {listing(known)}")
    return np.array(
        [term in names or source in names for term, source in zip(design.terms, design.sources, strict=True)]
    )


def _statistic(estimates: Estimates, selected: Array) -> Array:
    """b' inverse(V) b by group. A term that the group lacks adds nothing."""
    tested, size = estimates.present[:, selected], int(selected.sum())
    covariance = estimates.params_covariance[:, selected][:, :, selected]
    with np.errstate(all="ignore"):
        errors = np.sqrt(np.diagonal(covariance, axis1=1, axis2=2))
        ratios = np.where(tested, (estimates.all_params / estimates.units)[:, selected] / errors, 0)
        correlation = covariance / errors[:, :, None] / errors[:, None, :]
    correlation = np.where(tested[:, :, None] & tested[:, None, :], correlation, np.eye(size))
    is_known = np.asarray(np.isfinite(correlation).all(axis=(1, 2)))
    values, vectors = np.linalg.eigh(np.where(is_known[:, None, None], correlation, np.eye(size)))
    statistic = (np.einsum("gj,gjk->gk", ratios, vectors) ** 2 / values.clip(SINGULAR)).sum(axis=1)
    is_known &= values[:, 0] > SINGULAR
    if estimates.aliases is not None:  # a term that stands in for an absent one can be tested only along with it
        is_known &= ~estimates.aliases[:, ~selected][:, :, selected].any(axis=(1, 2))
    return np.where(is_known & tested.any(axis=1), statistic, np.nan)


def _distinct_labels(design: Design) -> Array:
    """By group: its clusters or stamps."""
    pairs = pd.DataFrame({"group": design.rows.codes, "label": design.dependence.labels})[design.used]
    return np.bincount(pairs.drop_duplicates()["group"], minlength=len(design.rows.segments))


def wald_test(design: Design, estimates: Estimates, selected: Array) -> dict[str, Array]:
    """By group. The p-value is from the F distribution, which allows for the error of the covariance itself."""
    statistic, tested = _statistic(estimates, selected), estimates.present[:, selected]
    count = tested.sum(axis=1) * ~estimates.failed
    with np.errstate(all="ignore"):
        degrees = count / np.where(tested, 1 / estimates.degrees[:, selected], 0).sum(axis=1)
        ratio = statistic / count
        if design.dependence.cov_type != "classical":
            # Each variance has an error of its own, as in Welch's analysis of variance.
            ratio = ratio / (1 + 2 * (count - 1) / ((count + 2) * degrees))
            if design.dependence.labels is None:
                degrees = degrees * (count + 2) / 3
            else:  # all of them rest on the same few units, as in Hotelling's test
                units = _distinct_labels(design)
                ratio, degrees = ratio * (units - count) / (units - 1), np.minimum(degrees, units - count)
        pvalue = np.where(np.isinf(degrees), chdtrc(count, statistic), fdtrc(count, degrees, ratio))
    if design.dependence.cov_type in ("HC3", "HAC"):
        for group in np.flatnonzero(np.isfinite(statistic) & (count > FEW_TERMS)).tolist():
            if pooled := pooled_test(design, estimates, selected, group):
                statistic[group], pvalue[group] = pooled
    return {"statistic": statistic, "df": count, "pvalue": pvalue}
