"""`dataplex-bridge serve`."""

import sys

import click


@click.command()
@click.option(
    "--role",
    type=click.Choice(["all", "receiver", "delivery", "kafka"], case_sensitive=False),
    default="all",
    show_default=True,
    help="Run only one part, so that they can be scaled apart. A receiver also consumes Kafka, if that is set.",
)
def serve(role: str) -> None:
    """Receive events and deliver them. Settings come from BRIDGE_* variables."""
    from bridge.runtime.replica import run_replica
    from bridge.settings import load_settings

    sys.exit(run_replica(load_settings(), role))
