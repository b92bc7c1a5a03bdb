"""`dataplex-bridge replay`."""

from typing import Any

import click

from bridge.cli.client import BridgeClient, Json, with_client
from bridge.cli.events import print_preview
from bridge.cli.filters import filter_options
from bridge.cli.operations.actions import act, action_options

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
    act(client, "/replay", wanted, lambda answer: print_preview(client, answer, "replayed"), "Replay them?", **how)
