"""Fits names into boxes. SVG neither wraps nor cuts, so widths are estimated, in letters of ordinary width."""

import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import lru_cache
from itertools import accumulate, takewhile

MAX_LINES = 4
# How much of what names share is shown before the place where they differ.
CONTEXT = 6


def wrapped(name: str, room: int) -> list[str]:
    """Broken between words where it has any. Only the last line is ever cut."""
    lines: list[str] = []
    while (fitting := _fitting(name, room)) < len(name) and len(lines) < MAX_LINES - 1:
        end = max((n + 1 for n in range(fitting // 3, fitting) if not name[n].isalnum()), default=fitting)
        lines.append(name[:end])
        name = name[end:]
    return [*lines, fitted(name, room)]


def fitted(text: str, room: int) -> str:
    """A long name loses its middle, as both ends tell tables apart."""
    if _fitting(text, room) == len(text):
        return text
    head, tail = (_fitting(side, (room - 1) / 2) for side in (text, text[::-1]))
    return f"{text[:head]}…{text[-tail:]}"


def told_apart(labels: Mapping[str, str], room: int, beside: Mapping[str, Hashable] | None = None) -> dict[str, str]:
    """By whole name. Labels that read the same, with the same text `beside` them, show where the names differ."""

    def alike(labels: Mapping[str, str]) -> list[list[str]]:
        groups = defaultdict(list)
        for name, label in labels.items():
            groups[label, beside[name] if beside else None].append(name)
        return [names for names in groups.values() if len(names) > 1]

    shown = dict(labels)
    for names in alike(shown):
        shared = list(takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False)))
        shown |= {name: _excerpt(name, max(0, len(shared) - CONTEXT), room) for name in names}
    for names in alike(shown):
        shown |= {name: f"{fitted(shown[name], room - 6)} ({number})" for number, name in enumerate(names, 1)}
    return shown


def _excerpt(name: str, start: int, room: int) -> str:
    end = start + _fitting(name[start:], room - 4)
    return f"{'…' if start else ''}{name[start:end]}{'…' if name[end:] else ''}"


def _fitting(text: str, room: float) -> int:
    return bisect_right(list(accumulate(map(_width, text[: int(room) + 1]))), room)


@lru_cache(maxsize=1024)
def _width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 2
    return 1.7 if character in "mwMW%@…" else 1.3 if character.isupper() or character in "&#<=>+" else 1
