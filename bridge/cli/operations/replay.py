"""`dataplex-bridge replay`."""

from datetime import datetime
from typing import Any

import click

from bridge.cli.client import BridgeClient, Json, with_client
from bridge.cli.events import LARGEST_PAGE, print_preview
from bridge.cli.filters import filter_options
from bridge.cli.operations.actions import act, action_options
from bridge.cli.terminal import plain
from bridge.errors import BridgeError
from bridge.wording import counted

REPLAYABLE = {"state": "delivered,skipped,failed"}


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

    def preview(answer: Json) -> None:
        print_preview(client, REPLAYABLE | wanted, answer["matched"], "replayed")

    operation = act(client, "/replay", wanted, preview, "Replay them?", **how)["operation"]
    if operation and how["wait"]:
        _require_none_failed_again(client, wanted, datetime.fromisoformat(operation["created_at"]))


def _require_none_failed_again(client: BridgeClient, wanted: Json, began: datetime) -> None:
    # An event may fail for another reason this time.
    same = {name: value for name, value in wanted.items() if name not in ("error", "cause")}
    page = client.get("/events", same | {"state": "failed", "limit": LARGEST_PAGE})
    again = [
        event
        for event in page["events"]
        if datetime.fromisoformat(event["received_at"]) <= began <= datetime.fromisoformat(event["changed_at"])
    ]
    if again:
        number = ("At least " if page["next_cursor"] else "") + counted(len(again), "event")
        raise BridgeError(
            f"{number} failed again: {plain(again[0]['cause'])}.", "See `dataplex-bridge events failures`."
        )
