"""What a job's process should say. All the job's runs share it, and it is written only when that changes."""

from dataclasses import replace
from typing import NamedTuple

from bridge.events.times import epoch_seconds
from bridge.plan.writes import DAY, REWRITE_SECONDS, DrawnColumns
from bridge.translate.details import PROSE
from bridge.translate.lineage import Attributes, Lineage, LineageProcess, RunState
from bridge.translate.stored_text import scrub_stored_sql

BEFORE_ANY_RUN = "0001-01-01T00:00:00Z"


class ProcessRecord(NamedTuple):
    id: str
    process: LineageProcess
    # The start of the newest run that has described it.
    as_of: str
    # Goes up whenever it has to be written again.
    version: int
    written_at: float | None
    columns: DrawnColumns | None = None

    def rewritten(self, process: LineageProcess) -> "ProcessRecord":
        return self._replace(process=process, version=self.version + 1, written_at=None)


def described(known: ProcessRecord | None, process_id: str, lineage: Lineage, now: float) -> ProcessRecord:
    """After another run. It is also written again when old, so nothing hangs on how Google reports a missing parent."""
    started_at = _unless_future(lineage.run.start_time, now)
    if known is None:
        return ProcessRecord(process_id, lineage.process, started_at, version=1, written_at=None)
    known_as_of = _unless_future(known.as_of, now)
    process = newer_process(known.process, known_as_of, lineage)
    known = known._replace(as_of=max(known_as_of, started_at))
    is_old = known.written_at is not None and known.written_at < now - REWRITE_SECONDS
    return known.rewritten(process) if is_old or process != known.process else known


def renewed(known: ProcessRecord | None, process_id: str, if_unknown: LineageProcess) -> ProcessRecord:
    """To be written whether or not it has changed."""
    if known is None:
        return ProcessRecord(process_id, if_unknown, BEFORE_ANY_RUN, version=1, written_at=None)
    return known if known.written_at is None else known.rewritten(known.process)


def scrubbed_again(known: ProcessRecord) -> ProcessRecord:
    """For a process that is to be written with SQL from the store, where an earlier release may have masked less."""
    attributes = {name: value for name, value in known.process.attributes.items() if name != "sql"}
    if sql := scrub_stored_sql(known.process.attributes.get("sql", "")):
        attributes["sql"] = sql
    return known._replace(process=replace(known.process, attributes=attributes))


def without_prose(known: ProcessRecord) -> ProcessRecord:
    plain = replace(known.process, attributes=attributes_without_prose(known.process.attributes))
    return known if plain == known.process else known.rewritten(plain)


def attributes_without_prose(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if name not in PROSE}


def newer_process(known: LineageProcess, known_as_of: str, lineage: Lineage) -> LineageProcess:
    """What a job's process should say, given what it says and another run. An older run changes nothing."""
    if lineage.run.start_time < known_as_of:
        return known
    if lineage.run.state is RunState.COMPLETED:
        return lineage.process
    # A START often lacks what the COMPLETE will bring. Were it to erase that, each run would cost two writes more.
    return replace(lineage.process, attributes=known.attributes | lineage.process.attributes)


def _unless_future(time: str, now: float) -> str:
    """A run from a clock that is far ahead says nothing of which run is newer, so it outranks no later one."""
    return time if epoch_seconds(time) <= now + DAY else BEFORE_ANY_RUN
