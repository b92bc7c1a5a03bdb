"""What earlier runs have taught: each dataset's columns, what a name stands for, and what fills a temporary dataset.

Translation asks a `Knowledge`, and gives back what it has found out in `Lineage.learned`. Whoever calls it keeps them.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple, Self

from bridge.translate.edges import RawName

# Of each kind. A run that declares more datasets is a bulk copy, and would fill the memory alone.
MAX_FACTS_PER_RUN = 1_000


class FactKind(StrEnum):
    """The values are stored."""

    SCHEMA = "schema"
    TABLE = "table"


class RememberedSource(NamedTuple):
    """One source of a temporary dataset."""

    # Its FQN then, for erasure, and the name that its producer sent, so that later rules apply.
    fqn: str
    namespace: str
    name: str
    # The value of a `Basis`.
    basis: str
    # For each column link: the temporary dataset's column, this one's, and the value of a `Dependency`.
    columns: tuple[tuple[str, ...], ...]


class Fact(NamedTuple):
    # The event time of the run that taught it.
    as_of: str
    # For a schema: top-level columns. If `complete`, they are all that there are, in their order.
    columns: tuple[str, ...] = ()
    complete: bool = False
    # For a name that stands for another dataset, as a path for its table: that dataset as the producer named it,
    # so that later rules apply, and its FQN then, for erasure. A schema has the first too, of its own dataset.
    table: RawName | None = None
    table_fqn: str = ""
    # For a temporary dataset: what it was filled from, and a hash of the session in which alone its name means it.
    sources: tuple[RememberedSource, ...] = ()
    session: str = ""
    # For a schema: a dbt run listed it. That may be a catalog's list, or only the columns in the project's YAML.
    listed: bool = False
    # Only such a list says that it is complete: its own, or that of a table from which a `*` took its columns.
    unconfirmed: bool = False
    # For a schema: a run taught it while an operation had it planned again. No preview can have known it.
    retaught: bool = False
    # For a schema: the rules alone gave `table` its FQN, whoever sent it and whatever else its run said.
    named_by_rules: bool = False

    @property
    def outranks_lists(self) -> bool:
        return self.complete and not self.listed

    def to_json(self) -> dict[str, Any]:
        table = self.table and [self.table.namespace, self.table.name]
        sources = [[*source[:-1], list(map(list, source.columns))] for source in self.sources]
        stored = self._asdict() | {"columns": list(self.columns), "table": table, "sources": sources}
        return {name: value for name, value in stored.items() if value}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            stored.get("as_of", ""),
            tuple(stored.get("columns", ())),
            stored.get("complete", False),
            RawName(*stored["table"]) if "table" in stored else None,
            stored.get("table_fqn", ""),
            tuple(RememberedSource._make((*row[:-1], tuple(map(tuple, row[-1])))) for row in stored.get("sources", ())),
            stored.get("session", ""),
            stored.get("listed", False),
            stored.get("unconfirmed", False),
            stored.get("retaught", False),
            stored.get("named_by_rules", False),
        )


# The kind of fact, and the FQN that it is about.
Topic = tuple[FactKind, str]
Facts = Mapping[Topic, Fact]
# None where a run asked and nothing was known.
Answers = dict[Topic, Fact | None]


class Knowledge:
    """One run's view. An answer never changes, so a run that keeps `answers` translates the same ever after."""

    def __init__(self, answers: Answers, recall: Callable[[Collection[Topic]], Facts] = lambda _: {}) -> None:
        self.answers, self._recall = dict(answers), recall
        self._kept = sorted((fqn, fact) for (kind, fqn), fact in answers.items() if fact and kind is FactKind.SCHEMA)

    def schemas(self, fqns: Iterable[str], named_today: Callable[[str, RawName | None], str]) -> dict[str, Fact]:
        """A schema that the run has kept follows its own dataset through a change of the rules, and not its FQN."""
        wanted, kept = set(fqns), {}
        for fqn, fact in self._kept:
            if (today := named_today(fqn, fact.table)) in wanted and (today == fqn or today not in kept):
                kept[today] = fact
                # An erasure finds the run by the FQNs among its answers.
                self.answers.setdefault((FactKind.SCHEMA, today), fact)
        asked = self._ask(FactKind.SCHEMA, wanted).items()
        # A rule that has since gone may have put one table's columns under the name of another.
        own = {fqn: fact for fqn, fact in asked if not fact.named_by_rules or named_today(fqn, fact.table) == fqn}
        return own | kept

    def tables(self, fqns: Iterable[str]) -> dict[str, Fact]:
        """What each of these names stands for, or was filled from. Ask for many at once: each call may be a query."""
        return self._ask(FactKind.TABLE, fqns)

    def _ask(self, kind: FactKind, fqns: Iterable[str]) -> dict[str, Fact]:
        topics = {(kind, fqn) for fqn in fqns}
        if new := topics - self.answers.keys():
            known = self._recall(new)
            self.answers |= {topic: known.get(topic) for topic in new}
        return {topic[1]: fact for topic in topics if (fact := self.answers[topic])}


def as_retaught(learned: Facts) -> Facts:
    return {topic: fact._replace(retaught=topic[0] is FactKind.SCHEMA) for topic, fact in learned.items()}


def after_learning(known: Fact | None, new_fact: Fact) -> Fact:
    """The later one holds. But a mention of some of a table's columns takes nothing from a fuller list.

    A dbt run's list replaces a whole schema from elsewhere only if it is later, and has all of its columns and more.
    """
    if known is None:
        return new_fact
    if new_fact.retaught and new_fact.columns == known.columns:
        return known
    earlier, later = sorted((known, new_fact), key=lambda fact: fact.as_of)
    if later.listed and earlier.outranks_lists:
        return later if later.columns != earlier.columns and _lowered(later) > _lowered(earlier) else earlier
    if later.columns and not later.complete and _lowered(later) <= _lowered(earlier):
        return earlier
    return later


def _lowered(fact: Fact) -> set[str]:
    return set(map(str.lower, fact.columns))
