"""The chunks of lazy arrays: whole series for the kernels, and the same chunks for all variables of a result."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
lazy from dask import config
lazy from dask.utils import parse_bytes

CHUNK_BYTES = 2**25


def is_lazy(array: xr.DataArray) -> bool:
    """Asking for the chunks alone would take a tenth of a small call."""
    return not isinstance(array.data, np.ndarray) and array.chunks is not None


def is_split(variable: Any, core: Sequence[Hashable]) -> bool:
    """Whether the series of a lazy variable are spread over several chunks."""
    return any(len(chunks) > 1 for dim, chunks in zip(variable.dims, variable.chunks, strict=True) if dim in core)


def with_whole_series(variable: Any, core: Sequence[Hashable], settled: Mapping[Hashable, int] | None = None) -> Any:
    """Join the core chunks and cut the others, or one chunk could become the whole array.

    Dimensions that are `settled` get chunks of that length.
    """
    # A worker holds several copies of a chunk while it is exchanged. Very many chunks cost more than that, though.
    limit = min(parse_bytes(config.get("array.chunk-size")), max(CHUNK_BYTES, variable.nbytes // 1000))
    asked = tuple(-1 if dim in core else (settled or {}).get(dim, "auto") for dim in variable.dims)
    proposed = variable.data.rechunk(asked, block_size_limit=limit).chunks
    # Equal sizes, as Zarr needs. The limit also bounds the pieces on the way there.
    return variable.copy(deep=False, data=variable.data.rechunk(tuple(map(max, proposed)), block_size_limit=limit))


def all_with_whole_series(
    arrays: dict[Hashable, xr.DataArray], core: Sequence[Hashable]
) -> dict[Hashable, xr.DataArray]:
    """The variables of a Dataset, all cut as the largest needs it. Each alone would be cut to suit its own type."""
    lazy = [name for name, array in arrays.items() if is_lazy(array) and array.size]
    if len(lazy) < 2 or not any(is_split(arrays[name], core) for name in lazy):
        return arrays
    arrays, settled = dict(arrays), dict[Hashable, int]()
    for name in sorted(lazy, key=lambda name: arrays[name].nbytes, reverse=True):
        arrays[name] = with_whole_series(arrays[name], core, settled)
        settled |= {dim: max(chunks) for dim, chunks in arrays[name].variable.chunksizes.items()}
    return arrays


def with_chunks_of[T: (xr.DataArray, xr.Dataset)](result: T, computed: Iterable[xr.Variable]) -> T:
    """The result with its other lazy variables and coordinates cut like the `computed` ones, as xarray demands."""
    chunks = {dim: sizes for variable in computed for dim, sizes in variable.chunksizes.items()}
    variables = result.variables if isinstance(result, xr.Dataset) else result.coords.variables
    recut = {}
    for name, variable in variables.items():
        own = variable.chunksizes
        if any(chunks.get(dim, sizes) != sizes for dim, sizes in own.items()):
            recut[name] = variable.chunk({dim: chunks.get(dim, sizes) for dim, sizes in own.items()})
            # Zarr refuses to write dask chunks that cut across those of the encoding.
            recut[name].encoding = {k: v for k, v in variable.encoding.items() if k not in ("chunks", "shards")}
    result = result.assign_coords({name: each for name, each in recut.items() if name in result.coords})
    if isinstance(result, xr.Dataset):
        return result.assign({name: each for name, each in recut.items() if name not in result.coords})
    return result


def with_separate_tasks(dataset: xr.Dataset) -> xr.Dataset:
    """A shallow copy in which each lazy variable ends in a task of its own.

    If one variable is computed from another, dask's `Client.compute` can fuse the two, and then misses the first.
    """
    # The maximum of an array and itself changes no value, type or unit.
    data = {
        name: np.maximum(array.data, array.data) if is_lazy(array) else array.data for name, array in dataset.items()
    }
    return dataset.copy(deep=False, data=data)
