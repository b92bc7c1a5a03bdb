"""A worker process gives a result or a reason, and the next call works either way."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bridge.settings.model import SettingsError
from bridge.store.urls import libpq_url
from bridge.worker_process import MIB, OverWorkerLimit, WorkerFailed, WorkerProcess

FAILURES = {
    # One call into C, which no handler of a signal could interrupt.
    "time": ((0.5, sum, range(10**15)), OverWorkerLimit, "over 0.5 s of CPU time"),
    "memory": ((10, bytearray, 200 * MIB), OverWorkerLimit, "over 100 MiB of memory"),
    "a wait": ((0.05, signal.pause), WorkerFailed, "ended with status -9"),
    "a crash": ((10, os._exit, 7), WorkerFailed, "ended with status 7"),
    "a full stack": ((10, signal.raise_signal, signal.SIGSEGV), WorkerFailed, "ended with status -11"),
    "a fault": ((10, int, "secret"), WorkerFailed, r"^the bridge has a fault \(ValueError in \w+, line \d+\)$"),
    "an error for a person": ((10, libpq_url, "mysql://db"), SettingsError, "BRIDGE_DATABASE_URL"),
}


@pytest.fixture(params=[None, os.getcwd], ids=["plain", "preloaded"])
def worker(request):
    with closing(WorkerProcess(memory_mib=100, preload=request.param)) as worker:
        yield worker


@pytest.mark.parametrize(("call", "error", "text"), FAILURES.values(), ids=FAILURES)
def test_a_failure_costs_only_its_own_call(worker, call, error, text):
    with pytest.raises(error, match=text) as raised:
        worker.call(*call)
    assert raised.type is error
    assert worker.call(10, abs, -1) == 1


@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT])
def test_one_process_serves_many_calls_and_is_replaced_if_it_dies_between_them(worker, death):
    first = worker.call(10, os.getpid)
    assert first == worker.call(10, os.getpid) != os.getpid()
    os.kill(first, death)
    assert [worker.call(10, abs, -number) for number in range(3)] == [0, 1, 2]
    assert worker.call(10, os.getpid) != first


def test_a_call_that_is_killed_costs_a_preloaded_worker_only_its_fork():
    with closing(WorkerProcess(memory_mib=100, preload=os.getcwd)) as worker:
        child, fork = worker.call(10, os.getppid), worker.call(10, os.getpid)
        with pytest.raises(OverWorkerLimit):
            worker.call(0.05, sum, range(10**15))
        assert worker.call(10, os.getppid) == child != os.getpid()
        assert worker.call(10, os.getpid) != fork


def test_it_outlasts_the_signal_that_starts_its_parents_drain(worker):
    first = worker.call(10, os.getpid)
    os.kill(first, signal.SIGTERM)
    assert worker.call(10, os.getpid) == first


def test_closing_ends_a_call_that_is_under_way(worker, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(worker.call, 100, fifo.read_bytes)
        with fifo.open("wb"):
            worker.close()
            assert isinstance(call.exception(), WorkerFailed)


def test_a_closed_worker_does_not_start_again(worker):
    worker.close()
    with pytest.raises(WorkerFailed, match="stopped"):
        worker.call(10, abs, -1)
