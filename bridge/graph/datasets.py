"""The list of datasets with their verdicts, and one dataset."""

import base64
from dataclasses import replace
from datetime import datetime
from typing import Any

import orjson
from pydantic import BaseModel, ConfigDict, Field

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.events.times import moment
from bridge.graph.columns import known_columns
from bridge.graph.context import Context, Dashboard, FailingTest, context_of, dashboard_named, failing_tests
from bridge.graph.lag import LedgerAnswer
from bridge.graph.questions import MAX_DEPTH, MAX_RESULTS, Choice, Job, job_of, latest_first, search_words
from bridge.graph.roots import Roots
from bridge.graph.walk import walk
from bridge.plan.writes import DAY
from bridge.store.database import Database
from bridge.store.ledger import datasets as ledger_datasets
from bridge.store.ledger.datasets import DatasetFilter, DatasetRow, Degrees, OtherReads, by_id, degrees
from bridge.store.ledger.job_rows import jobs_by_id, jobs_using
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import CURRENT, Node, Period
from bridge.store.ledger.names import UnknownDataset, find, resolve
from bridge.store.ledger.rhythms import Rhythm, rhythms_of
from bridge.store.queue.filters import Moment, Words
from bridge.translate.rules import Rules

JOBS_ONLY = "The bridge sees jobs and dbt's dashboards, not people's queries: a dead end may still have readers."
# Of the jobs that read or write one dataset.
MAX_JOBS = 1000


class Verdict(Choice):
    DEAD_END = "dead_end"
    HOT = "hot"
    NORMAL = "normal"


class Order(Choice):
    NAME = "name"
    DOWNSTREAM = "downstream"


class VerdictThresholds(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    window_days: int = Field(
        30,
        ge=1,
        le=36_500,
        description="A dataset that nothing has read for so long is a dead end",
    )
    hot_at: int = Field(5, ge=1, le=10**9, description="A dataset that so many others are built from directly is hot")


class DatasetQuery(VerdictThresholds):
    search: Words | None = Field(None, description="Words that the name has to contain")
    system: Words | None = Field(None, description="Such as bigquery, gcs or postgresql")
    project: Words | None = Field(None, description="The first part of the name: a project, a host or a bucket")
    verdict: Verdict | None = None
    overdue: bool = Field(False, description="If true, only those that are late by the rhythm of their writes")
    sort: Order = Order.NAME
    limit: int = Field(50, ge=1, le=1000)
    cursor: Words | None = Field(None, description="`next_cursor` of the page before")


class OneDatasetQuery(VerdictThresholds):
    name: Words
    at: Moment | None = Field(None, description="Give the jobs and columns of this time")


class Dataset(BaseModel):
    name: str
    system: str
    project: str
    upstream: int = Field(description="How many datasets it is built from directly")
    downstream: int = Field(description="How many datasets are built from it directly")
    last_written: datetime | None
    last_read: datetime | None = Field(description="By a job, also by one that is failing")
    read_by_dashboard: bool
    verdict: Verdict
    overdue: bool
    overdue_at: datetime | None = Field(description="When it became or becomes overdue. Null if it has no rhythm yet")
    usual_gap_seconds: float | None = Field(description="The median time between its recent writes")


class DatasetPage(LedgerAnswer):
    datasets: list[Dataset]
    next_cursor: str | None
    note: str = JOBS_ONLY


class DatasetDetail(LedgerAnswer, Context, Dataset):
    columns: list[str] = Field(description="Those that a schema, a link, a use or a tag names")
    written_by: list[Job]
    read_by: list[Job]
    past_readers: list[Job] = Field(description="Jobs that no longer read it")
    failing_tests_upstream: list[FailingTest] = Field(description="Of the datasets that it comes from")


def verdict(read_at: float | None, downstream: int, thresholds: VerdictThresholds, now: float) -> Verdict:
    if read_at is None or read_at < now - thresholds.window_days * DAY:
        return Verdict.DEAD_END
    return Verdict.HOT if downstream >= thresholds.hot_at else Verdict.NORMAL


def list_datasets(database: Database, query: DatasetQuery, now: float) -> DatasetPage:
    by_count = query.sort is Order.DOWNSTREAM
    after = _position(query.cursor, int if by_count else str) if query.cursor else None
    read_page = ledger_datasets.most_read if by_count else ledger_datasets.page
    with database.read() as connection:
        rows = read_page(connection, _filter(query, now), query.limit + 1, after)
        ids = [row.id for row in rows[: query.limit]]
        rhythms = rhythms_of(connection, ids)
        reads = ledger_datasets.other_reads(connection, ids)
        counts = degrees(connection, ids)
    # One that was erased between the queries has no counts.
    shown = [row for row in rows if row.id in counts]
    cursor = None
    if shown and len(rows) > query.limit:
        last = shown[-1]
        position = [counts[last.id].downstream if by_count else last.sort_name, last.id]
        cursor = base64.urlsafe_b64encode(orjson.dumps(position)).decode()
    listed = [_dataset(row, counts[row.id], reads[row.id], rhythms.get(row.id), query, now) for row in shown]
    return DatasetPage(datasets=listed, next_cursor=cursor)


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


def find_dashboard(database: Database, name: str) -> Dashboard | None:
    with database.read() as connection:
        found = dashboard_named(connection, name)
    return found[0] if found else None


def name_of(database: Database, id_: int) -> str:
    with database.read() as connection:
        if row := by_id(connection, [id_]).get(id_):
            return row.fqn
    raise NoSuchThing("The ledger has no such dataset.", "It may have been retracted or erased.", field="name")


def show_dataset(
    database: Database, rules: Rules, query: OneDatasetQuery, now: float, *, look_upstream: bool = True
) -> DatasetDetail:
    """Without `look_upstream`, for a caller that has the dataset's origins anyway, no failing test is looked for."""
    period = Period(at=query.at.timestamp()) if query.at else CURRENT
    with database.read(by_key=True) as connection:
        id_ = dataset_id(Roots(connection, rules, "name").dataset(query.name))
        row = by_id(connection, [id_]).get(id_)
        reads = ledger_datasets.other_reads(connection, [id_]).get(id_)
        counts = degrees(connection, [id_], period).get(id_)
        if row is None or reads is None or counts is None:
            raise NoSuchThing("The dataset has just been erased.", field="name")

        def using(period: Period, *, writes: bool) -> set[int]:
            return {job for _, job in jobs_using(connection, [id_], period, writes=writes, limit=MAX_JOBS)}

        def jobs(ids: set[int]) -> list[Job]:
            return latest_first(map(job_of, jobs_by_id(connection, ids).values()))

        readers = using(period, writes=False)
        if not query.at:
            readers |= ledger_datasets.failing_readers(connection, id_, MAX_JOBS - len(readers))
        # Of more readers than are listed, those left over are not known to be past.
        past_readers = using(Period(until=period.at), writes=False) - readers if len(readers) < MAX_JOBS else set()
        starts = [Node(row.fqn)] if look_upstream else []
        sources = walk(connection, starts, upstream=True, depth=MAX_DEPTH, limit=MAX_RESULTS, period=period).distances
        return DatasetDetail(
            **dict(_dataset(row, counts, reads, rhythms_of(connection, [id_]).get(id_), query, now)),
            **dict(context_of(connection, row.fqn)),
            columns=sorted(known_columns(connection, [row.fqn], period)[row.fqn]),
            written_by=jobs(using(period, writes=True)),
            read_by=jobs(readers),
            past_readers=jobs(past_readers),
            failing_tests_upstream=failing_tests(connection, {node.fqn: far for node, far in sources.items() if far}),
        )


def _dataset(
    row: DatasetRow,
    counts: Degrees,
    reads: OtherReads,
    rhythm: Rhythm | None,
    thresholds: VerdictThresholds,
    now: float,
) -> Dataset:
    read_at = max(filter(None, (row.read_at, reads.failed_at)), default=None)
    return Dataset(
        name=row.fqn,
        system=row.system,
        project=row.project,
        upstream=counts.upstream,
        downstream=counts.downstream,
        last_written=moment(row.written_at),
        last_read=moment(read_at),
        read_by_dashboard=reads.by_dashboard,
        verdict=verdict(now if reads.by_dashboard else read_at, counts.downstream, thresholds, now),
        overdue=rhythm is not None and rhythm.overdue_at < now,
        overdue_at=moment(rhythm.overdue_at) if rhythm else None,
        usual_gap_seconds=rhythm.usual_gap if rhythm else None,
    )


def _filter(query: DatasetQuery, now: float) -> DatasetFilter:
    words = search_words(query.search)
    wanted = DatasetFilter(words, query.system, query.project, overdue_at=now if query.overdue else None)
    since = now - query.window_days * DAY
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
