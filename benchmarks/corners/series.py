"""Summaries, cleaning and trends. Both sides start from a labelled object and end with one."""

from functools import partial

import bottleneck
import numpy as np
import pandas as pd
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from ..harness import best_time, scaled_time
from . import SHAPES, Corner
from .plain import QUADRATIC, in_pandas_groups, ways

VERBS = list(ways(False))
IN_WINDOWS = VERBS[: VERBS.index("trend") + 1]
LONGEST_QUADRATIC = 1000
# The interface, then the number of series and their length.
ARRAYS = {
    "Series": [(1, 100), (1, 1000), (1, 30_000), (1, 600_000)],
    "wide frame": [(50, 30), (1000, 500)],
    "long frame": [(3, 200), (8, 70_000)],
    "time first": [(100, 40), (15_000, 36), (150, 4000)],
    "time last": [(100, 40), (50_000, 12), (700, 800)],
    "float32": [(5000, 120)],
    "dask": [(5000, 120)],
}
GROUPS = {"small groups": [(50, 8, int), (40_000, 12, int), (1000, 300, str)], "large groups": [(4, 100_000, int)]}
WINDOWS = {"short windows": [(500, 7), (200_000, 11)], "long windows": [(3000, 300), (2000, 3000)]}
SLIDING = [(500_000, 300), (500_000, 5000), (500_000, 100_000)]


def call(accessor, verb, **options):
    return getattr(accessor, verb)(*[7] * (verb == "hampel"), **options)


def draw(rng, shape, verb, n):
    values = SHAPES[shape](rng, n)
    return 0.5 + np.arctan(values) / 4 if verb == "fdr" else values


def _container(interface, table):
    if interface == "Series":
        return pd.Series(table[0])
    if "frame" in interface:
        return pd.DataFrame(table.T)
    if interface == "time last":
        return xr.DataArray(table, dims=("cell", "time"))
    cube = xr.DataArray(np.ascontiguousarray(table.T, "f4" if interface == "float32" else "f8"), dims=("time", "cell"))
    return cube.chunk(cell=-(-len(table) // 4)) if interface == "dask" else cube


def _lazily(way, cube):
    probe = way(np.linspace(0, 1, 24).reshape(2, 12), -1)
    names = list(probe) if isinstance(probe, dict) else []
    core_dims = [[]] * len(names) if names else [["time"] * (probe.ndim == 2)]

    def on_chunk(chunk):
        return tuple(way(chunk, -1).values()) if names else way(chunk, -1)

    found = xr.apply_ufunc(
        on_chunk, cube, input_core_dims=[["time"]], output_core_dims=core_dims, dask="parallelized",
        output_dtypes=[float] * len(core_dims),
    )  # fmt: skip
    return (xr.Dataset(dict(zip(names, found, strict=True))) if names else found).compute()


def _labelled(way, obj):
    is_array = isinstance(obj, xr.DataArray)
    if is_array and not isinstance(obj.data, np.ndarray):
        return _lazily(way, obj)
    found = way(obj.to_numpy(), obj.dims.index("time") if is_array else 0)
    if isinstance(found, dict):
        if is_array:
            return xr.Dataset({name: ("cell", field) for name, field in found.items()})
        return pd.Series(found) if obj.ndim == 1 else pd.DataFrame(found, obj.columns)
    is_whole = np.shape(found) == obj.shape
    if is_array:
        return obj.copy(data=found) if is_whole else xr.DataArray(found, dims="cell")
    if obj.ndim == 1:
        return pd.Series(found, obj.index, copy=False) if is_whole else found
    return pd.DataFrame(found, *obj.axes, copy=False) if is_whole else pd.Series(found, obj.columns)


def _shortened(verb, table):
    """Quadratic peers get the start of a long series, and their time is scaled up in proportion only."""
    length = min(table.shape[1], LONGEST_QUADRATIC if verb in QUADRATIC else 40_000 if verb == "qn" else np.inf)
    return table[:, :length], table.shape[1] / length


def _along_axes(rng, shape, verb, interface, count, length):
    table = draw(rng, shape, verb, count * length).reshape(count, length)
    obj, way, (part, stretch) = _container(interface, table), ways(shape == "gappy")[verb], _shortened(verb, table)

    def ours():
        result = call(obj.robust, verb, **({"dim": "time"} if isinstance(obj, xr.DataArray) else {}))
        return result.compute() if interface == "dask" else result

    def peer(lanes):
        return partial(_labelled, way, _container(interface, part[:lanes]))

    return ours, lambda: stretch * scaled_time(peer, count)


def _in_groups(rng, shape, verb, count, length, kind):
    values = draw(rng, shape, verb, count * length)
    frame = pd.DataFrame({"key": rng.permutation(np.arange(len(values)) % count).astype(kind), "v": values})
    compiled, way = in_pandas_groups(verb, frame), ways(shape == "gappy")[verb]

    def looped():
        """The loop alone, without pandas' cost for each group."""
        table, stretch = _shortened(verb, values[np.argsort(frame["key"], kind="stable")].reshape(count, length))
        grouping = best_time(lambda: frame.groupby("key").indices, 0)[1]
        return grouping + stretch * scaled_time(lambda lanes: lambda: [way(v, 0) for v in table[:lanes]], count)

    def ours():
        return call(frame.robust.groupby("key")["v"], verb)

    return ours, (lambda: best_time(compiled, 0.01)[1]) if compiled else looped


def _in_windows(rng, shape, verb, count, width):
    s, way = pd.Series(SHAPES[shape](rng, count + width - 1)), ways(shape == "gappy")[verb]
    table, stretch = _shortened(verb, sliding_window_view(s.to_numpy(), width))
    needed = width // 2

    def each_window(lanes):
        found = way(table[:lanes], 1)
        return pd.DataFrame(found) if isinstance(found, dict) else pd.Series(found)

    def peer_seconds():
        if verb == "median":
            return best_time(lambda: pd.Series(bottleneck.move_median(s.to_numpy(), width, needed), s.index), 0.01)[1]
        if verb == "iqr":
            return best_time(lambda: (r := s.rolling(width, needed)).quantile(0.75) - r.quantile(0.25), 0.01)[1]
        return stretch * scaled_time(lambda lanes: partial(each_window, lanes), count) * len(s) / count

    return lambda: call(s.robust.rolling(width, needed), verb), peer_seconds


def corners(rng, shape, is_wanted):
    for verb in VERBS:
        cases = [(name, size, partial(_along_axes, rng, shape, verb, name)) for name in ARRAYS for size in ARRAYS[name]]
        cases += [(name, size, partial(_in_groups, rng, shape, verb)) for name in GROUPS for size in GROUPS[name]]
        windows = [(name, size) for name in WINDOWS for size in WINDOWS[name] if verb in IN_WINDOWS]
        windows += [("long windows", size) for size in SLIDING if verb in ("median", "iqr", "mad")]
        cases += [(name, size, partial(_in_windows, rng, shape, verb)) for name, size in windows]
        for interface, size, make in cases:
            label = f"{size[0]} x {size[1]}" + " by text" * (str in size)
            if is_wanted(verb, interface, label):
                yield Corner(verb, interface, label, *make(*size))
