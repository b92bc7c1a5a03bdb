"""The ledger in time: versions, writes and periods, each link's basis, and what is known about datasets."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
OPEN = "1e15"
LAST_AT = "CASE WHEN l.is_current AND j.drawn_until > l.last_at THEN j.drawn_until ELSE l.last_at END"
# An exclusive or, for which SQLite has no operator.
OUTPUT = "((l.job_id | l.target_id) - (l.job_id & l.target_id))"
# For each kind of link: its table, the table of its versions, and the ends that they share.
TABLES = ("ledger_table_links", "ledger_version_tables", "target_id", "source_id")
COLUMNS = ("ledger_column_links", "ledger_version_columns", "target_key", "source_key")


def upgrade() -> None:
    op.add_column("ledger_table_links", sa.Column("basis", sa.Text(), nullable=True))
    _create_versions()
    _create_times()
    _create_context()
    _give_links_their_periods()
    _create_views()


def _big(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger(), nullable=False) for name in names]


def _partial(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def _create_versions() -> None:
    op.create_table(
        "ledger_versions",
        sa.Column("id", ID, nullable=False, autoincrement=False),
        *_big("job_id", "target_id"),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ledger_versions_by_job", "ledger_versions", ["job_id", "target_id"])
    op.create_index("ledger_versions_by_state", "ledger_versions", ["state"])
    op.create_table(
        "ledger_version_tables",
        *_big("job_id", "target_id", "source_id", "version"),
        sa.PrimaryKeyConstraint("job_id", "target_id", "source_id", "version"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ledger_version_columns",
        *_big("job_id"),
        sa.Column("target_key", sa.LargeBinary(), nullable=False),
        sa.Column("source_key", sa.LargeBinary(), nullable=False),
        *_big("version"),
        sa.PrimaryKeyConstraint("job_id", "target_key", "source_key", "version"),
        sqlite_with_rowid=False,
    )


def _create_times() -> None:
    op.create_table(
        "ledger_writes",
        *_big("output"),
        sa.Column("at", sa.Double(), nullable=False),
        *_big("run", "version"),
        sa.Column("parent", sa.BigInteger(), nullable=True),
        sa.Column("is_whole", sa.Boolean(), nullable=False),
        sa.Column("sql", sa.BigInteger(), nullable=True),
        sa.Column("review_at", sa.Double(), nullable=True),
        sa.Column("started_at", sa.Double(), nullable=True),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("output", "at", "run"),
        sqlite_with_rowid=False,
    )
    op.create_index("ledger_writes_by_run", "ledger_writes", ["run"])
    _partial("ledger_writes_by_parent", "ledger_writes", ["output", "parent", "version", "at"], "parent IS NOT NULL")
    _partial("ledger_writes_to_review", "ledger_writes", ["review_at"], "review_at IS NOT NULL")
    op.create_table(
        "ledger_periods",
        *_big("version"),
        sa.Column("from_at", sa.Double(), nullable=False),
        sa.Column("is_fixed", sa.Boolean(), nullable=False),
        sa.Column("until_at", sa.Double(), nullable=False),
        *_big("output"),
        sa.PrimaryKeyConstraint("version", "from_at", "is_fixed"),
        sqlite_with_rowid=False,
    )
    op.create_index("ledger_periods_by_output", "ledger_periods", ["output", "until_at"])
    op.create_index("ledger_periods_by_start", "ledger_periods", ["from_at"])
    _partial("ledger_periods_by_end", "ledger_periods", ["until_at"], f"until_at < {OPEN}")
    op.create_table(
        "ledger_statements",
        *_big("job_id", "id"),
        sa.Column("sql", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", "id"),
    )


def _create_context() -> None:
    op.create_table(
        "ledger_rhythms",
        sa.Column("dataset_id", ID, nullable=False, autoincrement=False),
        sa.Column("overdue_at", sa.Double(), nullable=True),
        sa.Column("usual_gap", sa.Double(), nullable=True),
        sa.Column("times", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id"),
    )
    _partial("ledger_rhythms_by_time", "ledger_rhythms", ["overdue_at"], "overdue_at IS NOT NULL")
    op.create_table(
        "ledger_facts",
        *_big("dataset_id"),
        sa.Column("kind", sa.Text(), nullable=False),
        *_big("id", "job_id"),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "kind", "id"),
    )
    op.create_index("ledger_facts_by_kind", "ledger_facts", ["kind"])
    op.create_index("ledger_facts_by_job", "ledger_facts", ["job_id"])


def _give_links_their_periods() -> None:
    """A link's first and last time become a fixed period. The links of an output that share both are one version."""
    times = " UNION ".join(
        f"SELECT l.job_id, l.target_id, l.first_at, {LAST_AT} AS last_at, l.is_current "
        f"FROM {links} l JOIN ledger_jobs j ON j.id = l.job_id"
        for links, *_ in (TABLES, COLUMNS)
    )
    op.execute(f"""
        CREATE TEMPORARY TABLE released AS
        SELECT row_number() OVER () AS id, {OUTPUT} AS output, l.* FROM ({times}) l""")
    op.execute("CREATE INDEX released_by_output ON released (job_id, target_id, first_at, last_at)")
    op.execute("INSERT INTO ledger_versions SELECT id, job_id, target_id, 'complete' FROM released")
    op.execute("INSERT INTO ledger_periods SELECT id, first_at, true, last_at, output FROM released")
    for links, versions, target, source in (TABLES, COLUMNS):
        op.execute(f"""
            INSERT INTO {versions} SELECT l.job_id, l.{target}, l.{source}, r.id
            FROM {links} l JOIN ledger_jobs j ON j.id = l.job_id
            JOIN released r ON r.job_id = l.job_id AND r.target_id = l.target_id AND r.first_at = l.first_at
                AND r.last_at = {LAST_AT} AND r.is_current = l.is_current""")
    # What the last run to write a target drew goes on holding, through a write that stands for that run.
    # The job's SQL, numbered 0, is that of its latest run.
    op.execute(f"""
        INSERT INTO ledger_writes (output, at, run, version, parent, is_whole, sql)
        SELECT r.output, r.last_at, r.id, r.id, 1, true, CASE WHEN r.is_current THEN 0 END
        FROM released r JOIN ledger_jobs j ON j.id = r.job_id
        JOIN ledger_uses l ON l.dataset_id = r.target_id AND l.writes AND l.job_id = r.job_id
        WHERE r.last_at >= {LAST_AT}""")
    op.execute(f"INSERT INTO ledger_periods SELECT version, at, false, {OPEN}, output FROM ledger_writes")
    op.execute("INSERT INTO ledger_statements SELECT id, 0, sql FROM ledger_jobs WHERE sql IS NOT NULL")
    op.execute("DROP TABLE released")


def _create_views() -> None:
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    time = "datetime({}, 'unixepoch')" if is_sqlite else "to_timestamp({})"
    job = "j.destination AS destination, j.namespace AS job_namespace, j.name AS job_name"
    seen = f"{time.format('l.first_at')} AS first_seen, {time.format(LAST_AT)} AS last_seen"
    began = time.format("CASE WHEN p.from_at > l.first_at THEN p.from_at ELSE l.first_at END")
    held = f"{began} AS held_from, CASE WHEN p.until_at < {OPEN} THEN {time.format('p.until_at')} END AS held_until"
    joins = """
        JOIN ledger_datasets s ON s.id = l.source_id
        JOIN ledger_datasets t ON t.id = l.target_id
        JOIN ledger_jobs j ON j.id = l.job_id"""
    tables = "s.fqn AS source, t.fqn AS target"
    columns = "s.fqn AS source, l.source_field AS source_column, t.fqn AS target, l.target_field AS target_column"
    for view, periods, (links, versions, target, source), ends, before, after in (
        ("lineage_links", "lineage_link_periods", TABLES, tables, "", ", l.basis AS basis"),
        ("lineage_columns", "lineage_column_periods", COLUMNS, columns, "l.exact_copy AS exact_copy, ", ""),
    ):
        same = f"v.job_id = l.job_id AND v.{target} = l.{target} AND v.{source} = l.{source}"
        current = f"""EXISTS (
            SELECT 1 FROM {versions} v JOIN ledger_periods p ON p.version = v.version
            WHERE {same} AND p.until_at = {OPEN})"""
        if is_sqlite:
            op.execute(f"DROP VIEW {view}")
        # Replaced and not dropped, a view keeps its grants and the views that users have built on it.
        op.execute(f"""
            CREATE {"" if is_sqlite else "OR REPLACE"} VIEW {view} AS
            SELECT {ends}, {before}{job}, {seen}, {current} AS "current"{after}
            FROM {links} l {joins}""")
        op.execute(f"""
            CREATE VIEW {periods} AS
            SELECT {ends}, {job}, {held}
            FROM {links} l {joins}
            JOIN {versions} v ON {same}
            JOIN ledger_periods p ON p.version = v.version AND p.until_at > l.first_at AND p.until_at > p.from_at""")
