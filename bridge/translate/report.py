"""What a translation has to say for itself: a few notes for operators, and every reason for `--explain`."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bridge.translate.lineage import Basis

MAX_NOTES = 10
MAX_LEFT_OUT = 200
_MAX_SHOWN = 200


class NameReason(NamedTuple):
    # input, output or facet
    role: str
    namespace: str
    name: str
    # None for a dataset that is left out.
    fqn: str | None
    steps: tuple[str, ...]


class LinkReason(NamedTuple):
    basis: Basis
    text: str


class LeftOut(NamedTuple):
    source: str
    target: str
    reason: str


@dataclass(slots=True)
class TranslationReport:
    names: list[NameReason] = field(default_factory=list)
    # Why each table link was made, by (source, target).
    links: dict[tuple[str, str], str] = field(default_factory=dict)
    # Pairs of an input and an output that were not linked: the first MAX_LEFT_OUT.
    left_out: list[LeftOut] = field(default_factory=list)
    # Why each dataset is left out whose name alone would keep it, by FQN.
    hidden: dict[str, str] = field(default_factory=dict)
    # For each kind of note, its first subject and how many it has.
    _notes: dict[str, tuple[str, int]] = field(default_factory=dict)

    def note(self, template: str, subject: str = "") -> None:
        """Notes of one kind become one. `{}` in the template stands for their subjects."""
        first, count = self._notes.get(template, (subject, 0))
        self._notes[template] = (min(first, subject), count + 1)

    def notes(self) -> tuple[str, ...]:
        notes = [template.replace("{}", _subjects(*subjects)) for template, subjects in sorted(self._notes.items())]
        if len(notes) > MAX_NOTES:
            notes[MAX_NOTES - 1 :] = [f"And {len(notes) - MAX_NOTES + 1} more notes."]
        return tuple(notes)


def _subjects(first: str, count: int) -> str:
    shown = first if len(first) <= _MAX_SHOWN else first[:_MAX_SHOWN] + "..."
    shown = "".join(character if character.isprintable() else "?" for character in shown)
    return shown if count == 1 else f"{shown} and {count - 1:,} more"
