"""The bridge's replicas with their database and API, and the processes that they consist of."""

import contextlib
import json
import multiprocessing
import subprocess
from contextlib import ExitStack
from multiprocessing.managers import BaseManager
from pathlib import Path

from bridge.emulator import Emulator
from tests.chaos.disk import Disk
from tests.chaos.workload import LOCATIONS, WRONG_REWRITE
from tests.support.db_proxy import DatabaseProxy
from tests.support.postgres import Postgres
from tests.support.server import COMMAND, Server, environment
from tests.support.waiting import wait_for


def children_of(pid):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return [
            int(child) for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()
        ]
    return []


def descendants_of(pid):
    return [each for child in children_of(pid) for each in (child, *descendants_of(child))]


def command_line(pid):
    """Empty once the process has ended, although its parent may list it until it collects the exit status."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/cmdline").read_bytes()
    return b""


class _ProxyProcess(BaseManager):
    """In this process, each statement would wait for the emulator and the producers to give up Python's lock."""


def _open_proxy(port):
    return DatabaseProxy(port).__enter__()


_ProxyProcess.register("open", _open_proxy)


class Deployment(ExitStack):
    """One replica on SQLite, or two on PostgreSQL, each with a spool."""

    def __init__(self, kind, folder, seed, disk_megabytes=None):
        super().__init__()
        self._kind, self._folder, self._seed, self._disk_megabytes = kind, folder, seed, disk_megabytes
        self.postgres, self.proxy, self.replicas = None, None, []
        self.refused_events = 0
        self.has_wrong_rule = False
        # The runs that blows have sent, each in one event.
        self.further_runs = {}

    def start(self, with_proxy=False, renew_after_seconds=None):
        self.disk = self.enter_context(Disk(self._folder / "disk", self._disk_megabytes))
        self.api = self.enter_context(Emulator(latency=0.02, quotas=None, seed=self._seed))
        if self._kind == "postgresql":
            # Its own user has to reach its folder, which it cannot below a test's.
            self.postgres = self.enter_context(Postgres(self.disk.folder if self.disk.is_mounted else None))
        url = self.postgres.new_database() if self.postgres else f"sqlite:///{self.disk.folder}/bridge.db"
        if with_proxy:
            process = self.enter_context(_ProxyProcess(ctx=multiprocessing.get_context("spawn")))
            self.proxy = process.open(self.postgres.port)
            url = self.proxy.before(url)
        settings = {
            "database_url": url,
            "spool_dir": "spool" if self.postgres else None,
            "routes": json.dumps([{"namespace": name, "project": "shop", "location": name} for name in LOCATIONS]),
            "writes_per_minute": 60_000,
            "config": self._folder / "bridge.yaml",
            "renew_after_days": renew_after_seconds and renew_after_seconds / 86_400,
        }
        self._write_rules()
        for number in range(2 if self.postgres else 1):
            self.replicas.append(Server(self._folder / f"replica{number}", self.api.address, **settings))
            self.callback(self.replicas[-1].kill)
            self.replicas[-1].start(wait=False)
        self.await_ready()

    def await_ready(self):
        for replica in self.replicas:
            wait_for(replica.is_ready, "a replica to be ready", 90)

    def await_empty_spools(self, seconds=120):
        """And for each replica to have the database again."""

        def is_empty(replica):
            status = replica.request("GET", "/api/v1/status").json()
            return "events" in status and not (status["spool"] or {}).get("events")

        wait_for(lambda: all(map(is_empty, self.replicas)), "the spools to drain", seconds)

    def await_calls(self):
        """So that the next blow falls amid writes."""
        before = self.api.calls.total()
        wait_for(lambda: self.api.calls.total() > before or not self.pending(), "delivery to resume", 120)

    def pending(self):
        return self.status()["events"]["pending"]

    def status(self):
        def with_database():
            status = self.replicas[0].request("GET", "/api/v1/status").json()
            return "events" in status and status

        return wait_for(with_database, "the status")

    def deliverers(self):
        """The replica and the process id of each process that reports for a destination, or last did."""

        def living():
            holders = {
                int(d["delivered_by"].split("-")[-2]) for d in self.status()["destinations"] if d["delivered_by"]
            }
            return [(r, pid) for r in self.replicas for pid in children_of(r.process.pid) if pid in holders]

        return wait_for(living, "a process to deliver", 90)

    def receivers(self, replica):
        """Gunicorn's workers: the children of its master, which is the supervisor's child."""
        supervisor = replica.process.pid

        def forks():
            grandchildren = {pid for child in children_of(supervisor) for pid in children_of(child)}
            return sorted(pid for pid in grandchildren if command_line(pid) == command_line(supervisor))

        return wait_for(forks, "a worker")

    def worker_processes(self):
        """Those that read SQL and plan heavy runs."""
        every = (pid for replica in self.replicas for pid in descendants_of(replica.process.pid))
        return [pid for pid in every if b"bridge.worker_process" in command_line(pid)]

    def mend(self, *, has_wrong_rule, wait):
        """Changes the rules that all replicas share, and confirms a mend."""
        self.has_wrong_rule = has_wrong_rule
        self._write_rules()
        command = [COMMAND, "mend", "--yes", "--wait" if wait else "--no-wait", "--url", self.replicas[0].url]
        ended = subprocess.run(command, env=environment() | {"no_proxy": "*"}, capture_output=True, text=True)
        # It also tries the refused team's runs again, and they fail again.
        assert ended.returncode == 0 or "A run of refused" in ended.stderr, ended.stdout + ended.stderr

    def _write_rules(self):
        rules = {"rewrites": [WRONG_REWRITE] if self.has_wrong_rule else []}
        (self._folder / "bridge.yaml").write_text(json.dumps({"rules": rules}))

    def writers(self):
        parents = [self.postgres.pid] if self.postgres else [replica.process.pid for replica in self.replicas]
        return [pid for parent in parents if parent for pid in (parent, *descendants_of(parent))]
