"""Takes one dataset out of a run's fold, so that later rules can still rename the run's other links.

Deleting the dataset's rows would not do. The SQL has to go too, and without it and the dataset, translation would
pair the remaining inputs and outputs differently. So the run is translated once more, and its other links are
*pinned*: stated outright, under the names that the producer sent, each with the basis that it had.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from bridge.translate.details import PROSE
from bridge.translate.edges import ClaimedLink, Dependency, RawName
from bridge.translate.fold import FoldedRun
from bridge.translate.knowledge import FactKind, Knowledge
from bridge.translate.lineage import Lineage, Link
from bridge.translate.names.complete import FQN_NAMESPACE
from bridge.translate.names.naming import Namer
from bridge.translate.names.run_names import RunNames
from bridge.translate.rules import Rules
from bridge.translate.sql.query_names import with_queried_tables
from bridge.translate.sql.reading import field_text
from bridge.translate.translation import explain, translate

_DROPPED_DETAILS = (*PROSE, "whole_sql", "sql_withheld")


def without_dataset(folded: FoldedRun, fqn: str, rules: Rules, has_name: Callable[[str], bool]) -> FoldedRun | None:
    """Returns a fold that holds nothing of the dataset and draws just the run's other links.

    Returns None if the run has no other link, or if no such fold is found. `has_name` says whether a text,
    such as another dataset's description, holds the dataset's name.
    """
    folded = with_queried_tables(folded, rules)
    names = RunNames(folded, rules)
    namer = Namer(rules, folded.key, folded.job_namespace)

    def is_erased(raw: RawName) -> bool:
        return fqn in (names.source(raw).fqn, namer.name(raw).fqn)

    lenient = _reversible(rules, fqn, list(filter(is_erased, folded.inputs & folded.outputs)))
    lineage, report = explain(folded, lenient)
    # Declared names come first, and so stand for a dataset that the run spells in several ways.
    fqns = {RawName(found.namespace, found.name): found.fqn for found in report.names if found.fqn}
    erased = {fqn, *(other for raw, other in fqns.items() if names.source(raw).fqn == fqn)}
    fqns = {raw: other for raw, other in fqns.items() if other not in erased}
    links = [link for link in (*lineage.table_links, *lineage.column_links) if erased.isdisjoint(link.ends)]
    if not links:
        return None

    pinned = _descriptive_part(folded, is_erased, fqns.keys(), has_name)
    renamed = RunNames(pinned, lenient)
    # A name that needed what is gone, such as a project from the SQL, gives way to its whole FQN.
    spellings = {
        raw: raw if not is_erased(raw) and renamed.source(raw).fqn == other else RawName(FQN_NAMESPACE, other)
        for raw, other in fqns.items()
    }
    _pin(pinned, folded, lineage, links, fqns, spellings, erased)
    knowledge = Knowledge({}, lambda _: {topic: fact for topic, fact in pinned.answers.items() if fact})
    redrawn = translate(pinned, lenient, knowledge)
    pinned.answers = {topic: fact for topic, fact in knowledge.answers.items() if topic[1] not in erased}
    return pinned if [*redrawn.table_links, *redrawn.column_links] == links else None


def _reversible(rules: Rules, fqn: str, passed_through: list[RawName]) -> Rules:
    """Returns the rules without merges and drops, so that taking one of those back still changes the run's links.

    A rule that hides the erased dataset in the midst of the run stays, as the links that pass through it must.
    """

    def hides_it(only: Rules) -> bool:
        return any(Namer(only).why_dropped(raw, fqn) for raw in passed_through)

    drops = tuple(one for one in rules.drop_datasets if hides_it(rules.model_copy(update={"drop_datasets": (one,)})))
    return rules.model_copy(update={"merges": (), "drop_datasets": drops})


def _descriptive_part(
    folded: FoldedRun,
    is_erased: Callable[[RawName], bool],
    shown: Iterable[RawName],
    has_name: Callable[[str], bool],
) -> FoldedRun:
    """Copies what says nothing of links. It goes field by field, so a field that is added to folds is left out."""
    kept = {raw for raw in shown if not is_erased(raw)}
    return FoldedRun(
        job_namespace=folded.job_namespace,
        job_name=folded.job_name,
        run_id=folded.run_id,
        key=folded.key,
        declared=folded.declared,
        streaming=folded.streaming,
        first_time=folded.first_time,
        latest_time=folded.latest_time,
        starts=set(folded.starts),
        endings=dict(folded.endings),
        details={name: detail for name, detail in folded.details.items() if name not in _DROPPED_DETAILS},
        inputs=folded.inputs & kept,
        outputs=folded.outputs & kept,
        symlinks={row for row in folded.symlinks if row[0] in kept and not is_erased(row[1])},
        relations={row for row in folded.relations if row[0] in kept and not is_erased(row[1])},
        lifecycle={row for row in folded.lifecycle if row[0] in kept},
        schemas={
            raw: latest
            for raw, latest in folded.schemas.items()
            if raw in kept and not any(map(has_name, chain.from_iterable(latest[1])))
        },
        documentation={
            raw: said for raw, said in folded.documentation.items() if raw in kept and not has_name(said[1])
        },
        context={
            key: said for key, said in folded.context.items() if key[0] in kept and not has_name(key[2] + said[2])
        },
        job_states_lineage=folded.job_states_lineage,
        answers={
            topic: fact
            for topic, fact in folded.answers.items()
            if topic[0] is FactKind.TABLE and fact and fact.table and not is_erased(fact.table)
        },
    )


def _pin(
    pinned: FoldedRun,
    folded: FoldedRun,
    lineage: Lineage,
    links: list[Link],
    fqns: Mapping[RawName, str],
    spellings: Mapping[RawName, RawName],
    erased: set[str],
) -> None:
    first = {fqn: spellings[raw] for raw, fqn in reversed(list(fqns.items()))}
    written = first | {fqns[raw]: spellings[raw] for raw in sorted(folded.outputs & fqns.keys(), reverse=True)}

    def spelled(fqn: str, among: Mapping[str, RawName]) -> RawName:
        return among.get(fqn, RawName(FQN_NAMESPACE, fqn))

    pinned.inputs = {spellings[raw] for raw in folded.inputs & fqns.keys()}
    # The SQL may read a table that no event lists and no remaining link names. The job still depends on it.
    unnamed = {*lineage.complete_inputs, *lineage.incomplete} - erased
    unnamed -= {*lineage.inputs, *(link.source for link in links)}
    pinned.inputs |= {spelled(fqn, first) for fqn in unnamed}
    pinned.outputs = {spellings[raw] for raw in folded.outputs & fqns.keys()}
    # The SQL may write a table that no event lists.
    pinned.outputs |= {written[fqn] for fqn in lineage.outputs if fqn in written}
    pinned.stated = set(pinned.outputs)
    for link in links:
        target = spelled(link.target, written)
        source = spelled(link.source, first)
        dependency = Dependency.COPY if link.exact_copy else Dependency.UNSTATED
        pinned.lineage.add(
            ClaimedLink(target, field_text(link.target_field), source, field_text(link.source_field), dependency)
        )
        pinned.stated.add(target)
        pinned.pinned_bases.add((target, source, lineage.bases[link.ends].value))
    pinned.views = {written[fqn] for fqn in lineage.views if fqn in written}
    pinned.pinned_endings = {(written[fqn], ending.value) for fqn, ending in lineage.endings.items() if fqn in written}
    pinned.pinned_inputs = set(pinned.inputs)
    closed = folded.stated - folded.pinned_outputs
    pinned.pinned_outputs = pinned.outputs - {spellings[raw] for raw in closed & fqns.keys()}
