"""A preview's list of what each job loses in the ledger. It is sorted by job, so a step reads only its jobs' pages."""

from collections.abc import Callable, Iterable

from bridge.operations.previews import Listing
from bridge.store import previews
from bridge.store.database import Database
from bridge.store.ledger.removal import LedgerJob
from bridge.translate.ids import digest

LINKS_PART = "ledger"
DATASETS_PART = "datasets"
MARKS_PER_PAGE = 1000


def add(listing: Listing, part: str, items: Iterable[tuple[LedgerJob, object]]) -> None:
    marks = sorted({_mark(*job) + _mark(item) for job, item in items})
    for first in range(0, len(marks), MARKS_PER_PAGE):
        page = marks[first : first + MARKS_PER_PAGE]
        listing.add(part, page, key=page[-1].encode())


def shown_of(database: Database, preview_id: str | None, part: str, job: LedgerJob) -> Callable[[object], bool]:
    """Tells whether an item of the job is in the list. An operation that has no list covers every one."""
    if preview_id is None:
        return lambda _: True
    prefix, marks = _mark(*job), set[str]()
    after = prefix.encode()
    with database.read() as connection:
        while after.startswith(prefix.encode()) and (page := previews.next_page(connection, preview_id, part, after)):
            after, listed = page
            marks.update(listed)
    return lambda item: prefix + _mark(item) in marks


def _mark(*parts: object) -> str:
    return digest(*parts)[:16]
