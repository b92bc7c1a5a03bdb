"""`dataplex-bridge operations`."""

import json

import click

from bridge.cli.client import ITEMS_PER_PAGE, BridgeClient, Json, json_option, with_client
from bridge.cli.operations.actions import follow, print_outcome, require_success
from bridge.cli.operations.retract import print_remains
from bridge.cli.terminal import print_json, print_table, say, when
from bridge.errors import BridgeError
from bridge.wording import effect_in_words

operation_argument = click.argument("number", metavar="ID", type=click.IntRange(1, 2**53))


@click.group()
def operations() -> None:
    """See what operators did, and follow or cancel what is running."""


@operations.command("list")
@click.option(
    "--limit", type=click.IntRange(1, ITEMS_PER_PAGE), default=20, show_default=True, help="The most to list."
)
@click.option("--cursor", help="Go on from where an earlier list ended.")
@json_option
@with_client
def list_operations(client: BridgeClient, limit: int, cursor: str | None, as_json: bool) -> None:
    """List operations, the newest first."""
    page = client.get("/operations", {"limit": limit, "cursor": cursor})
    if as_json:
        print_json(page)
    elif not page["operations"]:
        say("No operation has been recorded.", err=True)
    else:
        headings = ("ID", "Action", "State", "Started", "By", "Matched", "Completed", "Applies to")
        print_table(headings, map(_row, page["operations"]))
        if page["next_cursor"]:
            say(f"There are more. Raise --limit, or go on with --cursor {page['next_cursor']}", err=True)


def _row(operation: Json) -> tuple[object, ...]:
    action, state, actor, matched, completed = map(operation.get, ("action", "state", "actor", "matched", "completed"))
    started, subject = when(operation["created_at"]), _pairs(operation["subject"])
    if failed := (operation.get("effect") or {}).get("failed"):
        state = f"{state}, {failed:,} failed"
    return str(operation["id"]), action, state, started, actor, matched, completed, subject


def _pairs(values: Json) -> str:
    return " ".join(f"{name}={_value(value)}" for name, value in values.items() if value != [])


def _value(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_value, value))
    return value if isinstance(value, str) else json.dumps(value)


@operations.command()
@operation_argument
@click.option("--wait", is_flag=True, help="Follow it to its end, and exit with 1 unless it ends well.")
@json_option
@with_client
def show(client: BridgeClient, number: int, wait: bool, as_json: bool) -> None:
    """Show one operation and its progress."""
    operation = client.get(f"/operations/{number}")
    if wait:
        operation = follow(client, operation)
    if as_json:
        print_json(operation)
    else:
        _print_operation(operation)
    if wait:
        require_success(operation)


def _print_operation(operation: Json) -> None:
    say(f"Operation {operation['id']}: {operation['action']}, {operation['state']}", bold=True)
    is_erasure = operation["action"] == "erase"
    failures = (operation.get("result") or {}).get("failures")
    facts = {
        "Applies to": _pairs(operation["subject"]),
        "Progress": f"{operation['completed']:,} of {operation['matched']:,}",
        "Effect": effect_in_words(operation["action"], operation.get("effect") or {}),
        "Started": f"{when(operation['created_at'])} by {operation['actor']}",
        "Ended": operation["finished_at"] and when(operation["finished_at"]),
        "Error": operation.get("error"),
        "Note": operation.get("note"),
        "Result": "" if is_erasure or failures else _pairs(operation.get("result") or {}),
    }
    for name, value in facts.items():
        if value:
            say(f"  {name:<12}{value}")
    if failures:
        columns = ("job", "run_id", "destination", "error")
        print_table(("Job", "Run", "Destination", "Error"), ([run[name] for name in columns] for run in failures))
    if is_erasure:
        print_remains(operation)


@operations.command()
@operation_argument
@json_option
@with_client
def cancel(client: BridgeClient, number: int, as_json: bool) -> None:
    """Stop a running operation. Events that a replay has queued already are still delivered."""
    operation = client.post(f"/operations/{number}/cancel")
    if as_json:
        print_json(operation)
    if operation["state"] != "cancelled":
        raise BridgeError(f"Operation {number} has ended already, so there is nothing to cancel.")
    if not as_json:
        print_outcome(operation, "event" if operation["action"] in ("replay", "discard") else "item")
