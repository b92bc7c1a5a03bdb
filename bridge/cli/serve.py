"""`dataplex-bridge serve`."""

import sys

import click


@click.command()
@click.option(
    "--role",
    type=click.Choice(["all", "receiver", "delivery"], case_sensitive=False),
    default="all",
    show_default=True,
    help="Run only one half, so that the two can be scaled apart.",
)
def serve(role: str) -> None:
    """Receive events and deliver them. Settings come from BRIDGE_* variables."""
    from bridge.runtime.replica import run_replica
    from bridge.settings import load_settings

    sys.exit(run_replica(load_settings(), receives=role != "delivery", delivers=role != "receiver"))
