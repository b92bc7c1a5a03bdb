"""The same search, put to Dataplex itself, which also has the lineage that BigQuery and other services record."""

from collections.abc import Iterator

from google.api_core.exceptions import GoogleAPICallError, PermissionDenied
from google.auth.exceptions import GoogleAuthError
from google.cloud import datacatalog_lineage_v1 as api
from google.cloud.datacatalog_lineage_v1.services.lineage.transports import LineageGrpcTransport

from bridge.dataplex.connection import Connection
from bridge.dataplex.credentials import MissingCredentials
from bridge.graph.questions import MAX_RESULTS, BadQuestion, DataplexFailed, NotRecorded
from bridge.graph.roots import Roots
from bridge.graph.search_terms import MAX_ROOTS, Entity, FoundLink, Process, RootEntity, SearchAnswer, SearchRequest
from bridge.settings import Settings
from bridge.store.database import Database
from bridge.store.ledger.keys import field_path
from bridge.translate.lineage import Destination

DEADLINE_SECONDS = 25
# Without this, a link names its processes and says no more about them.
WITH_DETAILS = [("x-goog-fieldmask", "links,links.processes.process,unreachable")]


def search_dataplex(database: Database, settings: Settings, request: SearchRequest) -> SearchAnswer:
    if request.since and request.until:
        raise BadQuestion("until", "Dataplex takes one end of a time range only. Leave out since or until.")
    with database.read() as connection:
        roots = Roots(connection, settings.rules, "root_entities")
        entities = [entity for root in request.root_entities for entity in _entities(roots, root)]
    if len(entities) > MAX_ROOTS:
        message = f"these are {len(entities):,} tables and columns, and Dataplex takes {MAX_ROOTS}. Name fewer."
        raise BadQuestion("root_entities", message)
    # One of the bridge's own destinations gives the credentials and the endpoint, and its project pays.
    nearby = (known for known in settings.destinations if known.location in request.locations)
    destination = next(nearby, settings.require_destination())
    responses = _call(settings, destination, _message(destination, request, entities), request)
    links = [_link(link) for response in responses for link in response.links]
    return SearchAnswer(
        links=links[: request.max_results],
        truncated=len(links) > request.max_results or len(links) == MAX_RESULTS,
        more_beyond_depth=None,
        unknown=[],
        unreachable=sorted({place for response in responses for place in response.unreachable}),
    )


def _entities(roots: Roots, root: RootEntity) -> Iterator[api.EntityReference]:
    name, field = (root.fully_qualified_name, "") if root.fields else roots.split(root.fully_qualified_name)
    try:
        fqns = [node.fqn for node in roots.nodes(name)]
    except NotRecorded:
        # Dataplex knows tables that the bridge has never seen, but only by their whole names.
        if ":" not in name or "*" in name:
            raise
        fqns = [name.strip()]
    for typed in root.fields or [field]:
        if "*" in typed and typed != "*":
            columns = [(node.fqn, node.field) for node in roots.columns(fqns, [typed])]
        else:
            columns = [(fqn, typed) for fqn in fqns]
        yield from (api.EntityReference(fully_qualified_name=fqn, field=field_path(text)) for fqn, text in columns)


def _message(
    destination: Destination, request: SearchRequest, entities: list[api.EntityReference]
) -> api.SearchLineageStreamingRequest:
    filters: dict[str, object] = {} if any(entity.field for entity in entities) else {"entity_set": "ENTITIES"}
    if request.since or request.until:
        filters["time_range"] = {"start_time": request.since} if request.since else {"end_time": request.until}
    return api.SearchLineageStreamingRequest(
        parent=f"projects/{destination.project}/locations/{destination.location}",
        locations=request.locations,
        root_criteria={"entities": {"entities": entities}},
        direction=request.direction.value,
        filters=filters,
        limits={
            "max_depth": request.max_depth,
            # Dataplex does not say when it cuts. One link more tells.
            "max_results": min(request.max_results + 1, MAX_RESULTS),
            "max_process_per_link": request.max_process_per_link,
        },
    )


def _call(
    settings: Settings, destination: Destination, message: api.SearchLineageStreamingRequest, request: SearchRequest
) -> list[api.SearchLineageStreamingResponse]:
    try:
        connection = Connection(settings, destination)
    except MissingCredentials as error:
        raise DataplexFailed(str(error)) from None
    metadata = WITH_DETAILS if request.request_process_details else []
    try:
        with connection.lineage_channel() as channel:
            client = api.LineageClient(transport=LineageGrpcTransport(channel=channel))
            return list(client.search_lineage_streaming(message, timeout=DEADLINE_SECONDS, metadata=metadata))
    except PermissionDenied as error:
        account = connection.service_account or "the bridge's account"
        remedy = f"Grant {account} roles/datalineage.viewer in {destination.project}, and wherever the lineage is held."
        raise DataplexFailed(f"Dataplex refused the search: {_cause(error)}. {remedy}") from None
    except (GoogleAPICallError, GoogleAuthError) as error:
        if isinstance(error, GoogleAPICallError) and error.code == 400:
            raise BadQuestion("locations", f"Dataplex refused the search: {_cause(error)}.") from None
        remedy = "Try again, or leave out locations to search the bridge's own ledger."
        raise DataplexFailed(f"Dataplex did not answer the search: {_cause(error)}. {remedy}") from None


def _cause(error: Exception) -> str:
    return " ".join(str(getattr(error, "message", error)).split())[:500].rstrip(".")


def _link(link: api.LineageLink) -> FoundLink:
    source, target = (
        Entity(fully_qualified_name=end.fully_qualified_name, field=list(end.field))
        for end in (link.source, link.target)
    )
    is_copy = {info.dependency_type for info in link.dependency_info} == {api.DependencyType.EXACT_COPY}
    return FoundLink(
        source=source,
        target=target,
        depth=link.depth,
        start_time=None,
        end_time=None,
        dependency_type=("EXACT_COPY" if is_copy else "OTHER") if target.field else None,
        location=link.location,
        processes=[_process(named.process) for named in link.processes],
    )


def _process(process: api.Process) -> Process:
    attributes = api.Process.to_dict(process).get("attributes")
    return Process(name=process.name, display_name=process.display_name or None, attributes=attributes or None)
