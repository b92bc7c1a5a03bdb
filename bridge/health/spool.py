"""The spool of the replica that answers. Unlike the rest of the status, it can be read while the database is away."""

from pydantic import BaseModel, Field

from bridge.store.spool import Spool
from bridge.wording import counted, duration


class SpoolStatus(BaseModel):
    """Its events are in no other count until they reach the database."""

    events: int
    oldest_seconds: float = Field(description="0 when it is empty")
    free_bytes: int = Field(description="What it may still take")

    @property
    def summary(self) -> str:
        if not self.events:
            return "This replica's spool is empty."
        age = duration(self.oldest_seconds)
        return f"This replica's spool holds {counted(self.events, 'event')}, the oldest for {age}."


def read_spool(spool: Spool, now: float) -> SpoolStatus:
    events, oldest = spool.contents()
    return SpoolStatus(events=events, oldest_seconds=round(max(0, now - (oldest or now)), 3), free_bytes=spool.room())
