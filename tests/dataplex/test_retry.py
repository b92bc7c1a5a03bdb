import pytest

from bridge.dataplex.retry import after_failure, backoff, is_exhausted
from bridge.store.queue.history import Tries


@pytest.mark.parametrize(
    ("jitter", "delays"), [(0, [1, 2, 4, 8, 16, 32, 60, 60]), (1, [1, 1, 2, 4, 8, 16, 30, 30])], ids=["most", "least"]
)
def test_the_backoff_doubles_from_one_second_to_a_minute(jitter, delays):
    assert [backoff(failures, jitter) for failures in (1, 2, 3, 4, 5, 6, 7, 10**9)] == delays


@pytest.mark.parametrize(
    ("last_try_at", "last_success_at", "may_count", "strikes"),
    [(10, 20, True, 1), (10, 5, True, 0), (10, None, True, 0), (None, 20, True, 0), (10, 20, False, 0)],
    ids=["another succeeded since", "not since", "none ever", "first try", "quota or permission"],
)
def test_what_is_held_against_a_run(last_try_at, last_success_at, may_count, strikes):
    tries = after_failure(Tries(last_at=last_try_at), 30, may_count=may_count, last_success_at=last_success_at)
    assert (tries.count, tries.last_at, tries.strikes) == (1, 30, strikes)


@pytest.mark.parametrize(
    ("failures", "seconds_apart", "others_succeed", "gives_up"),
    [
        (11, 400, True, True),
        (10, 4000, True, False),
        (60, 60, True, False),
        (62, 60, True, True),
        (10_000, 60, False, False),
    ],
)
def test_a_run_is_given_up_after_ten_strikes_over_an_hour(failures, seconds_apart, others_succeed, gives_up):
    tries = Tries()
    for now in range(1000, 1000 + failures * seconds_apart, seconds_apart):
        tries = after_failure(tries, now, may_count=True, last_success_at=now - 1 if others_succeed else 1)
    assert is_exhausted(tries) == gives_up
