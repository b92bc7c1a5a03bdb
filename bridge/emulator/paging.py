"""Pages that resume after the last item served, so writes and deletes between two pages skip and repeat nothing."""

import bisect
import heapq
import itertools
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Protocol, TypeVar

from bridge.emulator import names
from bridge.emulator.protocol import BadRequest, Message, require

MAX_PAGE_SIZE = 100

Position = tuple[int, ...]


class Positioned(Protocol):
    @property
    def position(self) -> Position: ...


Item = TypeVar("Item", bound=Positioned)

_position = attrgetter("position")


def insert(items: list[Item], item: Item) -> None:
    bisect.insort(items, item, key=_position)


def remove(items: list[Item], item: Item) -> None:
    del items[bisect.bisect_left(items, item.position, key=_position)]


def page(request: Message, *lists: Sequence[Item], default_size: int = 50) -> tuple[list[Item], str]:
    """One page out of lists that are each in order, and the token for the next."""
    require(request.page_size >= 0, "page_size must not be negative")
    size = min(request.page_size or default_size, MAX_PAGE_SIZE)
    query = _fingerprint(request)
    after = _resume_at(request.page_token, query)
    merged = heapq.merge(*(_following(items, after) for items in lists), key=_position)
    found = list(itertools.islice(merged, size + 1))
    if len(found) <= size:
        return found, ""
    return found[:size], "_".join([query, *map(str, found[size - 1].position)])


def _following(items: Sequence[Item], after: Position) -> Iterator[Item]:
    return (items[index] for index in range(bisect.bisect_right(items, after, key=_position), len(items)))


def _fingerprint(request: Message) -> str:
    query = type(request)()
    query.CopyFrom(request)
    query.ClearField("page_token")
    return names.digest(type(request).__name__, query.SerializeToString(deterministic=True).hex())


def _resume_at(token: str, query: str) -> Position:
    if not token:
        return ()
    issued_for, _, position = token.partition("_")
    require(issued_for == query, "page_token was not issued for this request: keep every other parameter unchanged")
    try:
        return tuple(map(int, position.split("_")))
    except ValueError:
        raise BadRequest("page_token is malformed") from None
