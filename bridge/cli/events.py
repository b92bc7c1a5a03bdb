"""`dataplex-bridge events` and `replay`."""

import json
import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from bridge.cli.client import BridgeClient, Json, json_option, with_client
from bridge.cli.filters import filter_options
from bridge.cli.operations.actions import act, action_options
from bridge.cli.terminal import ago, escaped, link_ends, plain, print_json, print_table, say, when
from bridge.errors import BridgeError
from bridge.wording import counted

PREVIEWED = 5
_MAX_REASON = 120
REPLAYABLE = {"state": "delivered,skipped,failed"}


@click.group()
def events() -> None:
    """List, show, export and discard stored events."""


@events.command("list")
@filter_options
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="The most events to list.")
@click.option("--cursor", help="Go on from where an earlier list ended.")
@json_option
@with_client
def list_events(client: BridgeClient, wanted: Json, limit: int, cursor: str | None, as_json: bool) -> None:
    """List events, the newest first. Every filter that is given has to hold."""
    page = client.get_pages("/events", wanted, "events", limit, cursor)
    found, cursor = page["events"], page["next_cursor"]
    if as_json:
        print_json({"events": found, "next_cursor": cursor})
        return
    if found:
        _print_events(found)
    else:
        say("No event matches." if wanted else "No events are stored.", err=True)
    if cursor:
        say(f"There may be more. Raise --limit, or go on with --cursor {cursor}", err=True)


@events.command()
@click.option("--rejected", is_flag=True, help="Group what the bridge refused to take, and not what failed later.")
@json_option
@with_client
def failures(client: BridgeClient, rejected: bool, as_json: bool) -> None:
    """Group failed events by their cause."""
    state = "rejected" if rejected else "failed"
    answer = client.get("/failures", {"state": state})
    if as_json:
        print_json(answer)
        return
    for group in answer["failures"]:
        size = counted(group["events"], "event") + (f" of {counted(group['jobs'], 'job')}" if group["jobs"] else "")
        say(f"{group['cause']}: {size}, the last {ago(group['last_at'])}", bold=True)
        _print_errors(group)
        say(f"  See one:  dataplex-bridge events show {group['example_id']}")
        if not rejected:
            say(f"  Replay:   dataplex-bridge replay --state failed --cause {shlex.quote(group['cause'])}")
    refusing = [] if rejected else [one for one in client.get("/status").get("forward", ()) if one["failures"]]
    for backend in refusing:
        latest = backend["failures"][0]
        say(
            f"Refused by {backend['name']}: {counted(backend['failed'], 'event')}, the last {ago(latest['failed_at'])}",
            bold=True,
        )
        say(f"  {latest['error']} {latest['backend_answer'] or ''}".rstrip())
        say(f"  Replay:   dataplex-bridge forward replay {backend['name']}")
    if not (answer["failures"] or refusing):
        say(f"There are no {state} events.", err=True)


def _print_errors(group: Json) -> None:
    errors = group.get("errors", [])
    if len(errors) < 2:
        say(f"  {group['example']}")
        return
    for text in errors:
        say(f"  {counted(text['events'], 'event')}: {text['error']}")
    if others := max(0, group["events"] - sum(text["events"] for text in errors)):
        say(f"  {counted(others, 'event')} with other errors")


@events.command()
@click.argument("event_id", metavar="ID", type=click.IntRange(1, 2**53))
@click.option("--payload/--no-payload", default=True, help="Print the scrubbed payload too.")
@json_option
@with_client
def show(client: BridgeClient, event_id: int, payload: bool, as_json: bool) -> None:
    """Show one event, with its run's attempts, notes and writes."""
    event = client.get(f"/events/{event_id}")
    if not payload:
        del event["payload"]
    if as_json:
        print_json(event)
        return
    say(f"Event {event['id']} is {event['state']}", bold=True)
    for line in _facts(event):
        say(f"  {line}")
    for heading, lines in _sections(event).items():
        if lines:
            say()
            say(heading, bold=True)
            for line in lines:
                say(f"  {line}")


@events.command()
@filter_options
@click.option("--output", "-o", type=click.Path(dir_okay=False, allow_dash=True), default="-", help="A file to write.")
@click.option("--json", is_flag=True, expose_value=False, help="Changes nothing: an export is always JSON Lines.")
@with_client
def export(client: BridgeClient, wanted: Json, output: str) -> None:
    """Write the scrubbed payloads as JSON Lines, the oldest first. `send` and `translate` read them."""
    pieces = escaped(client.download("/events/export", wanted))
    if output != "-":
        say(f"Wrote {counted(save(pieces, Path(output)), 'event')} to {output}.", err=True)
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()


@events.command()
@filter_options
@action_options
@with_client
def discard(client: BridgeClient, wanted: Json, **how: Any) -> None:
    """Delete events from the bridge, for good. What is in Dataplex stays.

    Pending events go only if --state names them.
    """
    if not wanted:
        raise click.UsageError("Say which events, for example with --state failed or --id 12.")

    act(
        client,
        "/discard",
        wanted,
        lambda answer: _print_preview(client, answer, "discarded"),
        "Discard them? They cannot be replayed afterwards.",
        **how,
    )


def _print_preview(client: BridgeClient, answer: Json, participle: str) -> None:
    if not (matched := answer["matched"]):
        say(f"No event matches, so none is {participle}.")
        return
    say(f"{counted(matched, 'event')} would be {participle}" + (". The newest:" if matched > PREVIEWED else ":"))
    if ids := answer.get("newest"):
        _print_events(client.get("/events", {"id": ",".join(map(str, ids[:PREVIEWED]))})["events"])
    if expired := answer.get("expired_runs"):
        say(f"That counts {counted(expired, 'run')} whose events have expired, each as one.")
    if rest := answer.get("rest_of_runs"):
        say(
            f"A run is replayed whole, so {counted(rest, 'more failed or skipped event')} of those runs would go along."
        )


def _print_events(found: list[Json]) -> None:
    print_table(
        ("ID", "State", "Received", "Producer", "Type", "Job", "Reason"),
        (
            (str(e["id"]), e["state"], when(e["received_at"]), e["producer"], e["event_type"], e["job"], _reason(e))
            for e in found
        ),
    )


def _reason(event: Json) -> str | None:
    reason: str | None = event["error"] or event["skip_reason"]
    return f"{reason[:_MAX_REASON]}..." if reason and len(reason) > _MAX_REASON else reason


def _facts(event: Json) -> Iterator[str]:
    facts = {
        "Error": event["error"],
        "Skipped as": event["skip_reason"],
        "Job": event["job"],
        "Namespace": event["namespace"],
        "Run": event["run_id"],
        "Type": event["event_type"],
        "Event time": event["event_time"],
        "Received": f"{when(event['received_at'])}, {counted(event['size'], 'byte')}",
        "Producer": event["producer"],
        "Sender": event["sender"],
        "Destination": event["destination"],
        "Run is due": event["next_attempt_at"] and when(event["next_attempt_at"]),
    }
    return (f"{name:<13}{value}" for name, value in facts.items() if value)


def _sections(event: Json) -> dict[str, list[str]]:
    return {
        "Attempts": [
            f"{when(a['at'])}  {a['result']}, {counted(a['calls'], 'call')}" + (f": {a['error']}" if a["error"] else "")
            for a in event["attempts"]
        ],
        "Notes": event["notes"],
        "Writes": [line for write in event["writes"] for line in _write(write)],
        "Payload": json.dumps(event["payload"], indent=2).splitlines() if event.get("payload") else [],
    }


def _write(write: Json) -> Iterator[str]:
    what = " ".join(filter(None, [write["kind"].replace("_", " "), write["run_state"]]))
    which = write["name"] or (f"request {write['request_id']}" if write["request_id"] else "not sent, on purpose")
    yield f"{what}, {write['progress']}: {which}"
    if write["error"]:
        yield f"  {write['error']}"
    for link in write["links"]:
        yield f"  {' -> '.join(link_ends(link))}"


def save(pieces: Iterable[bytes], path: Path) -> int:
    """An export that breaks off leaves no file that looks whole, and an older file as it was."""
    is_special = path.exists() and not path.is_file()
    path = path if is_special else path.resolve()
    partial, lines = path if is_special else path.with_name(f".{path.name}.partial"), 0
    try:
        with partial.open("wb") as file:
            for piece in pieces:
                file.write(piece)
                lines += piece.count(b"\n")
        if not is_special:
            partial.replace(path)
    except OSError as error:
        raise BridgeError(
            f"cannot write {plain(path)}: {error.strerror}.", "Choose another place.", field="--output"
        ) from None
    finally:
        if not is_special and partial.exists():
            partial.unlink()
    return lines


@click.command()
@filter_options
@click.option("--all", "everything", is_flag=True, help="Every delivered, skipped and failed event.")
@action_options
@with_client
def replay(client: BridgeClient, wanted: Json, everything: bool, **how: Any) -> None:
    """Translate events again under today's rules, and send what Dataplex lacks.

    No link is written twice, and none is removed. Live events go first. Exits with 1 if events fail again.
    """
    if everything == bool(wanted):
        raise click.UsageError("Say which events: either with filters, such as --state failed, or with --all.")
    wanted = wanted or REPLAYABLE
    act(client, "/replay", wanted, lambda answer: _print_preview(client, answer, "replayed"), "Replay them?", **how)
