"""A breadth-first search of the ledger, or of Dataplex itself."""

from collections.abc import Iterator

from sqlalchemy import Connection

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.events.times import moment
from bridge.graph.dormancy import mark_walk
from bridge.graph.questions import MAX_RESULTS
from bridge.graph.roots import Roots
from bridge.graph.search_terms import (
    MAX_ROOTS,
    Direction,
    Entity,
    FoundLink,
    Process,
    RootEntity,
    SearchAnswer,
    SearchRequest,
    UnknownRoot,
)
from bridge.graph.walk import walk
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.ledger.drawings import DETAILS
from bridge.store.ledger.job_rows import JobRow, jobs_by_id
from bridge.store.ledger.keys import field_path
from bridge.store.ledger.links import JobLink, LedgerLink, Node
from bridge.store.ledger.links_with_jobs import jobs_behind
from bridge.translate.ids import process_id


def search(database: Database, settings: Settings, request: SearchRequest, now: float) -> SearchAnswer:
    if request.locations:
        return _search_dataplex(database, settings, request)
    with database.read(by_key=True) as connection:
        roots = Roots(connection, settings.rules, "root_entities")
        starts = []
        unknown = []
        for root in request.root_entities:
            try:
                starts += roots.nodes(root.fully_qualified_name, root.fields)
            except NoSuchThing as miss:
                unknown.append(UnknownRoot(name=root.fully_qualified_name, message=miss.explanation))
        found = walk(
            connection,
            starts,
            upstream=request.direction is Direction.UPSTREAM,
            depth=request.max_depth,
            limit=request.max_results,
            period=request.period,
        )
        found = mark_walk(connection, found, request.period, now)
        processes = _processes(connection, found.edges, request) if request.max_process_per_link else {}
    entities = {node: _entity(node) for node in found.distances}
    return SearchAnswer(
        links=[_link(depth, edge, entities, processes.get(edge.ends, [])) for depth, edge in found.links],
        truncated=found.is_cut,
        more_beyond_depth=found.goes_deeper,
        unknown=unknown,
        unreachable=[],
    )


def _link(depth: int, edge: LedgerLink, entities: dict[Node, Entity], processes: list[Process]) -> FoundLink:
    return FoundLink(
        source=entities[edge.source],
        target=entities[edge.target],
        depth=depth,
        start_time=moment(edge.first_at),
        end_time=moment(edge.last_at),
        dependency_type=("EXACT_COPY" if edge.exact_copy else "OTHER") if edge.target.field else None,
        current=edge.current,
        dormant=edge.dormant,
        basis=edge.basis,
        location=None,
        processes=processes,
    )


def _entity(node: Node) -> Entity:
    return Entity(fully_qualified_name=node.fqn, field=list(field_path(node.field)) if node.field else [])


def _processes(
    connection: Connection, edges: list[LedgerLink], request: SearchRequest
) -> dict[tuple[Node, Node], list[Process]]:
    latest = {
        ends: its[: request.max_process_per_link]
        for ends, its in jobs_behind(connection, edges, request.period).items()
    }
    by_job = {job_link.job_id: job_link for its in latest.values() for job_link in its}
    details = jobs_by_id(connection, by_job, with_sql=True, no_runs=True) if request.request_process_details else {}
    described = {job: _process(job_link, details.get(job)) for job, job_link in by_job.items()}
    return {ends: [described[job_link.job_id] for job_link in its] for ends, its in latest.items()}


def _process(job_link: JobLink, job: JobRow | None) -> Process:
    project, _, location = job_link.destination.rpartition("/")
    name = f"projects/{project}/locations/{location}/processes/{process_id(job_link.namespace, job_link.name)}"
    if job is None:
        return Process(name=name, display_name=job_link.name, attributes=None)
    attributes = {"job_namespace": job.namespace, "job_name": job.name}
    attributes |= {key: value for key in DETAILS if (value := getattr(job, key))}
    return Process(name=name, display_name=job_link.name, attributes=attributes)


def _search_dataplex(database: Database, settings: Settings, request: SearchRequest) -> SearchAnswer:
    """Dataplex also has the lineage that BigQuery and other services record."""
    # Only here, and so after any fork, is gRPC imported.
    from bridge.dataplex.search import Root, search_lineage

    if request.at or request.current:
        field = "at" if request.at else "current"
        raise InvalidRequest("Dataplex does not know when a link held.", "Leave out locations.", field)
    if request.since and request.until:
        raise InvalidRequest("Dataplex takes one end of a time range only.", "Leave out since or until.", "until")
    with database.read() as connection:
        roots = Roots(connection, settings.rules, "root_entities")
        entities = [
            Root(node.fqn, field_path(node.field))
            for root in request.root_entities
            for node in _dataplex_roots(roots, root)
        ]
    if len(entities) > MAX_ROOTS:
        cause = f"these are {len(entities):,} tables and columns, and Dataplex takes {MAX_ROOTS}."
        raise InvalidRequest(cause, "Name fewer.", "root_entities")
    limits = {
        "max_depth": request.max_depth,
        # Dataplex does not say when it cuts. One link more tells.
        "max_results": min(request.max_results + 1, MAX_RESULTS),
        "max_process_per_link": request.max_process_per_link,
    }
    links, unreachable = search_lineage(
        settings,
        entities,
        locations=request.locations,
        direction=request.direction.value,
        limits=limits,
        since=request.since,
        until=request.until,
        with_details=request.request_process_details,
    )
    return SearchAnswer(
        links=[FoundLink(**link, start_time=None, end_time=None) for link in links[: request.max_results]],
        truncated=len(links) > request.max_results or len(links) == MAX_RESULTS,
        more_beyond_depth=None,
        unknown=[],
        unreachable=unreachable,
    )


def _dataplex_roots(roots: Roots, root: RootEntity) -> Iterator[Node]:
    name, field = (root.fully_qualified_name, "") if root.fields else roots.split(root.fully_qualified_name)
    try:
        fqns = [node.fqn for node in roots.nodes(name)]
    except NoSuchThing:
        # Dataplex knows tables that the bridge has never seen, but only by their whole names.
        if ":" not in name or "*" in name:
            raise
        fqns = [name.strip()]
    for typed in root.fields or [field]:
        if "*" in typed and typed != "*":
            yield from roots.columns(fqns, [typed])
        else:
            yield from (Node(fqn, typed) for fqn in fqns)
