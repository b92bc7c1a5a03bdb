"""A mend keeps the columns that a `select *` once had, and adds just what its preview listed, in any order."""

import time
from itertools import pairwise

import pytest

from bridge.operations import mend
from bridge.operations.mend import MendRequest
from bridge.store.knowledge import KnownDatasets
from bridge.translate.knowledge import Fact, FactKind
from tests.delivery.test_memory_across_runs import creating
from tests.support.events import drawn
from tests.support.operations import carry_out, links

RENAME_B = {"rewrites": [{"name": "shop.mart.b", "to_name": "shop.mart.b2"}]}
RENAME_ALL = {"rewrites": [{"name": r"shop\.mart\.(.)", "to_name": r"shop.mart.\1_2"}]}


def mended(bridge, emulator, rules):
    """Gives what is drawn afterwards."""
    before = set(drawn(emulator))
    shown = bridge.configure(rules=rules).deliver().post("mend", dry_run=True)
    carry_out(bridge, "mend", preview=shown["preview"])
    after = set(drawn(emulator))
    counts = [shown["links"][kind]["distinct"] for kind in ("added", "withdrawn")]
    assert counts == [len(after - before), len(before - after)]
    assert mend.preview(bridge.database, bridge.settings, MendRequest(), bridge.clock()).matched == 0
    return sorted(after)


def copies(*tables):
    pairs = list(pairwise(tables))
    return links(*(f"{a}>{b}" for a, b in pairs), *(f"{a}#id>{b}#id" for a, b in pairs))


# A mend goes through the jobs by name.
@pytest.mark.parametrize("jobs", ["123", "321"])
@pytest.mark.parametrize(("rules", "tables"), [(RENAME_B, "a b2 c d"), (RENAME_ALL, "a_2 b_2 c_2 d_2")])
def test_a_star_keeps_its_columns_when_its_source_is_renamed(in_process, emulator, jobs, rules, tables):
    bridge = in_process().deliver()
    for job, step in zip(jobs, [("a", "b", "id"), ("b", "c", "*"), ("c", "d", "*")], strict=True):
        bridge.settle(creating(*step, run=job))
    assert mended(bridge, emulator, rules) == copies(*tables.split())
    assert mended(bridge, emulator, {}) == copies(*"abcd")


@pytest.mark.parametrize("jobs", ["12", "21"])
def test_what_a_mend_teaches_is_for_later_runs(in_process, emulator, jobs):
    bridge = in_process().deliver()
    bridge.settle(creating("b", "c", "*", run=jobs[0]))
    bridge.settle(creating("a", "b", "id", run=jobs[1]))
    assert mended(bridge, emulator, RENAME_B) == links("a>b2", "a#id>b2#id", "b2>c")
    bridge.settle(creating("b", "e", "*"))
    assert set(copies("b2", "e")) <= set(drawn(emulator))


def test_a_star_gains_the_columns_of_the_table_that_it_turns_out_to_read(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(creating("a", "b2", "id"))
    bridge.settle(creating("b", "c", "*"))
    assert mended(bridge, emulator, RENAME_B) == copies("a", "b2", "c")


def test_a_star_loses_the_columns_that_a_wrong_merge_took_from_another_table(in_process, emulator):
    bridge = in_process(rules={"rewrites": [{"name": r"shop\.mart\.[bx]", "to_name": "shop.mart.m"}]}).deliver()
    bridge.settle(creating("a", "x", "id"))
    bridge.settle(creating("b", "c", "*"))
    assert drawn(emulator) == copies(*"amc")
    assert mended(bridge, emulator, {}) == links("a>x", "a#id>x#id", "b>c")


def test_a_real_table_loses_the_columns_of_one_that_was_wrongly_given_its_name(in_process, emulator):
    bridge = in_process(rules={"rewrites": [{"name": r"shop\.mart\.x", "to_name": "shop.mart.b"}]}).deliver()
    bridge.settle(creating("a", "x", "id"))
    bridge.settle(creating("b", "c", "*"))
    assert drawn(emulator) == copies(*"abc")
    assert mended(bridge, emulator, {}) == links("a>x", "a#id>x#id", "b>c")
    bridge.settle(creating("b", "d", "*"))
    assert drawn(emulator) == links("a>x", "a#id>x#id", "b>c", "b>d")


def test_a_star_keeps_the_columns_that_an_earlier_release_had_stored(in_process, database, emulator):
    known = KnownDatasets(database, time.time())
    known.learn({(FactKind.SCHEMA, "bigquery:shop.mart.b"): Fact("2026", ("id",), complete=True)})
    known.save()
    bridge = in_process().deliver()
    bridge.settle(creating("b", "c", "*"))
    assert mended(bridge, emulator, RENAME_B) == copies("b2", "c")
