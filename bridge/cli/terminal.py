"""Output for people and for scripts. A producer's text stays text: a control character is shown, and not obeyed."""

import codecs
import json
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from bridge.wording import duration

if TYPE_CHECKING:
    from rich.progress import Progress

_MAX_ALIGNED = 100
# The control characters, except those that lay out a file, and the marks that reorder or break a line of text.
_STEERING = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")
_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))


class Timings(NamedTuple):
    """How a command waits for the bridge. It is the object of click's context."""

    poll: float = 0.25
    # With no progress for so many seconds, the command says why.
    stalled: float = 15
    # An error that a retry or two clears needs no person.
    held_up: float = 5
    # A new entry group takes a while to be usable, however little time the selftest has for searches.
    entry_group: float = 30
    sleep: Callable[[float], None] = time.sleep


def timings() -> Timings:
    return click.get_current_context().ensure_object(Timings)


def plain(value: object) -> str:
    text = str(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def escaped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """A download in UTF-8, with JSON's escapes in place of whatever could steer a terminal."""
    for text in codecs.iterdecode(pieces, "utf-8"):
        piece = text.encode()
        # Searching all of it would take several times as long as the download.
        if _STEERING.search(piece.translate(None, _PRINTABLE_ASCII).decode()):
            piece = _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()
        yield piece


def is_file(output: str) -> bool:
    """Whether this path, or for "-" the standard output, is a file and no terminal or pipe."""
    try:
        found = os.fstat(sys.stdout.fileno()) if output == "-" else Path(output).stat()
        return stat.S_ISREG(found.st_mode)
    except OSError:
        return output != "-"


def say(text: str = "", *, err: bool = False, colour: str | None = None, bold: bool | None = None) -> None:
    """Prints one line. What a script might read goes to standard output, and asides to `err`."""
    # By way of sys.stderr itself, which a progress bar takes over in order to keep its own line.
    click.secho(plain(text), file=sys.stderr if err else None, fg=colour, bold=bold)


def warn(text: str) -> None:
    say(text, err=True, colour="yellow")


def print_json(document: object) -> None:
    # ASCII, which escapes the control characters above 0x7f too.
    click.echo(json.dumps(document, indent=2))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Aligned lines, with numbers to the right. No cell is cut, so that a name can be copied into a filter."""
    values = list(rows)
    cells = [[heading.upper() for heading in headings], *([_cell(value) for value in row] for row in values)]
    widths = [min(max(map(len, column)), _MAX_ALIGNED) for column in zip(*cells, strict=True)]
    aligns = [">" if any(isinstance(row[n], int) for row in values) else "<" for n in range(len(headings))]
    return [
        "  ".join(f"{cell:{align}{width}}" for cell, align, width in zip(row, aligns, widths, strict=True)).rstrip()
        for row in cells
    ]


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for number, line in enumerate(table(headings, rows)):
        say(line, bold=number == 0 or None)


def print_section(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        say()
        print_table(headings, rows)


def print_facts(title: str, facts: Mapping[str, object]) -> None:
    say(title, bold=True)
    for name, value in facts.items():
        for number, line in enumerate(str(value or "").expandtabs(4).splitlines()):
            say(f"  {'' if number else name.replace('_', ' '):<16} {line}")


def _cell(value: object) -> str:
    """An int is a count. Pass an id as text."""
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else plain(value)


def node_name(dataset: str, column: str | None) -> str:
    return f"{dataset}#{column}" if column else dataset


def link_ends(link: Mapping[str, Any]) -> list[str]:
    """Returns the source and the target of a link that has `source_field` and `target_field`."""
    return [node_name(link[end], ".".join(link[f"{end}_field"])) for end in ("source", "target")]


def when(moment: str | None) -> str:
    """One of the API's times, to the second, in a form that --since takes."""
    return f"{datetime.fromisoformat(moment).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" if moment else "-"


def ago(moment: str | None) -> str:
    if moment is None:
        return "never"
    return f"{duration((datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds())} ago"


def progress_bar() -> "Progress":
    """A bar on standard error, if that is a terminal. Each task needs a field `detail`."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
