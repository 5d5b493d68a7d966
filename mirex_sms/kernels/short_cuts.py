"""Short cuts for the functions that nearly every kernel calls.

Numba compiles `min`, `max`, `int`, `np.zeros` and `np.empty` from Python source, anew in each
process and for each type, which takes up to 0.2 s apiece. Here their usual forms become a few
LLVM instructions with the same results. They take numbers, and a NumPy type as the `dtype`.
Calls with keywords, or with other counts of arguments, are left to Numba.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.np.arrayobj import populate_array

from mirex_sms.kernels.lanes import intrinsic

_ALIGNMENT = 32  # bytes, as in Numba's own arrays


def _extreme(beats: Callable[..., Any]) -> Any:
    def extreme(typing: Any, *given: Any) -> Any:
        kind = typing.unify_types(*map(types.unliteral, given))
        if not isinstance(kind, types.Number | types.Boolean):
            return None

        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            compare = context.get_function(beats, types.boolean(kind, kind))
            best = args[0]
            for value in args[1:]:
                best = builder.select(compare(builder, (value, best)), value, best)
            return best

        return kind(*[kind] * len(given)), emit

    return {
        2: intrinsic(lambda typing, a, b: extreme(typing, a, b)),
        3: intrinsic(lambda typing, a, b, c: extreme(typing, a, b, c)),
    }


@intrinsic
def _whole(_: Any, number: Any) -> Any:
    kind = types.unliteral(number) if isinstance(number, types.Integer) else types.intp
    return kind(kind), lambda context, builder, signature, args: args[0]


def _allocator(zeroed: bool) -> Any:
    def allocate(shape: Any, item: Any) -> Any:
        several = isinstance(shape, types.BaseTuple)
        kind = types.Array(item, len(shape) if several else 1, "C")

        def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
            sizes = cgutils.unpack_tuple(builder, args[0]) if several else args[:1]
            return _new_array(context, builder, kind, sizes, zeroed)

        return kind, types.UniTuple(types.intp, kind.ndim) if several else types.intp, emit

    def of_floats(_: Any, shape: Any) -> Any:
        kind, sizes, emit = allocate(shape, types.float64)
        return kind(sizes), emit

    def of_type(_: Any, shape: Any, dtype: Any) -> Any:
        kind, sizes, emit = allocate(shape, dtype.dtype)
        return kind(sizes, dtype), emit

    return {1: intrinsic(of_floats), 2: intrinsic(of_type)}


def _new_array(context: Any, builder: Any, kind: Any, sizes: Any, zeroed: bool) -> Any:
    array = context.make_array(kind)(context, builder)
    strides = [cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    wrong = cgutils.false_bit
    for size in reversed(sizes):
        product = builder.smul_with_overflow(strides[0], size)
        strides.insert(0, builder.extract_value(product, 0))
        wrong = builder.or_(wrong, builder.extract_value(product, 1))
        wrong = builder.or_(wrong, cgutils.is_neg_int(builder, size))
    with cgutils.if_unlikely(builder, wrong):
        context.call_conv.return_user_exc(builder, ValueError, ("no array can have this shape",))
    total, *strides = strides
    memory = context.nrt.meminfo_alloc_aligned(builder, total, _ALIGNMENT)
    data = context.nrt.meminfo_data(builder, memory)
    if zeroed:
        cgutils.memset(builder, data, total, 0)
    data = builder.bitcast(data, array.data.type)
    populate_array(array, data, sizes, strides, strides[-1], memory)
    return array._getvalue()


# By function, and then by the number of arguments.
_SHORT_CUTS: dict[Any, dict[int, Any]] = {
    min: _extreme(operator.lt),
    max: _extreme(operator.gt),
    int: {1: _whole},
    np.zeros: _allocator(zeroed=True),
    np.empty: _allocator(zeroed=False),
}


@register_pass(mutates_CFG=False, analysis_only=False)
class TakeShortCuts(FunctionPass):
    """Points each call that has a short cut at it."""

    _name = "mirex_sms_short_cuts"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = ir_utils.build_definitions(code.blocks)
        for block in code.blocks.values():
            body = []
            for statement in block.body:
                if isinstance(statement, ir.Assign) and (cut := _short_cut(code, statement.value)):
                    call, place = statement.value, statement.loc
                    call.func = block.scope.redefine("$short_cut", place)
                    body.append(ir.Assign(ir.Global("short_cut", cut, place), call.func, place))
                body.append(statement)
            block.body = body
        code._definitions = ir_utils.build_definitions(code.blocks)
        return True


def _short_cut(code: Any, call: Any) -> Any:
    if not isinstance(call, ir.Expr) or call.op != "call" or call.kws or call.vararg:
        return None
    source = ir_utils.guard(ir_utils.get_definition, code, call.func)
    if isinstance(source, ir.Global):
        function = source.value
    else:
        function = ir_utils.resolve_func_from_module(code, source)
    return _SHORT_CUTS.get(function, {}).get(len(call.args))
