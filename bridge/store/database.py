"""Connections and transactions, and the few things in which SQLite and PostgreSQL differ."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, Double, Table, exc, literal_column
from sqlalchemy.dialects import sqlite

from bridge.errors import BridgeError
from bridge.store.limits import LOCK_TIMEOUT_SECONDS, Limits
from bridge.store.sqlite import (
    begin_writing,
    empty_wal,
    larger_cache,
    pragma,
    spare_bytes,
    sqlite_engine,
    usual_wal_bytes,
    wal_bytes,
)
from bridge.store.urls import libpq_url, sqlite_path

MIB = 1024 * 1024
POOL: dict[str, Any] = {"pool_size": 4, "max_overflow": 6, "pool_timeout": LOCK_TIMEOUT_SECONDS}
# PostgreSQL would rather read whole tables, taking them for spinning disks.
INDEXES_FIRST = dict.fromkeys(("enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit"), "off")
# It would also plan a lookup anew for each list of keys, which takes longer than running it.
_BY_KEY = INDEXES_FIRST | {"plan_cache_mode": "force_generic_plan"}


class StoreUnavailable(BridgeError):
    """The database cannot be read or written just now. Trying again is safe."""


class DiskFull(StoreUnavailable):
    """A SQLite file's disk has too little room left."""


class LockConflict(StoreUnavailable):
    """Another transaction held a lock for too long, or the two waited for each other."""


class Database:
    def __init__(
        self, place: str | Path, require_schema: Callable[[], None] | None = None, limits: Limits = Limits()
    ) -> None:
        """`place` is a URL or a SQLite file. `require_schema` is called before each use, and may raise."""
        self.place = place
        self.limits = limits
        self.path = place if isinstance(place, Path) else sqlite_path(place)
        self._require_schema = require_schema
        if self.path:
            self.engine = sqlite_engine(self.path, **POOL)
        else:
            from bridge.store.postgresql import postgresql_engine

            self.engine = postgresql_engine(libpq_url(str(place)), **POOL)

    @property
    def is_sqlite(self) -> bool:
        return self.path is not None

    @contextmanager
    def read(self, seconds: float | None = None, *, by_key: bool = False) -> Iterator[Connection]:
        """`seconds` is how long to wait for each statement, if not the usual time.

        `by_key` is for queries that look up keys in indexes. They have no transaction, so they cannot stream rows.
        """
        if self._require_schema:
            self._require_schema()
        try:
            with self.engine.connect() as connection:
                if seconds:
                    driver: Any = connection.connection.driver_connection
                    driver.seconds = seconds
                if not self.is_sqlite:
                    from bridge.store.postgresql import set_up

                    set_up(connection, _BY_KEY, by_key=by_key)
                with larger_cache(connection) if by_key and self.is_sqlite else nullcontext():
                    yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if isinstance(error, exc.IntegrityError | exc.ProgrammingError | exc.DataError):
                raise
            raise _unavailable(getattr(error, "orig", "no connection is free")) from None

    @contextmanager
    def write(self, seconds: float | None = None) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Keep it short: never around translation or a call."""
        with self.read(seconds) as connection:
            if self.path:
                _keep_room_for_checkpoint(connection, self.path)
                begin_writing(connection, self.limits.begin_seconds)
            yield connection
            connection.commit()

    def upsert(self, table: Table) -> sqlite.Insert:
        """An INSERT that has ON CONFLICT, and takes SQLite's arguments for it on both databases."""
        return sqlite.insert(table) if self.is_sqlite else _postgresql_insert()(table)

    @property
    def clock(self) -> ColumnElement[float]:
        """The one clock that all replicas share."""
        now = "(julianday('now') - 2440587.5) * 86400" if self.is_sqlite else "date_part('epoch', clock_timestamp())"
        return literal_column(f"({now})", Double)

    def close(self) -> None:
        """Closes the connections; new ones open on demand. Call it before a fork."""
        self.engine.dispose()


def _unavailable(error: object) -> StoreUnavailable:
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    # 53100 is PostgreSQL's disk_full.
    if code in ("SQLITE_FULL", "53100"):
        return DiskFull("The database's disk is full.", "Enlarge the disk.")
    cause = "a statement took too long" if code == "SQLITE_INTERRUPT" else " ".join(str(error).split())
    # PostgreSQL's lock_not_available and deadlock_detected.
    is_conflict = code.startswith("SQLITE_BUSY") or code in ("55P03", "40P01")
    return (LockConflict if is_conflict else StoreUnavailable)(f"The database is not available: {cause}")


def _keep_room_for_checkpoint(connection: Connection, path: Path) -> None:
    """While a reader keeps a transaction open, every write lengthens the WAL, even one that deletes.

    Only a checkpoint gives that space back, and it needs some itself. With none left, nothing would ever work again.
    """
    try:
        disk, wal = shutil.disk_usage(path.parent), wal_bytes(path)
        if wal <= 2 * usual_wal_bytes(disk.total):
            return
        growth = pragma(connection, "page_count") * pragma(connection, "page_size") - path.stat().st_size
    except OSError as error:
        raise _unavailable(error) from None
    if disk.free < max(0, growth) + spare_bytes(disk.total) and not empty_wal(connection):
        raise held_wal(path, wal)


def held_wal(path: Path, size: int) -> DiskFull:
    return DiskFull(
        f"The disk is nearly full, and {path.name}-wal takes {size // MIB} MiB of it because a reader is holding it.",
        f"End the program that keeps a transaction open on {path.name}, such as a SQL client or a backup.",
    )


@cache
def _postgresql_insert() -> Callable[[Table], sqlite.Insert]:
    from sqlalchemy.dialects import postgresql

    class Insert(postgresql.Insert):
        """PostgreSQL's own class takes the name of a constraint first, where SQLite's takes the columns."""

        inherit_cache = True

        def on_conflict_do_nothing(self, index_elements: Any = None, **options: Any) -> Self:  # type: ignore[override]
            return super().on_conflict_do_nothing(index_elements=index_elements, **options)

        def on_conflict_do_update(self, index_elements: Any = None, **options: Any) -> Self:  # type: ignore[override]
            return super().on_conflict_do_update(index_elements=index_elements, **options)

    return Insert  # type: ignore[return-value]
