"""The answers about lineage, for people to read."""

from collections.abc import Sequence

from bridge.cli.client import Json
from bridge.cli.terminal import ago, node_name, print_facts, print_section, print_table, say, warn, when
from bridge.wording import and_more, counted, duration

CUT = "This is not all: a limit cut it short. Raise --max-depth or --max-results."
VERDICTS = {"breaks": "Breaks", "may_break": "May break", "safe": "Safe"}
USES_LISTED = 3


def print_search(answer: Json) -> None:
    links = answer["links"]
    columns: dict[str, list[object]] = {
        "depth": [link["depth"] for link in links],
        "source": [_entity(link["source"]) for link in links],
        "target": [_entity(link["target"]) for link in links],
        "first seen": [link["startTime"] and when(link["startTime"]) for link in links],
        "last seen": [link["endTime"] and when(link["endTime"]) for link in links],
        "basis": [link["basis"] for link in links],
        "held": list(map(_held, links))
        if any(link["current"] is False or link.get("dormant") for link in links)
        else [],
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
        say()
        print_facts(process["displayName"] or process["name"], process["attributes"])
    if answer["truncated"]:
        warn(f"This is not all: it stopped at {counted(len(links), 'link')}. Raise --max-results.")
    if answer["moreBeyondDepth"]:
        warn("Links go on beyond this depth. Raise --max-depth.")
    if answer["unreachable"]:
        warn(f"Links may be missing: Dataplex could not reach {', '.join(answer['unreachable'])}.")


def print_lag(answer: Json) -> None:
    if behind := answer.get("behind"):
        warn(behind["notice"])


def print_why(answer: Json) -> None:
    state = answer["state"].replace("_", " ")
    since = f", since {when(answer['at'])}" if answer["at"] else ""
    say(f"{answer['dataset']}: {state}{since}" if answer["dataset"] else state.capitalize(), bold=True)
    for line in filter(None, (answer["reason"], answer["remedy"])):
        say(line)
    if answer["suggestions"]:
        say(f"Did you mean {' or '.join(answer['suggestions'])}?")
    rows = [
        (run["job"], run["state"], ago(run["at"]), run["destination"], str(run["event_id"] or "-"), run["reason"])
        for run in answer["runs"]
    ]
    print_section(["job", "state", "since", "destination", "event", "reason"], rows)


def impact_subject(answer: Json) -> str:
    return f"Data tagged {answer['tag']}" if answer["tag"] else node_name(answer["dataset"], answer["column"])


def impact_totals(answer: Json) -> tuple[str, str]:
    """What is affected, and what may be. Either may be empty."""
    boards = [board["certain"] for board in answer["dashboards"]]
    totals = _totals(**{noun: len(answer[f"{noun}s"]) for noun in ("dataset", "column", "job")}, dashboard=sum(boards))
    return totals, _totals(
        dataset=len(answer["untraced"]), job=len(answer["untraced_jobs"]), dashboard=boards.count(False)
    )


def print_impact(answer: Json) -> None:
    subject, (totals, doubts) = impact_subject(answer), impact_totals(answer)
    verb = "reach" if answer["tag"] else "break"
    if answer["tag"]:
        say(f"{subject} reaches: {totals}." if totals else f"{subject} is not known to go anywhere.")
    elif totals:
        say(f"Breaks. If {subject} goes, this breaks: {totals}.")
    elif answer["verdict"] == "safe":
        why = "Every reader is completely known, and none uses" if answer["column"] else "No current job reads"
        say(f"Safe. {why} {subject}.")
    else:
        say(f"May break. No current job is known to use {subject}.")
    if doubts:
        say(f"It may {'also' if totals else 'still'} {verb}: {doubts}.")
    print_section(["tagged"], [(node_name(each["dataset"], each["column"]),) for each in answer["tagged"]])
    print_section(
        ["distance", "dataset", "last seen", "basis"],
        [(each["distance"], each["name"], ago(each["last_seen"]), each["basis"]) for each in answer["datasets"]],
    )
    print_section(
        ["distance", "column"],
        [(each["distance"], node_name(each["dataset"], each["column"])) for each in answer["columns"]],
    )
    print_section(
        ["distance", "job", "namespace", "last run", "owners", "how"],
        [(*_job_cells(job), _uses(job["uses"])) for job in answer["jobs"]],
    )
    print_section(
        ["distance", f"may {verb}", "reads", "why"],
        [
            (each["distance"], node_name(each["name"], ",".join(each["columns"])), each["reads"], each["reason"])
            for each in answer["untraced"]
        ],
    )
    print_section(
        ["distance", "job in doubt", "namespace", "last run", "owners", "why"],
        [(*_job_cells(job), job["reason"]) for job in answer["untraced_jobs"]],
    )
    print_section(
        ["distance", "dashboard", "type", "reads", "url"],
        [(each["distance"], each["name"], each["type"], each["dataset"], each["url"]) for each in answer["dashboards"]],
    )
    print_section(
        ["distance", "owner", "jobs", "datasets"],
        [(each["distance"], each["name"], each["jobs"], each["datasets"]) for each in answer["owners"]],
    )
    _print_past(answer)
    for name, reason in answer["reasons"].items():
        say()
        say(f"{name}: {reason['meaning']}")
        say(f"  {reason['remedy']}")
    if answer["cut"]:
        warn(
            f"This is not all. {' '.join(answer['cut'])} For all of it, use --csv with no --max-depth or --max-results."
        )


def print_upstream(answer: Json) -> None:
    if dashboard := answer.get("dashboard"):
        owner = dashboard["owner"] and f"owned by {dashboard['owner']}"
        say(", ".join(filter(None, (dashboard["label"] or dashboard["name"], owner, dashboard["url"]))), bold=True)
    rows = [
        (source["distance"], node_name(source["name"], ",".join(source["columns"])), *built, source["basis"])
        for source in answer["sources"]
        for built in [(job["name"], _last_run(job)) for job in source["built_by"]] or [(None, None)]
    ]
    print_table(["distance", "dataset", "built by", "last run", "basis"], rows)
    _print_failing_tests("failing test", answer["failing_tests"])
    print_section(
        ["dormant link", "last seen"], [(_arrow(link), ago(link["last_seen"])) for link in answer.get("dormant", ())]
    )
    _print_past(answer)
    if answer["truncated"]:
        warn(CUT)


def print_changes(answer: Json) -> None:
    found = [(change["time"], kind, change) for kind in ("added", "removed") for change in answer[kind]]
    rows = [
        (when(time), kind, _arrow(change), change["job"]["name"])
        for time, kind, change in sorted(found, key=lambda item: when(item[0]), reverse=True)
    ]
    if rows:
        print_table(["time", "change", "link", "job"], rows)
    else:
        where = f" around {answer['dataset']}" if answer["dataset"] else ""
        until = f" and before {when(answer['until'])}" if answer["until"] else ""
        say(f"No link{where} changed since {when(answer['since'])}{until}.")
    if answer["truncated"]:
        warn("There are more. Raise --max-results, or shorten the time.")


def print_datasets(answer: Json) -> None:
    if not answer["datasets"]:
        say("No dataset matches.")
        return
    rows = [
        (
            each["name"],
            each["upstream"],
            each["downstream"],
            ago(each["last_written"]),
            _last_read(each),
            _verdict(each) + (", overdue" if each["overdue"] else ""),
        )
        for each in answer["datasets"]
    ]
    print_table(["dataset", "upstream", "downstream", "last written", "last read", "verdict"], rows)
    say(answer["note"], err=True)
    if answer["next_cursor"]:
        warn("There are more. Raise --limit, or narrow the search.")


def print_dataset(answer: Json) -> None:
    say(answer["name"], bold=True)
    linked = f"{counted(answer['upstream'], 'dataset')} upstream and {answer['downstream']:,} downstream"
    say(f"{_verdict(answer)}. Linked, now or in the past, with {linked}.")
    say(f"Last written: {ago(answer['last_written'])}. Last read: {_last_read(answer)}.")
    if answer["columns"]:
        say(f"Columns: {', '.join(answer['columns'])}")
    _print_context(answer)
    for role in ("written_by", "read_by", "past_readers"):
        rows = [(job["name"], job["namespace"], _last_run(job), _owners(job)) for job in answer[role]]
        print_section([role.replace("_", " "), "namespace", "last run", "owners"], rows)


def print_link(answer: Json) -> None:
    say(f"{answer['source']} -> {answer['target']} ({_held(answer)})", bold=True)
    print_section(
        ["source column", "target column", "held"],
        [(each["source_column"], each["target_column"], _held(each)) for each in answer["columns"]],
    )
    for job in answer["jobs"]:
        facts = {name: job[name] for name in ("namespace", "destination", "source_code_url", "basis")}
        seen = {name: when(job[name]) for name in ("first_seen", "last_seen")}
        held = "\n".join(map(_period, job["periods"]))
        facts["state"] = _held(job)
        say()
        print_facts(job["name"], facts | seen | {"held": held, "owners": _owners(job), "sql": job["sql"]})
        rows = [(run["run_id"], when(run["started_at"]), run["state"].lower(), run["error"]) for run in job["runs"]]
        print_section(["run", "started", "state", "error"], rows)
    if more := answer["job_count"] - len(answer["jobs"]):
        warn(f"{counted(more, 'other job')} drew it earlier.")


def print_drift(answer: Json) -> None:
    for link in answer["missing"]:
        say(f"missing     {_arrow(link)}" + (f"  (line {link['line']})" if link["line"] else ""), colour="red")
    for link in answer["unexpected"]:
        say(f"unexpected  {_arrow(link)}  (by {', '.join(link['jobs'])}, {ago(link['last_seen'])})", colour="yellow")
    for name in answer["unknown_datasets"]:
        say(f"The bridge has seen no dataset called {name}.", err=True)
    missing, unexpected = answer["missing_count"], answer["unexpected_count"]
    if hidden := missing + unexpected - len(answer["missing"]) - len(answer["unexpected"]):
        warn(f"{counted(hidden, 'more difference')} not listed.")
    verdict = f"{missing:,} missing, {unexpected:,} unexpected" if missing or unexpected else "no drift"
    say(f"Compared with {answer['compared_with']}: {counted(answer['matched'], 'link')} as designed, {verdict}.")


def _print_context(dataset: Json) -> None:
    if gap := dataset["usual_gap_seconds"]:
        late = f" It became overdue {ago(dataset['overdue_at'])}." if dataset["overdue"] else ""
        say(f"Usually written every {duration(gap)}.{late}", colour="yellow" if late else None)
    for label, count in (("Rows", dataset["row_count"]), ("Rows written", dataset["rows_written"])):
        if count:
            say(f"{label}: {count['rows']:,} ({ago(count['at'])})")
    tags = [
        tag["key"] + (f"={tag['value']}" if tag["value"] else "") + (f" (on {tag['column']})" if tag["column"] else "")
        for tag in dataset["tags"]
    ]
    dashboards = [dashboard["name"] for dashboard in dataset["dashboards"]]
    for label, names in (("Owners", dataset["owners"]), ("Tags", tags), ("Dashboards", dashboards)):
        if names:
            say(f"{label}: {', '.join(names)}")
    print_section(["test", "column", "result", "ran"], [_test(test) for test in dataset["tests"]])
    _print_failing_tests("failing upstream", dataset["failing_tests_upstream"])


def _print_failing_tests(heading: str, tests: Sequence[Json]) -> None:
    rows = [(test["distance"], test["dataset"], *_test(test)) for test in tests]
    print_section(["distance", "dataset", heading, "column", "result", "ran"], rows)


def _print_past(answer: Json) -> None:
    print_section(["past link", "last seen"], [(_arrow(link), ago(link["last_seen"])) for link in answer["past"]])


def _test(test: Json) -> tuple[object, ...]:
    result = "passed" if test["passed"] else "warned" if (test["severity"] or "").lower() == "warn" else "failed"
    return test["name"], test["column"], result, ago(test["ran_at"])


def _totals(**counts: int) -> str:
    return ", ".join(counted(number, noun) for noun, number in counts.items() if number)


def _job_cells(job: Json) -> tuple[object, ...]:
    return job["distance"], job["name"], job["namespace"], _last_run(job), _owners(job)


def _uses(uses: Sequence[Json]) -> str:
    listed = ", ".join(dict.fromkeys(f"{use['kind']} {use['column'] or ''}".strip() for use in uses[:USES_LISTED]))
    return listed + and_more(len(uses), USES_LISTED)


def _held(link: Json) -> str:
    return "dormant" if link.get("dormant") else "current" if link["current"] else "past"


def _period(period: Json) -> str:
    until = f" until {when(period['held_until'])}" if period["held_until"] else ""
    return f"from {when(period['held_from'])}{until}" + (f" ({period['ending']})" if period.get("ending") else "")


def _entity(entity: Json) -> str:
    return node_name(entity["fullyQualifiedName"], ".".join(entity["field"]))


def _arrow(link: Json) -> str:
    return " -> ".join(node_name(link[end], link[f"{end}_column"]) for end in ("source", "target"))


def _last_read(dataset: Json) -> str:
    return (
        "by a dashboard" if dataset.get("read_by_dashboard") and not dataset["last_read"] else ago(dataset["last_read"])
    )


def _last_run(job: Json) -> str | None:
    run = job["last_run"]
    return f"{run['state'].lower()} {ago(run['ended_at'] or run['started_at'])}" if run else None


def _owners(job: Json) -> str | None:
    return ", ".join(job["owners"]) or None


def _verdict(dataset: Json) -> str:
    return str(dataset["verdict"]).replace("_", " ").capitalize()
