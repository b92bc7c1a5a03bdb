"""Impact as Markdown, for a comment on a pull request."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bridge.cli.client import Json
from bridge.cli.lineage.output import USES_LISTED, VERDICTS, impact_subject, impact_totals
from bridge.cli.terminal import node_name, plain, when
from bridge.wording import and_more

ITEMS_LISTED = 25
ASSUMED = ": the link is assumed, as nothing shows which of the job's inputs feeds it"
NAME_CHARACTERS = 300
# GitHub refuses a comment of over 65,536.
MAX_CHARACTERS = 60_000


def code(text: str) -> str:
    """Outside a table nothing in a code span has a meaning: no link, no HTML, no @mention."""
    shown = plain(text)
    shown = shown if len(shown) <= NAME_CHARACTERS else f"…{shown[-NAME_CHARACTERS:]}"
    fence = "`" * (1 + max(map(len, re.findall("`+", shown)), default=0))
    padding = " " if "`" in shown or shown != shown.strip() else ""
    return f"{fence}{padding}{shown}{padding}{fence}"


def impact_report(answers: Sequence[Json], unknown: Mapping[str, str], notice: str | None) -> str:
    lines = ["## Lineage impact", "", *([f"> {notice}", ""] if notice else [])]
    lines += [f"- {code(name)}: the bridge does not know it." for name in unknown]
    lines += [f"- {code(impact_subject(answer))}: {_summary(answer)}" for answer in answers]
    lines += [line for answer in answers for line in _details(answer)]
    report = "\n".join(lines)
    if len(report) > MAX_CHARACTERS:
        report = report[:MAX_CHARACTERS].rpartition("\n")[0] + "\n\nThe rest does not fit in a comment."
    return report


def _summary(answer: Json) -> str:
    totals, doubts = impact_totals(answer)
    parts = [f"{verb} {counts}" for verb, counts in (("affects", totals), ("may affect", doubts)) if counts]
    verdict = f"**{VERDICTS[answer['verdict']]}**. " if answer["verdict"] else ""
    found = f"It {', and '.join(parts)}." if parts else "No job or dashboard is known to depend on it."
    return " ".join([verdict + found, *answer["cut"]])


def _details(answer: Json) -> Iterator[str]:
    boards = [(code(board["name"]), board["certain"]) for board in answer["dashboards"]]
    sections = {
        "Owners to tell": [code(owner["name"]) for owner in answer["owners"]],
        "Jobs": [f"{code(job['name'])}: {_uses(job['uses'])}" for job in answer["jobs"]],
        "Dashboards": [name for name, is_certain in boards if is_certain],
        "Datasets, the nearest first": [
            code(dataset["name"]) + (ASSUMED if dataset["basis"] == "assumed" else "") for dataset in answer["datasets"]
        ],
        "Columns": [_node(column["dataset"], column["column"]) for column in answer["columns"]],
        "Jobs that may be affected": list(map(_doubted, answer["untraced_jobs"])),
        "Datasets that may be affected": list(map(_doubted, answer["untraced"])),
        "Dashboards that may be affected": [name for name, is_certain in boards if not is_certain],
        "What is not known": [
            f"{code(name)}: {reason['meaning']} {reason['remedy']}" for name, reason in answer["reasons"].items()
        ],
        "Past links, which no longer count": list(map(_past, answer["past"])),
    }
    if any(sections.values()):
        yield from ("", f"### {code(impact_subject(answer))}")
    for heading, items in sections.items():
        if items:
            yield from ("", f"**{heading}**", "", *(f"- {item}" for item in items[:ITEMS_LISTED]))
        if len(items) > ITEMS_LISTED:
            yield f"- and {len(items) - ITEMS_LISTED:,} more"


def _uses(uses: Sequence[Json]) -> str:
    listed = ", ".join(f"{use['kind']} {_node(use['dataset'], use['column'])}" for use in uses[:USES_LISTED])
    return listed + and_more(len(uses), USES_LISTED)


def _doubted(item: Json) -> str:
    return f"{code(item['name'])}, from {code(item['reads'])} ({code(item['reason'])})"


def _past(link: Json) -> str:
    source, target = (_node(link[end], link[f"{end}_column"]) for end in ("source", "target"))
    return f"{source} to {target}, last seen {when(link['last_seen'])}"


def _node(dataset: str, column: str | None) -> str:
    return code(node_name(dataset, column))
