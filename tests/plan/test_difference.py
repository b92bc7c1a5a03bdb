"""What a run should draw, how that differs from what it has written, and what a permit lets go."""

from dataclasses import replace
from itertools import count

import pytest

from bridge.plan import removal
from bridge.plan.desired import desired, diff, with_retractions
from bridge.plan.memory import Progress, RunMemory
from bridge.plan.removal import Permit
from bridge.plan.writes import plan_writes
from bridge.translate.ids import link_hash
from bridge.translate.lineage import Link
from bridge.translate.rules import Rules
from tests.translate.runs import BARE, derived, event, fold

JOIN = event(["a", "b"], [derived("out", {"id": ["a#id", "b#id"]})])
RENAME = {"rewrites": [{"name": "acme.d.a", "to_name": "acme.d.z"}]}
new_request_id = map(str, count()).__next__


def link(text):
    """`a` is the link from that table, and `a#` the one from its column."""
    fields = (("id",), ("id",)) if text.endswith("#") else ()
    return Link(BARE + text.rstrip("#"), BARE + "out", *fields)


def short(links):
    return " ".join(sorted(link.source.removeprefix(BARE) + "#" * bool(link.target_field) for link in links))


def written(*events):
    wanted = desired(fold(*events), RunMemory(), Rules())
    return accepted(plan_writes(wanted, RunMemory(), "run", Rules(), 0, new_request_id))


def accepted(memory, progress=Progress.WRITTEN):
    for write in memory.lineage_events:
        write.progress = progress if write.progress is Progress.PLANNED else write.progress
    return memory


@pytest.mark.parametrize(
    ("rules", "later", "changes", "expected"),
    [
        ({}, [], {}, ("", "", "")),
        (RENAME, [], {}, ("z z#", "a a#", "")),
        (RENAME, [], {"has_lost_events": True}, ("z z#", "", "")),
        ({"column_links": False}, [], {}, ("", "a# b#", "")),
        ({"drop_jobs": [{"name": "load"}]}, [], {}, ("", "a a# b b#", "")),
        ({"leave_to_google": {"bigquery_links": True}}, [], {}, ("", "", "a a# b b#")),
        ({}, [], {"has_moved": True}, ("", "a a# b b#", "")),
        ({}, [event(kind="FAIL", minute=6)], {}, ("", "a a# b b#", "")),
        ({}, [event(kind="START", minute=6), event(kind="FAIL", minute=7)], {}, ("", "", "")),
    ],
)
def test_the_difference(rules, later, changes, expected):
    memory = replace(written(JOIN), **changes)
    assert tuple(map(short, diff(desired(fold(JOIN, *later), memory, Rules(**rules)), memory))) == expected


def test_of_a_run_with_no_fold_only_what_was_retracted_is_to_go():
    memory = with_retractions(written(JOIN), [link("a#")], None)
    assert tuple(map(short, diff(desired(None, memory, Rules()), memory))) == ("", "a#", "")


@pytest.mark.parametrize(("retracted", "left"), [("a", "b b#"), ("a#", "b b# z"), ("b", "z z#")])
def test_a_retraction_holds_under_another_name(retracted, left):
    lineage = desired(fold(JOIN), RunMemory(), Rules()).lineage
    memory = with_retractions(written(JOIN), [link(retracted)], lineage)
    assert short(desired(fold(JOIN), memory, Rules(**RENAME)).links) == left


@pytest.mark.parametrize(("still_drawn", "left"), [(False, ""), (True, "b b# z z#")])
def test_a_run_that_an_earlier_release_retracted_whole_stays_so_under_another_name(still_drawn, left):
    memory = replace(written(JOIN) if still_drawn else RunMemory(), retracted=frozenset({link_hash(link("a"))}))
    assert short(desired(fold(JOIN), memory, Rules(**RENAME)).links) == left


@pytest.mark.parametrize(("shown", "goes"), [("a a#", "a a#"), ("a#", "a#"), ("a", ""), ("b b#", ""), ("", "")])
def test_a_permit_covers_what_it_showed_if_that_is_not_desired(shown, goes):
    memory = written(JOIN)
    permit = Permit(1, frozenset(link_hash(link(one)) for one in shown.split()))
    (allowed,) = removal.permitted(diff(desired(fold(JOIN), memory, Rules(**RENAME)), memory), memory, [permit])
    assert short(allowed.to_remove) == goes


def test_a_lineage_event_goes_only_once_its_other_links_are_copied_and_a_second_permit_copies_none_twice():
    memory = written(event(["a", "b", "c"], ["out"]))
    first, both = {link("a").identity}, {link("a").identity, link("b").identity}
    memory = removal.with_copies(memory, "run", first, new_request_id, 0)
    assert removal.with_copies(memory, "run", first, new_request_id, 0) == memory
    assert not removal.has_copies(memory, first)
    assert removal.has_copies(accepted(memory), first)

    memory = removal.with_copies(memory, "run", both, new_request_id, 0)
    assert sorted(removal.to_delete(memory, "run", both).values()) == [0, 2]
    assert short(removal.without(memory, [link("a"), link("b")]).links()) == "c"
    assert not removal.has_copies(accepted(memory, Progress.REFUSED), both)
