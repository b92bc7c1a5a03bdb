"""`dataplex-bridge selftest`."""

import os
import sys
from collections import Counter
from contextlib import closing
from typing import TYPE_CHECKING

import click

from bridge import __version__
from bridge.cli.client import json_option
from bridge.cli.operations.actions import confirm
from bridge.cli.terminal import plain, print_json, progress_bar, say, timings
from bridge.errors import BridgeError
from bridge.wording import counted, duration

if TYPE_CHECKING:
    from bridge.dataplex.answers import Answer
    from bridge.health.selftest.experiment import Experiment, Traces
    from bridge.health.selftest.observations import Observation
    from bridge.health.selftest.probes import AssumptionProbe

COLOURS = {"as_assumed": "green", "unknown": "yellow", "differs": "red"}


@click.command()
@click.option("--destination", metavar="PROJECT/LOCATION", help="One that a route names, in place of the default.")
@click.option(
    "--wait",
    type=click.IntRange(0, 86_400),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for searches to find what was written.",
)
@click.option("--keep", is_flag=True, help="Leave what it writes, and say where to look in Google's console.")
@click.option("--clean", is_flag=True, help="Only remove what kept or interrupted selftests have left.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@json_option
def selftest(destination: str | None, wait: int, keep: bool, clean: bool, yes: bool, as_json: bool) -> None:
    """Try the bridge's assumptions about Google's API in your own project.

    It writes a little made-up lineage, and removes it. It uses the BRIDGE_* variables and credentials of `serve`, and
    needs no running bridge. The --json report names no project or account, so it can go into a bug report.

    Exits with 1 if a probe differs, if none could tell, or if something could not be removed.
    """
    if keep and clean:
        raise click.UsageError("Give either --keep or --clean.")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from bridge.dataplex.connection import Connection
    from bridge.health.selftest.experiment import Experiment
    from bridge.operations.requests import destinations_named
    from bridge.settings import load_settings

    settings = load_settings()
    chosen = destinations_named(settings, destination)[0]
    place = next(place for place in settings.destinations if str(place) == chosen)
    with closing(Experiment(Connection(settings, place), wait, timings().entry_group, timings().sleep)) as experiment:
        if clean:
            _clean(experiment, yes, as_json)
        else:
            _test(experiment, yes, as_json, keep=keep, is_emulated=bool(settings.emulator_host))


def _test(experiment: "Experiment", yes: bool, as_json: bool, *, keep: bool, is_emulated: bool) -> None:
    from bridge.health.selftest.probes import PROBES
    from bridge.health.selftest.running import run_probes, shareable, shareable_failure

    connection = experiment.connection
    _announce(experiment, is_emulated, keep)
    confirm("Write this?", yes)
    try:
        with progress_bar() as bar:
            waiting = [probe.name for probe in PROBES]
            task = bar.add_task("Probing", total=len(PROBES), detail="")

            def show(probe: "AssumptionProbe", seen: "Observation") -> None:
                waiting.remove(probe.name)
                bar.update(task, advance=1, detail=f"waiting for {', '.join(waiting[:3])}" if waiting else "")
                _print(probe, seen, experiment, briefly=as_json)

            found = run_probes(experiment, show)
    finally:
        failure = None if keep else _remove(experiment, experiment.traces)
        if keep:
            _say_where(experiment)
    outcomes = Counter(seen.outcome.value for seen in found.values())
    if as_json:
        print_json(
            {
                "version": __version__,
                "emulated": is_emulated,
                "location": connection.destination.location,
                "wait_seconds": experiment.wait_seconds,
                "probes": [shareable(probe, seen, connection) for probe, seen in found.items()],
                "cleanup": {"done": not (failure or keep)}
                | (shareable_failure(failure, connection) if failure else {}),
            }
        )
    else:
        say(f"As assumed: {outcomes['as_assumed']}. Different: {outcomes['differs']}. Unknown: {outcomes['unknown']}.")
    if failure or outcomes["differs"] or not outcomes["as_assumed"]:
        raise click.exceptions.Exit(1)


def _announce(experiment: "Experiment", is_emulated: bool, keep: bool) -> None:
    from bridge.health.selftest.experiment import PREFIX

    where = f"{experiment.connection.destination}{' of the emulator, not of Google' if is_emulated else ''}"
    ending = "leaves" if keep else "deletes"
    for line in (
        f"This writes to {where}:",
        f"  about 13 processes and 130 links between made-up datasets, all marked {experiment.mark}",
        f"  one catalog entry, in an entry group of its own, {PREFIX}",
        f"It waits up to {duration(experiment.wait_seconds)} for searches, and then {ending} all of it.",
        "It needs roles/datalineage.editor, and for the entry roles/dataplex.entryGroupOwner and entryOwner.",
    ):
        say(line, err=True)


def _say_where(experiment: "Experiment") -> None:
    project = experiment.connection.destination.project
    where = f"Search there for {experiment.mark}, open that entry, and choose Lineage. It can take a day to be drawn."
    if not experiment.traces.entries:
        where = "A graph opens only from a catalog entry, and none was written: see the probe catalog_entry."
    for line in (
        f"What was written stays. Google's console is at https://console.cloud.google.com/dataplex?project={project}",
        where,
        "To remove it: dataplex-bridge selftest --clean",
    ):
        say(line, err=True)


def _print(probe: "AssumptionProbe", seen: "Observation", experiment: "Experiment", *, briefly: bool) -> None:
    from bridge.health.selftest.running import remedy_of

    if briefly:
        say(f"{seen.outcome:<12}{probe.name}", err=True)
        return
    outcome = click.style(f"{seen.outcome:<12}", fg=COLOURS[seen.outcome], bold=True)
    click.echo(f"{outcome}{probe.name:<21}{plain(seen.observed)}", file=sys.stdout)
    remedy = seen.remedy or (seen.answer and remedy_of(seen.answer, experiment.connection))
    for line in filter(None, (seen.answer, seen.outcome != "unknown" and seen.meaning, remedy)):
        say(f"{'':<33}{line}")


def _remove(experiment: "Experiment", traces: "Traces") -> "Answer | None":
    """Gives the answer that kept it from finishing."""
    from bridge.dataplex.selftest_calls import CallFailed
    from bridge.health.selftest.cleanup import remove_traces

    try:
        remove_traces(experiment, traces)
    except CallFailed as failure:
        say(f"Some of what was written may be left. {_explained(failure.answer, experiment)}", err=True, colour="red")
        say("Then run: dataplex-bridge selftest --clean", err=True)
        return failure.answer
    say(
        "Google has accepted the deletion of all that was written."
        if any(vars(traces).values())
        else "Nothing was written.",
        err=True,
    )
    return None


def _clean(experiment: "Experiment", yes: bool, as_json: bool) -> None:
    from bridge.dataplex.selftest_calls import CallFailed
    from bridge.health.selftest.cleanup import find_traces

    say(f"Looking through the processes of {experiment.connection.destination}.", err=True)
    try:
        traces = find_traces(experiment)
    except CallFailed as failure:
        raise BridgeError(plain(_explained(failure.answer, experiment))) from None
    names = sorted(traces.processes) + [f"entry {name}" for name in sorted(traces.entries)]
    names += [f"entry group {name}" for name in traces.groups]
    for name in names:
        say(f"  {name}", err=True)
    if names:
        confirm(f"Delete {counted(len(names), 'resource')} of selftests, finished or not?", yes)
        if _remove(experiment, traces):
            raise click.exceptions.Exit(1)
    if as_json:
        print_json({"processes": len(traces.processes), "entries": len(traces.entries)})
    elif not names:
        say("No selftest has left anything.")


def _explained(answer: "Answer", experiment: "Experiment") -> str:
    from bridge.health.selftest.running import remedy_of

    return f"{str(answer).rstrip('.')}. {remedy_of(answer, experiment.connection)}"
