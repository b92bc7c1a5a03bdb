import time

from bridge.delivery.upkeep import Periodic, Upkeep
from bridge.settings import Settings
from bridge.store.counts import samples
from bridge.store.leases import Leases
from bridge.store.queue import retention


def test_a_chore_that_raises_backs_off_and_holds_up_no_other(sqlite_database, monkeypatch):
    sweeps, now = [], time.time()

    def fail(*_):
        sweeps.append(now)
        raise ValueError

    monkeypatch.setattr(retention, "sweep", fail)
    upkeep = Upkeep(Settings(project="shop", location="us"), sqlite_database, Leases(sqlite_database, "test"))
    upkeep.single_pass(now)
    upkeep.single_pass(now)

    with sqlite_database.read() as connection:
        assert (len(sweeps), len(samples.since(connection, now))) == (1, 1)


def test_the_waits_between_passes_double_up_to_their_limit():
    begun = []
    chore = Periodic(4, lambda now: iter(begun.append(now) or ()), at_first=1)
    for now in range(12):
        chore.step(now)
    assert begun == [0, 1, 3, 7, 11]
