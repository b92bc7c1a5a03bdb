"""Delivery and upkeep under a clock that the test moves, against the emulator. Google forgets after 30 days."""

import asyncio
import random

from bridge.dataplex.connection import Connection
from bridge.dataplex.lineage_api import LineageApi
from bridge.dataplex.pace import Pacer
from bridge.delivery.breaker import Breaker
from bridge.delivery.operation_workers import Deleter
from bridge.delivery.outcomes import outcome_of
from bridge.delivery.planner import plan_attempts
from bridge.delivery.sender import Sender
from bridge.delivery.timings import Timings
from bridge.delivery.upkeep import Upkeep
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.leases import Leases
from bridge.store.queue.runs import RunQueue
from bridge.translate.lineage import Destination
from tests.support.in_process import event_loop
from tests.support.stored import DAY, T0

PLACES = (Destination("shop", "us"), Destination("shop", "eu"))
# Keeps the second destination configured, whatever the other routes are.
SPARE_ROUTE = {"job": "no job has this name", "project": "shop", "location": "eu"}
# Longer than any backoff or wait of delivery's.
TICK_SECONDS = 61


def _run(coroutine):
    return asyncio.run_coroutine_threadsafe(coroutine, event_loop()).result(60)


class Simulation:
    def __init__(self, database, emulator, **settings):
        self._given = {"project": "shop", "location": "us", "emulator_host": emulator.address} | settings
        self.database, self.emulator, self.now = database, emulator, T0
        self._leases = Leases(database, "simulation")
        self._queues = {place: RunQueue(database, self._leases.acquire(str(place))) for place in PLACES}
        self._client = emulator.client()
        # When each resource at Google was first seen, by its name.
        self._written_at = {}
        self.configure()
        self._apis = {place: _run(self._connect(place)) for place in PLACES}

    async def _connect(self, place):
        return LineageApi(Connection(self.settings, place))

    def close(self):
        for api in self._apis.values():
            _run(api.close())
        self._leases.close()

    def configure(self, rules=None, routes=()):
        self.settings = Settings(**self._given, rules=rules or {}, routes=[*routes, SPARE_ROUTE])
        self._upkeep = Upkeep(self.settings, self.database, self._leases)

    def settle(self):
        """Works until nothing is left to do for now."""
        for _ in range(300):
            self.now += TICK_SECONDS
            is_busy = self._upkeep.single_pass(self.now)
            for place in PLACES:
                is_busy |= _run(self._deliver(place))
            with self.database.read() as connection:
                if not (is_busy or operations.running(connection)):
                    break
        else:
            raise AssertionError("the bridge never comes to rest")
        for resource in self._resources():
            self._written_at.setdefault(resource.name, self.now)

    def pass_days(self, days):
        """The bridge is at work all the while, but looks only every few days."""
        end = self.now + days * DAY
        while self.now < end:
            self.now = min(end, self.now + 4 * DAY)
            self.settle()
            self._forget()

    async def _deliver(self, place):
        queue, api, pacer = self._queues[place], self._apis[place], Pacer(10**7)
        outcomes = []
        for attempt in plan_attempts(queue, queue.take(self.now, 100), self.settings, self.now):
            sender = Sender(api, pacer, Breaker(random.random))
            await sender.send(result := sender.prepare(attempt, is_probe=False))
            outcomes.append(outcome_of(result, self.now, None, 0))
        queue.record(outcomes, self.now)
        has_deleted = await Deleter(self.database, api, pacer, lambda: False, Timings()).single_pass()
        return has_deleted or bool(outcomes) or (queue.next_due_at() or float("inf")) < self.now + TICK_SECONDS

    def _resources(self):
        """Children before their parents."""
        return [*self.emulator.lineage_events(), *self.emulator.runs(), *self.emulator.processes()]

    def _forget(self):
        """A run or a process stays for as long as it has a child."""
        faults = self.emulator.faults
        self.emulator.clear_faults()
        names = [resource.name for resource in self._resources()]
        for name in list(names):
            if self._written_at[name] < self.now - 30 * DAY and not any(x.startswith(f"{name}/") for x in names):
                kind = {"lineageEvents": "lineage_event", "runs": "run", "processes": "process"}[name.split("/")[-2]]
                getattr(self._client, f"delete_{kind}")(name=name)
                names.remove(name)
        self._written_at = {name: self._written_at[name] for name in names}
        for fault in faults:
            self.emulator.inject(fault)
