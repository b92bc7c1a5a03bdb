"""Folds and translates a due run with what the store knows. Routing and planning have to see the same names."""

import heapq
from collections.abc import Iterable

from bridge.events.event import Event
from bridge.plan.desired import Desired, LinkTiming, desired
from bridge.plan.memory import RunMemory
from bridge.settings import Mode, Settings
from bridge.store.knowledge import KnownDatasets
from bridge.store.limits import Limits
from bridge.store.queue.arrivals import restored
from bridge.store.queue.runs import DueRun, PendingEvent
from bridge.store.queue.statements import statements_of
from bridge.translate.filters import SkipReason, dropped_reason, skip_reason
from bridge.translate.fold import FoldedRun
from bridge.translate.knowledge import Knowledge, as_retaught
from bridge.translate.lineage import RunState, inputs_over_limit
from bridge.translate.names.naming import Namer
from bridge.translate.rules import Rules

_TOO_MANY = "too_many_datasets"


def in_learning_order(due: Iterable[DueRun]) -> list[DueRun]:
    """A run learns from those that ended before it."""
    return sorted(due, key=lambda run: max((event.id for event in run.events), default=0))


def fold_in(
    folded: FoldedRun, run: DueRun, pending: Iterable[PendingEvent], settings: Settings, limits: Limits
) -> tuple[list[Event], dict[int, SkipReason]]:
    """Gives the events to pass through, and by id why some are skipped. In translate mode the fold is all that is kept.

    The receiver has filtered once, but the rules may have changed since, and a replay brings skipped events.
    """
    passes_through = settings.mode is Mode.PASSTHROUGH
    reason_to_skip = dropped_reason if passes_through else skip_reason
    to_pass, skipped = [], {}
    for row in pending:
        event = restored(row.kind, row.payload, run.job_namespace, run.job_name, run.run_id)
        if reason := reason_to_skip(event, settings.rules):
            skipped[row.id] = reason
        else:
            folded.add(event, row.key_name, row.scrubbing)
            to_pass += [event] if passes_through else []
    _limit_datasets(folded, settings.rules, limits.datasets_per_run)
    return to_pass, skipped


def _limit_datasets(folded: FoldedRun, rules: Rules, limit: int) -> None:
    """Each dataset costs memory wherever the run is translated. Which stay does not depend on the order of events."""
    if max(len(folded.inputs), len(folded.outputs)) > limit:
        kept = set(heapq.nsmallest(limit, folded.inputs))
        cut = folded.inputs - kept
        cut |= {other for raw, other, _ in folded.symlinks if raw in cut}
        namer = Namer(rules, folded.key, folded.job_namespace)
        fqns = (namer.name(raw).fqn for raw in {raw.namespace: raw for raw in sorted(cut)}.values())
        stand_ins = folded.cut_inputs.union(map(inputs_over_limit, filter(None, fqns)))
        folded.details["cut_inputs"] = ("", " ".join(sorted(stand_ins)))
        folded.inputs = kept
        folded.outputs = set(heapq.nsmallest(limit, folded.outputs))
        folded.details[_TOO_MANY] = ("", "yes")


def notes_on_fold(folded: FoldedRun, limits: Limits) -> list[str]:
    if not folded.detail(_TOO_MANY):
        return []
    return [f"Only the first {limits.datasets_per_run:,} inputs and outputs by name are kept."]


def desire_and_learn(
    run: DueRun,
    folded: FoldedRun,
    memory: RunMemory,
    known_datasets: KnownDatasets,
    rules: Rules,
    *,
    hold_is_over: bool = False,
) -> Desired:
    """Adds a dbt node's statements to the fold, and once the run draws links, what it asked of earlier runs."""
    if folded.awaits_statements and folded.outcome()[0] is RunState.COMPLETED:
        for statement in statements_of(known_datasets.database, run):
            folded.add_statement(statement)
    is_again = bool(run.permits) and not run.events
    knowledge = Knowledge(folded.answers, known_datasets.recall_as_previewed if is_again else known_datasets.recall)
    wanted = desired(folded, memory, rules, knowledge, hold_is_over=hold_is_over)
    if wanted.lineage:
        known_datasets.learn(as_retaught(wanted.lineage.learned) if is_again else wanted.lineage.learned)
        if wanted.timing is LinkTiming.WRITE:
            folded.answers = knowledge.answers
    return wanted
