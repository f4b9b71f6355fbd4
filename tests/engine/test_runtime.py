"""Threads, processes and memory."""

import multiprocessing
import os
import signal
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import dask.array
import dask.dataframe
import numba
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from dask.distributed import Client, LocalCluster, as_completed

from robust_accessor import set_options
from robust_accessor._engine import threads
from robust_accessor._settings import cores

from ..processes import output, start

MAD = "import pandas as pd, robust_accessor; print(pd.Series([1, 2, 4, 9.5]).robust.mad())"


def cube(shape=(48, 40, 50)):
    values = np.random.default_rng(0).normal(size=shape).astype("f4")
    return xr.DataArray(
        values, {"time": pd.date_range("2000", periods=shape[0], freq="MS")}, ("time", "lat", "lon"), "t"
    )


def slopes(_=None):
    return cube().robust.trend().slope.values


def test_many_threads_at_once():
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_array_equal(list(pool.map(slopes, range(16))), [slopes()] * 16)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_child_processes(method):
    expected = slopes()
    with multiprocessing.get_context(method).Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(slopes).get(timeout=200), expected)


def test_the_import_is_light_and_extras_are_optional():
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "dask", "cftime", "netCDF4"]))
import pandas, xarray
before = set(sys.modules)
import robust_accessor
print(sorted({{"numba", "scipy", "formulaic", "tqdm"}} & (set(sys.modules) - before)))
{MAD}
try:
    pandas.Series([1, 2]).robust.plot()
except ImportError as error:
    print(error)
"""
    heavy, mad, message = output(start(code)).splitlines()
    assert (heavy, mad) == ("[]", "1.5") and "pip install matplotlib" in message


def test_rechunking_leaves_the_settings_of_dask_alone():
    lazy, before = cube().chunk(time=5), dask.config.get("array.chunk-size")
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(lambda _: lazy.robust.median(dim="time").chunks, range(60)))
    assert dask.config.get("array.chunk-size") == before


def test_the_exchange_of_chunks_keeps_to_small_pieces():
    lazy = xr.DataArray(dask.array.zeros((1200, 300, 1440), dtype="f4", chunks=(4, -1, -1)), dims=("time", "y", "x"))
    tasks = len(lazy.robust.median(dim="time").data.dask)
    with dask.config.set({"array.chunk-size": "32MiB"}):
        assert len(lazy.robust.median(dim="time").data.dask) == tasks


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 0, 1)])
def test_a_cube_is_never_copied(order):
    da = cube((240, 200, 200))
    da = da.copy(data=np.ascontiguousarray(da.values.transpose(order)).transpose(np.argsort(order)))[:, :, 1:]
    for call, result_size in [(da.robust.trend, 0.1), (lambda: da.robust.sigma_clip(dim="time"), 1)]:
        with set_options(threads=2):
            call()
            tracemalloc.start()
            call()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < (result_size + 0.3) * da.nbytes


def test_options_as_a_call_and_as_a_context():
    default = threads.workers()
    with set_options(threads=5):
        set_options(progress=True)
        assert threads.workers() == 5
    assert threads.workers() == default
    with pytest.raises(ValueError, match="threads"):
        set_options(threads=0)


@pytest.mark.parametrize(("terminal", "progress"), [(True, True), (False, True), (True, False)])
def test_progress_shows_in_terminals_alone(terminal, progress, monkeypatch, capsys):
    monkeypatch.setattr(threads, "PROGRESS_DELAY", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with set_options(progress=progress):
        cube().chunk().robust.trend().compute()
        assert not capsys.readouterr().err
        slopes()
    assert ("block" in capsys.readouterr().err) == (terminal and progress)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_drops_the_blocks_not_begun(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    begun = []

    def work(task):
        begun.append(task)
        if task == 3:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.02)

    with set_options(threads=2), pytest.raises(KeyboardInterrupt):
        threads.run_tasks(work, range(500))
    time.sleep(0.2)
    assert len(begun) < 100


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_gives_the_same_bits_though_a_worker_dies():
    da = cube()
    verbs = [
        lambda da: da.robust.trend(),
        lambda da: da.robust.sigma_clip(dim="time"),
        lambda da: da.robust.groupby("time.season").qn(),
        lambda da: da.robust.huber({"time": "time"}),
    ]
    expected = [verb(da) for verb in verbs]
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50)
    with cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        futures = client.compute([verb(da.chunk(time=10, lat=8)) for verb in verbs])
        next(as_completed(futures))
        os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
        for found, wanted in zip(client.gather(futures), expected, strict=True):
            xr.testing.assert_identical(found, wanted)


@pytest.fixture
def eight_cores(monkeypatch, tmp_path):
    """A machine with no limit, and a folder that stands for its control groups."""
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 8)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores._quota.cache_clear()
    yield tmp_path
    cores._quota.cache_clear()


@pytest.mark.parametrize(("asked", "expected"), [("1", 1), ("3,2", 3), ("64", 8), ("", 8), ("0", 8), ("many", 8)])
def test_the_limit_of_openmp_holds(asked, expected, eight_cores, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert threads.workers() == expected
    with set_options(threads=5):
        assert threads.workers() == 5


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"membership": "0::/jobs/7", "jobs/cpu.max": "50000 100000", "jobs/7/cpu.max": "max 100000"}, 1),
    ],
)
def test_the_quota_of_a_container_holds(files, expected, eight_cores):
    for name, text in files.items():
        (eight_cores / name).parent.mkdir(parents=True, exist_ok=True)
        (eight_cores / name).write_text(text)
    assert threads.workers() == expected


def test_a_function_that_dask_calls_uses_one_thread(eight_cores):
    def count_threads(part):
        used = threads.run_tasks(lambda _: threading.get_ident(), range(20))
        return pd.Series([threads.workers(), len({threading.get_ident(), *used})])

    table = dask.dataframe.from_pandas(pd.DataFrame({"v": range(8)}), npartitions=4)
    assert table.map_partitions(count_threads, meta=(None, int)).compute().tolist() == [1] * 8
    assert threads.workers() == 8


def test_a_thread_may_outlive_the_main_one():
    code = """
import threading, numpy as np, pandas as pd, robust_accessor
robust_accessor.set_options(threads=2)
def work():
    threading.main_thread().join()
    print(pd.DataFrame(np.arange(1e6).reshape(-1, 10) % 7).robust.mad().sum())
threading.Thread(target=work).start()
"""
    assert output(start(code)) == "20.0"


def test_a_pool_that_was_shut_down_leaves_the_work_to_the_caller():
    """As happens if the main thread ends between two tasks."""
    with set_options(threads=2):
        threads._pool(os.getpid(), 2).shutdown()
        try:
            assert threads.run_tasks(abs, [-1, -2, -3]) == [1, 2, 3]
        finally:
            threads._pool.cache_clear()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_interrupted_kernels_do_not_hold_up_the_next_call(request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    release, finished = threading.Event(), []
    request.addfinalizer(release.set)

    def endless(task):
        time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        release.wait(30)
        finished.append(task)

    with set_options(threads=2):
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                threads.run_tasks(endless, [0], slow=True)
        assert threads.run_tasks(abs, [-1, -2]) == [1, 2] and not finished
