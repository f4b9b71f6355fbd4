import os

import matplotlib
import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import robust_accessor  # noqa: F401

matplotlib.use("Agg")

# Seeded and quick by default. EXAMPLES=20000 makes the long campaign.
settings.register_profile(
    "seeded",
    max_examples=int(os.environ.get("EXAMPLES", "60")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(1)
