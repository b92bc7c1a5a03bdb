"""Calls for a day of live hourly runs, as a share of each one's quota, and the runs a day that one quota carries."""

from typing import NamedTuple

from benchmarks import stock
from benchmarks.report import expect, table
from benchmarks.rig import Rig
from benchmarks.simulation import live_through
from benchmarks.workload import DESTINATION, MIX, PRODUCERS, SETTINGS, arrival, pipeline_run, time_of
from bridge.emulator import Emulator, Quotas
from bridge.store.queue.arrivals import Arrival

MINUTES_A_DAY = 1440
# Longer than a run waits for its neighbours, so that no two events share a write.
APART_SECONDS = 5


class Day(NamedTuple):
    events: int
    # Those that the bridge writes. dbt's statements and tests are not among them.
    runs: int
    gcplineage_calls: int
    short_calls: int
    long_calls: int


def measure(rig: Rig) -> None:
    hours = rig.size(24, 2)
    days = {producer: _day(rig, producer, hours) for producer in PRODUCERS}
    days[MIX] = Day(*map(sum, zip(*days.values(), strict=True)))
    writes, messages = (Quotas().limit(quota, DESTINATION.location) for quota in ("writes", "messages"))

    def times_less(day: Day, calls: int) -> float:
        return (day.gcplineage_calls / messages) / (calls / writes)

    table(
        f"{hours} hourly runs. gcplineage's quota is {messages:,} calls a minute and the bridge's {writes:,}. "
        "Short runs are as captured: many end within the 2 s that a run waits for its next event. "
        f"Long ones have {APART_SECONDS} s between events.",
        ("Events", "In all", "gcplineage's calls", "Calls, short runs", "Times less", "Calls, long runs", "Times less"),
        [
            (
                name,
                d.events,
                d.gcplineage_calls,
                d.short_calls,
                times_less(d, d.short_calls),
                d.long_calls,
                times_less(d, d.long_calls),
            )
            for name, d in days.items()
        ],
    )
    pace = SETTINGS.pace_per_minute(DESTINATION)
    table(
        f"Sizing: long runs a day that one quota carries in `us`, spread evenly, at the default pace of "
        f"{pace:,} calls a minute. A single region has twice the quota. A run is one task or model.",
        ("Events", "Calls a run", "Runs a day, the bridge", "Runs a day, gcplineage at its whole quota"),
        [
            (
                name,
                day.long_calls / day.runs,
                round(pace * MINUTES_A_DAY * day.runs / day.long_calls, -4),
                round(messages * MINUTES_A_DAY * day.runs / day.gcplineage_calls, -4),
            )
            for name, day in days.items()
        ],
    )


def _day(rig: Rig, producer: str, hours: int) -> Day:
    short: list[Arrival] = []
    long: list[Arrival] = []
    for hour in range(hours):
        events = sorted(pipeline_run(producer, hour), key=time_of)
        short += [arrival(event, time_of(event).timestamp()) for event in events]
        long += [arrival(event, time_of(events[0]).timestamp() + n * APART_SECONDS) for n, event in enumerate(events)]
    with Emulator(quotas=None) as emulator:
        # It keeps no state, so every hour costs it the same.
        transport = stock.gcplineage(emulator.address)
        expect(all(stock.gets_through(transport, event) for event in events), "gcplineage was refused")
        gcplineage_calls = emulator.calls.total() * hours
    (runs, short_calls), (_, long_calls) = _runs_and_calls(rig, short), _runs_and_calls(rig, long)
    return Day(len(short), runs, gcplineage_calls, short_calls, long_calls)


def _runs_and_calls(rig: Rig, arrivals: list[Arrival]) -> tuple[int, int]:
    with Emulator(quotas=None) as emulator, rig.empty_database("sqlite") as url:
        live_through(url, emulator.address, arrivals)
        return emulator.counts()["runs"], emulator.calls.total()
