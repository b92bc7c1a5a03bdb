"""Impact as Markdown, for a comment on a pull request."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bridge.cli.client import Json
from bridge.cli.lineage.output import impact_subject, impact_totals
from bridge.cli.terminal import plain

ITEMS_LISTED = 25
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
    parts = [f"{verb} **{counts}**" for verb, counts in (("affects", totals), ("may affect", doubts)) if counts]
    cut = " A limit cut the search short, so there may be more." if answer["truncated"] else ""
    return f"{', and '.join(parts) or 'no job or dashboard is known to depend on it'}.{cut}"


def _details(answer: Json) -> Iterator[str]:
    sections = {
        "Owners to tell": [owner["name"] for owner in answer["owners"]],
        "Dashboards": [board["name"] for board in answer["dashboards"] if board["certain"]],
        "Datasets, the nearest first": [dataset["name"] for dataset in answer["datasets"]],
        "Columns": [f"{column['dataset']}#{column['column']}" for column in answer["columns"]],
        "May be affected": [dataset["name"] for dataset in answer["untraced"]],
        "Dashboards that may be affected": [board["name"] for board in answer["dashboards"] if not board["certain"]],
        "Jobs": [job["name"] for job in answer["jobs"]],
    }
    if any(sections.values()):
        yield from ("", f"### {code(impact_subject(answer))}")
    for heading, names in sections.items():
        if names:
            yield from ("", f"**{heading}**", "", *(f"- {code(name)}" for name in names[:ITEMS_LISTED]))
        if len(names) > ITEMS_LISTED:
            yield f"- and {len(names) - ITEMS_LISTED:,} more"
