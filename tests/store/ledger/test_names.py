"""Finding the dataset that a person means."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.store.ledger.keys import field_path, field_text, name_parts
from bridge.store.ledger.names import AmbiguousDataset, UnknownDataset, resolve
from tests.support.ledger import fqn, record, settled_run

POSTGRES = "postgresql:`db.internal:5432`.shop.public.orders"
FILE = "gcs:lake.`raw/2026/rates.csv`"
CUSTOM = "custom:duckdb://shop.duckdb/shop.main.stg_orders"
MEANINGS = {
    fqn("orders"): fqn("orders"),
    " BigQuery:acme.shop.ORDERS ": fqn("orders"),
    "bigquery acme.shop.orders": fqn("orders"),
    "acme.shop.orders": fqn("orders"),
    "`acme.shop.orders`": fqn("orders"),
    "public.orders": POSTGRES,
    "postgres://db.internal/shop.public.orders": POSTGRES,
    "postgres://db.internal:5432 shop.public.orders": POSTGRES,
    "gs://lake/raw/2026/rates.csv": FILE,
    "rates.csv": FILE,
    "2026/rates.csv": FILE,
    "STG_orders": CUSTOM,
    "main.stg_orders": CUSTOM,
    "Twin": fqn("Twin"),
    "twin": fqn("twin"),
}


@pytest.fixture
def connection(database):
    record(database, settled_run("job", writes=set(MEANINGS.values())))
    with database.read() as opened:
        yield opened


def test_a_dataset_has_many_spellings(connection):
    assert {name: resolve(connection, name) for name in MEANINGS} == MEANINGS


def test_a_miss_says_what_was_probably_meant(connection):
    with pytest.raises(AmbiguousDataset) as several:
        resolve(connection, "orders")
    assert several.value.suggestions == [fqn("orders"), POSTGRES]
    for name, first in {
        "stg_ordres": CUSTOM,
        "tsg_orders": CUSTOM,
        "stg": CUSTOM,
        "odrers": fqn("orders"),
        "oredrs": fqn("orders"),
        "pubic.orders": POSTGRES,
    }.items():
        with pytest.raises(UnknownDataset, match="Did you mean") as miss:
            resolve(connection, name)
        assert miss.value.suggestions[0] == first
    for name in ("", "%", "\0", "zebra", "://", "x" * 20_000):
        with pytest.raises(UnknownDataset, match="lineage datasets"):
            resolve(connection, name)


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        (fqn("Orders"), ("bigquery", "acme", "orders")),
        (POSTGRES, ("postgresql", "db.internal:5432", "orders")),
        (FILE, ("gcs", "lake", "rates.csv")),
        (CUSTOM, ("custom", "shop.duckdb", "stg_orders")),
        ("pubsub:topic:acme.clicks", ("pubsub", "acme", "clicks")),
        ("custom:sftp://files:22/out/day.csv", ("custom", "files:22", "day.csv")),
    ],
)
def test_a_name_has_a_system_a_project_and_a_short_name(name, parts):
    assert name_parts(name)[:3] == parts


@given(st.lists(st.text("a.` \n", min_size=1), min_size=1))
def test_a_column_path_survives_as_text(path):
    assert field_path(field_text(path)) == tuple(path)
