"""The breaker tells a destination's trouble from one run's."""

import pytest

from bridge.dataplex.answers import Answer, Meaning, Method, judge
from bridge.delivery.breaker import Breaker


def observe(breaker, code, run="a", *, now=0, is_probe=False, method=Method.UPDATE_RUN):
    answer = Answer(method, code)
    return breaker.observe(answer, judge(answer), now, run=run and run.encode(), job=run or "", is_probe=is_probe)


def failing(code, runs):
    return [(code, run) for run in runs]


JOBS = [f"job{n}" for n in range(20)]
CASES = {
    "four runs fail": (failing("UNAVAILABLE", "abcd"), "degraded", False),
    "five runs fail": (failing("UNAVAILABLE", "abcde"), "degraded", True),
    "one run fails often": (failing("INTERNAL", "aaaaaaa"), "degraded", False),
    "runs known to be at fault": (failing("INTERNAL", [None] * 9), "degraded", False),
    "a success in between": ([*failing("INTERNAL", "abcd"), ("OK", "x"), ("INTERNAL", "e")], "degraded", False),
    "a success at last": ([*failing("INTERNAL", "abcde"), ("OK", "x")], "healthy", False),
    "quota": (failing("RESOURCE_EXHAUSTED", "abcdefg"), "degraded", False),
    "forgotten parents": (failing("NOT_FOUND", "abcdefg"), "healthy", False),
    "no permission": (failing("PERMISSION_DENIED", "a"), "paused", True),
    "nineteen jobs refused": (failing("INVALID_ARGUMENT", JOBS[:19] * 2), "healthy", False),
    "twenty jobs refused": (failing("INVALID_ARGUMENT", JOBS), "paused", True),
}


@pytest.mark.parametrize(("calls", "health", "is_tripped"), CASES.values(), ids=CASES)
def test_what_trips_it(calls, health, is_tripped):
    breaker = Breaker(lambda: 0)
    for code, run in calls:
        observe(breaker, code, run)
    assert (breaker.health, breaker.is_tripped) == (health, is_tripped)


@pytest.mark.parametrize(
    ("method", "last"), [(Method.UPDATE_PROCESS, Meaning.BLOCKED), (Method.CREATE_LINEAGE_EVENT, Meaning.REFUSED)]
)
def test_the_twentieth_refusal_spares_its_run_unless_only_links_were_refused(method, last):
    breaker = Breaker(lambda: 0)
    meanings = [observe(breaker, "INVALID_ARGUMENT", job, method=method) for job in JOBS]
    assert meanings == [Meaning.REFUSED] * 19 + [last]


def test_only_a_failed_probe_lengthens_the_wait():
    breaker, waits = Breaker(lambda: 0), []
    for is_probe in (False, False, False, True, True):
        observe(breaker, "PERMISSION_DENIED", now=100, is_probe=is_probe)
        waits.append(breaker.next_probe_at - 100)
    assert waits == [1, 1, 1, 2, 4]
    breaker.probe_at_once(101)
    assert breaker.next_probe_at == 101
