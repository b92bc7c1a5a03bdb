"""What each preview listed, kept so that the operation which confirms it can touch that and nothing else.

A list holds ids and hashes, never a name. Only a preview that is built in steps stores names: its request meanwhile,
and then the details of its answer, until it expires or an erasure takes them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, delete, exists, select, tuple_, update

from bridge.store.database import Database
from bridge.store.ledger.rows import in_chunks
from bridge.store.packing import json_text, unpack
from bridge.store.schema import operations, preview_pages, previews

KEPT_SECONDS = 24 * 3600
PAGES_PER_WRITE = 100
# Bounds the disk that a script takes which previews a great many events again and again.
LARGE_PAGES, LARGE_KEPT = 20, 20


class SearchRequest(NamedTuple):
    """What a preview is to list."""

    action: str
    # The filters, with their times and names as they were understood.
    subject: dict[str, Any]
    made_at: float
    # Whether its operation has started already. What came after `made_at` is then not among what was meant.
    has_started: bool = False
    # Whatever else the action needs.
    extra: dict[str, Any] = {}  # noqa: RUF012 - a named tuple's default, and never changed

    @property
    def asked_at(self) -> float | None:
        return self.made_at if self.has_started else None


class StoredPreview(NamedTuple):
    id: str
    # Hashes: of the action and its filters as they were typed, and of the dataset that they were understood to name.
    asked: str
    understood: str
    # The times that the filters' ages stood for, and the counts that were shown.
    shown: dict[str, Any]
    operation_id: int | None = None
    # Set while it is being built, with how many events or runs have been read.
    search: SearchRequest | None = None
    progress: int = 0
    # The rest of its answer, for the caller who waits for it.
    details: dict[str, Any] | None = None


class PackedPage(NamedTuple):
    # A list has parts, such as one for each destination. Their pages are read in the order of their keys.
    part: str
    key: bytes
    content: bytes


def save(database: Database, preview: StoredPreview, pages: Sequence[PackedPage], now: float) -> None:
    """In several commits if it is large. Nobody knows its id until this returns."""
    with database.write() as connection:
        insert(connection, preview, now, len(pages))
    _save_pages(database, preview.id, pages)


def insert(connection: Connection, preview: StoredPreview, now: float, pages: int = 0) -> None:
    search = preview.search and json_text(preview.search._asdict())
    row = preview._asdict() | {"shown": json_text(preview.shown), "search": search, "pages": pages, "created_at": now}
    connection.execute(previews.insert().values(row))


def unbuilt(connection: Connection) -> dict[str, SearchRequest]:
    """By id, except those whose operation has been cancelled."""
    has_ended = exists().where(operations.c.id == previews.c.operation_id, operations.c.finished_at.is_not(None))
    query = select(previews.c.id, previews.c.search).where(previews.c.search.is_not(None), ~has_ended)
    return {id_: SearchRequest(**orjson.loads(search)) for id_, search in connection.execute(query)}


def note_progress(database: Database, preview_id: str, read: int) -> None:
    with database.write() as connection:
        connection.execute(update(previews).where(previews.c.id == preview_id).values(progress=read))


def finish(
    database: Database, preview_id: str, shown: dict[str, Any], details: dict[str, Any], pages: Sequence[PackedPage]
) -> None:
    """Stores the result of a search that was built in steps."""
    with database.write() as connection:
        # An earlier try may have stored some.
        connection.execute(delete(preview_pages).where(preview_pages.c.preview_id == preview_id))
    _save_pages(database, preview_id, pages)
    with database.write() as connection:
        if known := get(connection, preview_id, lock=True):
            # Nobody waits for the details once the operation has started.
            kept = None if known.operation_id else json_text(details)
            result = {"shown": json_text(known.shown | shown), "details": kept, "pages": len(pages), "search": None}
            connection.execute(update(previews).where(previews.c.id == preview_id).values(result))


def forget_names(connection: Connection) -> None:
    """Deletes the unconfirmed previews that store any, and the details of the others."""
    has_names = previews.c.search.is_not(None) | previews.c.details.is_not(None)
    connection.execute(delete(previews).where(has_names, previews.c.operation_id.is_(None)))
    connection.execute(update(previews).where(previews.c.details.is_not(None)).values(details=None))


def get(connection: Connection, preview_id: str, *, lock: bool = False) -> StoredPreview | None:
    query = select(*(previews.c[name] for name in StoredPreview._fields)).where(previews.c.id == preview_id)
    if (row := connection.execute(query.with_for_update() if lock else query).first()) is None:
        return None
    return StoredPreview._make(row)._replace(
        shown=orjson.loads(row.shown),
        search=row.search and SearchRequest(**orjson.loads(row.search)),
        progress=row.progress or 0,
        details=row.details and orjson.loads(row.details),
    )


def confirm(connection: Connection, preview_id: str, operation_id: int) -> None:
    connection.execute(update(previews).where(previews.c.id == preview_id).values(operation_id=operation_id))


def next_page(connection: Connection, preview_id: str, part: str, after: bytes) -> tuple[bytes, Any] | None:
    """Its key and its content."""
    query = select(preview_pages.c.key, preview_pages.c.content).order_by(preview_pages.c.key).limit(1)
    ours = preview_pages.c.preview_id == preview_id, preview_pages.c.part == part, preview_pages.c.key > after
    row = connection.execute(query.where(*ours)).first()
    return (row.key, unpack(row.content)) if row else None


def sweep(database: Database, now: float) -> bool:
    """One step. Says whether there may be more to do. A running operation keeps its list, however old."""
    is_in_use = exists().where(operations.c.id == previews.c.operation_id, operations.c.finished_at.is_(None))
    large = select(previews.c.id).where(previews.c.pages > LARGE_PAGES, previews.c.operation_id.is_(None))
    surplus = large.order_by(previews.c.created_at.desc()).offset(LARGE_KEPT).correlate(None)
    is_over = ~is_in_use & ((previews.c.created_at < now - KEPT_SECONDS) | previews.c.id.in_(surplus))
    # A preview that has been carried out stays, without its list, so that it cannot be confirmed again.
    needed = select(previews.c.id).where(previews.c.operation_id.is_(None) | is_in_use)
    key = tuple_(*preview_pages.primary_key.columns)
    with database.read() as connection:
        over = connection.scalars(select(previews.c.id).where(is_over).limit(PAGES_PER_WRITE)).all()
    if over:
        with database.write() as connection:
            # One that is being confirmed is locked, and is looked at again next time.
            idle = select(previews.c.id).where(previews.c.id.in_(over)).with_for_update(skip_locked=True)
            locked = connection.scalars(idle).all()
            connection.execute(delete(previews).where(previews.c.id.in_(locked), ~is_in_use))
    with database.read() as connection:
        spent = select(*key.clauses).where(preview_pages.c.preview_id.not_in(needed)).limit(PAGES_PER_WRITE)
        keys = [tuple(row) for row in connection.execute(spent)]
    if keys:
        with database.write() as connection:
            connection.execute(delete(preview_pages).where(key.in_(keys)))
    return PAGES_PER_WRITE in (len(over), len(keys))


def _save_pages(database: Database, preview_id: str, pages: Sequence[PackedPage]) -> None:
    rows = ({"preview_id": preview_id, **page._asdict()} for page in pages)
    for some in in_chunks(rows, PAGES_PER_WRITE):
        with database.write() as connection:
            connection.execute(preview_pages.insert(), some)
