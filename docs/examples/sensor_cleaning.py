# %% [markdown]
# # Cleaning sensor data in one chain
#
# The data are simulated: three thermometers with a daily cycle, dropped readings and spikes.

# %%
import numpy as np
import pandas as pd

import robust_accessor  # noqa: F401

rng = np.random.default_rng(0)
stamps = pd.date_range("2024-06-01", periods=1000, freq="10min")
readings = pd.MultiIndex.from_product([stamps, ["cellar", "hall", "roof"]], names=["time", "sensor"]).to_frame(False)
swing = readings["sensor"].map({"cellar": 0.5, "hall": 2, "roof": 8})
hours = readings["time"].dt.hour + readings["time"].dt.minute / 60
readings["celsius"] = 18 + swing * np.sin((hours - 9) * np.pi / 12) + rng.normal(0, 0.2, len(readings))
readings["celsius"] += (rng.random(len(readings)) < 0.01) * rng.normal(0, 10, len(readings))
readings = readings.sample(frac=0.9, random_state=0).sort_index().set_index("time")

# %% [markdown]
# Each sensor's spikes are replaced by its median over two hours, and the days are then summarised.

# %%
daily = (
    readings.robust.groupby("sensor")
    .hampel("2h")
    .robust.groupby(["sensor", pd.Grouper(freq="D")])["celsius"]
    .describe()
)
print(daily[["n", "median", "mad", "mean", "std"]].round(2).head(8))

# %%
readings.query("sensor == 'roof'")["celsius"].robust.plot(method="hampel", window="2h", min_scale=0.3)
