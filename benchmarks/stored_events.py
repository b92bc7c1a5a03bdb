"""Fills a database with a week of events, far faster than the receiver could."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from sqlalchemy import Connection, Table

from bridge.events.envelope import accept
from bridge.events.scrub.scrubber import ScrubPolicy
from bridge.store.counts import tallies
from bridge.store.counts.tallies import Total
from bridge.store.database import Database
from bridge.store.limits import LONG_STATEMENT_SECONDS
from bridge.store.queue import arrivals
from bridge.store.schema import LIVE_LANE, events, runs
from tests.support.events import captured

DESTINATION = "shop/us"
JOBS = 2_000
# Within the shortest retention, so that no sweep takes any away.
SPAN_SECONDS = 6 * 86_400
# Of every hundred runs.
STATES = ["delivered"] * 82 + ["pending"] * 10 + ["skipped"] * 5 + ["failed"] * 3
REASONS = {"failed": "INVALID_ARGUMENT from CreateLineageEvent: refused", "skipped": "a dbt test"}

Row = dict[str, object]


def fill(database: Database, size: int) -> None:
    """Each run has the two payloads of one captured dbt model, under a job and a run id of its own."""
    now = time.time()
    with database.write(LONG_STATEMENT_SECONDS) as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql(
                "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL statement_timeout = 0"
            )
        _load(connection, events, _events(size, now))
        _load(connection, runs, (_run(event, now) for event in _events(size, now) if event["event_type"] == "START"))
        states = Counter(STATES[number // 2 % len(STATES)] for number in range(size))
        counts = Counter({(state, DESTINATION): number for state, number in states.items()})
        tallies.add(database, connection, counts + Counter({(Total.RECEIVED, "dbt"): size}), now)
    if not database.is_sqlite:
        # As autovacuum would have done during that week.
        with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


def _events(size: int, now: float) -> Iterator[Row]:
    model = [event for event in captured("dbt") if event["job"]["name"].endswith("stg_orders.build.run")]
    accepted = (arrivals.accepted(accept(e, ScrubPolicy()), DESTINATION, "dbt", None, None, now) for e in model)
    start, end = ({name: arrival[name] for name in arrivals.EVENT_COLUMNS} for arrival in accepted)
    for number in range(size):
        run, at = number // 2, now - 60 - SPAN_SECONDS * (1 - number / size)
        job, state = f"analytics.model_{run % JOBS}", STATES[run % len(STATES)]
        yield {
            **(end if number % 2 else start),
            "state": state,
            "received_at": at,
            "changed_at": at,
            "digest": hashlib.sha256(b"%d" % number).digest()[:16],
            "run_key": arrivals.run_key(DESTINATION, "dbt-prod", job, str(run)),
            "job_key": arrivals.job_key(job),
            "job_namespace": "dbt-prod",
            "job_name": job,
            "run_id": str(run),
            "cause": REASONS[state].partition(":")[0] if state == "failed" else None,
            "reason": REASONS.get(state),
        }


def _run(event: Row, now: float) -> Row:
    return {
        **{name: event[name] for name in ("destination", "job_namespace", "job_name", "run_id", "producer")},
        "key": event["run_key"],
        # Not due, so that the backlog stays as large while it is measured.
        "due_at": now + 86_400 if event["state"] == "pending" else None,
        "lane": LIVE_LANE,
        "taken": 0,
        "first_received_at": event["received_at"],
        "last_received_at": event["received_at"],
        "replays": 0,
    }


def _load(connection: Connection, table: Table, rows: Iterable[Row]) -> None:
    for index in table.indexes:
        index.drop(connection)
    rows = iter(rows)
    first = next(rows)
    names, values = ", ".join(f'"{name}"' for name in first), (tuple(row.values()) for row in chain([first], rows))
    cursor = connection.connection.cursor()
    if connection.dialect.name == "sqlite":
        cursor.executemany(f"INSERT INTO {table.name} ({names}) VALUES ({', '.join('?' * len(first))})", values)
    else:
        with cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
            for row in values:
                copy.write_row(row)
    for index in table.indexes:
        index.create(connection)
