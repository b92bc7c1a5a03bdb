"""Fixtures that stand in for delivery, for tests of the store and of operations."""

import pytest

from bridge.store.leases import Leases
from bridge.store.queue.runs import Outcome, RunQueue, Settlement
from bridge.store.schema import EventState
from tests.support.stored import HOME


@pytest.fixture
def queue(database):
    return RunQueue(database, Leases(database, "test").acquire(HOME))


@pytest.fixture
def settle(queue):
    """Takes what is due at a time and settles it, as delivery would. Gives the names of the jobs."""

    def settle_due(now, state="delivered", cause=None, reason=None):
        settlement = Settlement(EventState(state), cause, reason)
        taken = queue.take(now, 1000)
        queue.record([Outcome(run.key, {event.id: settlement for event in run.events}) for run in taken], now)
        return sorted(run.job_name for run in taken)

    return settle_due
