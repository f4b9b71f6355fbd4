"""A thread pool for kernels that release the GIL, with a progress bar.

numba's own ``parallel=True`` is avoided: it can abort the process under dask's threads or after a fork.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import TypeVar

from .options import OPTIONS, thread_count

T = TypeVar("T")
R = TypeVar("R")

PROGRESS_DELAY = 2.0
SLOW = 10**7  # values at a cost of 1 that take a noticeable time
_serial = ContextVar("serial", default=False)


@contextmanager
def serial() -> Iterator[None]:
    """Work on the calling thread alone, and silently: for code that is already one of many tasks."""
    token = _serial.set(True)
    try:
        yield
    finally:
        _serial.reset(token)


def workers() -> int:
    return 1 if _serial.get() else thread_count()


@lru_cache(maxsize=4)
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """One pool for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(size, "robust_accessor", initializer=_serial.set, initargs=(True,))


def _is_watched() -> bool:
    return OPTIONS["progress"] and ("ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty()))


def run_tasks(function: Callable[[T], R], tasks: Sequence[T], *, slow: bool = False) -> list[R]:
    """The results in the order of the tasks. Ctrl-C drops the tasks that have not begun.

    A lone task runs on the calling thread, free to start tasks of its own. If it is one `slow`
    kernel, it goes to the pool, so that the caller still hears Ctrl-C.
    """
    if _serial.get() or (len(tasks) < 2 and not slow):
        return [function(task) for task in tasks]
    results: list[R] = []
    began, bar = time.monotonic(), None
    with ExitStack() as stack:
        futures = [_pool(os.getpid(), thread_count()).submit(function, task) for task in tasks]
        stack.callback(lambda: [future.cancel() for future in futures])
        for future in futures:
            results.append(future.result())
            if bar is not None:
                bar.update()
            elif time.monotonic() - began > PROGRESS_DELAY and len(results) < len(tasks) and _is_watched():
                from tqdm import tqdm

                bar = stack.enter_context(tqdm(total=len(tasks), initial=len(results), unit="block", leave=False))
    return results


def pieces(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
