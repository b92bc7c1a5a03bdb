"""One selftest: its token, its time to wait, and the record of what it has written."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from bridge.dataplex.answers import Meaning, judge
from bridge.dataplex.connection import Connection
from bridge.dataplex.selftest_calls import CallFailed, CatalogCalls, LineageCalls
from bridge.events.event import Payload
from bridge.translate.lineage import Link

PREFIX = "dataplex-bridge-selftest"
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.25, 5


@dataclass
class Traces:
    """What may exist at Google."""

    processes: set[str] = field(default_factory=set)
    entries: set[str] = field(default_factory=set)
    groups: set[str] = field(default_factory=set)
    # Of the messages that gave no reply, and so may have made a process whose name only a listing tells.
    unanswered_jobs: set[str] = field(default_factory=set)


class Experiment:
    def __init__(
        self,
        connection: Connection,
        wait_seconds: float,
        group_wait_seconds: float,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.connection = connection
        self.wait_seconds = wait_seconds
        self.group_wait_seconds = group_wait_seconds
        self._sleep = sleep
        self.mark = f"{PREFIX}-{secrets.token_hex(4)}"
        self.lineage = LineageCalls(connection, sleep)
        self.traces = Traces()
        self.now = datetime.now(UTC)
        self.interrupted = threading.Event()

    @cached_property
    def catalog(self) -> CatalogCalls:
        return CatalogCalls(self.connection, PREFIX, self._sleep)

    @property
    def cataloged_table(self) -> dict[str, str]:
        """The table that gets a catalog entry, as a producer would name it."""
        return {"namespace": f"postgres://{self.mark}.invalid:5432", "name": "shop.public.Orders"}

    def close(self) -> None:
        self.lineage.close()
        if "catalog" in vars(self):
            self.catalog.close()

    def link(self, label: str) -> Link:
        return Link(f"custom:{self.mark}/{label}/source", f"custom:{self.mark}/{label}/target")

    def new_run(self, label: str, at: datetime | None = None) -> str:
        """In a process of its own, so that no probe depends on another."""
        process = f"processes/{self.mark}-{label}"
        with recording(self.traces.processes, process):
            self.lineage.write_process(process)
        self.lineage.write_run(f"{process}/runs/one", at or self.now)
        return f"{process}/runs/one"

    def write(self, run: str, event_id: str, link: Link, at: datetime | None = None) -> None:
        """As in delivery, a name that exists is success: an earlier try has got through."""
        with ignoring("ALREADY_EXISTS"):
            self.lineage.write_link(run, event_id, link, at or self.now)

    def names_given(self, label: str, inputs: list[Payload]) -> set[str]:
        """What Google's own OpenLineage call makes of these datasets."""
        output = {"namespace": "custom", "name": f"{self.mark}/{label}/target"}
        with recording(self.traces.unanswered_jobs, label, unless=(Meaning.BLOCKED,)):
            run = self.lineage.write_message(self.mark, label, inputs, output)
        self.traces.processes.add(run.partition("/runs/")[0])
        self.traces.unanswered_jobs.discard(label)
        return {source for source, *_ in self.lineage.links(run)}

    def seconds_until(self, is_so: Callable[[], bool], limit: float) -> float | None:
        """None if it is still not so after `limit` seconds. It asks at least once."""
        began, pause = time.monotonic(), FIRST_POLL_SECONDS
        while not is_so():
            left = began + limit - time.monotonic()
            if left <= 0 or self.interrupted.wait(min(pause, left)):
                return None
            pause = min(2 * pause, LONGEST_POLL_SECONDS)
        return time.monotonic() - began


@contextmanager
def recording(
    names: set[str], name: str, unless: tuple[Meaning, ...] = (Meaning.BLOCKED, Meaning.REFUSED)
) -> Iterator[None]:
    """Notes the name before the write, since one that times out may have happened."""
    names.add(name)
    try:
        yield
    except CallFailed as failure:
        if judge(failure.answer) in unless:
            names.discard(name)
        raise


@contextmanager
def ignoring(code: str) -> Iterator[None]:
    try:
        yield
    except CallFailed as failure:
        if failure.answer.code != code:
            raise
