"""What an event costs, and the bridge's memory, as the backlog grows tenfold."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from statistics import median

import psycopg

from benchmarks.load import post
from benchmarks.report import expect, table
from benchmarks.rig import TITLES, Rig, cpu_seconds, fill, megabytes
from benchmarks.workload import DESTINATION, arrival, pipeline_run
from bridge.emulator import Emulator
from bridge.store.migrate import open_database
from bridge.store.queue.arrivals import Arrival, run_key
from tests.support.waiting import wait_for

FIGURES = ("CPU ms to deliver an event", "CPU ms to receive an event", "Memory, MB")
EVENTS_A_COMMIT = 1000


def measure(rig: Rig) -> None:
    small = rig.size(100_000, 5000)
    with ExitStack() as stack:
        urls = {kind: stack.enter_context(rig.empty_database(kind)) for kind in rig.databases}
        before, after = _grow_and_measure(rig, urls, 0, small), _grow_and_measure(rig, urls, small, 10 * small)
    rows = [
        (TITLES[kind], name, first, second, second / first)
        for kind in urls
        for name, first, second in zip(FIGURES, before[kind], after[kind], strict=True)
    ]
    table(
        "The CPU time is the bridge's and, on PostgreSQL, the server's. The memory is that of the bridge's processes.",
        ("Database", "Figure", f"{small:,} pending", f"{10 * small:,} pending", "Ratio"),
        rows,
    )


def _grow_and_measure(rig: Rig, urls: dict[str, str], first: int, end: int) -> dict[str, tuple[float, ...]]:
    for url in urls.values():
        # Alembic cannot migrate in two threads at once.
        open_database(url).close()
    # Filling takes most of the time, so the databases do it side by side.
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda url: _grow(url, first, end), urls.values()))
    return {kind: _costs(rig, kind, url) for kind, url in urls.items()}


def _grow(url: str, first: int, end: int) -> None:
    fill(url, _pending(first, end))
    if url.startswith("postgresql"):
        # Or the server would catch up with hours' worth of events in the middle of the measurement.
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")


def _pending(first: int, end: int) -> Iterator[list[Arrival]]:
    """Real dbt runs under new ids. They are scrubbed and packed once, since only the store's size is of interest."""
    models = [row for event in pipeline_run("dbt", 0) if (row := arrival(event, 0))["state"] == "pending"]
    for start in range(first, end, EVENTS_A_COMMIT):
        batch, now = [], time.time() - 60
        for number in range(start, start + EVENTS_A_COMMIT):
            copy, place = divmod(number, len(models))
            row = models[place]
            run_id = f"{copy:08x}{row['run_id'][8:]}"
            key = run_key(str(DESTINATION), row["job_namespace"], row["job_name"], run_id)
            batch.append(
                row
                | {"digest": os.urandom(16), "run_key": key, "run_id": run_id, "received_at": now, "changed_at": now}
            )
        yield batch


def _costs(rig: Rig, kind: str, url: str) -> tuple[float, float, float]:
    seconds, steer = rig.size(5, 2), f"/api/v1/destinations/{DESTINATION}"
    with Emulator(quotas=None) as emulator, rig.serving(url, emulator.address, writes_per_minute=24_000) as bridge:
        roots = [bridge.process.pid, *([rig.postgres.pid] if kind == "postgresql" else [])]

        def cost_of_delivering() -> float:
            cpu, delivered = cpu_seconds(*roots), bridge.status()["events"]["delivered"]
            time.sleep(seconds)
            cpu, delivered = cpu_seconds(*roots) - cpu, bridge.status()["events"]["delivered"] - delivered
            expect(delivered, "nothing was delivered")
            return float(cpu / delivered)

        bridge.call("POST", f"{steer}/resume")
        wait_for(lambda: emulator.calls.total() > 200, "delivery to warm up")
        # One window can meet a checkpoint, or a slow moment of the machine.
        to_deliver = median(cost_of_delivering() for _ in range(rig.size(5, 1)))

        bridge.call("POST", f"{steer}/pause")
        post(bridge.url, 2)
        cpu_before, received = cpu_seconds(*roots), post(bridge.url, seconds).events
        to_receive = (cpu_seconds(*roots) - cpu_before) / received
        return to_deliver * 1000, to_receive * 1000, megabytes(bridge.process.pid)
