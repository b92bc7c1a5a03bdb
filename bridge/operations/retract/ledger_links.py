"""Which of the ledger's links a retraction takes with it. The ledger knows jobs and not runs, so this comes last."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bridge.operations.retract.selection import Selection
from bridge.store.database import Database
from bridge.store.ledger import removal as ledger_removal
from bridge.store.ledger.removal import DrawnLink, LedgerJob, LinkFilter
from bridge.store.queue import remembered
from bridge.store.queue.remembered import RunScope
from bridge.translate.ids import link_mark
from bridge.translate.lineage import Link, LinkIdentity

PAGE = 2000


class JobLinks(NamedTuple):
    """Over all the runs of a job that are still remembered."""

    drawn: set[LinkIdentity]
    retracted: set[str]

    def has_retracted(self, link: Link) -> bool:
        return link_mark(link) in self.retracted

    def takes(self, link: Link, wanted: Selection) -> bool:
        return link.identity not in self.drawn and (wanted.is_by_name_alone or self.has_retracted(link))


def links_of(database: Database, job: LedgerJob) -> JobLinks:
    found = JobLinks(set(), set())
    for run in remembered.each(database, RunScope(*job)):
        memory = run.memory()
        found.drawn.update(link.identity for write in memory.lineage_events for link in write.links)
        found.retracted.update(memory.retracted, memory.withdrawn)
    return found


def page(
    database: Database, wanted: Selection, destination: str, columns: bool, after: DrawnLink | None
) -> list[DrawnLink]:
    by_name = LinkFilter(wanted.job, wanted.namespace, destination, wanted.dataset)
    with database.read() as connection:
        return ledger_removal.matching_links(connection, by_name, PAGE, columns=columns, after=after)


def each(database: Database, wanted: Selection, destination: str) -> Iterator[DrawnLink]:
    for columns in (False, True):
        after = None
        while found := page(database, wanted, destination, columns, after):
            yield from found
            after = found[-1]


def job_of(drawn: DrawnLink) -> LedgerJob:
    return LedgerJob(drawn.destination, drawn.job_namespace, drawn.job_name)


def to_cursor(drawn: DrawnLink) -> list[Any]:
    link = drawn.link
    return [drawn.job_namespace, drawn.job_name, *link.ends, list(link.source_field), list(link.target_field)]


def from_cursor(destination: str, cursor: list[Any]) -> DrawnLink:
    namespace, name, source, target, source_field, target_field = cursor
    return DrawnLink(destination, namespace, name, Link(source, target, tuple(source_field), tuple(target_field)), 0, 0)
