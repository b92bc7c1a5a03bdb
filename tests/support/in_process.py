"""The whole bridge inside the test's process: the Flask app, and delivery over gRPC to an emulator."""

import asyncio
import threading
import time
from dataclasses import replace
from functools import cache

from jinja2 import BytecodeCache

from bridge.dataplex.retry import Delays
from bridge.delivery.service import DeliveryService
from bridge.delivery.timings import Timings
from bridge.settings import Settings
from bridge.store import operations
from bridge.store.counts import tallies
from bridge.store.operations import Action
from bridge.store.schema import EventState
from tests.support.limits import PATIENT, set_limits
from tests.support.site import create_whole_app
from tests.support.waiting import wait_for

# The waits of delivery, shortened. Their order of size is kept.
QUICK = Timings(
    poll=0.03,
    gather=0.005,
    no_room=0.05,
    leases=0.2,
    idle=0.1,
    entry_group=0.1,
    new_run_probe=0.03,
    retry=Delays(0.03, 0.15),
)


class _CompiledTemplates(BytecodeCache):
    """Shared by the apps of all tests, each of which would compile the console's templates again."""

    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get(bucket.key)

    def dump_bytecode(self, bucket):
        self._code[bucket.key] = bucket.code


_COMPILED_TEMPLATES = _CompiledTemplates()


@cache
def event_loop():
    """One for all tests: gRPC's asyncio layer is not made for loops that come and go."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="delivery", daemon=True).start()
    return loop


class InProcess:
    def __init__(self, database, emulator_address, clock=time.time, **settings):
        self.database = database
        set_limits(database, answer_seconds=PATIENT.answer_seconds, settle_seconds=0.02)
        self.clock = clock
        self._given = {"project": "shop", "location": "us", "emulator_host": emulator_address, "min_free_disk_mb": 0}
        self._app = self._delivery = None
        self.configure(**settings)

    def configure(self, **settings):
        """Starts again on the same database with these settings changed. Delivery is left stopped."""
        self.close()
        self._given |= settings
        self.settings = Settings(**self._given)
        self._app = create_whole_app(self.settings, self.database)
        self._app.extensions["bridge"] = replace(self._app.extensions["bridge"], clock=lambda: self.clock())
        self._app.jinja_env.bytecode_cache = _COMPILED_TEMPLATES
        self.client = self._app.test_client()
        return self

    def deliver(self, heavy=None, **timings):
        assert self.settings.emulator_host, "tests deliver only to an emulator"
        service = DeliveryService(self.settings, self.database, heavy=heavy, timings=QUICK._replace(**timings))
        self._delivery = service, asyncio.run_coroutine_threadsafe(service.run(), event_loop())
        return self

    def stop_delivery(self):
        if self._delivery:
            (service, running), self._delivery = self._delivery, None
            event_loop().call_soon_threadsafe(service.stop)
            running.result(60)

    def close(self):
        self.stop_delivery()
        if self._app:
            self._app.extensions["bridge"].inbox.close()
            self._app = None

    def send(self, *events, key=None):
        """In one commit, so that delivery sees all of them or none."""
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        response = self.client.post("/api/v1/lineage/batch", json=events, headers=headers)
        assert response.json.get("status") == "success", response.text

    def get(self, path, **query):
        response = self.client.get(f"/api/v1/{path}", query_string=query)
        assert response.status_code == 200, response.text
        return response.json

    def post(self, path, **body):
        response = self.client.post(f"/api/v1/{path}", json=body)
        assert response.status_code == 200, response.text
        return response.json

    def counts(self):
        """Only the states that have events."""
        return {state: number for state, number in self.get("status")["events"].items() if number}

    def destination(self, name="shop/us"):
        return next(place for place in self.get("status")["destinations"] if place["name"] == name)

    def events(self, **filters):
        return self.get("events", limit=1000, **filters)["events"]

    def detail(self, **filters):
        """Of the newest event that matches."""
        return self.get(f"events/{self.events(**filters)[0]['id']}")

    def drain(self):
        def is_idle():
            # Asked of the store, since the whole status is many queries and this is asked many times.
            with self.database.read() as connection:
                is_replaying = any(operation.action == Action.REPLAY for operation in operations.running(connection))
                return not is_replaying and not any(tallies.read(connection).values[EventState.PENDING].values())

        wait_for(is_idle, "the backlog to drain")
        return self.counts()

    def settle(self, *events):
        self.send(*events)
        return self.drain()
