"""`dataplex-bridge config reload` and `mend`."""

import time
from typing import Any

import click

from bridge.cli.client import BridgeClient, Json, json_option, with_client
from bridge.cli.operations.actions import act, action_options, print_warnings, whole_preview
from bridge.cli.operations.retract import LINKS_SHOWN, print_links, print_unlinked
from bridge.cli.terminal import plain, print_json, print_table, say, timings
from bridge.errors import BridgeError
from bridge.wording import counted

# A delivery process first lets the runs in flight finish, and one that has died is listed for 15 s.
IN_FORCE_SECONDS = 60


@click.command()
@click.option("--dry-run", is_flag=True, help="Only show the links that the file's rules would add and withdraw.")
@click.option("--wait/--no-wait", default=True, help="Wait until every replica has the new settings.")
@json_option
@with_client
def reload(client: BridgeClient, dry_run: bool, wait: bool, as_json: bool) -> None:
    """Have the running bridge read its file again, and every replica follow its rules and routes.

    They apply to new events. To apply them to what was drawn already, use `mend`.
    """
    answer = client.post("/config/reload", {"dry_run": dry_run})
    if answer.get("mend_preview") and not answer["links"]["complete"]:
        begun = {"complete": False, "progress": 0, "preview": answer["mend_preview"]}
        whole = whole_preview(client, "/mend", {}, begun)
        answer |= {"links": whole["links"], "warnings": whole["warnings"]}
    if as_json:
        print_json(answer)
    else:
        _print_changes(answer)
        print_warnings(answer)
    if wait and not dry_run:
        _await_in_force(client, answer["digest"], quiet=as_json)


@click.command()
@action_options
@with_client
def mend(client: BridgeClient, **how: Any) -> None:
    """Bring the lineage into line with the settings file, after one preview.

    Edit the rules or routes in the bridge's file first. The bridge puts them in force, draws the links that they give,
    and then withdraws those that they do not. It is safe to run again.
    """
    act(client, "/mend", {}, _print_changes, "Mend them?", unit="link", **how)


def _print_changes(answer: Json) -> None:
    what = f"The file changes {', '.join(answer['changed'])}" if answer["changed"] else "No rule or route changes"
    say(f"{what} (digest {answer['digest']}).")
    if answer["needs_restart"]:
        say(f"These change only with a restart: {', '.join(answer['needs_restart'])}.", colour="yellow")
    if not (changes := answer["links"]):
        return
    for name in ("added", "withdrawn"):
        say(f"{counted(changes[name]['distinct'], 'link')} would be {name}.")
        print_links(changes[name])
    if changes["moves"]:
        say(f"{counted(changes['moved_runs'], 'run')} would move to another destination.")
        fields = ("job", "from_destination", "to_destination", "runs")
        print_table(
            ("Job", "From", "To", "Runs"), ([move[f] for f in fields] for move in changes["moves"][:LINKS_SHOWN])
        )
    print_unlinked(changes)


def _await_in_force(client: BridgeClient, digest: str, *, quiet: bool) -> None:
    deadline = time.monotonic() + IN_FORCE_SECONDS
    while (config := _config_status(client))["in_force"] != digest:
        behind = [replica for replica in config["replicas"] if replica["digest"] != digest]
        if config["last_reload"]["digest"] != digest:
            raise BridgeError(f"{plain(config['last_reload']['actor'])} has reloaded other settings meanwhile.")
        if time.monotonic() > deadline:
            names = ", ".join(plain(replica["name"]) for replica in behind)
            remedy = next((plain(replica["error"]) for replica in behind if replica["error"]), "Read their logs.")
            raise BridgeError(f"The new settings are not in force on {names}.", remedy)
        time.sleep(timings().poll)
    if not quiet:
        say(f"In force on {counted(len(config['replicas']), 'replica')}.")


def _config_status(client: BridgeClient) -> Json:
    config: Json | None = client.get("/status").get("config")
    if config is None:
        cause = "The database is away, so it is not known whether the new settings are in force."
        raise BridgeError(cause, "See `dataplex-bridge status`.")
    return config
