"""`jobs`: the producers' jobs and their runs, from the bridge's ledger."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import click

from bridge.cli.client import BridgeClient, Json, json_option, with_client
from bridge.cli.lineage.flags import NAME, given
from bridge.cli.lineage.output import print_lag
from bridge.cli.operations.actions import act, action_options
from bridge.cli.terminal import ago, print_facts, print_json, print_section, print_table, say, when
from bridge.errors import BridgeError
from bridge.wording import counted, run_time

_HEADINGS = ("namespace", "state", "last run", "took", "owners")

namespace_option = click.option("--namespace", type=NAME, help="Needed if several have a job of that name.")
destination_option = click.option("--destination", metavar="PROJECT/LOCATION", help="For a job that ran in several.")


@click.group()
def jobs() -> None:
    """See which jobs have failed or stopped and what waits on them, and retire those that are gone."""


@jobs.command("list")
@click.argument("words", nargs=-1, metavar="[WORD]...", type=NAME)
@click.option("--state", metavar="WORD", help="failed, overdue, dormant, retired, completed, started or aborted.")
@click.option("--since", metavar="TIME", help="Only those that ran, failed or became overdue since then, or in 12h.")
@click.option("--owner", type=NAME, help="One of the job's owners.")
@click.option("--parent", type=NAME, metavar="NAMESPACE:NAME", help="The job that starts them.")
@click.option("--overdue", is_flag=True, default=None, help="Only those that are late by the rhythm of their runs.")
@click.option("--dormant", is_flag=True, default=None, help="Only those that have long written nothing.")
@click.option("--retired", is_flag=True, default=None, help="Only those that were retired, and have not run since.")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True, metavar="N", help="How many to list.")
@json_option
@with_client
def list_jobs(client: BridgeClient, as_json: bool, words: Iterable[str], limit: int, **query: Any) -> None:
    """List the jobs whose names have these words. Those that ran last come first."""
    answer = client.get_pages("/graph/jobs", query | {"search": " ".join(words) or None}, "jobs", limit)
    if as_json:
        return print_json(answer)
    if answer["jobs"]:
        print_table(["job", *_HEADINGS], map(_row, answer["jobs"]))
    else:
        say("No job matches.", err=True)
    if answer["next_cursor"]:
        say("There are more. Raise --limit, or add a filter.", err=True)
    return print_lag(answer)


@jobs.command()
@click.argument("name", type=NAME)
@namespace_option
@destination_option
@json_option
@with_client
def show(client: BridgeClient, as_json: bool, **query: Any) -> None:
    """Show one job, with its error, its runs, what it reads and writes, and what waits on it."""
    job = client.get("/graph/job", query)
    if as_json:
        return print_json(job)
    failure, parent = job["failure"] or {}, job["parent"] or {}
    facts = {
        "namespace": job["namespace"],
        "destination": ", also ".join([job["destination"], *job["other_destinations"]]),
        "owners": ", ".join(job["owners"]),
        "part_of": parent.get("label"),
        "failed_at": failure and when(failure["ended_at"]),
        "error": failure.get("error"),
        "log": failure.get("log_url"),
        "overdue_since": job["overdue"] and when(job["overdue_at"]),
        "reads": "\n".join(map(_dataset, job["reads"])),
        "writes": "\n".join(map(_dataset, job["writes"])),
        "code": job["source_code_url"],
        "sql": job["sql"],
    }
    print_facts(f"{job['name']}: {_state(job)}", facts)
    _print_downstream("What waits on it", job["downstream"])
    print_section(["child", *_HEADINGS], list(map(_row, job["children"])))
    runs = [(when(run["started_at"]), run["state"].lower(), _took(run), run["run_id"]) for run in job["runs"]]
    print_section(["started", "state", "took", "run"], runs)
    return print_lag(job)


@jobs.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...", type=NAME)
@namespace_option
@destination_option
@action_options
@with_client
def retire(
    client: BridgeClient, names: Sequence[str], namespace: str | None, destination: str | None, **options: Any
) -> None:
    """End the links of jobs that are gone. Their history stays, and a job's next run brings it back."""
    body = {"jobs": [given({"name": name, "namespace": namespace, "destination": destination}) for name in names]}
    answer = act(client, "/jobs/retire", body, _print_retirement, "Retire?", unit="job", **options)
    if unknown := [job for job in answer["left_alone"] if job["code"] == "unknown"]:
        raise BridgeError(
            f"{counted(len(unknown), 'name')} matched no job.", "`dataplex-bridge jobs list` has them all."
        )


def _print_retirement(answer: Json) -> None:
    for job in answer["left_alone"]:
        say(f"{job['name']} is left alone. {job['reason']}", colour="yellow")
    if answer["jobs"]:
        say(f"The links of {counted(answer['matched'], 'job')} would end now. Their history stays.")
        rows = [(job["name"], job["namespace"], job["destination"]) for job in answer["jobs"]]
        print_section(["job", "namespace", "destination"], rows)
        _print_downstream("What they write, and what is built from that", answer["downstream"])
        say()


def _print_downstream(title: str, downstream: Json) -> None:
    if downstream["datasets"]:
        names = {
            kind: "\n".join(one["name"] for one in downstream[kind]) for kind in ("datasets", "jobs", "dashboards")
        }
        more = downstream["truncated"] and "`dataplex-bridge lineage impact` follows a dataset further."
        say()
        print_facts(title, names | {"owners": ", ".join(downstream["owners"]), "and_more": more})


def _row(job: Json) -> tuple[object, ...]:
    run = job["last_run"]
    last_run = (ago(run["ended_at"] or run["started_at"]), _took(run)) if run else (None, None)
    return job["name"], job["namespace"], _state(job), *last_run, ", ".join(job["owners"]) or None


def _state(job: Json) -> str:
    flags = {"retired": job["retired"], "failed": job["failure"], "dormant": job["dormant"], "overdue": job["overdue"]}
    return ", ".join(word for word, holds in flags.items() if holds) or (job["last_run"] or {}).get("state", "").lower()


def _took(run: Json) -> str | None:
    if not run["ended_at"]:
        return None
    return run_time(
        (datetime.fromisoformat(run["ended_at"]) - datetime.fromisoformat(run["started_at"])).total_seconds()
    )


def _dataset(used: Json) -> str:
    return f"{used['name']} (failed run only)" if used["attempted"] else str(used["name"])
