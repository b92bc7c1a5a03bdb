"""What a run should draw, and how that differs from what it has written.

`desired` works out the first from the run's fold and today's rules. `diff` compares it with the run's memory. Delivery
applies the difference: it always adds, and removes only with a permit. A preview shows the same difference.

For example, a run has drawn `fx_v1 -> close`, and a new rule renames `fx_v1` to `fx`. The difference is to add
`fx -> close` and to remove `fx_v1 -> close`. A replay does the first. `mend` stores a permit, and so does both.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from bridge.plan.memory import Progress, Retraction, RunMemory
from bridge.translate.filters import is_run_dropped
from bridge.translate.fold import FoldedRun
from bridge.translate.ids import digest, link_hash
from bridge.translate.knowledge import Knowledge
from bridge.translate.lineage import Gap, Lineage, Link, LinkIdentity, RunState
from bridge.translate.rules import Rules
from bridge.translate.translation import translate


class LinkTiming(StrEnum):
    WRITE = "write"
    # The run has not ended: its links wait for the end, or for the hold to run out.
    HOLD = "hold"
    NEVER = "never"


class Desired(NamedTuple):
    """What one run should have in one destination."""

    # None if it should have nothing: a rule leaves it out, or it has moved.
    lineage: Lineage | None = None
    timing: LinkTiming = LinkTiming.NEVER
    # False if the run may have drawn more than its fold tells. Then only what was retracted is to be removed.
    is_complete: bool = True

    @property
    def links(self) -> tuple[Link, ...]:
        if self.lineage is None or self.timing is LinkTiming.NEVER:
            return ()
        return *self.lineage.table_links, *self.lineage.column_links

    @property
    def datasets(self) -> set[str]:
        if self.lineage is None or self.timing is LinkTiming.NEVER:
            return set()
        return {*self.lineage.sources, *self.lineage.outputs, *(link.target for link in self.lineage.table_links)}


UNKNOWN = Desired(is_complete=False)


class Difference(NamedTuple):
    # Desired, and not written yet.
    to_add: list[Link]
    # Written, and not desired.
    to_remove: list[Link]
    # Written and true, but a rule now leaves them to Google. They go from Dataplex, and stay in the ledger.
    to_leave: list[Link]


def desired(
    folded: FoldedRun | None,
    memory: RunMemory,
    rules: Rules,
    knowledge: Knowledge | None = None,
    *,
    hold_is_over: bool = False,
) -> Desired:
    """Translates the fold, and takes out what was retracted. Raises whatever translation raises."""
    if memory.has_moved:
        return Desired()
    if folded is None:
        return UNKNOWN
    if is_run_dropped(folded, rules):
        return Desired()
    lineage = without_retracted(translate(folded, rules, knowledge), memory)
    if memory.has_lost_events or folded.pinned_bases:
        # A later event may bring SQL that is read whole, but the SQL that is gone may have used other columns.
        gaps = dict.fromkeys(sorted(lineage.sources | memory.lost_inputs), Gap.ERASED.value)
        lineage = replace(lineage, complete_inputs=frozenset(), incomplete=gaps)
    if folded.cut_inputs:
        gaps = dict.fromkeys(sorted(folded.cut_inputs), Gap.TOO_MANY_INPUTS.value)
        lineage = replace(lineage, incomplete={**lineage.incomplete, **gaps})
    timing = link_timing(lineage, rules)
    if timing is LinkTiming.HOLD and hold_is_over:
        timing = LinkTiming.WRITE
    return Desired(lineage, timing, is_complete=not memory.has_lost_events)


def diff(wanted: Desired, memory: RunMemory, *, resends_columns: bool = False) -> Difference:
    """With `resends_columns`, column links that the run had left to another run count as not written."""
    lineage, links = wanted.lineage, wanted.links
    sent: set[LinkIdentity] = set()
    omitted: set[LinkIdentity] = set()
    # Not tried again until a replay: Google may take no column links at all.
    refused_columns: set[LinkIdentity] = set()
    remembered: dict[LinkIdentity, Link] = {}
    for write in memory.lineage_events:
        identities = {link.identity: link for link in write.links}
        remembered |= identities
        if write.renewal:
            continue
        if write.is_sent:
            sent.update(identities)
        elif write.progress is Progress.OMITTED:
            omitted.update(identities)
        elif write.of_columns:
            refused_columns.update(identities)

    def is_left(link: Link) -> bool:
        return lineage is not None and is_left_to_google(lineage, link)

    def is_missing(link: Link) -> bool:
        identity = link.identity
        if identity in sent or identity in refused_columns:
            return False
        if identity not in omitted:
            return True
        is_drawn_by_another = link.target_field and not resends_columns and Link(*link.ends).identity in sent
        return not (is_left(link) or is_drawn_by_another)

    undesired = remembered.keys() - {link.identity for link in links}
    to_remove = [link for identity, link in remembered.items() if identity in undesired]
    return Difference(
        to_add=list(filter(is_missing, links)) if wanted.timing is LinkTiming.WRITE else [],
        to_remove=to_remove if wanted.is_complete else [x for x in to_remove if link_hash(x) in memory.retracted],
        to_leave=[link for link in links if link.identity in sent and is_left(link)],
    )


def link_timing(lineage: Lineage, rules: Rules) -> LinkTiming:
    if lineage.streaming or lineage.has_completed:
        return LinkTiming.WRITE
    if lineage.run.state is RunState.STARTED:
        return LinkTiming.HOLD
    return LinkTiming.WRITE if rules.links_on_failure else LinkTiming.NEVER


def is_left_to_google(lineage: Lineage, link: Link) -> bool:
    return lineage.run_left_to_google or (link.source, link.target) in lineage.left_to_google


def with_retractions(memory: RunMemory, links: Collection[Link], lineage: Lineage | None) -> RunMemory:
    """Records that the run may never draw these links again. `lineage` tells what the producer called their ends."""
    sent_as: defaultdict[str, list[str]] = defaultdict(list)
    for name, fqn in sorted(_fqns_by_sent_name(lineage).items()) if lineage else ():
        sent_as[fqn].append(name)
    tables = {link.ends for link in links if not link.target_field}
    retractions = {
        Retraction(tuple(sent_as[link.source]), tuple(sent_as[link.target]), _columns_hash(link))
        for link in links
        if not (link.target_field and link.ends in tables)
    }
    return replace(
        memory,
        retracted=memory.retracted.union(map(link_hash, links)),
        retractions=memory.retractions | retractions,
    )


def without_retracted(lineage: Lineage, memory: RunMemory) -> Lineage:
    """A column link goes with the link between its tables, and a dataset with its last link."""
    if not memory.retracted:
        return lineage
    retracted = _retracted_among(lineage, memory)
    gone = {link.ends for link in retracted if not link.target_field}
    tables = tuple(link for link in lineage.table_links if link.ends not in gone)
    unread = {source for source, _ in gone} - {link.source for link in tables}
    unwritten = {target for _, target in gone} - {link.target for link in tables}
    inputs = tuple(fqn for fqn in lineage.inputs if fqn not in unread)
    outputs = tuple(fqn for fqn in lineage.outputs if fqn not in unwritten)
    named = {*inputs, *outputs, *(end for link in tables for end in link.ends)}
    return replace(
        lineage,
        inputs=inputs,
        outputs=outputs,
        complete_inputs=lineage.complete_inputs - unread,
        incomplete={fqn: gap for fqn, gap in lineage.incomplete.items() if fqn not in unread},
        descriptions=tuple(description for description in lineage.descriptions if description.fqn in named),
        table_links=tables,
        column_links=tuple(link for link in lineage.column_links if link.ends not in gone and link not in retracted),
    )


def _retracted_among(lineage: Lineage, memory: RunMemory) -> set[Link]:
    links = (*lineage.table_links, *lineage.column_links)
    has_ended = lineage.run.state is not RunState.STARTED
    if has_ended and not (memory.retractions or memory.lineage_events or memory.withdrawn or memory.has_lost_events):
        # Earlier releases kept only hashes of the names then in force. But this run was retracted whole.
        return set(links)
    fqns = _fqns_by_sent_name(lineage)

    def named_today(names: Iterable[str]) -> set[str]:
        return {fqns[name] for name in names if name in fqns}

    by_sent_names = {
        (source, target, retraction.columns)
        for retraction in memory.retractions
        for source in named_today(retraction.sources)
        for target in named_today(retraction.targets)
    }
    return {
        link
        for link in links
        if link_hash(link) in memory.retracted or (*link.ends, _columns_hash(link)) in by_sent_names
    }


def _fqns_by_sent_name(lineage: Lineage) -> dict[str, str]:
    """By a hash of the name, since a run's memory outlasts the erasure of a dataset."""
    return {digest(raw.namespace, raw.name)[:16]: fqn for raw, fqn in lineage.fqns.items()}


def _columns_hash(link: Link) -> str:
    return digest(link.source_field, link.target_field)[:16] if link.target_field else ""
