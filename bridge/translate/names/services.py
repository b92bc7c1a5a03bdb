"""The parts of a name, for the systems that have a syntax of their own."""

import re

from bridge.translate.names.addresses import NamespaceAddress
from bridge.translate.names.identifiers import split_identifiers
from bridge.translate.names.name import Name, Parts, Steps, System

_QUOTES = str.maketrans("", "", '`"[]')
_BIGQUERY_RESOURCE = re.compile(r"(?:^|/)projects/([^/]+)/datasets/([^/]+)(?:/tables/([^/]+))?$")
# A project that is scoped to a domain: example.com:sales. A project's id has no dot, and a domain no underscore.
_DOMAIN_PROJECT = re.compile(r"((?:[a-z0-9-]+\.)+[a-z]+:[a-z0-9-]+)[.:]")
_DECORATOR = re.compile(r"[$@].*", re.DOTALL)
_SHARD = re.compile(r"(?<=\D)(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])$|(?<=\D)\d{0,8}\*$")
_IDENTIFIER = r'(?:"[^".]+"|`[^`.]+`|\w++)'
_QUOTED_IDENTIFIERS = re.compile(rf'(?=.*["`]){_IDENTIFIER}(?:\.{_IDENTIFIER})*')
_PUBSUB = re.compile(r"(topic|subscription):(.+):([^:]+)")
_PUBSUB_RESOURCE = re.compile(r"(?:^|/)projects/([^/]+)/(topic|subscription)s/([^/]+)$")


def bigquery_table(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    sharded = name.startswith("bigquery:sharded:")
    parts = _bigquery_parts(name.removeprefix("bigquery:sharded:") + "*" if sharded else name.removeprefix("bigquery:"))
    if len(parts) < system.depth and (address.hosts or address.parameters):
        # bigquery://project/dataset/table, with the name starting anywhere in it.
        located = address.parameter("projectid") or f"{address.host}{address.path}"
        if "googleapis.com" not in located:
            before = _bigquery_parts(located)[: system.depth - len(parts)]
            parts = parts if before[:1] == parts[:1] else before + parts
    if len(parts) < system.depth:
        return tuple(parts)
    table = ".".join(parts[2:])
    if (plain := _DECORATOR.sub("", table)) != table:
        steps.append("the partition or snapshot decorator is removed")
    if shard := _SHARD.search(plain):
        steps.append("a shard, or a wildcard over shards, stands for the sharded table")
        plain = plain[: shard.start()] + "*"
    return (parts[0], parts[1], plain) if plain.strip("*") else (parts[0], parts[1])


def lacks_project(name: Name) -> bool:
    """Two parts may also be a project and a dataset. Only a project's id can hold a hyphen."""
    return name.prefix == "bigquery" and name.is_short and len(name.parts) == 2 and name.parts[0].isidentifier()


def in_project(name: Name, project: str, steps: Steps) -> Name:
    if not lacks_project(name) or name.parts[0] == project:
        return name
    steps.append("a table with no project is in the project that ran the job")
    whole = ".".join((project, *name.parts))
    return name._replace(parts=bigquery_table(name.system, NamespaceAddress("bigquery"), whole, steps))


def bigquery_format(name: Name) -> Name:
    """A sharded table's name is the prefix of its shards."""
    if len(name.parts) == 3 and name.parts[2].endswith("*"):
        return name._replace(prefix="bigquery:sharded", parts=(*name.parts[:2], name.parts[2][:-1]))
    return name


def pubsub_resource(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    """(topic or subscription, project, id)"""
    if spec := _PUBSUB.fullmatch(name):
        return spec.groups()
    located = "/".join(filter(None, (str(address.host) if address.hosts else "", address.path.strip("/"), name)))
    if resource := _PUBSUB_RESOURCE.search(located):
        return (resource[2], resource[1], resource[3])
    project, _, topic = located.rpartition("/")
    return ("topic", project or "-", topic) if topic else ()


def pubsub_format(name: Name) -> Name:
    return name._replace(prefix=f"pubsub:{name.parts[0]}", parts=name.parts[1:]) if name.parts else name


def spanner_table(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    """Spark's connector writes database/table."""
    return tuple(part.text for part in split_identifiers(name.replace("/", ".")) if part.text)


def spanner_format(name: Name) -> Name:
    """The format has no segment for a schema, which Spanner counts as part of the table's name."""
    if len(name.parts) < 3:
        return name
    database, *table = name.parts
    return name._replace(parts=(database, ".".join(table[1:] if table[0] == "public" else table)))


def cosmos_container(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    database = address.path.strip("/").removeprefix("dbs/")
    container = name.strip("/").removeprefix("dbs/")
    return _fitted(system, f"/{database}/{container}".replace("/colls/", "/", 1).split("/"), "/")


def slashed(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    return _fitted(system, f"{address.path}/{name}".split("/"), "/")


def single(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    """One name that may hold dots, such as a topic's."""
    return tuple(filter(None, [name.strip("/") or address.path.strip("/")]))


def dotted(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    return _fitted(system, [part.text for part in split_identifiers(name.removeprefix(f"{system.prefix}:"))], ".")


def verbatim(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    """Split at dots only so that a short name can be matched. The FQN joins the parts again."""
    name = name.removeprefix("custom:").strip("/")
    if system.schemes != ("custom",) and _QUOTED_IDENTIFIERS.fullmatch(name):
        steps.append("quotes are removed")
        name = name.translate(_QUOTES)
    return tuple(name.split(".")) if name else ()


def _fitted(system: System, pieces: list[str], separator: str) -> Parts:
    """Dataplex has no segment for more parts than the system's depth, so the last one takes the rest."""
    parts = list(filter(None, pieces))
    return tuple(filter(None, (*parts[: system.depth - 1], separator.join(parts[system.depth - 1 :]))))


def _bigquery_parts(name: str) -> list[str]:
    name = name.translate(_QUOTES).strip("/ ")
    if resource := _BIGQUERY_RESOURCE.search(name):
        return [part for part in resource.groups() if part]
    name = name.replace("/", ".")
    project = []
    if domain := _DOMAIN_PROJECT.match(name):
        project, name = [domain[1]], name[domain.end() :]
    parts = project + [part for part in name.replace(":", ".", 1).split(".") if part]
    return parts[1:] if len(parts) > 1 and parts[0] in ("None", "null") else parts
