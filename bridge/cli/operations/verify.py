"""`dataplex-bridge verify`."""

import click

from bridge.cli.client import BridgeClient, Json, json_option, with_client
from bridge.cli.filters import given
from bridge.cli.operations.actions import follow, outcome, require_success
from bridge.cli.terminal import print_json, print_table, say
from bridge.errors import BridgeError
from bridge.wording import counted


@click.command()
@click.option("--since", multiple=True, metavar="TIME", help="Runs with events since this time or age (24h).")
@click.option("--destination", multiple=True, metavar="PROJECT/LOCATION", help="Only this destination.")
@click.option("--repair", is_flag=True, help="Write again what is missing.")
@click.option("--wait/--no-wait", default=True, help="Follow the operation to its end, or only start it.")
@json_option
@with_client
def verify(client: BridgeClient, repair: bool, wait: bool, as_json: bool, **filters: tuple[str, ...]) -> None:
    """Read back from Dataplex what the bridge has delivered, and report what is missing.

    Exits with 1 if anything is missing and was not written again.
    """
    answer = client.post("/verify", given(filters) | {"repair": repair})
    if wait:
        answer["operation"] = follow(client, answer["operation"])
    operation = answer["operation"]
    if as_json:
        print_json(answer)
    elif operation["state"] == "done":
        _print_result(operation["result"])
    else:
        say(outcome(operation, "run"))
    require_success(operation)
    if operation["state"] == "done" and operation["result"]["examples"] and not repair:
        raise BridgeError("Dataplex lacks some of what was delivered.", "To write it again, add --repair.")


def _print_result(result: Json) -> None:
    say(f"Read back {counted(result['runs_checked'], 'run')} with {counted(result['links_checked'], 'link')}.")
    if not result["examples"]:
        say("Nothing is missing.", colour="green")
        return
    columns = ("job", "run_id", "destination", "problem", "links_missing")
    rows = ([example[column] for column in columns] for example in result["examples"])
    print_table(("Job", "Run", "Destination", "Problem", "Links missing"), rows)
    say(
        f"Missing: {counted(result['runs_missing'], 'run')} and {counted(result['links_missing'], 'link')}. "
        f"In the wrong state: {counted(result['runs_in_wrong_state'], 'run')}."
    )
    if result["runs_repaired"]:
        say(f"Sent {counted(result['runs_repaired'], 'run')} again. One that Google refuses shows as a failed event.")
