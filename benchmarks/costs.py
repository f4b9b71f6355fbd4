"""The import, and the first calls in a new installation and in a later process.

python -m benchmarks.costs
"""

import os
import subprocess
import sys
import tempfile

PROGRAM = """
import time
import numpy as np, pandas as pd, xarray as xr
df = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), pd.date_range("2000", periods=50, freq="YS"))
began = time.perf_counter()
import robust_accessor
imported = time.perf_counter()
df[0].robust.mad(), df[0].robust.sigma_clip(), df.robust.theilsen(0, 1), xr.DataArray(df).robust.trend()
print(f"import {imported - began:.2f} s; the four first calls {time.perf_counter() - imported:.1f} s")
"""

with tempfile.TemporaryDirectory() as cache:
    for occasion in ("New installation", "Later process"):
        print(occasion, end=": ", flush=True)
        subprocess.run([sys.executable, "-c", PROGRAM], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
