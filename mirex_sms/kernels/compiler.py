"""Numba's compiler, spared the work that it would repeat."""

import copy
from collections.abc import Callable
from functools import cache
from inspect import iscode
from typing import Any, TypeVar

from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typed_passes import NativeLowering, NopythonRewrites
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.core.untyped_passes import InlineClosureLikes, InlineInlinables
from numba.extending import lower_builtin

from mirex_sms.kernels.indexing import Lowering
from mirex_sms.kernels.short_cuts import TakeShortCuts

F = TypeVar("F", bound=Callable[..., Any])


class Compiler(compiler.CompilerBase):
    """The `pipeline_class` of every kernel."""

    def define_pipelines(self) -> list[Any]:
        self.state.typingctx = _remembering(self.state.typingctx)
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(TakeShortCuts, InlineInlinables)
        passes.add_pass_after(Lowering, NativeLowering)
        dropped = [NativeLowering, *_idle_passes(self.state)]
        passes.passes = [entry for entry in passes.passes if entry[0] not in dropped]
        passes.finalize()
        return [passes]


def _idle_passes(state: Any) -> list[type]:
    """Passes that would analyse the whole function, and find nothing to do."""
    idle: list[type] = []
    if not any(map(iscode, state.func_id.code.co_consts)):
        idle.append(InlineClosureLikes)
    if not state.flags.nrt:  # so it has no expressions of arrays
        idle.append(NopythonRewrites)
    return idle


@cache
def _remembering(typing: Any) -> Any:
    """A typing context that works out the type of each operation once.

    Numba tries every overload of `+` at each `+`, in each round of its inference.
    """
    known: dict[Any, Any] = {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        if keywords or not all(isinstance(argument, types.Type) for argument in arguments):
            return typing.resolve_function_type(function, arguments, keywords)
        if (key := (function, *arguments)) in known:
            return known[key]
        found = typing.resolve_function_type(function, arguments, keywords)
        # How an array is returned depends on whether the caller counts references.
        if found and not isinstance(found.return_type, types.Array):
            known[key] = found
        return found

    ours = copy.copy(typing)
    ours.resolve_function_type = resolve
    return ours


class _Unfinished(JITCodeLibrary):
    """Code that is only ever linked into a kernel, and is optimised and made native there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def inner(function: F) -> F:
    """Make a function callable from kernels, where LLVM inlines it.

    It is translated once for each signature, and `@kernel(inline="always")` once for each call.
    It counts no references, so it can neither allocate nor return an array.
    """

    @cache
    def translated(*arguments: Any) -> Any:
        flags: Any = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.forceinline, flags.nrt, flags.error_model = True, False, "numpy"
        typing, target = cpu_target.typing_context, cpu_target.target_context
        library = _Unfinished(target.codegen(), function.__name__)
        return compiler.compile_extra(
            typing, target, function, arguments, None, flags, {}, library, Compiler
        )

    class Typing(AbstractTemplate):
        key = staticmethod(function)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return translated(*map(types.unliteral, arguments)).signature

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = translated(*signature.args)
        context.add_linking_libs([code.library])
        return context.call_internal(builder, code.fndesc, signature, arguments)

    return function
