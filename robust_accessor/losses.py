"""Loss functions for M-estimation. The fits use these same definitions.

Each takes residuals in units of their scale, as a number, an array, or a pandas or xarray object,
and keeps the labels. Near zero every loss is r**2 / 2. The default constants give 95% efficiency
on normal data, except Hampel's, which are his own.

>>> from robust_accessor.losses import Huber
>>> Huber(2).weight(pd.Series([1.0, 4.0])).tolist()
[1.0, 0.5]
"""

from dataclasses import astuple, dataclass, fields
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ._engine.blocks import floats
from ._engine.statistic import Array
from ._fitting.kernels import losses
from ._settings.checks import choice, number

__all__ = ["Andrews", "Bisquare", "Cauchy", "Fair", "Hampel", "Huber", "Logistic", "Loss", "Talwar", "Welsch"]


@dataclass(frozen=True)
class Loss:
    """What the nine losses share. Pass one to ``rlm`` or ``robustfit`` as ``loss=``.

    Each method takes residuals in units of their scale, and returns an object of the same kind and shape.

    Examples
    --------
    >>> Huber(1).loss([0.5, 3.0]).tolist(), Huber(1).gradient([0.5, 3.0]).tolist()
    ([0.125, 2.5], [0.5, 1.0])
    """

    def __post_init__(self) -> None:
        for field in fields(self):
            number(field.name, getattr(self, field.name))

    @cached_property
    def _code(self) -> losses.LossCode:
        """The kernels' number for this loss, and its three constants."""
        kind = next(k for k, known in enumerate(_BY_NAME.values()) if isinstance(self, known))
        return losses.LossCode(kind, *map(float, astuple(self)))

    @cached_property
    def _options(self) -> Array:
        return np.array(self._code, float)

    def loss[T](self, r: T) -> T:
        """The loss rho(r)."""
        return self._labelled(losses.RHO, r)

    def gradient[T](self, r: T) -> T:
        """Its derivative psi(r), the influence of a residual."""
        return self._labelled(losses.PSI, r)

    def weight[T](self, r: T) -> T:
        """psi(r) / r, the weight of a residual in reweighted least squares."""
        return self._labelled(losses.WEIGHT, r)

    def _labelled(self, what: int, r: Any) -> Any:
        if isinstance(r, np.ndarray):
            return self._evaluate(what, r)[()]
        evaluate = partial(self._evaluate, what)
        if isinstance(r, pd.DataFrame):
            return r.apply(partial(self._labelled, what))
        if isinstance(r, pd.Series):
            return pd.Series(
                evaluate(r.to_numpy(float, na_value=np.nan) if r.dtype.kind in "iuf" else r), r.index, name=r.name
            )
        if isinstance(r, xr.DataArray | xr.Dataset):
            return xr.apply_ufunc(evaluate, r, dask="parallelized", output_dtypes=[float], keep_attrs=False)
        return evaluate(r)[()]

    def _evaluate(self, what: int, r: Any) -> Array:
        residuals = np.asarray(r)
        if residuals.dtype.kind not in "iuf":
            raise TypeError(f"residuals must be numbers, not {residuals.dtype} values")
        out = np.empty(residuals.size)
        losses.evaluate(floats(residuals).ravel(), what, self._options, out)
        return out.reshape(residuals.shape)


@dataclass(frozen=True)
class Huber(Loss):
    """Weight min(1, c / abs(r)): quadratic near zero, linear beyond c.

    Parameters
    ----------
    c : float
        In scales. A smaller one resists more, and is less precise on normal data.

    References
    ----------
    Huber (1964), Annals of Mathematical Statistics 35.

    Examples
    --------
    >>> Huber().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [1.0, 0.45, 0.22]
    """

    c: float = 1.345


@dataclass(frozen=True)
class Bisquare(Loss):
    """Weight (1 - (r / c)**2)**2, and none beyond c.

    Parameters
    ----------
    c : float
        In scales. A smaller one resists more, and is less precise on normal data.

    References
    ----------
    Beaton and Tukey (1974), Technometrics 16.

    Examples
    --------
    >>> Bisquare().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [0.91, 0.35, 0.0]
    """

    c: float = 4.685


@dataclass(frozen=True)
class Hampel(Loss):
    """Influence that rises up to a, stays level up to b, and falls to nothing at c.

    Parameters
    ----------
    a, b, c : float
        In scales, with a <= b < c.

    References
    ----------
    Hampel (1974), Journal of the American Statistical Association 69.

    Examples
    --------
    >>> Hampel().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [1.0, 0.67, 0.17]
    """

    a: float = 2.0
    b: float = 4.0
    c: float = 8.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.a <= self.b < self.c:
            raise ValueError(f"Hampel's constants must satisfy a <= b < c, not {astuple(self)}")


@dataclass(frozen=True)
class Andrews(Loss):
    """Weight sin(r / c) / (r / c), and none beyond pi * c.

    Parameters
    ----------
    c : float
        In scales. A smaller one resists more, and is less precise on normal data.

    References
    ----------
    Andrews (1974), Technometrics 16.

    Examples
    --------
    >>> Andrews().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [0.91, 0.35, 0.0]
    """

    c: float = 1.339


@dataclass(frozen=True)
class Cauchy(Loss):
    """Weight 1 / (1 + (r / c)**2).

    Parameters
    ----------
    c : float
        In scales. A smaller one resists more, and is less precise on normal data.

    References
    ----------
    Holland and Welsch (1977), Communications in Statistics A6.

    Examples
    --------
    >>> Cauchy().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [0.85, 0.39, 0.14]
    """

    c: float = 2.385


@dataclass(frozen=True)
class Fair(Loss):
    """Weight 1 / (1 + abs(r) / c).

    Parameters
    ----------
    c : float
        In scales. A smaller one resists more, and is less precise on normal data.

    References
    ----------
    Holland and Welsch (1977), Communications in Statistics A6.

    Examples
    --------
    >>> Fair().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [0.58, 0.32, 0.19]
    """

    c: float = 1.4


@dataclass(frozen=True)
class Logistic(Loss):
    """Weight tanh(r / c) / (r / c).

    Parameters
    ----------
    c : float
        In scales. A smaller one resists more, and is less precise on normal data.

    References
    ----------
    Holland and Welsch (1977), Communications in Statistics A6.

    Examples
    --------
    >>> Logistic().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [0.82, 0.4, 0.2]
    """

    c: float = 1.205


@dataclass(frozen=True)
class Talwar(Loss):
    """Weight 1 up to c, and none beyond.

    Parameters
    ----------
    c : float
        In scales. A smaller one resists more, and is less precise on normal data.

    References
    ----------
    Holland and Welsch (1977), Communications in Statistics A6.

    Examples
    --------
    >>> Talwar().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [1.0, 0.0, 0.0]
    """

    c: float = 2.795


@dataclass(frozen=True)
class Welsch(Loss):
    """Weight exp(-(r / c)**2).

    Parameters
    ----------
    c : float
        In scales. A smaller one resists more, and is less precise on normal data.

    References
    ----------
    Holland and Welsch (1977), Communications in Statistics A6.

    Examples
    --------
    >>> Welsch().weight([1.0, 3.0, 6.0]).round(2).tolist()
    [0.89, 0.36, 0.02]
    """

    c: float = 2.985


_BY_NAME: dict[str, type[Loss]] = {
    kind.__name__.lower(): kind for kind in (Huber, Bisquare, Hampel, Andrews, Cauchy, Fair, Logistic, Talwar, Welsch)
}  # in the order of the kernels' numbers


def _resolve(loss: str | Loss) -> Loss:
    return loss if isinstance(loss, Loss) else _BY_NAME[choice("loss", loss, _BY_NAME)]()
