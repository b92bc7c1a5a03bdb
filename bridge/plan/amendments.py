"""Changes to what a run has written already: withdrawing links, and writing lost ones again."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from bridge.plan.memory import LinksWrite, Progress, RunMemory, RunWrite
from bridge.plan.writes import DAY
from bridge.translate.ids import lineage_event_id, link_mark
from bridge.translate.lineage import Attributes, Link

# Those that Dataplex has, or may have.
SENT = (Progress.PLANNED, Progress.WRITTEN)
# Google keeps lineage for 30 days.
SURELY_KEPT_SECONDS = 29 * DAY
# The attributes in which a producer's own words may name a dataset.
PROSE = ("sql", "description", "error")


class LinkDecision(Enum):
    KEEP = auto()
    # For good.
    RETRACT = auto()
    # For as long as the rules do not draw it.
    WITHDRAW = auto()
    # It is true, but Google reports it itself: it leaves Dataplex, and stays in the ledger.
    LEAVE_TO_GOOGLE = auto()


Judge = Callable[[LinksWrite, Link], LinkDecision]


class Withdrawal(NamedTuple):
    memory: RunMemory
    # Each once, although a stream has written it every day.
    links: list[Link]
    # The lineage events to delete, by id, each with the number of withdrawn links in it.
    doomed: dict[str, int]


def withdraw(memory: RunMemory, run_name: str, judge: Judge, new_request_id: Callable[[], str]) -> Withdrawal:
    """A lineage event cannot be edited. So one that holds a withdrawn link goes, and its other links get a new one."""
    writes: list[LinksWrite] = []
    withdrawn: dict[tuple[object, ...], Link] = {}
    doomed: dict[str, int] = {}
    retracted, stale = set(memory.retracted), set(memory.withdrawn)
    unlinked = _unlinked_tables(memory, judge)
    for write in memory.lineage_events:
        by_decision: dict[LinkDecision, list[Link]] = {decision: [] for decision in LinkDecision}
        for link in write.links:
            decision = unlinked.get(link.ends) or judge(write, link)
            if decision is LinkDecision.LEAVE_TO_GOOGLE and write.progress not in SENT:
                decision = LinkDecision.KEEP
            by_decision[decision].append(link)
        kept, left = by_decision[LinkDecision.KEEP], by_decision[LinkDecision.LEAVE_TO_GOOGLE]
        gone = by_decision[LinkDecision.RETRACT] + by_decision[LinkDecision.WITHDRAW]
        if not gone and not left:
            writes.append(write)
            continue
        before = len(withdrawn)
        withdrawn |= {link.identity: link for link in gone + left}
        retracted.update(map(link_mark, by_decision[LinkDecision.RETRACT]))
        stale.update(map(link_mark, by_decision[LinkDecision.WITHDRAW]))
        if write.progress in SENT:
            doomed[write.id] = len(withdrawn) - before
        if kept and write.progress in SENT:
            # The old id salts the new one, which so can never be that of an event that is about to be deleted.
            new_id = lineage_event_id(run_name, kept, salt=write.id)
            write_again = replace(write, id=new_id, request_id=new_request_id(), progress=Progress.PLANNED)
            writes.append(replace(write_again, links=tuple(kept)))
        elif kept:
            writes.append(replace(write, links=tuple(kept)))
        if left:
            writes.append(replace(write, id="", request_id="", links=tuple(left), progress=Progress.OMITTED))
    amended = replace(
        memory,
        lineage_events=writes,
        retracted=frozenset(retracted),
        withdrawn=frozenset(stale),
        withdrawals=memory.withdrawals + bool(doomed),
    )
    return Withdrawal(amended, list(withdrawn.values()), doomed)


def _unlinked_tables(memory: RunMemory, judge: Judge) -> dict[tuple[str, str], LinkDecision]:
    """The pairs that lose their table link. A column link that stayed would draw it all the same."""
    gone: dict[tuple[str, str], LinkDecision] = {}
    kept: set[tuple[str, str]] = set()
    for write in memory.lineage_events:
        for link in () if write.of_columns else write.links:
            if (decision := judge(write, link)) in (LinkDecision.RETRACT, LinkDecision.WITHDRAW):
                gone[link.ends] = decision
            else:
                kept.add(link.ends)
    return {ends: decision for ends, decision in gone.items() if ends not in kept}


def without_prose(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if name not in PROSE}


def after_erasure(memory: RunMemory, new_request_id: Callable[[], str]) -> RunMemory:
    """Without the words that may name the dataset: the run's own, and Google's in a refusal."""
    writes = [replace(write, refusal=write.refusal and "Its reason was erased.") for write in memory.lineage_events]
    memory = replace(memory, lineage_events=writes, has_lost_events=True)
    if memory.run is None:
        return memory
    plain = replace(memory.run.run, attributes=without_prose(memory.run.run.attributes))
    return memory if plain == memory.run.run else replace(memory, run=RunWrite(plain, new_request_id()))
