"""Every verb through every interface, on awkward data, beside the way that users take today."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import robust_accessor  # noqa: F401

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "tied": lambda rng, n: rng.integers(0, 5, n).astype(float),
    "skewed": lambda rng, n: np.exp(2 * rng.normal(size=n)),
    "gappy": lambda rng, n: np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
    "constant": lambda rng, n: np.ones(n),
}


class Corner(NamedTuple):
    verb: str
    interface: str
    size: str
    ours: Callable
    peer_seconds: Callable
