"""`dataplex-bridge retract` and `erase`."""

from typing import Any

import click

from bridge.cli.client import BridgeClient, Json, with_client
from bridge.cli.filters import given
from bridge.cli.operations.actions import act, action_options
from bridge.cli.terminal import link_ends, print_table, say
from bridge.wording import counted

LINKS_SHOWN = 40

job_option = click.option("--job", multiple=True, metavar="NAME", help="The job's whole name.")
namespace_option = click.option("--namespace", multiple=True, metavar="NAME", help="The job's whole namespace.")
dataset_option = click.option(
    "--dataset", multiple=True, metavar="NAME", help="An FQN, an OpenLineage name, or a unique short name."
)


@click.command()
@job_option
@namespace_option
@dataset_option
@click.option("--destination", multiple=True, metavar="PROJECT/LOCATION", help="Where the links were written.")
@click.option("--since", multiple=True, metavar="TIME", help="For events received since this time or age (12h, 7d).")
@click.option("--until", multiple=True, metavar="TIME", help="For events received before this time or age.")
@click.option("--stale", is_flag=True, help="Only what today's rules and routes would not draw.")
@action_options
@with_client
def retract(client: BridgeClient, stale: bool, **options: Any) -> None:
    """Withdraw links from Dataplex and from the ledger. No replay brings them back, unless they went as --stale.

    To undo a wrong rule, correct the file and run `mend`.
    """
    wanted = _take(options, "job", "namespace", "dataset", "destination", "since", "until")
    if not (wanted or stale):
        raise click.UsageError("Say which links: give --job, --dataset, --since, --stale or another filter.")
    question = "Withdraw them?" if stale else "Retract them for good?"
    act(client, "/retract", wanted | {"stale": stale}, print_retraction, question, unit="link", **options)


@click.command()
@dataset_option
@job_option
@namespace_option
@action_options
@with_client
def erase(client: BridgeClient, **options: Any) -> None:
    """Delete a dataset or a job from the bridge and from Dataplex, for a deletion request.

    Every stored event of a run that names it goes, pending ones too. Stop the producer, or add a drop rule, first.
    """
    wanted = _take(options, "dataset", "job", "namespace")
    if set(wanted) not in ({"dataset"}, {"job"}, {"job", "namespace"}):
        raise click.UsageError("Give either --dataset, or --job and optionally its --namespace.")

    def preview(answer: Json) -> None:
        name = f"the dataset {answer['dataset']}" if answer["dataset"] else f"the job {wanted['job']}"
        if answer["matched"]:
            say(
                f"Erasing {name} deletes {counted(answer['events'], 'stored event')}, "
                f"{counted(answer['links'], 'link')} of {counted(answer['runs'], 'run')}, "
                f"and {counted(answer['ledger_links'], 'link')} in the ledger."
            )
        else:
            say(
                f"No event, run or link of {name} was found, so check its spelling. Erasing it still deletes "
                "whatever else is kept under that name, such as tags or events in a spool."
            )

    answer = act(
        client, "/erase", wanted, preview, "Erase it for good?", unit="record", acts_on_nothing=True, **options
    )
    if answer.get("operation") and not options["as_json"]:
        print_remains(answer["operation"])


def print_remains(erasure: Json) -> None:
    """Prints where the name stays, once the erasure is done."""
    result = erasure.get("result") or {}
    if erasure["state"] != "done" or not result.get("stays"):
        return
    say("These stay:")
    for remainder in result["stays"]:
        say(f"  - {remainder['what']}")
        if remainder["command"]:
            say(f"      {remainder['command']}")
    if result.get("is_cut"):
        say("There are more. Remove these, and erase it again to list the next.")


def _take(options: dict[str, Any], *names: str) -> Json:
    return given({name: options.pop(name) for name in names})


def print_retraction(answer: Json) -> None:
    print_links(answer)
    if answer["links"]:
        say(f"{counted(answer['matched'], 'link')} would be retracted. A link counts once for each run that drew it.")
    else:
        say("No link matches.")
    print_unlinked(answer)


def print_unlinked(found: Json) -> None:
    """Prints what goes besides links."""
    if cleared := found.get("cleared_runs"):
        say(f"What {counted(cleared, 'moved run')} left behind would be removed.")
    if found.get("unlinked"):
        say(f"{counted(found['unlinked'], 'dataset')} with no link would be taken from jobs that no longer name them:")
        for name in found["unlinked_datasets"][:LINKS_SHOWN]:
            say(f"  {name}")


def print_links(found: Json) -> None:
    if shown := found["links"][:LINKS_SHOWN]:
        rows = ((*link_ends(x), x["job"], x["destination"], x["runs"]) for x in shown)
        print_table(("Source", "Target", "Job", "Destination", "Runs"), rows)
        if more := found["distinct"] - len(shown):
            say(f"... and {more:,} more.")
