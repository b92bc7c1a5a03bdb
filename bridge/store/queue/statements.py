"""The child statements of a dbt node. They are stored as events of other jobs, and mostly skipped."""

from collections.abc import Iterator

from sqlalchemy import select

from bridge.store.database import Database
from bridge.store.queue.arrivals import job_key, restored
from bridge.store.queue.runs import DueRun
from bridge.store.schema import events
from bridge.translate.job_sql import MAX_STATEMENTS, ChildStatement, child_statement, statement_name

# They come between the node's START and its end, but a sender that retries may change the order.
SLACK_SECONDS = 600
_NUMBERS_PER_QUERY = 32
# Several runs of one node may lie in that time.
_ROWS_PER_QUERY = 2_000


def statements_of(database: Database, run: DueRun) -> Iterator[ChildStatement]:
    in_time = events.c.received_at.between(run.first_received_at - SLACK_SECONDS, run.last_received_at + SLACK_SECONDS)
    query = select(*events.c["kind", "payload", "job_namespace", "job_name", "run_id"]).where(
        in_time, events.c.event_type == "COMPLETE", events.c.job_namespace == run.job_namespace
    )
    for first in range(1, MAX_STATEMENTS, _NUMBERS_PER_QUERY):
        keys = [job_key(statement_name(run.job_name, number)) for number in range(first, first + _NUMBERS_PER_QUERY)]
        with database.read() as connection:
            rows = connection.execute(query.where(events.c.job_key.in_(keys)).limit(_ROWS_PER_QUERY + 1)).all()
        # Some of a script would mislead.
        if not rows or len(rows) > _ROWS_PER_QUERY:
            return
        for row in rows:
            statement = child_statement(restored(*row))
            if statement and statement.parent == (run.job_namespace, run.job_name, run.run_id):
                yield statement
