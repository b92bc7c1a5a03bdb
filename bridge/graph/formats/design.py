"""What a design says, whichever format it came in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bridge.errors import InvalidRequest
from bridge.graph.parts import Part
from bridge.store.ledger.links import Node

# What one end of a link may mean, the likeliest first: in DBML, `a.b` is a table or a column.
Readings = tuple[Node, ...]


class BadDesign(InvalidRequest):
    def __init__(self, line: int | None, cause: str, remedy: str | None = None) -> None:
        super().__init__(f"line {line}: {cause}" if line else cause, remedy, "design")


class DesignedLink(NamedTuple):
    source: Readings
    target: Readings
    line: int | None


@dataclass(slots=True)
class Design:
    links: list[DesignedLink] = field(default_factory=list)
    # What an export was made of. None for a design that somebody wrote.
    part: Part | None = None
    # Whether the format can say that a column depends on itself.
    has_self_links: bool = True
