"""The one thread pool. Kernels release the GIL, so threads use every core."""

import math
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from mirex_sms.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

T = TypeVar("T")
R = TypeVar("R")

_CHUNK_SECONDS = 0.003  # of work for each hand-over, which wakes a thread and takes the GIL


def thread_count(threads: int | None = None) -> int:
    """`threads`, or the number of cores that this process may use."""
    if threads is None:
        affinity = getattr(os, "sched_getaffinity", None)
        return len(affinity(0)) if affinity else os.cpu_count() or 1
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    return threads


def child_environment() -> dict[str, str]:
    """For a `python -P` that is to import what this process does."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}


def map_ahead(
    executor: "Executor", task: Callable[[T], R], items: Iterable[T], ahead: int
) -> Iterator[R]:
    """Results in the order of `items`, with at most `ahead` of them waiting in memory."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(task, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_threads(
    task: Callable[[T], R], items: Iterable[T], threads: int | None = None
) -> Iterator[R]:
    """Like `map`, on a pool of threads."""
    count = thread_count(threads)
    if count == 1:
        yield from map(task, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    remaining, pace = iter(items), math.inf

    def run(chunk: list[T]) -> list[R]:
        nonlocal pace
        start = time.perf_counter()
        results = [task(item) for item in chunk]
        pace = max(time.perf_counter() - start, 1e-9) / len(chunk)
        return results

    def chunks() -> Iterator[list[T]]:
        """Quick tasks go several at a time, but few enough that the threads finish together."""
        taken = 0
        while chunk := list(islice(remaining, 1 + min(int(_CHUNK_SECONDS / pace), taken // 16))):
            taken += len(chunk)
            yield chunk

    with ThreadPoolExecutor(count) as pool:
        for results in map_ahead(pool, run, chunks(), 8 * count):
            yield from results
