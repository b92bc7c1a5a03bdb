"""Reads SQL once, and within its limits.

A reading is kept under a hash of the text, the schemas and the reader's own code. One that is not there yet is made in
a worker process. `reading_sql` chooses another place to keep readings, and another way to make them.
"""

import gc
import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec
from msgspec.structs import replace

from bridge.translate.sql.limits import MAX_MEMORY_MIB, MAX_SECONDS, Budget, OverLimit, quick_seconds
from bridge.translate.sql.reading import KnownTables, Reading
from bridge.worker_process import MIB, OverWorkerLimit, WorkerFailed, WorkerProcess, limit_cpu

FOR_OUTLINE = KnownTables({}, is_for_outline=True)
MAX_RECENT_BYTES = 16 * MIB
SLOW_TEXTS_REMEMBERED = 10_000
# The first half of a key is a hash of the text, and the second of the schemas.
HALF_KEY_BYTES = 16

# Only the garbage collector can free a tree, which costs a fifth as much while that is in the processor's cache. So it
# runs after each reading. Meanwhile it frees only the trees that a parser which goes back and forth has thrown away.
_GC_BETWEEN_READINGS = (700, 1, 1)
_GC_WHILE_READING = (50_000, 1000, 1000)

_DECODER = msgspec.msgpack.Decoder(Reading)


class SqlRequest(NamedTuple):
    # A hash of the next three.
    key: bytes
    texts: tuple[str, ...]
    dialect: str
    catalog: KnownTables
    # The run has not ended, and its end may bring other schemas for the same text.
    is_open: bool
    # The CPU time that the other readings of its run have taken.
    spent_seconds: float


class NewReading(NamedTuple):
    encoded: bytes
    seconds: float = 0.0
    # False if another try might give another reading.
    is_final: bool = True


class SlowSql(Exception):
    """The SQL is not quick to read. Its run is to be translated later, where it holds up no other."""


class ReadingStore(Protocol):
    def get(self, key: bytes) -> bytes | None: ...
    def put(self, key: bytes, encoded: bytes) -> None: ...


class RecentReadings:
    """Readings in this process's memory, for callers with no database."""

    def __init__(self) -> None:
        self._readings: OrderedDict[bytes, bytes] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: bytes) -> bytes | None:
        return self._readings.get(key)

    def put(self, key: bytes, encoded: bytes) -> None:
        with self._lock:
            self._bytes += len(encoded) - len(self._readings.get(key, b""))
            self._readings[key] = encoded
            while self._bytes > MAX_RECENT_BYTES:
                self._bytes -= len(self._readings.popitem(last=False)[1])


def _load_reader() -> None:
    import_module("bridge.translate.sql.script")


Read = Callable[[SqlRequest], NewReading]
# Two for each process, so that quick SQL never waits for slow. Each starts when it is first needed.
_worker = WorkerProcess(MAX_MEMORY_MIB, _load_reader)
_quick_worker = WorkerProcess(MAX_MEMORY_MIB, _load_reader)
_slow_keys: set[bytes] = set()


def read_here(request: SqlRequest) -> NewReading:
    """In this process, with no limit of time or memory."""
    # Here, so that only a process that reads SQL loads sqlglot.
    from bridge.translate.sql.parsing import parse_script
    from bridge.translate.sql.script import ScriptReader

    began = time.thread_time()
    try:
        parsed = parse_script(request.texts, request.dialect, keep=request.is_open)
        reading = ScriptReader(parsed, request.dialect, request.catalog).read()
        return NewReading(_encoded(reading), time.thread_time() - began)
    except OverLimit as limit:
        problem = str(limit)
    except RecursionError:
        problem = "a column passes through too many queries"
    return not_read(problem, time.thread_time() - began, is_final=True)


def read_in_worker(request: SqlRequest) -> NewReading:
    if request.spent_seconds > MAX_SECONDS:
        return not_read(f"it takes over {MAX_SECONDS:g} s of CPU time")
    try:
        return _worker.call(MAX_SECONDS, _read_in_child, request, MAX_SECONDS)
    except WorkerFailed as failure:
        return not_read(str(failure), MAX_SECONDS, is_final=isinstance(failure, OverWorkerLimit))


def read_if_quick(request: SqlRequest, max_seconds: float) -> NewReading:
    """In a worker process too. Raises SlowSql for whatever is not read at once."""
    seconds = min(quick_seconds(sum(map(len, request.texts))), max_seconds)
    if request.key in _slow_keys or request.spent_seconds >= 2 * seconds:
        raise SlowSql
    try:
        return _quick_worker.call(MAX_SECONDS, _read_in_child, request, seconds)
    except WorkerFailed:
        if len(_slow_keys) >= SLOW_TEXTS_REMEMBERED:
            _slow_keys.clear()
        _slow_keys.add(request.key)
        raise SlowSql from None


def not_read(problem: str, seconds: float = 0.0, *, is_final: bool = False) -> NewReading:
    return NewReading(_encoded(Reading(problem=problem)), seconds, is_final)


_in_use: ContextVar[tuple[ReadingStore, Read]] = ContextVar("sql", default=(RecentReadings(), read_in_worker))


@contextmanager
def reading_sql(store: ReadingStore, read: Read = read_in_worker) -> Iterator[None]:
    """Every translation in the block keeps its readings in `store`, and makes new ones with `read`."""
    token = _in_use.set((store, read))
    try:
        yield
    finally:
        _in_use.reset(token)


class JobSql:
    """One job's statements."""

    def __init__(
        self, texts: tuple[str, ...], dialect: str, budget: Budget | None = None, *, is_open: bool = False
    ) -> None:
        self._texts = texts
        self._dialect = dialect
        self._is_open = is_open
        self._budget = budget or Budget()
        self._hash = hashlib.sha256(reader_version() + msgspec.msgpack.encode((texts, dialect))).digest()

    def read(self, catalog: KnownTables = FOR_OUTLINE) -> Reading:
        """With no catalog, the reading tells which tables to look up."""
        store, read = _in_use.get()
        schemas = msgspec.msgpack.encode(catalog._replace(tables=dict(sorted(catalog.tables.items()))))
        key = self._hash[:HALF_KEY_BYTES] + hashlib.sha256(schemas).digest()[:HALF_KEY_BYTES]
        if (encoded := store.get(key)) is None:
            new = read(SqlRequest(key, self._texts, self._dialect, catalog, self._is_open, self._budget.spent_seconds))
            self._budget.spent_seconds += new.seconds
            encoded = new.encoded
            if new.is_final:
                store.put(key, encoded)
        return _DECODER.decode(encoded)


@cache
def reader_version() -> bytes:
    """A hash of the code that a reading can depend on, so that a changed reader never uses an old one."""
    version = hashlib.sha256(metadata.version("sqlglot").encode())
    root = Path(__file__).parents[2]
    for file in sorted(file for package in ("translate", "events") for file in (root / package).rglob("*.py")):
        version.update(file.read_bytes())
    return version.digest()


def _read_in_child(request: SqlRequest, seconds: float) -> NewReading:
    _prepare_child(request.dialect)
    limit_cpu(seconds)
    gc.set_threshold(*_GC_WHILE_READING)
    try:
        return read_here(request)
    finally:
        limit_cpu(0)
        gc.set_threshold(*_GC_BETWEEN_READINGS)


@cache
def _prepare_child(dialect: str) -> None:
    """The garbage collector then passes over the parser's own objects."""
    from bridge.translate.sql.parsing import forget_scripts, load_dialect

    forget_scripts()
    load_dialect(dialect)
    gc.collect()
    gc.freeze()


def _encoded(reading: Reading) -> bytes:
    """A struct's members matter only while the script is read, and they hold functions."""
    for write in reading.writes.values():
        structs = {key: column for key, column in write.columns.items() if column[1].members}
        write.columns |= {key: (name, replace(value, members=None)) for key, (name, value) in structs.items()}
    return msgspec.msgpack.encode(reading)
