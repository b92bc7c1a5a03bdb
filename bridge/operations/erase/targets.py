"""What a deletion request covers: one dataset, or one job."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection, RowMapping

from bridge.operations.erase.mentions import Mentions
from bridge.operations.retract import withdrawal
from bridge.plan.amendments import LinkDecision, Withdrawal
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import DrawnLink, LedgerJob, LinkFilter
from bridge.store.queue import browse
from bridge.store.queue.arrivals import restored
from bridge.store.queue.browse import Cursor
from bridge.store.queue.filters import EventFilter, Words
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.store.schema import EventState, events
from bridge.translate.ids import link_mark
from bridge.translate.lineage import Link
from bridge.translate.rules import Rules

EVENTS_PER_PAGE = 200
MAX_LEDGER_LINKS = 1_000_000
ENVELOPE = ("job_namespace", "job_name", "run_id")
COLUMNS = [
    events.c[name] for name in ("id", "received_at", "run_key", "state", "key_name", "kind", *ENVELOPE, "payload")
]


class Subject(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    dataset: Words | None = Field(None, description="A FQN, an OpenLineage name or a unique short name")
    job: Words | None = Field(None, description="The job's whole name")
    namespace: Words | None = Field(None, description="The job's whole namespace. Without it, the job in every one")

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if (self.dataset is None) == (self.job is None) or (self.namespace and not self.job):
            raise ValueError("give either dataset, or job and optionally its namespace")
        return self

    def given(self) -> dict[str, object]:
        return self.model_dump(exclude_none=True, include=set(Subject.model_fields))


class FoundEvent(NamedTuple):
    id: int
    run_key: bytes | None


class Target:
    def __init__(self, subject: Subject, rules: Rules, asked_at: float | None = None) -> None:
        """With `asked_at`, it finds no event that was received later."""
        self.dataset = subject.dataset
        self.runs = RunScope(job_namespace=subject.namespace, job_name=subject.job)
        self._links = LinkFilter(subject.job, subject.namespace, dataset=subject.dataset)
        self._mentions = Mentions(subject.dataset, rules) if subject.dataset else None
        until = datetime.fromtimestamp(asked_at + 0.001, UTC) if asked_at else None
        self._events = EventFilter(job=subject.job, namespace=subject.namespace, until=until)

    def next_events(self, connection: Connection, after: Cursor | None) -> browse.RowPage:
        return browse.page(connection, self._events, after, EVENTS_PER_PAGE, oldest_first=True, columns=COLUMNS)

    def among(self, rows: Sequence[RowMapping]) -> list[FoundEvent]:
        return [FoundEvent(row["id"], row["run_key"]) for row in rows if self._covers_event(row)]

    def withdrawal_from(self, run: RememberedRun, marks: Collection[str] | None = None) -> Withdrawal:
        """With `marks`, only those links."""

        def is_meant(link: Link) -> bool:
            return self.dataset in (None, link.source, link.target) and (marks is None or link_mark(link) in marks)

        return withdrawal.planned(run, lambda _, link: LinkDecision.RETRACT if is_meant(link) else LinkDecision.KEEP)

    def covers_run(self, run: RememberedRun, plan: Withdrawal) -> bool:
        if self._mentions is None or plan.links:
            return True
        folded = run.folded()
        return folded is not None and self._mentions.in_fold(folded)

    def ledger_jobs(self, connection: Connection, limit: int) -> list[LedgerJob]:
        return ledger_removal.matching_jobs(connection, self._links, limit)

    def drawn_links(self, connection: Connection) -> list[DrawnLink]:
        return [
            drawn
            for kind in (False, True)
            for drawn in ledger_removal.matching_links(connection, self._links, MAX_LEDGER_LINKS, columns=kind)
        ]

    def count_ledger_links(self, connection: Connection) -> int:
        return sum(ledger_removal.count_links(connection, self._links, columns=kind) for kind in (False, True))

    def _covers_event(self, row: RowMapping) -> bool:
        if self._mentions is None or row["payload"] is None:
            return self._mentions is None
        event = restored(row["kind"], row["payload"], *(row[name] or "" for name in ENVELOPE))
        # dbt's per-statement events name their tables only in SQL. They draw nothing, so one too many costs nothing.
        if row["state"] == EventState.SKIPPED and self._mentions.in_text(event):
            return True
        return self._mentions.in_event(event, row["key_name"])
