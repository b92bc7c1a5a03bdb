"""Datasets in the ledger that are probably one, each group with the rule that would join them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bridge.store.database import Database
from bridge.store.ledger import datasets
from bridge.store.ledger.datasets import DatasetFilter
from bridge.store.ledger.keys import dataset_id
from bridge.store.ledger.links import Period
from bridge.store.ledger.links_with_jobs import links_into
from bridge.translate.names.alike import Alike, Likeness, SeenDataset, find_alike
from bridge.translate.rules import Rules

MAX_DATASETS = 100_000
MAX_RENAMES_SHOWN = 10
_PAGE = 2_000


class SuggestionQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    limit: int = Field(100, ge=1, le=1000)


class Rename(BaseModel):
    fqn: str
    to_fqn: str


class Suggestion(BaseModel):
    kind: Likeness
    evidence: str
    datasets: list[Rename] = Field(description=f"The first {MAX_RENAMES_SHOWN} that the rule would join")
    dataset_count: int
    rules: dict[str, list[Any]] = Field(description="What to add under `rules` in the configuration file")


class Suggestions(BaseModel):
    suggestions: list[Suggestion]
    datasets_read: int
    truncated: bool = Field(description=f"There are more suggestions, or more than {MAX_DATASETS:,} datasets")


def suggest(database: Database, rules: Rules, query: SuggestionQuery) -> Suggestions:
    seen = list(islice(_datasets(database), MAX_DATASETS + 1))
    found = list(islice(_worth_showing(database, rules, seen[:MAX_DATASETS]), query.limit + 1))
    return Suggestions(
        suggestions=[_shown(alike) for alike in found[: query.limit]],
        datasets_read=min(len(seen), MAX_DATASETS),
        truncated=len(found) > query.limit or len(seen) > MAX_DATASETS,
    )


def _datasets(database: Database) -> Iterator[SeenDataset]:
    after = None
    while True:
        with database.read() as connection:
            rows = datasets.page(connection, DatasetFilter(), _PAGE, after)
        yield from (SeenDataset(row.fqn, row.written_at is not None) for row in rows)
        if len(rows) < _PAGE:
            return
        after = (rows[-1].sort_name, rows[-1].id)


def _worth_showing(database: Database, rules: Rules, seen: list[SeenDataset]) -> Iterator[Alike]:
    # Only one rule counts for a name, and none is applied to another's result.
    renamed, targets = set[str](), set[str]()
    for alike in find_alike(seen):
        old, new = map(set, zip(*alike.renames, strict=True))
        if old & renamed or old & targets or new & renamed or not (rule := _checked(alike)):
            continue
        if _is_copy(database, alike):
            continue
        renamed |= old
        targets |= new
        # The ledger keeps the old names until their links are retracted.
        if rule not in getattr(rules, alike.section):
            yield alike


def _checked(alike: Alike) -> object | None:
    """None if a name is too long or too odd for a rule."""
    try:
        rule: object = getattr(Rules.model_validate({alike.section: [alike.rule]}), alike.section)[0]
    except ValidationError:
        return None
    return rule


def _is_copy(database: Database, alike: Alike) -> bool:
    """A job that reads one name and writes the other shows that they are two datasets."""
    pairs = set(map(frozenset, alike.renames[:MAX_RENAMES_SHOWN]))
    with database.read() as connection:
        links = links_into(connection, {dataset_id(fqn) for pair in pairs for fqn in pair}, Period(), columns=False)
        return any({link.edge.source.fqn, link.edge.target.fqn} in pairs for link in links)


def _shown(alike: Alike) -> Suggestion:
    return Suggestion(
        kind=alike.likeness,
        evidence=alike.evidence,
        datasets=[Rename(fqn=fqn, to_fqn=to_fqn) for fqn, to_fqn in alike.renames[:MAX_RENAMES_SHOWN]],
        dataset_count=len(alike.renames),
        rules={alike.section: [alike.rule]},
    )
