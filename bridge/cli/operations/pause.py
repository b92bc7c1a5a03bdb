"""`dataplex-bridge pause` and `resume`."""

import click

from bridge.cli.client import BridgeClient, json_option, with_client
from bridge.cli.terminal import plain, print_json, say
from bridge.errors import BridgeError

destination_argument = click.argument("destination", metavar="[PROJECT/LOCATION]", required=False)
all_option = click.option("--all", "everywhere", is_flag=True, help="Every destination.")


@click.command()
@destination_argument
@all_option
@json_option
@with_client
def pause(client: BridgeClient, destination: str | None, everywhere: bool, as_json: bool) -> None:
    """Stop calling Google for a destination. Its events are still received, and wait."""
    _switch(client, "pause", destination, everywhere, as_json, "Paused {0}. To go on: dataplex-bridge resume {0}")


@click.command()
@destination_argument
@all_option
@json_option
@with_client
def resume(client: BridgeClient, destination: str | None, everywhere: bool, as_json: bool) -> None:
    """End a pause or a backoff, and try again at once."""
    _switch(client, "resume", destination, everywhere, as_json, "Resumed {0}.")


def _switch(
    client: BridgeClient, action: str, destination: str | None, everywhere: bool, as_json: bool, done: str
) -> None:
    health = client.get("/status")
    if "destinations" not in health:
        raise click.ClickException(f"Nothing can {action} while the database is away. See `dataplex-bridge status`.")
    known = [place["name"] for place in health["destinations"]]
    names = _chosen_destinations(destination, everywhere, known)
    recorded = [client.post(f"/destinations/{name}/{action}") for name in names]
    if as_json:
        print_json({"operations": recorded})
    else:
        for name in names:
            say(done.format(name))


def _chosen_destinations(given: str | None, everywhere: bool, known: list[str]) -> list[str]:
    if given is None:
        if everywhere or len(known) == 1:
            return known
        raise click.UsageError(f"Name one of {', '.join(known)}, or give --all.")
    if everywhere:
        raise click.UsageError("Give either a destination or --all, not both.")
    name = given.strip().lower()
    if name not in known:
        raise BridgeError(f"There is no destination {plain(given)!r}.", f"There are: {', '.join(known)}.")
    return [name]
