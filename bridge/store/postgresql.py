"""Connections to PostgreSQL, on which every wait ends."""

import time
from typing import Any

import psycopg
from sqlalchemy import Engine, create_engine, event

from bridge.settings import SettingsError
from bridge.store.limits import LOCK_TIMEOUT_SECONDS, PING_SECONDS, STALLED_SECONDS, STATEMENT_SECONDS


class LimitedConnection(psycopg.Connection[Any]):
    """Closes itself when an answer is overdue.

    TCP's own timers cannot do that: a proxy whose far side has gone still acknowledges all that it is sent.
    """

    # A little over the server's own limit, which ends a slow statement and keeps the connection.
    usual_seconds: float = STATEMENT_SECONDS
    seconds: float = LOCK_TIMEOUT_SECONDS

    def wait(self, gen: Any, *arguments: Any, timeout: float | None = None, **options: Any) -> Any:
        if timeout is not None:
            return super().wait(gen, *arguments, timeout=timeout, **options)  # type: ignore[misc]
        deadline = time.monotonic() + self.seconds
        try:
            return super().wait(gen, *arguments, timeout=self.seconds, **options)  # type: ignore[misc]
        except psycopg.OperationalError as error:
            if error.sqlstate or time.monotonic() < deadline:
                raise
            self.close()
            raise psycopg.OperationalError(f"it gave no answer in {self.seconds:g} s") from None


def postgresql_engine(url: str, **pool: Any) -> Engine:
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
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: _connect(options),
        hide_parameters=True,
        # One idle connection that fails this has all the older ones replaced.
        pool_pre_ping=True,
        isolation_level="READ COMMITTED",
        **pool,
    )

    @event.listens_for(engine, "checkout")
    def expect_statements(driver: LimitedConnection, *_: object) -> None:
        driver.seconds = driver.usual_seconds

    @event.listens_for(engine, "checkin")
    def expect_ping(driver: LimitedConnection | None, *_: object) -> None:
        if driver:
            driver.seconds = PING_SECONDS

    return engine


def _connect(options: dict[str, Any]) -> LimitedConnection:
    connection = LimitedConnection.connect(**options)
    try:
        connection.execute(
            f"SET lock_timeout = '{LOCK_TIMEOUT_SECONDS}s';"
            f"SET idle_in_transaction_session_timeout = '{STALLED_SECONDS}s';"
            # Any other value of these two is the administrator's choice, and stays.
            "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';"
            f"SELECT set_config('statement_timeout', '{STATEMENT_SECONDS}s', false) "
            "WHERE current_setting('statement_timeout') = '0'"
        )
        ((limit,),) = connection.execute("SELECT current_setting('statement_timeout')::interval")
        connection.commit()
    except psycopg.Error:
        connection.close()
        raise
    connection.usual_seconds = limit.total_seconds() + PING_SECONDS
    return connection
