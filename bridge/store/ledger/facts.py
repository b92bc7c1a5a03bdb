"""The latest word on each dataset's dashboards, tests and row counts, and each job's on its owners and tags."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, bindparam, delete, exists, func, select

from bridge.store.database import Database
from bridge.store.ledger.drawings import seconds
from bridge.store.ledger.keys import dataset_id, digest, job_id
from bridge.store.ledger.rows import Query, in_chunks, name_of, rows_with_ids, upsert
from bridge.store.ledger.schema import datasets, facts
from bridge.translate.lineage import ContextKind, DatasetFact

_IF_LATER = "CASE WHEN excluded.at >= ledger_facts.at THEN {new} ELSE {old} END"
_MERGE = tuple((name, _IF_LATER) for name in ("job_id", "at", "value"))
# As an expression, so that no planner takes the index of kinds, and reads those of every dataset.
_KIND = facts.c.kind.concat("")
# A job that names a dataset's owners or tags takes nothing from what other jobs have said.
_KEPT_BY_JOB = (ContextKind.OWNERS, ContextKind.TAGS)
_FAILED_TESTS = select(facts.c.dataset_id).where(
    _KIND.in_([ContextKind.TEST.value]), facts.c.value.contains('"passed":false')
)
_DELETE = delete(facts).where(*(column == bindparam(f"its_{column.name}") for column in facts.c[:4]))

# For a query of `datasets`.
HAS_DASHBOARD = exists().where(
    facts.c.dataset_id == datasets.c.id, _KIND.in_([ContextKind.EXPOSURES.value]), facts.c.value != "[]"
)


class FactRow(NamedTuple):
    """The columns of `ledger_facts`."""

    dataset_id: int
    kind: str
    subject: int
    job_id: int
    at: float
    value: str


class StoredFact(NamedTuple):
    kind: ContextKind
    at: float
    value: Any


def rows_of(said: Iterable[tuple[int, DatasetFact]], now: float) -> list[FactRow]:
    """From facts, each with the id of the job that gave it. Of two on one subject, the later stays."""
    rows = (
        FactRow(dataset_id(fact.fqn), fact.kind.value, _subject(fact, job), job, seconds(fact.time, now), fact.value)
        for job, fact in said
    )
    in_time = sorted(rows, key=lambda row: (row.at, row.value))
    return sorted({(row.dataset_id, row.kind, row.subject): row for row in in_time}.values())


def save(database: Database, connection: Connection, rows: Iterable[FactRow]) -> None:
    rows = list(rows)
    upsert(database, connection, facts, rows, _MERGE)
    # Earlier releases keep one row for all jobs. It stands until the job that wrote it speaks again.
    shared = [
        {"its_dataset_id": dataset, "its_kind": kind, "its_id": subject ^ job, "its_job_id": job}
        for dataset, kind, subject, job, *_ in rows
        if kind in _KEPT_BY_JOB
    ]
    if shared:
        connection.execute(_DELETE, shared)


def _subject(fact: DatasetFact, job: int) -> int:
    return digest(fact.subject) ^ job if fact.kind in _KEPT_BY_JOB else digest(fact.subject)


def forget_jobs(connection: Connection, theirs: Iterable[tuple[str, str, str]]) -> None:
    """What these jobs said, each given by its destination, namespace and name. A test's job has no other row."""
    for some in in_chunks(job_id(*job) for job in theirs):
        connection.execute(delete(facts).where(facts.c.job_id.in_(some)))


def of_datasets(
    connection: Connection, dataset_ids: Collection[int], kinds: Collection[ContextKind] = tuple(ContextKind)
) -> dict[int, list[StoredFact]]:
    found = defaultdict(list)
    for dataset, kind, at, value in rows_with_ids(connection, _of_kinds(tuple(kinds)), facts.c.dataset_id, dataset_ids):
        found[dataset].append(StoredFact(ContextKind(kind), at, orjson.loads(value)))
    return found


@lru_cache(maxsize=64)
def _of_kinds(kinds: tuple[ContextKind, ...]) -> Query:
    return select(*facts.c["dataset_id", "kind", "at", "value"]).where(_KIND.in_([kind.value for kind in kinds]))


def with_failed_tests(connection: Connection, dataset_ids: Collection[int]) -> set[int]:
    """Few have any, so the results of the others are never sent or parsed."""
    return {dataset for (dataset,) in rows_with_ids(connection, _FAILED_TESTS, facts.c.dataset_id, dataset_ids)}


def lists_like(
    connection: Connection, kind: ContextKind, key: str, subject: str | None = None
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Each dataset of the ledger whose tags or dashboards may have this text in them, with those."""
    query = select(name_of(facts.c.dataset_id), facts.c.value).where(facts.c.kind == kind.value, facts.c.value != "[]")
    if subject is not None:
        query = query.where(facts.c.id == digest(subject))
    # The databases agree on letter case only in ASCII, and JSON writes some characters as escapes.
    if key.isascii() and key.replace("_", "").replace("-", "").isalnum():
        query = query.where(func.lower(facts.c.value).contains(key.lower(), autoescape=True))
    return ((fqn, orjson.loads(value)) for fqn, value in connection.execute(query) if fqn)
