"""Readings of SQL outlast a restart, are bounded, and go with an erasure."""

import os

from sqlalchemy import select

from bridge.delivery.heavy_runs import HeavyWorker
from bridge.plan.writes import DAY
from bridge.store import readings
from bridge.store.readings import StoredReadings
from tests.support.events import run_event
from tests.support.operations import carry_out


def store(database, key, day):
    stored = StoredReadings(database, day * DAY)
    stored.put(key, os.urandom(1000))
    stored.save()


def kept(database):
    with database.read() as connection:
        return set(connection.scalars(select(readings.readings.c.key)))


def copying(run):
    return run_event(
        run, job="copy", reads=["a"], writes=["b"], sql={"query": "insert into mart.b select k from mart.a"}
    )


def test_a_reading_goes_once_it_has_not_been_used_for_long(database):
    store(database, b"unused", day=0)
    store(database, b"used", day=0)
    later = StoredReadings(database, 30 * DAY)
    assert later.get(b"used")
    later.save()
    readings.sweep(database, 50 * DAY)
    assert kept(database) == {b"used"}


def test_each_of_a_texts_many_readings_is_found(database):
    keys = [b"t" * 16 + bytes([n]) * 16 for n in range(7)]
    for key in keys[:-1]:
        store(database, key, day=0)
    stored = StoredReadings(database, 0)
    assert [bool(stored.get(key)) for key in keys] == [True] * 6 + [False]


def test_the_least_recently_used_go_when_there_are_too_many(database):
    for day in range(4):
        store(database, bytes([day]), day)
    readings.sweep(database, 5 * DAY, max_bytes=2500)
    assert kept(database) == {b"\2", b"\3"}


def test_the_next_run_reads_nothing_again_and_an_erasure_leaves_no_reading(in_process, database):
    bridge = in_process().deliver()
    bridge.settle(copying("monday"))
    assert kept(database)

    # SQL that had to be read would make its run heavy, and that would fail it.
    bridge.configure().deliver(HeavyWorker(memory_mib=1), quick_sql=0)
    assert bridge.settle(copying("tuesday")) == {"delivered": 2}

    carry_out(bridge, "erase", dataset="bigquery:shop.mart.a")
    assert not kept(database)
