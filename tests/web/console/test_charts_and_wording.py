import pytest

from bridge.events.times import moment
from bridge.store.counts.samples import Sample
from bridge.web.console import wording
from bridge.web.console.charts import axis_top, last_day

# Ten minutes into a half hour.
MINUTE = 30_000_010
NOW = MINUTE * 60


def filled(day):
    slots = enumerate(day.slots)
    return {i: (s.received, s.delivered, s.failed, s.backlog) for i, s in slots if s.backlog is not None}


def test_a_new_bridge_counts_from_zero():
    assert filled(last_day([Sample(MINUTE, 7, 5, 1, 1)], NOW)) == {47: (7, 5, 1, 1)}


def test_slots_hold_what_was_added_in_them_and_the_peak_backlog():
    history = [
        Sample(MINUTE - 2000, 1000, 1000, 0, 0),
        Sample(MINUTE - 1420, 1010, 1004, 0, 6),
        Sample(MINUTE - 12, 1050, 1010, 0, 40),
        Sample(MINUTE - 11, 1050, 1045, 2, 3),
        Sample(MINUTE, 1051, 1049, 2, 0),
        # From a replica whose clock is ahead.
        Sample(MINUTE + 30, 1052, 1049, 2, 1),
    ]
    day = last_day(history, NOW)
    assert filled(day) == {0: (10, 4, 0, 6), 46: (40, 41, 2, 40), 47: (2, 4, 0, 1)}
    assert (day.slots[-1].start, day.throughput_axis, day.backlog_axis) == (moment(NOW - 600), 60, 40)


@pytest.mark.parametrize(("peak", "top"), [(0, 2), (1, 2), (3, 4), (9, 10), (10, 10), (11, 20), (801, 1000)])
def test_the_axis_ends_on_a_round_number(peak, top):
    assert axis_top(peak) == top


@pytest.mark.parametrize(
    ("age", "text"),
    [
        (0.2, "just now"),
        (90, "90 s ago"),
        (180, "3 min ago"),
        (7200, "2 h ago"),
        (260_000, "3 d ago"),
        (-30, "in 30 s"),
    ],
)
def test_times_are_told_from_now(age, text):
    assert wording.relative(moment(NOW - age), NOW) == text


@pytest.mark.parametrize(
    ("remedy", "html"),
    [
        ("Start `serve`, then <wait>.", "Start <code>serve</code>, then &lt;wait&gt;."),
        ("Enable it: gcloud services enable <x>", "Enable it: <code>gcloud services enable &lt;x&gt;</code>"),
        ("postgresql:`db:5432`.shop.`a.b` is refused", "postgresql:`db:5432`.shop.`a.b` is refused"),
    ],
)
def test_commands_are_set_as_code_and_all_stays_text(remedy, html):
    assert wording.with_commands(remedy) == html
