"""The answers about lineage, for people to read."""

from collections.abc import Sequence

from bridge.cli.client import Json
from bridge.cli.terminal import ago, print_table, say, when
from bridge.wording import counted

CUT = "This is not all: a limit cut it short. Raise --max-depth or --max-results."
# By whether the job has column lineage.
DOUBTS = {True: "its job may join or filter on it", False: "its job reports no columns"}


def print_search(answer: Json) -> None:
    links = answer["links"]
    columns: dict[str, list[object]] = {
        "depth": [link["depth"] for link in links],
        "source": [_entity(link["source"]) for link in links],
        "target": [_entity(link["target"]) for link in links],
        "first seen": [link["startTime"] and when(link["startTime"]) for link in links],
        "last seen": [link["endTime"] and when(link["endTime"]) for link in links],
        "location": [link["location"] for link in links],
        "jobs": [", ".join(p["displayName"] or p["name"] for p in link["processes"]) or None for link in links],
    }
    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    if links:
        print_table(list(filled), zip(*filled.values(), strict=True))
    else:
        say("No links lead that way.")
    described = {process["name"]: process for link in links for process in link["processes"] if process["attributes"]}
    for process in described.values():
        _print_facts(process["displayName"] or process["name"], process["attributes"])
    if answer["truncated"]:
        _warn(f"This is not all: it stopped at {counted(len(links), 'link')}. Raise --max-results.")
    if answer["moreBeyondDepth"]:
        _warn("Links go on beyond this depth. Raise --max-depth.")
    if answer["unreachable"]:
        _warn(f"Links may be missing: Dataplex could not reach {', '.join(answer['unreachable'])}.")


def print_impact(answer: Json) -> None:
    subject = _node(answer["dataset"], answer["column"])
    totals = [
        counted(len(answer[f"{noun}s"]), noun) for noun in ("dataset", "column", "job", "owner") if answer[f"{noun}s"]
    ]
    say(f"If {subject} goes, this breaks: {', '.join(totals)}." if totals else f"No link leads on from {subject}.")
    _section(
        ["distance", "dataset", "last seen"],
        [(each["distance"], each["name"], ago(each["last_seen"])) for each in answer["datasets"]],
    )
    _section(
        ["distance", "column"],
        [(each["distance"], _node(each["dataset"], each["column"])) for each in answer["columns"]],
    )
    _section(
        ["distance", "job", "namespace", "last run", "owners"],
        [(job["distance"], job["name"], job["namespace"], _last_run(job), _owners(job)) for job in answer["jobs"]],
    )
    _section(
        ["distance", "owner", "jobs"], [(each["distance"], each["name"], each["jobs"]) for each in answer["owners"]]
    )
    _section(
        ["distance", "may break", "why"],
        [(each["distance"], each["name"], DOUBTS[each["has_column_lineage"]]) for each in answer["untraced"]],
    )
    if answer["truncated"]:
        _warn(CUT)


def print_upstream(answer: Json) -> None:
    rows = [
        (source["distance"], _node(source["name"], ",".join(source["columns"])), *built)
        for source in answer["sources"]
        for built in [(job["name"], _last_run(job)) for job in source["built_by"]] or [(None, None)]
    ]
    print_table(["distance", "dataset", "built by", "last run"], rows)
    if answer["truncated"]:
        _warn(CUT)


def print_datasets(answer: Json) -> None:
    if not answer["datasets"]:
        say("No dataset matches. One appears when a run that reads or writes it has completed.")
        return
    rows = [
        (
            each["name"],
            each["upstream"],
            each["downstream"],
            ago(each["last_written"]),
            ago(each["last_read"]),
            _verdict(each),
        )
        for each in answer["datasets"]
    ]
    print_table(["dataset", "upstream", "downstream", "last written", "last read", "verdict"], rows)
    say(answer["note"], err=True)
    if answer["next_cursor"]:
        _warn("There are more. Raise --limit, or narrow the search.")


def print_dataset(answer: Json) -> None:
    say(answer["name"], bold=True)
    say(f"{_verdict(answer)}. Built from {counted(answer['upstream'], 'dataset')}, and feeds {answer['downstream']:,}.")
    say(f"Last written: {ago(answer['last_written'])}. Last read: {ago(answer['last_read'])}.")
    if answer["columns"]:
        say(f"Columns with links: {', '.join(answer['columns'])}")
    for role in ("written_by", "read_by"):
        rows = [(job["name"], job["namespace"], _last_run(job), _owners(job)) for job in answer[role]]
        _section([role.replace("_", " "), "namespace", "last run", "owners"], rows)


def print_link(answer: Json) -> None:
    say(f"{answer['source']} -> {answer['target']}", bold=True)
    _section(
        ["source column", "target column"],
        [(each["source_column"], each["target_column"]) for each in answer["columns"]],
    )
    for job in answer["jobs"]:
        facts = {name: job[name] for name in ("namespace", "destination", "source_code_url")}
        seen = {name: when(job[name]) for name in ("first_seen", "last_seen")}
        _print_facts(job["name"], facts | seen | {"owners": _owners(job), "sql": job["sql"]})
        rows = [(run["run_id"], when(run["started_at"]), run["state"].lower(), run["error"]) for run in job["runs"]]
        _section(["run", "started", "state", "error"], rows)
    if more := answer["job_count"] - len(answer["jobs"]):
        _warn(f"{counted(more, 'other job')} drew it earlier.")


def print_drift(answer: Json) -> None:
    for link in answer["missing"]:
        say(f"missing     {_arrow(link)}" + (f"  (line {link['line']})" if link["line"] else ""), colour="red")
    for link in answer["unexpected"]:
        say(f"unexpected  {_arrow(link)}  (by {', '.join(link['jobs'])}, {ago(link['last_seen'])})", colour="yellow")
    for name in answer["unknown_datasets"]:
        say(f"The bridge has seen no dataset called {name}.", err=True)
    missing, unexpected = answer["missing_count"], answer["unexpected_count"]
    if hidden := missing + unexpected - len(answer["missing"]) - len(answer["unexpected"]):
        _warn(f"{counted(hidden, 'more difference')} not listed.")
    verdict = f"{missing:,} missing, {unexpected:,} unexpected" if missing or unexpected else "no drift"
    say(f"Compared with {answer['compared_with']}: {counted(answer['matched'], 'link')} as designed, {verdict}.")


def _section(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    if rows:
        say()
        print_table(headings, rows)


def _print_facts(title: str, facts: Json) -> None:
    say()
    say(title, bold=True)
    for name, value in facts.items():
        for number, line in enumerate(str(value or "").expandtabs(4).splitlines()):
            say(f"  {'' if number else name.replace('_', ' '):<16} {line}")


def _warn(text: str) -> None:
    say(text, err=True, colour="yellow")


def _node(name: str, column: str | None) -> str:
    return f"{name}#{column}" if column else name


def _entity(entity: Json) -> str:
    return _node(entity["fullyQualifiedName"], ".".join(entity["field"]))


def _arrow(link: Json) -> str:
    return " -> ".join(_node(link[end], link[f"{end}_column"]) for end in ("source", "target"))


def _last_run(job: Json) -> str | None:
    run = job["last_run"]
    return f"{run['state'].lower()} {ago(run['ended_at'] or run['started_at'])}" if run else None


def _owners(job: Json) -> str | None:
    return ", ".join(job["owners"]) or None


def _verdict(dataset: Json) -> str:
    return str(dataset["verdict"]).replace("_", " ").capitalize()
