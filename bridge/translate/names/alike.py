"""Names that are probably one dataset, each group with the rule that would join it. A person decides."""

import ipaddress
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import combinations
from typing import Any, NamedTuple

from bridge.translate.names import paths
from bridge.translate.names.addresses import UNKNOWN, parse_host
from bridge.translate.names.aliases import is_loopback
from bridge.translate.names.identifiers import split_identifiers
from bridge.translate.names.jobs import DATE_OR_ID

# One table on more servers than this is a tenant's copy on each.
_MAX_SERVERS = 5
_MIN_SERIES = 3
_FOLDER_SCHEMES = {"gcs": "gs", "s3": "s3", "hdfs": "hdfs"}
_PATHS = {*_FOLDER_SCHEMES, "abs", "dbfs", "filesystem"}
_SERVERS = {"postgresql", "mysql", "sqlserver", "oracle", "db2", "cassandra", "trino", "hive_metastore", "kafka"}
_CATALOGS = {"hive_metastore", "dataproc_metastore", "aws_glue:table", "databricks", "biglake:table"}
_ENGINES = {"trino", "athena"}
# In these, names that differ in letter case are usually one.
_IGNORE_CASE = {"sqlserver", "mysql", "cloudsql_mysql", "postgresql", "cloudsql_postgresql", "snowflake", "oracle"}
_PREFIX = re.compile(r"([a-z0-9_-]+(?::(?:table|sharded|topic))?):(.*)", re.DOTALL)
_STAGE = re.compile(r"(?<![a-z])(?:dev|test|qa|uat|stg|stag(?:e|ing)|sandbox|preprod)(?![a-z])")


class Likeness(StrEnum):
    """The values are public."""

    SAME_SERVER = "same_server"
    LETTER_CASE = "letter_case"
    SHORT_NAME = "short_name"
    TABLE_PATH = "table_path"
    QUERY_ENGINE = "query_engine"
    FILE_IN_FOLDER = "file_in_folder"
    SERIES = "series"


class SeenDataset(NamedTuple):
    fqn: str
    is_written: bool


class Alike(NamedTuple):
    likeness: Likeness
    evidence: str
    # Each name that the rule would change, and what it would become.
    renames: Sequence[tuple[str, str]]
    # The list under `rules` that the rule belongs in, and the rule.
    section: str
    rule: Any


class _Parsed(NamedTuple):
    fqn: str
    prefix: str
    levels: tuple[str, ...]
    is_written: bool

    @property
    def place(self) -> tuple[str, ...]:
        """A server's host, or a Cloud SQL instance's three segments."""
        return self.levels[: 3 if self.prefix.startswith("cloudsql_") else 1]

    @property
    def below(self) -> tuple[str, ...]:
        return self.levels[len(self.place) :]

    @property
    def ending(self) -> tuple[str, ...]:
        return tuple(level.lower() for level in self.levels[-2:])


def find_alike(seen: Iterable[SeenDataset]) -> Iterator[Alike]:
    """In the order of how far each kind can be trusted."""
    datasets = [
        _Parsed(one.fqn, match[1], tuple(part.text for part in split_identifiers(match[2])), one.is_written)
        for one in sorted(seen)
        if (match := _PREFIX.match(one.fqn)) and match[2]
    ]
    for finder in (_on_one_server, _in_other_case, _short_names, _in_catalogs, _in_folders, _series):
        yield from finder(datasets)


def _grouped(datasets: Iterable[_Parsed], key: Callable[[_Parsed], Any]) -> dict[Any, list[_Parsed]]:
    groups = defaultdict(list)
    for dataset in datasets:
        groups[key(dataset)].append(dataset)
    return groups


def _merge(likeness: Likeness, evidence: str, dataset: _Parsed, into: _Parsed) -> Alike:
    return Alike(likeness, evidence, [(dataset.fqn, into.fqn)], "merges", {"fqn": dataset.fqn, "to_fqn": into.fqn})


def _on_one_server(datasets: list[_Parsed]) -> Iterator[Alike]:
    served = (one for one in datasets if one.prefix.removeprefix("cloudsql_") in _SERVERS and one.below)
    twins = defaultdict(list)
    for group in _grouped(served, lambda one: (one.prefix.removeprefix("cloudsql_"), one.below)).values():
        for two in combinations(group, 2) if len(group) <= _MAX_SERVERS else ():
            alias, real = sorted(two, key=_rank_of_host)
            twins[alias.prefix, alias.place, real.place].append((alias, real))
    for (prefix, place, real_place), pairs in twins.items():
        host, real_host = ":".join(place), ":".join(real_place)
        if prefix.startswith("cloudsql_") or _STAGE.findall(host) != _STAGE.findall(real_host):
            continue
        if not (evidence := _why_one_server(host, real_host, pairs)):
            continue
        if is_loopback(parse_host(host)) or host == UNKNOWN:
            # An alias would hold for every producer's own loopback. A merge holds for these tables alone.
            yield from (_merge(Likeness.SAME_SERVER, evidence, *pair) for pair in pairs)
        else:
            rule = {"host": host, "cloud_sql" if len(real_place) > 1 else "to": real_host}
            yield Alike(Likeness.SAME_SERVER, evidence, [(a.fqn, b.fqn) for a, b in pairs], "aliases", rule)


def _why_one_server(host: str, real_host: str, pairs: list[tuple[_Parsed, _Parsed]]) -> str:
    one, other = parse_host(host), parse_host(real_host)
    if other.name.startswith(f"{one.name}.") and one.port in (other.port, ""):
        return f"{host} is short for {real_host}, and they hold the same names."
    # Two servers that each get a table written are two servers: shards, regions or stages.
    is_split = all(alias.is_written != real.is_written for alias, real in pairs)
    if is_split and (len(pairs) > 1 or len(pairs[0][0].below) > 1):
        return f"{host} and {real_host} hold the same names, and each is written under only one of the two."
    return ""


def _rank_of_host(dataset: _Parsed) -> tuple[bool, bool, int, bool, str]:
    """The name that says most comes last."""
    host = parse_host(dataset.place[0])
    is_vague = is_loopback(host) or host.name == UNKNOWN or _is_address(host.name)
    return len(dataset.place) > 1, not is_vague, min(host.name.count("."), 1), dataset.is_written, host.name


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True


def _in_other_case(datasets: list[_Parsed]) -> Iterator[Alike]:
    for group in _grouped(
        (one for one in datasets if one.prefix in _IGNORE_CASE), lambda one: one.fqn.lower()
    ).values():
        *others, kept = sorted(group, key=lambda one: (one.is_written, one.fqn))
        yield from (_merge(Likeness.LETTER_CASE, "The names differ only in letter case.", one, kept) for one in others)


def _short_names(datasets: list[_Parsed]) -> Iterator[Alike]:
    """BigQuery's without the project, and a server's without the database or the schema."""
    longer: dict[tuple[str, tuple[str, ...]], list[_Parsed]] = defaultdict(list)
    for one in datasets:
        if one.prefix == "bigquery" and len(one.levels) == 3:
            longer[one.prefix, one.levels[1:]].append(one)
        elif one.prefix not in _PATHS and one.prefix != "custom" and len(one.below) in (2, 3):
            for short in {one.below[1:], one.below[-1:], one.below[:1] + one.below[2:]} - {one.below[:1]}:
                longer[one.prefix, one.place + short].append(one)
    for one in datasets:
        if len(matches := longer.get((one.prefix, one.levels), [])) == 1:
            yield _merge(Likeness.SHORT_NAME, "The name is short for exactly one other.", one, matches[0])


def _in_catalogs(datasets: list[_Parsed]) -> Iterator[Alike]:
    tables = _grouped((one for one in datasets if one.prefix in _CATALOGS), lambda one: one.ending)
    for one in datasets:
        if one.prefix in _PATHS:
            *_, database, table = ["", *one.levels[-1].lower().split("/")]
            if len(matches := tables.get((database.removesuffix(".db"), table), [])) == 1:
                yield _merge(Likeness.TABLE_PATH, "The path ends in the table's database and name.", one, matches[0])
        elif one.prefix in _ENGINES or one.fqn.startswith(("custom:spark://", "custom:presto://")):
            ending = tuple(one.fqn.rpartition("/")[2].split(".")[-2:]) if one.prefix == "custom" else one.ending
            if len(matches := tables.get(ending, [])) == 1:
                evidence = "A query engine's table has the database and name of one table in a catalog."
                yield _merge(Likeness.QUERY_ENGINE, evidence, one, matches[0])


def _in_folders(datasets: list[_Parsed]) -> Iterator[Alike]:
    stored = {
        (one.prefix, *one.levels): one for one in datasets if one.prefix in _FOLDER_SCHEMES and len(one.levels) == 2
    }
    files = (one for one in stored.values() if paths.is_file(one.levels[1]))
    for folder, group in _grouped(
        files, lambda one: (one.prefix, one.levels[0], one.levels[1].rpartition("/")[0])
    ).items():
        if folder in stored:
            prefix, bucket, path = folder
            renames = [(one.fqn, stored[folder].fqn) for one in group]
            rule = f"{_FOLDER_SCHEMES[prefix]}://{bucket}/{path}"
            yield Alike(
                Likeness.FILE_IN_FOLDER, "Some jobs name the folder, and others its files.", renames, "folders", rule
            )


def _series(datasets: list[_Parsed]) -> Iterator[Alike]:
    for pattern, group in _grouped(datasets, _pattern_of_series).items():
        if len(group) >= _MIN_SERIES and (joined := _without_dates(group[0].fqn)):
            rule = {"fqn": _with_first_digits(pattern, [one.fqn for one in group]), "to_fqn": joined}
            renames = [(one.fqn, joined) for one in group]
            yield Alike(Likeness.SERIES, "The names differ only in a date or an id.", renames, "merges", rule)


def _pattern_of_series(dataset: _Parsed) -> str:
    """A `?` for each letter and digit that changes. A `*` would take orders_items.csv for one of orders_*.csv."""
    head, last = _split_off_last(dataset.fqn)
    return head + DATE_OR_ID.sub(lambda found: re.sub(r"[^\W_]", "?", found[0]), last)


def _with_first_digits(pattern: str, fqns: list[str]) -> str:
    """orders_2???????.csv, because orders_????????.csv would also fit orders_archived.csv."""
    start = pattern.find("?")
    first = {fqn[start] for fqn in fqns}
    return pattern.replace("?", first.pop(), 1) if first in ({"1"}, {"2"}) else pattern


def _without_dates(fqn: str) -> str:
    """Empty if no name would be left."""
    head, last = _split_off_last(fqn)
    kept = re.sub(r"(?<=[/`])[_-]+|^[_-]+|/(?=[/`]|$)", "", DATE_OR_ID.sub("", last))
    return head + kept if kept.strip("`")[:1] not in ("", ".", "/") else ""


def _split_off_last(fqn: str) -> tuple[str, str]:
    """Only the last segment: an id in a host or a project tells two systems apart."""
    start = fqn.rfind("`", 0, -1) if fqn.endswith("`") else fqn.rfind(".") + 1
    return fqn[: max(start, 0)], fqn[max(start, 0) :]
