"""What is known about datasets besides their links: owners, tags, dashboards, test results and row counts."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection

from bridge.errors import InvalidRequest
from bridge.events.times import moment
from bridge.plan.writes import DAY
from bridge.store.ledger import facts
from bridge.store.ledger.facts import StoredFact
from bridge.store.ledger.keys import dataset_id
from bridge.translate.lineage import ContextKind

# Nothing says that a test was deleted. One that has not run for so long, while the dataset's others did, is left out.
TEST_LIFE_SECONDS = 35 * DAY
# As the value of a tag, these say that the tag does not apply.
DENIALS = ("false", "no")
# As in dbt's selectors, it may stand before a dashboard's name.
EXPOSURE = "exposure:"


class Tag(BaseModel):
    key: str
    value: str | None
    column: str | None = Field(description="Null for a tag on the whole dataset")


class Dashboard(BaseModel):
    """One of dbt's exposures: a dashboard, a notebook, an application or the like."""

    name: str
    type: str | None
    url: str | None
    label: str | None = Field(None, description="What people call it. Only `dbt sync` gives this and the owner")
    owner: str | None = None


class DataTest(BaseModel):
    name: str
    assertion: str | None = Field(description="Such as not_null")
    column: str | None
    severity: str | None
    passed: bool
    ran_at: datetime


class FailingTest(DataTest):
    dataset: str
    distance: int


class RowCount(BaseModel):
    rows: int
    at: datetime


class Context(BaseModel):
    owners: list[str]
    tags: list[Tag]
    dashboards: list[Dashboard]
    tests: list[DataTest] = Field(description="The latest result of each, the failed ones first")
    row_count: RowCount | None = Field(description="How many rows it had when a quality check last counted")
    rows_written: RowCount | None = Field(description="How many rows the latest run that counted wrote to it")


def context_of(connection: Connection, fqn: str) -> Context:
    known = facts.of_datasets(connection, [dataset_id(fqn)])[dataset_id(fqn)]
    counts = {
        kind.value: next((RowCount(rows=fact.value, at=moment(fact.at)) for fact in known if fact.kind is kind), None)
        for kind in (ContextKind.ROW_COUNT, ContextKind.ROWS_WRITTEN)
    }
    return Context(
        owners=_owners(known),
        tags=tags_in(known),
        dashboards=_each_once(_listed(known, ContextKind.EXPOSURES)),
        tests=_tests(known),
        **counts,
    )


def facts_by_name(connection: Connection, names: Collection[str], *kinds: ContextKind) -> dict[str, list[StoredFact]]:
    """Only the datasets that have any."""
    by_id = {dataset_id(name): name for name in names}
    return {by_id[id_]: known for id_, known in facts.of_datasets(connection, by_id, kinds).items()}


def owners_and_dashboards(
    connection: Connection, names: Collection[str]
) -> tuple[dict[str, list[str]], dict[str, list[Dashboard]]]:
    """Each by the name of the dataset."""
    known = facts_by_name(connection, names, ContextKind.OWNERS, ContextKind.EXPOSURES)
    exposures = {name: _listed(its_facts, ContextKind.EXPOSURES) for name, its_facts in known.items()}
    owners = {name: _owners(its_facts) for name, its_facts in known.items()}
    return owners, {name: _each_once(listed) for name, listed in exposures.items() if listed}


def _owners(known: Iterable[StoredFact]) -> list[str]:
    return sorted({owner["name"] for owner in _listed(known, ContextKind.OWNERS)})


def tags_in(known: Iterable[StoredFact]) -> list[Tag]:
    tags = {(tag["key"], tag["value"] or "", tag["field"] or "") for tag in _listed(known, ContextKind.TAGS)}
    return [Tag(key=key, value=value or None, column=column or None) for key, value, column in sorted(tags)]


def dashboard_named(connection: Connection, typed: str) -> tuple[Dashboard, list[str]] | None:
    """The dashboard with this name or label, and the datasets that it reads."""
    typed = typed.strip().removeprefix(EXPOSURE)
    words = _words(typed)
    listed = list(facts.lists_like(connection, ContextKind.EXPOSURES, max(words, key=len))) if words else []
    for field in ("name", "label"):
        found = [(fqn, one) for fqn, its in listed for one in its if _words(one.get(field) or "") == words]
        alike = _each_once(one for _, one in found)
        meant = [one for one in alike if one.name == typed] or alike
        if len(meant) > 1:
            names = ", ".join(one.name for one in meant[:10])
            raise InvalidRequest("Several dashboards are called that.", f"Give one of: {names}.", "name")
        if meant:
            return meant[0], sorted({fqn for fqn, one in found if one["name"] == meant[0].name})
    return None


def failing_tests(connection: Connection, distances: Mapping[str, int]) -> list[FailingTest]:
    """Of these datasets, the nearest first."""
    failed = facts.with_failed_tests(connection, list(map(dataset_id, distances)))
    names = [name for name in distances if dataset_id(name) in failed] if failed else []
    found = [
        FailingTest(**dict(test), dataset=name, distance=distances[name])
        for name, known in facts_by_name(connection, names, ContextKind.TEST).items()
        for test in _tests(known)
        if not test.passed
    ]
    return sorted(found, key=lambda test: (test.distance, test.dataset))


def tagged(connection: Connection, wanted: str) -> set[tuple[str, str]]:
    """Each dataset that has the tag `key` or `key=value`, with the column, or "" if the tag is on the whole of it."""
    key, _, value = (part.strip().casefold() for part in wanted.partition("="))

    def matches(its_key: str, its_value: str) -> bool:
        return its_key == key and (its_value == value if value else its_value not in DENIALS)

    return {
        (fqn, tag["field"] or "")
        for fqn, tags in facts.lists_like(connection, ContextKind.TAGS, key)
        for tag in tags
        if matches(tag["key"].casefold(), (tag["value"] or "").casefold())
    }


def _each_once(exposures: Iterable[dict[str, Any]]) -> list[Dashboard]:
    """A run and the manifest both name a dashboard, and the manifest says more of it."""
    by_fullness = sorted(exposures, key=lambda exposure: sum(map(bool, exposure.values())))
    by_name = {exposure["name"]: exposure for exposure in by_fullness}
    return [Dashboard(**by_name[name]) for name in sorted(by_name)]


def _words(name: str) -> list[str]:
    return name.casefold().replace("_", " ").split()


def _listed(known: Iterable[StoredFact], kind: ContextKind) -> list[dict[str, str]]:
    return [item for fact in known if fact.kind is kind for item in fact.value]


def _tests(known: Iterable[StoredFact]) -> list[DataTest]:
    results = [fact for fact in known if fact.kind is ContextKind.TEST]
    latest = max((fact.at for fact in results), default=0)
    tests = (DataTest(**fact.value, ran_at=moment(fact.at)) for fact in results if fact.at > latest - TEST_LIFE_SECONDS)
    return sorted(tests, key=lambda test: (test.passed, test.name, test.column or ""))
