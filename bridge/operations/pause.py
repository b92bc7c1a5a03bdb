"""Pause and resume a destination. Either is done at once, so it has no preview and no steps."""

from bridge.errors import NoSuchThing
from bridge.operations.records import Operation, started
from bridge.operations.requests import configured
from bridge.settings import Settings
from bridge.store import destinations
from bridge.store.database import Database


def set_paused(database: Database, settings: Settings, name: str, paused: bool, actor: str, now: float) -> Operation:
    known = configured(settings)
    if name.lower() not in known:
        raise NoSuchThing("it is not configured.", f"There are: {', '.join(known)}.", "destination")
    return started(database, destinations.set_paused(database, name.lower(), paused, actor, now))
