"""A trend map of a Zarr cube that is larger than the cluster's memory and chunked along time.

python -m benchmarks.cluster [GIGABYTES]

It runs twice, the second time with a worker killed half way, and compares the results.
"""

import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import dask.array
import pandas as pd
import psutil
import xarray as xr
from dask.distributed import Client, LocalCluster

from robust_accessor import robust

MONTHS, LONGITUDES = 1200, 1440


def write_cube(path, gigabytes):
    latitudes = int(gigabytes * 1e9 / (4 * MONTHS * LONGITUDES)) + 1
    noise = dask.array.random.default_rng(0).random((MONTHS, latitudes, LONGITUDES), "float32", chunks=(4, -1, -1))
    cube = xr.DataArray(noise, {"time": pd.date_range("1920", periods=MONTHS, freq="MS")}, ("time", "lat", "lon"))
    cube.to_dataset(name="tas").to_zarr(path, consolidated=False, encoding={"tas": {"compressors": None}})
    return cube.nbytes


def run(source, target, kill_after=None):
    """The seconds taken, and the most memory that one worker held."""
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, memory_limit="1.5GB", host="127.0.0.1", dashboard_address=None
    )
    with cluster, Client(cluster) as client:
        peak, done, began = [0], threading.Event(), time.perf_counter()
        victim = psutil.Process(next(iter(client.run(lambda: psutil.Process().pid).values())))

        def watch():
            while not done.wait(0.1):
                with suppress(psutil.Error):
                    peak.append(max(child.memory_info().rss for child in psutil.Process().children()))

        threading.Thread(target=watch, daemon=True).start()
        if kill_after:
            threading.Timer(kill_after, victim.kill).start()
        robust(xr.open_zarr(source, consolidated=False).tas).trend().to_zarr(target, consolidated=False)
        done.set()
        return time.perf_counter() - began, max(peak)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        source, plain, disturbed = (Path(folder, f"{name}.zarr") for name in ("cube", "plain", "disturbed"))
        size = write_cube(source, float(sys.argv[1]) if len(sys.argv) > 1 else 8)
        corner = robust(xr.open_zarr(source, consolidated=False).tas[:, :2].load()).trend()
        seconds, peak = run(source, plain)
        print(f"{size / 1e9:.1f} GB in {seconds:.0f} s; a worker held {peak / 1e9:.2f} GB at most", flush=True)
        seconds, peak = run(source, disturbed, kill_after=seconds / 2)
        print(f"With a worker killed half way: {seconds:.0f} s and {peak / 1e9:.2f} GB")
        results = [xr.open_zarr(path, consolidated=False).load() for path in (plain, disturbed)]
        xr.testing.assert_identical(*results)
        xr.testing.assert_identical(results[0].isel(lat=slice(2)), corner)
        print("Both results are identical, and equal the call in memory on a part of the cube")
