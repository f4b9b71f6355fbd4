"""What the verbs of all fits share: the description of a model, and of its parameters."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from .._fitting.design import CovType
from .._fitting.searching import SEARCH_PARAMETERS
from .._time.stamps import Per
from .estimators import Estimator

MODEL = {
    "y": """name or formula
    The response column, or a formula such as ``"y ~ x1 + C(site)"``. On a DataArray, which is
    itself the response, give a mapping from names to predictors here.""",
    "x": """name or list of names, optional
    The predictors. Text and categoricals become dummies, and dates become elapsed time.""",
    "weights": """name, Series or array, optional
    Case weights. The coefficients are those of rows repeated in these proportions.""",
    "cov_type": """{"auto", "classical", "HC3", "HAC", "cluster"}
    What the standard errors allow for. "HC3": unequal variance. "HAC": autocorrelation as well.
    "cluster": any dependence within ``groups``. "auto" is "cluster" if there are groups, "HAC" if the
    rows lie along time (a time index or dimension, or a date predictor), and else "HC3".
    "classical" gives the textbook's errors, those of statsmodels and R.""",
    "groups": """name, Series or array, optional
    For ``cov_type="cluster"``: labels of the rows that belong together, such as one patient's visits.""",
    "dim": """name, optional
    For xarray: the dimension to fit along. By default the only one that the predictors have.""",
    "max_iter": """int
    The most reweighting steps.""",
    **SEARCH_PARAMETERS,
    "loss": """str or Loss
    "huber", "bisquare", "hampel", "andrews", "cauchy", "fair", "logistic", "talwar" or "welsch",
    or an object of ``robust_accessor.losses`` with other constants.""",
}


@dataclass(frozen=True)
class Model:
    """What to fit to what."""

    y: Any
    x: Any = None
    per: Per = None
    dim: Hashable = None
    intercept: bool = True
    weights: Any = None
    cov_type: CovType = "classical"
    groups: Any = None
    trials: Any = None


class Fitting[Fitted]:
    """A table fits a model to its rows, and an array to each of its cells."""

    def _fit(self, model: Model, estimator: Estimator) -> Fitted:
        raise NotImplementedError
