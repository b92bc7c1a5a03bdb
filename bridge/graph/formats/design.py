"""What a design says, whichever format it came in."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bridge.graph.parts import Part
from bridge.graph.questions import BadQuestion
from bridge.store.ledger.links import Node

# What one end of a link may mean, the likeliest first: in DBML, `a.b` is a table or a column.
Readings = tuple[Node, ...]


class BadDesign(BadQuestion):
    def __init__(self, line: int | None, message: str) -> None:
        super().__init__("design", f"line {line}: {message}" if line else message)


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
