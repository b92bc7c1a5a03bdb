"""Keeps each run whole and in the right destination, before anything of it is planned."""

from collections.abc import Sequence

from bridge.dataplex.retry import is_exhausted
from bridge.delivery.translating import desire_and_learn, fold_in, in_learning_order
from bridge.plan.memory import RunMemory
from bridge.plan.placement import Placement, RunFacts, RunPart, has_named_all, place
from bridge.settings import Settings
from bridge.store.database import StoreUnavailable
from bridge.store.knowledge import KnownDatasets
from bridge.store.limits import Limits
from bridge.store.queue import reroute, run_parts
from bridge.store.queue.history import History
from bridge.store.queue.remembered import fold_of, memory_of
from bridge.store.queue.run_parts import OtherPart
from bridge.store.queue.runs import DueRun, Outcome, RunQueue
from bridge.translate import ids
from bridge.translate.filters import job_dropped_reason
from bridge.translate.fold import FoldedRun
from bridge.translate.lineage import Destination
from bridge.translate.routed_names import routed_names
from bridge.translate.routes import fitting_routes
from bridge.translate.sql.cache import SlowSql

# A run that waits is woken by its next event. It also looks again now and then, since the routes may change.
RECHECK_SECONDS = 60


def runs_to_plan(
    queue: RunQueue, due: Sequence[DueRun], settings: Settings, now: float
) -> tuple[list[DueRun], list[DueRun]]:
    """Those that are whole and belong here, and those whose place depends on slow SQL.

    The others are moved, joined or left to wait, and are no longer taken.
    """
    if len(settings.destinations) == 1 or not due:
        return list(due), []
    elsewhere = [str(place) for place in settings.destinations if str(place) != queue.destination]
    senders = run_parts.key_names(queue.database, due)
    others = run_parts.other_parts(queue.database, due, senders, elsewhere)
    staying = set()
    waiting = {}
    put_back = []
    slow = []
    # Never saved: the planner learns the same again.
    known_datasets = KnownDatasets(queue.database, now)
    for run in in_learning_order(due):
        if not _has_a_place_to_find(run, settings):
            staying.add(run.key)
            continue
        parts = others.get(run.key, [])
        try:
            placement = _placement(queue, run, senders[run.key], parts, known_datasets, settings, now)
        except SlowSql:
            slow.append(run)
            continue
        if placement is None:
            pause = max(RECHECK_SECONDS, (now - run.first_received_at) / 4)
            waiting[run.key] = min(now + pause, run.first_received_at + settings.hold_seconds)
        elif str(placement.destination) != queue.destination:
            reroute.send_on(queue.database, queue.lease, run.key, str(placement.destination), now)
        elif joining := [part.key for part in parts if placement.is_binding or not part.has_begun]:
            reroute.take_in(queue.database, queue.lease, run.key, joining, now)
            put_back.append(Outcome(run.key, retry_at=now, lane=run.lane))
        else:
            staying.add(run.key)
    run_parts.await_route(queue.database, queue.lease, [run for run in due if run.key in waiting], waiting, now)
    queue.record(put_back, now)
    return [run for run in due if run.key in staying], slow


def _has_a_place_to_find(run: DueRun, settings: Settings) -> bool:
    """False for a renewal, a dropped job, and the record that a moved run leaves behind. These stay where they are."""
    if run.is_for_renewal:
        return False
    is_dropped = job_dropped_reason(run.job_namespace, run.job_name, settings.rules) is not None
    # One that keeps killing the process must not be translated again. The planner fails it.
    return bool(run.events or run.folded) and not is_dropped and not is_exhausted(History.unpacked(run.history).tries)


def _placement(
    queue: RunQueue,
    run: DueRun,
    key_name: str | None,
    others: Sequence[OtherPart],
    known_datasets: KnownDatasets,
    settings: Settings,
    now: float,
) -> Placement | None:
    here = Destination(*queue.destination.split("/"))
    fitting = fitting_routes(settings.routes, key_name, run.job_namespace, run.job_name)
    by_dataset = any(route.dataset for route in fitting)
    try:
        memory = memory_of(run.memory)
        folds = _folds(run, others, settings, queue.database.limits) if by_dataset else []
        datasets: set[str] = set()
        for folded in folds:
            if lineage := desire_and_learn(run, folded, RunMemory(), known_datasets, settings.rules).lineage:
                datasets |= routed_names(folded, lineage, settings.rules)
    except (StoreUnavailable, SlowSql, MemoryError):
        raise
    except Exception:  # noqa: BLE001 - the planner meets the same fault, and fails the run with its cause
        return Placement(here)
    if by_dataset and not folds:
        return Placement(here)
    parts = [RunPart(here, memory.has_begun)]
    parts += [RunPart(Destination(*part.destination.split("/")), part.has_begun) for part in others]
    is_final = any(map(has_named_all, folds)) or now >= run.first_received_at + settings.hold_seconds
    job_places = []
    if by_dataset and not datasets:
        names = run_parts.job_places(
            queue.database, ids.process_id(run.job_namespace, run.job_name), settings.destinations
        )
        job_places = [Destination(*name.split("/")) for name in names]
    facts = RunFacts(parts, datasets, is_final, run.replays != memory.replays, job_places)
    placement = place(fitting, settings.require_destination(), facts)
    # Its later events would never be read, since each take begins with the same ones.
    if placement is None and run_parts.exceeds_a_take(queue.database, run.key):
        return place(fitting, settings.require_destination(), facts._replace(is_final=True))
    return placement


def _folds(run: DueRun, others: Sequence[OtherPart], settings: Settings, limits: Limits) -> list[FoldedRun]:
    """Each part that has anything to write."""
    folds = []
    for packed, events in [(run.folded, run.events), *((part.folded, part.events) for part in others)]:
        folded = fold_of(packed)
        fold_in(folded, run, events, settings, limits)
        if folded.first_time:
            folds.append(folded)
    return folds
