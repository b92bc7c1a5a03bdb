"""Systems that OpenLineage has no way to name. A producer, or a rewrite, gives Dataplex's own name whole."""

from bridge.translate.names import places, services
from bridge.translate.names.identifiers import split_identifiers
from bridge.translate.names.name import DatasetKind, Name, System

# For each namespace: its label, and the most segments that it has with each subtype.
_FORMATS: dict[str, tuple[str, dict[str, int]]] = {
    "analytics_hub": ("Analytics Hub", {"": 4}),
    "bigquery": ("BigQuery", {"routine": 3, "connection": 3}),
    "cloudsql_mysql": ("MySQL", {"": 5}),
    "cloudsql_postgresql": ("PostgreSQL", {"": 6}),
    "databricks": ("Databricks", {"": 4, "routine": 4, "volume": 4, "model": 4}),
    "dataplex": ("Dataplex", {"": 5}),
    "looker": ("Looker", {"": 1, "dashboard": 3, "explore": 3, "look": 3}),
    "salesforce": ("Salesforce", {"": 3}),
    "tableau": ("Tableau", {"": 2, "project": 3, "datasource": 4, "workbook": 4, "sheet": 5, "dashboard": 5}),
    "vertex_ai": ("Vertex AI", {"model": 4, "dataset": 3, "featuregroup": 3, "featureonlinestore": 4}),
}
_SYSTEMS = {
    word: System(label, word, (word,), DatasetKind.OTHER, places.nowhere, services.verbatim)
    for word, (label, _) in _FORMATS.items()
}


def complete_name(namespace: str, name: str) -> Name | None:
    """The name, if the namespace is one of Dataplex's prefixes and the name is an FQN with that prefix."""
    if namespace not in _FORMATS or not name.startswith(f"{namespace}:"):
        return None
    lengths = _FORMATS[namespace][1]
    rest = name.removeprefix(f"{namespace}:")
    subtype, colon, below = rest.partition(":")
    if not (colon and subtype and subtype in lengths):
        subtype, below = "", rest
    parts = tuple(part.text for part in split_identifiers(below))
    if not parts or not all(parts) or len(parts) > lengths.get(subtype, 0):
        return None
    return Name(_SYSTEMS[namespace], f"{namespace}:{subtype}".rstrip(":"), (), parts)
