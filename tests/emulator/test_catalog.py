import sys

import pytest
from google.api_core import exceptions

from bridge.emulator import Quotas, protocol
from bridge.emulator.control import ControlServer
from tests.emulator.writes import create_process

PLACE = "projects/shop/locations/us"
GROUP = f"{PLACE}/entryGroups/tables"
NAME = f"{GROUP}/entries/orders"
GENERIC, SCHEMA = "dataplex-types.global.generic", "dataplex-types.global.schema"
FIELD = {"name": "id", "mode": "NULLABLE", "dataType": "int4", "metadataType": "NUMBER"}


def entry(*fields, **changes):
    aspects = {GENERIC: {"data": {"system": "Kafka"}}} | ({SCHEMA: {"data": {"fields": fields}}} if fields else {})
    kind = "projects/dataplex-types/locations/global/entryTypes/generic"
    return {"name": NAME, "entry_type": kind, "fully_qualified_name": "kafka:bus.orders", "aspects": aspects} | changes


@pytest.fixture
def catalog(emulator):
    client = emulator.catalog_client()
    made = client.create_entry_group(parent=PLACE, entry_group_id="tables", entry_group={"display_name": "Tables"})
    assert made.result().name == client.get_entry_group(name=GROUP).name != GROUP
    return client


def upsert(catalog, given, **options):
    return catalog.update_entry({"entry": given, "allow_missing": True, **options})


def test_an_update_changes_only_what_is_present_or_masked(catalog):
    upsert(catalog, entry(FIELD, entry_source={"system": "Kafka", "description": "Orders"}))

    upsert(catalog, {"name": NAME, "aspects": {"shop.us.owner": {"data": {"team": "sales"}}}})
    changes = {"name": NAME, "entry_source": {"system": "Ignored", "description": "Sales"}}
    upsert(catalog, changes, update_mask={"paths": ["entry_source.description"]})

    stored = catalog.get_entry({"name": NAME, "view": "ALL"})
    assert (stored.entry_source.system, stored.entry_source.description) == ("Kafka", "Sales")
    assert sorted(key.lstrip("0123456789") for key in stored.aspects) == [
        ".global.generic",
        ".global.schema",
        ".us.owner",
    ]
    assert sum("data" in aspect for aspect in catalog.get_entry(name=NAME).aspects.values()) == 1
    assert not catalog.get_entry({"name": NAME, "view": "BASIC"}).aspects


def test_entries_are_made_once_listed_deleted_and_reset(catalog, emulator):
    catalog.create_entry(parent=GROUP, entry_id="orders", entry=entry())
    for entry_id in ("orders", "same-name"):
        with pytest.raises(exceptions.AlreadyExists):
            catalog.create_entry(parent=GROUP, entry_id=entry_id, entry=entry())
    with pytest.raises(exceptions.PermissionDenied):
        catalog.create_entry(parent=f"{PLACE}/entryGroups/other", entry_id="orders", entry=entry())
    assert [found.fully_qualified_name for found in catalog.list_entries(parent=GROUP)] == ["kafka:bus.orders"]

    catalog.delete_entry(name=NAME)
    with pytest.raises(exceptions.NotFound):
        catalog.update_entry(entry=entry())
    catalog.create_entry(parent=GROUP, entry_id="same-name", entry=entry())
    emulator.expire()
    with ControlServer(emulator) as control:
        (shown,) = control.act("GET /entries", b"")["entries"]
    assert shown["name"].endswith("/entries/same-name")
    emulator.reset()
    assert emulator.entries() == []


@pytest.mark.parametrize(
    ("given", "flaw"),
    [
        (entry(fully_qualified_name="invented:orders"), "predefined prefix"),
        (entry(aspects={}), "requires the aspect"),
        (entry(aspects={"generic": {"data": {}}}), "PROJECT.LOCATION.TYPE"),
        (entry(entry_type="generic"), "entry_type"),
        (entry(entry_source={"system": "x" * 65}), "system is longer than 64"),
        (entry(FIELD | {"dataType": ""}), "dataType is required"),
        (entry(FIELD | {"metadataType": "INT"}), "metadataType must be"),
        (entry(FIELD, FIELD), "two fields with one name"),
        (entry() | {"aspects": entry()["aspects"] | {"shop.us.notes": {"data": {"text": "x" * 120_000}}}}, "120 KB"),
    ],
)
def test_a_bad_entry_is_refused(catalog, emulator, given, flaw):
    with pytest.raises(exceptions.InvalidArgument, match=flaw):
        upsert(catalog, given)

    assert emulator.entries() == []


@pytest.mark.parametrize(
    "change", [{"entry_type": f"{PLACE}/entryTypes/other"}, {"entry_source": {"update_time": {"seconds": 5}}}]
)
def test_the_type_is_fixed_and_the_source_time_only_grows(catalog, change):
    upsert(catalog, entry(entry_source={"update_time": {"seconds": 5}}))

    with pytest.raises(exceptions.InvalidArgument):
        upsert(catalog, entry(**change))


def test_entries_have_a_quota_of_their_own(catalog, emulator, client):
    emulator.quotas = Quotas(entry_writes=1, writes=1)
    upsert(catalog, entry())

    with pytest.raises(exceptions.ResourceExhausted):
        catalog.delete_entry(name=NAME)
    create_process(client)
    assert (emulator.throttled, emulator.counts()["processes"]) == (1, 1)


def test_without_the_extra_the_catalog_says_what_to_install(catalog, monkeypatch):
    protocol.catalog_class.cache_clear()
    monkeypatch.delattr("google.cloud.dataplex_v1")
    monkeypatch.setitem(sys.modules, "google.cloud.dataplex_v1", None)

    with pytest.raises(exceptions.MethodNotImplemented, match=r"\[catalog\]"):
        catalog.get_entry(name=NAME)
