"""A run that has begun keeps its job, whatever the rules have called the job since."""

import time
from collections.abc import Sequence

from sqlalchemy import Connection, exists, select

from bridge.store.ledger.rows import in_chunks
from bridge.store.queue.arrivals import Arrival, job_key, run_key
from bridge.store.schema import runs


class BegunRuns:
    def __init__(self) -> None:
        self._any_renamed = False
        self._checked_at = float("-inf")

    def joined(self, connection: Connection, arrivals: list[Arrival]) -> list[Arrival]:
        """The arrivals, each under the job name that its run already has."""
        if not self._may_differ(connection, arrivals):
            return arrivals
        of_runs = [arrival for arrival in arrivals if arrival["run_key"]]
        as_sent = {_key(a, a["destination"], _sent_name(a)): _sent_key(a) for a in of_runs if a["sent_job_name"]}
        names: dict[bytes, str] = {}
        for keys in in_chunks(as_sent):
            found = connection.execute(select(runs.c.key, runs.c.job_name).where(runs.c.key.in_(keys)))
            names |= {as_sent[key]: name for key, name in found}
        for keys in in_chunks(set(map(_sent_key, of_runs))):
            found = connection.execute(select(runs.c.sent_key, runs.c.job_name).where(runs.c.sent_key.in_(keys)))
            names |= {key: name for key, name in found}  # noqa: C416 - a result is no mapping
        return [
            _under(arrival, names.setdefault(_sent_key(arrival), str(arrival["job_name"])))
            if arrival["run_key"]
            else arrival
            for arrival in arrivals
        ]

    def _may_differ(self, connection: Connection, arrivals: Sequence[Arrival]) -> bool:
        """Where no job was ever renamed, a look each second is all that this costs."""
        self._any_renamed = self._any_renamed or any(arrival["sent_job_name"] for arrival in arrivals)
        if not self._any_renamed and time.monotonic() > self._checked_at + 1:
            self._any_renamed = bool(connection.scalar(select(exists().where(runs.c.sent_key.is_not(None)))))
            self._checked_at = time.monotonic()
        return self._any_renamed


def key_if_renamed(arrival: Arrival) -> bytes | None:
    return _sent_key(arrival) if arrival["sent_job_name"] else None


def _under(arrival: Arrival, name: str) -> Arrival:
    if name == arrival["job_name"]:
        return arrival
    sent = _sent_name(arrival)
    return {
        **arrival,
        "job_name": name,
        "job_key": job_key(name),
        "run_key": _key(arrival, arrival["destination"], name),
        "sent_job_name": None if name == sent else sent,
    }


def _sent_name(arrival: Arrival) -> str:
    return str(arrival["sent_job_name"] or arrival["job_name"])


def _sent_key(arrival: Arrival) -> bytes:
    return _key(arrival, "", _sent_name(arrival))


def _key(arrival: Arrival, destination: str, job_name: str) -> bytes:
    return run_key(destination, str(arrival["job_namespace"]), job_name, str(arrival["run_id"]))
