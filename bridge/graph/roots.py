"""From what a person typed to the datasets and columns that a walk starts at."""

import difflib
from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from bridge.errors import InvalidRequest, NoSuchThing
from bridge.graph.columns import known_columns
from bridge.graph.context import dashboard_named
from bridge.graph.questions import MAX_RESULTS
from bridge.store.ledger import datasets as ledger_datasets
from bridge.store.ledger.columns import is_plain_column
from bridge.store.ledger.links import Node, Period
from bridge.store.ledger.names import AmbiguousDataset, UnknownDataset, find, resolve
from bridge.translate.patterns import glob_matches
from bridge.translate.rules import Rules

MAX_MATCHES = MAX_RESULTS


class Roots:
    """`field` is the request's field that the names come from, for refusals."""

    def __init__(self, connection: Connection, rules: Rules, field: str) -> None:
        self._connection = connection
        self._rules = rules
        self._field = field
        # So that the table of TABLE#column is looked up once.
        self._found: dict[str, str | None] = {}

    def split(self, text: str) -> tuple[str, str]:
        """The two halves of TABLE#column. Either may have a # of its own, so the ledger decides."""
        if "#" not in text or self._is_known(text):
            return text, ""
        marks = [position for position, character in enumerate(text) if character == "#"][:10]
        mark = next((mark for mark in marks if self._is_known(text[:mark])), marks[0])
        return text[:mark], text[mark + 1 :].strip()

    def dataset(self, name: str) -> str:
        try:
            return self._found.get(name) or resolve(self._connection, name, self._rules)
        except AmbiguousDataset as error:
            raise InvalidRequest(error.cause, error.remedy, self._field) from None
        except UnknownDataset as error:
            table, _, column = name.strip().rpartition(".")
            remedy = error.remedy
            if table and column and not error.suggestions and self._is_known(table):
                remedy = f"If you mean a column, write {table[:300]}#{column[:200]}."
            elif dashboard := dashboard_named(self._connection, name):
                remedy = f"It is a dashboard. `dataplex-bridge lineage upstream {dashboard[0].name}` gives its sources."
            raise NoSuchThing(error.cause, remedy, self._field) from None

    def nodes(self, name: str, fields: Sequence[str] = ()) -> list[Node]:
        """The name and the fields may have wildcards."""
        if not fields:
            name, field = self.split(name)
            fields = [field] if field else []
        fqns = self._matching(name) if "*" in name and not self._is_known(name) else [self.dataset(name)]
        return self.columns(fqns, fields) if fields else [Node(fqn) for fqn in fqns]

    def columns(self, fqns: Sequence[str], fields: Sequence[str]) -> list[Node]:
        if len(fqns) == len(fields) == 1 and is_plain_column(self._connection, node := Node(fqns[0], fields[0])):
            return [node]
        known = known_columns(self._connection, fqns, Period())
        found: list[Node] = []
        for field in fields:
            meant = [Node(fqn, column) for fqn in fqns for column in _columns_meant(field, known[fqn])]
            if not meant:
                raise NoSuchThing(*_no_such_column(field, fqns, set().union(*known.values())), self._field)
            found += meant
        return list(dict.fromkeys(found))

    def _is_known(self, name: str) -> bool:
        try:
            self._found[name] = find(self._connection, name, self._rules)
        except AmbiguousDataset:
            return True
        return self._found[name] is not None

    def _matching(self, pattern: str) -> list[str]:
        fqns = ledger_datasets.matching(self._connection, pattern.strip(), MAX_MATCHES + 1)
        if not fqns:
            raise NoSuchThing(f'No dataset matches "{pattern[:300]}".', "Try a wider pattern.", field=self._field)
        if len(fqns) > MAX_MATCHES:
            raise InvalidRequest(
                f'"{pattern[:300]}" matches over {MAX_MATCHES:,} datasets.', "Narrow it.", field=self._field
            )
        return fqns


def _columns_meant(typed: str, known: Collection[str]) -> list[str]:
    """A record brings its fields. Letter case counts only where the name is known as it was typed."""
    if typed in known:
        return sorted(column for column in known if f"{column}.".startswith(f"{typed}."))
    pattern = typed.replace("`", "").lower()
    plain = {column: column.replace("`", "").lower() for column in known}
    return sorted(
        column for column, text in plain.items() if text.startswith(f"{pattern}.") or glob_matches(pattern, text)
    )


def _no_such_column(field: str, fqns: Sequence[str], known: Collection[str]) -> tuple[str, str]:
    """The cause and the remedy."""
    where = fqns[0] if len(fqns) == 1 else f"these {len(fqns):,} datasets"
    if not known:
        return f"No event has named a column of {where}.", "Ask about the whole table."
    close = difflib.get_close_matches(field[:200], known, 3)
    hint = (
        f"Did you mean {' or '.join(close)}?" if close else f"The known ones include {', '.join(sorted(known)[:10])}."
    )
    return f'No schema, link or use has a column "{field[:200]}" of {where}.', hint
