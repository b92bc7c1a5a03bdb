from bridge.operations.previews import Listing
from bridge.operations.retract import marks
from bridge.store import previews
from bridge.store.ledger.removal import LedgerJob


def test_each_job_finds_just_its_own_items_and_reads_only_their_pages(sqlite_database, monkeypatch):
    monkeypatch.setattr(marks, "MARKS_PER_PAGE", 3)
    items = {LedgerJob("shop/us", "ns", f"job{size}"): list(range(size)) for size in range(9)}
    listing = Listing()
    marks.add(listing, "part", ((job, item) for job, theirs in items.items() for item in theirs))
    previews.save(sqlite_database, previews.StoredPreview("id", "", "", {}), listing.pages, 0)
    reads, next_page = [], previews.next_page
    monkeypatch.setattr(previews, "next_page", lambda *place: reads.append(place) or next_page(*place))

    for job, theirs in items.items():
        reads.clear()
        assert list(filter(marks.shown_of(sqlite_database, "id", "part", job), range(9))) == theirs
        assert len(reads) <= len(theirs) // 3 + 2
