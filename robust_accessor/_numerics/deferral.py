"""Steps are optimised once, inside the kernel that uses them.

numba optimises each function and turns it into machine code, and does both again in every caller up the chain. No step
is ever called from Python, so only the kernel's copy is needed. Leaving out the others saves a third of the wait.

numba's reference does not list the methods that are overridden here. If it renames them, steps are compiled in full.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _StepLibrary(JITCodeLibrary):
    """Holds a step's code for its callers to link, and makes none of it executable."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> _WithoutEnvironment:
        return _WithoutEnvironment(self._codegen)


class _WithoutEnvironment:
    """numba's code generator, except that it does not look for the step's variables in machine code."""

    def __init__(self, codegen: object) -> None:
        self._codegen = codegen

    def __getattr__(self, name: str) -> Any:
        return getattr(self._codegen, name)

    def set_env(self, name: str, environment: object) -> None:
        pass


class StepCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
