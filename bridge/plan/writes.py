"""The write plan: the difference between what a run's lineage is and what Dataplex has been sent."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum

from bridge.plan.memory import LinksWrite, Progress, RunMemory, RunWrite
from bridge.translate.ids import digest, lineage_event_id, link_mark
from bridge.translate.lineage import Lineage, LineageProcess, LineageRun, Link, RunState
from bridge.translate.rules import Rules

LINKS_PER_EVENT = 100
# Under 4 MB at four bytes each. A larger message is refused with the code that otherwise means "quota".
CHARACTERS_PER_EVENT = 900_000
DAY = 86_400
# Google keeps lineage for 30 days; a few more cover any difference in how the days are counted.
MEMORY_SECONDS = 35 * DAY
RETENTION_SECONDS = 30 * DAY
MAY_NEVER_BE_FOUND = "Dataplex keeps lineage for 30 days, and may accept links with an older time and never show them."


class LinkTiming(StrEnum):
    WRITE = "write"
    # The run has not ended: its links wait for the end, or for the hold to run out.
    HOLD = "hold"
    NEVER = "never"


@dataclass(frozen=True, slots=True)
class Timing:
    """Times of receipt, by the bridge's clock. No timer trusts `eventTime`."""

    now: float
    first_received_at: float
    last_received_at: float
    hold_seconds: float


@dataclass(frozen=True, slots=True)
class Plan:
    memory: RunMemory
    notes: tuple[str, ...] = ()
    # When to look at the run again although no event has come.
    wake_at: float | None = None


def link_timing(lineage: Lineage, rules: Rules) -> LinkTiming:
    if lineage.streaming or lineage.run.state is RunState.COMPLETED:
        return LinkTiming.WRITE
    if lineage.run.state is RunState.STARTED:
        return LinkTiming.HOLD
    return LinkTiming.WRITE if rules.links_on_failure else LinkTiming.NEVER


def links_due(lineage: Lineage, rules: Rules, timing: Timing) -> tuple[bool, tuple[str, ...], float | None]:
    """Whether the run's links count now, with a note for the operator and the time to ask again."""
    when = link_timing(lineage, rules)
    if when is LinkTiming.WRITE or not (lineage.table_links or lineage.column_links):
        return True, (), None
    if when is LinkTiming.NEVER:
        return False, (f"The run {lineage.run.state.lower()}, so it draws no links.",), None
    hold_ends = timing.first_received_at + timing.hold_seconds
    if timing.now < hold_ends:
        return False, ("The run has not ended, so its links wait.",), hold_ends
    return True, (f"The run had not ended after {timing.hold_seconds:g} s, so its links were drawn anyway.",), None


def plan_writes(
    lineage: Lineage,
    memory: RunMemory,
    run_name: str,
    rules: Rules,
    timing: Timing,
    new_request_id: Callable[[], str],
    *,
    columns_are_drawn: bool = False,
) -> Plan:
    """Adds to `memory` what is still to be written. Writes of unknown outcome stay in it as they are."""
    due, notes, wake_at = links_due(lineage, rules, timing)
    memory = replace(
        memory,
        run=memory.run if lineage.run_left_to_google else _run_write(lineage.run, memory.run, new_request_id),
        # Refused table links are tried again: the event that follows them is not delivered until they are in.
        lineage_events=[w for w in memory.lineage_events if w.progress is not Progress.REFUSED or w.of_columns],
    )
    if due:
        if lineage.streaming or lineage.declared:
            memory = _refreshed(memory, timing.last_received_at)
        spares_columns = columns_are_drawn or not rules.send_column_links
        writes = list(_links_writes(lineage, memory, run_name, timing, new_request_id, spares_columns))
        memory.lineage_events += writes
        has_omitted = any(w.of_columns and w.progress is Progress.OMITTED for w in memory.lineage_events)
        if has_omitted and not rules.send_column_links:
            notes += ("Its column links are in the ledger, and were not sent: rules.send_column_links is off.",)
        elif has_omitted and columns_are_drawn:
            notes += ("Another run of this job has drawn the same column links today, so they were not sent again.",)
        sent = (write for write in memory.lineage_events if write.progress is not Progress.OMITTED)
        if any(is_too_old(write.start_time, write.planned_at) for write in sent):
            notes += (f"The run's time is over 30 days before its receipt. {MAY_NEVER_BE_FOUND}",)
    if memory.retracted:
        notes += (f"An operator has retracted {len(memory.retracted):,} of this run's links.",)
    return Plan(memory, notes, wake_at)


def is_too_old(event_time: str, now: float) -> bool:
    """`event_time` is in the normal form."""
    return datetime.fromisoformat(event_time).timestamp() < now - RETENTION_SECONDS


def without_retracted(lineage: Lineage, memory: RunMemory) -> Lineage:
    """A column link goes with the link between its tables, and a dataset with its last link."""
    if not memory.retracted:
        return lineage
    tables = tuple(link for link in lineage.table_links if link_mark(link) not in memory.retracted)
    gone = {link.ends for link in set(lineage.table_links) - set(tables)}
    columns = (link for link in lineage.column_links if link.ends not in gone)
    unread = {source for source, _ in gone} - {link.source for link in tables}
    unwritten = {target for _, target in gone} - {link.target for link in tables}
    inputs = tuple(fqn for fqn in lineage.inputs if fqn not in unread)
    outputs = tuple(fqn for fqn in lineage.outputs if fqn not in unwritten)
    named = {*inputs, *outputs, *(end for link in tables for end in link.ends)}
    return replace(
        lineage,
        inputs=inputs,
        outputs=outputs,
        descriptions=tuple(description for description in lineage.descriptions if description.fqn in named),
        table_links=tables,
        column_links=tuple(link for link in columns if link_mark(link) not in memory.retracted),
    )


def is_left_to_google(lineage: Lineage, link: Link) -> bool:
    return lineage.run_left_to_google or link.ends in lineage.left_to_google


def columns_digest(lineage: Lineage) -> str | None:
    """Equal for two runs of one day with the same column links. A stream has its own daily refresh."""
    if not lineage.column_links or lineage.streaming or lineage.declared:
        return None
    sent = [tuple(link) for link in lineage.column_links if not is_left_to_google(lineage, link)]
    return digest(lineage.run.start_time[:10], sent)


def after_replay(memory: RunMemory, replays: int) -> RunMemory:
    """A replay forgets refusals, so that today's translation of them is tried."""
    if replays == memory.replays:
        return memory
    return replace(
        memory,
        lineage_events=[write for write in memory.lineage_events if write.progress is not Progress.REFUSED],
        replays=replays,
    )


def after_not_found(memory: RunMemory, new_request_id: Callable[[], str]) -> RunMemory:
    """Google has forgotten the parent. It may answer an old request id from memory, so each is renewed."""
    return replace(
        memory,
        run=RunWrite(memory.run.run, new_request_id()) if memory.run else None,
        lineage_events=[
            replace(write, request_id=new_request_id()) if write.progress is Progress.PLANNED else write
            for write in memory.lineage_events
        ],
    )


def after_refused_parent(memory: RunMemory, carried: Collection[str]) -> RunMemory:
    """The process or the run was refused, so this try sent no links. Those `carried` over may have been sent before."""
    is_unwritten = memory.run is not None and memory.run.progress is Progress.PLANNED
    return replace(
        memory,
        run=replace(memory.run, progress=Progress.REFUSED) if memory.run and is_unwritten else memory.run,
        lineage_events=[write for write in memory.lineage_events if write.id in carried],
    )


def newer_process(known: LineageProcess, known_as_of: str, lineage: Lineage) -> LineageProcess:
    """What a job's process should say, given what it says and another run. An older run changes nothing."""
    if lineage.run.start_time < known_as_of:
        return known
    if lineage.run.state is RunState.COMPLETED:
        return lineage.process
    # A START often lacks what the COMPLETE will bring. Were it to erase that, each run would cost two writes more.
    return replace(lineage.process, attributes=known.attributes | lineage.process.attributes)


def _run_write(run: LineageRun, known: RunWrite | None, new_request_id: Callable[[], str]) -> RunWrite:
    if known is None or known.progress is Progress.REFUSED:
        return RunWrite(run, new_request_id())
    # An open run is written only by CreateRun, so a call that lands late cannot reopen it.
    if run.state is RunState.STARTED or run == known.run:
        return known
    return RunWrite(run, new_request_id())


def _refreshed(memory: RunMemory, received_at: float) -> RunMemory:
    """A run that never ends writes its links again each day, or Google would forget them."""
    if memory.refreshed_at is not None and received_at < memory.refreshed_at + DAY:
        return memory
    kept = [write for write in memory.lineage_events if write.planned_at > received_at - MEMORY_SECONDS]
    # A run may turn out to be streaming after some links were written. Those count toward its first day.
    since = min([received_at, *(write.planned_at for write in kept)]) if memory.refreshed_at is None else received_at
    return replace(memory, lineage_events=kept, refreshed_at=since)


def _links_writes(
    lineage: Lineage,
    memory: RunMemory,
    run_name: str,
    timing: Timing,
    new_request_id: Callable[[], str],
    spares_columns: bool,
) -> Iterator[LinksWrite]:
    since = memory.refreshed_at or 0
    counted = [w for w in memory.lineage_events if w.planned_at >= since or w.progress is Progress.PLANNED]
    # The kind of dependency is left out: the same two columns are one link.
    known = {link.identity for write in counted if write.progress is not Progress.OMITTED for link in write.links}
    omitted = {link.identity for write in counted if write.progress is Progress.OMITTED for link in write.links}
    is_refresh = len(counted) < len(memory.lineage_events)
    salt = datetime.fromtimestamp(since, UTC).date().isoformat() if is_refresh else ""
    salt += f"/{memory.withdrawals}" if memory.withdrawals else ""
    # Google may count its 30 days from the event's time, so a stream's links carry its latest time.
    times = (lineage.latest_time, None) if memory.refreshed_at else (lineage.run.start_time, lineage.run.end_time)
    planned_at = max(timing.last_received_at, since)
    for links, are_spared in ((lineage.table_links, False), (lineage.column_links, spares_columns)):
        wanted: list[Link] = []
        spared: list[Link] = []
        for link in links:
            if link.identity not in known:
                (spared if are_spared or is_left_to_google(lineage, link) else wanted).append(link)
        for chunk in _chunks(wanted):
            yield LinksWrite(lineage_event_id(run_name, chunk, salt), new_request_id(), chunk, *times, planned_at)
        # Remembered all the same, so that a retraction finds them, and takes them out of the ledger.
        if new := tuple(link for link in spared if link.identity not in omitted):
            yield LinksWrite("", "", new, *times, planned_at, Progress.OMITTED)


def _chunks(links: Sequence[Link]) -> Iterator[tuple[Link, ...]]:
    chunk: list[Link] = []
    characters = 0
    for link in links:
        length = sum(map(len, (link.source, link.target, *link.source_field, *link.target_field)))
        if len(chunk) == LINKS_PER_EVENT or characters + length > CHARACTERS_PER_EVENT:
            yield tuple(chunk)
            chunk, characters = [], 0
        chunk.append(link)
        characters += length
    if chunk:
        yield tuple(chunk)
