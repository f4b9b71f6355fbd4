"""When a kernel is interpreted and when it is compiled, and the installations in which that has to work."""

import ast
import inspect
import shutil
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import pytest

import robust_accessor
from robust_accessor import set_options
from robust_accessor._engine.compiling_ahead import all_kernels
from robust_accessor._numerics import kernel as entry_points
from robust_accessor._numerics.arrays import Values
from robust_accessor._numerics.compiling import step
from robust_accessor._numerics.kernel import Kernel
from robust_accessor._numerics.reach import TACTICS, reached
from robust_accessor._settings import watching

from ..processes import output, start

SMALL = "import pandas as pd, robust_accessor; print(pd.Series([1, 2, 4, 9.5]).robust.mad())"
LARGE = "import pandas as pd, robust_accessor; print(pd.DataFrame([[1, 2, 4, 9.5]] * 10**5).robust.mad(axis=1)[0])"


@pytest.fixture
def install(tmp_path):
    """A copy of the package with an empty cache."""
    source = Path(robust_accessor.__file__).parent
    shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_only_large_work_is_compiled_and_a_cache_is_used_but_never_stale(install):
    cache = {"NUMBA_CACHE_DIR": str(install / "cache")}
    assert output(start(SMALL, install, **cache)) == "1.5" and not list(install.rglob("*.nbi"))
    assert [output(process) for process in [start(LARGE, install, **cache) for _ in range(2)]] == ["1.5"] * 2
    assert "data loaded" in output(start(SMALL, install, NUMBA_DEBUG_CACHE="1", **cache))
    callee = install / "robust_accessor/_numerics/selection.py"  # in another folder, two imports away from the kernel
    callee.write_text(callee.read_text().replace("middle = (low + high) / 2", "middle = low + 0.0"))
    assert output(start(LARGE, install, **cache)) == "1.0"


def test_no_cache_folder_can_be_written(install):
    for folder in [each.parent for each in install.rglob("__init__.py")]:
        (blocked := folder / "__pycache__").touch()  # unlike permissions, a file in the way also stops root
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert output(start(f"{SMALL}\n{LARGE}", install, **nowhere)).split() == ["1.5"] * 2


def test_a_zipped_installation(install, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    archive = shutil.make_archive(elsewhere / "packages", "zip", install)
    code = f"{SMALL}\n{LARGE}\nprint('.zip' in robust_accessor.__file__)"
    found = output(start(code, elsewhere, PYTHONPATH=archive, HOME=str(elsewhere), XDG_CACHE_HOME=str(elsewhere)))
    assert found.split() == ["1.5", "1.5", "True"]


def test_compiling_ahead_on_workers_that_are_not_forked(tmp_path):
    code = """
import multiprocessing, runpy
from robust_accessor._engine import compiling_ahead
multiprocessing.set_start_method("spawn")
smallest = compiling_ahead.all_kernels()[-2:]
compiling_ahead.all_kernels = lambda: smallest
runpy.run_module("robust_accessor", run_name="__main__", alter_sys=True)
"""
    assert output(start(code, NUMBA_CACHE_DIR=str(tmp_path))).startswith("2 kernels are ready")
    assert len(list(tmp_path.rglob("*.nbi"))) >= 2


def test_without_the_compiler():
    code = """
import pandas as pd, robust_accessor
df = pd.DataFrame({"x": range(30), "y": [99, *range(2, 60, 2)]})
print(df.y.robust.trend().slope, df.robust.huber("y", "x").slope.__round__(3), df.y.robust.rolling(3).mad()[5])
"""
    assert output(start(code, NUMBA_DISABLE_JIT="1")) == "2.0 2.0 2.0"


def test_numba_may_drop_the_options_that_it_does_not_document(tmp_path):
    code = f"""
import numba
def njit(*arguments, compile=numba.njit, **options):
    if options.keys() & {{"_nrt", "no_cpython_wrapper", "no_cfunc_wrapper"}}:
        raise KeyError("Unrecognized options")
    return compile(*arguments, **options)
numba.njit = njit
{LARGE}
"""
    assert output(start(code, NUMBA_CACHE_DIR=str(tmp_path))) == "1.5"


@step
def increment(values: Values, k: int) -> None:
    values[k % len(values)] += 1


def count_up(values: Values, times: int) -> None:
    for k in range(times):
        increment(values, k)
    values[0] += 0 * min(1 / times, 1.0)


@pytest.fixture
def fresh(monkeypatch, both_ways):
    """A kernel that is neither compiled nor cached."""
    both_ways.seconds = 0
    monkeypatch.setattr(entry_points, "is_cached", lambda *_: False)
    return Kernel(count_up)


@pytest.mark.parametrize(("times", "compiles"), [(10, False), (10**8, True), (0, True)])
def test_the_interpreter_hands_over_what_it_cannot_finish(times, compiles, fresh):
    fresh(values := np.zeros(2), times)
    assert values.tolist() == [times / 2] * 2 and (fresh._compiled is not None) == compiles


def test_small_calls_add_up_to_large_work(fresh):
    values, calls = np.zeros(2), 0
    while fresh._compiled is None:
        fresh(values, 10_000)
        calls += 1
    assert calls > 1 and values.sum() == 10_000 * calls


@pytest.mark.parametrize(("terminal", "progress"), [(True, True), (False, True), (True, False)])
def test_a_wait_for_the_compiler_is_announced_like_progress(terminal, progress, fresh, monkeypatch, capsys):
    monkeypatch.setattr(watching, "PROGRESS_DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(entry_points, "compile_entry", lambda *_: time.sleep(0.2) or count_up)
    with set_options(progress=progress):
        fresh.compiled(), fresh.compiled()
    assert capsys.readouterr().err.count("only once") == (terminal and progress)


def differs_between_the_ways(node):
    """NumPy's vectorised functions and pairwise sums round differently from compiled code."""
    if isinstance(node, ast.BinOp):
        is_constant = isinstance(node.left, ast.Constant) and isinstance(node.right, ast.Constant | ast.UnaryOp)
        return isinstance(node.op, ast.MatMult) or (isinstance(node.op, ast.Pow) and not is_constant)
    functions = "exp expm1 log log1p log2 log10 sin cos tan sinh tanh arctanh power hypot lgamma dot mean var std"
    return isinstance(node, ast.Call) and getattr(node.func, "attr", None) in functions.split()


def test_kernels_are_documented_and_use_no_function_that_differs_between_the_ways():
    kernels = all_kernels()
    assert len(kernels) > 50 and [kernel for kernel in kernels if not kernel.function.__doc__] == []
    for function in {each for kernel in kernels for each in reached(kernel.function) if TACTICS.get(each) != "twin"}:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
        assert [ast.unparse(node) for node in ast.walk(tree) if differs_between_the_ways(node)] == [], function
