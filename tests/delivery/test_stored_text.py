"""An event that an earlier release stored is scrubbed by today's rules before any of it is sent."""

from sqlalchemy import select, update

from bridge.store.packing import pack, unpack
from bridge.store.schema import events
from bridge.translate.stored_text import SCRUBBING
from tests.support.events import run_event

CARD = "4111111111111111"
SQL = f"insert into shop.mart.a_out (x) select x from shop.mart.a_in where card = {CARD}"


def test_a_waiting_event_of_an_earlier_release_loses_the_numbers_that_it_kept(in_process, emulator):
    bridge = in_process()
    bridge.send(run_event("a", sql={"query": SQL}))
    with bridge.database.write() as connection:
        packed, scrubbing = connection.execute(select(events.c.payload, events.c.scrubbing)).one()
        assert scrubbing == SCRUBBING
        payload = unpack(packed)
        payload["job"]["facets"]["sql"]["query"] = SQL
        connection.execute(update(events).values(payload=pack(payload), scrubbing=None))
    assert bridge.deliver().settle() == {"delivered": 1}
    (process,) = emulator.processes()
    assert process.attributes["sql"] == SQL.replace(CARD, "999/***/")
