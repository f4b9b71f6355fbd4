"""An entry point that is interpreted while that is cheaper than compiling it. Both ways give the same bits."""

import inspect
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property, update_wrapper
from typing import Any

import numpy as np
lazy from numba import config

from .._settings.watching import notice_after_delay
from .interpreter import OutOfTime, interpret
from .reach import bytecode_size
lazy from .compiler import compile_entry, is_cached

# Rough times, which only choose between two ways to the same answer.
SECONDS_TO_INTERPRET = 5e-6  # one unit of effort, which is the work of sorting one value
SECONDS_TO_COMPILE = 3e-4  # one byte of bytecode
PATIENCE = 0.6  # the share of the time to compile that may go into interpreting, over all calls
LEAST_PATIENCE = 0.3  # seconds

_compiling = threading.RLock()


class Kernel:
    """Call it like its function. A loop may take another kernel as its first argument."""

    __qualname__: str

    def __init__(
        self, function: Callable[..., Any], *, allocates: bool = True, scratch: Callable[[int], int] | None = None
    ) -> None:
        update_wrapper(self, function, updated=())
        self.function = function
        self.allocates = allocates
        self._scratch = scratch
        self._compiled: Callable[..., Any] | None = None
        self._seconds_interpreted = 0.0

    def __reduce__(self) -> str:
        return self.__qualname__  # pickled by name, like a function

    def __repr__(self) -> str:
        return f"<kernel {self.__module__}.{self.__qualname__}>"

    def scratch_size(self, rows: int) -> int:
        """The floats of scratch memory that it has declared for a series of this length."""
        return int(self._scratch(rows)) if self._scratch else 0

    def compiled(self) -> Callable[..., Any]:
        if self._compiled is None:
            with _compiling:
                if self._compiled is None:  # another thread may have been first
                    with notice_after_delay("robust-accessor is compiling this method. That happens only once."):
                        self._compiled = compile_entry(self.function, self.allocates)
        return self._compiled

    def __call__(self, *arguments: Any, effort: float | None = None) -> Any:
        """`effort` is that of all the work that this call is part of. By default it is the size of the first array."""
        kernels = [self, arguments[0]] if isinstance(arguments[0], Kernel) else [self]
        if self._compiled is None or kernels[-1]._compiled is None:
            if config.DISABLE_JIT:
                return self.run_interpreted(arguments)
            if effort is None:
                effort = next(each.size for each in arguments if isinstance(each, np.ndarray))
            patience = sum(each._patience for each in kernels) - kernels[-1]._seconds_interpreted
            if effort * SECONDS_TO_INTERPRET < patience:
                finished, result = self._try_interpreting(arguments, patience, kernels[-1])
                if finished:
                    return result
        return self.run_compiled(arguments)

    def run_compiled(self, arguments: Sequence[Any]) -> Any:
        first, *others = arguments
        return self.compiled()(first.compiled() if isinstance(first, Kernel) else first, *others)

    def run_interpreted(self, arguments: Sequence[Any], seconds: float = np.inf) -> Any:
        plain = [each.function if isinstance(each, Kernel) else each for each in arguments]
        return interpret(self.function, [np.float64(each) if type(each) is float else each for each in plain], seconds)

    def written_by(self, arguments: Sequence[Any]) -> dict[str, np.ndarray[Any, Any]]:
        """The arrays that a call may change, by the names of their parameters."""
        parameters = inspect.signature(self.function).parameters.values()
        return {
            parameter.name: argument
            for parameter, argument in zip(parameters, arguments, strict=True)
            if isinstance(argument, np.ndarray) and "readonly" not in parameter.annotation.__metadata__[0]
        }

    @property
    def _patience(self) -> float:
        """Seconds of interpreting that may be spent to avoid compiling this kernel."""
        return 0.0 if self._compiled is not None else self._first_patience

    @cached_property
    def _first_patience(self) -> float:
        if is_cached(self.function, self.allocates):
            return 0.0
        return max(PATIENCE * SECONDS_TO_COMPILE * bytecode_size(self.function), LEAST_PATIENCE)

    def _try_interpreting(self, arguments: Sequence[Any], seconds: float, payer: Kernel) -> tuple[bool, Any]:
        """Whether the interpreter finished, and its result. If it did not, the arguments are as they were."""
        saved = [(array, array.copy()) for array in self.written_by(arguments).values()]
        began = time.monotonic()
        try:
            return True, self.run_interpreted(arguments, seconds)
        # Python's own numbers raise errors where the processor gives infinity or NaN.
        except OutOfTime, ArithmeticError, ValueError:
            for array, before in saved:
                array[...] = before
            return False, None
        finally:
            payer._seconds_interpreted += time.monotonic() - began
