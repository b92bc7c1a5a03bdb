"""All that a run's events have said, in a form that depends neither on their order nor on the rules.

Every field is a union, a minimum or a maximum, so events may come in any order and any number of times. Names
stay as the producer wrote them: a replay translates them again under new rules when the events are long gone.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from bridge.errors import BridgeError
from bridge.events.event import Event, EventKind, Payload
from bridge.events.scrub.dialects import possible_dialects
from bridge.events.scrub.errors import scrub_error
from bridge.translate.context import SaidFacts, add_facts, facts_from_json, facts_to_json
from bridge.translate.descriptions import Latest, keep_latest, read_columns, read_documentation, read_nested_fields
from bridge.translate.details import CUT, MAX_DETAIL, MAX_SQL, cut, read_details
from bridge.translate.edges import (
    ClaimedLink,
    Dependency,
    RawName,
    column_lineage_edges,
    entity,
    indirect_fields,
    lineage_edges,
    raw_name,
    states_sources,
)
from bridge.translate.facets import facet, objects, text
from bridge.translate.job_sql import ChildStatement, read_sql_details
from bridge.translate.knowledge import Answers, Fact, FactKind
from bridge.translate.lineage import Column, RunState
from bridge.translate.relations import read_mounts, read_relations
from bridge.translate.stored_text import SCRUBBING, scrub_stored_event, scrub_stored_sql

FORMAT = 1
# The job type of a run whose links were declared, and not observed.
DECLARATION = "DECLARATION"
# Only the last attempts decide the state, and a producer that repeats START must not make the run grow.
STARTS_KEPT = 20
# An event with more datasets is taken for a summary. A stream that repeats all it has seen must not be kept whole.
MAX_BATCH = 100

_ENDINGS = {"COMPLETE": RunState.COMPLETED, "FAIL": RunState.FAILED, "ABORT": RunState.ABORTED}
# The warehouse itself keeps these up to date.
_DBT_VIEWS = ("view", "materialized_view", "dynamic_table", "streaming_table")
_NEVER_ENDING = ("STREAMING", "SERVICE")

# The stored form of each set of rows: its key, and for each column whether it holds a name.
_TABLES = {
    "inputs": (True,),
    "outputs": (True,),
    "stated": (True,),
    "temporary": (True,),
    "ephemeral": (True,),
    "views": (True,),
    "symlinks": (True, True, False),
    "relations": (True, True, False),
    "mounts": (False, False),
    "lifecycle": (True, False),
    "column_lineage": (True, False, True, False, False),
    "indirect": (True, False, False),
    "lineage": (True, False, True, False, False),
    "pinned_inputs": (True,),
    "pinned_outputs": (True,),
    "pinned_bases": (True, True, False),
    "pinned_endings": (True, False),
}


@dataclass(slots=True)
class FoldedRun:
    job_namespace: str = ""
    job_name: str = ""
    run_id: str = ""
    # The API key that sent the run, for aliases. Of several, the first by name.
    key: str | None = None
    declared: bool = False
    streaming: bool = False

    first_time: str = ""
    latest_time: str = ""
    starts: set[str] = field(default_factory=set)
    # The latest time of each of COMPLETE, FAIL and ABORT.
    endings: dict[str, str] = field(default_factory=dict)
    # Each detail's value from the latest event that gave it, as (stamp, value).
    details: dict[str, tuple[str, str]] = field(default_factory=dict)

    inputs: set[RawName] = field(default_factory=set)
    outputs: set[RawName] = field(default_factory=set)
    temporary: set[RawName] = field(default_factory=set)
    # dbt models that are pasted into others, and never built.
    ephemeral: set[RawName] = field(default_factory=set)
    # Datasets that a facet calls a view.
    views: set[RawName] = field(default_factory=set)
    # (dataset, its other name, TABLE or LOCATION)
    symlinks: set[tuple[RawName, RawName, str]] = field(default_factory=set)
    # (dataset, another, the value of a DatasetRelation)
    relations: set[tuple[RawName, RawName, str]] = field(default_factory=set)
    # (a mount point in DBFS, the address that is mounted there)
    mounts: set[tuple[str, str]] = field(default_factory=set)
    # The sorted inputs and outputs of each event that reported both in the midst of the run.
    batches: set[tuple[tuple[RawName, ...], tuple[RawName, ...]]] = field(default_factory=set)
    # (output, CREATE or DROP and so on)
    lifecycle: set[tuple[RawName, str]] = field(default_factory=set)
    schemas: Latest[tuple[Column, ...]] = field(default_factory=dict)
    # Of inputs, for the SQL that takes their structs apart.
    nested_fields: Latest[tuple[tuple[str, ...], ...]] = field(default_factory=dict)
    documentation: Latest[str] = field(default_factory=dict)
    context: SaidFacts = field(default_factory=dict)
    column_lineage: set[ClaimedLink] = field(default_factory=set)
    # (dataset, column, JOIN or FILTER and so on), from INDIRECT column lineage
    indirect: set[tuple[RawName, str, str]] = field(default_factory=set)
    # From the `lineage` facets: their edges, the targets whose sources they state, and whether the job had one.
    lineage: set[ClaimedLink] = field(default_factory=set)
    stated: set[RawName] = field(default_factory=set)
    job_states_lineage: bool = False
    # The SQL of a dbt node's child statements, by their numbers.
    statements: dict[int, str] = field(default_factory=dict)
    # What was known from earlier runs when this one's links were planned. It is not learnt anew.
    answers: Answers = field(default_factory=dict)
    # After an erasure (see `pinning`): the links between these inputs and outputs are those in `lineage`.
    pinned_inputs: set[RawName] = field(default_factory=set)
    pinned_outputs: set[RawName] = field(default_factory=set)
    # (target, source, the value of the link's Basis before the erasure)
    pinned_bases: set[tuple[RawName, RawName, str]] = field(default_factory=set)
    # (dataset, the value of an Ending), which the SQL may have been alone to show
    pinned_endings: set[tuple[RawName, str]] = field(default_factory=set)

    def add(self, event: Event, key: str | None, scrubbing: int | None = None) -> None:
        """`scrubbing` is the number of the rules that the event was scrubbed by, if that is known."""
        self.job_namespace = event.job_namespace
        self.job_name = event.job_name
        self.run_id = event.run_id
        self.key = min(filter(None, (self.key, key)), default=None)
        job_type = text(facet(event.payload["job"], "jobType"), "jobType")
        self.declared |= event.kind is EventKind.JOB or job_type == DECLARATION
        event_type = "COMPLETE" if event.kind is EventKind.JOB else event.payload.get("eventType", "")
        self._add_time(event_type, event.payload["eventTime"])
        # Of two events with one timestamp, the ending knows more.
        stamp = event.payload["eventTime"] + ("+" if event_type in _ENDINGS else "")
        self._add_details(stamp, event.payload if scrubbing == SCRUBBING else scrub_stored_event(event.payload))
        if (sent := event.payload["job"]["name"]) != event.job_name:
            self.details["sent_job_name"] = ("", sent[:MAX_DETAIL])
        self._add_datasets(stamp, event.payload)
        self._add_batch(event_type, event.payload)
        self._add_lineage(event.payload)
        add_facts(self.context, event.payload)

    def add_statement(self, statement: ChildStatement) -> None:
        if statement.sql:
            self.statements[statement.number] = max(self.statements.get(statement.number, ""), statement.sql)
        name, value = ("sql_dialect", statement.dialect) if statement.sql else ("sql_withheld", "yes")
        self.details[name] = max(self.details.get(name, ("", "")), ("", value))

    def detail(self, name: str) -> str:
        return self.details.get(name, ("", ""))[1]

    @property
    def sql(self) -> str:
        """The job's own SQL. It ends in CUT only if an earlier release folded it."""
        shown, whole = self.detail("sql"), self.detail("whole_sql")
        return whole if shown.endswith(CUT) and whole.startswith(shown.removesuffix(CUT)) else shown

    @property
    def producers(self) -> set[str]:
        """The engines, and the integration that the `producer` field names."""
        return (self.engines | {self.detail("producer")}) - {""}

    @property
    def cut_inputs(self) -> set[str]:
        """For each system of which it has had more inputs than are kept, the name that stands for those."""
        return set(self.detail("cut_inputs").split())

    @property
    def awaits_statements(self) -> bool:
        return "dbt" in self.producers and bool(self.outputs) and not self.sql and not self.pinned_bases

    @property
    def engines(self) -> set[str]:
        """What ran the job, in lower case, by either of the two facets that say so."""
        return {self.details[name][1].lower() for name in ("engine", "integration") if name in self.details}

    @property
    def completed_earlier(self) -> bool:
        """Whether an attempt completed before the START of the one that failed."""
        completed_at = self.endings.get("COMPLETE")
        failures = sorted(time for kind, time in self.endings.items() if kind != "COMPLETE")
        return bool(completed_at and failures and any(completed_at < start <= failures[0] for start in self.starts))

    def outcome(self) -> tuple[RunState, str | None]:
        """The run's state and, if it has ended, when."""
        failure = max(((self.endings[kind], kind) for kind in ("ABORT", "FAIL") if kind in self.endings), default=None)
        completed_at = self.endings.get("COMPLETE")
        if failure and not (completed_at and self._tried_again(failure[0], completed_at)):
            return _ENDINGS[failure[1]], failure[0]
        if not completed_at and (skipped_at := self.detail("skipped_at")):
            return RunState.ABORTED, skipped_at
        return RunState.COMPLETED if completed_at else RunState.STARTED, completed_at

    def to_json(self) -> dict[str, Any]:
        """Stored data. Each name is written once, in `names`, and rows refer to it by position."""
        tables = {
            table: [(row,) for row in rows] if len(shape) == 1 else rows
            for table, shape in _TABLES.items()
            if (rows := getattr(self, table))
        }
        in_rows = {cell for rows in tables.values() for row in rows for cell in row if isinstance(cell, RawName)}
        names = sorted(in_rows.union(self.schemas, self.nested_fields, self.documentation))
        position = {name: index for index, name in enumerate(names)}
        stored: dict[str, Any] = {
            "format": FORMAT,
            "scrubbing": SCRUBBING if self.statements or self.details.keys() & {"sql", "error"} else None,
            "run": [self.job_namespace, self.job_name, self.run_id],
            "times": [self.first_time, self.latest_time],
            "key": self.key,
            "declared": self.declared,
            "streaming": self.streaming,
            "job_states_lineage": self.job_states_lineage,
            "starts": sorted(self.starts),
            "endings": dict(sorted(self.endings.items())),
            "details": {name: list(detail) for name, detail in sorted(self.details.items())},
            "names": [list(name) if name.is_job else [name.namespace, name.name] for name in names],
            "schemas": [
                [position[name], stamp, list(map(list, columns))]
                for name, (stamp, columns) in sorted(self.schemas.items())
            ],
            "nested_fields": [
                [position[name], stamp, list(map(list, paths))]
                for name, (stamp, paths) in sorted(self.nested_fields.items())
            ],
            "statements": [list(statement) for statement in sorted(self.statements.items())],
            "answers": [
                [kind.value, fqn, fact and fact.to_json()] for (kind, fqn), fact in sorted(self.answers.items())
            ],
            "batches": sorted([[position[name] for name in side] for side in batch] for batch in self.batches),
            "context": facts_to_json(self.context),
            "documentation": [[position[name], *latest] for name, latest in sorted(self.documentation.items())],
        }
        for table, rows in tables.items():
            stored[table] = sorted(
                tuple([position[cell] if isinstance(cell, RawName) else str(cell) for cell in row]) for row in rows
            )
        return {name: value for name, value in stored.items() if value}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "FoldedRun":
        if stored.get("format", FORMAT) > FORMAT:
            raise BridgeError("this run was stored by a later release of the bridge; upgrade to read it")
        run = cls(
            key=stored.get("key"),
            declared=stored.get("declared", False),
            streaming=stored.get("streaming", False),
            job_states_lineage=stored.get("job_states_lineage", False),
            starts=set(stored.get("starts", ())),
            statements=dict(stored.get("statements", ())),
            answers={
                (FactKind(kind), fqn): None if fact is None else Fact.from_json(fact)
                for kind, fqn, fact in stored.get("answers", ())
            },
            context=facts_from_json(stored.get("context", [])),
            endings=dict(stored.get("endings", {})),
            details={name: (stamp, value) for name, (stamp, value) in stored.get("details", {}).items()},
        )
        run.job_namespace, run.job_name, run.run_id = stored.get("run", ("", "", ""))
        run.first_time, run.latest_time = stored.get("times", ("", ""))
        names = [RawName(*name) for name in stored.get("names", ())]
        for table, shape in _TABLES.items():
            getattr(run, table).update(_row(shape, row, names) for row in stored.get(table, ()))
        for index, stamp, columns in stored.get("schemas", ()):
            run.schemas[names[index]] = (stamp, tuple(map(Column._make, columns)))
        for index, stamp, paths in stored.get("nested_fields", ()):
            run.nested_fields[names[index]] = (stamp, tuple(map(tuple, paths)))
        run.batches = {
            (tuple(names[index] for index in inputs), tuple(names[index] for index in outputs))
            for inputs, outputs in stored.get("batches", ())
        }
        run.documentation = {names[index]: (stamp, words) for index, stamp, words in stored.get("documentation", ())}
        return run if stored.get("scrubbing", 0) >= SCRUBBING else scrub_again(run)

    def _tried_again(self, failed_at: str, completed_at: str) -> bool:
        """Spark sends COMPLETE after FAIL for one attempt. Only a START between them shows a second."""
        # A START at the very time of the failure is the failed attempt's own, unless that had an earlier one.
        first = min(self.starts, default="")
        return failed_at < completed_at and any(
            failed_at < start <= completed_at or first < start == failed_at for start in self.starts
        )

    def _add_time(self, event_type: str, time: str) -> None:
        self.first_time = min(self.first_time or time, time)
        self.latest_time = max(self.latest_time, time)
        if event_type == "START":
            self.starts = set(sorted(self.starts | {time})[-STARTS_KEPT:])
        elif event_type in _ENDINGS:
            self.endings[event_type] = max(self.endings.get(event_type, time), time)

    def _add_details(self, stamp: str, payload: Payload) -> None:
        details = read_details(payload) | read_sql_details(payload)
        for name, value in details.items():
            self.details[name] = max(self.details.get(name, ("", "")), (stamp, value))
        processing = details.get("processing_type", "").upper()
        # Flink's first integration sent no jobType facet, and never a COMPLETE for a stream.
        old_flink = not processing and text(payload, "producer").endswith("/integration/flink")
        self.streaming |= processing in _NEVER_ENDING or old_flink

    def _add_datasets(self, stamp: str, payload: Payload) -> None:
        inputs, outputs = objects(payload, "inputs"), objects(payload, "outputs")
        self.inputs.update(map(raw_name, inputs))
        self.outputs.update(map(raw_name, outputs))
        self.mounts.update(read_mounts(payload))
        for dataset in (*inputs, *outputs):
            if dataset.get("facets"):
                self._add_dataset_facets(raw_name(dataset), dataset, stamp)
        for side, is_output in ((inputs, False), (outputs, True)):
            for dataset in side:
                self.relations.update((raw_name(dataset), *found) for found in read_relations(dataset, is_output))
        for dataset in inputs:
            keep_latest(self.nested_fields, raw_name(dataset), stamp, read_nested_fields(dataset))
        for output in outputs:
            name = raw_name(output)
            self.column_lineage.update(column_lineage_edges(name, facet(output, "columnLineage")))
            self.indirect.update(indirect_fields(facet(output, "columnLineage")))
            if change := text(facet(output, "lifecycleStateChange"), "lifecycleStateChange"):
                self.lifecycle.add((name, change.upper()))
            elif text(facet(output, "dbt_model"), "config", "materialized") == "table":
                self.lifecycle.add((name, "OVERWRITE"))

    def _add_batch(self, event_type: str, payload: Payload) -> None:
        """A batch run's START and its ending each give a part of one whole, so they are no batches."""
        processing = text(facet(payload.get("job"), "jobType"), "processingType").upper()
        if event_type == "RUNNING" or processing in _NEVER_ENDING:
            inputs, outputs = (sorted(set(map(raw_name, objects(payload, side)))) for side in ("inputs", "outputs"))
            if inputs and outputs and len(inputs) + len(outputs) <= MAX_BATCH:
                self.batches.add((tuple(inputs), tuple(outputs)))

    def _add_dataset_facets(self, name: RawName, dataset: Payload, stamp: str) -> None:
        for symlink in objects(facet(dataset, "symlinks"), "identifiers"):
            self.symlinks.add((name, raw_name(symlink), text(symlink, "type").upper()))
        if text(facet(dataset, "datasetType"), "subType").upper() == "TEMPORARY":
            self.temporary.add(name)
        materialized = text(facet(dataset, "dbt_model"), "config", "materialized")
        if materialized == "ephemeral":
            self.ephemeral.add(name)
        if materialized in _DBT_VIEWS or text(facet(dataset, "datasetType"), "datasetType").upper() == "VIEW":
            self.views.add(name)
        keep_latest(self.schemas, name, stamp, read_columns(dataset))
        keep_latest(self.documentation, name, stamp, read_documentation(dataset))

    def _add_lineage(self, payload: Payload) -> None:
        job = RawName(self.job_namespace, payload["job"]["name"], is_job=True)
        of_job = [(entity(entry, job), entry) for entry in objects(facet(payload.get("job"), "lineage"), "entries")]
        of_outputs = [(raw_name(output), facet(output, "lineage")) for output in objects(payload, "outputs")]
        # An entry for a job says nothing of which input feeds which output.
        self.job_states_lineage |= any(not target.is_job and states_sources(entry) for target, entry in of_job)
        for target, entry in (*of_job, *of_outputs):
            if states_sources(entry):
                self.stated.add(target)
                self.lineage.update(lineage_edges(target, entry, job))


def scrub_again(run: FoldedRun) -> FoldedRun:
    """A copy of the run with its SQL and its error as this release would have stored them.

    A second call changes nothing. Names stay, since the ids of its process and its links are made of them.
    """
    details = dict(run.details)
    possible = possible_dialects(run.detail("sql_dialect"), {name.namespace for name in run.inputs | run.outputs})
    dialects = possible if len(possible) == 1 else None
    sql = run.sql
    if sql and not run.detail("sql_literals"):
        sql = scrub_stored_sql(sql, dialects)
        stamp, _ = details.pop("sql")
        details.pop("whole_sql", None)
        texts = {"sql": cut(sql, MAX_SQL), "whole_sql": sql if len(sql) > MAX_SQL else ""}
        details |= {name: (stamp, value) for name, value in texts.items() if value}
    if "error" in details:
        stamp, error = details["error"]
        datasets = (part for name in run.inputs | run.outputs for part in (name.namespace, name.name))
        columns = (column.name for _, schema in run.schemas.values() for column in schema)
        linked = (field for link in run.column_lineage for field in (link.source_field, link.target_field))
        details["error"] = stamp, scrub_error(error, [run.job_name, sql, *datasets, *columns, *linked])
    statements = {number: scrub_stored_sql(text, dialects) for number, text in run.statements.items()}
    return replace(run, details=details, statements={number: text for number, text in statements.items() if text})


def _row(shape: tuple[bool, ...], stored: list[Any], names: list[RawName]) -> object:
    cells: list[Any] = [names[cell] if is_name else cell for is_name, cell in zip(shape, stored, strict=True)]
    if len(cells) == len(ClaimedLink._fields):
        return ClaimedLink(cells[0], cells[1], cells[2], cells[3], Dependency(cells[4]))
    return cells[0] if len(cells) == 1 else tuple(cells)
