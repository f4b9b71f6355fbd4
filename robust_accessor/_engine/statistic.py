"""What the engine needs to know about a statistic."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._numerics.kernel import Kernel
from .._numerics.records import flatten

Array = NDArray[Any]
Gives = Literal["cleaned", "fitted", "residuals", "scores", "flags"]
# Takes values[lane, row], covariates[lane or 1, column, row], starts, stops, out[lane, segment, field] and the effort.
BlockFunction = Callable[[Array, Array, Array, Array, Array, float], None]


@dataclass(frozen=True)
class Field:
    """One output. In `units`, "{}" stands for the units of the data; None means unknown."""

    name: str
    units: str | None = "{}"
    count: bool = False
    labels: Any = None  # if given, the kernel's number is a position in these
    origin: str | None = None  # of an intercept: where on the axis it lies
    is_level: bool | None = None  # on the scale of the data, like a median, and not a difference; None: by its name

    @property
    def dtype(self) -> type:
        return np.int64 if self.count else np.float64


COUNT = Field("n", "1", count=True)
# For the fields of a record. A level of 20 °C is 293 K, but a difference of 20 °C is 20 K.
Level = Annotated[float, "{}", True]
Difference = Annotated[float, "{}", False]


@cache
def fields_of(record: type) -> tuple[Field, ...]:
    """The fields of a kernel's output record. An integer is a count; ``Annotated[float, units]`` gives other units."""
    fields = []
    for name, hint in inspect.get_annotations(record).items():
        notes = dict(zip(("units", "is_level"), get_args(hint)[1:], strict=False))
        fields.append(Field(name, "1", count=True) if hint is int else Field(name, **notes))
    return tuple(fields)


@dataclass(frozen=True)
class Statistic:
    """A kernel with its options and outputs.

    A "summary" kernel sees sorted values. A "series" kernel sees rows in order: the values, with the covariates
    below them. A "rows" kernel sees the same, and writes n numbers for its first field, then n for the next, and so on.
    The field `COUNT` needs no writing. A "block" function runs kernels of its own, and writes the count last;
    a "resampled" one is a `resampling.Bootstrap`.

    A series or rows kernel `sees` the complete rows whose value is "finite", or also the "infinite" ones. With "gaps"
    it sees every row: a value that is not finite arrives as NaN, and a covariate may be NaN too. A summary of
    windows that sees its "own value" finds that of the window's row, and then its covariate, in its outputs.
    """

    kernel: Kernel | BlockFunction
    fields: tuple[Field, ...]
    options: tuple[object, ...] | Sequence[float] | Array = ()  # a series kernel may have a row for each segment
    kind: Literal["summary", "series", "rows", "block", "resampled"] = "summary"
    sees: Literal["finite", "infinite", "gaps", "own value"] = "finite"
    cost: float = 1  # time for one value, relative to sorting it
    shortcut: Callable[[Array, Array], ArrayLike] | None = None  # the same summary of a long series, without sorting
    reads: tuple[float, ...] = ()  # quantiles, if a summary looks only at the two values around each of them
    procedure: Callable[..., list[Array]] | None = None  # stands in for `run.reduce`, and gets its other arguments
    finish: Callable[[Array], None] | None = None  # completes a block's fields in place
    width: int = 0  # of the kernel's output, if that is more than the fields
    attrs: Mapping[str, str | float] = field(default_factory=dict)

    @property
    def is_record(self) -> bool:
        return len(self.fields) > 1

    @property
    def settings(self) -> Array:
        """The options as the kernel takes them."""
        return np.asarray(flatten(self.options) if isinstance(self.options, tuple) else self.options, float)

    def blank(self, *shape: int) -> Array:
        """Room for the kernel's outputs, each followed by its count."""
        return np.full((*shape, max(self.width, len(self.fields)) + 1), np.nan)


@dataclass(frozen=True)
class Rule:
    """Turns each value, with the named fields of its group or window, into a new value."""

    function: Callable[..., Array]
    uses: tuple[str, ...]
    gives: Gives
    keeps_integers: bool = False
    # A rule that needs more than the engine's one pass. It gets the other arguments of `run.transform`, in order.
    procedure: Callable[..., Array] | None = None

    @property
    def has_units_of_data(self) -> bool:
        return self.gives in ("cleaned", "fitted", "residuals")

    def dtype(self, data: np.dtype[Any]) -> np.dtype[Any]:
        if self.gives == "flags":
            return np.dtype(bool)
        return data.newbyteorder("=") if data.kind == "f" and self.gives == "cleaned" else float_type(data)


def float_type(data: np.dtype[Any]) -> np.dtype[Any]:
    """For results that are as large as the data: single precision stays single."""
    return data.newbyteorder("=") if data.kind == "f" and data.itemsize >= 4 else np.dtype(float)


def field_itself(values: Array, field: Array) -> Array:
    """The function of a `Rule` that puts a field in each value's place."""
    return np.broadcast_to(field, values.shape)
