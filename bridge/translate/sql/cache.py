"""Reads SQL once. A job whose text and schemas are unchanged gets the same reading again, by their hash."""

import hashlib
import threading
from collections import OrderedDict
from typing import TYPE_CHECKING

from bridge.translate.sql.limits import Deadline, OverLimit
from bridge.translate.sql.reading import KnownTables, Reading

if TYPE_CHECKING:
    from bridge.translate.sql.parsing import ParsedScript

# In words and column links, each of which takes some 200 bytes.
MAX_WEIGHT = 200_000
NO_TABLES = KnownTables({})

_readings: OrderedDict[bytes, tuple[Reading, int]] = OrderedDict()
_lock = threading.Lock()


class _Weight:
    total = 0


class JobSql:
    """One job's statements. Readings are shared, so nothing may change one."""

    def __init__(self, texts: tuple[str, ...], dialect: str, deadline: Deadline | None = None) -> None:
        self._texts, self._dialect, self._deadline = texts, dialect, deadline or Deadline()
        self._hash = hashlib.sha256(repr((texts, dialect)).encode()).digest()
        self._parsed: ParsedScript | None = None

    def read(self, catalog: KnownTables = NO_TABLES) -> Reading:
        """With no catalog, the reading tells which tables to look up."""
        key = self._hash + hashlib.sha256(repr((sorted(catalog.tables.items()), catalog.result)).encode()).digest()
        with _lock:
            if key in _readings:
                _readings.move_to_end(key)
                return _readings[key][0]
        reading = self._read(catalog)
        _remember(key, reading)
        return reading

    def _read(self, catalog: KnownTables) -> Reading:
        # Here, so that a process that only receives events never loads sqlglot.
        from bridge.translate.sql.parsing import parse_script
        from bridge.translate.sql.script import ScriptReader

        try:
            if self._parsed is None:
                self._parsed = parse_script(self._texts, self._dialect, self._deadline)
            return ScriptReader(self._parsed, self._dialect, catalog, self._deadline).read()
        except OverLimit as limit:
            return Reading(problem=str(limit))
        except RecursionError:
            return Reading(problem="a column passes through too many queries")


def forget_readings() -> None:
    with _lock:
        _readings.clear()
        _Weight.total = 0


def _remember(key: bytes, reading: Reading) -> None:
    links = (1 + len(value.origins) for write in reading.writes.values() for _, value in write.columns.values())
    weight = 10 + len(reading.words) + sum(links)
    with _lock:
        _Weight.total += weight - _readings.get(key, (reading, 0))[1]
        _readings[key] = (reading, weight)
        while _Weight.total > MAX_WEIGHT and len(_readings) > 2:
            _Weight.total -= _readings.popitem(last=False)[1][1]
