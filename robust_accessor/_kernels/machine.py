"""Processor instructions that numba does not expose. LLVM emulates those that a processor lacks.

Arrays are passed by `address`, since numba does not promise how it lays them out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .compile import outline

# Keys that one call compares. Key arrays need this much padding after their last value.
WIDTH = 32
COUNT_WIDTH = 16
_INDEX, _LANE, _SINGLE, _DOUBLE = ir.IntType(64), ir.IntType(32), ir.FloatType(), ir.DoubleType()


@outline
def address(array: Any) -> int:
    return array.ctypes.data


@intrinsic
def fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@intrinsic
def single_bits(typing_context: Any, value: Any) -> Any:
    """A value rounded to float32, as a uint32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fptrunc(arguments[0], _SINGLE), _LANE)

    return types.uint32(types.float64), generate


@intrinsic
def count_bits(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate


@intrinsic
def highest_bit(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(_INDEX(63), builder.ctlz(arguments[0], ir.IntType(1)(0)))

    return types.int64(types.uint64), generate


def _pointer(builder: Any, base: Any, index: Any, item: Any, width: int = 0) -> Any:
    """To an item of an array, or to the vector of `width` items that begins there."""
    pointer = builder.gep(builder.inttoptr(base, item.as_pointer()), [index])
    return builder.bitcast(pointer, ir.VectorType(item, width).as_pointer()) if width else pointer


def _load(builder: Any, base: Any, index: Any, item: Any, width: int = 0) -> Any:
    return builder.load(_pointer(builder, base, index, item, width), align=4)


def _broadcast(builder: Any, value: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(None), value, _LANE(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_LANE, width)(None))


@contextmanager
def _loop(builder: Any, stop: Any, stride: int) -> Iterator[Any]:
    """The index of a loop from zero, which runs at least once."""
    before, body, after = builder.block, builder.append_basic_block(), builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    index = builder.phi(_INDEX)
    yield index
    following = builder.add(index, _INDEX(stride))
    index.add_incoming(_INDEX(0), before)
    index.add_incoming(following, body)
    builder.cbranch(builder.icmp_signed("<", following, stop), body, after)
    builder.position_at_end(after)


@intrinsic
def bits_below(typing_context: Any, keys: Any, start: Any, bound: Any) -> Any:
    """A word whose bit k says whether keys[start + k] < bound, for k < WIDTH. The keys are of the bound's type."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = _load(builder, arguments[0], arguments[1], arguments[2].type, WIDTH)
        below = builder.fcmp_ordered("<", block, _broadcast(builder, arguments[2], WIDTH))
        return builder.zext(builder.bitcast(below, ir.IntType(WIDTH)), _INDEX)

    return types.uint64(types.uintp, types.int64, bound), generate


@intrinsic
def count_smaller(typing_context: Any, keys: Any, start: Any, n: Any, counts: Any) -> Any:
    """Set the uint32 counts[start + k] to the number of float32 keys[:n] below keys[start + k], for k < COUNT_WIDTH."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        keys, first, size, counts = arguments
        block, integers = _load(builder, keys, first, _SINGLE, COUNT_WIDTH), ir.VectorType(_LANE, COUNT_WIDTH)
        before = builder.block
        with _loop(builder, size, 1) as index:
            so_far, key = builder.phi(integers), _load(builder, keys, index, _SINGLE)
            smaller = builder.fcmp_ordered("<", _broadcast(builder, key, COUNT_WIDTH), block)
            total = builder.sub(so_far, builder.sext(smaller, integers))
            so_far.add_incoming(integers(None), before)
            so_far.add_incoming(total, builder.block)
        builder.store(total, _pointer(builder, counts, first, _LANE, COUNT_WIDTH), align=4)

    return types.none(types.uintp, types.int64, types.int64, types.uintp), generate


@intrinsic
def move(typing_context: Any, values: Any, target: Any, source: Any, count: Any) -> Any:
    """Copy `count` float64 values within an array. The two ranges may overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ends = [_pointer(builder, arguments[0], index, _DOUBLE) for index in arguments[1:3]]
        prototype = ir.FunctionType(ends[0].type, [ends[0].type, ends[0].type, _INDEX])
        known = [function for function in builder.module.functions if function.name == "memmove"]
        memmove = known[0] if known else ir.Function(builder.module, prototype, "memmove")
        builder.call(memmove, [*ends, builder.mul(arguments[3], _INDEX(8))])

    return types.none(types.uintp, types.int64, types.int64, types.int64), generate


@intrinsic
def exchange_sorted(typing_context: Any, source: Any, target: Any, n: Any, leaving: Any, entering: Any) -> Any:
    """Copy the sorted float64 source[1 : n + 1] with one value exchanged for another; no branch depends on them.

    source[0] must be -inf and source[n + 1] inf. Up to 7 places after those are read and written.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        old, new, size = arguments[:3]
        out, into = (_broadcast(builder, value, 4) for value in arguments[3:])
        with _loop(builder, size, 4) as start:
            places = [builder.add(start, _INDEX(shift)) for shift in range(3)]
            before, here, after = (_load(builder, old, place, _DOUBLE, 4) for place in places)
            # The neighbours of each place once the leaving value is gone.
            lower = builder.select(builder.fcmp_ordered("<", before, out), before, here)
            upper = builder.select(builder.fcmp_ordered("<", here, out), here, after)
            value = builder.select(builder.fcmp_ordered("<", upper, into), upper, into)
            value = builder.select(builder.fcmp_ordered(">", lower, value), lower, value)
            builder.store(value, _pointer(builder, new, places[1], _DOUBLE, 4), align=8)

    return types.none(types.uintp, types.uintp, types.int64, types.float64, types.float64), generate
