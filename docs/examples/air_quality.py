# %% [markdown]
# # An air-quality trend with anomalies
#
# First a real record: weekly CO₂ at Mauna Loa (Keeling and Whorf; public domain, shipped with
# statsmodels). It has a seasonal cycle and a long memory, and `trend` allows for both.

# %%
import numpy as np
import pandas as pd
from statsmodels.datasets import co2

import robust_accessor  # noqa: F401

mauna_loa = co2.load_pandas().data["co2"]["1985":"2000"]
record = mauna_loa.robust.trend()
print(record.round(3), record.attrs, sep="\n")
mauna_loa.robust.plot("trend")

# %% [markdown]
# Next, simulated daily NO₂ at two sites, with a winter peak and five pollution episodes.

# %%
rng = np.random.default_rng(0)
days = pd.date_range("2015", "2024-12-31", name="day")
years = np.arange(len(days)) / 365.25
no2 = pd.DataFrame({"kerbside": 60 - 2 * years, "park": 25 - 0 * years}, days)
no2 += 8 * np.cos(2 * np.pi * years)[:, None] + rng.normal(0, 3, no2.shape)
no2.iloc[rng.choice(len(days), 5), 0] += 22
print(no2.robust.trend()[["slope", "slope_low", "slope_high", "pvalue"]].round(3))

# %% [markdown]
# The episodes lie within the record's overall range. They stand out once trend and season are removed.

# %%
print("Against the whole record:", no2["kerbside"].robust.outliers().sum())
print("Against trend and season:", no2["kerbside"].robust.outliers("trend", 4.5).sum())
no2["kerbside"].robust.plot(method="trend", threshold=4.5)
