"""Positions as the first release stored them, midway through an operation, are read and written unchanged."""

import orjson
import pytest

from bridge.operations.erase.position import ErasePhase, ErasePosition
from bridge.operations.retract.position import RetractPhase, RetractPlace, RetractPosition
from bridge.operations.stored_events import FilterPosition
from bridge.operations.verify import VerifyPosition
from bridge.store.ledger.removal import DrawnLink
from bridge.store.queue.browse import Cursor
from bridge.translate.lineage import Link

LINK = DrawnLink("p/us", "ns", "job", Link("x:a", "x:b", ("c", "d"), ("e",)), 0, 0)
STORED = {
    '{"":"","p/us":"1772352000.25_7"}': FilterPosition({"": None, "p/us": Cursor(1772352000.25, 7)}),
    "{}": FilterPosition({}),
    '{"since":1772352000.5,"after":{"p/eu":"","p/us":"0aff"}}': VerifyPosition(
        1772352000.5, {"p/eu": b"", "p/us": b"\x0a\xff"}
    ),
    '{"p/eu":["runs",""],"p/us":["runs","0aff"]}': RetractPosition(
        {"p/eu": RetractPlace(), "p/us": RetractPlace(after_run=b"\x0a\xff")}
    ),
    '{"p/eu":["tables",null],"p/us":["columns",["ns","job","x:a","x:b",["c","d"],["e"]]]}': RetractPosition(
        {"p/eu": RetractPlace(RetractPhase.TABLES), "p/us": RetractPlace(RetractPhase.COLUMNS, after_link=LINK)}
    ),
    '["events",""]': ErasePosition(),
    '["events","1772352000.25_7"]': ErasePosition(after_event=Cursor(1772352000.25, 7)),
    '["runs","0aff"]': ErasePosition(ErasePhase.RUNS, after_run=b"\x0a\xff"),
    '["ledger",""]': ErasePosition(ErasePhase.LEDGER),
    "[]": ErasePosition(ErasePhase.DELIVERY),
}


@pytest.mark.parametrize(("stored", "position"), STORED.items())
def test_a_stored_position_keeps_its_meaning_and_its_form(stored, position):
    assert type(position).from_json(orjson.loads(stored)) == position
    assert orjson.dumps(position.to_json()).decode() == stored
