"""`dataplex-bridge serve`."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import click

from bridge.errors import BridgeError

if TYPE_CHECKING:
    from bridge.settings import Settings
    from bridge.store.database import Database


@click.command()
@click.option(
    "--role",
    type=click.Choice(["all", "receiver", "delivery"], case_sensitive=False),
    default="all",
    show_default=True,
    help="Run only one half, so that the two can be scaled apart.",
)
def serve(role: str) -> None:
    """Receive events and deliver them. Settings come from BRIDGE_* variables."""
    from bridge.runtime.logs import configure_logging
    from bridge.settings import load_settings
    from bridge.settings.secrets import check_secrets

    settings = load_settings()
    settings.require_destination()
    check_secrets(settings, listening=role != "delivery")
    _require_lasting_store(settings)
    configure_logging(settings.log_format, settings.log_level)
    if role != "receiver":
        from bridge.dataplex.catalog_client import require_catalog_client
        from bridge.dataplex.credentials import default_credentials

        require_catalog_client(settings)
        if not settings.emulator_host:
            default_credentials()
    with _shared_metrics():
        _serve(settings, role)


def _require_lasting_store(settings: "Settings") -> None:
    from bridge.store.urls import sqlite_path

    # Cloud Run sets this variable in every service.
    if os.environ.get("K_SERVICE") and sqlite_path(settings.database_url.get_secret_value()):
        raise BridgeError(
            "BRIDGE_DATABASE_URL: on Cloud Run a SQLite file ends with its instance, and acknowledged events with it. "
            "Set it to a PostgreSQL database."
        )


def _serve(settings: "Settings", role: str) -> None:
    import structlog

    from bridge import __version__
    from bridge.runtime import server as master
    from bridge.runtime.memory import tune_memory
    from bridge.store.migrate import open_database
    from bridge.web.app import create_app

    only_delivers = role == "delivery"
    address = settings.probe_bind if only_delivers else settings.bind
    listener = master.listen(address, "BRIDGE_PROBE_BIND" if only_delivers else "BRIDGE_BIND") if address else None
    database = open_database(settings.database_url.get_secret_value())
    database.close()
    structlog.get_logger("bridge").info(
        "starting",
        version=__version__,
        role=role,
        url=f"http://{address}" if address else None,
        destinations=[str(destination) for destination in settings.destinations],
        api=f"emulator at {settings.emulator_host}" if settings.emulator_host else "Google",
    )
    companion = None if role == "receiver" else partial(_deliver, settings, database)
    tune_memory()
    if listener:
        make_app = partial(create_app, settings, database, probes_only=only_delivers)
        master.run(make_app, listener, 1 if only_delivers else settings.workers, companion)
    else:
        _deliver(settings, database, lambda: False)


def _deliver(settings: "Settings", database: "Database", should_stop: Callable[[], bool]) -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # Only now, after the fork: gRPC does not survive one.
    from bridge.delivery.service import deliver

    # A job waits for the receiver, and nobody for delivery. Now, so that every thread inherits it.
    os.nice(10)
    deliver(settings, database, should_stop)


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """A folder in which this replica's processes count together. prometheus_client reads its name on import."""
    owner = os.getpid()
    try:
        folder = os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp(prefix="dataplex-bridge-")
    except OSError:
        raise BridgeError("There is no folder for temporary files. Mount one at /tmp, or set TMPDIR.") from None
    try:
        yield
    finally:
        # A gunicorn worker leaves through here too.
        if os.getpid() == owner:
            shutil.rmtree(folder, ignore_errors=True)
