"""Plots of a fitted model."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from ..._engine.checks import choice
from ..._kernels import layout
from ..linear import LinearFit
from ..logit import PROFILED, LogitFit
from ..scatter import QUANTILE, chi2_quantile
from .drawing import CLASSICAL, GUIDE, ROBUST, axes, finish, literal, name_rows, points


def _predictor(fit: Any) -> pd.Series | None:
    """The only input, if it is numbers or times."""
    inputs = fit._design.inputs
    return inputs.iloc[:, 0] if inputs.shape[1] == 1 and inputs.dtypes.iloc[0].kind in "iufM" else None


def _data(fit: Any, ax: Axes) -> Axes:
    design, x, flags = fit._design, _predictor(fit), fit.outliers.to_numpy()
    if x is None:
        points(ax, fit.fittedvalues, design.y, flags)
        ax.axline((fit.fittedvalues.median(),) * 2, slope=1, **GUIDE)
        return finish(ax, fit.method, "fitted value", design.response)
    known = x[design.used]
    is_time = x.dtype.kind == "M"
    grid = pd.date_range(known.min(), known.max(), 200) if is_time else np.linspace(known.min(), known.max(), 200)
    grid = np.unique(known) if "C(" in " ".join(map(str, design.terms)) else grid
    curve = fit.predict(grid, "confidence")
    points(ax, known if is_time else known.astype(float), design.y[design.used], flags[design.used])
    ax.plot(grid, curve["fit"], color=ROBUST, label="fit")
    if isinstance(fit, LinearFit) and fit._weighing != "equal":
        ax.plot(grid, fit._least_squares.predict(grid), color=CLASSICAL, linestyle="--", label="least squares")
    limits = ax.get_ylim()
    ax.fill_between(grid, curve["low"], curve["high"], color=ROBUST, alpha=0.2, linewidth=0, label="95% band")
    ax.set_ylim(limits)
    return finish(
        ax, fit.method, x.name, f"probability of {design.response}" if isinstance(fit, LogitFit) else design.response
    )


def _residuals(fit: Any, ax: Axes) -> Axes:
    points(ax, fit.fittedvalues, fit.resid, fit.outliers.to_numpy())
    for level in (-fit.threshold, 0, fit.threshold) if isinstance(fit, LinearFit) else (0,):
        ax.axhline(level, **GUIDE)
    return finish(ax, fit.method, f"fitted {fit._design.response}", "residual")


def _weights(fit: Any, ax: Axes) -> Axes:
    weights, rows = fit.weights.to_numpy(), np.arange(len(fit.weights))
    points(ax, rows, weights, fit.outliers.to_numpy())
    ax.set_ylim(-0.05, 1.05)
    return finish(ax, fit.method, "row number", "weight")


def _scaled_residuals(fit: Any) -> tuple[np.ndarray, str]:
    """An exact fit has no scale to divide by."""
    return (fit._standardised, "standardised residual") if fit.scale > 0 else (fit.resid.to_numpy(), "residual")


def _quantiles(fit: Any, ax: Axes) -> Axes:
    from scipy.special import ndtri

    residuals, name = _scaled_residuals(fit)
    order = np.argsort(residuals)[: np.count_nonzero(~np.isnan(residuals))]
    points(ax, ndtri((np.arange(len(order)) + 0.5) / len(order)), residuals[order], fit.outliers.to_numpy()[order])
    ax.axline((0, 0), slope=float(fit.scale > 0), **GUIDE)
    return finish(ax, fit.method, "normal quantile", name)


def _outlier_map(fit: Any, ax: Axes) -> Axes:
    (residuals, name), distances = _scaled_residuals(fit), fit._distances[0]
    far = np.sqrt(chi2_quantile(QUANTILE, fit._distances[2]))
    limit = fit.threshold / fit.scale if fit.scale > 0 else 0
    points(ax, distances, residuals, fit.outliers.to_numpy())
    ax.axvline(float(far), **GUIDE)
    for level in (-limit, limit):
        ax.axhline(level, **GUIDE)
    ax.margins(0.08)
    extremity = np.maximum(distances / far, np.abs(residuals) / limit if limit else 2 * fit.outliers.to_numpy())
    name_rows(ax, distances, residuals, fit.resid.index, extremity)
    return finish(ax, fit.method, "robust distance of the predictors", name)


def _odds_ratios(fit: Any, ax: Axes) -> Axes:
    ratios = fit.odds_ratios().iloc[int(fit._design.intercept and len(fit.params) > 1) :]
    rows = np.arange(len(ratios))
    ax.set_xscale("log")
    ax.plot(ratios["odds_ratio"], rows, "o", color=ROBUST)
    ax.axvline(1, **GUIDE)
    ends = ratios[["odds_ratio", "low", "high"]].to_numpy()
    ends = np.append(ends[np.isfinite(ends) & (ends > 0)], 1)
    left, right = ends.min() / 1.5, ends.max() * 1.5
    ax.hlines(rows, ratios["low"].clip(left, right), ratios["high"].clip(left, right), color=ROBUST)
    ax.set(xlim=(left, right), ylim=(len(rows) - 0.5, -0.5))
    ax.set_yticks(rows, [literal(term) for term in ratios.index])
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.xaxis.set_minor_formatter(ax.xaxis.get_major_formatter() if right < 12 * left else NullFormatter())
    interval = "" if ratios["low"].isna().all() else " with 95% interval"
    return finish(ax, fit.method, f"odds ratio for {fit._design.response}{interval}", None, legend=False)


def _profile(fit: Any, ax: Axes, term: Any) -> Axes:
    terms = [fit._design.terms[k] for k in (fit._profiled_terms or range(fit._estimates.p))]
    term = terms[-1] if term is None else choice("term", term, terms)
    low, high = fit.conf_int().loc[term]
    grid = np.linspace(low - (high - low) / 4, high + (high - low) / 4, 61)
    drops = fit._profile([fit._design.terms.get_loc(term)], values=grid)[0, 0]
    ax.plot(grid, -drops, color=ROBUST, label="profile")
    ax.axhline(-(NormalDist().inv_cdf(0.975) ** 2) / 2, **GUIDE, label="95% level")
    limits = ax.get_ylim()
    ax.plot(
        grid, -(((grid - fit.params[term]) / fit.bse[term]) ** 2) / 2, color=CLASSICAL, linestyle="--", label="Wald"
    )
    ax.set_ylim(limits)
    is_penalised = fit._options[layout.LOSS] != layout.NO_PENALTY
    return finish(
        ax, fit.method, f"coefficient of {term}", f"{'penalised ' * int(is_penalised)}log-likelihood, less its maximum"
    )


def plot_fit(fit: Any, kind: str | None, ax: Axes | None, term: Any) -> Axes:
    if fit._design.rows.groups is not None:
        raise ValueError("a plot shows one fit; select a group's rows and fit those")
    if isinstance(fit, LogitFit):
        kinds: dict[str, Any] = {"odds_ratios": _odds_ratios, "fit": _data}
        if fit._name in (*PROFILED, "ml"):
            kinds["profile"] = lambda fit, ax: _profile(fit, ax, term)
    else:
        kinds = {"fit": _data, "residuals": _residuals, "weights": _weights, "qq": _quantiles}
        if isinstance(fit, LinearFit):
            kinds["outlier_map"] = _outlier_map
            kind = kind or ("outlier_map" if _predictor(fit) is None else "fit")
    draw = kinds[choice("kind", kind or next(iter(kinds)), kinds)]
    return draw(fit, axes(ax))
