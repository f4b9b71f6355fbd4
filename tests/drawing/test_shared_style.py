"""What all plots have in common."""

import subprocess
import sys

import matplotlib.pyplot as plt
import pandas as pd

WITHOUT_MATPLOTLIB = """
import importlib, pathlib, sys
sys.modules["matplotlib"] = None
import pandas as pd, pytest, xarray as xr, robust_accessor
cube = xr.DataArray([[[1.0, 2, 4]] * 2] * 2, {"lat": [0, 1], "lon": [0, 1], "year": [2001, 2002, 2003]})
attempts = [pd.Series([1.0, 2, 3]).robust.plot, cube.robust.trend(dim="year").robust.plot]
for path in pathlib.Path(robust_accessor.__file__).parent.glob("*/plots.py"):
    attempts.append(lambda name=path.parent.name: importlib.import_module(f"robust_accessor.{name}.plots"))
assert len(attempts) > 5
for attempt in attempts:
    with pytest.raises(ModuleNotFoundError, match="plots need matplotlib"):
        attempt()
"""


def test_every_plot_says_that_matplotlib_is_missing():
    subprocess.run([sys.executable, "-c", WITHOUT_MATPLOTLIB], check=True)


def test_the_users_title_stays_above_the_legend():
    ax = pd.Series([1.0, 2, 1, 3, 50]).robust.plot()
    ax.set_title("mine")
    ax.figure.canvas.draw()
    assert ax.title.get_window_extent().y0 >= ax.get_legend().get_window_extent().y1
    plt.close(ax.figure)
