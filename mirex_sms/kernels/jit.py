"""The decorator that every kernel uses: compiled on first call, cached, and free of the GIL."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from mirex_sms.kernels.compiler import Compiler
from mirex_sms.kernels.processes import compile_once, has_cache
from mirex_sms.notices import log
from mirex_sms.source import checksum, imported_files


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit`, as `@kernel` or `@kernel(inline="always")`. See also `compiler.inner`."""
    if function is None:
        return partial(kernel, **options)
    # Numba's cache misses a change to a callee in another file, but it does go by this name.
    function.__qualname__ += _stamp(Path(function.__code__.co_filename))
    options = {"nogil": True, "error_model": "numpy", **options}
    options |= {"no_cfunc_wrapper": True, "pipeline_class": Compiler}
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        _CompileNotice.outlook = (
            "No folder is writable, so every call does this; set NUMBA_CACHE_DIR to one that is."
        )
        return numba.njit(**options)(function)
    if has_cache(dispatcher):
        dispatcher.compile = partial(compile_once, dispatcher)
    return dispatcher


@cache
def _stamp(path: Path) -> str:
    return "_" + checksum(imported_files(path))


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel of ours is not in the cache."""

    told = False
    outlook = "This happens once."

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("mirex_sms") and not self.told:
            self.told = True
            log.info("Compiling kernels for this machine. %s", self.outlook)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
