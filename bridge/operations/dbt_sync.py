"""dbt sync: a project's tables go in as DatasetEvents, and the jobs of the models that it has lost are retired."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import Connection

from bridge.dbt.project import BUILT, Project, ProjectTable, dataset_events, job_names
from bridge.errors import InvalidRequest
from bridge.events.event import Payload
from bridge.graph.jobs import JobName
from bridge.intake.receiver import Caller, Receiver
from bridge.operations import retire
from bridge.operations.requests import Previewable, require_translation
from bridge.operations.retire import MAX_JOBS, RetireAnswer, RetireRequest
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.ledger import facts, job_lists
from bridge.store.ledger.datasets import by_id
from bridge.store.ledger.job_lists import JobFilter
from bridge.store.ledger.job_rows import JobRow, jobs_by_id
from bridge.store.ledger.keys import dataset_id, name_levels
from bridge.store.ledger.rows import in_chunks
from bridge.store.queue import browse, remembered
from bridge.store.queue.arrivals import run_key
from bridge.store.queue.filters import EventFilter
from bridge.store.schema import EventState
from bridge.translate.context import project_subject
from bridge.translate.edges import RawName
from bridge.translate.fold import FoldedRun
from bridge.translate.lineage import ContextKind
from bridge.translate.names.complete import FQN_NAMESPACE
from bridge.translate.names.jobs import lasting_name
from bridge.translate.names.naming import MAX_FQN, NameOutcome, Namer
from bridge.translate.rules import Rules
from bridge.wording import counted

# As many as keep producers waiting for a small part of a second.
EVENTS_PER_COMMIT = 100
# In each namespace of jobs. Their runs show which warehouse the project is in.
JOBS_SAMPLED = 10
MAX_JOBS_OF_PACKAGE = 100_000
# dbt's integration gives each table of Athena a symlink to its name in Glue, and the bridge goes by that.
_GLUE = "arn:aws:glue:"

Namespace = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_FQN)]


class SyncRequest(Previewable, extra="forbid"):
    project: Project
    namespace: Namespace | None = Field(None, description="Of the warehouse's datasets. Left out, the ledger gives it")
    preview: str | None = Field(None, description="From a dry run. Nothing is done if other jobs would now be retired")


class KeptJob(BaseModel):
    name: str
    namespace: str
    reason: str


class Synced(BaseModel):
    namespace: str
    tables: int = Field(description="How many are described")
    unknown_tables: int = Field(description="Of those, how many no completed run has read or written yet")
    events: int = Field(description="How many DatasetEvents that takes")
    retirement: RetireAnswer | None = Field(description="Null if no job is of a model that the project has lost")
    left_alone: list[KeptJob] = Field(description="Jobs whose models the manifest lacks, and which stay all the same")
    warnings: list[str]
    dry_run: bool
    preview: str


class _Warehouse(NamedTuple):
    """Where the project's tables are, and who reports them, since an alias may hold for one sender alone."""

    namespace: str
    key: str | None = None
    job_namespace: str = ""

    def fqn(self, name: str, rules: Rules) -> str:
        """Empty if the rules leave the table out."""
        naming = Namer(rules, self.key, self.job_namespace).name(RawName(self.namespace, name))
        return naming.fqn if naming.outcome is NameOutcome.KEPT else ""

    def has(self, fqn: str, places: Collection[str], rules: Rules) -> bool:
        """Whether a dataset lies in one of these schemas."""
        return any(self.fqn(f"{place}.{name_levels(fqn)[-1]}", rules) == fqn for place in places)


class _LostJobs(NamedTuple):
    # With the datasets that each wrote.
    gone: dict[JobName, list[str]]
    left_alone: list[KeptJob]


def sync(
    database: Database, settings: Settings, receiver: Receiver, request: SyncRequest, actor: str, now: float
) -> Synced:
    require_translation(settings, "synced with dbt")
    project = request.project
    rules = settings.rules
    with database.read() as connection:
        warehouse, warnings = _choose(_warehouses(connection, project, rules), request, rules)
        tables = defaultdict(list)
        for table in project.tables:
            if fqn := warehouse.fqn(table.name, rules):
                tables[fqn].append(table)
        known = by_id(connection, list(map(dataset_id, tables)))
        lost = _lost_jobs(connection, project, warehouse, rules, now)
        former = _former_tables(connection, project, warehouse, rules).union(*lost.gone.values()) - tables.keys()
    described = tables | {fqn: [] for fqn in sorted(former)}
    events = list(_events(project, described, warehouse, rules))
    if len(lost.gone) > MAX_JOBS:
        warnings.append(f"{counted(len(lost.gone), 'job')} are gone, and one sync retires {MAX_JOBS:,}. Run it again.")

    retirement = None
    if lost.gone:
        wanted = RetireRequest(jobs=list(lost.gone)[:MAX_JOBS], not_run_since=project.generated_at)
        if request.dry_run:
            retirement = retire.preview(database, wanted, now)
        else:
            retirement = retire.start(database, wanted.model_copy(update={"preview": request.preview}), actor, now)
    if not request.dry_run:
        warnings += _store(receiver, events, Caller(None, actor))
    return Synced(
        namespace=warehouse.namespace,
        tables=len(tables),
        unknown_tables=len(tables) - len(known),
        events=len(events),
        retirement=retirement,
        left_alone=lost.left_alone,
        warnings=warnings,
        dry_run=request.dry_run,
        preview=(retirement and retirement.preview) or "nothing-to-retire",
    )


def _warehouses(connection: Connection, project: Project, rules: Rules) -> dict[str, _Warehouse]:
    """Those to which the project's jobs have written its tables, each by what it would call the first table."""
    built = [table for table in project.tables if table.is_built]
    sampled = defaultdict[str, list[int]](list)
    for job in job_lists.named(connection, {name for table in built for name in job_names(table.node, table.place)}):
        sampled[job.namespace].append(job.summary.job_id)
    jobs = jobs_by_id(connection, [id_ for ids in sampled.values() for id_ in ids[:JOBS_SAMPLED]], all_runs=True)
    names = {table.name for table in built}
    found = {
        _Warehouse(_namespace_of(output, folded), folded.key, job.namespace)
        for job in jobs.values()
        for run in remembered.by_keys(connection, [run_key(*job[:3], run.run_id) for run in job.runs])
        if (folded := run.folded())
        for output in folded.outputs
        if output.name in names
    }
    return {warehouse.fqn(built[0].name, rules): warehouse for warehouse in sorted(found, key=str)}


def _namespace_of(output: RawName, folded: FoldedRun) -> str:
    in_glue = (
        other for dataset, other, _ in folded.symlinks if dataset == output and other.namespace.startswith(_GLUE)
    )
    return next(in_glue, output).namespace


def _choose(found: dict[str, _Warehouse], request: SyncRequest, rules: Rules) -> tuple[_Warehouse, list[str]]:
    """Returns the warehouse and the warnings."""
    namespaces = ", ".join(sorted(warehouse.namespace for warehouse in found.values()))
    if not request.namespace:
        if len(found) == 1:
            return next(iter(found.values())), []
        if found:
            raise InvalidRequest("several warehouses have these models.", f"Give one of {namespaces}.", "namespace")
        remedy = (
            "If `dbt-ol` has just run, try again once `dataplex-bridge status` shows that nothing is waiting. "
            "Or give the namespace of the warehouse, such as bigquery or postgres://HOST:PORT."
        )
        raise InvalidRequest("no run of these models is delivered yet, so it is not known.", remedy, "namespace")
    given = _Warehouse(request.namespace)
    first = next((table.name for table in request.project.tables if table.is_built), "")
    alike = [
        warehouse
        for fqn, warehouse in found.items()
        if fqn in (given.fqn(first, rules), warehouse._replace(namespace=given.namespace).fqn(first, rules))
    ]
    if len(alike) > 1:
        raise InvalidRequest("your aliases make it several warehouses.", "Give the real host.", "namespace")
    if found and not alike:
        return given, [f"These models have run in {namespaces}, and not in {given.namespace}."]
    return alike[0] if alike else given, []


def _lost_jobs(connection: Connection, project: Project, warehouse: _Warehouse, rules: Rules, now: float) -> _LostJobs:
    """The jobs that write to the manifest's schemas under the name of a model that it does not have."""
    places = {table.place for table in project.tables if table.is_built}
    disabled = {name.casefold() for node in project.disabled for place in places for name in job_names(node, place)}
    lost = _LostJobs({}, [])
    for id_, job in _jobs_without_model(connection, project, places, rules, now):
        outputs = job_lists.outputs_of(connection, [id_])
        outside = [fqn for fqn in outputs if not warehouse.has(fqn, places, rules)]
        if outside == outputs:
            continue
        waiting = EventFilter(state=(EventState.PENDING,), namespace=job.namespace, job=job.name)
        if outside:
            reason = f"It also writes {outside[0]}, which is not in this manifest's schemas."
        elif job.name.casefold() in disabled:
            reason = "Its model is only disabled."
        elif browse.count(connection, waiting):
            reason = "A run of it is waiting to be delivered."
        else:
            lost.gone[JobName(name=job.name, namespace=job.namespace, destination=job.destination)] = outputs
            continue
        lost.left_alone.append(KeptJob(name=job.name, namespace=job.namespace, reason=reason))
    return lost


def _jobs_without_model(
    connection: Connection, project: Project, places: Collection[str], rules: Rules, now: float
) -> list[tuple[int, JobRow]]:
    """Those that are not retired, and are named after a package of the project but after none of its models."""
    built = [table for table in project.tables if table.is_built]
    packages = {project.name, *(table.node.split(".")[1] for table in built)}
    beginnings = tuple(f"{first}.{package}.".casefold() for first in (*BUILT, *places) for package in packages)
    ids = {
        summary.job_id
        for package in packages
        for summary in job_lists.page(connection, JobFilter(now, (f".{package}.",)), MAX_JOBS_OF_PACKAGE)
        if summary.retired_at is None
    }
    jobs = {
        id_: job
        for id_, job in jobs_by_id(connection, ids, no_runs=True).items()
        if job.name.casefold().startswith(beginnings) and (job.integration or "DBT").upper() == "DBT"
    }
    sent = {name for table in built for name in job_names(table.node, table.place)}
    living = {
        (namespace, spelling.casefold())
        for namespace in {job.namespace for job in jobs.values()}
        for name in sent
        for spelling in (name, lasting_name(namespace, name, rules, is_spark=False))
    }
    lost = [(id_, job) for id_, job in jobs.items() if (job.namespace, job.name.casefold()) not in living]
    return sorted(lost, key=lambda item: item[1][:3])


def _former_tables(connection: Connection, project: Project, warehouse: _Warehouse, rules: Rules) -> set[str]:
    """The tables in the manifest's schemas to which an earlier sync gave a dashboard."""
    places = {table.place for table in project.tables}
    listed = facts.lists_like(connection, ContextKind.EXPOSURES, "", project_subject(project.name))
    return {fqn for fqn, _ in listed if warehouse.has(fqn, places, rules)}


def _events(
    project: Project, described: dict[str, list[ProjectTable]], warehouse: _Warehouse, rules: Rules
) -> Iterator[Payload]:
    """An event names its table as dbt does, unless it would then be taken for another: it has no key and no job."""
    anonymous = _Warehouse(warehouse.namespace)
    for fqn, tables in described.items():
        is_plain = tables and anonymous.fqn(tables[0].name, rules) == fqn
        dataset = RawName(warehouse.namespace, tables[0].name) if is_plain else RawName(FQN_NAMESPACE, fqn)
        yield from dataset_events(project, dataset, tables)


def _store(receiver: Receiver, events: list[Payload], caller: Caller) -> list[str]:
    """Returns a warning for each event that is refused."""
    warnings = []
    for some in in_chunks(events, EVENTS_PER_COMMIT):
        receipts = asyncio.run(receiver.store(receiver.judge(some, caller, 0), caller))
        for event, receipt in zip(some, receipts, strict=True):
            if receipt.refusal:
                warnings.append(f"The event for {event['dataset']['name'][:300]} was refused: {receipt.refusal}")
    return warnings
