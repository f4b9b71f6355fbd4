"""Compiling every kernel on a pool of processes.

This cannot live in `__main__`, since a worker that is not forked does not import that module.
"""

import pkgutil
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path

from tqdm import tqdm

from .._numerics.kernel import Kernel
from .._numerics.reach import PACKAGE, bytecode_size
from .._settings.options import thread_count
from .kernels.sorted_lanes import is_summary, loop_around


def all_kernels() -> list[Kernel]:
    """The largest come first, so that the cores finish together."""
    modules = pkgutil.walk_packages([str(Path(__file__).parents[1])], f"{PACKAGE}.", onerror=lambda name: None)
    names = [module.name for module in modules if ".kernels." in module.name]
    kernels = {each for name in names for each in vars(import_module(name)).values() if isinstance(each, Kernel)}
    return sorted(kernels, key=lambda kernel: (-bytecode_size(kernel.function), repr(kernel)))


def compile_ahead(kernel: Kernel) -> None:
    kernel.compiled()
    if is_summary(kernel):
        loop_around(kernel).compiled()


def compile_all() -> None:
    began, kernels = time.monotonic(), all_kernels()
    with ProcessPoolExecutor(thread_count()) as pool:
        list(tqdm(pool.map(compile_ahead, kernels), total=len(kernels), unit="kernel", disable=None, leave=False))
    print(f"{len(kernels)} kernels are ready, after {time.monotonic() - began:.0f} s.")
