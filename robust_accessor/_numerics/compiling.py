"""The decorators that say how a function is compiled. It stays plain Python until a kernel that uses it is compiled.

=========  ===========================================================================================
`kernel`   An entry point, which Python calls. The annotations of its parameters give its signature.
`step`     A function that kernels call.
`lean`     A step that allocates no array and returns none. It saves the cost of reference counts.
`inline`   A lean step that is small or hot enough to be merged into its callers.
`macro`    A step that is pasted into its callers before they are compiled, and so is lean if they are.
           It may return slices to a lean caller.
=========  ===========================================================================================
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast, overload

from .interpreter import check_deadline
from .kernel import Kernel
from .reach import TACTICS, Tactic


@overload
def kernel(function: Callable[..., Any], /) -> Kernel: ...
@overload
def kernel(
    *, allocates: bool = ..., scratch: Callable[[int], int] | None = ...
) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    allocates: bool = True,
    scratch: Callable[[int], int] | None = None,
) -> Kernel | Callable[[Callable[..., Any]], Kernel]:
    """An entry point. Without `allocates` it is lean.

    `scratch(n)` declares the floats of scratch memory that it needs for n rows, and must not fall as n grows.
    """
    if function is None:
        return partial(Kernel, allocates=allocates, scratch=scratch)
    return Kernel(function, allocates=allocates, scratch=scratch)


def _marked[F: Callable[..., Any]](function: F, tactic: Tactic) -> F:
    TACTICS[function] = tactic
    return function


def _interruptible[F: Callable[..., Any]](function: F) -> F:
    """The interpreter can give up on entering such a function, when compiling has become the faster way."""

    @wraps(function)
    def checked(*arguments: object, **keywords: object) -> object:
        check_deadline()
        return function(*arguments, **keywords)

    return cast(F, checked)


def step[F: Callable[..., Any]](function: F) -> F:
    return _marked(_interruptible(function), "step")


def lean[F: Callable[..., Any]](function: F) -> F:
    return _marked(_interruptible(function), "lean")


def inline[F: Callable[..., Any]](function: F) -> F:
    return _marked(function, "inline")


def macro[F: Callable[..., Any]](function: F) -> F:
    return _marked(function, "macro")


def plain_twin[F: Callable[..., Any]](function: F) -> F:
    """Python's version of an instruction. Compiled code uses the one of the same name in `machine_code`."""
    return _marked(function, "twin")
