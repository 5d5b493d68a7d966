"""Reading and writing one item of an array, with a third of the instructions for LLVM to read.

Numba copies the array's header to the stack at each access, and LLVM then undoes that. The
address is worked out by Numba's own functions.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.np.arrayobj import fix_integer_index, load_item, store_item


class _Lower(Lower):
    def lower_getitem(self, resty: Any, expr: Any, value: Any, index: Any, signature: Any) -> Any:
        if (address := self._address(value, index)) is None:
            return super().lower_getitem(resty, expr, value, index, signature)
        kind = self.typeof(value.name)
        item = load_item(self.context, self.builder, kind, address)
        return self.context.cast(self.builder, item, kind.dtype, resty)

    def lower_setitem(self, target: Any, index: Any, value: Any, signature: Any) -> Any:
        if (address := self._address(target, index)) is None:
            return super().lower_setitem(target, index, value, signature)
        kind, given = self.typeof(target.name), signature.args[2]
        item = self.context.cast(self.builder, self._cast_var(value, given), given, kind.dtype)
        return store_item(self.context, self.builder, kind, item, address)

    def _address(self, array: Any, index: Any) -> Any:
        """Of one number in an array; None for anything else, and if bounds are to be checked."""
        context, builder = self.context, self.builder
        kind, index_kind = self.typeof(array.name), self.typeof(index.name)
        several = isinstance(index_kind, types.BaseTuple)
        kinds = list(index_kind) if several else [index_kind]
        if context.enable_boundscheck or not (
            isinstance(kind, types.Array)
            and isinstance(kind.dtype, types.Number | types.Boolean)
            and len(kinds) == kind.ndim
            and all(isinstance(each, types.Integer) for each in kinds)
        ):
            return None
        model, header = context.data_model_manager[kind], self.loadvar(array.name)
        shape, strides = (
            cgutils.unpack_tuple(builder, model.get(builder, header, field))
            for field in ("shape", "strides")
        )
        given = self.loadvar(index.name)
        axes = zip(
            kinds, cgutils.unpack_tuple(builder, given) if several else [given], shape, strict=True
        )
        places = [fix_integer_index(context, builder, *axis) for axis in axes]
        data = model.get(builder, header, "data")
        return cgutils.get_item_pointer2(
            context, builder, data, shape, strides, kind.layout, places
        )


@register_pass(mutates_CFG=True, analysis_only=False)
class Lowering(NativeLowering):
    """Takes the place of `NativeLowering`."""

    _name = "mirex_sms_lowering"
    lowering_class = _Lower
