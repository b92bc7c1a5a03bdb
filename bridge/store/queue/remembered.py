"""What runs remember of their events and writes, and how verify, retract and erase read and change that."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, case, exists, func, select, update

from bridge.plan.memory import Progress, RunMemory, RunWrite
from bridge.store.database import Database
from bridge.store.packing import pack, unpack
from bridge.store.queue.arrivals import job_key
from bridge.store.schema import REPLAY_LANE, EventState, events, runs
from bridge.translate import ids
from bridge.translate.filters import SkipCode
from bridge.translate.fold import FoldedRun

PAGE = 200
# Events that the first release skipped have no code. These are the texts that it stored, whatever today's say.
IS_DBT_NOISE = case(
    (events.c.cause.is_(None), events.c.reason.in_(["one SQL statement of a dbt node", "a dbt test"])),
    else_=events.c.cause.in_([SkipCode.DBT_STATEMENT, SkipCode.DBT_TEST]),
)


class RunScope(NamedTuple):
    destination: str | None = None
    job_namespace: str | None = None
    job_name: str | None = None
    # Runs that have had an event since then.
    since: float | None = None


class RememberedRun(NamedTuple):
    key: bytes
    destination: str
    job_namespace: str
    job_name: str
    run_id: str
    key_name: str | None
    packed_memory: bytes | None
    packed_fold: bytes | None
    # Every stored event of it was skipped as a dbt statement or test, and it has some.
    is_dbt_noise: bool
    # Without any, it cannot be replayed.
    has_events: bool

    @property
    def name(self) -> str:
        return ids.run_name(self.job_namespace, self.job_name, self.run_id)

    @property
    def process_id(self) -> str:
        return ids.process_id(self.job_namespace, self.job_name)

    def memory(self) -> RunMemory:
        return memory_of(self.packed_memory)

    def folded(self) -> FoldedRun | None:
        return fold_of(self.packed_fold) if self.packed_fold else None


def memory_of(packed: bytes | None) -> RunMemory:
    return RunMemory.from_json(unpack(packed)) if packed else RunMemory()


def fold_of(packed: bytes | None) -> FoldedRun:
    return FoldedRun.from_json(unpack(packed)) if packed else FoldedRun()


def page(connection: Connection, scope: RunScope, after: bytes, limit: int = PAGE) -> list[RememberedRun]:
    """In the order of their keys, which is also the order in which to lock them."""
    return _find(connection, *_conditions(scope), runs.c.key > after, limit=limit)


def each(database: Database, scope: RunScope) -> Iterator[RememberedRun]:
    after = b""
    while True:
        with database.read() as connection:
            found = page(connection, scope, after)
        if not found:
            return
        yield from found
        after = found[-1].key


def count(connection: Connection, scope: RunScope) -> int:
    return connection.execute(select(func.count()).select_from(runs).where(*_conditions(scope))).scalar_one()


def by_keys(connection: Connection, keys: Collection[bytes]) -> list[RememberedRun]:
    return _find(connection, runs.c.key.in_(keys), limit=None)


def hold(connection: Connection, run: RememberedRun) -> bool:
    """Locks the run, unless delivery has it just now or has changed it since it was read."""
    query = select(runs.c.taken, runs.c.memory, runs.c.folded).where(runs.c.key == run.key).with_for_update()
    row = connection.execute(query).first()
    return row is not None and tuple(row) == (0, run.packed_memory, run.packed_fold)


def amend(connection: Connection, run: RememberedRun, memory: RunMemory, operation_id: int | None, now: float) -> None:
    """Replaces the memory of a run that is held. What it plans is written behind live traffic."""
    values: dict[str, object] = {"memory": pack(memory.to_json())}
    if memory.has_planned_writes:
        is_waiting = runs.c.tried_at.is_not(None) | (runs.c.due_at <= now)
        values |= {
            "amended_by": operation_id or runs.c.amended_by,
            "due_at": case((is_waiting, func.coalesce(runs.c.due_at, now)), else_=now),
            "lane": case((is_waiting, runs.c.lane), else_=REPLAY_LANE),
        }
    connection.execute(update(runs).where(runs.c.key == run.key).values(values))


def write_again(database: Database, keys: Collection[bytes], now: float) -> set[bytes]:
    """Has these runs' final states sent once more. Gives those that delivery has just now, to try later."""
    busy = set()
    with database.write() as connection:
        for run in by_keys(connection, keys):
            memory = run.memory()
            if not hold(connection, run):
                busy.add(run.key)
            elif memory.run and memory.run.progress is Progress.WRITTEN and memory.run.run.end_time:
                memory.run = RunWrite(memory.run.run, ids.new_request_id())
                amend(connection, run, memory, None, now)
    return busy


def _conditions(scope: RunScope) -> list[ColumnElement[bool]]:
    given = {name: getattr(scope, name) for name in ("destination", "job_namespace", "job_name")}
    conditions = [runs.c[name] == value for name, value in given.items() if value is not None]
    if scope.job_name is not None:
        prefix = job_key(scope.job_name)
        conditions.append(runs.c.key.between(prefix, prefix + b"\xff" * 32))
    if scope.since is not None:
        conditions.append(runs.c.last_received_at >= scope.since)
    return conditions


def _find(connection: Connection, *where: ColumnElement[bool], limit: int | None) -> list[RememberedRun]:
    theirs = events.c.run_key == runs.c.key
    noise = (events.c.state.concat("") == EventState.SKIPPED) & IS_DBT_NOISE
    is_dbt_noise = exists().where(theirs) & ~exists().where(theirs, ~noise)
    names = ("key", "destination", "job_namespace", "job_name", "run_id", "key_name", "memory", "folded")
    query = (
        select(*(runs.c[name] for name in names), is_dbt_noise, exists().where(theirs))
        .where(*where)
        .order_by(runs.c.key)
        .limit(limit)
    )
    return [RememberedRun._make(row) for row in connection.execute(query)]
