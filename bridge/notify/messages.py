"""The words of a notification. It is plain text, in which nothing that a producer wrote can act as markup."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple
from urllib.parse import quote, urlencode

from bridge.graph.jobs import TroubledJob
from bridge.health.problems import Problem
from bridge.wording import and_more, counted

JOBS_DESCRIBED = 10
NAMES_LISTED = 5
MAX_NAME_CHARS = 150
MAX_CAUSE_CHARS = 700
# For the titles, the link, and the escapes that a service needs.
RESERVE_CHARS = 500
_LOOKALIKES = str.maketrans(
    {
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "*": "\N{ASTERISK OPERATOR}",
        "~": "\N{TILDE OPERATOR}",
        "|": "\N{DIVIDES}",
        "`": "'",
    }
)
# An @ inside an email address mentions nobody, and a _ inside a name begins no italics. Commands need both as they are.
_MENTION = re.compile(r"(?<![a-z0-9])@|@(?=(?:everyone|here))", re.IGNORECASE | re.ASCII)
_ITALICS = re.compile(r"(?<![a-z0-9_])_+", re.IGNORECASE | re.ASCII)


class Message(NamedTuple):
    title: str
    body: str
    # Apprise's word for it, which services show as a colour.
    kind: Literal["info", "success", "failure"]


class Report(NamedTuple):
    """All that one message is to say."""

    problems: Sequence[Problem]
    # The first few of `job_count`.
    jobs: Sequence[TroubledJob]
    job_count: int
    ended: Sequence[str]
    # Problems that were told earlier, and have not ended.
    remaining: int


def escape_markup(text: str) -> str:
    """Returns one line, in which each character that a chat would obey is replaced by one that looks like it."""
    line = "".join(c if c.isprintable() else " " for c in text).translate(_LOOKALIKES).replace("](", "] (")
    line = _MENTION.sub("\N{FULLWIDTH COMMERCIAL AT}", line)
    return _ITALICS.sub(lambda found: "\N{FULLWIDTH LOW LINE}" * len(found[0]), line)


def escape_url(url: str) -> str:
    """Returns the same address, with each character that `escape_markup` would replace percent-encoded."""
    encoded = quote(url, safe=":/?#[]&=%+,;!$'").replace("~", "%7E")
    return _ITALICS.sub(lambda found: "%5F" * len(found[0]), encoded)


def compose(report: Report, bridge: str, console: str, max_chars: int) -> Message:
    """`bridge` tells one installation from another. What does not fit in `max_chars` is counted."""
    parts = [
        *map(_problem, report.problems),
        *(_job(job, console) for job in report.jobs),
        *([f"Ended: {topic}."] for topic in report.ended),
    ]
    paragraphs: list[str] = []
    room = max(max_chars - RESERVE_CHARS, max_chars // 2)
    for lines in parts:
        paragraph = "\n".join(map(escape_markup, lines))
        if paragraphs and len(paragraph) > room:
            break
        paragraphs.append(paragraph[:room])
        room -= len(paragraph) + 2
    if left_out := len(parts) - len(paragraphs) + report.job_count - len(report.jobs):
        paragraphs.append(f"And {left_out:,} more.")
    if report.ended and report.remaining:
        paragraphs.append(f"{counted(report.remaining, 'earlier problem remains', 'earlier problems remain')}.")
    if report.problems or report.ended:
        paragraphs.append(f"{console}/")
    elif report.job_count > 1:
        paragraphs.append(f"{console}/jobs")
    headlines = (
        report.problems and counted(len(report.problems), "problem"),
        report.job_count and counted(report.job_count, "job needs attention", "jobs need attention"),
        report.ended and counted(len(report.ended), "problem has ended", "problems have ended"),
    )
    title = f"Lineage bridge {bridge}: {', '.join(part for part in headlines if isinstance(part, str))}"
    return Message(title, "\n\n".join(paragraphs), "failure" if report.problems or report.job_count else "success")


def _problem(problem: Problem) -> list[str]:
    return [_cut(problem.summary, MAX_CAUSE_CHARS), f"What to do: {problem.remedy}"]


def _job(job: TroubledJob, console: str) -> list[str]:
    page = {"name": job.name, "namespace": job.namespace, "destination": job.destination}
    link = escape_url(f"{console}/jobs/show?{urlencode(page, safe='/')}")
    since = job.failure.ended_at if job.failure else job.overdue_at
    lines = [
        f"The job {_cut(job.name)} in {_cut(job.namespace)} {'has failed' if job.failure else 'is overdue'}"
        + (f" ({since:%Y-%m-%d %H:%M} UTC)." if since else "."),
        link if len(link) <= MAX_CAUSE_CHARS else f"{console}/jobs",
    ]
    if job.failure and job.failure.error:
        lines.append(f"Error: {_cut(job.failure.error, 2 * MAX_NAME_CHARS)}")
    if job.failure and job.failure.log_url:
        lines.append(f"Log: {_cut(escape_url(job.failure.log_url), MAX_CAUSE_CHARS)}")
    waiting = job.downstream
    lists = {
        "Its owners": job.owners,
        "It holds up": [dataset.name for dataset in waiting.datasets],
        "Dashboards": [dashboard.name for dashboard in waiting.dashboards],
        "Their owners": waiting.owners,
    }
    return lines + [f"{label}: {_listed(names)}" for label, names in lists.items() if names]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(_cut, names[:NAMES_LISTED])) + and_more(len(names), NAMES_LISTED)


def _cut(text: str, chars: int = MAX_NAME_CHARS) -> str:
    return text if len(text) <= chars else f"{text[:chars]}..."
