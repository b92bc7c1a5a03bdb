"""What the stored events tell about receiving."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from bridge.store.schema import EventState, events


class Rejections(NamedTuple):
    events: int
    # The latest of the commonest cause.
    reason: str


def rejections_since(connection: Connection, producer: str, since: float) -> Rejections | None:
    theirs = (events.c.state == EventState.REJECTED) & (events.c.received_at > since) & (events.c.producer == producer)
    groups = connection.execute(select(func.count(), func.max(events.c.id)).where(theirs).group_by(events.c.cause))
    if not (causes := [(number, latest) for number, latest in groups]):
        return None
    reason = connection.scalar(select(events.c.reason).where(events.c.id == max(causes)[1]))
    return Rejections(sum(number for number, _ in causes), reason or "")


def replayed_backlog(connection: Connection, destination: str) -> int:
    """These pending events do not count toward the cap."""
    replayed = events.c.replay_id.is_not(None) & (events.c.destination == destination)
    return connection.execute(select(func.count()).where(replayed)).scalar_one()
