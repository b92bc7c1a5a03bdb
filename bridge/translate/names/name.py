"""A dataset's canonical name, and what the table of systems says about each system."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from bridge.translate.names.addresses import NamespaceAddress
from bridge.translate.names.identifiers import Case

CUSTOM = "custom"

_RESERVED = re.compile(r"[.:\s`]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")

# What was done to a name, in words, for `translate --explain`.
Steps = list[str]
Parts = tuple[str, ...]


class DatasetKind(Enum):
    TABLE = auto()
    PATH = auto()
    STREAM = auto()
    OTHER = auto()


@dataclass(frozen=True, slots=True, eq=False)
class System:
    label: str
    # Dataplex's prefix, or CUSTOM where it has none.
    prefix: str
    # The first is the canonical one.
    schemes: tuple[str, ...]
    kind: DatasetKind
    # The FQN's leading segments, which the namespace gives.
    place: Callable[[NamespaceAddress], tuple[str, ...]]
    # The rest, which the name gives.
    parts: Callable[["System", NamespaceAddress, str, Steps], Parts]
    port: str = ""
    # How many parts a table's full name has.
    depth: int = 0
    case: Case = Case.KEPT
    default_schema: str = ""
    # A host with no dot and no port is the logical name of a cluster, and takes no default port.
    named_clusters: bool = False
    # For the few formats that do not simply put the parts after the place.
    arrange: Callable[["Name"], "Name"] | None = None


class Name(NamedTuple):
    system: System
    prefix: str
    place: tuple[str, ...]
    parts: Parts
    # The FQN to the letter, where a rule gave it.
    verbatim: str = ""

    @property
    def is_short(self) -> bool:
        return len(self.parts) < self.system.depth

    @property
    def fqn(self) -> str:
        name = self.system.arrange(self) if self.system.arrange else self
        fqn = self.verbatim or f"{name.prefix}:{name._body()}"
        return fqn if fqn.isprintable() else _CONTROL.sub(lambda control: f"%{ord(control[0]):02X}", fqn)

    def _body(self) -> str:
        is_path = self.system.kind is DatasetKind.PATH
        if self.prefix == CUSTOM:
            # Free form, so it stays as readable as the producer's own name.
            scheme = f"{self.system.schemes[0]}://" if self.system.kind is not DatasetKind.OTHER else ""
            parts = map(_segment, self.parts) if self.system.kind is DatasetKind.TABLE else self.parts
            return scheme + "/".join(filter(None, (*self.place, ("/" if is_path else ".").join(parts))))
        segments = (*self.place, "/".join(self.parts)) if is_path else (*self.place, *self.parts)
        return ".".join(_segment(segment) for segment in segments if segment)


def _segment(text: str) -> str:
    return f"`{text.replace('`', '``')}`" if _RESERVED.search(text) else text
