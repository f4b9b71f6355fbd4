"""Plots of a robust covariance beside the classical one."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..._engine.checks import choice
from ..scatter import QUANTILE, chi2_quantile
from .drawing import CLASSICAL, GUIDE, ROBUST, axes, finish, name_rows, points


def _ellipse(location: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    spreads = np.sqrt(np.diag(covariance))
    correlation = covariance[0, 1] / spreads.prod() if spreads.all() else 0
    angles = np.linspace(0, 2 * np.pi, 200)
    circle = np.cos([angles, angles + np.arccos(np.clip(correlation, -1, 1))])
    return np.asarray(location[:, None] + np.sqrt(chi2_quantile(QUANTILE, 2)) * spreads[:, None] * circle)


def plot_scatter(result: Any, kind: str | None, columns: Any, ax: Axes | None) -> Axes:
    if result._rows.groups is not None:
        raise ValueError("a plot shows one estimate; select a group's rows and use those")
    names, complete = list(result._columns), np.isfinite(result._values).all(axis=0)
    kind = choice(
        "kind", kind or ("ellipse" if len(names) == 2 or columns is not None else "distances"), ("ellipse", "distances")
    )
    values, flags = result._values[:, complete], result.outliers.to_numpy()[complete]
    if kind == "ellipse":
        pair = [names.index(choice("column", name, names)) for name in (names[:2] if columns is None else columns)]
        if len(pair) != 2:
            raise ValueError(f"ellipses need two columns, not {len(pair)}")
        ax, values = axes(ax), values[pair]
        points(ax, values[0], values[1], flags)
        robust = _ellipse(result.location.to_numpy()[pair], result.covariance.to_numpy()[np.ix_(pair, pair)])
        ax.plot(*robust, color=ROBUST, label=result.method)
        ax.plot(*_ellipse(values.mean(axis=1), np.cov(values)), color=CLASSICAL, linestyle="--", label="classical")
        return finish(ax, "97.5% tolerance ellipses", names[pair[0]], names[pair[1]])

    centered = values.T - values.mean(axis=1)
    basis, singular, _ = np.linalg.svd(centered / np.maximum(np.abs(centered).max(axis=0), 1e-300), full_matrices=False)
    classical = np.sqrt(len(basis) - 1) * np.linalg.norm(basis[:, singular > 1e-12 * singular[0]], axis=1)
    ax, robust = axes(ax), result.distances.to_numpy()[complete]
    points(ax, classical, robust, flags)
    ax.axhline(result.cutoff, **GUIDE)
    ax.axvline(result.cutoff, **GUIDE)
    ax.axline((0, 0), slope=1, **GUIDE)
    ax.margins(0.08)
    name_rows(ax, classical, robust, result._rows.index[complete], robust / result.cutoff)
    return finish(ax, "Distance-distance plot", "classical distance", f"{result.method} distance")
