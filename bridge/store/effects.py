"""How the events that an operation set going have ended, counted in the transaction that settles them.

The counts are apart from the operation's row, which a step locks before the runs and delivery would lock after them.
"""

from collections import Counter, defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, func, select

from bridge.store.database import Database
from bridge.store.schema import EventState, events, operation_effects, runs


def count_settled(
    database: Database, connection: Connection, destination: str, ids: Collection[int], state: EventState
) -> None:
    """Call it just before these events enter the state.

    A pending one counts for its replay. A delivered one carries the failure of what an operation planned for its run.
    """
    if state is EventState.FAILED:
        owner = func.coalesce(events.c.replay_id, runs.c.amended_by)
        source = events.join(runs, runs.c.key == events.c.run_key)
        query = select(owner).select_from(source).where(events.c.id.in_(ids))
    else:
        query = select(events.c.replay_id).where(events.c.id.in_(ids))
    for operation_id, number in sorted(Counter(filter(None, connection.scalars(query))).items()):
        row = database.upsert(operation_effects).values(
            operation_id=operation_id, destination=destination, state=state, events=number
        )
        key = ["operation_id", "destination", "state"]
        connection.execute(row.on_conflict_do_update(key, set_={"events": operation_effects.c.events + number}))


def read(connection: Connection, operation_ids: Collection[int]) -> defaultdict[int, Counter[str]]:
    """By operation, then by state."""
    found: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for row in connection.execute(select(operation_effects).where(operation_effects.c.operation_id.in_(operation_ids))):
        found[row.operation_id][row.state] += row.events
    return found
