"""The list of datasets with their verdicts, one dataset, and the jobs behind one link."""

import base64
from dataclasses import replace
from datetime import datetime
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict, Field

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.events.times import moment
from bridge.graph.impact import latest_first
from bridge.graph.questions import Job, Run, Word, job_of, run_of
from bridge.graph.roots import Roots
from bridge.plan.writes import DAY
from bridge.store.database import Database
from bridge.store.ledger import datasets as ledger_datasets
from bridge.store.ledger.datasets import DatasetFilter, DatasetRow, by_id, jobs_by_id, users
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import LedgerLink, Node, Period, columns_of, jobs_behind, links_into
from bridge.store.ledger.names import UnknownDataset, find, resolve
from bridge.store.ledger.rows import read_by_key
from bridge.store.queue.filters import Words
from bridge.translate.rules import Rules

JOBS_ONLY = "The bridge sees jobs, not people's queries or dashboards: a dead end may still have readers."
# Of the jobs that read or write one dataset, or draw one link.
MAX_JOBS = 1000
MAX_JOBS_IN_FULL = 20
MAX_SEARCH_WORDS = 20


class Verdict(Word):
    DEAD_END = "dead_end"
    HOT = "hot"
    NORMAL = "normal"


class Order(Word):
    NAME = "name"
    DOWNSTREAM = "downstream"


class VerdictThresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    window_days: int = Field(
        30, ge=1, le=36_500, description="A dataset that no job has read for so long is a dead end"
    )
    hot_at: int = Field(5, ge=1, le=10**9, description="A dataset that so many others are built from directly is hot")


class DatasetQuery(VerdictThresholds):
    search: Words | None = Field(None, description="Words that the name has to contain")
    system: Words | None = Field(None, description="Such as bigquery, gcs or postgresql")
    project: Words | None = Field(None, description="The first part of the name: a project, a host or a bucket")
    verdict: Verdict | None = None
    sort: Order = Order.NAME
    limit: int = Field(50, ge=1, le=1000)
    cursor: Words | None = Field(None, description="`next_cursor` of the page before")


class OneDatasetQuery(VerdictThresholds):
    name: Words


class LinkQuery(BaseModel, extra="forbid"):
    source: Words
    target: Words


class Dataset(BaseModel):
    name: str
    system: str
    project: str
    upstream: int = Field(description="How many datasets it is built from directly")
    downstream: int = Field(description="How many datasets are built from it directly")
    last_written: datetime | None
    last_read: datetime | None
    verdict: Verdict


class DatasetPage(BaseModel):
    datasets: list[Dataset]
    next_cursor: str | None
    note: str = JOBS_ONLY


class DatasetDetail(Dataset):
    columns: list[str] = Field(description="Those that have links")
    written_by: list[Job]
    read_by: list[Job]


class LinkJob(Job):
    first_seen: datetime
    last_seen: datetime
    sql: str | None
    source_code_url: str | None
    runs: list[Run]


class ColumnPair(BaseModel):
    source_column: str
    target_column: str
    exact_copy: bool


class LinkDetail(BaseModel):
    source: str
    target: str
    job_count: int
    jobs: list[LinkJob] = Field(description=f"The {MAX_JOBS_IN_FULL} that drew it last")
    columns: list[ColumnPair]


def verdict(row: DatasetRow, thresholds: VerdictThresholds, now: float) -> Verdict:
    if row.read_at is None or row.read_at < now - thresholds.window_days * DAY:
        return Verdict.DEAD_END
    return Verdict.HOT if row.downstream >= thresholds.hot_at else Verdict.NORMAL


def list_datasets(database: Database, query: DatasetQuery, now: float) -> DatasetPage:
    by_count = query.sort is Order.DOWNSTREAM
    after = _position(query.cursor, int if by_count else str) if query.cursor else None
    with database.read() as connection:
        rows = ledger_datasets.page(connection, _filter(query, now), query.limit + 1, after, most_read_first=by_count)
    shown, cursor = rows[: query.limit], None
    if len(rows) > query.limit:
        position = [shown[-1].downstream if by_count else shown[-1].sort_name, shown[-1].id]
        cursor = base64.urlsafe_b64encode(orjson.dumps(position)).decode()
    return DatasetPage(datasets=[_dataset(row, query, now) for row in shown], next_cursor=cursor)


def filter_choices(database: Database) -> dict[str, list[str]]:
    with database.read() as connection:
        return {
            "system": ledger_datasets.distinct(connection, "system", 50),
            "project": ledger_datasets.distinct(connection, "project", 50),
        }


def suggestions(database: Database, rules: Rules, name: str, *, near_misses: bool = True) -> list[str]:
    """The datasets that a name may stand for."""
    with database.read() as connection:
        try:
            fqn = (resolve if near_misses else find)(connection, name[:10_000], rules)
        except UnknownDataset as miss:
            return miss.suggestions
    return [fqn] if fqn else []


def name_of(database: Database, id_: int) -> str:
    with database.read() as connection:
        if row := by_id(connection, [id_]).get(id_):
            return row.fqn
    raise NoSuchThing("The ledger has no such dataset.", "It may have been retracted or erased.", field="name")


def show_dataset(database: Database, rules: Rules, query: OneDatasetQuery, now: float) -> DatasetDetail:
    with read_by_key(database) as connection:
        id_ = dataset_id(Roots(connection, rules, "name").dataset(query.name))
        row = by_id(connection, [id_]).get(id_)
        if row is None:
            raise NoSuchThing("The dataset has just been erased.", field="name")

        def jobs(*, writes: bool) -> list[Job]:
            ids = [job for _, job in users(connection, [id_], Period(), writes=writes, limit=MAX_JOBS)]
            return latest_first(map(job_of, jobs_by_id(connection, ids).values()))

        return DatasetDetail(
            **dict(_dataset(row, query, now)),
            columns=sorted(columns_of(connection, [id_], Period())[id_]),
            written_by=jobs(writes=True),
            read_by=jobs(writes=False),
        )


def show_link(database: Database, rules: Rules, query: LinkQuery) -> LinkDetail:
    with read_by_key(database) as connection:
        source = Node(Roots(connection, rules, "source").dataset(query.source))
        target = Node(Roots(connection, rules, "target").dataset(query.target))
        job_links = jobs_behind(connection, [LedgerLink(source, target, 0, 0)], Period())[source, target]
        if not job_links:
            raise NoSuchThing(f"No job has drawn a link from {source} straight to {target}.", field="target")
        latest = {job_link.job_id: job_link for job_link in job_links[:MAX_JOBS_IN_FULL]}
        rows = jobs_by_id(connection, latest, with_sql=True, all_runs=True)
        columns = [edge for edge, _ in links_into(connection, [dataset_id(target.fqn)], Period(), columns=True)]
    jobs = [
        LinkJob(
            **dict(job_of(row)),
            first_seen=moment(job_link.first_at),
            last_seen=moment(job_link.last_at),
            sql=row.sql,
            source_code_url=row.source_code_url,
            runs=[run_of(run) for run in row.runs],
        )
        for job, job_link in latest.items()
        if (row := rows.get(job))
    ]
    pairs = [
        ColumnPair(source_column=edge.source.field, target_column=edge.target.field, exact_copy=edge.exact_copy)
        for edge in sorted(columns)
        if edge.source.fqn == source.fqn
    ]
    return LinkDetail(source=source.fqn, target=target.fqn, job_count=len(job_links), jobs=jobs, columns=pairs)


def _dataset(row: DatasetRow, thresholds: VerdictThresholds, now: float) -> Dataset:
    return Dataset(
        name=row.fqn,
        system=row.system,
        project=row.project,
        upstream=row.upstream,
        downstream=row.downstream,
        last_written=moment(row.written_at),
        last_read=moment(row.read_at),
        verdict=verdict(row, thresholds, now),
    )


def _filter(query: DatasetQuery, now: float) -> DatasetFilter:
    words = tuple((query.search or "").replace("*", " ").split())
    if len(words) > MAX_SEARCH_WORDS:
        raise InvalidRequest(f"give {MAX_SEARCH_WORDS} words at most.", field="search")
    wanted, since = DatasetFilter(words, query.system, query.project), now - query.window_days * DAY
    return {
        None: wanted,
        Verdict.DEAD_END: replace(wanted, unread_since=since),
        Verdict.HOT: replace(wanted, read_since=since, least_downstream=query.hot_at),
        Verdict.NORMAL: replace(wanted, read_since=since, most_downstream=query.hot_at - 1),
    }[query.verdict]


def _position(cursor: str, kind: type) -> tuple[Any, int]:
    try:
        first, id_ = orjson.loads(base64.urlsafe_b64decode(cursor))
        fits = "\0" not in first if isinstance(first, str) else 0 <= first < 2**31
        if fits and type(first) is kind and type(id_) is int and -(2**63) <= id_ < 2**63:
            return first, id_
    except (ValueError, TypeError):
        pass
    raise InvalidRequest("send `next_cursor` of the page before as it came, with the same sort.", field="cursor")
