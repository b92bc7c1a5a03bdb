"""`lineage apply`: lineage for systems that send no events."""

import shlex
from pathlib import Path
from typing import BinaryIO

import click

from bridge.cli.client import BridgeClient, Json, Refused, with_client
from bridge.cli.lineage.files import design_text, refusal_of_file
from bridge.cli.lineage.flags import NAME
from bridge.cli.operations.actions import (
    DRY_RUN_OR_PREVIEW,
    HOW_TO_CONFIRM,
    action_options,
    confirm,
    follow,
    require_success,
)
from bridge.cli.terminal import plain, print_json, say, warn
from bridge.errors import BridgeError
from bridge.wording import counted


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--name", type=NAME, help="What to declare it as.  [default: the file's name without its extension]")
@action_options
@with_client
def apply(
    client: BridgeClient,
    file: BinaryIO,
    name: str | None,
    preview_id: str | None,
    dry_run: bool,
    yes: bool,
    wait: bool,
    as_json: bool,
) -> None:
    """Write the links of a DBML file or an export, and withdraw those last applied under this name that it lacks."""
    if dry_run and preview_id:
        raise click.UsageError(DRY_RUN_OR_PREVIEW)
    path = plain(getattr(file, "name", "<stdin>"))
    if not name and path == "<stdin>":
        raise click.UsageError("Give --name, since standard input has none.")
    body = {"name": name or Path(path).stem, "design": design_text(file.read(), path)}
    answer = _preview(client, body, path)
    if not name:
        _require_same_declaration(answer, path)
    if not as_json:
        _print_preview(answer)
    if not dry_run:
        confirm(
            f"Write {counted(answer['declared'], 'link')}, and withdraw {answer['withdrawn']['count']:,}?",
            yes or bool(preview_id),
        )
        answer = client.post("/graph/apply", body | {"preview": preview_id or answer["preview"]})
        if answer["operation"] and wait:
            answer["operation"] = follow(client, answer["operation"])
    if as_json:
        print_json(answer)
    elif dry_run:
        say(HOW_TO_CONFIRM.format(answer["preview"]), err=True)
    else:
        say(f"Its event is stored. To follow it: dataplex-bridge events list --run-id {answer['run_id']}")
    if answer["operation"]:
        require_success(answer["operation"])


def _preview(client: BridgeClient, body: Json, path: str) -> Json:
    try:
        return client.post("/graph/apply", body | {"dry_run": True})
    except Refused as refusal:
        raise BridgeError(refusal_of_file(refusal, path)) from None


def _require_same_declaration(preview: Json, path: str) -> None:
    """Refuses a file that would withdraw more than it keeps, since another team's may have the same file name."""
    kept = preview["declared"] - preview["added"]["count"]
    withdrawn = preview["withdrawn"]
    if withdrawn["count"] > kept:
        raise BridgeError(
            f"{path} may not be the file that was last applied as {preview['job']}: it would keep {kept:,} and "
            f"withdraw {counted(withdrawn['count'], 'link')}, such as {withdrawn['links'][0]}.",
            f"Give it a name of its own with --name. To replace those links, give --name {shlex.quote(preview['job'])}",
        )


def _print_preview(answer: Json) -> None:
    for kind, sign, colour in (("added", "+", "green"), ("withdrawn", "-", "red")):
        for link in answer[kind]["links"]:
            say(f"{sign} {link}", colour=colour)
        if more := answer[kind]["count"] - len(answer[kind]["links"]):
            say(f"{sign} and {more:,} more", colour=colour)
    for warning in answer["warnings"]:
        warn(warning)
    say(
        f"{answer['job']} declares {counted(answer['declared'], 'link')} in {answer['destination']}: "
        f"{answer['added']['count']:,} to add, {answer['withdrawn']['count']:,} to withdraw."
    )
