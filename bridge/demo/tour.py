"""The demo's story: events go in, the API goes away and comes back, and the lineage is all there."""

import sys
from typing import Any

import click

from bridge.demo import producer, readback
from bridge.demo.sandbox import LOCATION, PROJECT, Sandbox
from bridge.demo.tree import ASCII, BOXES, tree
from bridge.emulator import Emulator
from bridge.errors import BridgeError


def heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def detail(text: str = "") -> None:
    click.echo(f"   {text}".rstrip())


def tour(sandbox: Sandbox, emulator: Emulator) -> None:
    captures = producer.captures()
    first, *others = captures
    heading("1. Starting the bridge, with an emulator of Google's Data Lineage API behind it")
    sandbox.start()
    detail(f"The bridge is at {sandbox.url}, and the emulator at {emulator.address}. Nothing leaves this machine.")

    heading(f"2. Sending the events of a real {first} run, with openlineage-python's client")
    producer.emit(sandbox, captures[first])
    detail(f"{len(captures[first])} events acknowledged, {sandbox.drain()['delivered']} delivered.")

    heading(f"3. Taking the API away, and sending the events of {' and '.join(others)}")
    emulator.stop()
    meanwhile = [event for name in others for event in captures[name]]
    producer.emit(sandbox, meanwhile)
    place = sandbox.wait_for(lambda: _in_trouble(sandbox), "the bridge to notice the outage")
    detail(f"{len(meanwhile)} events acknowledged all the same. {place['events']['pending']} wait on disk.")
    detail(f"The status is {place['state']}.")

    heading("4. Bringing the API back")
    emulator.start()
    counts = sandbox.drain()
    detail("The bridge has caught up by itself.")
    detail("In all, {delivered} events are delivered, {skipped} skipped on purpose, {failed} failed.".format(**counts))

    heading("5. The lineage, read back from the API with Google's client")
    drawn = readback.read_links(emulator.client(), PROJECT, LOCATION)
    _print_tree(drawn)
    expected = readback.expected_links(event for events in captures.values() for event in events)
    if fault := readback.shortfall(drawn, expected) or (counts["failed"] and f"{counts['failed']} events failed"):
        raise BridgeError(f"The demo has failed: {fault}. That is a fault of the bridge: please report it.")
    columns = sum(bool(link.ends.target_field) for link in drawn)
    heading(f"{len(drawn) - columns} table links and {columns} column links arrived: none is lost, and none doubled.")
    click.echo("This used the emulator, not Google. For a real project, see docs/quickstart.md.")


def _in_trouble(sandbox: Sandbox) -> dict[str, Any] | None:
    place: dict[str, Any] = sandbox.status()["destinations"][0]
    return place if place["state"] != "healthy" and place["last_error"] else None


def _print_tree(drawn: list[readback.Drawn]) -> None:
    strokes = BOXES if (sys.stdout.encoding or "").lower().startswith("utf") else ASCII
    for stem, dataset, remark in tree(drawn, strokes):
        detail(stem + dataset + (click.style(f"  {remark}", dim=True) if remark else ""))
