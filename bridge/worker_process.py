"""A child process that runs one function at a time, and is killed at its limit of CPU time or memory.

A thread cannot be stopped, and it shares its memory and the interpreter's lock with all the others. So work whose cost
a producer decides is done here. The standard library's pools cannot end a task, and fail them all if a worker dies.
"""

import contextlib
import gc
import os
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, TypeVar

from bridge.errors import BridgeError, where_raised

T = TypeVar("T")

MIB = 1024 * 1024
# An idle worker ends, and so gives its memory back.
IDLE_SECONDS = 60
# A worker that waits uses no CPU time, so the clock limits it too. A busy machine must not reach this limit.
CLOCK_SECONDS_PER_CPU_SECOND = 20
# Exit statuses. Compiled Python aborts when it gets no memory.
_OUT_OF_TIME = -signal.SIGVTALRM
_OUT_OF_MEMORY = -signal.SIGABRT


class WorkerFailed(Exception):
    """The function gave no result. The text says why, and quotes no input."""


class OverWorkerLimit(WorkerFailed):
    """It used up its CPU time or its memory, and would do so again."""


class _Child(NamedTuple):
    process: subprocess.Popen[bytes]
    pipe: Connection


class WorkerProcess:
    """It starts with the first call, and again after it has ended. Threads take turns.

    With `preload`, the child calls that once and then works in a fork of itself. So a call that runs out of time costs
    a new fork, and not a new interpreter with all its imports.
    """

    def __init__(self, memory_mib: int, preload: Callable[[], None] | None = None) -> None:
        self._memory_mib = memory_mib
        self._preload = preload
        self._turn = threading.Lock()
        self._child: _Child | None = None
        self._is_closed = False

    def call(self, cpu_seconds: float, function: Callable[..., T], *arguments: object) -> T:
        """Raises WorkerFailed, or the function's own BridgeError. The function must be safe to run twice."""
        with self._turn:
            has_served = self._child is not None
            try:
                return self._try(cpu_seconds, function, arguments)
            except _Ended as ended:
                if ended.status == _OUT_OF_TIME or (ended.status == _OUT_OF_MEMORY and not has_served):
                    raise self._failure(ended.status, cpu_seconds) from None
            # It may have ended while it was idle, or been killed, or earlier calls may have left it too little memory.
            try:
                return self._try(cpu_seconds, function, arguments)
            except _Ended as ended:
                raise self._failure(ended.status, cpu_seconds) from None

    def close(self) -> None:
        """Kills it for good. A call that is under way raises WorkerFailed."""
        self._is_closed = True
        if child := self._child:
            child.process.kill()
        with self._turn:
            self._end()

    def _try(self, cpu_seconds: float, function: Callable[..., T], arguments: tuple[object, ...]) -> T:
        child = self._child = self._child or self._start()
        try:
            child.pipe.send((cpu_seconds, function, arguments))
            if not child.pipe.poll(cpu_seconds * CLOCK_SECONDS_PER_CPU_SECOND):
                self._end()
                raise _Ended(-signal.SIGKILL)
            result: T
            result, error = child.pipe.recv()
        except (EOFError, OSError):
            child.process.wait()
            raise _Ended(self._end()) from None
        except BaseException:
            # Its answer would otherwise go to the next call.
            self._end()
            raise
        if error:
            raise error
        return result

    def _start(self) -> _Child:
        if self._is_closed:
            raise WorkerFailed("its worker process was stopped")
        ours, theirs = Pipe()
        ours.send(self._preload)
        # A new interpreter and no fork, since this process has threads.
        program = f"from {__name__} import serve; serve({theirs.fileno()}, {self._memory_mib})"
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        # A worker counts nothing, and each one would leave its files there.
        environment.pop("PROMETHEUS_MULTIPROC_DIR", None)
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=environment,
            )
        return _Child(process, ours)

    def _end(self) -> int:
        """Returns the exit status."""
        if not (child := self._child):
            return 0
        self._child = None
        with child.process, child.pipe:
            child.process.kill()
        return child.process.returncode

    def _failure(self, status: int, cpu_seconds: float) -> WorkerFailed:
        if status == _OUT_OF_TIME:
            return OverWorkerLimit(f"it takes over {cpu_seconds:g} s of CPU time")
        if status == _OUT_OF_MEMORY:
            return OverWorkerLimit(f"it takes over {self._memory_mib} MiB of memory")
        return WorkerFailed(f"its worker process ended with status {status}")


class _Ended(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


def collect_garbage_seldom(new_objects: int = 50_000) -> None:
    """Parsing and planning make many short-lived objects, which the collector by default searches too often."""
    gc.freeze()
    gc.set_threshold(new_objects)


def serve(descriptor: int, memory_mib: int) -> None:
    """The child's side. It lasts as long as its parent, which may have work for it while it drains."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    # A core dump would put producers' text on the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Only Linux keeps to it, and macOS may refuse it.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (memory_mib * MIB, memory_mib * MIB))
    pipe: Connection = Connection(descriptor)
    if preload := pipe.recv():
        preload()
    collect_garbage_seldom()
    from_parent = _fork_until_done(pipe) if preload else sys.stdin.fileno()
    threading.Thread(target=_end_with_parent, args=(from_parent,), daemon=True).start()
    try:
        while pipe.poll(IDLE_SECONDS):
            pipe.send(_answer(*pipe.recv()))
    except MemoryError:
        os.abort()
    except (EOFError, OSError):
        pass
    os._exit(0)


def limit_cpu(seconds: float) -> None:
    """In a worker: it is killed after so much more CPU time. 0 lifts the limit."""
    # The signal has no handler, so the kernel ends the process, even in compiled code that never looks for signals.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def _fork_until_done(pipe: Connection) -> int:
    """Returns only in a fork, with a descriptor that is at its end once this process has gone."""
    from_parent, to_fork = os.pipe()
    while fork := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1])
        # Only a call can run out of time. After any other end no one may be waiting, and the next call would take the
        # news for its answer. So this process then ends as its fork did.
        if status != _OUT_OF_TIME:
            if status < 0:
                signal.raise_signal(-status)
            os._exit(status)
        try:
            pipe.send((None, _Ended(status)))
        except OSError:
            os._exit(0)
    os.close(to_fork)
    return from_parent


def _answer(cpu_seconds: float, function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[Any, object]:
    limit_cpu(cpu_seconds)
    try:
        return function(*arguments), None
    except MemoryError:
        raise
    except BridgeError as error:
        return None, error
    except Exception as error:  # noqa: BLE001 - the parent decides what a fault costs
        return None, WorkerFailed(f"the bridge has a fault ({where_raised(error)})")
    finally:
        limit_cpu(0)


def _end_with_parent(descriptor: int) -> None:
    os.read(descriptor, 1)
    os._exit(0)
