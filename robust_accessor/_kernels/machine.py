"""Processor instructions that numba does not expose. LLVM emulates those that a processor lacks."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# Keys that one call compares. Key arrays need this much padding after their last value.
WIDTH = 32
COUNT_WIDTH = 16


@intrinsic
def fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, rounded once."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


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


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _load_vector(builder: Any, address: Any, vector: Any) -> Any:
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=4)


def _broadcast(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


@intrinsic
def bits_below(typing_context: Any, keys: Any, start: Any, bound: Any) -> Any:
    """A word whose bit k says whether keys[start + k] < bound, for k < WIDTH."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(context.get_value_type(keys.dtype), WIDTH)
        block = _load_vector(builder, _address(context, builder, keys, *arguments[:2]), vector)
        below = builder.fcmp_ordered("<", block, _broadcast(builder, arguments[2], vector))
        return builder.zext(builder.bitcast(below, ir.IntType(WIDTH)), ir.IntType(64))

    return types.uint64(keys, types.int64, keys.dtype), generate


@intrinsic
def count_smaller(typing_context: Any, keys: Any, start: Any, n: Any, counts: Any) -> Any:
    """Set counts[start + k] to the number of keys[:n] below keys[start + k], for k < COUNT_WIDTH."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        key_array, first, size, count_array = arguments
        floats = ir.VectorType(ir.FloatType(), COUNT_WIDTH)
        integers = ir.VectorType(ir.IntType(32), COUNT_WIDTH)
        block = _load_vector(builder, _address(context, builder, keys, key_array, first), floats)
        total = cgutils.alloca_once_value(builder, integers(None))
        with cgutils.for_range(builder, size) as loop:
            key = builder.load(_address(context, builder, keys, key_array, loop.index))
            smaller = builder.fcmp_ordered("<", _broadcast(builder, key, floats), block)
            builder.store(builder.sub(builder.load(total), builder.sext(smaller, integers)), total)
        target = _address(context, builder, counts, count_array, first)
        builder.store(builder.load(total), builder.bitcast(target, integers.as_pointer()), align=4)

    return types.none(types.float32[::1], types.int64, types.int64, types.uint32[::1]), generate


@intrinsic
def move(typing_context: Any, values: Any, target: Any, source: Any, count: Any) -> Any:
    """Copy `count` values within an array. The two ranges may overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, to, origin, size = arguments
        addresses = [_address(context, builder, values, array, index) for index in (to, origin)]
        cgutils.raw_memmove(builder, *addresses, size, 8)

    return types.none(types.float64[::1], types.int64, types.int64, types.int64), generate


@intrinsic
def recast(typing_context: Any, values: Any, dtype: Any, shape: Any) -> Any:
    """The start of an array's memory as an array of another type and shape, unchecked.

    It does not keep that memory alive, so use it on scratch memory that the engine holds.
    """
    result = types.Array(dtype.instance_type, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(result.dtype)
        data = builder.bitcast(context.make_array(values)(context, builder, arguments[0]).data, item.as_pointer())
        sizes, strides = (cgutils.unpack_tuple(builder, arguments[2]), [cgutils.intp_t(context.get_abi_sizeof(item))])
        for size in sizes[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        array = context.make_array(result)(context, builder)
        context.populate_array(array, data=data, shape=sizes, strides=strides, itemsize=strides[-1], meminfo=None)
        return array._getvalue()

    return result(values, dtype, types.UniTuple(types.int64, len(shape))), generate


@intrinsic
def exchange_sorted(typing_context: Any, source: Any, target: Any, n: Any, leaving: Any, entering: Any) -> Any:
    """Copy source[1 : n + 1], sorted, with one value exchanged for another; no branch depends on them.

    source[0] must be -inf and source[n + 1] inf. Up to 7 places after those are read and written.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        old, new, size = arguments[:3]
        vector, index = ir.VectorType(ir.DoubleType(), 4), cgutils.intp_t
        out, into = (_broadcast(builder, value, vector) for value in arguments[3:])
        with cgutils.for_range_slice(builder, index(0), size, index(vector.count)) as (start, _):
            places = [builder.add(start, index(shift)) for shift in range(3)]
            before, here, after = (
                _load_vector(builder, _address(context, builder, source, old, k), vector) for k in places
            )
            # The neighbours of each place once the leaving value is gone.
            lower = builder.select(builder.fcmp_ordered("<", before, out), before, here)
            upper = builder.select(builder.fcmp_ordered("<", here, out), here, after)
            value = builder.select(builder.fcmp_ordered("<", upper, into), upper, into)
            value = builder.select(builder.fcmp_ordered(">", lower, value), lower, value)
            address = _address(context, builder, target, new, places[1])
            builder.store(value, builder.bitcast(address, vector.as_pointer()), align=8)

    return types.none(types.float64[::1], types.float64[::1], types.int64, types.float64, types.float64), generate
