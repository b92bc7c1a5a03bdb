"""`dataplex-bridge emulator`."""

import os
import signal
import threading
from contextlib import ExitStack

import click

_QUOTA_HELP = "{} a minute, per project and location.  [default: Google's]"


@click.command()
@click.option("--bind", default="127.0.0.1:5081", show_default=True, metavar="IP:PORT", help="Port 0 picks a free one.")
@click.option("--control", metavar="IP:PORT", help="Open an HTTP port that sets faults, latency and quotas.")
@click.option("--allow-remote", is_flag=True, help="Allow addresses off loopback. Neither port checks credentials.")
@click.option("--latency", default=0.0, metavar="SECONDS", help="Delay every call.")
@click.option(
    "--fault", "faults", multiple=True, metavar="CODE|JSON", help="Fail calls, as in UNAVAILABLE. Repeatable."
)
@click.option("--seed", default=0, show_default=True, help="Seeds the faults that have a probability.")
@click.option("--write-quota", type=click.IntRange(0), metavar="N", help=_QUOTA_HELP.format("Writes"))
@click.option("--message-quota", type=click.IntRange(0), metavar="N", help=_QUOTA_HELP.format("OpenLineage messages"))
@click.option("--read-quota", type=click.IntRange(0), metavar="N", help=_QUOTA_HELP.format("Reads"))
@click.option("--no-quotas", is_flag=True, help="Switch all quotas off.")
@click.option(
    "--column-links",
    type=click.Choice(["store", "drop", "refuse"]),
    default="store",
    show_default=True,
    help="What CreateLineageEvent does with column links.",
)
@click.option(
    "--behaviour", default="{}", metavar="JSON", help='Other readings of the API, as in {"old_events": "hidden"}.'
)
def emulator(
    bind: str,
    control: str | None,
    allow_remote: bool,
    latency: float,
    faults: tuple[str, ...],
    seed: int,
    write_quota: int | None,
    message_quota: int | None,
    read_quota: int | None,
    no_quotas: bool,
    column_links: str,
    behaviour: str,
) -> None:
    """Run a local Data Lineage API, in memory, over plaintext gRPC."""
    # gRPC is slow to import, and reads this when it is.
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    from bridge.emulator import Emulator, Fault, Quotas
    from bridge.emulator.control import ControlServer, parse_behaviour, parse_fault

    quotas = Quotas(writes=write_quota, messages=message_quota, reads=read_quota)
    if no_quotas and quotas != Quotas():
        raise click.UsageError("Give either --no-quotas or a quota, not both.")
    api = Emulator(
        bind, latency, None if no_quotas else quotas, column_links=column_links, seed=seed, allow_remote=allow_remote
    )
    api.behaviour = parse_behaviour(behaviour)
    for fault in faults:
        api.inject(parse_fault(fault) if fault.lstrip().startswith("{") else Fault(fault))

    stopping = threading.Event()
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: stopping.set())
    with ExitStack() as running:
        lines = [f"Emulating the Data Lineage API on {running.enter_context(api).address}"]
        if control:
            lines.append(f"Control port at {running.enter_context(ControlServer(api, control, allow_remote)).url}")
        click.echo("\n".join(lines))
        # A signal that lands on one of gRPC's threads does not wake this one.
        while not stopping.wait(0.2):
            pass
