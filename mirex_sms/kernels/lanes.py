"""Vectors of unsigned integers for kernels, one lane a melody.

Numba widens small integers to 64 bits and cannot tell that two arrays do not overlap, so its
own vectoriser makes poor code of short loops over bytes. These operations are LLVM's generic
vector instructions, which it maps to AVX-512, AVX2, SSE or NEON, with the same results on all.
Sums and differences wrap around. Indices count items of a contiguous array, and are not checked.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

LANES = 64
intrinsic: Any = extending.intrinsic  # its annotations overlook that callers omit one argument


class Lanes(types.Type):
    """The Numba type of a vector of `count` lanes that are `bits` wide."""

    def __init__(self, bits: int, count: int) -> None:
        self.bits, self.count = bits, count
        super().__init__(f"lanes{bits}x{count}")

    def vector(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(self.bits), self.count)


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.vector())


def _address(context: Any, builder: Any, kind: Any, lanes: Lanes, array: Any, index: Any) -> Any:
    item = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    return builder.bitcast(item, lanes.vector().as_pointer())


def _repeated(builder: Any, value: Any, count: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), count)(None))


def aligned(
    count: int, value: np.ndarray | int, width: int = LANES, dtype: type = np.int8
) -> np.ndarray:
    """`count` vectors of `value`, flat. None straddles two cache lines, which slows a load."""
    room: np.ndarray = np.empty((count + 1) * width, dtype)
    vectors = room[-room.ctypes.data // room.itemsize % width :][: count * width]
    vectors[:] = value
    return vectors


def loader(count: int) -> Any:
    """A `load` for vectors of `count` lanes. The other operations go by their arguments."""

    def load(_: Any, array: Any, index: Any) -> Any:
        lanes = Lanes(array.dtype.bitwidth, count)

        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, array, lanes, *args), align=1)

        return lanes(array, types.intp), emit

    return intrinsic(load)


load = loader(LANES)  # (array, index): the items from `index` on


@intrinsic(prefer_literal=True)
def load_several(_: Any, like: Any, array: Any, index: Any, count: Any) -> Any:
    """A tuple of `count` (a constant) vectors like `like` that follow each other from `index`."""
    result = types.UniTuple(like, count.literal_value)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = _address(context, builder, array, like, *args[1:3])
        places = (builder.gep(first, [args[2].type(n)]) for n in range(len(result)))
        return context.make_tuple(builder, result, [builder.load(p, align=1) for p in places])

    return result(like, array, types.intp, count), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write the lanes from `index` on."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, lanes, *args[:2]), align=1)

    return types.void(array, types.intp, Lanes(array.dtype.bitwidth, lanes.count)), emit


@intrinsic
def fill(_: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, in lanes as wide as those of `like`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _repeated(builder, builder.trunc(args[1], ir.IntType(like.bits)), like.count)

    return like(like, types.int64), emit


@intrinsic
def spread(_: Any, like: Any, word: Any) -> Any:
    """Lanes like those of `like`, tiled with a 32-bit word: from memory, this is a plain load."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        words = _repeated(builder, args[1], like.count * like.bits // 32)
        return builder.bitcast(words, like.vector())

    return like(like, types.uint32), emit


@intrinsic
def widen(_: Any, lanes: Any, like: Any) -> Any:
    """The same numbers in lanes as wide as those of `like`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.zext(args[0], args[1].type)

    return like(lanes, like), emit


@intrinsic
def signed_highest(_: Any, lanes: Any) -> Any:
    """The highest lane, read as signed."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type.element, [args[0].type])
        name = f"llvm.vector.reduce.smax.v{lanes.count}i{lanes.bits}"
        highest = builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)
        return builder.sext(highest, ir.IntType(64))

    return types.int64(lanes), emit


def _choice(relation: str) -> Any:
    def choice(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return builder.select(builder.icmp_unsigned(relation, *args[:2]), *args[2:])

        return yes(a, a, yes, yes), emit

    return intrinsic(choice)


def _operation(instruction: Callable[..., Any]) -> Any:
    def operation(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, args: instruction(builder, *args)

    return intrinsic(operation)


def _llvm(name: str) -> Callable[..., Any]:
    def instruction(builder: Any, a: Any, b: Any) -> Any:
        kind = ir.FunctionType(a.type, [a.type, a.type])
        full_name = f"llvm.{name}.v{a.type.count}i{a.type.element.width}"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, full_name), [a, b])

    return instruction


def _high_product(builder: Any, a: Any, b: Any) -> Any:
    bits = a.type.element.width
    wide = Lanes(2 * bits, a.type.count).vector()
    product = builder.mul(builder.sext(a, wide), builder.sext(b, wide))
    return builder.trunc(builder.lshr(product, wide([bits] * a.type.count)), a.type)


add = _operation(ir.IRBuilder.add)
subtract = _operation(ir.IRBuilder.sub)
masked = _operation(ir.IRBuilder.and_)
shift_right = _operation(ir.IRBuilder.lshr)
least = _operation(_llvm("umin"))
most = _operation(_llvm("umax"))
lower = _operation(_llvm("usub.sat"))  # a - b, or 0 if that is negative
signed_add = _operation(_llvm("sadd.sat"))  # stops at the ends of the signed range
signed_most = _operation(_llvm("smax"))
signed_least = _operation(_llvm("smin"))
signed_scale = _operation(_high_product)  # a * b / 2**bits, rounded down
where_less = _choice("<")  # (a, b, yes, no): yes in the lanes where a < b, and no in the others
where_equal = _choice("==")
