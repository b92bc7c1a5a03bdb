"""Checking and undoing what was delivered, from the API and from the console: verify, retract, erase."""

import heapq
import re
import time

from pydantic import Field, StrictBool

from bridge.errors import InvalidRequest, NotPossible
from bridge.health.events import LinkEnds
from bridge.operations.actions import BulkAnswer, Previewable, started
from bridge.operations.erase import action as erase
from bridge.operations.erase.targets import Subject
from bridge.operations.retract import action as retract
from bridge.operations.retract.selection import Selection
from bridge.plan.amendments import SURELY_KEPT_SECONDS
from bridge.plan.writes import DAY
from bridge.settings import Mode, Settings
from bridge.store.database import Database
from bridge.store.ledger.names import AmbiguousDataset, UnknownDataset, resolve
from bridge.store.queue import verification
from bridge.store.queue.filters import Moment, Words

# Counting reads every run that may match, and has to end well before a client or a proxy gives up.
PREVIEW_SECONDS = 10
LINKS_LISTED = 200
FQN = re.compile(r"[a-z][\w-]*:[^/].*", re.DOTALL)
COMPLETE = "False if counting was cut short. Then the counts are lower bounds, and the operation still does it all"


class RetractRequest(Previewable, Selection):
    pass


class EraseRequest(Previewable, Subject):
    pass


class VerifyRequest(Previewable, extra="forbid"):
    since: Moment | None = Field(None, description="Runs with an event since this time or age. 24h; at most 29d")
    destination: Words | None = Field(None, description="project/location")
    repair: StrictBool = Field(False, description="Write again what is missing")


class MatchedLink(LinkEnds):
    namespace: str
    job: str
    destination: str
    runs: int


class RetractAnswer(BulkAnswer):
    matched: int = Field(description="Table and column links, once for each run that drew them")
    distinct: int = Field(description="The same, once for each job")
    links: list[MatchedLink] = Field(description=f"The first {LINKS_LISTED} of them, table links first")
    complete: bool = Field(description=COMPLETE)


class EraseAnswer(BulkAnswer):
    matched: int = Field(description="The sum of events, links and ledger_links; 1 if only its name is known")
    dataset: str | None = Field(description="The fully qualified name that was understood")
    events: int
    runs: int
    links: int
    ledger_links: int
    complete: bool = Field(description=COMPLETE)


def retract_links(database: Database, settings: Settings, wanted: RetractRequest, actor: str) -> RetractAnswer:
    _require_translation(settings, "retracted")
    places = _destinations(settings, wanted.destination)
    wanted = wanted.model_copy(update={"dataset": _fqn(database, settings, wanted.dataset)})
    found = retract.preview(database, wanted, places, settings.rules, PREVIEW_SECONDS)
    matched, operation = found.links.total(), None
    if not wanted.dry_run:
        operation = started(database, retract.start(database, wanted, places, matched, actor, time.time()))
    listed = heapq.nsmallest(LINKS_LISTED, found.links, key=lambda pair: (bool(pair[1].target_field), pair))
    links = [
        MatchedLink(
            source=link.source,
            target=link.target,
            source_field=list(link.source_field),
            target_field=list(link.target_field),
            namespace=job.namespace,
            job=job.name,
            destination=job.destination,
            runs=found.links[job, link],
        )
        for job, link in listed
    ]
    return RetractAnswer(
        matched=matched,
        distinct=len(found.links),
        links=links,
        complete=found.is_complete,
        dry_run=wanted.dry_run,
        operation=operation,
    )


def erase_subject(database: Database, settings: Settings, wanted: EraseRequest, actor: str) -> EraseAnswer:
    wanted = wanted.model_copy(update={"dataset": _fqn(database, settings, wanted.dataset)})
    found, operation = erase.preview(database, wanted, settings.rules, PREVIEW_SECONDS), None
    if not wanted.dry_run:
        operation = started(database, erase.start(database, wanted, found.matched, actor, time.time()))
    return EraseAnswer(
        matched=found.matched,
        dataset=wanted.dataset,
        events=len(found.event_ids),
        runs=len(found.run_keys),
        links=found.links,
        ledger_links=found.ledger_links,
        complete=found.is_complete,
        dry_run=wanted.dry_run,
        operation=operation,
    )


def verify_runs(database: Database, settings: Settings, wanted: VerifyRequest, actor: str) -> BulkAnswer:
    _require_translation(settings, "verified")
    places, now = _destinations(settings, wanted.destination), time.time()
    since = max(wanted.since.timestamp() if wanted.since else now - DAY, now - SURELY_KEPT_SECONDS)
    if wanted.dry_run:
        return BulkAnswer(matched=verification.count(database, places, since), dry_run=True, operation=None)
    subject = wanted.model_dump(mode="json", exclude_defaults=True)
    operation = started(database, verification.start(database, subject, places, since, actor, now))
    return BulkAnswer(matched=operation.matched, dry_run=False, operation=operation)


def _require_translation(settings: Settings, done: str) -> None:
    if settings.mode is Mode.PASSTHROUGH:
        raise NotPossible(
            f"In passthrough mode Google makes and names the links, so they cannot be {done}.", "Use translate mode."
        )


def _destinations(settings: Settings, name: str | None) -> list[str]:
    known = [str(destination) for destination in settings.destinations]
    if name is not None and name.lower() not in known:
        raise InvalidRequest(f"it is not configured. There are: {', '.join(known)}.", field="destination")
    return known if name is None else [name.lower()]


def _fqn(database: Database, settings: Settings, name: str | None) -> str | None:
    if name is None:
        return None
    try:
        with database.read() as connection:
            return resolve(connection, name, settings.rules)
    except UnknownDataset as error:
        # Pending, failed and skipped events can name a dataset that the ledger has never seen.
        if FQN.fullmatch(name.strip()) and not isinstance(error, AmbiguousDataset):
            return name.strip()
        raise InvalidRequest(str(error), field="dataset") from None
