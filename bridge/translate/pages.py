"""Whether a dataset has a page in Dataplex. A lineage graph opens only from a catalog entry with the link's name."""

from enum import StrEnum
from typing import NamedTuple

# By the start of the fully qualified name: the product, and what has to be switched on for Google to catalog it.
CATALOGED_BY_GOOGLE = {
    "analytics_hub:": ("BigQuery sharing", ""),
    "bigquery:": ("BigQuery", ""),
    "bigtable:": ("Bigtable", ""),
    "cloudsql_mysql:": ("Cloud SQL", "the instance's Dataplex integration"),
    "cloudsql_postgresql:": ("Cloud SQL", "the instance's Dataplex integration"),
    "dataplex:": ("Dataplex lakes", ""),
    "dataproc_metastore:": ("Dataproc Metastore", "the service's catalog sync"),
    "looker:": ("Looker", "the instance's Dataplex integration"),
    "pubsub:topic:": ("Pub/Sub topics", ""),
    "spanner:": ("Spanner", ""),
    "vertex_ai:": ("Vertex AI", ""),
}
_PREFIXES = tuple(CATALOGED_BY_GOOGLE)


class EntryOwner(StrEnum):
    GOOGLE = "google"
    BRIDGE = "bridge"
    NOBODY = "nobody"


class CatalogPage(NamedTuple):
    """Neither text holds the dataset's name, so datasets can be grouped by their page."""

    keeper: EntryOwner
    reason: str
    remedy: str = ""

    @property
    def exists(self) -> bool:
        return self.keeper is not EntryOwner.NOBODY


def google_catalogs(fqn: str) -> bool:
    return fqn.startswith(_PREFIXES)


def page_of(fqn: str, *, catalog_entries: bool) -> CatalogPage:
    """`catalog_entries` says whether they are on for a destination that has the dataset's links."""
    for prefix, (product, switch) in CATALOGED_BY_GOOGLE.items():
        if fqn.startswith(prefix):
            condition = f", once {switch} is on" if switch else ""
            return CatalogPage(EntryOwner.GOOGLE, f"Google catalogs {product} itself{condition}.")
    if catalog_entries:
        return CatalogPage(EntryOwner.BRIDGE, "The bridge writes its catalog entry.")
    system = fqn.partition(":")[0]
    remedy = "Set BRIDGE_CATALOG_ENTRIES=true, then replay the delivered events (docs/google-cloud.md)."
    if system in ("postgresql", "mysql"):
        remedy += " If the server is Cloud SQL, a cloud_sql alias gives it Google's own page instead."
    return CatalogPage(
        EntryOwner.NOBODY,
        f"Google does not catalog {system}: datasets, and the bridge's catalog entries are off. Unless something "
        "else registers it, it shows only as a bare node in a neighbour's graph.",
        remedy,
    )
