"""Keys and documents that are on users' disks. A change that fails here needs a migration, not a new literal."""

from bridge.store.packing import pack, unpack
from bridge.store.queue.history import History, PastAttempt, Tries
from tests.support.stored import arrival

EVENT = {
    "eventType": "COMPLETE",
    "eventTime": "2026-03-01T08:05:00Z",
    "run": {"runId": "1"},
    "job": {"namespace": "shop", "name": "load"},
    "inputs": [{"namespace": "gs://lake", "name": "/raw/orders"}],
    "outputs": [{"namespace": "bigquery", "name": "shop.mart.orders"}],
}


def test_the_keys_of_an_event_never_change():
    row = arrival(EVENT)
    assert row["digest"].hex() == "000000000000c09d70be153e4a921072bc7ddfc0"
    assert row["run_key"].hex() == "0cf67fc72b3c86c7000000000000e340e9fbe52d934b3b3b"
    assert row["job_key"].hex() == "0cf67fc72b3c86c7"
    assert row["datasets"] == "gs://lake/raw/orders\nbigquery:shop.mart.orders"


def test_keys_begin_with_the_time_of_a_uuid():
    row = arrival(EVENT | {"run": {"runId": "019B5502-7A3C-7000-8000-000000000001"}})
    assert row["digest"][:6].hex() == row["run_key"][8:14].hex() == "019b55027a3c"


def test_a_document_is_json_in_a_zstandard_frame():
    assert unpack(bytes.fromhex("28b52ffd20073900007b2261223a317d")) == {"a": 1}


def test_a_stored_history_can_be_read():
    stored = {
        "tries": {"count": 2, "last_at": 9.0, "strikes": 1, "first_strike_at": 8.0, "last_strike_at": 9.0},
        "attempts": [{"at": 9.0, "result": "retrying", "calls": 3, "error": "INTERNAL"}],
        "notes": ["a note"],
    }
    history = History(Tries(2, 9.0, 1, 8.0, 9.0), [PastAttempt(9.0, "retrying", 3, "INTERNAL")], ["a note"])
    assert History.unpacked(pack(stored)) == History.unpacked(history.packed()) == history
