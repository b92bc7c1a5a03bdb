"""The catalog's table. A change here needs a migration."""

from enum import StrEnum

from sqlalchemy import Column, Double, Index, Integer, LargeBinary, Table, Text, text

from bridge.store.schema import metadata


class EntryState(StrEnum):
    PENDING = "pending"
    WRITTEN = "written"
    # Google refused it, or somebody else's entry is in its place.
    FAILED = "failed"
    # To be deleted at Google. Only its key is left here.
    ERASING = "erasing"


_IS_DUE = text("due_at IS NOT NULL")

catalog_entries = Table(
    "catalog_entries",
    metadata,
    # A hash of the fully qualified name, and the entry's id.
    Column("key", LargeBinary, primary_key=True),
    Column("destination", Text, primary_key=True),
    Column("state", Text, nullable=False),
    # Goes up whenever the entry should say something else. The other is the last that Google accepted.
    Column("version", Integer, nullable=False),
    Column("written_version", Integer),
    # Null while there is nothing to do.
    Column("due_at", Double),
    # The last try, and how many in a row have not succeeded.
    Column("tried_at", Double),
    Column("failures", Integer, nullable=False),
    Column("error", Text),
    Column("remedy", Text),
    # Packed: the entry, and which runs gave its parts.
    Column("knowledge", LargeBinary),
    Index("catalog_entries_by_state", "destination", "state"),
    Index("catalog_entries_due", "destination", "due_at", sqlite_where=_IS_DUE, postgresql_where=_IS_DUE),
)
