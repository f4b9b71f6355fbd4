"""A thread pool for kernels that release the GIL, with a progress bar.

numba's own ``parallel=True`` is avoided: it can abort the process under dask's threads or after a fork.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache

lazy from tqdm import tqdm

from .._settings.options import thread_count
from .._settings.watching import PROGRESS_DELAY, is_dask_task, is_watched

SLOW = 10**7  # values at a cost of 1 that take a noticeable time
_on_one_thread = ContextVar("on_one_thread", default=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """Work on the calling thread alone, and silently: for code that is already one of many tasks."""
    token = _on_one_thread.set(True)
    try:
        yield
    finally:
        _on_one_thread.reset(token)


def _works_alone() -> bool:
    """Python starts no pool and takes no task once the main thread has ended."""
    return _on_one_thread.get() or not threading.main_thread().is_alive() or is_dask_task()


def workers() -> int:
    return 1 if _works_alone() else thread_count()


@lru_cache(maxsize=4)
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """One pool for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(size, "robust_accessor", initializer=_on_one_thread.set, initargs=(True,))


def _submit[T, R](pool: ThreadPoolExecutor, function: Callable[[T], R], task: T) -> Future[R]:
    try:
        return pool.submit(function, task)
    except RuntimeError as error:
        if "shutdown" not in str(error):  # which means that the main thread has ended just now
            raise
    future: Future[R] = Future()
    with one_thread():
        future.set_result(function(task))
    return future


def _abandon[R](futures: Sequence[Future[R]]) -> None:
    """A kernel cannot be stopped. Those still running keep their pool, and the next call gets a new one."""
    for future in futures:
        future.cancel()
    if not all(future.done() for future in futures):
        _pool.cache_clear()


def run_tasks[T, R](function: Callable[[T], R], tasks: Sequence[T], *, slow: bool = False) -> list[R]:
    """The results in the order of the tasks. Ctrl-C drops the tasks that have not begun.

    A lone task runs on the calling thread, free to start tasks of its own. If it is one `slow`
    kernel, it goes to the pool, so that the caller still hears Ctrl-C.
    """
    if (len(tasks) < 2 and not slow) or _works_alone():
        return [function(task) for task in tasks]
    results: list[R] = []
    began, bar = time.monotonic(), None
    with ExitStack() as stack:
        pool, futures = _pool(os.getpid(), thread_count()), list[Future[R]]()
        stack.callback(_abandon, futures)
        futures.extend(_submit(pool, function, task) for task in tasks)
        for future in futures:
            results.append(future.result())
            if bar is not None:
                bar.update()
            elif time.monotonic() - began > PROGRESS_DELAY and len(results) < len(tasks) and is_watched():
                bar = stack.enter_context(tqdm(total=len(tasks), initial=len(results), unit="block", leave=False))
    return results


def pieces(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
