"""What goes wrong. Each blow picks its victim, calls `load` to set producers going, strikes, and lets it recover.

The pauses here are the length of a fault, and wait for nothing.
"""

import os
import signal
import time
from contextlib import contextmanager, suppress

from bridge.emulator import Fault
from bridge.store.leases import LEASE_SECONDS
from tests.chaos.deployment import descendants_of
from tests.support.waiting import wait_for

EVERYDAY_FAULTS = (
    Fault("UNAVAILABLE", probability=0.01),
    Fault("INTERNAL", probability=0.01, after_write=True),
    Fault("DEADLINE_EXCEEDED", probability=0.01, after_write=True),
)


def kill_replica(deployment, chance, load):
    replica, _ = chance.choice(deployment.deliverers())
    load()
    replica.kill()
    replica.start()


def kill_delivery(deployment, chance, load):
    _kill(*chance.choice(deployment.deliverers()), load)


def kill_receiver(deployment, chance, load):
    replica = chance.choice(deployment.replicas)
    _kill(replica, chance.choice(deployment.receivers(replica)), load)


def freeze_replica(deployment, chance, load):
    """On PostgreSQL for longer than a lease, so that it wakes up with calls in flight and a successor at work."""
    replica, _ = chance.choice(deployment.deliverers())
    load()
    with _frozen(-replica.process.pid):
        time.sleep(LEASE_SECONDS + 3 if deployment.postgres else chance.uniform(1, 5))


def freeze_worker(deployment, chance, load):
    pid = chance.choice(descendants_of(chance.choice(deployment.replicas).process.pid))
    load()
    with _frozen(pid):
        time.sleep(chance.uniform(3, 12))


def roll_replicas(deployment, chance, load):
    load()
    for replica in chance.sample(deployment.replicas, len(deployment.replicas)):
        assert replica.terminate() == 0, "a replica did not stop cleanly"
        replica.start()


def crash_database(deployment, chance, load):
    load()
    deployment.postgres.stop()
    time.sleep(chance.uniform(0, 3))
    deployment.postgres.start()


def fill_disk(deployment, chance, load):
    load()
    with deployment.disk.full(deployment.writers):
        if deployment.postgres:
            # It may go on for a while in the log files that it has already.
            time.sleep(chance.uniform(3, 6))
        else:
            (replica,) = deployment.replicas
            wait_for(lambda: replica.request("GET", "/readyz").status_code == 503, "a full disk to give 503")
            time.sleep(chance.uniform(0, 3))
    if deployment.postgres:
        # It may have shut itself down, and nothing supervises it here. The bridge gets no such help.
        wait_for(lambda: _revived(deployment), "PostgreSQL to come back", 90)


def stop_api(deployment, chance, load):
    load()
    deployment.api.stop()
    time.sleep(chance.uniform(1, 4))
    deployment.api.start()


def hang_api(deployment, chance, load):
    """The calls are carried out after their callers have given up, and have tried again."""
    deployment.api.inject(Fault("OK", hang_seconds=chance.uniform(11, 14), times=20))
    load()


KILLS = (kill_replica, kill_delivery, kill_receiver)
TROUBLES = (freeze_replica, freeze_worker, roll_replicas, fill_disk, stop_api, hang_api)


def plan_blows(kind, kills, chance):
    """So many kills, and about half as many other troubles, of which each comes at least once."""
    troubles = (*TROUBLES, crash_database) if kind == "postgresql" else TROUBLES
    blows = [KILLS[number % len(KILLS)] for number in range(kills)]
    blows += troubles * max(1, round(kills / 2 / len(troubles)))
    return chance.sample(blows, len(blows))


def _kill(replica, pid, load):
    before = set(descendants_of(replica.process.pid))
    load()
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: set(descendants_of(replica.process.pid)) - before, "the process to be replaced")


@contextmanager
def _frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)


def _revived(deployment):
    if not deployment.postgres.pid:
        deployment.postgres.start()
    return deployment.replicas[0].is_ready()
