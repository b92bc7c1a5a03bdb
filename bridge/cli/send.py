"""`dataplex-bridge send`: a backfill from files, or the events of a pipe as they come."""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from time import time
from typing import NamedTuple

import click
import orjson

from bridge.cli.client import BridgeClient, Json, Refused, Unreachable, json_option, read_secret, url_option
from bridge.cli.pipes import Pipes
from bridge.cli.terminal import print_json, progress_bar, say, timings, warn
from bridge.errors import BridgeError
from bridge.events.files import FileRecord, read_events, total_size
from bridge.events.times import normal_time
from bridge.wording import counted

BATCH_EVENTS = 500
# The bridge reads only a few larger bodies at a time, and a backfill should leave that room to producers.
BATCH_BYTES = 1000 * 1000
LONGEST_PAUSE_SECONDS = 10
ERRORS_LISTED = 1000
HEADERS = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
BACKFILL = {"X-Bridge-Backfill": "true"}


class EventToSend(NamedTuple):
    file: str
    line: int
    body: bytes


@dataclass
class Summary:
    stored: int = 0
    duplicates: int = 0
    # Those that could not be read, and those that the bridge rejected.
    failed: int = 0
    errors: list[Json] = field(default_factory=list)
    older_than_30_days: int = 0

    def fail(self, file: str, line: int, message: str) -> None:
        self.failed += 1
        if self.failed <= ERRORS_LISTED:
            self.errors.append({"file": file, "line": line, "message": message})

    def __str__(self) -> str:
        return (
            f"{counted(self.stored, 'event')} stored, {self.duplicates:,} stored before, {self.failed:,} not accepted"
        )


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--retry-for",
    type=click.IntRange(0),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="How long to keep trying a batch while the bridge cannot store.",
)
@click.option("--live", is_flag=True, help="These are live events, not a backfill that may wait for the producers'.")
@json_option
@url_option
def send(files: tuple[str, ...], retry_for: int, live: bool, as_json: bool, url: str) -> None:
    """Send files of events to a running bridge. Running it twice is safe.

    A FILE holds OpenLineage events as JSON or JSON Lines, and may be gzipped. It may also be a folder, or - for
    standard input. A pipe's events are sent as they come, and SIGTERM or Ctrl-C ends it once it is empty. Where the
    bridge asks for a key, set BRIDGE_API_KEY or BRIDGE_API_KEY_FILE.
    """
    size, summary = total_size(files), Summary()
    client = BridgeClient(url, read_secret("BRIDGE_API_KEY"), "BRIDGE_API_KEY")
    batch = OpenBatch(BatchSender(client, summary, retry_for, HEADERS if live else HEADERS | BACKFILL).send)
    pipes = Pipes(when_empty=batch.flush)
    try:
        with progress_bar() as bar, pipes.ending_on_signal() if size is None else nullcontext():
            task = bar.add_task("Sending", total=size, detail="")

            def show(read: int) -> None:
                bar.update(task, advance=read, detail=counted(summary.stored + summary.duplicates, "event"))

            for entry in _entries(read_events(files, show, pipes.followed), summary):
                batch.add(entry)
            batch.flush()
        if pipes.was_cut_short:
            raise BridgeError("Stopped while the pipe was still being written to, so the rest of it was not read.")
    except BridgeError as error:
        if not (summary.stored or summary.duplicates):
            raise
        raise BridgeError(f"{error} So far: {summary}.", "It is safe to send the same files again.") from None
    _report(summary, as_json)


def _report(summary: Summary, as_json: bool) -> None:
    from bridge.plan.writes import MAY_NEVER_BE_FOUND

    if summary == Summary():
        raise BridgeError("No events were found.", "Give a file of OpenLineage events in JSON.")
    for error in summary.errors:
        say(f"{error['file']}:{error['line']}: {error['message']}", err=True)
    if summary.failed > ERRORS_LISTED:
        say(f"and {summary.failed - ERRORS_LISTED:,} more", err=True)
    if summary.older_than_30_days:
        old = counted(summary.older_than_30_days, "event is", "events are")
        warn(f"{old} over 30 days old. {MAY_NEVER_BE_FOUND} The bridge's ledger keeps them.")
    if as_json:
        print_json(asdict(summary))
    else:
        say(f"{summary}.")
    if summary.failed:
        raise click.exceptions.Exit(1)


def _entries(records: Iterable[FileRecord], summary: Summary) -> Iterator[EventToSend]:
    from bridge.plan.writes import is_too_old

    for record in records:
        if record.error:
            summary.fail(record.source, record.line, record.error)
            continue
        dated = normal_time(record.document.get("eventTime")) if isinstance(record.document, dict) else None
        summary.older_than_30_days += bool(dated and is_too_old(dated, time()))
        try:
            yield EventToSend(record.source, record.line, _encoded(record.document))
        except RecursionError:
            summary.fail(record.source, record.line, "is nested too deeply; take out the facet that holds such a tree")


def _encoded(document: object) -> bytes:
    try:
        return orjson.dumps(document)
    except orjson.JSONEncodeError:
        # A lone surrogate, a huge integer or deep nesting, all of which the bridge takes.
        return json.dumps(document).encode()


class OpenBatch:
    """Gathers events, and has them sent when no more fit."""

    def __init__(self, send_all: Callable[[list[EventToSend]], None]) -> None:
        self._send_all, self._entries, self._size = send_all, list[EventToSend](), 0

    def add(self, entry: EventToSend) -> None:
        if len(self._entries) == BATCH_EVENTS or self._size + len(entry.body) > BATCH_BYTES:
            self.flush()
        self._entries.append(entry)
        self._size += len(entry.body) + 1

    def flush(self) -> None:
        if self._entries:
            self._send_all(self._entries)
        self._entries, self._size = [], 0


class BatchSender:
    def __init__(self, client: BridgeClient, summary: Summary, retry_for: float, headers: dict[str, str]) -> None:
        self._client, self._summary, self._retry_for, self._headers = client, summary, retry_for, headers
        self._has_answered = False

    def send(self, batch: list[EventToSend]) -> None:
        try:
            answer = self._post(gzip.compress(b"[%b]" % b",".join(entry.body for entry in batch), compresslevel=1))
        except Refused as refusal:
            if refusal.status not in (400, 413):
                raise
            self._narrow_down(batch, refusal)
            return
        self._summary.duplicates += answer["summary"]["duplicates"]
        self._summary.stored += answer["summary"]["successful"] - answer["summary"]["duplicates"]
        for failure in answer["failed_events"]:
            entry = batch[failure["index"]]
            self._summary.fail(entry.file, entry.line, failure["reason"])

    def _narrow_down(self, batch: list[EventToSend], refusal: Refused) -> None:
        """One event, or a proxy's limit on size, has had the whole batch refused."""
        if len(batch) > 1:
            self.send(batch[: len(batch) // 2])
            self.send(batch[len(batch) // 2 :])
        elif refusal.field or refusal.status == 413:
            self._summary.fail(batch[0].file, batch[0].line, str(refusal))
        else:
            raise refusal

    def _post(self, body: bytes) -> Json:
        waited, pause = 0, 1
        while True:
            try:
                answer = self._client.post_bytes("/lineage/batch", body, self._headers)
            except (Refused, Unreachable) as error:
                self._has_answered |= isinstance(error, Refused)
                # A bridge that was never there is most likely a wrong address, and waiting would only hide that.
                is_transient = error.is_transient if isinstance(error, Refused) else self._has_answered
                if not is_transient or waited >= self._retry_for:
                    raise
                if not waited:
                    warn(f"Waiting for up to {self._retry_for} s. {error}")
                timings().sleep(pause)
                waited, pause = waited + pause, min(2 * pause, LONGEST_PAUSE_SECONDS)
            else:
                self._has_answered = True
                return answer
