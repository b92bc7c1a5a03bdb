"""The breaker tells a destination's trouble from one run's."""

import pytest

from bridge.dataplex.answers import Answer, Method, judge
from bridge.delivery.breaker import Breaker
from bridge.delivery.refusals import RefusalsInARow


def observe(breaker, code, run="a", *, now=0, is_probe=False, method=Method.UPDATE_RUN):
    answer = Answer(method, code)
    breaker.observe(answer, judge(answer), now, run=run and run.encode(), is_probe=is_probe)


def failing(code, runs):
    return [(code, run) for run in runs]


JOBS = [f"job{n}" for n in range(200)]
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
    "many jobs refused": (failing("INVALID_ARGUMENT", JOBS), "healthy", False),
}


@pytest.mark.parametrize(("calls", "health", "is_tripped"), CASES.values(), ids=CASES)
def test_what_trips_it(calls, health, is_tripped):
    breaker = Breaker(lambda: 0)
    for code, run in calls:
        observe(breaker, code, run)
    assert (breaker.health, breaker.is_tripped) == (health, is_tripped)


@pytest.mark.parametrize(("later", "is_tripped"), [(1, False), (6, True)])
def test_failures_soon_after_a_passed_check_are_the_runs_own(later, is_tripped):
    breaker = Breaker(lambda: 0)
    for run in "abcde":
        observe(breaker, "INTERNAL", run)
    breaker.pass_check(0)
    for run in JOBS:
        observe(breaker, "INTERNAL", run, now=later)
    assert (breaker.health, breaker.is_tripped, breaker.blames_runs) == ("degraded", is_tripped, not is_tripped)


def test_a_passed_check_does_not_lift_a_pause():
    breaker = Breaker(lambda: 0)
    observe(breaker, "PERMISSION_DENIED")
    breaker.pass_check(0)
    assert (breaker.health, breaker.is_tripped) == ("paused", True)


def test_many_refusals_are_told_with_the_commonest_error_and_then_forgotten():
    refusals = RefusalsInARow()
    for message in ["rare", *["common"] * 18]:
        refusals.add(Answer(Method.UPDATE_RUN, "INVALID_ARGUMENT", message=message), 1000)
    assert refusals.if_many(1000) == (0, None)
    refusals.add(Answer(Method.UPDATE_PROCESS, "OUT_OF_RANGE"), 1000)
    assert refusals.if_many(1000) == (20, "INVALID_ARGUMENT from UpdateRun: common")
    assert refusals.if_many(2000) == (0, None)


def test_only_a_failed_probe_lengthens_the_wait():
    breaker, waits = Breaker(lambda: 0), []
    for is_probe in (False, False, False, True, True):
        observe(breaker, "PERMISSION_DENIED", now=100, is_probe=is_probe)
        waits.append(breaker.next_probe_at - 100)
    assert waits == [1, 1, 1, 2, 4]
    breaker.probe_at_once(101)
    assert breaker.next_probe_at == 101
