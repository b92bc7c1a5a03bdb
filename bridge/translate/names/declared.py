"""A run's inputs, or its outputs, indexed so that finding what another name means takes constant time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from bridge.translate.names.addresses import UNKNOWN
from bridge.translate.names.name import DatasetKind, Name, Parts
from bridge.translate.names.naming import Naming
from bridge.translate.names.paths import names_a_file, stem
from bridge.translate.names.systems import UNKNOWN_SYSTEM
from bridge.translate.patterns import glob_matches

# A system's prefix and place.
Where = tuple[str, Parts]

# Up to two FQNs for each key: enough to tell one match from several.
Index = dict[Parts, tuple[str, ...]]

_ANYWHERE: Where = ("", ())


class Declared:
    def __init__(self, namings: Iterable[Naming]) -> None:
        self.by_fqn: dict[str, Naming] = {}
        self._paths: dict[tuple[Where, Parts], Naming] = {}
        self._files: dict[tuple[Where, Parts], list[Naming]] = defaultdict(list)
        self._wildcards: dict[tuple[Where, Parts], dict[str, Naming]] = defaultdict(dict)
        self._tables: dict[Where, list[str]] = defaultdict(list)
        self._depths: dict[Where, set[int]] = defaultdict(set)
        # By spelling and by short form. Most runs have no short names, so these are built on demand.
        self._indexes: dict[Where, tuple[Index, Index]] = {}
        for naming in namings:
            if naming.name is not None and naming.fqn not in self.by_fqn:
                self._add(naming, naming.name)

    def folder_above(self, name: Name, shortest: int = 0) -> Naming | None:
        for length in range(len(name.parts) - 1, shortest - 1, -1):
            if folder := self._paths.get(((name.prefix, name.place), name.parts[:length])):
                return folder
        return None

    def wildcard_over(self, file: Name) -> Naming | None:
        """The declared name, such as salaries*, that matches this file."""
        beside = self._wildcards.get(((file.prefix, file.place), file.parts[:-1]), {}) if file.parts else {}
        return next((naming for glob, naming in beside.items() if glob_matches(glob, stem(file.parts[-1]))), None)

    def files_in(self, folder: Name) -> list[Naming]:
        return self._files.get(((folder.prefix, folder.place), folder.parts), [])

    def abbreviated_by(self, name: Name) -> list[Naming]:
        """Up to two of the longer names that this one is a short form of."""
        _, by_short_form = self._indexes_for(name)
        return [self.by_fqn[fqn] for fqn in by_short_form.get(_lowered(name), ())]

    def spelled_like(self, name: Name) -> list[Naming]:
        """Up to two of the names that are this one in another letter case, or else a short form of it."""
        by_spelling, _ = self._indexes_for(name)
        parts = _lowered(name)
        found = next((by_spelling[form] for form in (parts, *_short_forms(parts)) if form in by_spelling), ())
        return [self.by_fqn[fqn] for fqn in found]

    def has_shape_of(self, name: Name) -> bool:
        """Whether the producer writes names of this length for this server, so that one may be taken as it is."""
        return len(name.parts) in self._depths.get((name.prefix, name.place), ())

    def _add(self, naming: Naming, name: Name) -> None:
        here = (name.prefix, name.place)
        self.by_fqn[naming.fqn] = naming
        self._depths[here].add(len(name.parts))
        if name.system.kind is DatasetKind.PATH:
            self._paths[here, name.parts] = naming
            if names_a_file(name):
                self._files[here, name.parts[:-1]].append(naming)
                if "*" in name.parts[-1]:
                    self._wildcards[here, name.parts[:-1]][name.parts[-1]] = naming
        elif name.system.kind is not DatasetKind.STREAM:
            self._tables[here].append(naming.fqn)
            self._tables[_ANYWHERE].append(naming.fqn)

    def _indexes_for(self, name: Name) -> tuple[Index, Index]:
        where = (name.prefix, name.place)
        # A namespace that is empty, a mere word or a scheme with no host could mean any system.
        vague = name.place == (UNKNOWN,) or (name.system is UNKNOWN_SYSTEM and "://" not in "".join(name.place))
        if vague and where not in self._depths:
            where = _ANYWHERE
        if where not in self._indexes:
            by_spelling, by_short_form = self._indexes[where] = ({}, {})
            for fqn in self._tables.get(where, ()):
                parts = _lowered(self.by_fqn[fqn].name)
                by_spelling[parts] = (*by_spelling.get(parts, ())[:1], fqn)
                for form in set(_short_forms(parts)):
                    by_short_form[form] = (*by_short_form.get(form, ())[:1], fqn)
        return self._indexes[where]


def _lowered(name: Name | None) -> Parts:
    return tuple(map(str.lower, name.parts)) if name else ()


def _short_forms(parts: Parts) -> Iterator[Parts]:
    yield from (parts[-length:] for length in range(min(len(parts) - 1, 3), 0, -1))
    if len(parts) == 3:
        # Spark's JDBC sources leave out the schema.
        yield parts[0], parts[2]
