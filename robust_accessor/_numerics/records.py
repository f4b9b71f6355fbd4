"""Named, typed options and outputs of kernels.

A record is a `NamedTuple` of floats, integers, flags and other records. It travels as a vector of floats, so that one
compiled loop can run any kernel. A kernel reads its options with `unpack`, and writes its outputs with `store`.
"""

import inspect
from collections.abc import Iterator
from functools import cache
from typing import get_args

import numpy as np

from .arrays import Values
from .compiling import plain_twin

_NUMBERS = {float: np.float64, int: int, bool: bool}


@cache
def field_types(record: type) -> dict[str, type]:
    """The type of each field, without what ``Annotated`` adds to it."""
    return {name: (get_args(hint) or [hint])[0] for name, hint in inspect.get_annotations(record).items()}


@cache
def width(record: type) -> int:
    """The floats that a record of this type takes up."""
    return sum(1 if kind in _NUMBERS else width(kind) for kind in field_types(record).values())


def flatten(record: tuple[object, ...]) -> list[object]:
    numbers: list[object] = []
    for field in record:
        numbers += flatten(field) if isinstance(field, tuple) else [field]
    return numbers


def _assemble[R: tuple[object, ...]](record: type[R], numbers: Iterator[float]) -> R:
    kinds = field_types(record).values()
    return record(*[_NUMBERS[kind](next(numbers)) if kind in _NUMBERS else _assemble(kind, numbers) for kind in kinds])


@plain_twin
def unpack[R: tuple[object, ...]](record: type[R], vector: Values) -> R:
    """The record at the start of a vector."""
    return _assemble(record, iter(vector))


@plain_twin
def store(record: tuple[object, ...], vector: Values) -> None:
    """Write a record to the start of a vector."""
    numbers = flatten(record)
    vector[: len(numbers)] = np.array(numbers, float)
