"""Lookups by key, which take a shorter way to PostgreSQL than other queries."""

from contextlib import closing

import pytest
from sqlalchemy import func, literal, select

from bridge.graph.roots import Roots
from bridge.store.database import Database, StoreUnavailable
from bridge.store.ledger.rows import fetch
from bridge.store.sqlite import LOOKUP_CACHE_KIB, pragma
from bridge.translate.rules import Rules
from tests.support.ledger import record, settled_run

SESSION = select(func.pg_backend_pid(), func.current_setting("enable_seqscan"))


@pytest.fixture
def server(postgres):
    with closing(Database(f"postgresql://test@127.0.0.1:{postgres.port}/postgres")) as database:
        yield database


def test_a_session_that_has_looked_up_keys_has_its_settings_and_its_transactions_back(server):
    with server.read(by_key=True) as connection:
        [(session, seqscan)] = fetch(connection, SESSION)
    assert seqscan == "off"
    with server.read() as connection:
        connection.exec_driver_sql("CREATE TEMPORARY TABLE uncommitted ()")
    with server.read() as connection:
        assert fetch(connection, SESSION) == [(session, "on")]
        assert connection.scalar(select(func.to_regclass("uncommitted"))) is None


def test_sqlite_has_a_larger_cache_only_while_it_looks_up_keys(tmp_path):
    with closing(Database(tmp_path / "bridge.db")) as database:
        with database.read() as connection:
            usual = pragma(connection, "cache_size")
        for _ in range(2):
            with database.read(by_key=True) as connection:
                assert pragma(connection, "cache_size") == -LOOKUP_CACHE_KIB
            with database.read() as connection:
                assert pragma(connection, "cache_size") == usual


def test_a_lookup_that_is_cut_off_is_unavailable_and_the_next_works(server):
    with pytest.raises(StoreUnavailable, match="terminating connection"), server.read(by_key=True) as connection:
        fetch(connection, select(func.pg_terminate_backend(func.pg_backend_pid())))
    with server.read(by_key=True) as connection:
        assert fetch(connection, select(literal("100%'s"))) == [("100%'s",)]


def test_a_linked_column_brings_the_fields_that_a_link_or_a_use_names(database):
    record(
        database,
        settled_run("fill", "a#x>b#home", "a#x>b#work", "a#x>b#sent", "a#x>b#sent_at", "a#x>b#home.city"),
        settled_run("read", "b#work.zip>c#zip", uses=["b#sent.day:filter"]),
    )
    expected = {
        "home": ["home", "home.city"],
        "work": ["work", "work.zip"],
        "sent": ["sent", "sent.day"],
        "sent_at": ["sent_at"],
        "SENT_AT": ["sent_at"],
    }
    with database.read(by_key=True) as connection:
        roots = Roots(connection, Rules(), "name")
        assert {typed: [node.field for node in roots.nodes(f"b#{typed}")] for typed in expected} == expected
