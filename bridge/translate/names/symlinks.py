"""The other names that a run's `symlinks` facets give its datasets."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from bridge.translate.edges import RawName
from bridge.translate.names.declared import Declared
from bridge.translate.names.name import CUSTOM, DatasetKind
from bridge.translate.names.naming import Naming

# A query engine over files only lends them a name. The catalog's name is the one that other jobs share.
_ENGINES = ("athena", CUSTOM)

# For each FQN, the datasets that it may stand for, by their own FQNs.
Meanings = dict[str, dict[str, Naming]]


class Symlinks:
    def __init__(self, symlinks: Iterable[tuple[RawName, RawName, str]], name: Callable[[RawName], Naming]) -> None:
        self._others = [(dataset, name(other), kind) for dataset, other, kind in sorted(symlinks)]
        # The table behind a path: by the producer's spelling of the path, and by the path's FQN.
        self.table_of: dict[RawName, Naming] = {}
        self._tables_at: Meanings = defaultdict(dict)
        # Tables that give their own location.
        self._located_at: Meanings = defaultdict(dict)
        locations = []
        for dataset, other, kind in self._others:
            own = name(dataset)
            if kind != "LOCATION" and _may_hide_table(own) and _is_in_catalog(other):
                table = self.table_of.setdefault(dataset, other)
                self._tables_at[own.fqn][table.fqn] = table
            elif _is_in_catalog(own) and other.name and other.name.system.kind is DatasetKind.PATH:
                self._located_at[other.fqn][own.fqn] = own
                locations.append(other)
        self.locations = Declared(locations)

    def table_behind(self, raw: RawName, fqn: str) -> Naming | None:
        return self.table_of.get(raw) or only(self._tables_at.get(fqn))

    def table_located_at(self, fqn: str) -> Naming | None:
        return only(self._located_at.get(fqn))

    def meanings(self, datasets: Mapping[RawName, Naming]) -> Meanings:
        """What each other name of these datasets stands for."""
        meanings: Meanings = defaultdict(dict)
        for dataset, other, _ in self._others:
            if other.fqn and dataset in datasets:
                meanings[other.fqn][datasets[dataset].fqn] = datasets[dataset]
        return meanings


def only(datasets: dict[str, Naming] | None) -> Naming | None:
    return next(iter(datasets.values())) if datasets and len(datasets) == 1 else None


def _may_hide_table(naming: Naming) -> bool:
    name = naming.name
    return name is not None and (name.system.kind is DatasetKind.PATH or name.prefix in _ENGINES)


def _is_in_catalog(naming: Naming) -> bool:
    name = naming.name
    return name is not None and name.system.kind is DatasetKind.TABLE and name.prefix != CUSTOM and not name.is_short
