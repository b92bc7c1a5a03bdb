"""Links as the ledger's readers give them. `steps` reads them for a walk, and `links_with_jobs` by target.

The ledger keeps the links into and out of a job's node as Dataplex has them. They are read as links from each of the
node's inputs straight to each of its outputs.
"""

from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Integer, Table, case, literal_column

from bridge.store.ledger.keys import column_key, dataset_id
from bridge.store.ledger.schema import column_links, table_links
from bridge.store.ledger.timeline import PRESENT
from bridge.translate.lineage import Basis

# A dataset's id, or a column's key.
Key = int | bytes
# How many links are read on one side of a job's node.
MAX_NODE_LINKS = 100_000
# By rank. The last stands for a basis that is not known.
BASES = (*Basis, None)


class Period(NamedTuple):
    """Which links a question is about. With nothing given, all of them."""

    # Those that were seen in this range, current or past.
    since: float | None = None
    until: float | None = None
    # Those that held at this time or, with `through`, at any time from the one to the other.
    at: float | None = None
    through: float | None = None


CURRENT = Period(at=PRESENT)


class Node(NamedTuple):
    """A dataset, or with a field one of its columns."""

    fqn: str
    field: str = ""

    @property
    def key(self) -> Key:
        return column_key(dataset_id(self.fqn), self.field) if self.field else dataset_id(self.fqn)

    def __str__(self) -> str:
        return f"{self.fqn}#{self.field}" if self.field else self.fqn


class LedgerLink(NamedTuple):
    """A link, whichever jobs drew it."""

    source: Node
    target: Node
    first_at: float
    last_at: float
    exact_copy: bool = False
    # Whether it holds for any job: at the time that the question names, or else now.
    current: bool = True
    # The best of the jobs for which it holds, or else of all. None for a column link, and if it was not kept.
    basis: Basis | None = None
    # False until `graph.dormancy` has marked it.
    dormant: bool = False

    @property
    def ends(self) -> tuple[Node, Node]:
        return self.source, self.target


class JobLink(NamedTuple):
    """One job's part in a link."""

    job_id: int
    destination: str
    namespace: str
    name: str
    first_at: float
    last_at: float
    exact_copy: bool = False
    current: bool = True
    basis: Basis | None = None
    dormant: bool = False
    # The ids of the job's nodes through which it has drawn the link.
    nodes: tuple[int, ...] = ()


# A link, or one job's part in it.
Drawn = TypeVar("Drawn", LedgerLink, JobLink)


class LinkWithJobs(NamedTuple):
    edge: LedgerLink
    # Those for which it is current first, and then the latest first.
    jobs: list[JobLink]


def in_series(into: Drawn, out: Drawn) -> Drawn:
    """The link through a job's node holds while both of its parts do."""
    times = max(into.first_at, out.first_at), min(into.last_at, out.last_at)
    return out._replace(first_at=times[0], last_at=max(times), current=into.current and out.current)


def in_parallel(one: Drawn, other: Drawn) -> Drawn:
    """Of two ways between the same ends, the better, with the times of both. A copy is exact only if both are."""
    return min(one, other, key=lambda link: (not link.current, BASES.index(link.basis)))._replace(
        first_at=min(one.first_at, other.first_at),
        last_at=max(one.last_at, other.last_at),
        exact_copy=one.exact_copy and other.exact_copy,
    )


def by_table(keys: Collection[Key]) -> list[tuple[Table, list[Any]]]:
    return [
        (table_links, [key for key in keys if isinstance(key, int)]),
        (column_links, [key for key in keys if isinstance(key, bytes)]),
    ]


def ends_of(table: Table) -> tuple[ColumnElement[Any], ColumnElement[Any]]:
    source, target, _ = table.primary_key.columns
    return source, target


def number(value: int) -> ColumnElement[int]:
    return literal_column(str(value), Integer)


def rank_of(table: Table) -> ColumnElement[int]:
    unknown = number(BASES.index(None))
    if table is column_links:
        return unknown
    return case({basis.value: number(basis.rank) for basis in Basis}, value=table.c.basis, else_=unknown)
