"""Names a run's datasets together: what one mention reveals, such as a path's table, holds for the others."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from bridge.translate.edges import RawName
from bridge.translate.fold import FoldedRun
from bridge.translate.knowledge import Facts, Knowledge
from bridge.translate.names import paths, services, transient
from bridge.translate.names.complete import FQN_NAMESPACE
from bridge.translate.names.declared import Declared
from bridge.translate.names.mounts import Mounts
from bridge.translate.names.name import DatasetKind, Name
from bridge.translate.names.naming import NameOutcome, Namer, Naming, void
from bridge.translate.names.remembered import RememberedNames
from bridge.translate.names.symlinks import Meanings, Symlinks, only
from bridge.translate.relations import DatasetRelation
from bridge.translate.rules import Rules
from bridge.translate.sql.statements import common_table_names, projects_of_tables

JDBC_ENGINES = frozenset({"spark", "flink"})
# Spark pastes its `dbtable` option into a query, so that may have an alias and a table hint.
_HINT_OR_ALIAS = re.compile(r"(?<=\S)(?:\s+(?i:as)\s+\S+)?(?:\s+(?i:with)\s*\([\w\s,=]*\)|\s*\((?i:nolock)\))?\Z")
# `Order Details` is more likely a name that has lost its quotes.
_BARE_ALIAS = re.compile(r"(?<=\S)\s+(?:[a-z_][a-z\d_]*|[A-Z]\d?)\Z")
_QUOTED = re.compile(r'"[^"]*+"|`[^`]*+`|\[[^\]]*+\]')
_CLAUSE = re.compile(
    r"[,(]|\s(?:join|apply|where|union|limit|tablesample|(?:group|order)\s+by|for\s+system_time)\s", re.IGNORECASE
)


def is_from_clause(name: str) -> bool:
    """Whether a `dbtable` option says more than a table's name, alias and hints, as `orders, items` does."""
    return bool(_CLAUSE.search(name) and _CLAUSE.search(_QUOTED.sub("_", _HINT_OR_ALIAS.sub("", name, count=1))))


def _without_alias(name: str) -> str:
    return _BARE_ALIAS.sub("", _HINT_OR_ALIAS.sub("", " ".join(name.split()), count=1)) if " " in name else name


class _Side(NamedTuple):
    """The inputs, or the outputs."""

    declared: Declared
    other_names: Meanings


class RunNames:
    def __init__(self, run: FoldedRun, rules: Rules, knowledge: Knowledge | None = None) -> None:
        self._run = run
        self._namer = Namer(rules, run.key, run.job_namespace)
        self._unscoped_namer = Namer(rules)
        self._alone: dict[RawName, Naming] = {}
        knowledge = knowledge or Knowledge(run.answers)
        self._mounts = Mounts(run, self._namer, knowledge)
        # Spark streams only from folders, but names the files of each micro-batch.
        self._watches_folders = run.streaming and "spark" in run.engines
        in_metastore = self._related(DatasetRelation.METASTORE_TABLE)
        self._symlinks = Symlinks(run.symlinks | {(*pair, "TABLE") for pair in in_metastore}, self._name_alone)
        inputs, outputs = sorted(run.inputs), sorted(run.outputs)
        self._add_projects(inputs)
        self._add_projects(outputs)
        self._remembered = RememberedNames(run, self._name_alone, self._symlinks, knowledge)
        if run.engines & JDBC_ENGINES:
            self._add_default_schemas(inputs)
            self._add_default_schemas(outputs)
        self.inputs, self._inputs = self._name_side(inputs)
        self.outputs, self._outputs = self._name_side(outputs)
        # Names that stand only in a facet.
        self.mentioned: dict[RawName, Naming] = {}

    def source(self, raw: RawName) -> Naming:
        return self.inputs.get(raw) or self.outputs.get(raw) or self._mention(raw, self._inputs, self._outputs)

    def target(self, raw: RawName) -> Naming:
        return self.outputs.get(raw) or self.inputs.get(raw) or self._mention(raw, self._outputs, self._inputs)

    def all(self) -> dict[RawName, Naming]:
        """Those that stand only in a facet come first, and are here once they have been asked for."""
        return dict(sorted(self.mentioned.items())) | self.inputs | self.outputs

    def spelling_of(self, fqn: str) -> RawName:
        """A name by which another run can find the dataset: the producer's, or the FQN if that needs this run."""
        raw = self._first_spellings.get(fqn)
        return raw if raw and self._namer.name(raw).fqn == fqn else RawName(FQN_NAMESPACE, fqn)

    def elsewhere(self, raw: RawName) -> Naming:
        """Names a dataset of another run, of which this run's datasets say nothing."""
        return self.mentioned.setdefault(raw, self._namer.name(raw))

    def as_sent(self) -> dict[str, RawName]:
        """By FQN, what the producer called each dataset. A table goes by its own name, and not by its folder's."""
        return {naming.fqn: raw for raw, naming in self.all().items()} | dict(self._symlinks.folders().values())

    def for_any_sender(self, raw: RawName) -> str:
        """The FQN that the rules give, without this run's other datasets or an alias that is only for some runs."""
        return self._unscoped_namer.name(raw).fqn

    def named_today(self, fqn: str, raw: RawName | None) -> str:
        """The FQN of what an earlier run's producer called `raw`. Earlier releases kept only the `fqn` that it had."""
        if raw is None:
            return self._by_default_name.get(fqn, fqn)
        return (self.inputs.get(raw) or self.outputs.get(raw) or self._namer.name(raw)).fqn

    @cached_property
    def _by_default_name(self) -> dict[str, str]:
        namer = Namer(Rules())
        return {namer.name(raw).fqn: naming.fqn for raw, naming in self.inputs.items()}

    @cached_property
    def _first_spellings(self) -> dict[str, RawName]:
        return {naming.fqn: raw for raw, naming in sorted(self.all().items(), reverse=True)}

    def previous_names(self) -> dict[str, set[str]]:
        """What each renamed output was called before."""
        found = defaultdict(set)
        for dataset, previous in self._related(DatasetRelation.PREVIOUS_NAME):
            if table := self._table_beside(dataset, previous):
                self.mentioned[previous] = table
            found[self.target(dataset).fqn].add(self.source(previous).fqn)
        return {target: sources - {""} for target, sources in found.items() if target}

    def external_files(self) -> dict[str, set[str]]:
        """The files that each external table among the outputs reads."""
        found = defaultdict(set)
        for dataset, files in self._related(DatasetRelation.EXTERNAL_FILES):
            # Airflow gives a wildcard's folder the same facet.
            if (name := self._name_alone(dataset).name) and name.system.kind is DatasetKind.TABLE:
                found[self.target(dataset).fqn].add(self._files(files).fqn)
        return {target: sources - {""} for target, sources in found.items()}

    def learned(self) -> Facts:
        # The table of a run that drops or fails to make it may not be there.
        is_doubtful = "FAIL" in self._run.endings or any(change == "DROP" for _, change in self._run.lifecycle)
        return {**({} if is_doubtful else self._remembered.learned()), **self._mounts.learned()}

    def _related(self, relation: DatasetRelation) -> list[tuple[RawName, RawName]]:
        return sorted((dataset, other) for dataset, other, kind in self._run.relations if kind == relation)

    def _files(self, raw: RawName) -> Naming:
        """Not as any other name in a facet, which would take the files for another name of their table."""
        if raw not in self.inputs:
            self.mentioned[raw] = self._as_table(raw, self._name_alone(raw))
        return self.inputs.get(raw) or self.mentioned[raw]

    def _table_beside(self, dataset: RawName, previous: RawName) -> Naming | None:
        """Spark gives a renamed table's old path alone. A catalog names a table's folder after the table."""
        path, old = self._name_alone(dataset).name, self._name_alone(previous)
        table = self._symlinks.table_of.get(dataset)
        if previous in self.inputs or previous in self.outputs or not (path and old.name and table and table.name):
            return None
        is_beside = (path.place, path.parts[:-1]) == (old.name.place, old.name.parts[:-1])
        if not (is_beside and old.name.parts and path.parts[-1:] == table.name.parts[-1:]):
            return None
        renamed = table.name._replace(parts=(*table.name.parts[:-1], old.name.parts[-1]), verbatim="")
        return self._namer.checked(previous, renamed, [*old.steps, "the old folder of a renamed table"])

    def _add_projects(self, raws: list[RawName]) -> None:
        short = {raw: name for raw in raws if (name := self._name_alone(raw).name) and services.lacks_project(name)}
        if not short:
            return
        side = Declared(map(self._name_alone, raws))
        # In the SQL of an engine or of another database, the first of three parts is no project.
        read = filter(None, (self._name_alone(raw).name for raw in self._run.inputs))
        is_foreign = any(name.system.kind is DatasetKind.TABLE and name.prefix != "bigquery" for name in read)
        written = {} if is_foreign or self._run.engines & JDBC_ENGINES else projects_of_tables(self._run.sql)
        for raw, name in short.items():
            project = written.get(name.parts) or self._run.detail("google_project")
            if project and raw not in self._run.temporary and not side.abbreviated_by(name):
                self._alone[raw] = self._namer.name(raw, project=project)

    def _name_alone(self, raw: RawName) -> Naming:
        if raw not in self._alone:
            naming = self._named(raw, watched=self._watches_folders and raw not in self._run.outputs)
            if naming.outcome is NameOutcome.KEPT and (reason := self._why_temporary(raw, naming)):
                naming = _hidden(naming, reason)
            self._alone[raw] = naming
        return self._alone[raw]

    def _named(self, raw: RawName, *, watched: bool = False, schema_omitted: bool = False) -> Naming:
        """As the namer names it, but with no mount point, alias or table hint."""
        naming = self._namer.name(raw, watched=watched, schema_omitted=schema_omitted)
        if not naming.name or naming.name.verbatim:
            return naming
        if naming.name.system.kind is DatasetKind.TABLE and self._run.engines & JDBC_ENGINES:
            if is_from_clause(raw.name):
                return void("a part of a query, not a dataset")
            plain, step = raw._replace(name=_without_alias(raw.name)), "an alias or a table hint is removed"
        elif naming.name.system.kind is DatasetKind.TABLE:
            return naming
        else:
            plain, step = self._mounts.behind(raw), "a mount point stands for the storage that is mounted there"
        # A rule that drops the name as it was sent still holds.
        if plain == raw or self._namer.why_dropped(raw, naming.fqn):
            return naming
        other = self._namer.name(plain, watched=watched, schema_omitted=schema_omitted)
        return other._replace(steps=(step, *other.steps))

    def _why_temporary(self, raw: RawName, naming: Naming) -> str:
        run = self._run
        if raw in run.temporary:
            return "a temporary dataset, by its datasetType facet"
        # An engine may keep its tables in such a folder. Airflow's hooks only download to it and upload from it.
        is_passed_through = raw in run.inputs and raw in run.outputs and "airflow" in run.producers
        if is_passed_through and naming.name and transient.is_in_local_temporary_folder(naming.name):
            return "a temporary file that the task writes and reads"
        return ""

    def _add_default_schemas(self, raws: list[RawName]) -> None:
        side = Declared(map(self._name_alone, raws))
        for raw in raws:
            outcome, name, *_ = self._alone[raw]
            if outcome is NameOutcome.KEPT and name and name.is_short and not side.abbreviated_by(name):
                self._alone[raw] = self._named(raw, schema_omitted=True)

    def _name_side(self, raws: list[RawName]) -> tuple[dict[RawName, Naming], _Side]:
        tables = filter(None, map(self._symlinks.table_of.get, raws))
        declared = Declared([*map(self._name_alone, raws), *tables])
        namings = {raw: self._as_table(raw, self._among(raw, declared)) for raw in raws}
        return namings, _Side(declared, self._symlinks.meanings(namings))

    def _among(self, raw: RawName, side: Declared) -> Naming:
        """An input's name in the light of the other inputs, or an output's in that of the other outputs."""
        naming = self._name_alone(raw)
        name = naming.name
        if not name or naming.outcome is not NameOutcome.KEPT or raw in self._symlinks.table_of:
            return naming
        # Only a file: a folder below another may well be a dataset of its own.
        if paths.names_a_file(name) and (folder := side.folder_above(name, shortest=1)):
            naming = _same_as(naming, folder, "a file in a folder that the run declares")
        elif name.is_short and len(longer := side.abbreviated_by(name)) == 1:
            return _same_as(naming, longer[0], "a short name of one declared dataset")
        table = self._symlinks.table_located_at(naming.fqn)
        if table and table.fqn in side.by_fqn:
            return _same_as(naming, table, "the location of a declared table")
        return naming

    def _mention(self, raw: RawName, *sides: _Side) -> Naming:
        if raw in self.mentioned:
            return self.mentioned[raw]
        if raw.is_job:
            naming = Naming(NameOutcome.HIDDEN, None, f"the job {raw.namespace}:{raw.name}", ("a job, not a dataset",))
        else:
            naming = self._name_alone(raw)
            if naming.name and naming.outcome is NameOutcome.KEPT:
                naming = self._resolved(raw, naming, naming.name, sides)
        self.mentioned[raw] = self._as_table(raw, naming)
        return self.mentioned[raw]

    def _resolved(self, raw: RawName, naming: Naming, name: Name, sides: tuple[_Side, ...]) -> Naming:
        """The declared dataset that a facet means by this name, or the name itself if it can stand alone."""
        for side in sides:
            if declared := side.declared.by_fqn.get(naming.fqn):
                if declared.outcome is not NameOutcome.KEPT:
                    return _hidden(naming, declared.steps[-1])
                return self._among(raw, side.declared)
        # Only the first side from here on: a source that lies at or below an output is not that output.
        if dataset := only(sides[0].other_names.get(naming.fqn)):
            return _same_as(naming, dataset, "a symlink of a declared dataset")
        if name.system.kind is DatasetKind.PATH:
            return self._resolved_path(naming, name, sides[0])
        if name.system.kind is DatasetKind.STREAM:
            return naming
        # A schema that the producer did not write was only a guess.
        written = name._replace(parts=name.parts[::2]) if len(name.parts) == 3 and raw.name.isidentifier() else name
        return self._resolved_table(naming, name, written, [side.declared for side in sides])

    def _resolved_path(self, naming: Naming, name: Name, side: _Side) -> Naming:
        if folder := side.declared.folder_above(name):
            return _same_as(naming, folder, "in a folder that the run declares")
        location = self._symlinks.locations.folder_above(name, shortest=1)
        if table := location and only(side.other_names.get(location.fqn)):
            return _same_as(naming, table, "in the location of a declared table")
        if wildcard := side.declared.wildcard_over(name):
            return _same_as(naming, wildcard, "a file that a declared wildcard matches")
        files = side.declared.files_in(name)
        if len(files) == 1:
            return _same_as(naming, files[0], "the folder of one declared file")
        return void("the folder of several declared files") if files else naming

    def _resolved_table(self, naming: Naming, name: Name, written: Name, sides: list[Declared]) -> Naming:
        for side in sides:
            matches = side.abbreviated_by(written) or side.spelled_like(name)
            if len(matches) == 1:
                return _same_as(naming, matches[0], "a short or differently spelled name of one declared dataset")
            if matches and (written.is_short or name.system.kind is DatasetKind.OTHER):
                return void("a short name that matches several declared datasets")
        if name.parts[-1].lower() in self._common_tables:
            return void("the name of a WITH clause, not a table")
        if name.is_short and not any(side.has_shape_of(name) for side in sides):
            # Most likely the alias of a subquery. As an FQN it would name a database.
            return void("a short name that matches no declared dataset")
        return naming

    @cached_property
    def _common_tables(self) -> set[str]:
        return common_table_names(self._run.sql)

    def _as_table(self, raw: RawName, naming: Naming) -> Naming:
        naming = self._by_symlink(raw, naming)
        if naming.outcome is NameOutcome.KEPT and (meant := self._remembered.meant_by(naming)):
            return _same_as(naming, meant, "an earlier run has shown which table this is")
        return naming

    def _by_symlink(self, raw: RawName, naming: Naming) -> Naming:
        table = self._symlinks.table_behind(raw, naming.fqn)
        if table is None or table.fqn == naming.fqn:
            return naming
        # A table that is written by way of a staging folder is no less real. One that the user drops stays dropped.
        if naming.outcome is NameOutcome.HIDDEN and (
            raw in self._run.temporary or self._namer.why_dropped(raw, naming.fqn)
        ):
            return naming
        return _same_as(naming, table, "a symlink names its table in a catalog")


def _same_as(naming: Naming, other: Naming, step: str) -> Naming:
    why_hidden = other.steps[-1:] if other.outcome is not NameOutcome.KEPT else ()
    return other._replace(steps=(*naming.steps, step, *why_hidden))


def _hidden(naming: Naming, reason: str) -> Naming:
    return naming._replace(outcome=NameOutcome.HIDDEN, steps=(*naming.steps, reason))
