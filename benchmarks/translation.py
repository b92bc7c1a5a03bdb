"""Shows that translation is linear in a run's size.

    .venv/bin/python -m benchmarks.translation

Each figure is the median CPU time of what delivery does for a run: fold its events, store and load the folded
state, and translate it. The small run is averaged over ten repeats, so that it too pays its share of the garbage
collector's rare full passes.
"""

import time
from collections.abc import Callable
from statistics import median

import orjson

from bridge.events.envelope import accept
from bridge.events.event import Event, Payload
from bridge.events.scrub.scrubber import ScrubPolicy
from bridge.translate.fold import FoldedRun
from bridge.translate.lineage import Lineage
from bridge.translate.rules import Rules
from bridge.translate.translation import translate

SMALL, LARGE = 1_000, 10_000
ROUNDS = 5
WAREHOUSE = "postgres://db.example.com:5432"


def wide_join(size: int) -> tuple[list[Payload], list[Payload]]:
    """One output, with five columns from each input. Column lineage uses short names, which must be matched."""
    fields = {
        f"t{table}_c{column}": {"inputFields": [{"namespace": WAREHOUSE, "name": f"t{table}", "field": f"c{column}"}]}
        for table in range(size)
        for column in range(5)
    }
    output = {"namespace": WAREHOUSE, "name": "shop.mart.wide", "facets": {"columnLineage": {"fields": fields}}}
    return [{"namespace": WAREHOUSE, "name": f"shop.raw.t{table}"} for table in range(size)], [output]


def cross_product(size: int) -> tuple[list[Payload], list[Payload]]:
    """As many outputs as inputs and no column lineage, so the cap on links bites."""
    inputs, outputs = (
        [{"namespace": "gs://lake", "name": f"{side}/t{table}/day=1"} for table in range(size)]
        for side in ("in", "out")
    )
    return inputs, outputs


def events(inputs: list[Payload], outputs: list[Payload]) -> list[Event]:
    run = {"run": {"runId": "1"}, "job": {"namespace": "bench", "name": "job"}, "inputs": inputs, "outputs": outputs}
    return [
        accept({"eventType": kind, "eventTime": f"2026-01-01T00:0{minute}:00Z", **run}, ScrubPolicy())
        for minute, kind in enumerate(("START", "COMPLETE"))
    ]


def deliver(run: list[Event]) -> Lineage:
    folded = FoldedRun()
    for event in run:
        folded.add(event, None)
    return translate(FoldedRun.from_json(orjson.loads(orjson.dumps(folded.to_json()))), Rules())


def seconds_for(run: list[Event], repeats: int) -> float:
    started = time.process_time()
    for _ in range(repeats):
        deliver(run)
    return (time.process_time() - started) / repeats


def report(shape: Callable[[int], tuple[list[Payload], list[Payload]]]) -> None:
    runs = {size: events(*shape(size)) for size in (SMALL, LARGE)}
    rounds = [{size: seconds_for(run, LARGE // size) for size, run in runs.items()} for _ in range(ROUNDS)]
    seconds = {size: median(times[size] for times in rounds) for size in runs}
    for size, run in runs.items():
        lineage = deliver(run)
        print(
            f"{shape.__name__}: {size:>6,} inputs, {len(lineage.table_links):>6,} table links,"
            f" {len(lineage.column_links):>6,} column links: {seconds[size]:.3f} s"
        )
    print(f"{shape.__name__}: ten times the size takes {seconds[LARGE] / seconds[SMALL]:.1f} times as long")


if __name__ == "__main__":
    # As in the process that delivers.
    report(wide_join)
    report(cross_product)
