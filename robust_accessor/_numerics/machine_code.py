"""The compiled form of each plain twin, under the same name. LLVM emulates instructions that a processor lacks.

The twins in `machine`, `elementary` and `records` say what each one computes.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from .machine import COUNT_WIDTH, WIDTH
from .records import field_types

exp, expm1, log, log1p, log2, log10 = np.exp, np.expm1, np.log, np.log1p, np.log2, np.log10
sin, cos, sinh, tanh, hypot, erfc = np.sin, np.cos, np.sinh, np.tanh, np.hypot, math.erfc

HAS_BIT_MASKS = "+avx512f" in get_host_cpu_features()  # chooses between two ways to the same bits

_NUMBERS = {float: types.float64, int: types.int64, bool: types.boolean}
_INDEX, _LANE, _SINGLE, _DOUBLE = ir.IntType(64), ir.IntType(32), ir.FloatType(), ir.DoubleType()


@numba.njit(inline="always")
def address(array: Any) -> int:
    return array.ctypes.data


@numba.njit(inline="always")
def power(x: float, exponent: float) -> float:
    return np.float64(x) ** np.float64(exponent)


@intrinsic
def fma(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@intrinsic
def single_bits(typing_context: Any, value: Any) -> Any:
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


def _word_below(builder: Any, block: Any, bound: Any) -> Any:
    """A bit for each of WIDTH keys."""
    return builder.bitcast(builder.fcmp_ordered("<", block, _broadcast(builder, bound, WIDTH)), ir.IntType(WIDTH))


def _alternate(builder: Any, even: Any, odd: Any, bits: int) -> Any:
    """Cut two vectors of WIDTH bytes into items of so many bits, and take the items from each in turn."""
    size = 8 * WIDTH // bits
    items = [builder.bitcast(each, ir.VectorType(ir.IntType(bits), size)) for each in (even, odd)]
    return builder.shuffle_vector(*items, ir.VectorType(_LANE, size)([k + size * (k % 2) for k in range(size)]))


def _comparer(builder: Any, block: Any) -> Callable[[Any], Any]:
    """`_word_below` for one block of float32 keys and many bounds.

    Without bit masks, a processor must squeeze each answer into a byte, and putting those bytes in order takes half
    the time. So the keys are dealt into four hands once, and their answers then fall into place.
    """
    if HAS_BIT_MASKS:
        return partial(_word_below, builder, block)
    lanes = ir.VectorType(_LANE, WIDTH // 4)
    hands = [builder.shuffle_vector(block, block, lanes(list(range(first, WIDTH, 4)))) for first in range(4)]

    def compare(bound: Any) -> Any:
        bounds = _broadcast(builder, bound, lanes.count)
        a, b, c, d = (builder.sext(builder.fcmp_ordered("<", hand, bounds), lanes) for hand in hands)
        answers = _alternate(builder, _alternate(builder, a, c, 16), _alternate(builder, b, d, 16), 8)
        return builder.bitcast(builder.icmp_signed("<", answers, answers.type(None)), ir.IntType(WIDTH))

    return compare


@intrinsic
def bits_below(typing_context: Any, keys: Any, start: Any, bound: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = _load(builder, arguments[0], arguments[1], arguments[2].type, WIDTH)
        return builder.zext(_word_below(builder, block, arguments[2]), _INDEX)

    return types.uint64(types.uintp, types.int64, bound), generate


@intrinsic
def mark_falls(typing_context: Any, keys: Any, end: Any, bounds: Any, words: Any, first: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        keys, end, bounds, words, first = arguments
        compare = _comparer(builder, _load(builder, keys, end, _SINGLE, WIDTH))
        last, size, before = builder.sub(end, _INDEX(2)), builder.sub(end, _INDEX(1)), builder.block
        with _loop(builder, size, 1) as index:
            later, so_far = builder.phi(_LANE), builder.phi(_INDEX)  # the first has a bit for each later point
            word = builder.and_(compare(_load(builder, bounds, builder.sub(last, index), _SINGLE)), later)
            builder.store(word, _pointer(builder, words, builder.add(first, index), _LANE))
            total = builder.add(so_far, builder.zext(builder.ctpop(word), _INDEX))
            later.add_incoming(_LANE(-(1 << (WIDTH - 1))), before)
            later.add_incoming(builder.ashr(later, _LANE(1)), builder.block)
            so_far.add_incoming(_INDEX(0), before)
            so_far.add_incoming(total, builder.block)
        return total

    return types.int64(types.uintp, types.int64, types.uintp, types.uintp, types.int64), generate


@intrinsic
def count_smaller(typing_context: Any, keys: Any, start: Any, n: Any, counts: Any) -> Any:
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
def move(typing_context: Any, values: Any, target: Any, source: Any, size: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        ends = [_pointer(builder, arguments[0], index, _DOUBLE) for index in arguments[1:3]]
        prototype = ir.FunctionType(ends[0].type, [ends[0].type, ends[0].type, _INDEX])
        known = [function for function in builder.module.functions if function.name == "memmove"]
        memmove = known[0] if known else ir.Function(builder.module, prototype, "memmove")
        builder.call(memmove, [*ends, builder.mul(arguments[3], _INDEX(8))])

    return types.none(types.uintp, types.int64, types.int64, types.int64), generate


@intrinsic
def exchange_sorted(typing_context: Any, source: Any, target: Any, n: Any, leaving: Any, entering: Any) -> Any:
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


def _is_vector(array: Any, layouts: str = "C") -> bool:
    return (
        isinstance(array, types.Array) and (array.dtype, array.ndim) == (types.float64, 1) and array.layout in layouts
    )


def _start_and_length(context: Any, builder: Any, kind: Any, array: Any) -> tuple[Any, Any]:
    parts = context.make_array(kind)(context, builder, array)
    return builder.ptrtoint(parts.data, _INDEX), parts.nitems


def _sum_in_blocks(builder: Any, length: Any, terms: Callable[[Any, int], Any]) -> Any:
    """Add up `terms(start, width)`, which gives a vector, in the order of `machine.vector_sum`."""
    sums, done = ir.VectorType(_DOUBLE, 16)(None), _INDEX(0)
    for width in (16, 4, 1):
        while sums.type.count > width:
            half = sums.type.count // 2
            places = [ir.VectorType(_LANE, half)(list(range(first, first + half))) for first in (0, half)]
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, each) for each in places))
        stop = builder.and_(length, _INDEX(-width))
        before = builder.block
        test, body, after = (builder.append_basic_block() for _ in range(3))
        builder.branch(test)
        builder.position_at_end(test)
        start, running = builder.phi(_INDEX), builder.phi(sums.type)
        start.add_incoming(done, before)
        running.add_incoming(sums, before)
        builder.cbranch(builder.icmp_signed("<", start, stop), body, after)
        builder.position_at_end(body)
        running.add_incoming(builder.fadd(running, terms(start, width)), body)
        start.add_incoming(builder.add(start, _INDEX(width)), body)
        builder.branch(test)
        builder.position_at_end(after)
        sums, done = running, stop
    return builder.extract_element(sums, _LANE(0))


def _reader(context: Any, builder: Any, kind: Any, array: Any) -> Callable[[Any, int], Any]:
    """A function that loads `width` items from `start` on, one by one unless the array is known to be contiguous."""
    parts = context.make_array(kind)(context, builder, array)
    base, stride = builder.ptrtoint(parts.data, _INDEX), builder.extract_value(parts.strides, 0)

    def read(start: Any, width: int) -> Any:
        if kind.layout == "C":
            return _load(builder, base, start, _DOUBLE, width)
        vector = ir.VectorType(_DOUBLE, width)(None)
        for k in range(width):
            place = builder.add(base, builder.mul(builder.add(start, _INDEX(k)), stride))
            vector = builder.insert_element(vector, _load(builder, place, _INDEX(0), _DOUBLE), _LANE(k))
        return vector

    return read


@intrinsic
def vector_sum(typing_context: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        length = _start_and_length(context, builder, values, arguments[0])[1]
        return _sum_in_blocks(builder, length, _reader(context, builder, values, arguments[0]))

    return (types.float64(values), generate) if _is_vector(values, "CA") else None


@intrinsic
def vector_dot(typing_context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        length = _start_and_length(context, builder, a, arguments[0])[1]
        first, second = _reader(context, builder, a, arguments[0]), _reader(context, builder, b, arguments[1])
        return _sum_in_blocks(builder, length, lambda *place: builder.fmul(first(*place), second(*place)))

    return (types.float64(a, b), generate) if _is_vector(a, "CA") and _is_vector(b, "CA") else None


def _record_type(record: type) -> Any:
    members = [_NUMBERS.get(kind) or _record_type(kind) for kind in field_types(record).values()]
    return types.BaseTuple.from_types(members, record)


@intrinsic
def unpack(typing_context: Any, record: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        base, places = _start_and_length(context, builder, vector, arguments[1])[0], count()

        def read(kind: Any) -> Any:
            if isinstance(kind, types.BaseTuple):
                return context.make_tuple(builder, kind, [read(member) for member in kind])
            return context.cast(builder, _load(builder, base, _INDEX(next(places)), _DOUBLE), types.float64, kind)

        return read(signature.return_type)

    return (_record_type(record.instance_class)(record, vector), generate) if _is_vector(vector) else None


@intrinsic
def store(typing_context: Any, record: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (base, length), places = _start_and_length(context, builder, vector, arguments[1]), count()

        def write(kind: Any, value: Any) -> None:
            if isinstance(kind, types.BaseTuple):
                for k, member in enumerate(kind):
                    write(member, builder.extract_value(value, k))
                return
            place = _INDEX(next(places))
            with builder.if_then(builder.icmp_signed("<", place, length), likely=True):  # never past the end
                builder.store(
                    context.cast(builder, value, kind, types.float64), _pointer(builder, base, place, _DOUBLE)
                )

        write(record, arguments[0])

    return (types.none(record, vector), generate) if _is_vector(vector) else None
