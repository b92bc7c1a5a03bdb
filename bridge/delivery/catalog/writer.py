"""The calls that bring one entry at Google to what the store wants, without touching anybody else's."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from bridge.dataplex.answers import Answer, Meaning, Method, judge
from bridge.dataplex.catalog_api import CatalogApi
from bridge.dataplex.pace import Pacer
from bridge.store.catalog.queue import DueEntry
from bridge.translate.lineage import DatasetDescription

# Google allows 20 writes of groups a minute.
GROUP_SECONDS = 5
NOT_OURS = Answer(Method.GET_ENTRY, "NOT_OURS", message="an entry that the bridge did not make has this id or name")


class EntryWriter:
    def __init__(self, api: CatalogApi, pacer: Pacer) -> None:
        self._api, self._pacer = api, pacer
        self._group_lock = asyncio.Lock()
        self._group_attempt: tuple[float, Answer] | None = None

    async def send(self, entry: DueEntry) -> Answer:
        """Gives the answer that settles this try."""
        if entry.wanted is None:
            return await self._erase(entry.key)
        if entry.written_version is None:
            created = await self._create(entry.key, entry.wanted)
            if created.code != "ALREADY_EXISTS":
                return created
        found, is_ours = await self._look_up(entry.key)
        if found.code == "NOT_FOUND":
            created = await self._create(entry.key, entry.wanted)
            # Nothing has its id, so what exists is another entry with its fully qualified name.
            return NOT_OURS if created.code == "ALREADY_EXISTS" else created
        if found.code != "OK":
            return found
        if not is_ours:
            return NOT_OURS
        if entry.written_version == entry.version:
            return found
        updated = await self._write(self._api.update, entry.key, entry.wanted)
        return NOT_OURS if updated.code == "ALREADY_EXISTS" else updated

    async def _erase(self, key: bytes) -> Answer:
        found, is_ours = await self._look_up(key)
        if is_ours:
            return await self._pacer.call(partial(self._api.delete, key))
        return Answer(Method.GET_ENTRY) if found.code == "NOT_FOUND" else found

    async def _create(self, key: bytes, wanted: DatasetDescription) -> Answer:
        created = await self._write(self._api.create, key, wanted)
        if created.code != "NOT_FOUND":
            return created
        group = await self._create_group()
        return await self._write(self._api.create, key, wanted) if judge(group) is Meaning.WRITTEN else group

    async def _create_group(self) -> Answer:
        """The entries in flight all miss the group together, and share one call."""
        async with self._group_lock:
            if self._group_attempt is None or time.monotonic() - self._group_attempt[0] >= GROUP_SECONDS:
                answer = await self._api.create_group()
                self._group_attempt = time.monotonic(), answer
            return self._group_attempt[1]

    async def _write(
        self, call: Callable[[bytes, DatasetDescription], Awaitable[Answer]], key: bytes, wanted: DatasetDescription
    ) -> Answer:
        """The schema is what Google is likeliest to refuse, and a page without it still opens the graph."""
        answer = await self._pacer.call(partial(call, key, wanted))
        if wanted.columns and judge(answer) is Meaning.REFUSED:
            bare = await self._pacer.call(partial(call, key, wanted._replace(columns=())))
            if bare.code != "OK":
                return bare
            return Answer(answer.method, answer.code, answer.reason, f"written without its schema. {answer.message}")
        return answer

    async def _look_up(self, key: bytes) -> tuple[Answer, bool]:
        # Reads have a larger quota of their own, which the pace of the writes keeps them under too.
        await self._pacer.turn(lambda: True)
        return await self._api.look_up(key)
