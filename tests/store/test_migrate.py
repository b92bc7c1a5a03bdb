import multiprocessing
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import select, update

from bridge import __version__
from bridge.store.database import Database, StoreUnavailable
from bridge.store.migrate import (
    MIGRATIONS,
    VERSION_TABLE,
    IncompatibleDatabase,
    current_revision,
    open_database,
    revisions,
)
from bridge.store.schema import compatibility, metadata
from bridge.store.transfer import declared_tables
from tests.support.waiting import wait_for

# What Alembic does not compare: the conditions of indexes, primary keys, collations and SQLite's table options.
DETAILS = {
    "sqlite": "SELECT name, sql FROM sqlite_master WHERE type IN ('table', 'index') AND sql IS NOT NULL",
    "postgresql": """
        SELECT indexname::text, indexdef FROM pg_indexes WHERE schemaname = 'public'
        UNION SELECT table_name || '.' || column_name, concat(collation_name, ' ', column_default)
        FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
        WHERE table_schema = 'public' AND table_type = 'BASE TABLE'""",
}


def details(database):
    with database.read() as connection:
        rows = connection.exec_driver_sql(DETAILS[connection.dialect.name])
        # As sorted words: a column that a later migration adds stands last.
        return {name: sorted(re.findall(r"\w+", sql)) for name, sql in rows if not name.startswith(VERSION_TABLE)}


def test_the_migrations_give_the_declared_schema(database, tmp_path, request):
    declared_tables()
    with database.read() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        assert compare_metadata(context, metadata) == []
    url = (
        f"sqlite:///{tmp_path}/declared.db"
        if database.is_sqlite
        else request.getfixturevalue("postgres").new_database()
    )
    with closing(Database(url)) as declared:
        with declared.write() as connection:
            metadata.create_all(connection)
        assert details(database) == details(declared)


def open_with_the_others(url, barrier):
    barrier.wait(60)
    open_database(url).close()


def test_replicas_that_start_together_migrate_once(database_url):
    # Processes, because Alembic keeps its state in globals. A fork of this one can hang once gRPC has run in it.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    barrier = context.Barrier(4)
    replicas = [context.Process(target=open_with_the_others, args=(database_url, barrier)) for _ in range(4)]
    for replica in replicas:
        replica.start()
    for replica in replicas:
        replica.join(60)
    assert [replica.exitcode for replica in replicas] == [0] * 4
    with closing(Database(database_url)) as database, database.read() as connection:
        assert current_revision(connection) == revisions()[-1]
        assert len(connection.execute(select(compatibility)).all()) == 1


def test_a_migration_that_waits_for_a_table_keeps_no_running_replica_from_it(postgres):
    url = postgres.new_database()
    with closing(Database(url)) as running, ThreadPoolExecutor(1) as starting, psycopg.connect(url) as backup:
        with running.write() as connection:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS))
            command.upgrade(config, "0003")
        backup.execute("LOCK runs IN ACCESS SHARE MODE")
        opened = starting.submit(open_database, url)
        in_line = "SELECT 1 FROM pg_locks WHERE relation = 'runs'::regclass AND NOT granted"
        wait_for(lambda: backup.execute(in_line).fetchone(), "the migration to wait")
        with running.write() as connection:
            connection.exec_driver_sql("UPDATE runs SET taken = 0")
        backup.rollback()
        with closing(opened.result(60)) as database, database.read() as connection:
            assert current_revision(connection) == revisions()[-1]


def migrated_by_a_later_release(database, oldest_release):
    with database.write() as connection:
        connection.exec_driver_sql(f"UPDATE {VERSION_TABLE} SET version_num = '9999'")
        connection.execute(update(compatibility).values(oldest_release=oldest_release))


def test_a_rollback_may_open_a_newer_schema_and_leaves_it_as_it_is(database, database_url):
    migrated_by_a_later_release(database, __version__)
    with closing(open_database(database_url)) as reopened, reopened.read() as connection:
        assert current_revision(connection) == "9999"


def test_a_release_that_is_too_old_is_refused_with_the_one_that_is_needed(database, database_url):
    migrated_by_a_later_release(database, "99.0.0")
    with pytest.raises(IncompatibleDatabase, match=rf"needs release 99\.0\.0 or later\. This is {__version__}"):
        open_database(database_url)


def test_another_program_s_tables_are_left_alone(postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as theirs:
        theirs.execute("CREATE TABLE runs (uuid text)")
        with pytest.raises(StoreUnavailable, match=r'"runs" already exists\. Give it a database of its own'):
            open_database(url)
        assert theirs.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall() == [("runs",)]


def test_a_user_who_may_not_create_tables_is_told_so(postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute("CREATE ROLE guest LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    with pytest.raises(StoreUnavailable, match=r"permission denied.*may create tables"):
        open_database(url.replace("//test@", "//guest@"))


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("Not a database. " * 100)
    with pytest.raises(StoreUnavailable, match=r"not a database.*notes\.txt"):
        open_database(f"sqlite:///{path}")
    assert path.read_text() == "Not a database. " * 100


def test_commits_are_durable_whatever_the_defaults(database):
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql(
                f"ALTER DATABASE {connection.connection.driver_connection.info.dbname} SET synchronous_commit = off"
            )
    database.close()
    asked = "PRAGMA synchronous" if database.is_sqlite else "SHOW synchronous_commit"
    with database.read() as connection:
        assert connection.exec_driver_sql(asked).scalar() == (2 if database.is_sqlite else "on")
