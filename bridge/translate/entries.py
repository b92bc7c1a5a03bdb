"""What a dataset's catalog entry should say, when many jobs describe it, each in part and in any order."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from bridge.translate.lineage import Column, DatasetDescription

# After this long without a word from the job that gave a schema or a description, any other job may replace it.
SILENCE_SECONDS = 30 * 86_400


def entry_key(fqn: str) -> bytes:
    """In hex, the entry's id. It tells nothing of the name, so it can outlast a deletion request."""
    return hashlib.sha256(fqn.encode()).digest()[:16]


class DescribingRun(NamedTuple):
    """The run that said something about a dataset."""

    # The id of its job's process.
    job: str
    # Its latest event time, in seconds.
    at: float
    writes: bool


class KnownEntry(NamedTuple):
    entry: DatasetDescription
    description_from: DescribingRun | None = None
    columns_from: DescribingRun | None = None

    def to_json(self) -> list[Any]:
        *texts, columns = self.entry
        runs = [run and list(run) for run in (self.description_from, self.columns_from)]
        return [texts, [list(column) for column in columns], runs]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Self:
        (fqn, system, display_name, description), columns, runs = stored
        entry = DatasetDescription(fqn, system, display_name, description, tuple(Column(*each) for each in columns))
        return cls(entry, *(DescribingRun(*run) if run else None for run in runs))


def learn(known: KnownEntry | None, seen: DatasetDescription, run: DescribingRun) -> KnownEntry:
    """A fact stays with the job that gave it until a better source comes, so two jobs that disagree cannot flap it."""
    entry, description_from, columns_from = known or KnownEntry(seen._replace(description="", columns=()))
    if seen.description and _outranks(run, description_from):
        entry, description_from = entry._replace(description=seen.description), run
    if seen.columns and _gives_the_schema(seen.columns, run, entry.columns, columns_from):
        entry = entry._replace(columns=_completed(seen.columns, entry.columns))
        # A reader that knows more than a writer keeps the writer's rank, or the schema could go round in a ring.
        inherits = columns_from is not None and columns_from.writes and not _has_gone_silent(columns_from, run)
        columns_from = run._replace(writes=run.writes or inherits)
    elif seen.columns and columns_from and run.job != columns_from.job:
        entry = entry._replace(columns=_completed(entry.columns, seen.columns))
    return KnownEntry(entry, description_from, columns_from)


def _outranks(run: DescribingRun, source: DescribingRun | None) -> bool:
    if source is None or _has_gone_silent(source, run):
        return True
    if run.job == source.job:
        return run.at >= source.at
    # Readers run later than the writer as a rule, so the writer's being a little older says nothing.
    return run.writes and not source.writes and not _has_gone_silent(run, source)


def _gives_the_schema(
    seen: Sequence[Column], run: DescribingRun, known: Sequence[Column], source: DescribingRun | None
) -> bool:
    if source is None or _has_gone_silent(source, run):
        return True
    names, known_names = _names(seen), _names(known)
    if names < known_names:
        # Only its own source can tell of a dropped column. dbt without its catalog lists just the documented
        # columns, and gives itself away by having no types.
        knows_as_much = any(column.type for column in seen) or not any(column.type for column in known)
        return run.job == source.job and run.at >= source.at and knows_as_much
    if names > known_names and run.job != source.job:
        # An older run's extra columns may have been dropped since.
        return run.at >= source.at
    return _outranks(run, source)


def _has_gone_silent(source: DescribingRun, other: DescribingRun) -> bool:
    return other.at - source.at > SILENCE_SECONDS


def _names(columns: Sequence[Column]) -> set[str]:
    return {column.name.casefold() for column in columns}


def _completed(columns: Sequence[Column], others: Sequence[Column]) -> tuple[Column, ...]:
    """`columns`, with what they leave blank taken from `others`."""
    by_name = {other.name.casefold(): other for other in others}
    pairs = ((column, by_name.get(column.name.casefold(), column)) for column in columns)
    return tuple(Column(own.name, own.type or other.type, own.description or other.description) for own, other in pairs)
