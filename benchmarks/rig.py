"""What the measures run on: empty databases, the real `serve`, and a look at its processes. Linux only."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Self

import psycopg
import pytest

from bridge.store.database import Database, StoreUnavailable
from bridge.store.migrate import open_database
from bridge.store.queue.arrivals import Arrival
from bridge.store.queue.inbox import Inbox
from tests.support.postgres import Postgres
from tests.support.server import Server

DATABASES = ("sqlite", "postgresql")
TITLES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}


class DurablePostgres(Postgres):
    """The tests' server does not sync its commits. This one has PostgreSQL's defaults."""

    def start(self) -> None:
        self._control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k {self.folder}")


class Rig(ExitStack):
    def __init__(self, quick: bool, databases: Sequence[str]) -> None:
        super().__init__()
        self._quick, self.databases, self._numbers = quick, list(databases), count()
        self.postgres: Postgres | None = None

    def __enter__(self) -> Self:
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bridge-bench-")))
        if "postgresql" in self.databases:
            try:
                self.postgres = self.enter_context(DurablePostgres())
            except pytest.skip.Exception as missing:
                print(missing, file=sys.stderr)
                self.databases.remove("postgresql")
        return self

    def size(self, full: int, quick: int) -> int:
        return quick if self._quick else full

    @contextmanager
    def empty_database(self, kind: str) -> Iterator[str]:
        """Gives its URL, and frees its disk afterwards."""
        if kind == "postgresql" and self.postgres:
            url = self.postgres.new_database()
            yield url
            server, _, name = url.rpartition("/")
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
        else:
            folder = self.folder / f"database{next(self._numbers)}"
            yield f"sqlite:///{folder}/bridge.db"
            shutil.rmtree(folder)

    @contextmanager
    def serving(self, database_url: str, emulator_address: str, **settings: object) -> Iterator[Server]:
        """Starts the bridge with its default settings but these, and waits until it is ready."""
        folder = self.folder / f"bridge{next(self._numbers)}"
        server = Server(folder, emulator_address, database_url=database_url, **settings)
        try:
            yield server.start()
        finally:
            server.kill()


@contextmanager
def opened(database_url: str) -> Iterator[tuple[Database, Inbox]]:
    with contextlib.closing(open_database(database_url)) as database:
        inbox = Inbox(database, max_backlog=10**9)
        try:
            yield database, inbox
        finally:
            inbox.close()


def fill(database_url: str, batches: Iterable[Sequence[Arrival]]) -> None:
    with opened(database_url) as (_, inbox):
        for batch in batches:
            try:
                inbox.store(batch)
            except StoreUnavailable:
                # One slow commit among thousands. A producer would send it again too.
                inbox.store(batch)


def cpu_seconds(*roots: int) -> float:
    """Of these processes and their descendants, ended ones included."""
    ticks = sum(int(tick) for _, fields in _family(roots) for tick in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def megabytes(root: int) -> float:
    """Proportional set size, so that pages which forked processes share count once."""
    rollups = "".join((folder / "smaps_rollup").read_text() for folder, _ in _family([root]))
    return sum(map(int, re.findall(r"^Pss: +(\d+)", rollups, re.MULTILINE))) * 1024 / 1e6


def _family(roots: Sequence[int]) -> Iterator[tuple[Path, list[str]]]:
    processes = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            processes[int(folder.name)] = folder, (folder / "stat").read_text().rpartition(")")[2].split()
    generation = [pid for pid in roots if pid in processes]
    while generation:
        yield from (processes[pid] for pid in generation)
        generation = [pid for pid, (_, fields) in processes.items() if int(fields[1]) in generation]
