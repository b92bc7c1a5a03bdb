"""Guessing is slowed down and logged, and keeps out nobody whose secret is right."""

import pytest
from structlog.testing import capture_logs

from bridge.web.auth.guesses import Guesses
from tests.support.events import run_event

KEY, TOKEN = "fake-key-0123456789", "fake-admin-0123456789"


@pytest.mark.parametrize(("method", "path", "right"), [("POST", "lineage", KEY), ("GET", "status", TOKEN)])
def test_many_different_wrong_secrets_get_429_and_the_right_one_still_works(in_process, method, path, right):
    client = in_process(api_keys=f"airflow:{KEY}", admin_token=TOKEN).client

    def answer(secret):
        headers = {"Authorization": f"Bearer {secret}"}
        return client.open(f"/api/v1/{path}", method=method, json=run_event("a"), headers=headers).status_code

    with capture_logs() as logged:
        assert [answer(f"guess{n}") for n in range(22)] == [401] * 20 + [429] * 2
    assert answer(right) == 200
    assert sum(line["event"] == "somebody is guessing secrets" for line in logged) == 1
    assert "guess1" not in str(logged)


def test_one_wrong_secret_another_address_and_a_later_time_are_no_guessing():
    guesses = Guesses()
    assert not any(guesses.are_too_many("a", "stale", 0) for _ in range(100))
    assert [guesses.are_too_many("a", str(n), 0) for n in range(30)][-1]
    assert not guesses.are_too_many("b", "x", 0)
    assert not guesses.are_too_many("a", "x", 601)
