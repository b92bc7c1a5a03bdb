"""What each preview listed, kept so that the operation which confirms it can touch that and nothing else.

A list holds ids and hashes, never a name, so an erasure has nothing to take out of it.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, delete, exists, insert, select, tuple_, update

from bridge.store.database import Database
from bridge.store.packing import unpack
from bridge.store.schema import operations, preview_pages, previews

KEPT_SECONDS = 24 * 3600
PAGES_PER_WRITE = 100
# Bounds the disk that a script takes which previews a great many events again and again.
LARGE_PAGES, LARGE_KEPT = 20, 20


class StoredPreview(NamedTuple):
    id: str
    # Hashes: of the action and its filters as they were typed, and of the dataset that they were understood to name.
    asked: str
    understood: str
    # The times that the filters' ages stood for, and the counts that were shown.
    shown: dict[str, Any]
    operation_id: int | None = None


class PackedPage(NamedTuple):
    # A list has parts, such as one for each destination. Their pages are read in the order of their keys.
    part: str
    key: bytes
    content: bytes


def save(database: Database, preview: StoredPreview, pages: Sequence[PackedPage], now: float) -> None:
    """In several commits if it is large. Nobody knows its id until this returns."""
    row = preview._asdict() | {"shown": orjson.dumps(preview.shown).decode(), "pages": len(pages), "created_at": now}
    rows = ({"preview_id": preview.id, **page._asdict()} for page in pages)
    with database.write() as connection:
        connection.execute(insert(previews).values(row))
        if first := list(islice(rows, PAGES_PER_WRITE)):
            connection.execute(insert(preview_pages), first)
    while some := list(islice(rows, PAGES_PER_WRITE)):
        with database.write() as connection:
            connection.execute(insert(preview_pages), some)


def get(connection: Connection, preview_id: str, *, lock: bool = False) -> StoredPreview | None:
    query = select(*(previews.c[name] for name in StoredPreview._fields)).where(previews.c.id == preview_id)
    row = connection.execute(query.with_for_update() if lock else query).first()
    return StoredPreview._make(row)._replace(shown=orjson.loads(row.shown)) if row else None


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
