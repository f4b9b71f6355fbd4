# %% [markdown]
# # A trend map
#
# `python trend_map.py [PATH VARIABLE]` writes `trend_map.nc` and `trend_map.png` to the current folder.
#
# The default file holds 240 years of a Met Office model run in a 360-day calendar (scenario A1B;
# © British Crown copyright, Open Government Licence), from the iris-sample-data package.

# %%
import argparse
import sys
from pathlib import Path

import iris_sample_data
import xarray as xr

import robust_accessor  # noqa: F401

parser = argparse.ArgumentParser(description="Map the trend of a variable in a netCDF file.")
parser.add_argument("path", nargs="?", default=Path(iris_sample_data.path, "A1B_north_america.nc"))
parser.add_argument("variable", nargs="?", default="air_temperature")
arguments = parser.parse_args([] if "ipykernel" in sys.modules else None)

dataset = xr.load_dataset(arguments.path)
if arguments.variable not in dataset:
    parser.error(f"name one of the file's variables: {', '.join(dataset.data_vars)}")

# %% [markdown]
# One call gives every cell its slope, interval and p-value. It allows for seasons and autocorrelation.

# %%
trend = dataset[arguments.variable].robust.trend(per="decade")
trend.to_netcdf("trend_map.nc")
print(trend)

# %%
ax = trend.robust.plot()
ax.figure.savefig("trend_map.png", dpi=110)
print("Wrote trend_map.nc and trend_map.png")
