"""Connections to a SQLite file, its write lock, and its write-ahead log (WAL)."""

import math
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import structlog
from sqlalchemy import Connection, Engine, create_engine, event, exc

from bridge.store.limits import LOCK_TIMEOUT_SECONDS, STATEMENT_SECONDS
from bridge.store.sqlite_driver import require_safe_sqlite, sqlite3

log = structlog.get_logger(__name__)

BRIEF_WAIT_MS = 3
PAGE_BYTES = 4096
# Most pages change in every commit, and a checkpoint copies each only once. So a long WAL saves work.
LONGEST_WAL_BYTES = 6000 * PAGE_BYTES
LARGEST_SPARE_BYTES = 64 * 1024 * 1024
INSTRUCTIONS_BETWEEN_CHECKS = 1_000_000
# SQLite's own default.
USUAL_CACHE_KIB = 2000
LOOKUP_CACHE_KIB = 16_000


class _Driver(sqlite3.Connection):
    """Interrupts a statement that has taken `seconds`."""

    seconds: float = STATEMENT_SECONDS
    deadline = math.inf


def sqlite_engine(path: Path, **pool: Any) -> Engine:
    require_safe_sqlite()

    def connect() -> sqlite3.Connection:
        make_private(path)
        driver = sqlite3.connect(
            path, LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False, factory=_Driver
        )
        if driver.execute("PRAGMA page_count").fetchone() == (0,):
            # Set after anything else, even after WAL, this silently stays off.
            driver.execute("PRAGMA auto_vacuum = INCREMENTAL")
        driver.execute("PRAGMA journal_mode = WAL")
        driver.execute("PRAGMA synchronous = FULL")
        driver.execute("PRAGMA fullfsync = ON")
        # Some builds leave a deleted row readable in the file. An erasure must not.
        driver.execute("PRAGMA secure_delete = ON")
        usual = usual_wal_bytes(shutil.disk_usage(path.parent).total)
        driver.execute(f"PRAGMA wal_autocheckpoint = {usual // PAGE_BYTES}")
        driver.execute(f"PRAGMA journal_size_limit = {usual * 4 // 3}")
        driver.set_progress_handler(lambda: time.monotonic() > driver.deadline, INSTRUCTIONS_BETWEEN_CHECKS)
        return driver

    engine = create_engine(f"sqlite:///{path.name}", module=sqlite3, creator=connect, hide_parameters=True, **pool)

    @event.listens_for(engine, "checkout")
    def forget_limit(driver: _Driver, *_: object) -> None:
        driver.seconds, driver.deadline = STATEMENT_SECONDS, math.inf

    @event.listens_for(engine, "before_cursor_execute")
    def start_clock(_connection: Connection, cursor: Any, *_: object) -> None:
        cursor.connection.deadline = time.monotonic() + cursor.connection.seconds

    return engine


def make_private(path: Path) -> None:
    """Creates the file for its owner alone, or takes others' access away from it and from SQLite's files beside it.

    SQLite gives the files that it adds later the database's mode.
    """
    # An existing file is not opened, since closing it would drop this process's locks on it.
    # Whoever opens the file next reports why it could not be made.
    with suppress(OSError):
        path.touch(0o600, exist_ok=False)
    for suffix in ("", "-wal", "-shm"):
        file = Path(f"{path.resolve()}{suffix}")
        try:
            mode = file.stat().st_mode
            if stat.S_ISREG(mode) and mode & (stat.S_IRWXG | stat.S_IRWXO):
                file.chmod(mode & stat.S_IRWXU)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            log.warning("cannot make a file private: run chmod 600 as its owner", file=str(file), error=error.strerror)


def begin_writing(connection: Connection, seconds: float) -> None:
    """Takes SQLite's lock first: a read that turns into a write fails at once when another writer came between.

    SQLite's own wait looks ever more seldom, at last every 100 ms, and so loses its turn to every newcomer.
    """
    deadline = time.monotonic() + seconds
    with _waiting_briefly(connection) as cursor:
        while True:
            try:
                cursor.execute("BEGIN IMMEDIATE")
                break
            except sqlite3.Error as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise exc.OperationalError(None, None, error) from None
    connection.begin()


def usual_wal_bytes(disk_bytes: int) -> int:
    """The size at which the WAL is checkpointed: copied into the file, and begun again."""
    return max(PAGE_BYTES, min(LONGEST_WAL_BYTES, disk_bytes // 64))


def spare_bytes(disk_bytes: int) -> int:
    """Enough for the transactions that are under way, in the WAL and then again in the file."""
    return min(LARGEST_SPARE_BYTES, disk_bytes // 6)


def wal_bytes(path: Path) -> int:
    try:
        return Path(f"{path}-wal").stat().st_size
    except FileNotFoundError:
        return 0


def pragma(connection: Connection, name: str) -> int:
    """Reads a number, and begins no transaction."""
    try:
        return int(connection.connection.cursor().execute(f"PRAGMA {name}").fetchall()[0][0])
    except sqlite3.Error as error:
        raise exc.OperationalError(None, None, error) from None


def empty_wal(connection: Connection, wait_ms: int = BRIEF_WAIT_MS) -> bool:
    """False if a reader or a writer is still in the way after the wait."""
    with _waiting_briefly(connection, wait_ms):
        return pragma(connection, "wal_checkpoint(TRUNCATE)") == 0


@contextmanager
def larger_cache(connection: Connection) -> Iterator[None]:
    """A question about lineage comes back to the same pages of a dozen indexes. The memory is given back afterwards."""
    _set_cache(connection, LOOKUP_CACHE_KIB)
    try:
        yield
    finally:
        if not connection.invalidated:
            _set_cache(connection, USUAL_CACHE_KIB)


def _set_cache(connection: Connection, kib: int) -> None:
    try:
        connection.connection.cursor().execute(f"PRAGMA cache_size = -{kib}")
    except sqlite3.Error as error:
        raise exc.OperationalError(None, None, error) from None


@contextmanager
def _waiting_briefly(connection: Connection, wait_ms: int = BRIEF_WAIT_MS) -> Iterator[Any]:
    cursor = connection.connection.cursor()
    cursor.execute(f"PRAGMA busy_timeout = {wait_ms}")
    try:
        yield cursor
    finally:
        cursor.execute(f"PRAGMA busy_timeout = {LOCK_TIMEOUT_SECONDS * 1000}")
