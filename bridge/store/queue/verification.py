"""A verification as an operation. Each destination's delivery reads its own share, and records here what it finds."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from bridge.plan.amendments import MissingWrites, repair
from bridge.plan.memory import RunMemory
from bridge.store import operations
from bridge.store.database import Database
from bridge.store.operations import Action, OperationRecord, OperationState
from bridge.store.queue import processes, remembered
from bridge.store.queue.remembered import RememberedRun, RunScope
from bridge.translate.ids import new_request_id

EXAMPLES_KEPT = 100
COUNTS = ("runs_checked", "links_checked", "runs_missing", "runs_in_wrong_state", "links_missing", "runs_repaired")


class RunComparison(NamedTuple):
    run: RememberedRun
    expected: RunMemory
    shortfall: MissingWrites


def count(database: Database, destinations: Collection[str], since: float) -> int:
    with database.read() as connection:
        return sum(remembered.count(connection, RunScope(name, since=since)) for name in destinations)


def start(
    database: Database, subject: dict[str, Any], destinations: Collection[str], since: float, actor: str, now: float
) -> int:
    matched = count(database, destinations, since)
    position = {"since": since, "after": dict.fromkeys(destinations, "")}
    with database.write() as connection:
        operation_id = operations.record(connection, Action.VERIFY, actor, subject, matched, now, position)
        operations.set_result(connection, operation_id, {**dict.fromkeys(COUNTS, 0), "examples": []})
    return operation_id


def next_runs(database: Database, destination: str, limit: int) -> tuple[OperationRecord, list[RememberedRun]] | None:
    """Of the oldest verification that is not through with this destination. No runs means that it now is."""
    with database.read() as connection:
        for operation in reversed(operations.running(connection)):
            if operation.action == Action.VERIFY and destination in operation.position["after"]:
                after = bytes.fromhex(operation.position["after"][destination])
                scope = RunScope(destination, since=operation.position["since"])
                return operation, remembered.page(connection, scope, after, limit)
    return None


def record(
    database: Database, seen: OperationRecord, destination: str, findings: Sequence[RunComparison], now: float
) -> bool:
    """Says whether the next runs can be read at once."""
    with database.write() as connection:
        operation = operations.lock(connection, seen.id)
        if not operation or operation.position["after"].get(destination) != seen.position["after"][destination]:
            return False
        after, result, recorded = operation.position["after"], operation.result or {}, 0
        for finding in findings:
            run, _, lacking = finding
            # A run that changed while it was read proves nothing. It is read again.
            if lacking and not remembered.hold(connection, run):
                break
            if lacking and operation.subject.get("repair"):
                remembered.amend(connection, run, repair(run.memory(), lacking, new_request_id), operation.id, now)
                processes.mark_lost(connection, destination, [run.process_id] if lacking.run_is_missing else [])
                result["runs_repaired"] += 1
            _add(result, finding)
            after[destination], recorded = run.key.hex(), recorded + 1
        if not findings:
            del after[destination]
        operations.advance(connection, operation.id, operation.position, recorded)
        operations.set_result(connection, operation.id, result)
        operations.report(connection, operation.id, destination, None)
    return recorded == len(findings)


def report_failure(
    database: Database, operation: OperationRecord, destination: str, error: str, is_final: bool, now: float
) -> None:
    with database.write() as connection:
        operations.report(connection, operation.id, destination, error)
        if is_final:
            operations.finish(connection, operation.id, OperationState.FAILED, now)


def step(database: Database, operation: OperationRecord, now: float) -> bool:
    """Ends it once every destination is through, and what it repairs has been written."""
    if not operation.position["after"]:
        operations.finish_once_delivered(database, operation.id, now)
    return False


def _add(result: dict[str, Any], finding: RunComparison) -> None:
    run, expected, lacking = finding
    links_missing = sum(len(write.links) for write in lacking.lineage_events)
    result["runs_checked"] += expected.run is not None
    result["links_checked"] += sum(len(write.links) for write in expected.lineage_events)
    result["runs_missing"] += lacking.run_is_missing
    result["runs_in_wrong_state"] += lacking.state_is_wrong
    result["links_missing"] += links_missing
    if lacking and len(result["examples"]) < EXAMPLES_KEPT:
        problem = (
            "run missing" if lacking.run_is_missing else "wrong state" if lacking.state_is_wrong else "links missing"
        )
        result["examples"].append(
            {
                "destination": run.destination,
                "namespace": run.job_namespace,
                "job": run.job_name,
                "run_id": run.run_id,
                "problem": problem,
                "links_missing": links_missing,
            }
        )
