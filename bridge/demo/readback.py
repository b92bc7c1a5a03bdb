"""What the API holds, read with Google's client, against what the events should have drawn."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from google.cloud.datacatalog_lineage_v1 import LineageClient

from bridge.events.envelope import accept
from bridge.events.scrub.scrubber import ScrubPolicy
from bridge.plan.dry_run import DryRun
from bridge.translate.rules import Rules


class Ends(NamedTuple):
    source: str
    target: str
    # Both are empty for a link between tables.
    source_field: tuple[str, ...] = ()
    target_field: tuple[str, ...] = ()


class Drawn(NamedTuple):
    job: str
    run: str
    ends: Ends


def read_links(client: LineageClient, project: str, location: str) -> list[Drawn]:
    return [
        Drawn(process.display_name, run.name, _ends(link.source, link.target))
        for process in client.list_processes(parent=f"projects/{project}/locations/{location}")
        for run in client.list_runs(parent=process.name)
        for event in client.list_lineage_events(parent=run.name)
        for link in event.links
    ]


def _ends(source: Any, target: Any) -> Ends:
    return Ends(source.fully_qualified_name, target.fully_qualified_name, tuple(source.field), tuple(target.field))


def expected_links(documents: Iterable[object]) -> set[Ends]:
    """By a dry run, which involves neither the receiver, the store nor delivery."""
    dry_run = DryRun(Rules(), (), None)
    for document in documents:
        dry_run.add(accept(document, ScrubPolicy()))
    return {
        Ends(link["source"], link["target"], tuple(link.get("source_field", ())), tuple(link.get("target_field", ())))
        for run in dry_run.result(with_reasons=False)["runs"]
        if run["link_status"] == "written"
        for link in (*run["table_links"], *run["column_links"])
    }


def shortfall(drawn: list[Drawn], expected: set[Ends]) -> str | None:
    if not drawn:
        return "the API holds no lineage at all"
    if missing := sorted(expected - {link.ends for link in drawn}):
        example = f"{missing[0].source} -> {missing[0].target}"
        return f"the API lacks {len(missing)} of {len(expected)} links, such as {example}"
    link, times = Counter(drawn).most_common(1)[0]
    if times > 1:
        return f"one run has the link {link.ends.source} -> {link.ends.target} {times} times"
    return None
