"""Erase: it goes through the runs and events that its preview listed, then the ledger, and then the database's files.

None of that waits for Google. What is to be deleted there is queued, by ids that hold no name, and the operation is
done when that queue is empty.
"""

from functools import partial
from typing import Any

import msgspec
from pydantic import Field

from bridge.operations import previews
from bridge.operations.erase.closing import ClosingSteps
from bridge.operations.erase.steps import ErasePhase, ErasePosition, EraseSteps
from bridge.operations.erase.targets import Subject, Target, search
from bridge.operations.previews import Confirmable, ListedAction, OperationPlan, PreviewAnswer
from bridge.operations.requests import configured, dataset_named
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord


class EraseRequest(Confirmable, Subject):
    pass


class EraseAnswer(PreviewAnswer):
    matched: int = Field(description="The sum of events, links and ledger_links; 1 if only its name is known")
    dataset: str | None = Field(description="The fully qualified name that was understood")
    events: int = 0
    runs: int = 0
    links: int = 0
    ledger_links: int = 0


def preview(database: Database, settings: Settings, wanted: Subject, now: float) -> EraseAnswer:
    understood = _understood(database, settings, wanted)
    answer = previews.preview(database, settings, ERASE, wanted, understood, now)
    return EraseAnswer(**answer, dataset=understood.get("dataset"))


def start(database: Database, settings: Settings, wanted: Subject, actor: str, now: float) -> EraseAnswer:
    answer = previews.start(
        database, settings, ERASE, wanted, partial(_understood, database, settings, wanted), actor, now
    )
    return EraseAnswer(**answer, dataset=answer["operation"].subject.get("dataset"))


def step(database: Database, settings: Settings, operation: OperationRecord, now: float) -> bool:
    position = msgspec.convert(operation.position, ErasePosition)
    target = Target(Subject.model_validate(operation.subject), settings.rules, now)
    deleting = EraseSteps(database, operation, position, target, configured(settings), now)
    closing = ClosingSteps(database, operation, position, target, settings, now)
    steps = {
        ErasePhase.RUNS: deleting.runs,
        ErasePhase.LEDGER: deleting.ledger,
        ErasePhase.SEARCH: closing.search,
        ErasePhase.VACUUM: closing.vacuum,
        ErasePhase.LOG: closing.clear_log,
        ErasePhase.DELIVERY: closing.await_google,
    }
    return steps[position.phase]()


def _understood(database: Database, settings: Settings, wanted: Subject) -> dict[str, Any]:
    return {"dataset": dataset_named(database, settings, wanted.dataset)} if wanted.dataset else {}


def _plan(shown: dict[str, Any]) -> OperationPlan:
    counts = shown["answer"]
    covered = counts["events"] + counts["links"] + counts["ledger_links"]
    return OperationPlan(counts["matched"], covered, list(ErasePosition(ErasePhase.RUNS)))


ERASE = ListedAction(Action.ERASE, search, _plan)
