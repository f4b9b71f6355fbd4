"""A DataArray or Dataset as lanes along some dimensions, and results put back under its labels."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..._engine.segments import Segments
from ..._engine.statistic import Array, Rule, Statistic, float_type
from ..._engine.two_samples import Sample
from ..._interface.levels import is_level
from ..._interface.view import Columns, Covariate, Dims, Second
from ..._settings.checks import listing
from ..._time.stamps import TIME_NAMES, is_time, kind_of
from ..._time.windows import windows
from ..dtypes import checked_weights, not_numeric
from ..label_columns import is_label_variable, spare_lazy_label
from .boxes import box_job
from .chunks import all_with_whole_series, is_lazy, with_chunks_of, with_separate_tasks
from .fill_values import masked
from .matching import as_xarray, on_labels_of
from .metadata import axis_units, describe_terms, field_attrs, grid_entries, rule_attrs, rule_encoding
from .partition import Groups, Windows, coordinate, known_dims
from .references import describing_variables, with_references
from .tasks import Job, apply, label_array, transposed
from .values import as_numbers, holds_numbers, holds_units, restore_field, restore_values, unwrapped
from .variables import as_index, time_dim, value_arrays

Compute = Callable[[xr.DataArray], tuple[list[xr.Variable], xr.Coordinates]]  # the fields of one variable


class ArrayView:
    column_names = None  # lanes are cells, not columns

    def __init__(
        self, obj: Any, groups: Groups | None, rolling: Windows | None, dim: Dims, columns: Columns,
        roles: Sequence[object], along: Any,
    ) -> None:  # fmt: skip
        self._obj, self._groups, self._rolling = obj, groups, rolling
        parted = self._divided = list(rolling.widths if rolling else groups.codes.dims if groups else ())
        if dim is not None:
            self._core = known_dims(obj, obj.dims if dim is ... else dim)
        else:
            self._core = parted or (list(obj.dims) if along is False else [time_dim(obj, along)])
        if not self._core:
            raise ValueError("there is no dimension to work along")
        if not set(parted) <= set(self._core) or (rolling and len(self._core) > len(parted)):
            raise ValueError(f"the groups or windows run along {listing(parted)}, which dim={dim!r} does not match")
        if along is not False and len(self._core) != 1:
            raise ValueError(f"this verb works along one dimension, not along {listing(self._core) or 'none'}")
        keys = groups.keys if groups else ()
        self._sources = value_arrays(obj, columns, parted or self._core, [*roles, *keys])
        self._arrays = {name: as_numbers(array) for name, array in self._sources.items()}
        self._were_named = isinstance(obj, xr.DataArray) or columns is not None
        self._spares_labels = False
        self._labels: list[Hashable] = []

    def leave_out_labels(self, *, trust_values: bool = True) -> None:
        if not self._were_named:
            self._spares_labels = trust_values
            arrays = self._arrays.items()
            self._labels = [name for name, array in arrays if is_label_variable(name, array, trust_values=trust_values)]
            self._arrays = {name: array for name, array in self._arrays.items() if name not in self._labels}

    def _segments_along(self, core: Sequence[Hashable]) -> Segments:
        sizes = {dim: self._obj.sizes[dim] for dim in core}
        segments = self._groups.segments(sizes) if self._groups else Segments.whole(math.prod(sizes.values()))
        if not self._rolling:
            return segments
        ((dim, width),) = self._rolling.widths.items()
        center, min_periods = self._rolling.centers[dim], self._rolling.min_periods
        return windows(segments, width, lambda: self.time(None), center=center, min_periods=min_periods)

    @cached_property
    def segments(self) -> Segments:
        return self._segments_along(self._core)

    def time(self, x: Hashable) -> pd.Index:
        if x is not None:
            return self.labels(x, "x")
        dim = self._core[0]
        if dim not in self._obj.coords:
            for name, other in self._obj.coords.items():
                if (
                    other.dims == (dim,)
                    and other.dtype.kind not in "iuf"
                    and kind_of(as_index(other)) in ("dates", "text dates")
                ):
                    raise ValueError(
                        f"dimension {dim!r} only numbers its entries; pass x={name!r} to use that coordinate"
                    )
        return as_index(self._obj[dim])

    def axis_attrs(self, x: Hashable) -> Mapping[str, Any]:
        return (self._obj[self._core[0]] if x is None else self.aligned(x, "x")).attrs

    def clock(self) -> pd.Index | None:
        dim = self._core[0]
        if len(self._core) > 1:  # several dimensions have no order
            return None
        if is_time(own := as_index(self._obj[dim])):
            return own
        along = (coord for coord in self._obj.coords.values() if coord.dims == (dim,))
        # A lazy coordinate is read only if its type or its name can be that of a time.
        candidates = (each for each in along if each.dtype.kind in "MmO" or str(each.name).lower() in TIME_NAMES)
        times = [labels for labels in map(as_index, candidates) if is_time(labels)]
        return times[0] if len(times) == 1 else None

    @property
    def length(self) -> int:
        return math.prod(self._obj.sizes[dim] for dim in self._core)

    @property
    def has_index(self) -> bool:
        return self._core[0] in self._obj.coords

    def units_of(self, x: Hashable) -> str | None:
        return axis_units(self._obj[self._core[0]] if x is None else self.aligned(x, "x"))

    def aligned(self, key: object, role: str) -> xr.DataArray:
        if isinstance(key, pd.Series) and len(self._core) == 1:
            key = xr.DataArray(key.rename_axis(self._core[0]))
        elif not isinstance(key, xr.DataArray | Hashable):
            shape = tuple(self._obj.sizes[dim] for dim in self._core)
            if np.shape(key) != shape:
                raise ValueError(f"{role} without labels must have the shape {shape}, not {np.shape(key)}")
            key = xr.DataArray(np.asarray(key), dims=self._core)
        return unwrapped(coordinate(self._obj, key, role))

    def labels(self, key: object, role: str) -> pd.Index:
        array = self.aligned(key, role)
        if list(array.dims) != self._core:
            raise ValueError(f"{role} must run along {listing(self._core)} alone, not along {listing(array.dims)}")
        return as_index(array)

    def covariate(self, key: object, role: str) -> xr.DataArray:
        return _checked_numbers(self.aligned(key, role), role)

    def weights(self, key: object) -> xr.DataArray:
        array = self.covariate(key, "weights")
        if not is_lazy(array):
            checked_weights(array.to_numpy())
            return array
        return array.copy(data=array.data.map_blocks(checked_weights, meta=np.empty(0, array.dtype)))

    def matched(self, key: object, role: str, x: Hashable = None) -> Any:
        other = as_xarray(self._obj, key, self._core, role)
        if isinstance(other, xr.Dataset):
            return {name: self.matched(_partner(other, name, role), role, x) for name in self._arrays}
        target = self._obj
        if x is not None and other.ndim == 1 and (isinstance(key, pd.Series) or other.dims == (x,)):
            other, target = (
                other.rename({other.dims[0]: self._core[0]}),
                xr.Dataset({self._core[0]: self.time(x).array}),
            )
        array = on_labels_of(target, _checked_numbers(other, role), role)
        is_shared = list(array.dims) == self._core and array.ndim == 1 and not is_lazy(array)
        return array.to_numpy().astype(float) if is_shared else array

    def second_sample(self, other: Any, groups: Groups | None) -> ArrayView:
        """The view of an xarray object along the same dimensions, with a variable for each of these."""
        if absent := [dim for dim in self._core if dim not in other.dims]:
            raise ValueError(f"the second sample lacks the dimension {absent[0]!r}; it has {listing(other.dims)}")
        names = None
        if isinstance(other, xr.Dataset):
            names = [_partner(other, name, "the second sample").name for name in self._arrays]
        view = ArrayView(other, groups, None, self._core, names, (), False)
        view._arrays = {
            name: on_labels_of(self._obj, view._arrays[name if names else other.name], "the second sample", self._core)
            for name in self._arrays
        }
        return view

    @property
    def core(self) -> list[Hashable]:
        return self._core

    def _job(
        self, array: xr.DataArray, statistic: Statistic, covariates: Sequence[Covariate], segments: Segments | None
    ) -> tuple[Job, list[xr.DataArray], list[Hashable]]:
        """The job for one variable, its labelled inputs, and its core dimensions."""
        covariates = [each[array.name] if isinstance(each, dict) else each for each in covariates]
        own = [covariate for covariate in covariates if isinstance(covariate, xr.DataArray)]
        needed = [*(self._groups.codes.dims if self._groups else ()), *(dim for c in own for dim in c.dims)]
        if absent := [dim for dim in needed if dim not in array.dims]:
            raise ValueError(f"variable {array.name!r} lacks the dimension {absent[0]!r}; leave it out with columns=")
        core = [dim for dim in array.dims if dim in self._core]
        if segments is None:
            segments = self.segments if core == self._core else self._segments_along(core)
        segments.check_work(statistic)  # now, and not only when a lazy result is computed
        shared = [None if isinstance(covariate, xr.DataArray) else covariate for covariate in covariates]
        lazy = any(map(is_lazy, (array, *own)))
        return Job(statistic, segments, shared, len(core), lazy), [array, *own], core

    def _second_input(self, array: xr.DataArray, second: Second) -> tuple[Sample, xr.DataArray, list[Hashable]]:
        """A second sample without its values, those values, and the stand-in names of their core dimensions."""
        assert isinstance(second.view, ArrayView)
        other = second.view._arrays[array.name]
        if absent := [dim for dim in other.dims if dim not in array.dims]:
            raise ValueError(f"variable {array.name!r} lacks the dimension {absent[0]!r}; leave it out with columns=")
        units = array.attrs.get("units"), other.attrs.get("units")
        if holds_units(self._sources[array.name]) and units[0] != units[1]:
            raise ValueError(f"the samples count in different units, {units[0]!r} and {units[1]!r}; convert one")
        names = {dim: f"__second_{dim}" for dim in other.dims if dim in self._core}
        segments = second.view._segments_along(list(names)) if second.segments is None else second.segments
        values = xr.DataArray(other.data, dims=[names.get(dim, dim) for dim in other.dims])
        return Sample(np.empty(0), segments, second.covariates, len(names)), values, list(names.values())

    def _reduce_one(
        self,
        array: xr.DataArray,
        statistic: Statistic,
        covariates: Sequence[Covariate],
        segments: Segments | None,
        second: Second | None,
    ) -> tuple[list[xr.Variable], xr.Coordinates]:
        rolling, labels = self._rolling, self._groups.labels if self._groups and not self._rolling else {}
        pick: Array | None = None
        if rolling and len(rolling.widths) > 1:
            job, inputs, core = box_job(array, statistic, covariates, rolling)
            sizes = {}
        else:
            job, inputs, core = self._job(array, statistic, covariates, segments)
            sizes = {core[0]: array.sizes[core[0]]} if rolling else {dim: len(each) for dim, each in labels.items()}
            if rolling and (self.segments.order is not None or len(self.segments) < sizes[core[0]]):
                pick = np.full(sizes[core[0]], -1)
                pick[self.segments.rows(len(pick))[: len(self.segments)]] = np.arange(len(self.segments))
        second_core: list[Hashable] = []
        if second:
            sample, values, second_core = self._second_input(array, second)
            job, inputs = replace(job, second=sample, lazy=job.lazy or is_lazy(values)), [*inputs, values]
        # New dimensions get stand-in names, since one may bear the name of a dimension that it replaces.
        names = {f"__result_{k}": dim for k, dim in enumerate(sizes)}
        dtypes = [f.dtype if f.labels is None else label_array(f.labels, np.empty(0)).dtype for f in statistic.fields]
        function = partial(job.reduce, shape=tuple(sizes.values()), pick=pick)
        results = apply(function, inputs, core, {name: sizes[dim] for name, dim in names.items()}, dtypes, second_core)
        order = [new for dim in array.dims for new in (sizes if [dim] == core[:1] else [] if dim in core else [dim])]
        coords = array.coords if rolling else _coords_without(array, self._replaced)
        fields = [transposed(data, [names.get(str(dim), dim) for dim in dims], order) for dims, data in results]
        return self._described(array, statistic, order, fields), coords.assign(labels) if labels else coords

    def _per_row_one(
        self, array: xr.DataArray, statistic: Statistic, covariates: Sequence[Covariate], segments: Segments | None
    ) -> tuple[list[xr.Variable], xr.Coordinates]:
        job, inputs, core = self._job(array, statistic, covariates, segments)
        dtypes = [float_type(array.dtype)] * len(statistic.fields)
        results = apply(job.per_row, inputs, core, {dim: array.sizes[dim] for dim in core}, dtypes)
        fields = [transposed(data, dims, array.dims) for dims, data in results]
        return self._described(array, statistic, array.dims, fields), array.coords

    def _described(
        self, array: xr.DataArray, statistic: Statistic, dims: Sequence[Hashable], fields: Sequence[Any]
    ) -> list[xr.Variable]:
        """The data of each field with its attributes, and in the type that suits the array."""
        variables, source = [], self._sources[array.name]
        for field, data in zip(statistic.fields, fields, strict=True):
            variable = xr.Variable(dims, data, field_attrs(field, statistic, array), grid_entries(array.encoding))
            variables.append(variable if array is source else restore_field(variable, field, source))
        return variables

    def reduce(
        self,
        statistic: Statistic,
        covariates: Sequence[Covariate] = (),
        segments: Segments | None = None,
        second: Second | None = None,
    ) -> Any:
        compute = partial(
            self._reduce_one, statistic=statistic, covariates=covariates, segments=segments, second=second
        )
        return self._gathered(statistic, compute, self._replaced)

    def per_row(
        self, statistic: Statistic, covariates: Sequence[Covariate] = (), segments: Segments | None = None
    ) -> Any:
        compute = partial(self._per_row_one, statistic=statistic, covariates=covariates, segments=segments)
        return self._gathered(statistic, compute, ())

    def stack(self, results: Sequence[Any], labels: pd.Index) -> Any:
        first = results[0]
        if labels.name in first.coords or labels.name in first.dims:
            raise ValueError(
                f"the result needs a new dimension {labels.name!r}, but the data have that name; rename it"
            )
        return xr.concat(
            results, labels, coords="minimal", compat="override", join="override", combine_attrs="drop_conflicts"
        )

    def _gathered(self, statistic: Statistic, compute: Compute, replaced: Sequence[Hashable]) -> Any:
        """The fields of all variables as one object."""
        if isinstance(self._obj, xr.Dataset):
            return self._gathered_dataset(statistic, compute, replaced)
        ((name, array),) = self._arrays.items()
        results, coords = compute(array)
        if not statistic.is_record:
            return self._finished(_labelled(results[0], coords, name), results, replaced)
        taken = {*coords, *results[0].dims}  # such as a depth named z
        names = [field.name + "_" * (field.name in taken) for field in statistic.fields]
        record = xr.Dataset(dict(zip(names, results, strict=True)), coords, dict(statistic.attrs))
        return self._finished(record, results, replaced)

    def _gathered_dataset(self, statistic: Statistic, compute: Compute, replaced: Sequence[Hashable]) -> xr.Dataset:
        is_boxed = self._rolling is not None and len(self._rolling.widths) > 1
        variables: dict[Hashable, xr.Variable | xr.DataArray] = {}
        computed, coordinates = [], []
        for name, array in (self._arrays if is_boxed else all_with_whole_series(self._arrays, self._core)).items():
            results, coords = compute(array)
            for field, result in zip(statistic.fields, results, strict=True):
                full_name = f"{name}_{field.name}" if statistic.is_record else name
                if full_name in variables:
                    raise ValueError(f"two results would be named {full_name!r}; rename the variable {name!r}")
                variables[full_name] = result
            computed += results
            coordinates.append(coords)
        if static := self._static_results(statistic):
            variables |= static
            in_order = [name for name in self._obj.data_vars if name in variables]  # a record's fields come after
            variables = {name: variables[name] for name in (*in_order, *variables)}
        attrs = grid_entries(self._obj.attrs) | dict(statistic.attrs)
        return self._finished(xr.Dataset(variables, _united(coordinates), attrs), computed, replaced)

    def _static_results(self, statistic: Statistic) -> dict[Hashable, xr.DataArray]:
        """The variables that xarray's windows and groups keep, although they lack the dimension that is divided."""
        if self._were_named or not self._divided:
            return {}
        static = {name: each for name, each in self._obj.data_vars.items() if set(each.dims).isdisjoint(self._divided)}
        if self._rolling or not self._groups:
            return static
        if statistic.is_record or statistic.kind != "summary" or not is_level(statistic.fields[0]):
            return {}  # a constant is its own median in every group, but not its own spread
        labels, skipped = self._groups.labels, describing_variables(self._obj)
        is_filled = xr.DataArray(self.segments.sizes.reshape([len(each) for each in labels.values()]) > 0, labels)
        results = {}
        for name, array in static.items():
            core = [dim for dim in array.dims if dim in self._core]
            if name not in skipped and (holds_numbers(array) or not core):
                level = ArrayView(array, None, None, core, None, (), False).reduce(statistic) if core else array
                results[name] = masked(level).where(is_filled).transpose(*labels, ...)
        return results

    @property
    def _replaced(self) -> Sequence[Hashable]:
        """The dimensions that a summary removes, or gives new labels."""
        intact = self._groups.intact if self._groups else ()
        return () if self._rolling else [dim for dim in self._core if dim not in intact]

    def _finished(
        self, result: Any, computed: Sequence[xr.Variable], replaced: Sequence[Hashable], spared: Sequence[str] = ()
    ) -> Any:
        return self._evenly_chunked(with_references(result, self._obj, replaced, spared), computed)

    def _evenly_chunked(self, result: Any, computed: Sequence[xr.Variable]) -> Any:
        return with_chunks_of(result, computed) if any(map(is_lazy, self._arrays.values())) else result

    def described_fit(self, fit: xr.Dataset, predictors: Sequence[xr.DataArray]) -> xr.Dataset:
        """A Dataset of cell fits, with the units and the coordinate system of their responses."""
        fit = with_separate_tasks(fit)
        for name, response in self._arrays.items():
            prefix = "" if "params" in fit else f"{name}_"
            describe_terms(fit, prefix, response, predictors)
            for own, variable in fit.data_vars.variables.items():
                if str(own).startswith(prefix):
                    variable.attrs.update(grid_entries(response.attrs))
                    variable.encoding.update(grid_entries(response.encoding))
        return self._finished(fit, list(fit.data_vars.variables.values()), self._replaced)

    def _transform_one(
        self,
        array: xr.DataArray,
        rule: Rule,
        statistic: Statistic,
        covariates: Sequence[Covariate],
        segments: Segments | None,
    ) -> xr.Variable:
        job, inputs, core = self._job(array, statistic, covariates, segments)
        is_kept = rule.keeps_integers and array.dtype.kind in "iu"
        dtype = array.dtype.newbyteorder("=") if is_kept else rule.dtype(array.dtype)
        sizes = {dim: array.sizes[dim] for dim in core}
        ((dims, data),) = apply(partial(job.transform, rule=rule), inputs, core, sizes, [dtype])
        data = transposed(data, dims, array.dims)
        if self._spares_labels:
            data = spare_lazy_label(array.name, array, data, rule)
        result = xr.Variable(array.dims, data, rule_attrs(rule, statistic, array), rule_encoding(rule, array))
        return restore_values(result, rule, self._sources[array.name])

    def transform(
        self, rule: Rule, statistic: Statistic, covariates: Sequence[Covariate] = (), segments: Segments | None = None
    ) -> Any:
        results = {
            name: self._transform_one(array, rule, statistic, covariates, segments)
            for name, array in all_with_whole_series(self._arrays, self._core).items()
        }
        computed = list(results.values())
        if isinstance(self._obj, xr.DataArray):
            # Cleaned values often go back into the Dataset that they came from, where their grid mapping still is.
            spared = ["grid_mapping"] if rule.gives == "cleaned" else []
            array = self._obj.copy(deep=False, data=computed[0].data)  # far quicker than the constructor
            array.attrs, array.encoding = computed[0].attrs, computed[0].encoding
            return self._finished(array, computed, (), spared)
        if rule.gives != "flags":
            return self._evenly_chunked(self._obj.assign(results), computed)
        for name in self._labels:  # without them, `dataset.where(~flags)` would lose these variables
            label = as_numbers(self._sources[name])
            nothing = np.zeros_like(label.data, bool)
            results[name] = xr.Variable(label.dims, nothing, grid_entries(label.attrs), grid_entries(label.encoding))
        flags = {name: _labelled(result, self._sources[name].coords, name) for name, result in results.items()}
        return self._finished(xr.Dataset(flags), computed, ())


def _checked_numbers(array: xr.DataArray, role: str) -> xr.DataArray:
    if array.dtype.kind not in "iufb":
        raise TypeError(not_numeric(role if array.name is None else array.name, array))
    return as_numbers(array)


def _partner(other: xr.Dataset, name: Hashable, role: str) -> xr.DataArray:
    if name not in other.data_vars:
        raise KeyError(f"{role} lacks the variable {name!r}; it has {listing(other.data_vars)}")
    return other[name]


def _labelled(variable: xr.Variable, coords: xr.Coordinates, name: Hashable) -> xr.DataArray:
    array = xr.DataArray(variable, coords, name=name)
    array.encoding = variable.encoding  # the constructor drops it
    return array


def _united(coordinates: Sequence[xr.Coordinates]) -> xr.Coordinates:
    """Of variables from one Dataset, which need no aligning. That would take longer than a small statistic."""
    if len(coordinates) == 1:
        return coordinates[0]
    variables = {name: variable for each in coordinates for name, variable in each.variables.items()}
    return xr.Coordinates(variables, {name: index for each in coordinates for name, index in each.xindexes.items()})


def _coords_without(array: xr.DataArray, dims: Sequence[Hashable]) -> xr.Coordinates:
    return array.coords.to_dataset().drop_dims(dims, errors="ignore").coords if array.coords else array.coords
