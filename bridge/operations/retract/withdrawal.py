"""Stores what `amendments.withdraw` has decided for one run."""

from sqlalchemy import Connection

from bridge.plan.amendments import Judge, Withdrawal, withdraw
from bridge.store.queue import deletions, processes, remembered
from bridge.store.queue.remembered import RememberedRun
from bridge.translate.ids import new_request_id


def planned(run: RememberedRun, judge: Judge) -> Withdrawal:
    return withdraw(run.memory(), run.name, judge, new_request_id)


def queue_deletions(
    connection: Connection, run: RememberedRun, withdrawal: Withdrawal, operation_id: int, now: float
) -> None:
    names = {f"{run.name}/lineageEvents/{event_id}": links for event_id, links in withdrawal.doomed.items()}
    deletions.add(connection, operation_id, run.destination, run.key, names, now)


def apply(connection: Connection, run: RememberedRun, withdrawal: Withdrawal, operation_id: int, now: float) -> None:
    """The run has to be held."""
    remembered.amend(connection, run, withdrawal.memory, operation_id, now)
    queue_deletions(connection, run, withdrawal, operation_id, now)
    if any(link.target_field for link in withdrawal.links):
        # The job's later runs were counting on these.
        processes.mark_columns(connection, run.destination, {run.process_id: None}, now)
