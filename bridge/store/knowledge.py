"""The memory across runs: one row for each fact that a run has taught. A change to the table needs a migration."""

import hashlib
from collections.abc import Collection

from sqlalchemy import Column, Connection, Double, Index, LargeBinary, Table, Text, bindparam, delete, select

from bridge.plan.writes import DAY
from bridge.store.database import Database
from bridge.store.ledger.rows import in_chunks, rows_with_ids
from bridge.store.packing import pack, unpack
from bridge.store.schema import metadata
from bridge.translate.knowledge import Fact, FactKind, Facts, Topic, after_learning

# Since a run last taught it. Longer than the gap between two runs of a quarterly job.
KEPT_SECONDS = 100 * DAY
_KEYS_PER_QUERY = 1_000

facts = Table(
    "facts",
    metadata,
    # A hash of the fully qualified name that it is about.
    Column("key", LargeBinary, primary_key=True),
    Column("kind", Text, primary_key=True),
    # For a path: the same hash of its table's name.
    Column("table_key", LargeBinary),
    # Exact to a day, so that a job that teaches nothing new costs no write.
    Column("taught_at", Double, nullable=False),
    # Packed.
    Column("fact", LargeBinary, nullable=False),
    Index("facts_by_table", "table_key"),
    Index("facts_by_time", "taught_at"),
)
_SCHEMAS = select(facts.c.key, facts.c.fact).where(facts.c.kind == FactKind.SCHEMA.value)
_WITH_KEYS = select(*facts.c["key", "kind", "taught_at", "fact"]).where(
    facts.c.key.in_(bindparam("keys", expanding=True))
)
_KINDS = {kind.value: kind for kind in FactKind}


class KnownDatasets:
    """The facts as one batch of runs sees them: those that are stored, and those that its earlier runs taught."""

    def __init__(self, database: Database, now: float) -> None:
        self.database, self._now = database, now
        self._stored: dict[Topic, tuple[Fact, float] | None] = {}
        self._learned: dict[Topic, list[Fact]] = {}

    def recall(self, topics: Collection[Topic]) -> Facts:
        self._load(topics)
        return {topic: fact for topic in topics if (fact := self._latest(topic))}

    def recall_as_previewed(self, topics: Collection[Topic]) -> Facts:
        """For a run that is planned again with no event. What it draws must not depend on an operation's order."""
        return {topic: fact for topic, fact in self.recall(topics).items() if not fact.retaught}

    def learn(self, learned: Facts) -> None:
        for topic, new_fact in learned.items():
            self._learned.setdefault(topic, []).append(new_fact)

    def save(self) -> None:
        """In short transactions, since each run of a batch may teach a thousand."""
        changed = [
            (topic, fact)
            for topic, fact in sorted(self.recall(self._learned).items())
            if self._has_changed(topic, fact)
        ]
        for some in in_chunks(changed, _KEYS_PER_QUERY):
            rows = [
                {
                    "key": _key(fqn),
                    "kind": kind.value,
                    "table_key": _key(fact.table_fqn) if fact.table_fqn else None,
                    "taught_at": self._now,
                    "fact": pack(fact.to_json()),
                }
                for (kind, fqn), fact in some
            ]
            insert = self.database.upsert(facts)
            replaced = {name: insert.excluded[name] for name in ("table_key", "taught_at", "fact")}
            with self.database.write() as connection:
                connection.execute(insert.on_conflict_do_update(["key", "kind"], set_=replaced), rows)

    def _latest(self, topic: Topic) -> Fact | None:
        fact = stored[0] if (stored := self._stored[topic]) else None
        for new_fact in self._learned.get(topic, ()):
            fact = after_learning(fact, new_fact)
        return fact

    def _has_changed(self, topic: Topic, fact: Fact) -> bool:
        stored = self._stored[topic]
        if not stored or stored[1] < self._now - DAY:
            return True
        # Producers that spell one table in two ways would have its schema written with every run.
        table = stored[0].table and fact.table if topic[0] is FactKind.SCHEMA else stored[0].table
        return stored[0]._replace(as_of=fact.as_of, table=table) != fact

    def _load(self, topics: Collection[Topic]) -> None:
        fqns = {_key(fqn): fqn for kind, fqn in topics if (kind, fqn) not in self._stored}
        for keys in in_chunks(fqns, _KEYS_PER_QUERY):
            with self.database.read() as connection:
                rows = connection.execute(_WITH_KEYS, {"keys": keys}).all()
            for key, kind, taught_at, fact in rows:
                # A later release may know more kinds.
                if kind in _KINDS:
                    self._stored[_KINDS[kind], fqns[key]] = (Fact.from_json(unpack(fact)), taught_at)
        for topic in topics:
            self._stored.setdefault(topic, None)


def schemas_of(connection: Connection, fqns: Collection[str]) -> dict[str, Fact]:
    """The known columns of those of the datasets that have any."""
    by_key = {_key(fqn): fqn for fqn in fqns}
    return {
        by_key[key]: Fact.from_json(unpack(fact))
        for keys in in_chunks(by_key, _KEYS_PER_QUERY)
        for key, fact in rows_with_ids(connection, _SCHEMAS, facts.c.key, keys)
    }


def erase(connection: Connection, fqns: Collection[str]) -> None:
    """Forgets these datasets' columns, and every path that is one of them or lies at one of them."""
    for some in in_chunks(map(_key, fqns), _KEYS_PER_QUERY):
        connection.execute(delete(facts).where(facts.c.key.in_(some) | facts.c.table_key.in_(some)))
    # A temporary dataset has many sources, so no index finds it. It is of use for a day, and so all of them go.
    if fqns:
        connection.execute(delete(facts).where(facts.c.kind == FactKind.TABLE.value, facts.c.table_key.is_(None)))


def _key(fqn: str) -> bytes:
    return hashlib.sha256(fqn.encode()).digest()[:16]
