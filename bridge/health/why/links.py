"""What the ledger says of one dataset's links: which runs drew them, and whether they still count."""

from typing import NamedTuple

from sqlalchemy import Connection

from bridge.events.times import moment
from bridge.graph.dormancy import mark_links
from bridge.health.why.findings import RUN_AGAIN, DatasetFinding, DatasetState
from bridge.store.ledger import endings
from bridge.store.ledger.datasets import by_id
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.link_history import JobLinkHistory
from bridge.store.ledger.links import CURRENT, JobLink, LedgerLink, LinkWithJobs, Period
from bridge.store.ledger.links_with_jobs import jobs_behind
from bridge.store.ledger.steps import step
from bridge.store.queue import mentions
from bridge.store.queue.arrivals import run_key
from bridge.translate.lineage import Ending
from bridge.wording import counted

# On each side of the dataset.
MAX_LINKS = 200


class DrawnLink(NamedTuple):
    """One job's part in one of the dataset's links."""

    edge: LedgerLink
    job: JobLink
    # The key of the last run to draw it. None if that run is no longer stored.
    run: bytes | None
    # For a past link: what ended it, unless a later run did.
    ending: Ending | None


class DatasetLinks(NamedTuple):
    fqn: str
    # The current links, or else the past ones. The latest first.
    links: list[DrawnLink]
    # How and when the dataset itself ceased to exist, unless it has been written since.
    ending: endings.LedgerEnding | None

    @property
    def current(self) -> set[tuple[str, str]]:
        return {(link.edge.source.fqn, link.edge.target.fqn) for link in self.links if link.job.current}

    @property
    def has_renewable(self) -> bool:
        """Whether one of the links is current, is not dormant, and has its run stored."""
        return any(link.job.current and not link.job.dormant and link.run for link in self.links)

    def life(self) -> tuple[DatasetFinding, float] | None:
        """The state and its time, if the dataset is gone or none of its links counts as a fact any more."""
        if self.ending:
            how = "dropped it" if self.ending.kind is Ending.DROPPED else "gave it another name"
            reason = f"A job {how}, so the links into it are past. Dataplex shows them until they are 30 days old."
            remedy = "They are current again once a job writes it."
            return DatasetFinding(DatasetState.DROPPED, reason, remedy), self.ending.at
        if not self.links:
            return None
        last = self.links[0].job
        if all(link.job.dormant for link in self.links):
            reason = (
                f"Its links are dormant: {last.name} last drew one on {moment(last.last_at):%Y-%m-%d}, and has been "
                "silent for much longer than usual. They are not renewed, and Dataplex forgets them after 30 days."
            )
            return DatasetFinding(DatasetState.DORMANT, reason, RUN_AGAIN), last.last_at
        if self.links[0].ending is Ending.RETIRED:
            reason = f"Its links are past, as an operator has retired {last.name}."
            return DatasetFinding(DatasetState.RETIRED, reason, "A new run draws them again."), last.last_at
        return None

    def notes(self) -> list[str]:
        """Sentences on those of its links that fare worse than its state says."""
        found = []
        if dormant := {link.edge.ends for link in self.links if link.edge.dormant}:
            found.append(f"{counted(len(dormant), 'link')} with it {'is' if len(dormant) == 1 else 'are'} dormant.")
        if self.links and (kind := self.links[0].ending):
            found.append(f"Its links are past: {self.links[0].edge.target.fqn} was {kind}.")
        if lost := [link.job.name for link in self.links if link.job.current and not (link.job.dormant or link.run)]:
            found.append(
                f"The bridge no longer has the last run of {lost[0]} to link it, "
                "so that link is neither mended nor renewed until the job runs again."
            )
        return found


def read_links(connection: Connection, fqn: str, now: float) -> DatasetLinks:
    found = _links_in(connection, fqn, CURRENT, now) or _links_in(connection, fqn, Period(), now)
    latest_first = sorted(((edge, job) for edge, jobs in found for job in jobs), key=lambda item: -item[1].last_at)
    links = [_drawn_link(connection, edge, job) for edge, job in latest_first[: 2 * MAX_LINKS]]
    stored = mentions.stored_among(connection, {link.run for link in links if link.run})
    links = [link if link.run in stored else link._replace(run=None) for link in links]
    id_ = dataset_id(fqn)
    ending, row = endings.latest(connection, id_), by_id(connection, [id_]).get(id_)
    # The run that drops a dataset counts as writing it.
    is_written_since = ending and row and (row.written_at or 0) > ending.at
    is_built = any(link.job.current and link.edge.target.fqn == fqn for link in links)
    return DatasetLinks(fqn, links, None if is_written_since or is_built else ending)


def _links_in(connection: Connection, fqn: str, period: Period, now: float) -> list[LinkWithJobs]:
    edges = [
        edge
        for upstream in (True, False)
        for edge, _ in step(connection, [dataset_id(fqn)], upstream=upstream, period=period, limit=MAX_LINKS)
    ]
    behind = jobs_behind(connection, edges, period)
    return mark_links(connection, [LinkWithJobs(edge, behind[edge.ends]) for edge in edges], period, now)


def _drawn_link(connection: Connection, edge: LedgerLink, job: JobLink) -> DrawnLink:
    history = JobLinkHistory(connection, job, dataset_id(edge.source.fqn), dataset_id(edge.target.fqn))
    run_id = history.last_run_id()
    periods = [] if job.current else history.periods()
    ending = history.endings().get(periods[-1][1]) if periods else None
    return DrawnLink(edge, job, run_key(job.destination, job.namespace, job.name, run_id) if run_id else None, ending)
