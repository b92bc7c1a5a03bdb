"""The status is healthy only while producers' events get in."""

import time

import pytest

from bridge.health.receiving import goes_on
from bridge.health.status import read_status
from bridge.store.counts import turned_away
from bridge.store.counts.turned_away import Obstacle, TurnedAway
from bridge.store.database import StoreUnavailable
from tests.support.events import run_event
from tests.support.waiting import wait_for

KEY = "fake-key-0123456789"


def post(bridge, event, key=KEY):
    return bridge.client.post("/api/v1/lineage", json=event, headers={"Authorization": f"Bearer {key}"}).status_code


def problems(bridge, later=0):
    status = read_status(bridge.database, bridge.settings, time.time() + later)
    return {problem.code: problem for problem in status.problems if problem.code}


def shown_everywhere(bridge, code, words):
    problem = wait_for(lambda: problems(bridge).get(code), code)
    assert words in problem.summary
    assert bridge.get("status")["state"] == "degraded"
    assert f'bridge_receiving_problem{{code="{code}"}} 1.0' in bridge.client.get("/metrics").text
    overview = bridge.client.get("/").text
    assert words in overview
    assert words in bridge.client.get("/failures").text
    assert "Nothing needs your attention" not in overview
    assert "Waiting for the first event" not in overview


def test_a_backlog_at_its_cap_shows_until_it_drains(in_process):
    bridge = in_process(max_backlog=1)
    assert [post(bridge, run_event(name)) for name in "ab"] == [200, 503]
    shown_everywhere(bridge, "backlog_full", "at its cap of 1 event")
    bridge.deliver().drain()
    assert "backlog_full" not in problems(bridge)


def test_a_full_disk_shows_before_any_event_is_refused(in_process):
    bridge = in_process(min_free_disk_mb=99_999_999)
    shown_everywhere(bridge, "disk_full", "disk")
    assert bridge.configure(min_free_disk_mb=0).get("status")["state"] == "healthy"


def test_wrong_keys_show_until_events_get_in_and_they_stop(in_process):
    bridge = in_process(api_keys=f"airflow:{KEY}")
    assert {post(bridge, run_event("a"), "fake-wrong") for _ in range(5)} == {401}
    shown_everywhere(bridge, "unauthorized", "Producers are refused")
    assert "fake-wrong" not in str(bridge.get("status"))
    assert "unauthorized" in problems(bridge, later=120)
    assert post(bridge, run_event("a")) == 200
    assert not problems(bridge, later=120)


def test_a_503_that_the_database_caused_is_told_once_it_is_back(in_process, monkeypatch):
    def away(*_, **__):
        raise StoreUnavailable("The database is not available")

    bridge = in_process()
    with monkeypatch.context() as patch:
        patch.setattr(bridge.database, "write", away)
        assert post(bridge, run_event("a")) == 503
    shown_everywhere(bridge, "unavailable", "The database is not available")


def test_a_producer_whose_events_are_all_rejected_shows_until_one_of_its_own_gets_in(in_process):
    bridge = in_process(api_keys=f"airflow:{KEY},dbt:other-{KEY}")
    assert post(bridge, {"job": {}}) == 400
    assert not problems(bridge)
    assert {post(bridge, {"job": {}}) for _ in range(4)} == {400}
    post(bridge, run_event("a"), f"other-{KEY}")
    shown_everywhere(bridge, "all_rejected", "The last 5 events of the producer airflow")
    assert not problems(bridge, later=1000)
    post(bridge, run_event("b"))
    assert not problems(bridge)


@pytest.mark.parametrize(
    ("requests", "first_at", "accepted_at", "now", "expected"),
    [
        (50, 995, 1001, 1020, True),
        (50, 995, 1001, 1040, False),
        (50, 995, 990, 1800, True),
        (50, 995, 990, 2000, False),
        # A producer that is refused every five minutes, among others that get in.
        (4, 100, 1200, 1400, True),
        (4, 100, 1200, 1700, False),
    ],
)
def test_when_refusals_have_ended(requests, first_at, accepted_at, now, expected):
    assert goes_on(TurnedAway(requests, first_at, 1000, "", ""), accepted_at, now) is expected


def test_replicas_count_together_and_begin_again_after_a_silence(database):
    def after(*news):
        turned_away.add(database, {Obstacle.UNAUTHORIZED: TurnedAway(*news)})
        with database.read() as connection:
            return turned_away.read(connection)[Obstacle.UNAUTHORIZED]

    after(2, 10, 20, "a", "first")
    assert after(3, 5, 15, "b", "late news") == (5, 5, 20, "a", "first")
    assert after(1, 5000, 5000, "c", "new") == (1, 5000, 5000, "c", "new")
