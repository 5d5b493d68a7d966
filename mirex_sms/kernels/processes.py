"""Sharing the compiling of kernels among processes, through Numba's cache."""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from numba.core.compiler_lock import global_compiler_lock
from numba.core.dispatcher import Dispatcher

Delegate = Callable[[str, str, Any], object]
_delegates: list[Delegate] = []


def cached(kernel: Any) -> dict[Any, str]:
    """The index of a kernel's files in the cache, which has an entry for each signature."""
    return kernel._cache._cache_file._load_index()


def has_cache(kernel: Any) -> bool:
    """False if no folder is writable, so that every process compiles for itself."""
    return isinstance(kernel, Dispatcher) and kernel.stats.cache_path is not None


def compile_once(kernel: Any, signature: Any) -> Any:
    """`kernel.compile`, but if another process is at work on the kernel, wait for its result."""
    if signature in kernel.overloads or (
        kernel._cache._index_key(signature, kernel.targetctx.codegen()) in cached(kernel)
    ):
        return Dispatcher.compile(kernel, signature)
    module, name = kernel.py_func.__module__, kernel.py_func.__name__
    if _delegates and module.startswith("mirex_sms.") and not global_compiler_lock.is_locked():
        _delegates[-1](module, name, signature)
    with global_compiler_lock, ExitStack() as stack:
        if not kernel.is_compiling:  # as when it calls itself with other types
            _wait_for_turn(Path(kernel.stats.cache_path, f"{module}.{name}.lock"), stack)
        if gc.isenabled():  # it would go through Numba's many objects again and again
            gc.disable()
            stack.callback(gc.enable)
        return Dispatcher.compile(kernel, signature)


def _wait_for_turn(lock: Path, until: ExitStack) -> None:
    with suppress(OSError, ImportError):  # without a lock, the work is at worst done twice
        import fcntl

        fcntl.flock(until.enter_context(lock.open("a")), fcntl.LOCK_EX)


@contextmanager
def delegating(delegate: Delegate) -> Iterator[None]:
    """Compiling holds the GIL. Within this, `delegate` is first to get what the cache lacks.

    It is to have another process `compile_named` with its arguments, and to wait for that.
    """
    _delegates.append(delegate)
    try:
        yield
    finally:
        _delegates.remove(delegate)


def compile_named(module: str, name: str, signature: Any) -> None:
    """Put a kernel in the cache. If that fails, the process that needs it will find out why."""
    with suppress(Exception):
        getattr(import_module(module), name).compile(signature)
