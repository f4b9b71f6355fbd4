"""Plots of one series: with its outliers and their limits, or with its trend."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..._engine.statistic import Array
from .drawing import MANY, OUTLIER, ROBUST, axes, finish, points


def plot_outliers(
    x: Array, y: Array, flags: Array, limits: list[Array], labels: tuple[Any, ...], ax: Axes | None
) -> Axes:
    ax = axes(ax)
    points(ax, x, y, flags)
    every = len(x) // (2 * MANY) + 1
    for limit, label in zip(limits, ("limits", None), strict=True):
        ax.plot(x[::every], limit[::every], color=OUTLIER, linewidth=0.8, alpha=0.7, label=label)
    return finish(ax, *labels)


def plot_trend(x: Array, y: Array, line: Array, band: list[Array], labels: tuple[Any, ...], ax: Axes | None) -> Axes:
    """`band` holds the lines of the lowest and the highest slope."""
    ax = axes(ax)
    points(ax, x, y, np.zeros(len(x), bool))
    few = np.unique(np.linspace(0, len(x) - 1, 401).astype(int)) if len(x) else slice(None)
    ax.plot(x[few], line[few], color=ROBUST, label="trend")
    ax.fill_between(x[few], band[0][few], band[1][few], color=ROBUST, alpha=0.25, linewidth=0, label="range of slopes")
    return finish(ax, *labels)
