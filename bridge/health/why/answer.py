"""Gathers what the stored runs and the ledger say of a name, and gives the one state that stands for it."""

import time
from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import islice

import structlog
from pydantic import BaseModel, Field

from bridge.errors import InvalidRequest
from bridge.events.times import moment
from bridge.graph.datasets import suggestions
from bridge.graph.lag import LedgerAnswer
from bridge.health.status import read_status
from bridge.health.why.findings import RUN_AGAIN, DatasetFinding, DatasetState, Finding, RunReader
from bridge.health.why.links import DatasetLinks, read_links
from bridge.plan.writes import RETENTION_SECONDS
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.ledger import names
from bridge.store.ledger.job_rows import jobs_by_id, jobs_using
from bridge.store.ledger.keys import dataset_id, name_levels
from bridge.store.ledger.links import JobLink, Period
from bridge.store.queue import mentions
from bridge.store.queue.filters import Words
from bridge.store.schema import EventState
from bridge.translate.lineage import Destination
from bridge.translate.pages import page_of

log = structlog.get_logger(__name__)

# For reading the runs that the search has found.
READ_SECONDS = 5
MAX_JOBS = 10
STATES = (EventState.PENDING, EventState.FAILED, EventState.DELIVERED, EventState.SKIPPED)
# The states that ask nothing of an operator, and so give way to what has become of the links since.
SETTLED = (
    DatasetState.DELIVERED,
    DatasetState.LEFT_TO_GOOGLE,
    DatasetState.SKIPPED,
    DatasetState.UNLINKED,
    DatasetState.EXPIRED,
)


class WhyQuery(BaseModel, extra="forbid"):
    name: Words = Field(description="A dataset. It need not be in the ledger")


class Why(LedgerAnswer):
    dataset: str | None = Field(description="Its name in Dataplex. Null if nothing has the name")
    state: DatasetState
    reason: str
    remedy: str | None
    at: datetime | None = Field(None, description="When it entered the state. From the ledger alone: its last run")
    destination: str | None = None
    runs: list[Finding] = Field([], description="Recent runs that name it: the newest of each job in each state")
    suggestions: list[str] = Field([], description="If nothing has the name: similar ones")


def why(database: Database, settings: Settings, query: WhyQuery, now: float) -> Why:
    typed = query.name.strip()
    if not typed:
        raise InvalidRequest("it is empty.", "Give a dataset's name.", "name")
    try:
        with database.read() as connection:
            known = names.find(connection, typed, settings.rules)
            ledger = read_links(connection, known, now) if known else None
        keys, is_complete = _candidates(database, typed, known)
        last_runs = dict.fromkeys(link.run for link in ledger.links if link.run) if ledger else {}
        keys = list(dict.fromkeys([*islice(last_runs, 2 * MAX_JOBS), *keys]))
        is_meant = known.__eq__ if known else names.matcher(typed, settings.rules)
        findings, has_read_all = _findings(database, settings, keys, is_meant, now)
        if len(meant := sorted({finding.dataset for finding in findings})) > 1:
            raise names.AmbiguousDataset(typed, meant[: 2 * names.MAX_SUGGESTIONS])
        if not (known or findings):
            _refuse_a_column(database, typed, settings)
    except names.AmbiguousDataset as error:
        raise InvalidRequest(error.cause, error.remedy, "name") from None
    if ledger:
        answer = _with_the_ledger(ledger, findings, now)
    elif findings:
        answer = _of_finding(findings[0])
    else:
        verdict = _unseen(is_complete and has_read_all)
        return Why(dataset=None, **verdict._asdict(), suggestions=suggestions(database, settings.rules, typed))
    remedy = _where_to_look(answer, settings) if answer.state is DatasetState.DELIVERED else answer.remedy
    if answer.state is DatasetState.EXPIRED and settings.renews and ledger and ledger.has_renewable:
        remedy = (
            f"The bridge renews its current links once they are {settings.renew_after_days:g} days old, and a day "
            "after it has received them. To have them sooner, run its job again."
        )
    return answer.model_copy(update={"runs": findings, "remedy": remedy})


def _refuse_a_column(database: Database, typed: str, settings: Settings) -> None:
    """Only datasets were searched for, so "never seen" could be untrue of a column."""
    if table := typed.rpartition("#")[0]:
        with database.read() as connection:
            if fqn := names.find(connection, table, settings.rules):
                raise InvalidRequest("it is a column, and `why` tells only of datasets.", f"Ask about {fqn}.", "name")


def _candidates(database: Database, typed: str, known: str | None) -> tuple[list[bytes | int], bool]:
    """The runs to read, and whether every stored event was searched for them."""
    keys: list[bytes | int] = []
    with database.read() as connection:
        for writes in (True, False) if known else ():
            uses = jobs_using(connection, [dataset_id(known or "")], Period(), writes=writes, limit=MAX_JOBS)
            for job in jobs_by_id(connection, {job for _, job in uses}, no_runs=True).values():
                keys += mentions.latest_runs(connection, job.destination, job.namespace, job.name)
    text = name_levels(known)[-1] if known else names.last_level(typed)
    # The ledger already has what was delivered.
    states = [state for state in STATES if not (known and state is EventState.DELIVERED)]
    found = [mentions.naming(database, text, state) for state in states]
    keys += [key for some in found for key in some.keys]
    return list(dict.fromkeys(keys)), all(some.is_complete for some in found)


def _findings(
    database: Database, settings: Settings, keys: Iterable[bytes | int], is_meant: Callable[[str], bool], now: float
) -> tuple[list[Finding], bool]:
    """The most telling first, and whether every run was read."""
    # A destination's own problem comes before that of its catalog entries, which holds up no lineage.
    status = read_status(database, settings, now)
    troubled = {place.name for place in status.destinations if place.remedy}
    problems = {p.destination: p for p in reversed(status.problems) if p.destination and p.destination in troubled}
    found: list[Finding] = []
    deadline, has_read_all = time.monotonic() + READ_SECONDS, True
    for key in keys:
        if time.monotonic() > deadline:
            has_read_all = False
            break
        with database.read() as connection:
            stored = mentions.read_run(connection, key)
        try:
            found += RunReader(stored, settings, problems, now).findings(is_meant) if any(stored) else ()
        except Exception as error:  # noqa: BLE001 - one run that cannot be translated must not hide the others
            log.warning("a run cannot be read for `why`", error=type(error).__name__)
            has_read_all = False
    newest: dict[object, Finding] = {}
    for finding in sorted(found, key=lambda finding: finding.rank):
        newest.setdefault((finding.dataset, finding.namespace, finding.job, finding.state), finding)
    return list(newest.values()), has_read_all


def _of_finding(finding: Finding) -> Why:
    return Why(**finding.model_dump(include={"dataset", "state", "reason", "remedy", "at", "destination"}))


def _with_the_ledger(ledger: DatasetLinks, findings: list[Finding], now: float) -> Why:
    """Only a run's own memory shows that Google has accepted a link. The ledger also has those that it refused."""
    unaccepted = ledger.current.difference(*(finding.accepted for finding in findings))
    refusing = [f for f in findings if f.state is DatasetState.FAILED and not unaccepted.isdisjoint(f.refused)]
    finding = next(iter(refusing + findings), None)
    last = ledger.links[0].job if ledger.links else None
    if (finding is None or finding.state in SETTLED) and (life := ledger.life()):
        verdict, at = life
        return Why(dataset=ledger.fqn, **verdict._asdict(), at=moment(at), destination=last and last.destination)
    if finding:
        answer = _of_finding(finding)
    elif last:
        verdict = _without_a_run(last, now)
        answer = Why(dataset=ledger.fqn, **verdict._asdict(), at=moment(last.last_at), destination=last.destination)
    else:
        reason = "A job has read or written it, but it has no link, and Dataplex shows only links."
        remedy = f"{RUN_AGAIN} Then ask once more."
        answer = Why(dataset=ledger.fqn, state=DatasetState.UNLINKED, reason=reason, remedy=remedy)
    return answer.model_copy(update={"reason": " ".join([answer.reason, *ledger.notes()])})


def _without_a_run(last: JobLink, now: float) -> DatasetFinding:
    if last.last_at > now - RETENTION_SECONDS:
        reason = f"By the ledger, {last.name} has linked it. No stored run shows whether Google accepted that."
        return DatasetFinding(
            DatasetState.UNKNOWN, reason, "Ask Dataplex, with `dataplex-bridge lineage search --location`."
        )
    reason = "No run has linked it for 30 days, which is as long as Dataplex keeps lineage."
    return DatasetFinding(DatasetState.EXPIRED, reason, RUN_AGAIN)


def _unseen(has_read_all: bool) -> DatasetFinding:
    if not has_read_all:
        reason = "The ledger lacks it, and so do the events that could be read in time. Others may name it."
        return DatasetFinding(
            DatasetState.UNKNOWN, reason, "Search on with `dataplex-bridge events list --dataset TEXT`."
        )
    remedy = (
        "Check that its job sends events here and names it. If a rule renames it, ask by the producer's name. "
        "`dataplex-bridge events list --state rejected` shows the events that the bridge refused."
    )
    return DatasetFinding(
        DatasetState.NEVER_SEEN, "The ledger lacks it, and no stored event reads or writes it.", remedy
    )


def _where_to_look(answer: Why, settings: Settings) -> str:
    place = Destination(*(answer.destination or "").split("/"))
    has_entries = place in settings.destinations and settings.options(place).catalog_entries
    page = page_of(answer.dataset or "", catalog_entries=has_entries)
    if not page.exists:
        return f"{page.reason} {page.remedy}"
    return "If Dataplex does not show it, compare this name with its entry's, and run `dataplex-bridge verify`."
