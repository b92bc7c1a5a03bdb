"""What a finished try means for its run and its events."""

import pytest

from bridge.dataplex.answers import Answer, Method, judge
from bridge.delivery.outcomes import outcome_of, outcome_of_crash
from bridge.delivery.planner import plan_attempts
from bridge.delivery.sender import AttemptResult
from bridge.settings import Settings
from bridge.store.leases import Leases
from bridge.store.queue.history import History, Tries
from bridge.store.queue.runs import RunQueue
from tests.support.events import run_event
from tests.support.stored import HOME, T0, store

NOW = T0 + 100
FAILED_THRICE = Tries(count=3, last_at=NOW - 10)


@pytest.fixture
def attempt(sqlite_database):
    store(sqlite_database, run_event("a"))
    queue = RunQueue(sqlite_database, Leases(sqlite_database, "test").acquire(HOME))
    return plan_attempts(queue, queue.take(NOW, 1), Settings(project="shop", location="us"), NOW)[0]


def decide(attempt, code, tries, *, progressed=False):
    """Another run has just succeeded, so a failure can count."""
    answer = code and Answer(Method.CREATE_LINEAGE_EVENT, code)
    attempt.history.tries = tries
    result = AttemptResult(attempt, False, None, meaning=answer and judge(answer), answer=answer, progressed=progressed)
    outcome = outcome_of(result, NOW, NOW - 1, 0)
    return outcome, History.unpacked(outcome.history).tries


@pytest.mark.parametrize(
    ("code", "tries", "settled", "retry_in", "strikes"),
    [
        ("OK", FAILED_THRICE, ["delivered"], None, 0),
        ("INVALID_ARGUMENT", FAILED_THRICE, ["failed"], None, 0),
        ("UNAVAILABLE", Tries(), [], 1, 0),
        ("UNAVAILABLE", FAILED_THRICE, [], 8, 1),
        ("RESOURCE_EXHAUSTED", FAILED_THRICE, [], 1, 0),
        ("PERMISSION_DENIED", FAILED_THRICE, [], 8, 0),
        ("NOT_FOUND", Tries(), [], 0, 0),
        ("NOT_FOUND", FAILED_THRICE, [], 8, 1),
        (None, FAILED_THRICE, [], 0, 0),
    ],
)
def test_a_try_either_settles_its_events_or_is_repeated(attempt, code, tries, settled, retry_in, strikes):
    outcome, after = decide(attempt, code, tries)
    assert [settlement.state for settlement in outcome.settled.values()] == settled
    assert (outcome.retry_at and outcome.retry_at - NOW, after.strikes) == (retry_in, strikes)


def test_progress_wipes_a_runs_strikes(attempt):
    _, after = decide(attempt, "INTERNAL", Tries(20, NOW - 10, 9, NOW - 7200, NOW - 10), progressed=True)
    assert (after.count, after.strikes) == (1, 0)


@pytest.mark.parametrize(("tries", "retry_in", "strikes"), [(Tries(), 0, 0), (FAILED_THRICE, 8, 1)])
def test_a_run_that_keeps_crashing_delivery_backs_off_like_any_other(attempt, tries, retry_in, strikes):
    attempt.run.history = History(tries).packed()
    outcome = outcome_of_crash(attempt.run, NOW, NOW - 1, 0)
    assert (outcome.settled, outcome.retry_at - NOW) == ({}, retry_in)
    assert History.unpacked(outcome.history).tries.strikes == strikes
