"""Connections and transactions, and the few things in which SQLite and PostgreSQL differ."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, Double, Engine, Table, create_engine, exc, literal_column
from sqlalchemy.dialects import sqlite

from bridge.errors import BridgeError
from bridge.settings import SettingsError
from bridge.store.urls import libpq_url, sqlite_path

# Producers give up on a request after 5 s, so a 503 has to come sooner.
LOCK_TIMEOUT_SECONDS = 3
BRIEF_WAIT_MS = 3
# A frozen replica must not keep its locks for as long as a lease lasts.
STALLED_SECONDS = 10
POOL: dict[str, Any] = {"pool_size": 4, "max_overflow": 6, "pool_timeout": LOCK_TIMEOUT_SECONDS}


class StoreUnavailable(BridgeError):
    """The database cannot be read or written just now. Trying again is safe."""


class Database:
    def __init__(self, url: str) -> None:
        self.path = sqlite_path(url)
        self.engine = _sqlite_engine(self.path) if self.path else _postgresql_engine(libpq_url(url))

    @property
    def is_sqlite(self) -> bool:
        return self.path is not None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            if isinstance(error, exc.IntegrityError | exc.ProgrammingError | exc.DataError):
                raise
            cause = " ".join(str(getattr(error, "orig", "no connection is free")).split())
            raise StoreUnavailable(f"The database is not available: {cause}") from None

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, on disk when the block ends. Keep it short: never around translation or a call."""
        with self.read() as connection:
            if self.is_sqlite:
                _begin_writing(connection)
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


def _begin_writing(connection: Connection) -> None:
    """Takes SQLite's lock first: a read that turns into a write fails at once when another writer came between.

    SQLite's own wait looks ever more seldom, at last every 100 ms, and so loses its turn to every newcomer.
    """
    driver, deadline = connection.connection.cursor(), time.monotonic() + LOCK_TIMEOUT_SECONDS
    driver.execute(f"PRAGMA busy_timeout = {BRIEF_WAIT_MS}")
    try:
        while True:
            try:
                driver.execute("BEGIN IMMEDIATE")
                break
            except sqlite3.Error as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise exc.OperationalError(None, None, error) from None
    finally:
        driver.execute(f"PRAGMA busy_timeout = {LOCK_TIMEOUT_SECONDS * 1000}")
    connection.begin()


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


def _sqlite_engine(path: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(path, LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False)
        if connection.execute("PRAGMA page_count").fetchone() == (0,):
            # Set after anything else, even after WAL, this silently stays off.
            connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA fullfsync = ON")
        # Most pages change in every commit, and a checkpoint copies each only once.
        connection.execute("PRAGMA wal_autocheckpoint = 6000")
        connection.execute("PRAGMA journal_size_limit = 33554432")
        return connection

    return create_engine(f"sqlite:///{path.name}", creator=connect, hide_parameters=True, **POOL)


def _postgresql_engine(url: str) -> Engine:
    import psycopg

    try:
        given = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        # libpq's own message may quote the password.
        raise SettingsError(
            "PostgreSQL's client cannot read it.",
            "Check the host, the port and the parameters.",
            field="BRIDGE_DATABASE_URL",
        ) from None
    options: dict[str, Any] = {
        "application_name": "dataplex-bridge",
        "client_encoding": "UTF8",
        "connect_timeout": LOCK_TIMEOUT_SECONDS,
        # After a failover the old server never answers, and never closes the connection either.
        "tcp_user_timeout": 10_000,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        **given,
    }

    def connect() -> psycopg.Connection[Any]:
        connection = psycopg.connect(**options)
        connection.execute(
            f"SET lock_timeout = '{LOCK_TIMEOUT_SECONDS}s';"
            f"SET idle_in_transaction_session_timeout = '{STALLED_SECONDS}s';"
            # Stricter values than `on` are the administrator's choice, and stay.
            "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
        )
        connection.commit()
        return connection

    return create_engine(
        "postgresql+psycopg://",
        creator=connect,
        hide_parameters=True,
        pool_pre_ping=True,
        isolation_level="READ COMMITTED",
        **POOL,
    )
