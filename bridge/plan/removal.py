"""Removes links from a run, as far as permits allow.

A lineage event cannot be edited. So one that holds a link to remove is deleted, but only after its other links have
been written in a copy. `with_copies` plans the first half, and `without` records the second.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bridge.plan.desired import Desired, Difference, with_retractions, without_retracted
from bridge.plan.memory import LinksWrite, Progress, RunMemory, RunWrite
from bridge.plan.processes import attributes_without_prose
from bridge.plan.writes import RETENTION_SECONDS
from bridge.translate.ids import lineage_event_id, link_hash
from bridge.translate.lineage import Link, LinkIdentity

# The operation of the permit that a run gives itself by failing. No recorded operation has this id.
NO_OPERATION = 0


@dataclass(frozen=True, slots=True)
class Permit:
    """An operation's request that one run be planned again, and its leave to remove links. This is stored data."""

    operation_id: int
    # The hashes of the links that the preview showed. They are removed only if they are still not desired.
    links: frozenset[str] = frozenset()
    # Retracts the links for good, and so makes them undesired.
    is_final: bool = False
    # It was not limited to one dataset. If it covers all the run's links, it also covers the rest of the run.
    is_whole: bool = False
    # Its share of what the operation matched, and how much of that counts as delivered once the run is written.
    counted: int = 0
    additions: int = 0
    # Of its row, once it is stored.
    id: int = 0


class Removal(NamedTuple):
    """What one permit takes from a run."""

    permit: Permit
    to_remove: list[Link]
    to_leave: list[Link]

    @property
    def identities(self) -> set[LinkIdentity]:
        return {link.identity for link in (*self.to_remove, *self.to_leave)}


class Erased(NamedTuple):
    memory: RunMemory
    links: list[Link]
    # The lineage events to delete, as `to_delete` gives them.
    deletions: dict[str, int]


def retract(wanted: Desired, memory: RunMemory, permit: Permit, *, has_new_events: bool) -> tuple[Desired, RunMemory]:
    """Applies a final permit. `has_new_events` says that the run has had events which its preview cannot have shown."""
    drawn = set(memory.links())
    links = _covered(drawn, permit)
    if permit.is_whole and links and len(links) == len(drawn) and not has_new_events:
        # Rules that have changed since it was drawn give it the same links under other names.
        links += wanted.links
    memory = with_retractions(memory, links, wanted.lineage)
    return wanted._replace(lineage=wanted.lineage and without_retracted(wanted.lineage, memory)), memory


def permitted(difference: Difference, memory: RunMemory, permits: Sequence[Permit]) -> list[Removal]:
    """One for each permit, and one more if the run has given its own."""
    removals = [
        Removal(permit, _covered(difference.to_remove, permit), _covered(difference.to_leave, permit))
        for permit in permits
    ]
    return [*removals, Removal(Permit(NO_OPERATION), difference.to_remove, [])] if memory.has_own_permit else removals


def with_copies(
    memory: RunMemory, run_name: str, going: Collection[LinkIdentity], new_request_id: Callable[[], str], now: float
) -> RunMemory:
    """Plans a copy of each link that stays, and would go with its lineage event.

    The copy of a write that Google has forgotten is only remembered. Sending it would bring back links that are past.
    """
    copies = [
        # The old id salts the new one, which so can never be that of an event that is about to be deleted.
        replace(
            write,
            id=lineage_event_id(run_name, links, salt=write.id),
            request_id=new_request_id(),
            links=links,
            progress=write.progress if write.was_written_before(now - RETENTION_SECONDS) else Progress.PLANNED,
        )
        for write, links in _without_copy(memory, going, lambda write: write.is_sent)
    ]
    return replace(memory, lineage_events=[*memory.lineage_events, *copies])


def has_copies(memory: RunMemory, going: Collection[LinkIdentity]) -> bool:
    """Whether Google has taken the copies. Refused column links hold nothing up, since it may take none at all."""

    def is_settled(write: LinksWrite) -> bool:
        return write.progress is Progress.WRITTEN or (write.of_columns and write.progress is Progress.REFUSED)

    return not any(_without_copy(memory, going, is_settled))


def to_delete(memory: RunMemory, run_name: str, going: Collection[LinkIdentity]) -> dict[str, int]:
    """The lineage events that hold these links, by name, each with the number of them that no earlier one holds."""
    uncounted, found = set(going), {}
    for write in memory.lineage_events:
        if write.is_sent and _holds_any(write, going):
            before = len(uncounted)
            uncounted.difference_update(link.identity for link in write.links)
            found[write.name(run_name)] = before - len(uncounted)
    return found


def without(memory: RunMemory, to_remove: Iterable[Link], to_leave: Iterable[Link] = ()) -> RunMemory:
    """The memory once the lineage events of `to_delete` are gone. Links that are left to Google stay as omitted."""
    removed, left = ({link.identity for link in links} for links in (to_remove, to_leave))
    going = removed | left
    writes = []
    has_deleted = False
    for write in memory.lineage_events:
        if not (write.is_sent and _holds_any(write, going)):
            links = tuple(link for link in write.links if link.identity not in removed)
            writes += [replace(write, links=links)] if links else []
            continue
        has_deleted = True
        if not write.renewal and (links := tuple(link for link in write.links if link.identity in left)):
            writes.append(replace(write, id="", request_id="", links=links, progress=Progress.OMITTED))
    return replace(memory, lineage_events=writes, withdrawals=memory.withdrawals + has_deleted)


def erased(
    memory: RunMemory, run_name: str, links: Collection[Link], new_request_id: Callable[[], str], now: float
) -> Erased:
    """Removes links at once and for good, since an erasure cannot wait for Google. It also takes the run's own words.

    The lineage events may be deleted only once the copies that this plans have been written.
    """
    going = {link.identity for link in links}
    memory = with_copies(with_retractions(memory, links, None), run_name, going, new_request_id, now)
    deletions = to_delete(memory, run_name, going)
    memory = without(memory, links)
    # Google's refusal may quote the name.
    memory.lineage_events = [
        replace(write, refusal=write.refusal and "Its reason was erased.") for write in memory.lineage_events
    ]
    if memory.run:
        plain = replace(memory.run.run, attributes=attributes_without_prose(memory.run.run.attributes))
        memory.run = memory.run if plain == memory.run.run else RunWrite(plain, new_request_id())
    return Erased(memory, list(links), deletions)


def _covered(links: Collection[Link], permit: Permit) -> list[Link]:
    """A table link stays, with its columns, if it has gained a column link that the preview did not show."""
    shown = [link for link in links if link_hash(link) in permit.links] if permit.links else []
    tables = {link.ends for link in shown if not link.target_field}
    gained = {link.ends for link in set(links).difference(shown)} & tables
    return [link for link in shown if link.ends not in gained]


def _holds_any(write: LinksWrite, identities: Collection[LinkIdentity]) -> bool:
    return any(link.identity in identities for link in write.links)


def _without_copy(
    memory: RunMemory, going: Collection[LinkIdentity], counts: Callable[[LinksWrite], bool]
) -> Iterator[tuple[LinksWrite, tuple[Link, ...]]]:
    """Each lineage event that is to be deleted, with its links that stay and have no copy that `counts`."""
    if not going:
        return
    to_go = [write for write in memory.lineage_events if write.is_sent and _holds_any(write, going)]
    # A copy has its original's time. A stream's write of another day is no copy, since it lapses on another day.
    copied = {
        (write.planned_at, link.identity)
        for write in memory.lineage_events
        if counts(write) and not _holds_any(write, going)
        for link in write.links
    }
    for write in to_go:
        staying = (link for link in write.links if link.identity not in going)
        if links := tuple(link for link in staying if (write.planned_at, link.identity) not in copied):
            copied.update((write.planned_at, link.identity) for link in links)
            yield write, links
