"""Makes an attempt's writes, in order: process, run, table links, column links."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from weakref import WeakValueDictionary

from bridge.dataplex.answers import Answer, Meaning, judge
from bridge.dataplex.lineage_api import LineageApi
from bridge.dataplex.pace import Pacer
from bridge.delivery.breaker import Breaker
from bridge.delivery.planner import RunAttempt
from bridge.plan.memory import Progress, RunMemory
from bridge.plan.processes import ProcessRecord
from bridge.plan.renewal import renewal_run
from bridge.translate.ids import new_request_id

ApiCall = Callable[[], Awaitable[Answer]]


@dataclass
class SharedProcess:
    """A job's process while any of its runs is in flight. One of them writes it, and the others wait for that."""

    record: ProcessRecord
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass
class AttemptResult:
    """What became of an attempt."""

    attempt: RunAttempt
    is_probe: bool
    # Held until the outcome is stored, so that no later run of the job mistakes it for unwritten.
    process: SharedProcess | None
    # None if it was put off before it could finish, through no fault of the API's.
    meaning: Meaning | None = None
    answer: Answer | None = None
    calls: int = 0
    links: int = 0
    renewed_links: int = 0
    # Whether any links or messages got through. Writing a parent again and again is no progress.
    progressed: bool = False
    wrote_columns: bool = False
    # Sending raised, through a fault of the bridge's own.
    has_crashed: bool = False
    written_process: ProcessRecord | None = None


class AttemptEnded(Exception):
    """The attempt ends here, with its result's meaning set."""


class Sender:
    def __init__(self, api: LineageApi, pacer: Pacer, breaker: Breaker) -> None:
        self._api = api
        self._pacer = pacer
        self._breaker = breaker
        self._processes: WeakValueDictionary[str, SharedProcess] = WeakValueDictionary()
        self.is_paused = False

    def prepare(self, attempt: RunAttempt, is_probe: bool) -> AttemptResult:
        shared = None
        if record := attempt.process:
            shared = self._processes.setdefault(record.id, SharedProcess(record))
            if record.version > shared.record.version:
                shared.record = record
        return AttemptResult(attempt, is_probe, shared)

    async def send(self, result: AttemptResult) -> None:
        memory = result.attempt.memory
        try:
            if memory and result.process:
                await self._send_process(result, result.process)
                await self._send_run(result, memory)
                await self._send_links(result, memory)
            elif memory:
                await self._send_messages(result, memory)
            result.meaning = Meaning.WRITTEN
        except AttemptEnded:
            pass

    async def _send_process(self, result: AttemptResult, shared: SharedProcess) -> None:
        async with shared.lock:
            record = shared.record
            if record.written_at is not None:
                return
            forms = [record.process, replace(record.process, attributes={})][: 1 + bool(record.process.attributes)]
            # Google may answer an old request id from memory, so each UpdateProcess has a new one.
            writes = [partial(self._api.write_process, record.id, form, new_request_id()) for form in forms]
            await self._first_accepted(result, writes, "process")
            result.written_process = record
            if shared.record is record:
                shared.record = record._replace(written_at=time.time())

    async def _send_run(self, result: AttemptResult, memory: RunMemory) -> None:
        write = memory.run
        if write is None or write.progress is not Progress.PLANNED:
            return
        send = partial(self._api.write_run, result.attempt.run_name)
        writes = [partial(send, write.run, write.request_id)]
        if write.run.attributes:
            writes.append(partial(send, replace(write.run, attributes={}), new_request_id()))
        await self._first_accepted(result, writes, "run")
        write.progress = Progress.WRITTEN

    async def _first_accepted(self, result: AttemptResult, writes: Sequence[ApiCall], what: str) -> None:
        """Attributes are what Google is likeliest to refuse, and links matter more than they do."""
        refusal = None
        for write in writes:
            answer = await self._call(result, write, has_fallback=write is not writes[-1])
            if judge(answer) is Meaning.WRITTEN:
                if refusal:
                    result.attempt.history.notes.append(f"The {what} was written without its attributes. {refusal}")
                return
            refusal = answer
        result.meaning = Meaning.REFUSED
        raise AttemptEnded

    async def _send_links(self, result: AttemptResult, memory: RunMemory) -> None:
        planned = [write for write in memory.lineage_events if write.progress is Progress.PLANNED]
        table_refusal = None
        for name, write in {write.renewal: write for write in planned if write.renewal}.items():
            run = renewal_run(write, result.attempt.run.run_id)
            await self._first_accepted(result, [partial(self._api.write_run, name, run, new_request_id())], "run")
        # Every one is tried, so that afterwards each is known to be written or refused.
        for write in sorted(planned, key=lambda write: write.of_columns):
            run_name = write.renewal or result.attempt.run_name
            answer = await self._call(result, partial(self._api.write_links, run_name, write))
            if judge(answer) is Meaning.WRITTEN:
                write.progress, result.progressed = Progress.WRITTEN, True
                write.written_at = result.attempt.run.taken_at
                result.links += len(write.links)
                result.renewed_links += len(write.links) if write.renewal else 0
                result.wrote_columns |= write.of_columns
            else:
                write.progress, write.refusal = Progress.REFUSED, str(answer)
                # Whether Google takes column links from custom sources is unconfirmed, so their refusal fails nothing.
                table_refusal = table_refusal or (None if write.of_columns else answer)
        if table_refusal:
            result.meaning, result.answer = Meaning.REFUSED, table_refusal
            raise AttemptEnded

    async def _send_messages(self, result: AttemptResult, memory: RunMemory) -> None:
        refusal = None
        for write in memory.messages:
            if write.progress is Progress.PLANNED:
                body = result.attempt.bodies[write.digest]
                answer = await self._call(result, partial(self._api.write_message, body, write.request_id))
                if judge(answer) is Meaning.WRITTEN:
                    write.progress, result.progressed = Progress.WRITTEN, True
                else:
                    write.progress, refusal = Progress.REFUSED, refusal or answer
        if refusal:
            result.meaning, result.answer = Meaning.REFUSED, refusal
            raise AttemptEnded

    async def _call(self, result: AttemptResult, write: ApiCall, has_fallback: bool = False) -> Answer:
        """Returns only if the write was made or refused."""
        if not await self._pacer.turn(lambda: not self.is_paused and (result.is_probe or not self._breaker.is_tripped)):
            raise AttemptEnded
        result.answer = answer = await write()
        result.calls += 1
        if has_fallback and judge(answer) is Meaning.REFUSED:
            return answer

        attempt, meaning = result.attempt, judge(answer)
        run = None if attempt.history.tries.strikes else attempt.run.key
        self._breaker.observe(answer, meaning, time.time(), run=run, is_probe=result.is_probe)
        self._pacer.follow(meaning)
        if meaning not in (Meaning.WRITTEN, Meaning.REFUSED):
            result.meaning = meaning
            raise AttemptEnded
        return answer
