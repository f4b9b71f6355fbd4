"""Plots of a fitted model, or of each of its groups."""

from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import ndtri

from .._drawing import Axes
from .._drawing.panels import draw_groups
from .._drawing.style import CLASSICAL, GUIDE, ROBUST, finish, name_rows, points
from .._engine.statistic import Array
from .._settings.checks import choice
from .linear import LinearFit


class Part:
    """A fit, or one group of it."""

    def __init__(self, fit: Any, number: int) -> None:
        rows = fit._design.rows
        self.fit, self.number = fit, number
        self.rows = np.arange(len(rows.index)) if rows.groups is None else np.flatnonzero(rows.codes == number)
        self.flags = self.of(fit.outliers)
        self.is_fitted = not fit._estimates.failed[number]
        self.title = fit.method if self.is_fitted else "not fitted"

    def of(self, by_row: Any) -> Array:
        return np.asarray(by_row)[self.rows]

    def own(self, by_group: Any) -> Any:
        return np.ravel(by_group)[self.number]

    def own_terms(self, table: pd.DataFrame) -> pd.DataFrame:
        """From a table with a row for each group and term."""
        terms = self.fit._design.terms
        return table.iloc[self.number * len(terms) : (self.number + 1) * len(terms)].set_axis(terms)

    def curve(self, fit: Any, grid: Any, interval: str | None = None) -> Any:
        """The prediction of this fit, or of another on the same design, along the only predictor."""
        frame, design = fit._as_frame(grid), fit._design
        codes = None if design.rows.groups is None else np.full(len(frame), self.number)
        return fit._predict(design.encode(frame), codes, frame.index, interval, 0.95)


def _predictor(fit: Any) -> pd.Series | None:
    """The only input, if it is numbers or times."""
    inputs = fit._design.inputs
    return inputs.iloc[:, 0] if inputs.shape[1] == 1 and inputs.dtypes.iloc[0].kind in "iufM" else None


def response_label(fit: Any) -> str:
    """For a logistic fit, with the label that counts as the event."""
    design = fit._design
    return str(design.response) if design.event is None else f"{design.response} = {design.event}"


def draw_data(part: Part, ax: Axes) -> Axes:
    fit, design, x = part.fit, part.fit._design, _predictor(part.fit)
    if x is None:
        fitted = part.of(fit.fittedvalues)
        points(ax, fitted, part.of(design.y), part.flags)
        if part.is_fitted:
            ax.axline((np.nanmedian(fitted),) * 2, slope=1, **GUIDE)
        return finish(ax, part.title, "fitted value", response_label(fit))
    used = part.of(design.used)
    known, is_time = x.iloc[part.rows[used]], x.dtype.kind == "M"
    points(ax, known if is_time else known.astype(float), part.of(design.y)[used], part.flags[used])
    if part.is_fitted:
        grid = pd.date_range(known.min(), known.max(), 200) if is_time else np.linspace(known.min(), known.max(), 200)
        grid = np.unique(known) if "C(" in " ".join(map(str, design.terms)) else grid
        curve = part.curve(fit, grid, "confidence")
        ax.plot(grid, curve["fit"], color=ROBUST, label="fit")
        if isinstance(fit, LinearFit) and fit._weighing != "equal":
            ax.plot(grid, part.curve(fit._least_squares, grid), color=CLASSICAL, linestyle="--", label="least squares")
        if curve["low"].notna().any():  # an exact fit has no band
            limits = ax.get_ylim()
            ax.fill_between(grid, curve["low"], curve["high"], color=ROBUST, alpha=0.2, linewidth=0, label="95% band")
            ax.set_ylim(limits, auto=None)
    return finish(ax, part.title, x.name, "probability of " * (design.event is not None) + response_label(fit))


def _residuals(part: Part, ax: Axes) -> Axes:
    fit = part.fit
    points(ax, part.of(fit.fittedvalues), part.of(fit.resid), part.flags)
    threshold = part.own(fit.threshold) if isinstance(fit, LinearFit) else 0
    for level in (-threshold, 0, threshold) if threshold > 0 else (0,):
        ax.axhline(level, **GUIDE)
    return finish(ax, part.title, f"fitted {fit._design.response}", "residual")


def _weights(part: Part, ax: Axes) -> Axes:
    points(ax, part.rows, part.of(part.fit.weights), part.flags)
    ax.set_ylim(-0.05, 1.05)
    return finish(ax, part.title, "row number", "weight")


def _scaled_residuals(part: Part) -> tuple[Array, str]:
    """An exact fit has no scale to divide by."""
    if part.own(part.fit.scale) > 0:
        return part.of(part.fit._standardised), "standardised residual"
    return part.of(part.fit.resid), "residual"


def _quantiles(part: Part, ax: Axes) -> Axes:
    residuals, name = _scaled_residuals(part)
    order = np.argsort(residuals)[: np.count_nonzero(~np.isnan(residuals))]
    points(ax, ndtri((np.arange(len(order)) + 0.5) / len(order)), residuals[order], part.flags[order])
    ax.axline((0, 0), slope=float(part.own(part.fit.scale) > 0), **GUIDE)
    return finish(ax, part.title, "normal quantile", name)


def _outlier_map(part: Part, ax: Axes) -> Axes:
    fit, (residuals, name) = part.fit, _scaled_residuals(part)
    distances, scale = part.of(fit._distances[0]), part.own(fit.scale)
    far = part.own(fit._distances[3])
    limit = part.own(fit.threshold) / scale if scale > 0 else 0
    points(ax, distances, residuals, part.flags)
    ax.axvline(float(far), **GUIDE)
    for level in (-limit, limit):
        ax.axhline(level, **GUIDE)
    ax.margins(0.08)
    extremity = np.maximum(distances / far, np.abs(residuals) / limit if limit else 2 * part.flags)
    name_rows(ax, distances, residuals, fit.resid.index[part.rows], extremity)
    return finish(ax, part.title, "robust distance of the predictors", name)


def plot_fit(fit: Any, kind: str | None, ax: Any, group: Any) -> Any:
    kinds = {"fit": draw_data, "residuals": _residuals, "weights": _weights, "qq": _quantiles}
    if isinstance(fit, LinearFit):
        kinds["outlier_map"] = _outlier_map
        kind = kind or ("outlier_map" if _predictor(fit) is None else "fit")
    draw = kinds[choice("kind", kind or "fit", kinds)]
    return draw_groups(fit._design.rows, group, lambda number, ax: draw(Part(fit, number), ax), ax)
