"""The plan is the difference between a run's lineage and what has been, or may have been, sent."""

from dataclasses import replace
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.plan import writes as plan
from bridge.plan.memory import Progress, RunMemory
from bridge.plan.writes import DAY, Timing
from bridge.translate.lineage import Lineage, LineageProcess, LineageRun, Link, RunState
from bridge.translate.rules import Rules

START, END = "2026-03-01T08:00:00.000000Z", "2026-03-01T08:05:00.000000Z"
T0 = 1_750_000_000.0
HOLD = 600
COLUMN = Link("a", "out", ("id",), ("id",))
_requests = count()


def new_request_id():
    return str(next(_requests))


def lineage(sources="a", state="COMPLETED", *, start=START, attributes=None, **changes):
    run = LineageRun("run", RunState(state), start, None if state == "STARTED" else END, {})
    links = tuple(Link(source, "out") for source in sources)
    whole = Lineage(LineageProcess("job", "origin", attributes or {}), run, links, (), (), (), END, False, False, ())
    return replace(whole, **changes)


def planned(found, memory=None, *, at=T0, rules=None, **options):
    timing = Timing(at, T0, at, HOLD)
    return plan.plan_writes(found, memory or RunMemory(), "run", rules or Rules(), timing, new_request_id, **options)


def answered(memory, progress=Progress.WRITTEN):
    for write in (memory.run, *memory.lineage_events):
        if write.progress is Progress.PLANNED:
            write.progress = progress
    return memory


def to_send(memory):
    return [link for write in memory.lineage_events if write.progress is Progress.PLANNED for link in write.links]


def sources(memory):
    return "".join(link.source for link in to_send(memory))


@pytest.mark.parametrize(
    ("state", "streaming", "on_failure", "waited", "draws", "wake_at"),
    [
        ("COMPLETED", False, False, 0, True, None),
        ("STARTED", False, False, HOLD - 1, False, T0 + HOLD),
        ("STARTED", False, False, HOLD, True, None),
        ("FAILED", False, False, HOLD, False, None),
        ("ABORTED", False, False, 0, False, None),
        ("FAILED", False, True, 0, True, None),
        ("STARTED", True, False, 0, True, None),
        ("FAILED", True, False, 0, True, None),
    ],
)
def test_when_links_are_planned(state, streaming, on_failure, waited, draws, wake_at):
    made = planned(lineage("a", state, streaming=streaming), at=T0 + waited, rules=Rules(links_on_failure=on_failure))
    assert (bool(to_send(made.memory)), made.wake_at, made.memory.run.run.state) == (draws, wake_at, state)


def test_an_open_run_without_links_sets_no_timer():
    assert planned(lineage("", "STARTED")).wake_at is None


def test_links_go_a_hundred_to_an_event_and_columns_in_events_of_their_own():
    memory = planned(lineage([f"t{n}" for n in range(201)], column_links=(COLUMN,))).memory
    assert [(len(w.links), w.of_columns) for w in memory.lineage_events] == [
        (100, False),
        (100, False),
        (1, False),
        (1, True),
    ]


def test_long_names_make_smaller_events_that_stay_under_four_megabytes():
    columns = tuple(Link("🦆" * 4000, "🦆" * 4000, ("🦆" * 500,) * 20, (str(n),)) for n in range(100))
    writes = planned(lineage("", column_links=columns)).memory.lineage_events
    sizes = [
        sum(len("".join((*link.ends, *link.source_field, *link.target_field)).encode()) for link in w.links)
        for w in writes
    ]
    assert max(sizes) < 4_000_000 < sum(sizes)


@pytest.mark.parametrize(
    ("progress", "again"), [(Progress.WRITTEN, "b"), (Progress.PLANNED, "ab"), (Progress.REFUSED, "ab")]
)
def test_a_new_link_joins_what_is_not_yet_written(progress, again):
    assert sources(planned(lineage("ab"), answered(planned(lineage("a")).memory, progress)).memory) == again


def test_a_retry_repeats_the_plan_with_its_ids():
    first = planned(lineage("ab")).memory
    assert planned(lineage("ab"), first, at=T0 + 60).memory == first


def test_another_kind_of_dependency_is_the_same_link():
    memory = answered(planned(lineage(column_links=(COLUMN,))).memory)
    assert to_send(planned(lineage(column_links=(COLUMN._replace(exact_copy=True),)), memory).memory) == []


def test_refused_column_links_are_tried_again_only_by_a_replay():
    found = lineage("", column_links=(COLUMN,))
    memory = answered(planned(found).memory, Progress.REFUSED)
    assert to_send(planned(found, plan.after_replay(memory, 0)).memory) == []
    assert to_send(planned(found, plan.after_replay(memory, 1)).memory) == [COLUMN]


@pytest.mark.parametrize(
    ("before", "after", "is_written"),
    [
        ("STARTED", "COMPLETED", True),
        ("COMPLETED", "FAILED", True),
        ("FAILED", "STARTED", False),
        ("STARTED", "STARTED", False),
        ("FAILED", "FAILED", False),
    ],
)
def test_only_a_new_final_state_writes_a_run_again(before, after, is_written):
    memory = planned(lineage("a", after), answered(planned(lineage("a", before)).memory)).memory
    assert (memory.run.progress is Progress.PLANNED) == is_written


def test_after_not_found_the_run_is_planned_again_and_no_request_id_is_reused():
    before = planned(lineage("ab"), answered(planned(lineage("a")).memory)).memory
    after = plan.after_not_found(before, new_request_id)
    assert (after.run.progress, sources(after)) == (Progress.PLANNED, "b")
    assert after.run.request_id != before.run.request_id
    assert after.lineage_events[1].id == before.lineage_events[1].id
    assert after.lineage_events[1].request_id != before.lineage_events[1].request_id


def test_after_a_refused_parent_only_links_that_may_have_been_sent_are_remembered():
    first = planned(lineage("a")).memory
    after = plan.after_refused_parent(planned(lineage("ab"), first).memory, {first.lineage_events[0].id})
    assert (after.run.progress, sources(after)) == (Progress.REFUSED, "a")


def test_a_stream_is_refreshed_daily_under_new_ids_and_remembers_a_bounded_time():
    memory, sent = RunMemory(), {}
    for half_days in range(100):
        memory = planned(lineage("a", "STARTED", streaming=True), memory, at=T0 + half_days * DAY / 2).memory
        sent |= {write.id: half_days for write in memory.lineage_events if write.progress is Progress.PLANNED}
        answered(memory)
    assert list(sent.values()) == list(range(0, 100, 2))
    assert len(memory.lineage_events) <= 36


def test_a_refresh_does_not_double_a_write_that_is_still_unanswered():
    stream = lineage("a", "STARTED", streaming=True)
    assert sources(planned(stream, planned(stream).memory, at=T0 + 2 * DAY).memory) == "a"


def test_a_batch_run_is_never_refreshed():
    assert sources(planned(lineage(), answered(planned(lineage()).memory), at=T0 + 9 * DAY).memory) == ""


def test_column_links_that_another_run_has_drawn_are_not_sent():
    made = planned(lineage(column_links=(COLUMN,)), columns_are_drawn=True)
    assert to_send(made.memory) == [Link("a", "out")]
    assert "not sent again" in made.notes[0]


def test_links_left_to_google_are_sent_once_that_rule_is_gone():
    found = lineage("ab", column_links=(COLUMN,))
    memory = planned(replace(found, left_to_google=frozenset({("a", "out")}))).memory
    assert to_send(memory) == [Link("b", "out")]
    assert to_send(planned(found, answered(memory)).memory) == [Link("a", "out"), COLUMN]


def test_nothing_is_planned_for_a_run_that_is_left_to_google():
    memory = planned(lineage(run_left_to_google=True)).memory
    assert (memory.run, to_send(memory)) == (None, [])


@pytest.mark.parametrize(
    ("state", "start", "attributes"),
    [
        ("COMPLETED", "2026-02-28T08:00:00.000000Z", {"sql": "old", "owner": "old"}),
        ("COMPLETED", END, {"sql": "new"}),
        ("STARTED", END, {"sql": "new", "owner": "old"}),
    ],
)
def test_an_older_run_changes_no_process_and_an_open_one_erases_nothing(state, start, attributes):
    known = LineageProcess("job", "origin", {"sql": "old", "owner": "old"})
    other = lineage("a", state, start=start, attributes={"sql": "new"})
    assert plan.newer_process(known, START, other).attributes == attributes


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sets(st.sampled_from("abcde")), st.sampled_from(["ok", "lost", "refused", "replay"]))))
def test_whatever_the_answers_each_link_lands_in_exactly_one_event(steps):
    memory, stored, seen = RunMemory(), {}, set()
    for number, (added, answer) in enumerate([*steps, (set(), "ok")], 1):
        seen |= added
        memory = plan.after_replay(memory, number) if answer == "replay" else memory
        memory = planned(lineage(sorted(seen)), memory).memory
        for write in memory.lineage_events:
            if write.progress is Progress.PLANNED and answer == "refused" and write.id not in stored:
                write.progress = Progress.REFUSED
            elif write.progress is Progress.PLANNED:
                stored[write.id] = write.links
                write.progress = Progress.WRITTEN if answer == "ok" else Progress.PLANNED
    assert sorted(link.source for links in stored.values() for link in links) == sorted(seen)


@pytest.mark.parametrize(
    ("start", "warns"), [("2025-05-15T00:00:00.000000Z", True), ("2025-05-17T00:00:00.000000Z", False)]
)
def test_links_dated_over_thirty_days_before_their_receipt_are_sent_with_a_warning(start, warns):
    made = planned(lineage(start=start))

    assert [write.progress for write in made.memory.lineage_events] == [Progress.PLANNED]
    assert any("never show them" in note for note in made.notes) is warns
