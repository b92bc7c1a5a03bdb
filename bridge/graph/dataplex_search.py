"""The same search, put to Dataplex itself, which also has the lineage that BigQuery and other services record."""

from collections.abc import Iterator

from bridge.dataplex.search import Root, search_lineage
from bridge.errors import InvalidRequest, NoSuchThing
from bridge.graph.questions import MAX_RESULTS
from bridge.graph.roots import Roots
from bridge.graph.search_terms import MAX_ROOTS, FoundLink, RootEntity, SearchAnswer, SearchRequest
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.ledger.keys import field_path


def search_dataplex(database: Database, settings: Settings, request: SearchRequest) -> SearchAnswer:
    if request.since and request.until:
        raise InvalidRequest("Dataplex takes one end of a time range only.", "Leave out since or until.", "until")
    with database.read() as connection:
        roots = Roots(connection, settings.rules, "root_entities")
        entities = [entity for root in request.root_entities for entity in _entities(roots, root)]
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


def _entities(roots: Roots, root: RootEntity) -> Iterator[Root]:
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
            columns = [(node.fqn, node.field) for node in roots.columns(fqns, [typed])]
        else:
            columns = [(fqn, typed) for fqn in fqns]
        yield from (Root(fqn, field_path(text)) for fqn, text in columns)
