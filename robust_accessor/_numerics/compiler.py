"""Compiling a kernel with numba, which this module imports. The kernel's own functions are left as they are."""

import gc
import inspect
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numba
from numba.extending import register_jitable

from . import machine_code
from .deferral import StepCompiler
from .reach import PACKAGE, TACTICS, digest, is_step, uses

Function = Callable[..., Any]

_SCALARS = {int: "int64", float: "float64", bool: "boolean"}
# Flags that are left out are inherited from whichever caller happens to be compiled first.
_FLAGS = {"error_model": "numpy", "fastmath": False}


def _accepts_hints() -> bool:
    try:
        numba.njit("none()", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)(lambda: None)
    except KeyError, TypeError, numba.NumbaError:
        return False
    return True


@cache
def _options(*, allocates: bool, is_entry: bool = False, forceinline: bool = False) -> dict[str, object]:
    # These hints save a third of the time to compile and, on short series, to run. numba's reference does not list
    # them, so no result depends on them, and they are left out where numba refuses them.
    hints = {"_nrt": allocates, "no_cpython_wrapper": not is_entry, "no_cfunc_wrapper": not is_entry}
    return _FLAGS | {"forceinline": forceinline} | (hints if _accepts_hints() else {})


def _linked(function: Function) -> FunctionType:
    """A copy of the function that sees the compiled form of each step that it names."""
    plain = inspect.unwrap(function)
    names = {key: plain.__globals__[key] for key in ("__name__", "__builtins__")}
    for use in sorted(uses(function), key=lambda use: not use.is_called):  # the form for arguments serves calls too
        value = _compiled_step(use.value, use.is_called) if is_step(use.value) else use.value
        if use.attribute is None:
            names[use.name] = value
        else:
            setattr(names.setdefault(use.name, ModuleType(PACKAGE)), use.attribute, value)
    return FunctionType(plain.__code__, names, plain.__name__, plain.__defaults__)


@cache
def _compiled_step(function: Function, is_called: bool) -> object:
    tactic = TACTICS[function]
    if tactic == "twin":
        return getattr(machine_code, function.__name__)
    if tactic == "macro":
        return numba.njit(inline="always")(_linked(function))
    options = _options(allocates=tactic == "step", forceinline=tactic == "inline") | {"pipeline_class": StepCompiler}
    if not is_called:  # as an argument, an ordinary compiled function would leave its address in the cache
        return register_jitable(**options)(_linked(function))
    return numba.njit(**options)(_linked(function))


def _signature(function: Function) -> str:
    hints = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    return f"({', '.join(_SCALARS.get(hint) or hint.__metadata__[0] for hint in hints)},)"


@cache
def _cache_name(function: Function, allocates: bool) -> str:
    """numba names its cache files after the function."""
    settings = (allocates, _signature(function), os.environ.get("NUMBA_BOUNDSCHECK", ""), numba.__version__)
    return f"{function.__name__}_{digest(function, settings)}"


def is_cached(function: Function, allocates: bool) -> bool:
    try:
        folder = Path(numba.njit(cache=True)(function).stats.cache_path)
        return any(folder.glob(f"*.{_cache_name(function, allocates)}-*.nbi"))
    except RuntimeError, OSError:  # no cache folder can be written
        return False


def compile_entry(function: Function, allocates: bool) -> Function:
    """Compile for the one signature that the annotations give, or load what an earlier process compiled."""
    linked = _linked(function)
    linked.__qualname__ = _cache_name(function, allocates)
    options = _options(allocates=allocates, is_entry=True) | {"nogil": True}
    was_collecting = gc.isenabled()
    gc.disable()  # collections would add a tenth to the time
    try:
        return numba.njit([_signature(function)], cache=True, **options)(linked)
    except RuntimeError, OSError:  # no cache folder can be written
        return numba.njit([_signature(function)], **options)(linked)
    finally:
        if was_collecting:
            gc.enable()
