"""Brings a database to this release's schema, once, however many replicas start together."""

import re
import time
from pathlib import Path

from sqlalchemy import Connection, column, exc, func, inspect, select, table

from bridge import __version__
from bridge.errors import BridgeError
from bridge.store.database import Database, StoreUnavailable
from bridge.store.schema import compatibility

MIGRATIONS = Path(__file__).with_name("migrations")
VERSION_TABLE = "bridge_version"
# Any number will do, as long as every release uses the same.
ADVISORY_LOCK = 0x0B71D6E


class IncompatibleDatabase(BridgeError):
    """The database belongs to a release that this one cannot run beside."""


def open_database(url: str, source: str = "BRIDGE_DATABASE_URL") -> Database:
    """`source` says in errors where the URL came from."""
    database = Database(url)
    try:
        if database.path:
            database.path.parent.mkdir(parents=True, exist_ok=True)
        _migrate_patiently(database)
    except (StoreUnavailable, OSError) as error:
        where = f" ({database.path})" if database.path else ""
        raise StoreUnavailable(f"{str(error).rstrip('.')}{where}.", f"Check {source}.") from None
    except exc.ProgrammingError as error:
        raise StoreUnavailable(
            f"The bridge cannot set up its tables: {str(error.orig).splitlines()[0]}.",
            f"Give it a database of its own, in which its user may create tables, and name that in {source}.",
        ) from None
    return database


def revisions() -> list[str]:
    """Read from the file names, because importing Alembic takes longer than all the rest of an ordinary start."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def current_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    return connection.scalar(select(column("version_num")).select_from(table(VERSION_TABLE)))


def is_current(connection: Connection) -> bool:
    """Whether this release can use the database as it is. Raises if it never can."""
    revision, known = current_revision(connection), revisions()
    if revision is None or revision in known:
        return revision == known[-1]
    oldest = connection.execute(select(compatibility.c.oldest_release)).scalar_one()
    if _release(__version__) < _release(oldest):
        raise IncompatibleDatabase(
            f"A newer release has migrated this database (schema {revision}), "
            f"and it now needs release {oldest} or later.",
            f"This is {__version__}: upgrade it, or restore a backup from before the migration.",
        )
    return True


def _migrate_patiently(database: Database) -> None:
    # SQLite does not wait for its lock while another process switches a new file to WAL.
    for _ in range(50):
        try:
            return _migrate(database)
        except StoreUnavailable as error:
            if "database is locked" not in str(error):
                raise
            time.sleep(0.1)
    return _migrate(database)


def _migrate(database: Database) -> None:
    with database.read() as connection:
        if is_current(connection):
            return
    from alembic import command
    from alembic.config import Config

    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            connection.execute(select(func.pg_advisory_xact_lock(ADVISORY_LOCK)))
        if not is_current(connection):
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(config, "head")


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d+", version)[:3])
