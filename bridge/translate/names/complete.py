"""Systems that OpenLineage has no way to name. A producer, or a rewrite, gives Dataplex's own name whole."""

from functools import lru_cache

from bridge.translate.names import places, services
from bridge.translate.names.identifiers import split_identifiers
from bridge.translate.names.name import CUSTOM, DatasetKind, Name, System
from bridge.translate.names.systems import SYSTEMS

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
_KNOWN = {system.prefix.partition(":")[0]: system for system in SYSTEMS} | _SYSTEMS
# Google does not list biglake, but its catalog shows it.
PREFIXES = frozenset({*_KNOWN, "biglake"})
# A dataset in this namespace is named by its FQN already.
FQN_NAMESPACE = "dataplex-fqn"


def is_fqn(text: str) -> bool:
    prefix, _, rest = text.partition(":")
    return (prefix in PREFIXES or prefix == CUSTOM) and bool(rest.strip()) and not rest.startswith("//")


def verbatim_name(fqn: str) -> Name:
    prefix, _, rest = fqn.partition(":")
    # A subtype, as in biglake:table:, is no part of the name.
    subtype, colon, below = rest.partition(":")
    parts = split_identifiers(below if colon and subtype.isidentifier() else rest)
    return Name(_verbatim_system(prefix), prefix, (), tuple(part.text for part in parts), fqn)


@lru_cache(maxsize=256)
def _verbatim_system(prefix: str) -> System:
    """No rule for paths or topics may change the name. A table stays one, so that a symlink can lead to it."""
    known = _KNOWN.get(prefix)
    is_table = prefix != CUSTOM and not (known and known.kind in (DatasetKind.PATH, DatasetKind.STREAM))
    kind = DatasetKind.TABLE if is_table else DatasetKind.OTHER
    return System(known.label if known else prefix, prefix, (prefix,), kind, places.nowhere, services.verbatim)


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
