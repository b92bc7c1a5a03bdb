"""What commands that change things share: preview, ask, start, and follow the operation to its end."""

import sys
import time
from collections.abc import Callable
from typing import Any

import click

from bridge.cli.client import BridgeClient, Json, Refused, Unreachable, json_option
from bridge.cli.terminal import plain, print_json, progress_bar, say, timings, warn
from bridge.errors import BridgeError
from bridge.wording import LEFT_ALONE, counted, effect_in_words

# An operation outlives a restart of the bridge, so following it should too.
RETRY_SECONDS = 60
DRY_RUN_OR_PREVIEW = "A dry run makes a new preview. Give either --dry-run or --preview."
HOW_TO_CONFIRM = "To do just this, run it with --preview {} in place of --dry-run."


def action_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `dry_run`, `preview_id`, `yes`, `wait` and `as_json`, which `act` takes."""
    for option in (
        json_option,
        click.option("--wait/--no-wait", default=True, help="Follow the operation to its end, or only start it."),
        click.option("--yes", "-y", is_flag=True, help="Do not ask first."),
        click.option("--preview", "preview_id", metavar="ID", help="Do just what an earlier --dry-run showed."),
        click.option("--dry-run", is_flag=True, help="Only show what would be done."),
    ):
        command = option(command)
    return command


def act(
    client: BridgeClient,
    path: str,
    body: Json,
    show: Callable[[Json], None],
    question: str,
    *,
    dry_run: bool,
    yes: bool,
    wait: bool,
    as_json: bool,
    unit: str = "event",
    preview_id: str | None = None,
    acts_on_nothing: bool = False,
) -> Json:
    """Runs a route that takes `dry_run` and answers with `matched` and `operation`. Returns its last answer.

    What is confirmed is the preview that was shown, whatever has arrived or failed since.
    `show` prints the dry run's answer for a person. Unless the operation ends well, the command exits with 1.
    With `acts_on_nothing`, the operation is offered even if the preview matched nothing.
    """
    if preview_id is None:
        answer = _show_and_start(
            client, path, body, show, question, unit, dry_run=dry_run, yes=yes, as_json=as_json, always=acts_on_nothing
        )
    elif dry_run:
        raise click.UsageError(DRY_RUN_OR_PREVIEW)
    else:
        answer = client.post(path, body | {"preview": preview_id})
    operation = answer.get("operation")
    if operation and wait:
        operation = answer["operation"] = follow(client, operation)
    if as_json:
        print_json(answer)
    elif operation:
        print_outcome(operation, unit)
    if operation:
        require_success(operation)
    return answer


def _show_and_start(
    client: BridgeClient,
    path: str,
    body: Json,
    show: Callable[[Json], None],
    question: str,
    unit: str,
    *,
    dry_run: bool,
    yes: bool,
    as_json: bool,
    always: bool,
) -> Json:
    answer = whole_preview(client, path, body, client.post(path, body | {"dry_run": True}))
    if not as_json:
        show(answer)
        print_warnings(answer)
    has_matches = always or _changes_anything(answer)
    if has_matches and not dry_run:
        confirm(f"{counted(answer['matched'], unit)}. {question}" if as_json else question, yes)
        started = client.post(path, body | {"preview": answer["preview"]})
        answer |= {"dry_run": False, "operation": started["operation"]}
    elif has_matches and answer.get("preview") and not as_json:
        say(HOW_TO_CONFIRM.format(answer["preview"]), err=True)
    return answer


def whole_preview(client: BridgeClient, path: str, body: Json, answer: Json) -> Json:
    """Asks again, with a progress bar, until the bridge has built a preview that was too large for one request."""
    if answer["complete"]:
        return answer
    with progress_bar() as bar:
        task, moved_at = bar.add_task("Preview", detail="", total=None), time.monotonic()
        while not answer["complete"]:
            read = answer["progress"]
            bar.update(task, detail=f"{read:,} read")
            time.sleep(timings().poll)
            answer = client.post(path, body | {"dry_run": True, "preview": answer["preview"]})
            if answer["progress"] != read:
                moved_at = time.monotonic()
            elif time.monotonic() - moved_at > timings().stalled:
                say("Waiting. A large preview is built by delivery: see `dataplex-bridge status`.", err=True)
                moved_at = float("inf")
    return answer


def _changes_anything(answer: Json) -> bool:
    """Besides what matched, a dataset with no link may go, a moved run be cleared, or the settings change."""
    found = answer["links"] if isinstance(answer.get("links"), dict) else answer
    return any((answer["matched"], found.get("unlinked"), found.get("cleared_runs"), answer.get("changed")))


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    try:
        agreed = click.confirm(plain(question), err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo(err=True)
        raise BridgeError("Nothing was changed: there is nobody to ask.", "In a script, add --yes.") from None
    if not agreed:
        raise BridgeError("Nothing was changed.")


def follow(client: BridgeClient, operation: Json) -> Json:
    """Shows a progress bar until the operation has ended or needs a person, and returns it as it then is."""
    number, moved_at = operation["id"], time.monotonic()
    noted = None
    unhindered_at = moved_at
    try:
        with progress_bar() as bar:
            task = bar.add_task(f"{plain(operation['action']).capitalize()} {number}", detail="")
            while operation["state"] == "running":
                if not operation.get("error"):
                    unhindered_at = time.monotonic()
                elif time.monotonic() - unhindered_at >= timings().held_up:
                    break
                if operation.get("note") not in (None, noted):
                    noted = operation["note"]
                    warn(noted)
                done, total = operation["completed"], max(operation["matched"], operation["completed"])
                bar.update(task, completed=done, total=total or None, detail=f"{done:,} of {total:,}")
                time.sleep(timings().poll)
                operation = _get_with_retries(client, f"/operations/{number}")
                if operation["completed"] != done:
                    moved_at = time.monotonic()
                elif time.monotonic() - moved_at > timings().stalled:
                    _explain_stall(client)
                    moved_at = float("inf")
    except KeyboardInterrupt:
        remedy = f"To stop it: dataplex-bridge operations cancel {number}"
        raise BridgeError("Interrupted, but the operation goes on in the bridge.", remedy) from None
    return operation


def print_warnings(answer: Json) -> None:
    for warning in answer.get("warnings", ()):
        say(f"Warning: {warning}", colour="yellow")


def print_outcome(operation: Json, unit: str) -> None:
    say(outcome(operation, unit))
    if operation.get("note"):
        say(operation["note"], colour="yellow")


def outcome(operation: Json, unit: str = "event") -> str:
    name, number = f"{operation['action'].capitalize()} {operation['id']}", operation["id"]
    if operation["state"] == "running":
        state = "is held up, and goes on by itself once that is fixed" if operation.get("error") else "has started"
        return f"{name} {state}. To follow it: dataplex-bridge operations show {number} --wait"
    if operation["state"] == "done":
        return f"{name} is done: {counted(operation['completed'], unit)}.{_details(operation)}"
    ended = "was cancelled" if operation["state"] == "cancelled" else operation["state"]
    progress = f"{operation['completed']:,} of {counted(operation['matched'], unit)}"
    return f"{name} {ended} after {progress}.{_details(operation)}"


def _details(operation: Json) -> str:
    effect = operation.get("effect") or {}
    if not any(number for name, number in effect.items() if name != "removed"):
        return ""
    why = f" {LEFT_ALONE}" if effect["left_alone"] and operation["state"] == "done" else ""
    return f" {effect_in_words(operation['action'], effect)}.{why}"


def require_success(operation: Json) -> None:
    if operation.get("error"):
        raise BridgeError(plain(operation["error"]))
    if operation["state"] not in ("running", "done"):
        raise click.exceptions.Exit(1)
    if operation["state"] == "done" and (failed := (operation.get("effect") or {}).get("failed")):
        if failures := (operation.get("result") or {}).get("failures"):
            first = failures[0]
            remedy = f"Such a run keeps its links. `dataplex-bridge operations show {operation['id']}` lists them."
            raise BridgeError(
                plain(f"A run of {first['job']} could not be written: {first['error'].rstrip('.')}."), remedy
            )
        how = "failed again" if operation["action"] == "replay" else "failed"
        raise BridgeError(f"{counted(failed, 'event')} {how}.", "See `dataplex-bridge events failures`.")


def _get_with_retries(client: BridgeClient, path: str) -> Any:
    deadline = time.monotonic() + RETRY_SECONDS
    while True:
        try:
            return client.get(path)
        except (Unreachable, Refused) as error:
            if time.monotonic() > deadline or (isinstance(error, Refused) and not error.is_transient):
                raise
        time.sleep(1)


def _explain_stall(client: BridgeClient) -> None:
    for problem in _get_with_retries(client, "/status")["problems"]:
        if problem["destination"]:
            warn(f"Waiting. {problem['summary']} {problem['remedy']}")
