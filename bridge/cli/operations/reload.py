"""`dataplex-bridge config reload` and `mend`."""

import time
from typing import Any

import click

from bridge.cli.client import BridgeClient, Json, Refused, json_option, with_client
from bridge.cli.operations import actions
from bridge.cli.operations.actions import act, confirm, follow, outcome, require_success
from bridge.cli.operations.replay import REPLAYABLE
from bridge.cli.operations.retract import LINKS_SHOWN, print_links, print_retraction
from bridge.cli.terminal import plain, print_json, print_table, say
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
    if as_json:
        print_json(answer)
    else:
        _print_reload(answer)
    if wait and not dry_run:
        _await_in_force(client, answer["digest"], quiet=as_json)


@click.command()
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask before each step.")
@with_client
def mend(client: BridgeClient, dry_run: bool, yes: bool) -> None:
    """Bring the lineage into line with the settings file: preview, reload, replay, retract.

    Edit the rules or routes in the bridge's file first. It is safe to stop at any step, and to run it again.
    """
    say("1. Preview", bold=True)
    shown = _preview(client, dry_run)
    if dry_run:
        return
    confirm("Reload, and replay every stored event?" if shown else "Replay every stored event?", yes)
    if shown:
        say("2. Reload", bold=True)
        _await_in_force(client, client.post("/config/reload", {"preview": shown["preview"]})["digest"], quiet=False)
    say("3. Replay", bold=True)
    replay = follow(client, client.post("/replay", REPLAYABLE)["operation"])
    say(outcome(replay))
    if replay["state"] != "done":
        raise BridgeError(plain(replay["error"] or "Nothing was retracted."), "Run `mend` again to go on.")
    say("4. Retract", bold=True)
    how: dict[str, Any] = {"dry_run": False, "yes": yes, "wait": True, "as_json": False}
    act(client, "/retract", {"stale": True}, print_retraction, "Withdraw them?", unit="link", **how)
    require_success(replay)


def _preview(client: BridgeClient, dry_run: bool) -> Json | None:
    """None for a bridge that has no file. Its rules have come with a restart, and the other steps still apply."""
    try:
        shown = client.post("/config/reload", {"dry_run": True})
    except Refused as refusal:
        if refusal.field != "BRIDGE_CONFIG" or refusal.status != 409 or dry_run:
            raise
        say("The bridge has no settings file, so there is nothing to reload. The rules in force apply.")
        return None
    _print_reload(shown)
    return shown


def _print_reload(answer: Json) -> None:
    what = f"changes {', '.join(answer['changed'])}" if answer["changed"] else "has the rules and routes in force"
    say(f"The file {what} (digest {answer['digest']}).")
    if answer["needs_restart"]:
        say(f"These change only with a restart: {', '.join(answer['needs_restart'])}.", colour="yellow")
    for warning in answer["warnings"]:
        say(warning, colour="yellow")
    if answer["links"]:
        _print_changes(answer["links"])


def _print_changes(changes: Json) -> None:
    for name in ("added", "withdrawn"):
        say(f"{counted(changes[name]['distinct'], 'link')} would be {name}.")
        print_links(changes[name])
    if changes["moves"]:
        say(f"{counted(changes['moved_runs'], 'run')} would move to another destination.")
        fields = ("job", "from_destination", "to_destination", "runs")
        print_table(
            ("Job", "From", "To", "Runs"), ([move[f] for f in fields] for move in changes["moves"][:LINKS_SHOWN])
        )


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
        time.sleep(actions.POLL_SECONDS)
    if not quiet:
        say(f"In force on {counted(len(config['replicas']), 'replica')}.")


def _config_status(client: BridgeClient) -> Json:
    config: Json | None = client.get("/status").get("config")
    if config is None:
        cause = "The database is away, so it is not known whether the new settings are in force."
        raise BridgeError(cause, "See `dataplex-bridge status`.")
    return config
