"""Takes out the writes of runs that are no longer remembered, and versions that no run has. Periods stay."""

from sqlalchemy import Connection, bindparam, delete, select, tuple_, update

from bridge.plan.writes import DAY, MEMORY_SECONDS
from bridge.store.database import Database
from bridge.store.ledger.keys import column_range
from bridge.store.ledger.periods import forget_writes
from bridge.store.ledger.rows import lock
from bridge.store.ledger.schema import (
    VersionState,
    output_of,
    periods,
    statements,
    version_columns,
    version_tables,
    versions,
    writes,
)
from bridge.store.ledger.timeline import LedgerWrite, Review, VersionPeriod, review

OUTPUTS_PER_STEP = 50
ROWS_PER_STEP = 5000

_REVIEW_LATER = (
    update(writes)
    .where(*(writes.c[name] == bindparam(f"its_{name}") for name in ("output", "at", "run")))
    .values(review_at=bindparam("next"))
)


def sweep(database: Database, now: float) -> bool:
    """One step. Says whether there may be more to do."""
    return any([_sweep_writes(database, now), _sweep_versions(database)])


def _sweep_writes(database: Database, now: float) -> bool:
    reviews, room = [], ROWS_PER_STEP
    with database.read() as connection:
        due = select(writes.c.output).where(writes.c.review_at < now).limit(OUTPUTS_PER_STEP)
        for output in set(connection.scalars(due)):
            if room > 0:
                reviews.append(found := _review(connection, output, now))
                room -= sum(map(len, found))
    if not reviews:
        return False
    with database.write() as connection:
        lock(database, connection, alone=True)
        for found in reviews:
            _apply(connection, found, now)
    return True


def _review(connection: Connection, output: int, now: float) -> Review:
    remembered = select(writes).where(writes.c.output == output, writes.c.review_at.is_not(None))
    its_writes = list(map(LedgerWrite._make, connection.execute(remembered)))
    since = min((write.at for write in its_writes), default=0)
    its_periods = select(*periods.c[VersionPeriod._fields]).where(
        periods.c.output == output, periods.c.until_at >= since, ~periods.c.is_fixed
    )
    # A day's writes at a time, so that an output is read once a day and not once a run.
    return review(its_writes, list(map(VersionPeriod._make, connection.execute(its_periods))), now + DAY)


def _apply(connection: Connection, found: Review, now: float) -> None:
    forgotten = found.forgotten[:ROWS_PER_STEP]
    forget_writes(connection, forgotten)
    for kept, next_review in ((found.kept, None), (found.postponed, now + MEMORY_SECONDS)):
        if kept and len(forgotten) == len(found.forgotten):
            keys = [{"its_output": write.output, "its_at": write.at, "its_run": write.run} for write in kept]
            connection.execute(_REVIEW_LATER, [key | {"next": next_review} for key in keys])
    if texts := {write.sql for write in forgotten if write.sql}:
        job = connection.scalar(select(versions.c.job_id).where(versions.c.id == forgotten[0].version))
        outputs = select(output_of(versions)).where(versions.c.job_id == job)
        uses = select(writes.c.run).where(writes.c.output.in_(outputs), writes.c.sql == statements.c.id)
        connection.execute(
            delete(statements).where(statements.c.job_id == job, statements.c.id.in_(texts), ~uses.exists())
        )


def _sweep_versions(database: Database) -> bool:
    unused = select(*versions.c["id", "job_id", "target_id"]).where(versions.c.state == VersionState.UNUSED.value)
    with database.read() as connection:
        if not connection.execute(unused.limit(1)).first():
            return False
    room = ROWS_PER_STEP
    with database.write() as connection:
        lock(database, connection, alone=True)
        for id_, job, target in connection.execute(unused.limit(OUTPUTS_PER_STEP)).all():
            for table, of_target in (
                (version_tables, version_tables.c.target_id == target),
                (version_columns, version_columns.c.target_key.between(*column_range(target))),
            ):
                some = select(table).where(table.c.job_id == job, of_target, table.c.version == id_).limit(room)
                room -= connection.execute(delete(table).where(tuple_(*table.c).in_(some.correlate(None)))).rowcount
            if not room:
                break
            connection.execute(delete(versions).where(versions.c.id == id_))
    return True
