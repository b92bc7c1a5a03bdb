"""Places a graph in layers from left to right, with few crossings. Pure geometry: it knows nothing of datasets.

Graphviz's wheel would do this too, but it unpacks to 110 MB and needs X11 and GLib, which a slim image lacks.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

WIDTH = 184
# Between layers. It widens with how far its edges climb, so that they do not run side by side.
LEAST_GAP = 56
WIDEST_GAP = 280
GAP_PER_CLIMB = 0.4
# Between the ends of edges on a box's side.
PORT_GAP = 9
BOX_GAP = 14
LANE_GAP = 10
MARGIN = 24
SWEEPS = 8

Point = tuple[float, float]


class Edge(NamedTuple):
    source: str
    target: str
    # How far below the top of each box it is fixed. Without one, the edges of a side are spread over it.
    source_port: float | None = None
    target_port: float | None = None


class Layout(NamedTuple):
    # Each box's top left corner.
    boxes: dict[str, Point]
    # A box with many edges is taller than it asked to be.
    heights: dict[str, float]
    # For each edge, the points that it passes, from its source to its target.
    routes: list[list[Point]]
    width: float
    height: float


@dataclass(eq=False, slots=True)
class _Slot:
    """A box, or the lane in which an edge crosses a layer."""

    layer: int
    height: float
    x: float = 0
    middle: float = 0
    left: list["_Slot"] = field(default_factory=list)
    right: list["_Slot"] = field(default_factory=list)

    @property
    def y(self) -> float:
        return round(self.middle - self.height / 2)


class _End(NamedTuple):
    """Where an edge meets a box."""

    edge: int
    is_target: bool
    # The next slot on its way.
    toward: _Slot


# By box, and by whether they are on its right side.
_FreeEnds = dict[tuple[_Slot, bool], list[_End]]


def lay_out(heights: Mapping[str, float], edges: Sequence[Edge], steps: Mapping[str, int] | None = None) -> Layout:
    """The same boxes and edges in the same order always give the same picture.

    `steps` says how far along the flow each box is. A cycle is broken where it goes back a step.
    """
    pairs = [(edge.source, edge.target) for edge in edges if edge.source != edge.target]
    layer_of = _layers(list(heights), pairs, steps or dict.fromkeys(heights, 0))
    boxes = {name: _Slot(layer_of[name], height) for name, height in heights.items()}
    chains = [_chain(boxes[edge.source], boxes[edge.target]) for edge in edges]
    free_ends = _free_ends(edges, chains)
    for (box, _), ends in free_ends.items():
        box.height = max(box.height, PORT_GAP * (len(ends) + 1))
    layers: list[list[_Slot]] = [[] for _ in range(max(layer_of.values()) + 1)]
    for slot in (*boxes.values(), *(lane for chain in chains for lane in chain[1:-1])):
        layers[slot.layer].append(slot)
    layers = _reduce_crossings(layers)
    _straighten(layers)
    _space_out(layers)
    ports = _ports(edges, free_ends)
    return Layout(
        {name: (box.x, box.y) for name, box in boxes.items()},
        {name: box.height for name, box in boxes.items()},
        [_route(chain, *its_ports) for chain, its_ports in zip(chains, ports, strict=True)],
        layers[-1][0].x + WIDTH + MARGIN,
        max(slot.y + slot.height for layer in layers for slot in layer) + MARGIN,
    )


def _in_order(names: list[str], pairs: list[tuple[str, str]]) -> list[str]:
    """Each source before its targets, but for one pair in each cycle."""
    targets = defaultdict(list)
    for source, target in pairs:
        targets[source].append(target)
    seen, finished = set(), []

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for target in targets[name]:
                visit(target)
            finished.append(name)

    for name in names:
        visit(name)
    return finished[::-1]


def _layers(names: list[str], pairs: list[tuple[str, str]], steps: Mapping[str, int]) -> dict[str, int]:
    reached_from = cache(lambda name: set(_in_order([name], pairs)))
    forward = [
        (target, source) if steps[source] > steps[target] and source in reached_from(target) else (source, target)
        for source, target in pairs
    ]
    rank = {name: position for position, name in enumerate(_in_order(names, forward))}
    after = defaultdict(list)
    for pair in pairs:
        first, second = sorted(pair, key=rank.__getitem__)
        after[first].append(second)
    layer = dict.fromkeys(names, 0)
    for name in rank:
        for later in after[name]:
            layer[later] = max(layer[later], layer[name] + 1)
    # A source belongs next to its first reader, and not at the far left.
    fed = {later for laters in after.values() for later in laters}
    for name in reversed(rank):
        if after[name] and (name not in fed or len(after[name]) > 1):
            layer[name] = min(layer[later] for later in after[name]) - 1
    dense = {number: position for position, number in enumerate(sorted(set(layer.values())))}
    return {name: dense[number] for name, number in layer.items()}


def _chain(source: _Slot, target: _Slot) -> list[_Slot]:
    """The slots that an edge passes. It has its lanes to itself, so that it can be followed and clicked."""
    if source is target:
        return [source]
    way = 1 if source.layer < target.layer else -1
    chain = [source, *(_Slot(n, 0) for n in range(source.layer + way, target.layer, way)), target]
    for left, right in pairwise(chain[::way]):
        if right not in left.right:
            left.right.append(right)
            right.left.append(left)
    return chain


def _free_ends(edges: Sequence[Edge], chains: list[list[_Slot]]) -> _FreeEnds:
    found: _FreeEnds = defaultdict(list)
    for number, (edge, chain) in enumerate(zip(edges, chains, strict=True)):
        for is_target, port, way in ((False, edge.source_port, chain), (True, edge.target_port, chain[::-1])):
            box, toward = way[0], way[:2][-1]
            if port is None:
                found[box, toward.layer >= box.layer].append(_End(number, is_target, toward))
    return found


def _ports(edges: Sequence[Edge], free_ends: _FreeEnds) -> list[list[float]]:
    """For each edge, its source's and its target's. On a side they are in the order of where they lead."""
    ports = [[edge.source_port or 0, edge.target_port or 0] for edge in edges]
    for (box, _), ends in free_ends.items():
        for position, end in enumerate(sorted(ends, key=lambda end: (end.toward.middle, end.edge)), 1):
            ports[end.edge][end.is_target] = round(box.height * position / (len(ends) + 1))
    return ports


def _space_out(layers: list[list[_Slot]]) -> None:
    climbs = (
        max((abs(slot.middle - right.middle) for slot in layer for right in slot.right), default=0) for layer in layers
    )
    steps = (WIDTH + round(min(max(GAP_PER_CLIMB * climb, LEAST_GAP), WIDEST_GAP)) for climb in climbs)
    for layer, x in zip(layers, accumulate(steps, initial=MARGIN), strict=False):
        for slot in layer:
            slot.x = x


def _reduce_crossings(layers: list[list[_Slot]]) -> list[list[_Slot]]:
    """Sorts each layer by where its neighbours are, to and fro, and keeps the order with the fewest crossings."""
    orders = []
    for sweep in range(SWEEPS):
        forward = sweep % 2 == 0
        for fixed, layer in pairwise(layers if forward else layers[::-1]):
            place = {slot: position / len(fixed) for position, slot in enumerate(fixed)}
            pull = {
                slot: _mean([place[near] for near in (slot.left if forward else slot.right)] or [position / len(layer)])
                for position, slot in enumerate(layer)
            }
            layer.sort(key=pull.__getitem__)
        orders.append([list(layer) for layer in layers])
    return min(orders, key=_crossings)


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def _crossings(layers: list[list[_Slot]]) -> int:
    place = {slot: position for layer in layers for position, slot in enumerate(layer)}
    crossings = 0
    for layer in layers:
        above: list[int] = []
        for _, end in sorted((place[slot], place[right]) for slot in layer for right in slot.right):
            position = bisect_right(above, end)
            crossings += len(above) - position
            above.insert(position, end)
    return crossings


def _straighten(layers: list[list[_Slot]]) -> None:
    stacks = [(layer, _packed(layer), [slot.left + slot.right or [slot] for slot in layer]) for layer in layers]
    for layer, offsets, _ in stacks:
        _stack(layer, offsets, [0] * len(layer))
    for sweep in range(4 * SWEEPS + 1):
        for layer, offsets, neighbours in stacks if sweep % 2 == 0 else stacks[::-1]:
            _stack(layer, offsets, [_mean([near.middle for near in its]) for its in neighbours])
    top = min(slot.middle - slot.height / 2 for layer in layers for slot in layer)
    for slot in (slot for layer in layers for slot in layer):
        slot.middle = round(slot.middle - slot.height / 2 - top + MARGIN) + slot.height / 2


def _packed(layer: list[_Slot]) -> list[float]:
    """How far below the first slot's middle each one's is, when they stand as close as they may."""
    steps = (
        (above.height + below.height) / 2 + (BOX_GAP if above.height or below.height else LANE_GAP)
        for above, below in pairwise(layer)
    )
    return [0, *accumulate(steps)]


def _stack(layer: list[_Slot], offsets: Sequence[float], middles: Sequence[float]) -> None:
    """Puts each slot as near to its wanted middle as order and room allow. Slots that would collide move as one."""
    # For each group of slots that touch: their mean shift, and their number.
    groups: list[tuple[float, int]] = []
    for middle, offset in zip(middles, offsets, strict=True):
        shift, size = middle - offset, 1
        while groups and groups[-1][0] > shift:
            other, more = groups.pop()
            shift, size = (shift * size + other * more) / (size + more), size + more
        groups.append((shift, size))
    shifts = [shift for shift, size in groups for _ in range(size)]
    for slot, shift, offset in zip(layer, shifts, offsets, strict=True):
        slot.middle = shift + offset


def _route(chain: list[_Slot], source_port: float, target_port: float) -> list[Point]:
    source, target = chain[0], chain[-1]
    # An edge that runs back leaves on the left and arrives on the right. One into its own box stays on the right.
    leave, arrive = (WIDTH, 0) if source.layer < target.layer else (0, WIDTH) if chain[1:] else (WIDTH, WIDTH)
    lanes = [(lane.x + side, lane.y) for lane in chain[1:-1] for side in (arrive, leave)]
    return [(source.x + leave, source.y + source_port), *lanes, (target.x + arrive, target.y + target_port)]
