"""Pause, resume or retry a destination. Each is done at once, so it has no preview and no steps."""

from bridge.errors import NoSuchThing, NotPossible
from bridge.operations.records import Operation, started
from bridge.operations.requests import configured
from bridge.settings import Settings
from bridge.store import destinations
from bridge.store.database import Database


def set_paused(database: Database, settings: Settings, name: str, paused: bool, actor: str, now: float) -> Operation:
    return started(database, destinations.set_paused(database, _known(settings, name), paused, actor, now))


def retry(database: Database, settings: Settings, name: str, actor: str, now: float) -> Operation:
    """Ends a backoff, but never an operator's pause."""
    operation_id = destinations.end_backoff(database, _known(settings, name), actor, now)
    if operation_id is None:
        raise NotPossible(f"An operator has paused {name}, and the pause holds.", "To end it, choose Resume.")
    return started(database, operation_id)


def _known(settings: Settings, name: str) -> str:
    known = configured(settings)
    if name.lower() not in known:
        raise NoSuchThing("it is not configured.", f"There are: {', '.join(known)}.", "destination")
    return name.lower()
