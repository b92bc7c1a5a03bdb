"""A dataset's neighbourhood as boxes and curves, ready for the SVG template."""

import math
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Mapping
from functools import lru_cache
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from bridge.graph.layout import MARGIN, WIDTH, Edge, Point, lay_out
from bridge.graph.neighbourhood import Neighbourhood
from bridge.store.ledger.keys import name_levels
from bridge.store.ledger.links import LedgerLink, Node
from bridge.translate.lineage import Basis

LINE = 16
# What a box's head needs besides the lines of its title.
PADDING = 26
ROW = 22
# In letters of ordinary width, for the 160 px inside a box.
TITLE_ROOM = 19
COLUMN_ROOM = 21
SMALL_ROOM = 25
MAX_LINES = 4
# How much of what names share is shown before the place where they differ.
CONTEXT = 6


class Row(NamedTuple):
    column: str
    label: str
    y: float


class Box(NamedTuple):
    fqn: str
    title: list[str]
    place: str
    x: float
    y: float
    height: float
    # Where its text begins, below its top.
    top: float
    rows: list[Row]


class Curve(NamedTuple):
    edge: LedgerLink
    label: str
    path: str
    # It closes a cycle, and so runs to the left.
    leads_back: bool

    @property
    def kinds(self) -> list[str]:
        is_assumed = self.edge.basis is Basis.ASSUMED
        marks = {
            "past": not self.edge.current,
            "dormant": self.edge.dormant,
            "assumed": is_assumed,
            "back": self.leads_back,
        }
        return [kind for kind, applies in marks.items() if applies]


class Picture(NamedTuple):
    boxes: list[Box]
    curves: list[Curve]
    width: float
    height: float
    box_width: int = WIDTH
    line_height: int = LINE
    row_height: int = ROW


def short_name(fqn: str) -> str:
    return name_levels(fqn)[-1]


def place_of(fqn: str, levels: int | None = None) -> str:
    """What tells it from another of the same short name: the system, and the `levels` above it, or all of them."""
    above = name_levels(fqn)[:-1]
    system = fqn.partition(":")[0]
    return f"{system} · {'.'.join(above[-levels:] if levels else above)}" if above else system


def draw(found: Neighbourhood) -> Picture:
    columns: defaultdict[str, list[str]] = defaultdict(list)
    for node in sorted({*found.upstream.distances, *found.downstream.distances}):
        columns[node.fqn] += [node.field] if node.field else []

    names = {fqn: short_name(fqn) for fqn in columns}
    titles = {fqn: wrapped(name, TITLE_ROOM) for fqn, name in names.items()}
    places = {fqn: elided(place_of(fqn, levels=1), SMALL_ROOM) for fqn in columns}
    places = _disambiguated(places, SMALL_ROOM, beside={fqn: tuple(lines) for fqn, lines in titles.items()})
    heads = {fqn: PADDING + LINE * (len(lines) + (fqn in found.failing)) for fqn, lines in titles.items()}

    def port(node: Node) -> float | None:
        return heads[node.fqn] + ROW * (columns[node.fqn].index(node.field) + 0.5) if node.field else None

    order = dict.fromkeys(node.fqn for node in (*reversed(found.upstream.distances), *found.downstream.distances))
    heights = {fqn: heads[fqn] + ROW * len(columns[fqn]) + (4 if columns[fqn] else 0) for fqn in order}
    edges = list(
        {edge.ends: edge for edge in (*found.upstream.edges, *found.downstream.edges, *found.cross_links)}.values()
    )
    placed = [Edge(edge.source.fqn, edge.target.fqn, port(edge.source), port(edge.target)) for edge in edges]
    layout = lay_out(heights, placed, _steps(found))
    boxes = []
    for fqn, (x, y) in sorted(layout.boxes.items(), key=lambda item: item[1]):
        labels = _disambiguated({name: elided(name, COLUMN_ROOM) for name in columns[fqn]}, COLUMN_ROOM)
        rows = [Row(name, labels[name], heads[fqn] + ROW * n) for n, name in enumerate(columns[fqn])]
        height = layout.heights[fqn]
        boxes.append(Box(fqn, titles[fqn], places[fqn], x, y, height, (height - heights[fqn]) // 2, rows))
    curves = [
        Curve(edge, f"{names[edge.source.fqn]} → {names[edge.target.fqn]}", _path(route), route[-1][0] < route[0][0])
        for edge, route in zip(edges, layout.routes, strict=True)
    ]
    return Picture(boxes, curves, layout.width, layout.height)


def _steps(found: Neighbourhood) -> dict[str, int]:
    """From the centre: negative for a source, positive for a reader. In a cycle the shorter way counts."""
    up, down = (
        {node.fqn: distance for node, distance in sorted(walk.distances.items(), key=lambda item: -item[1])}
        for walk in (found.upstream, found.downstream)
    )
    return {fqn: -up[fqn] if up.get(fqn, math.inf) <= down.get(fqn, math.inf) else down[fqn] for fqn in up | down}


def _path(route: list[Point]) -> str:
    (x, y), (end_x, end_y) = route[0], route[-1]
    if x == end_x:
        y, end_y = (y - 8, y + 8) if y == end_y else (y, end_y)
        return f"M{x:g} {y:g}C{x + MARGIN:g} {y:g} {x + MARGIN:g} {end_y:g} {x:g} {end_y:g}"
    # Each curve ends level, so that the arrowhead does.
    bends = (
        f"C{(x1 + x2) / 2:g} {y1:g} {(x1 + x2) / 2:g} {y2:g} {x2:g} {y2:g}" for (x1, y1), (x2, y2) in pairwise(route)
    )
    return f"M{x:g} {y:g}" + "".join(bends)


def wrapped(name: str, room: int) -> list[str]:
    """Broken between words where it has any. Only the last line is ever cut."""
    lines: list[str] = []
    while (fitting := _fitting(name, room)) < len(name) and len(lines) < MAX_LINES - 1:
        end = max((n + 1 for n in range(fitting // 3, fitting) if not name[n].isalnum()), default=fitting)
        lines.append(name[:end])
        name = name[end:]
    return [*lines, elided(name, room)]


def elided(text: str, room: int) -> str:
    """A long name loses its middle, as both ends tell tables apart."""
    if _fitting(text, room) == len(text):
        return text
    head, tail = (_fitting(side, (room - 1) / 2) for side in (text, text[::-1]))
    return f"{text[:head]}…{text[-tail:]}"


def _disambiguated(
    labels: Mapping[str, str], room: int, beside: Mapping[str, Hashable] | None = None
) -> dict[str, str]:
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
        shown |= {name: f"{elided(shown[name], room - 6)} ({number})" for number, name in enumerate(names, 1)}
    return shown


def _excerpt(name: str, start: int, room: int) -> str:
    end = start + _fitting(name[start:], room - 4)
    return f"{'…' if start else ''}{name[start:end]}{'…' if name[end:] else ''}"


def _fitting(text: str, room: float) -> int:
    return bisect_right(list(accumulate(map(_width, text[: int(room) + 1]))), room)


@lru_cache(maxsize=1024)
def _width(character: str) -> float:
    """SVG neither wraps nor cuts, so widths are estimated, in letters of ordinary width."""
    if unicodedata.east_asian_width(character) in "WF":
        return 2
    return 1.7 if character in "mwMW%@…" else 1.3 if character.isupper() or character in "&#<=>+" else 1
