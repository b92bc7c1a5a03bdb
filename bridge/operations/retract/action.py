"""Retract: in each destination it goes through the runs, and then mends the ledger."""

from collections.abc import Collection

from bridge.operations import previews
from bridge.operations.previews import Confirmable, Listing, OperationPlan
from bridge.operations.requests import (
    configured,
    dataset_named,
    destinations_named,
    require_translation,
)
from bridge.operations.retract import steps
from bridge.operations.retract.matches import RetractAnswer, answer_for
from bridge.operations.retract.position import RetractPhase, RetractPlace, RetractPosition
from bridge.operations.retract.selection import Selection
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord
from bridge.translate.lineage import Link


class RetractRequest(Confirmable, Selection):
    pass


def preview(
    database: Database, settings: Settings, wanted: Selection, now: float, only: Collection[Link] | None = None
) -> RetractAnswer:
    """With `only`, the preview lists no other links, so confirming it leaves the rest."""
    understood, listing = _understood(database, settings, wanted), Listing()
    answer = answer_for(database, settings, understood, listing, only)
    destinations = destinations_named(settings, wanted.destination)
    shown = {"answer": answer.model_dump(exclude={"links", "unlinked_datasets"}), "destinations": destinations}
    preview_id = previews.save(database, Action.RETRACT, wanted, understood.dataset, shown, listing, now)
    return answer.model_copy(update={"preview": preview_id})


def start(database: Database, settings: Settings, wanted: Selection, actor: str, now: float) -> RetractAnswer:
    def plan() -> OperationPlan:
        subject = previews.subject_of(stored, wanted, _understood(database, settings, wanted).dataset)
        position = RetractPosition(dict.fromkeys(stored.shown["destinations"], RetractPlace()))
        return OperationPlan(subject, answer.matched, answer.matched, position.to_json())

    if preview_id := previews.sent_with(wanted):
        stored = previews.find(database, Action.RETRACT, wanted, preview_id)
        answer = RetractAnswer.model_validate(stored.shown["answer"] | {"links": []})
    else:
        answer = preview(database, settings, wanted, now)
        stored = previews.find(database, Action.RETRACT, wanted, answer.preview or "")
    if preview_id or answer.complete:
        operation = previews.confirm(database, Action.RETRACT, stored, plan, actor, now)
    else:
        operation = previews.start_unlisted(database, Action.RETRACT, plan(), actor, now)
    return answer.model_copy(update={"dry_run": False, "preview": None, "operation": operation})


def step(database: Database, settings: Settings, operation: OperationRecord, now: float) -> bool:
    """One step for each destination that has room."""
    places = RetractPosition.from_json(operation.position).places
    if not places:
        operations.finish_once_delivered(database, operation.id, now)
        return False
    wanted, before = Selection.model_validate(operation.subject), operation.position
    for destination, place in places.items():
        if destination not in configured(settings):
            continue
        if place.phase is RetractPhase.RUNS:
            operation = steps.step_runs(database, operation, wanted, destination, place, settings.rules, now)
        elif place.phase is RetractPhase.DATASETS:
            operation = steps.step_datasets(database, operation, wanted, destination, place, settings.rules, now)
        else:
            operation = steps.step_ledger(database, operation, wanted, destination, place, now)
    return bool(operation.position != before)


def _understood(database: Database, settings: Settings, wanted: Selection) -> Selection:
    require_translation(settings, "retracted")
    return wanted.model_copy(update={"dataset": dataset_named(database, settings, wanted.dataset)})
