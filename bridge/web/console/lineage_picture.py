"""A dataset's neighbourhood as boxes and curves, ready for the SVG template."""

import unicodedata
from collections import defaultdict
from itertools import accumulate, pairwise
from typing import NamedTuple

from bridge.graph.layout import MARGIN, WIDTH, Point, Wire, lay_out
from bridge.graph.neighbourhood import Neighbourhood
from bridge.store.ledger.keys import name_levels
from bridge.store.ledger.links import LedgerLink, Node

LINE = 16
# What a box's head needs besides the lines of its title.
PADDING = 26
ROW = 22
# In letters of ordinary width, for the 160 px inside a box.
TITLE_ROOM, COLUMN_ROOM, SMALL_ROOM = 19, 21, 25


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
    rows: list[Row]


class Curve(NamedTuple):
    edge: LedgerLink
    path: str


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


def place_of(fqn: str) -> str:
    """What tells it from another of the same short name: the system, and the level above."""
    return " · ".join([fqn.partition(":")[0], *name_levels(fqn)[-2:-1]])


def draw(found: Neighbourhood) -> Picture:
    columns: defaultdict[str, list[str]] = defaultdict(list)
    for node in sorted({*found.upstream.distances, *found.downstream.distances}):
        columns[node.fqn] += [node.field] if node.field else []

    titles = {fqn: _wrapped(short_name(fqn)) for fqn in columns}
    heads = {fqn: PADDING + LINE * len(lines) for fqn, lines in titles.items()}

    def port(node: Node) -> float:
        head = heads[node.fqn]
        return head + ROW * (columns[node.fqn].index(node.field) + 0.5) if node.field else head / 2

    # The far sources come first, so that a cycle is broken at the wire that leads back to them.
    order = dict.fromkeys(node.fqn for node in (*reversed(found.upstream.distances), *found.downstream.distances))
    heights = {fqn: heads[fqn] + ROW * len(columns[fqn]) + (4 if columns[fqn] else 0) for fqn in order}
    edges = dict.fromkeys([*found.upstream.edges, *found.downstream.edges])
    wires = [Wire(edge.source.fqn, edge.target.fqn, port(edge.source), port(edge.target)) for edge in edges]
    layout = lay_out(heights, wires)
    boxes = []
    for fqn, (x, y) in sorted(layout.boxes.items(), key=lambda item: item[1]):
        rows = [Row(name, _fitted(name, COLUMN_ROOM), heads[fqn] + ROW * n) for n, name in enumerate(columns[fqn])]
        boxes.append(Box(fqn, titles[fqn], _fitted(place_of(fqn), SMALL_ROOM), x, y, heights[fqn], rows))
    curves = [Curve(edge, _path(route)) for edge, route in zip(edges, layout.routes, strict=True)]
    return Picture(boxes, curves, layout.width, layout.height)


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


def _wrapped(name: str) -> list[str]:
    """On two lines if it needs them, broken between words where it has any."""
    fitting = sum(width <= TITLE_ROOM for width in accumulate(map(_width, name)))
    if fitting == len(name):
        return [name]
    end = max((n + 1 for n in range(fitting // 3, fitting) if not name[n].isalnum()), default=fitting)
    return [name[:end], _fitted(name[end:], TITLE_ROOM)]


def _fitted(text: str, room: int) -> str:
    """SVG does not wrap or cut. A long name loses its middle, as both ends tell tables apart."""
    widths = [_width(character) for character in text]
    if sum(widths) <= room:
        return text
    head, tail = (sum(width <= (room - 1) / 2 for width in accumulate(side)) for side in (widths, widths[::-1]))
    return f"{text[:head]}…{text[-tail:]}"


def _width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 2
    return 1.7 if character in "mwMW%@" else 1.3 if character.isupper() or character in "&#<=>+" else 1
