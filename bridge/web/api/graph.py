"""The routes that answer questions about lineage. A view's docstring is its summary in the OpenAPI document."""

import time
from collections.abc import Iterable
from typing import TypeVar

from flask import Blueprint, Response

from bridge.errors import DataplexFailed, NoSuchThing
from bridge.graph import changes, datasets, drift, impact, link, origins, search
from bridge.graph.changes import Changes, ChangesQuery
from bridge.graph.datasets import DatasetDetail, DatasetPage, DatasetQuery, OneDatasetQuery
from bridge.graph.drift import DiffRequest, Drift
from bridge.graph.formats import export
from bridge.graph.formats.export import ExportQuery
from bridge.graph.impact import Impact, ImpactQuery
from bridge.graph.lag import LedgerAnswer, read_lag
from bridge.graph.link import LinkDetail, LinkQuery
from bridge.graph.origins import Origins
from bridge.graph.reach import ReachQuery
from bridge.graph.search_terms import SearchAnswer, SearchRequest
from bridge.health.why.answer import Why, WhyQuery, why
from bridge.operations.apply import Applied, ApplyRequest, apply
from bridge.operations.dbt_sync import Synced, SyncRequest, sync
from bridge.web.auth.access import Role, open_to
from bridge.web.auth.viewers import for_caller
from bridge.web.endpoints import answers_with, typed
from bridge.web.problems import problem
from bridge.web.services import actor, services

Answer = TypeVar("Answer", bound=LedgerAnswer)

graph_api = Blueprint("graph", __name__, url_prefix="/api/v1")


@graph_api.errorhandler(NoSuchThing)
def not_recorded(error: NoSuchThing) -> Response:
    """The cause names what was asked for, so the field's name does not go before it."""
    lag = read_lag(services().database, time.time())
    return problem(404, f"{error.explanation} {lag.notice}" if lag else error.explanation, error.field)


@graph_api.errorhandler(DataplexFailed)
def dataplex_failed(error: DataplexFailed) -> Response:
    return problem(502, str(error), "locations")


@graph_api.post("/graph/search")
@open_to(Role.VIEWER)
@typed
def search_links(body: SearchRequest) -> SearchAnswer:
    """Follow links breadth first, in the ledger or, with `locations`, in Dataplex."""
    return for_caller(with_lag(search.search(services().database, services().settings, body, services().clock())))


@graph_api.get("/graph/impact")
@open_to(Role.VIEWER)
@typed
def show_impact(query: ImpactQuery) -> Impact:
    """Whether a table or a column is safe to drop, and all that depends on it or holds a tag's data, by distance."""
    return with_lag(impact.impact(services().database, services().settings.rules, query, services().clock()))


@graph_api.get("/graph/impact/export")
@open_to(Role.VIEWER)
@answers_with("text/csv")
@typed
def export_impact(query: ImpactQuery) -> Response:
    """The whole of an impact as CSV, with a row for each step from a source through a job to a target."""
    rows = impact.impact_rows(services().database, services().settings.rules, query.whole(), services().clock())
    return _download(export.csv_chunks([impact.EXPORT_COLUMNS, *rows]), "impact", export.Format.CSV)


@graph_api.get("/graph/upstream")
@open_to(Role.VIEWER)
@typed
def show_upstream(query: ReachQuery) -> Origins:
    """The sources of a table or a column, each with the jobs that build it and their last runs."""
    return origins.origins(services().database, services().settings.rules, query, services().clock())


@graph_api.get("/graph/changes")
@open_to(Role.VIEWER)
@typed
def list_changes(query: ChangesQuery) -> Changes:
    """The links that were added and removed since a time, everywhere or around one dataset."""
    return with_lag(changes.changes(services().database, services().settings.rules, query))


@graph_api.get("/graph/datasets")
@open_to(Role.VIEWER)
@typed
def list_datasets(query: DatasetQuery) -> DatasetPage:
    """Datasets, with their counts of links, their last use and a verdict."""
    return with_lag(datasets.list_datasets(services().database, query, services().clock()))


@graph_api.get("/graph/dataset")
@open_to(Role.VIEWER)
@typed
def show_dataset(query: OneDatasetQuery) -> DatasetDetail:
    """One dataset, with its columns, owners, tags and tests, and the jobs that write and read it."""
    return with_lag(datasets.show_dataset(services().database, services().settings.rules, query, services().clock()))


@graph_api.get("/graph/link")
@open_to(Role.VIEWER)
@typed
def show_link(query: LinkQuery) -> LinkDetail:
    """One link, with its columns and its jobs, and the SQL and runs of the periods in which it held."""
    return for_caller(
        with_lag(link.show_link(services().database, services().settings.rules, query, services().clock()))
    )


@graph_api.get("/graph/why")
@open_to(Role.VIEWER)
@typed
def show_why(query: WhyQuery) -> Why:
    """Why a dataset is or is not in Dataplex, with the remedy."""
    return with_lag(why(services().database, services().settings, query, services().clock()))


@graph_api.get("/graph/lag")
@open_to(Role.VIEWER)
@typed
def show_lag() -> LedgerAnswer:
    """How far delivery is behind. Every other answer says so too, except an export."""
    return with_lag(LedgerAnswer())


@graph_api.get("/graph/export")
@open_to(Role.VIEWER)
@answers_with("application/json", "text/csv", "text/plain", "text/vnd.graphviz")
@typed
def export_graph(query: ExportQuery) -> Response:
    """The whole graph or a part, as JSON, CSV, Mermaid, DOT or DBML."""
    chunks = export.export(services().database, services().settings.rules, query, services().clock())
    return _download(chunks, "lineage", query.format)


@graph_api.post("/graph/diff")
@open_to(Role.VIEWER)
@typed
def diff_design(body: DiffRequest) -> Drift:
    """Compare a DBML design, or an earlier export, with what was recorded."""
    return with_lag(drift.diff(services().database, services().settings.rules, body))


@graph_api.post("/graph/apply")
@typed
def apply_design(body: ApplyRequest) -> Applied:
    """Write the links of a DBML design or an export, and withdraw those last applied under its name that it lacks."""
    return apply(services().database, services().settings, services().receiver, body, actor(), time.time())


@graph_api.post("/dbt/sync")
@typed
def sync_dbt(body: SyncRequest) -> Synced:
    """Store what a dbt project's artifacts say of its tables, and retire the jobs of the models that it has lost."""
    return sync(services().database, services().settings, services().receiver, body, actor(), services().clock())


def with_lag(answer: Answer) -> Answer:
    return answer.model_copy(update={"behind": read_lag(services().database, time.time())})


def _download(chunks: Iterable[bytes], name: str, file_format: export.Format) -> Response:
    content_type, extension = export.FILES[file_format]
    headers = {"Content-Disposition": f"attachment; filename={name}.{extension}", "X-Content-Type-Options": "nosniff"}
    return Response(chunks, content_type=content_type, headers=headers)
