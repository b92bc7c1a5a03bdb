"""The producers' requests that were answered 401, 403 or 503 lately, by any worker of any replica."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, case, select

from bridge.store.counts.schema import turned_away
from bridge.store.database import Database

# After this long without one, the count begins again.
FORGET_SECONDS = 900


class Obstacle(StrEnum):
    UNAUTHORIZED = "unauthorized"
    UNAVAILABLE = "unavailable"


class TurnedAway(NamedTuple):
    requests: int
    first_at: float
    last_at: float
    # Of the last request.
    address: str
    answer: str

    def followed_by(self, later: "TurnedAway") -> "TurnedAway":
        return later._replace(requests=self.requests + later.requests, first_at=self.first_at)


def add(database: Database, news: Mapping[Obstacle, TurnedAway]) -> None:
    insert = database.upsert(turned_away)
    old, new = turned_away.c, insert.excluded
    goes_on, is_later = new.first_at < old.last_at + FORGET_SECONDS, new.last_at > old.last_at
    merged = {
        "requests": case((goes_on, old.requests + new.requests), else_=new.requests),
        "first_at": case((goes_on & (old.first_at < new.first_at), old.first_at), else_=new.first_at),
        **{name: case((is_later, new[name]), else_=old[name]) for name in ("last_at", "address", "answer")},
    }
    with database.write() as connection:
        for obstacle in sorted(news):
            row = {"obstacle": obstacle.value, **news[obstacle]._asdict()}
            connection.execute(insert.on_conflict_do_update(["obstacle"], set_=merged), row)


def read(connection: Connection) -> dict[Obstacle, TurnedAway]:
    query = select(turned_away.c.obstacle, *(turned_away.c[name] for name in TurnedAway._fields))
    known = query.where(turned_away.c.obstacle.in_([obstacle.value for obstacle in Obstacle]))
    return {Obstacle(obstacle): TurnedAway(*rest) for obstacle, *rest in connection.execute(known)}
