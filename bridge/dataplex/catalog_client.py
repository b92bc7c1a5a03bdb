"""Google's client for the catalog. It is an extra, and takes seconds to import, so nothing imports it unasked."""

import importlib
import importlib.util
from types import ModuleType

from bridge.errors import BridgeError
from bridge.settings import Settings

MODULE = "google.cloud.dataplex_v1"
INSTALL = "Install the bridge with its extra, `pip install '.[catalog]'`, or run its image"


class MissingCatalogClient(BridgeError):
    """Catalog entries are on, and google-cloud-dataplex is not installed."""


def has_catalog_client() -> bool:
    return importlib.util.find_spec(MODULE) is not None


def require_catalog_client(settings: Settings) -> None:
    """For start-up. It does not import the client, so it is quick, and safe before a fork."""
    wanted = any(settings.options(destination).catalog_entries for destination in settings.destinations)
    if wanted and not has_catalog_client():
        raise MissingCatalogClient(
            "Catalog entries need google-cloud-dataplex, which is not installed.",
            f"{INSTALL}, or switch catalog_entries off.",
        )


def import_catalog_client() -> ModuleType:
    """Call it in a thread, not on an event loop."""
    return importlib.import_module(MODULE)
