"""The ledger's tables. They are private: the views that migration 0002 makes are what users may rely on.

Ids are hashes (see `ledger_keys`), so that nothing has to be looked up before it is written. Times are those of the
runs, in seconds since the epoch. A link has one row for each job that draws it.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    case,
)

from bridge.store.schema import Serial, metadata

# Sorted by code point on both databases, whatever the server's locale.
Sortable = Text().with_variant(Text(collation="C"), "postgresql")


def _period() -> list[Column[Any]]:
    return [
        Column("first_at", Double, nullable=False),
        Column("last_at", Double, nullable=False),
        # Part of what the job draws today. Such a row is not written again by each run: see `last_seen`.
        Column("is_current", Boolean, nullable=False),
    ]


datasets = Table(
    "ledger_datasets",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    # How many other datasets it is linked with directly.
    Column("upstream", Integer, nullable=False),
    Column("downstream", Integer, nullable=False),
    Column("written_at", Double),
    Column("read_at", Double),
    # Parts of the name, in lower case and short enough to index.
    Column("system", Sortable, nullable=False),
    Column("project", Sortable, nullable=False),
    Column("short_name", Sortable, nullable=False),
    Column("sort_name", Sortable, nullable=False),
    Column("fqn", Text, nullable=False),
    Index("ledger_datasets_by_name", "sort_name", "id"),
    Index("ledger_datasets_by_short_name", "short_name"),
    Index("ledger_datasets_by_system", "system", "sort_name", "id"),
    Index("ledger_datasets_by_project", "project", "sort_name", "id"),
    Index("ledger_datasets_by_downstream", "downstream", "id"),
)

# A job in one destination.
jobs = Table(
    "ledger_jobs",
    metadata,
    Column("id", Serial, primary_key=True, autoincrement=False),
    # What it draws today: a hash of its links and datasets, and the period of the runs that drew just those.
    Column("drawing", BigInteger),
    Column("drawn_from", Double),
    Column("drawn_until", Double),
    # A hash of the last five columns, and the start of the run that gave them. Null until a run has completed.
    Column("description", BigInteger, nullable=False),
    Column("described_at", Double),
    Column("destination", Text, nullable=False),
    Column("namespace", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("integration", Text),
    Column("job_type", Text),
    Column("owners", Text),
    Column("source_code_url", Text),
    Column("sql", Text),
)

# Each job's newest runs.
runs = Table(
    "ledger_runs",
    metadata,
    Column("job_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
    Column("state", Text, nullable=False),
    Column("run_id", Text, nullable=False),
    Column("error", Text),
    Column("log_url", Text),
    sqlite_with_rowid=False,
)

# Which jobs read and write which datasets, linked or not. A dataset stays for as long as it has a row here.
uses = Table(
    "ledger_uses",
    metadata,
    Column("dataset_id", BigInteger, primary_key=True),
    Column("writes", Boolean, primary_key=True),
    Column("job_id", BigInteger, primary_key=True),
    *_period(),
    Index("ledger_uses_by_job", "job_id"),
    sqlite_with_rowid=False,
)

table_links = Table(
    "ledger_table_links",
    metadata,
    Column("source_id", BigInteger, primary_key=True),
    Column("target_id", BigInteger, primary_key=True),
    Column("job_id", BigInteger, primary_key=True),
    *_period(),
    Index("ledger_table_links_by_target", "target_id", "source_id"),
    Index("ledger_table_links_by_job", "job_id", "source_id", "target_id"),
    sqlite_with_rowid=False,
)

# A job has a column link only between two datasets that it links.
column_links = Table(
    "ledger_column_links",
    metadata,
    Column("source_key", LargeBinary, primary_key=True),
    Column("target_key", LargeBinary, primary_key=True),
    Column("job_id", BigInteger, primary_key=True),
    *_period(),
    Column("source_id", BigInteger, nullable=False),
    Column("target_id", BigInteger, nullable=False),
    Column("exact_copy", Boolean, nullable=False),
    Column("source_field", Text, nullable=False),
    Column("target_field", Text, nullable=False),
    Index("ledger_column_links_by_target", "target_key", "source_key"),
    Index("ledger_column_links_by_job", "job_id", "source_id", "target_id"),
    sqlite_with_rowid=False,
)

DRAWN = (uses, table_links, column_links)


def last_seen(drawn: Table) -> ColumnElement[float]:
    """When a row of one of the DRAWN tables was last seen. The query has to join `jobs`."""
    is_newer = drawn.c.is_current & (jobs.c.drawn_until > drawn.c.last_at)
    return case((is_newer, jobs.c.drawn_until), else_=drawn.c.last_at)


def seen_between(drawn: Table, since: float | None, until: float | None) -> list[ColumnElement[bool]]:
    """The ledger keeps two times for a link, so it counts as seen all the way from the first to the last."""
    return [
        *([] if since is None else [last_seen(drawn) >= since]),
        *([] if until is None else [drawn.c.first_at < until]),
    ]
