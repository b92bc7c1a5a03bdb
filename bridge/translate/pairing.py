"""Inputs and outputs that match one to one. Crossing those would draw n * n links where n are true."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from bridge.translate.fold import FoldedRun
from bridge.translate.lineage import Basis
from bridge.translate.names import paths
from bridge.translate.names.name import DatasetKind, Name
from bridge.translate.names.naming import NameOutcome, Naming
from bridge.translate.names.run_names import RunNames
from bridge.translate.report import LinkReason

RENAMED = LinkReason(Basis.STATED, "the output was renamed from this, by its lifecycleStateChange facet")
EXTERNAL = LinkReason(Basis.STATED, "the output is an external table over these files, by its symlink facet")
SAME_PATH = LinkReason(Basis.PAIRED, "the output keeps this input's path")
SAME_NAME = LinkReason(Basis.PAIRED, "one is a topic, and one is named after the other")
SAME_TABLE = LinkReason(Basis.PAIRED, "each table or file goes to one of the same name in another system")
SAME_EVENT = LinkReason(Basis.PAIRED, "one event brought the two together")
AMONG_EVENT = LinkReason(Basis.ASSUMED, "one event brought both, among other inputs and outputs")

# Names are compared by their ends, up to this many folders or words.
_MAX_ENDING = 12
# These carry each table or topic by itself, and never join two.
_CARRIERS = frozenset({"debezium", "kafka_connect", "kafka-connect", "kafkaconnect"})
_OWN_TOPIC = re.compile(r"__debezium-heartbeat\..*|.*\.transaction|.*(?:schema-?(?:changes|history)|dbhistory).*")
_WORD = re.compile(r"[^\W_]+")

Names = Mapping[str, Name]
Words = tuple[str, ...]


class Pairs(NamedTuple):
    # For each output that has partners, why each is one.
    sources: dict[str, dict[str, LinkReason]]
    # Inputs that are not assumed to feed an output that has partners.
    placed: set[str]
    # The run carries each dataset by itself, so neither an input nor an output that has a partner has other links.
    is_exclusive: bool = False
    # What an output's own facets say that it comes from: its name before a rename, or an external table's files.
    origins: Mapping[str, Mapping[str, LinkReason]] = {}
    # Outputs that come from their origins alone.
    settled: frozenset[str] = frozenset()


def find_pairs(run: FoldedRun, names: RunNames) -> Pairs:
    inputs, outputs = _kept(names.inputs.values()), _kept(names.outputs.values())
    dropped = {names.target(raw).fqn for raw, change in run.lifecycle if change == "DROP"}
    for fqn in inputs.keys() & outputs.keys():
        # It would be its own best match. A move lists each source as an output too, since it drops it.
        del (outputs if fqn in dropped else inputs)[fqn]
    pairs = _carried(run, inputs, outputs) or _combined(
        _by_event(run, names), _by_name(inputs, outputs) or _replicated(inputs, outputs)
    )
    return _with_origins(pairs, names) if run.relations else pairs


def _with_origins(pairs: Pairs, names: RunNames) -> Pairs:
    declared = _fqns([*names.inputs.values(), *names.outputs.values()])
    origins: dict[str, dict[str, LinkReason]] = defaultdict(dict)
    settled = set()
    for found, reason in ((names.previous_names(), RENAMED), (names.external_files(), EXTERNAL)):
        for target, sources in found.items():
            origins[target] |= dict.fromkeys(sources - {target}, reason)
            if origins[target].keys() & declared:
                # The run's other datasets are then no guess at where this output came from.
                settled.add(target)
    return pairs._replace(origins=origins, settled=frozenset(settled))


def _combined(by_event: Pairs, by_name: Pairs | None) -> Pairs:
    """What an event shows outranks a likeness of names, which can only narrow it down."""
    if by_name is None:
        return by_event
    for target, seen in by_event.sources.items():
        alike = {source: reason for source, reason in by_name.sources.get(target, {}).items() if source in seen}
        if alike:
            seen = {one: reason for one, reason in seen.items() if reason == SAME_EVENT or one not in by_name.placed}
        by_name.sources[target] = seen | alike
    return by_name._replace(placed=by_name.placed | by_event.placed)


def _carried(run: FoldedRun, inputs: Names, outputs: Names) -> Pairs | None:
    """Change capture names its tables and topics one event at a time, so some may have no partner yet."""
    is_carrier = bool(run.engines & _CARRIERS)
    if not (is_carrier or run.streaming):
        return None
    # A stream that names inputs and outputs in one event may join them, unless a topic holds a table's schema too.
    may_join = bool(run.batches) and not is_carrier
    matches = {
        target: source
        for target, (source, levels) in _with_topics(inputs, outputs).items()
        if levels > 1 or not (may_join or _names_another_schema(outputs[target], inputs[source]))
    }
    sources = {target: {source: SAME_NAME} for target, source in matches.items()}
    tables = _of_kind(inputs, DatasetKind.TABLE)
    schemas = {name.parts[-2].lower() for name in tables.values() if len(name.parts) > 1}
    topics = {fqn: name.parts[-1].lower() for fqn, name in _of_kind(outputs, DatasetKind.STREAM).items()}
    # Debezium writes changes of schemas to a topic that is the others' prefix.
    prefixes = {topic.partition(".")[0] for topic in topics.values() if "." in topic}
    for fqn, topic in topics.items():
        if fqn not in sources and schemas and (topic in prefixes or _is_for_something_else(topic, schemas, is_carrier)):
            sources[fqn] = {}
    pairs = Pairs(sources, set(matches.values()), is_exclusive=True)
    if is_carrier:
        return pairs if sources else None
    # Any other stream is taken for change capture only if all its outputs are named so.
    return pairs if len(tables) == len(inputs) and matches and len(sources) == len(outputs) else None


def _names_another_schema(topic: Name, table: Name) -> bool:
    """cdc.us.orders is not the topic of eu.orders."""
    if (
        topic.system.kind is not DatasetKind.STREAM
        or table.system.kind is not DatasetKind.TABLE
        or len(table.parts) < 2
    ):
        return False
    levels = topic.parts[-1].lower().split(".")
    return len(levels) > 2 and levels[-2] not in map(str.lower, table.parts)


def _is_for_something_else(topic: str, schemas: Collection[str], is_carrier: bool) -> bool:
    """A topic prefix.schema.table of a table that the run has not named, or one of the connector's own."""
    levels = topic.split(".")
    if not is_carrier:
        return (len(levels) > 2 and levels[-2] in schemas) or topic.startswith("__debezium")
    return len(levels) > 2 or _OWN_TOPIC.fullmatch(topic) is not None


def _by_name(inputs: Names, outputs: Names) -> Pairs | None:
    """One like name proves little. It takes two, which are all of one side or most of both."""
    if len(inputs) < 2 or len(outputs) < 2:
        return None
    files = _of_kind(inputs, DatasetKind.PATH), _of_kind(outputs, DatasetKind.PATH)
    copies = _best_matches(*files, _without_extensions) | _best_matches(*files, _folders)
    sources = {target: {source: SAME_PATH} for target, (source, _) in copies.items()}
    sources |= {target: {source: SAME_NAME} for target, (source, _) in _with_topics(inputs, outputs).items()}
    placed = {source for partners in sources.values() for source in partners}
    shares = len(placed) / len(inputs), len(sources) / len(outputs)
    return Pairs(sources, placed) if len(placed) > 1 and (max(shares) == 1 or min(shares) > 0.5) else None


def _replicated(inputs: Names, outputs: Names) -> Pairs | None:
    """On one server, or with a dataset left over, like-named ones may well be joined."""
    if not 1 < len(inputs) == len(outputs):
        return None
    read, written = (
        {paths.stem(name.parts[-1]).lower(): fqn for fqn, name in side.items() if name.parts}
        for side in (inputs, outputs)
    )
    servers = [{(name.prefix, name.place) for name in side.values()} for side in (inputs, outputs)]
    if len(read) < len(inputs) or read.keys() != written.keys() or servers[0] & servers[1]:
        return None
    return Pairs({written[table]: {source: SAME_TABLE} for table, source in read.items()}, set(inputs))


def _by_event(run: FoldedRun, names: RunNames) -> Pairs:
    pairs = Pairs(defaultdict(dict), set())
    inputs, outputs = _fqns(names.inputs.values()), _fqns(names.outputs.values())
    if len(inputs) < 2 or len(outputs) < 2:
        return pairs
    for raw_inputs, raw_outputs in run.batches:
        read, written = _fqns(map(names.source, raw_inputs)), _fqns(map(names.target, raw_outputs))
        # An event that lists everything is a summary, and says nothing of which goes with which.
        if not read or not written or (len(read), len(written)) == (len(inputs), len(outputs)):
            continue
        reason = SAME_EVENT if min(len(read), len(written)) == 1 else AMONG_EVENT
        pairs.placed.update(read)
        for target in written:
            known = pairs.sources[target]
            known.update({source: reason for source in read if known.get(source) != SAME_EVENT})
    return pairs


def _with_topics(inputs: Names, outputs: Names) -> dict[str, tuple[str, int]]:
    """Matches in which at least one end is a topic, each with how many levels of the input's name it shares."""
    topics_in, topics_out = _of_kind(inputs, DatasetKind.STREAM), _of_kind(outputs, DatasetKind.STREAM)
    others = {fqn: name for fqn, name in outputs.items() if fqn not in topics_out}
    found = _best_matches(topics_in, others, _words) | _best_matches(inputs, topics_out, _words)
    matches = {}
    for target, (source, shared) in found.items():
        ends = [(name, _whole_levels(name, shared)) for name in (inputs[source], outputs[target])]
        # items is named in cdc-items, but not in order_items or in cdc.public.order_items.
        if any(levels for _, levels in ends) and all(levels or _may_have_prefix(name) for name, levels in ends):
            matches[target] = (source, ends[0][1])
    return matches


def _may_have_prefix(name: Name) -> bool:
    return name.system.kind is DatasetKind.STREAM and name.parts[-1].count(".") < 2


def _best_matches(inputs: Names, outputs: Names, split: Callable[[Name], Words]) -> dict[str, tuple[str, int]]:
    """For each output, the one input whose name ends most like its own, and the length of that ending."""
    if not inputs or not outputs:
        return {}
    by_ending: dict[Words, list[str]] = defaultdict(list)
    for fqn, name in inputs.items():
        for ending in _endings(split(name)):
            by_ending[ending].append(fqn)
    targets: dict[Words, list[str]] = defaultdict(list)
    for fqn, name in outputs.items():
        targets[next((ending for ending in _endings(split(name)) if ending in by_ending), ())].append(fqn)
    matches: dict[str, tuple[str, int]] = {}
    taken: set[str] = set()
    for ending in sorted(targets, key=len, reverse=True):
        sources = by_ending.get(ending, [])
        if split is _words and len(sources) > 1:
            # Both items and order_items end in items, but only one is called so.
            sources = [source for source in sources if _whole_levels(inputs[source], len(ending))]
        if len(sources) > 1:
            # Of x.csv and old/x.csv, the second has a closer match of its own.
            sources = [source for source in sources if source not in taken]
        if len(sources) == 1:
            taken.update(sources)
            matches |= dict.fromkeys(targets[ending], (sources[0], len(ending)))
    return matches


def _endings(words: Words) -> Iterator[Words]:
    return (words[-length:] for length in range(min(len(words), _MAX_ENDING), 0, -1))


def _folders(name: Name) -> Words:
    return (*name.place[-1:], *name.parts)


def _without_extensions(name: Name) -> Words:
    """A copy may compress or convert a file, or change the letter case of its name."""
    return (*name.place[-1:], *name.parts[:-1], *(paths.stem(file).lower() for file in name.parts[-1:]))


def _words(name: Name) -> Words:
    return tuple(_WORD.findall(" ".join(name.parts).lower()))


def _whole_levels(name: Name, words: int) -> int:
    """How many of a name's last dotted levels lie wholly within its last so many words."""
    count = 0
    for level in reversed(".".join(name.parts).split(".")):
        words -= len(_WORD.findall(level))
        if words < 0:
            break
        count += 1
    return count


def _kept(namings: Iterable[Naming]) -> dict[str, Name]:
    return {naming.fqn: naming.name for naming in namings if naming.name and naming.outcome is NameOutcome.KEPT}


def _of_kind(names: Names, kind: DatasetKind) -> Names:
    return {fqn: name for fqn, name in names.items() if name.system.kind is kind}


def _fqns(namings: Iterable[Naming]) -> set[str]:
    return {naming.fqn for naming in namings if naming.fqn}
