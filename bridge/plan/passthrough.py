"""The write plan of passthrough mode: one message for each part of each event."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from bridge.events.event import Event, Payload
from bridge.plan.memory import MessageWrite, Progress, RunMemory
from bridge.plan.messages import messages
from bridge.translate.ids import digest

# A stream sends events for ever. A replay of one older than these sends it again, as at-least-once allows.
REMEMBERED_MESSAGES = 200
# Events of one instant go in the order of a run's life.
TYPE_ORDER = {"START": 0, "COMPLETE": 2, "ABORT": 3, "FAIL": 3}


def plan_messages(
    events: Iterable[Event], memory: RunMemory, new_request_id: Callable[[], str]
) -> tuple[RunMemory, dict[str, Payload]]:
    """The memory with the messages still to send at its end, in event-time order, and their bodies by digest."""
    bodies = {digest(body): body for event in sorted(events, key=_life_order) for body in messages(event)}
    written = [write for write in memory.messages if write.progress is Progress.WRITTEN]
    planned = {write.digest: write for write in memory.messages if write.progress is Progress.PLANNED}
    done = {write.digest for write in written}
    # What this plan still needs is never forgotten, however many parts it has.
    kept = [w for n, w in enumerate(written) if w.digest in bodies or n >= len(written) - REMEMBERED_MESSAGES]
    to_send = [planned.get(key) or MessageWrite(key, new_request_id()) for key in bodies if key not in done]
    return replace(memory, messages=kept + to_send), bodies


def _life_order(event: Event) -> tuple[str, int]:
    return event.payload["eventTime"], TYPE_ORDER.get(event.payload.get("eventType", ""), 1)
