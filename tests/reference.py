"""Answers from R, SciPy and others, and real climate files. They are not ours to ship, so tests skip without them."""

import json
import os
from pathlib import Path

import pandas as pd
import pytest

FOLDER = os.environ.get("ROBUST_ACCESSOR_TEST_DATA")
needs_data = pytest.mark.skipif(not FOLDER, reason="ROBUST_ACCESSOR_TEST_DATA is not set")


def cases(topic, *methods, where=lambda case: True):
    """Run a test for each reference case of these methods, with the arguments `case` and `df`."""
    if not FOLDER:
        return lambda test: needs_data(pytest.mark.parametrize(("case", "df"), [(None, None)])(test))
    found = json.loads(Path(FOLDER, "reference", f"{topic}.json").read_text())
    chosen = [case for case in found if case["method"] in methods and where(case)]
    assert chosen
    return pytest.mark.parametrize(("case", "df"), [pytest.param(c, table(c["data"]), id=c["id"]) for c in chosen])


def table(name):
    return pd.read_csv(Path(FOLDER, "reference", "data", name))


def climate_file(name):
    return Path(FOLDER, "data", name)


def close(expected, rel=1e-9, abs=1e-12):
    return pytest.approx(expected, rel=rel, abs=abs)


def rows(mask):
    return mask.index[mask].tolist()
