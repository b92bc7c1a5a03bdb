"""The columns of a run's datasets: what its own facets say, what earlier runs taught, and what it teaches in turn."""

from collections.abc import Collection, Mapping
from itertools import islice
from operator import attrgetter

from bridge.translate.descriptions import MAX_COLUMNS
from bridge.translate.edges import RawName
from bridge.translate.fold import FoldedRun
from bridge.translate.knowledge import MAX_FACTS_PER_RUN, Fact, FactKind, Facts, Knowledge, after_learning
from bridge.translate.names.run_names import RunNames
from bridge.translate.sql.reading import KnownTable, Reading

# These may describe an input by the columns that the job reads of it.
_PRUNING = frozenset({"spark", "flink"})


class RunSchemas:
    def __init__(self, run: FoldedRun, names: RunNames, knowledge: Knowledge) -> None:
        self._run, self._names, self._knowledge = run, names, knowledge
        self._is_dbt = "dbt" in run.producers
        self._outputs = {naming.fqn for naming in names.outputs.values()}
        by_time = sorted(run.schemas, key=lambda raw: (run.schemas[raw], raw))
        self._sent = {fqn: self._fact(raw) for raw in by_time if (fqn := names.source(raw).fqn)}
        self._nested = {names.source(raw).fqn: paths for raw, (_, paths) in sorted(run.nested_fields.items())}
        # Of the tables that the SQL was read with.
        self._unconfirmed: set[str] = set()

    def sent(self, fqn: str) -> KnownTable:
        """dbt's come from its YAML, or from a catalog that it made some time before the run."""
        fact = self._sent.get(fqn) or Fact("")
        nested = self._nested.get(fqn, ())
        return KnownTable(
            fqn, fact.columns, fact.complete, remembered=self._is_dbt, nested=nested, unconfirmed=fact.unconfirmed
        )

    def known(self, fqns: Collection[str]) -> dict[str, KnownTable]:
        tables = {fqn: self.sent(fqn) for fqn in fqns}
        in_doubt = (fqn for fqn, table in tables.items() if table.unconfirmed or not table.complete)
        for fqn, earlier in self._knowledge.schemas(in_doubt, self._names.named_today).items():
            sent = tables[fqn]
            if sent.complete and not earlier.outranks_lists:
                continue
            columns = {name.lower(): name for name in (*earlier.columns, *sent.columns)}
            has_grown = len(earlier.columns) < len(sent.columns) == len(columns)
            if sent.complete and has_grown:
                continue
            tables[fqn] = sent._replace(
                columns=tuple(columns.values()),
                complete=earlier.complete and len(columns) == len(earlier.columns),
                remembered=True,
                unconfirmed=earlier.unconfirmed,
            )
        self._unconfirmed.update(fqn for fqn, table in tables.items() if table.unconfirmed)
        return tables

    def learned(
        self, written: Mapping[str, tuple[tuple[str, ...], bool]], hidden: Collection[str], sql: Reading | None = None
    ) -> Facts:
        """`written` has the columns that the run wrote to each output, and whether they are all of its columns."""
        prunes = bool(self._run.producers & _PRUNING)
        facts = {
            fqn: fact._replace(complete=False) if prunes and fqn not in self._outputs else fact
            for fqn, fact in self._sent.items()
        }
        for fqn, (columns, complete) in written.items():
            fact, sent = Fact(self._run.latest_time, columns[:MAX_COLUMNS], complete), facts.get(fqn)
            if sent and sent.outranks_lists:
                continue
            if complete or not sent:
                facts[fqn] = fact._replace(unconfirmed=complete and self._may_have_more(fqn, sql))
            else:
                both = {name.lower(): name for name in (*columns, *sent.columns)}
                facts[fqn] = after_learning(sent, fact._replace(columns=tuple(both.values())[:MAX_COLUMNS]))
        kept = islice((fqn for fqn in sorted(facts) if fqn not in hidden), MAX_FACTS_PER_RUN)
        sent_as = self._names.as_sent() if facts else {}
        return {(FactKind.SCHEMA, fqn): self._with_table(facts[fqn], fqn, sent_as.get(fqn)) for fqn in kept}

    def stated(self) -> Facts:
        """What a DatasetEvent teaches. Unlike a dbt run, `dbt sync` sends no schema that it does not know whole."""
        return {topic: fact._replace(listed=False, unconfirmed=False) for topic, fact in self.learned({}, ()).items()}

    def _with_table(self, fact: Fact, fqn: str, raw: RawName | None) -> Fact:
        return fact._replace(table=raw, named_by_rules=raw is not None and self._names.for_any_sender(raw) == fqn)

    def _may_have_more(self, target: str, sql: Reading | None) -> bool:
        """Whether it may have been given columns that the list of one of its sources lacks."""
        if not sql or target not in sql.writes:
            return False
        return any(source in sql.gaps for source in sql.writes[target].sources & self._unconfirmed)

    def _fact(self, raw: RawName) -> Fact:
        stamp, columns = self._run.schemas[raw]
        names = dict.fromkeys([column.name for column in columns])
        # Without a catalog, dbt lists the columns that somebody has documented, and mostly with no types.
        complete = len(columns) < MAX_COLUMNS and (not self._is_dbt or all(map(attrgetter("type"), columns)))
        top_level = tuple([name for name in names if "." not in name or name.partition(".")[0] not in names])
        return Fact(stamp.removesuffix("+"), top_level, complete, listed=self._is_dbt, unconfirmed=self._is_dbt)
