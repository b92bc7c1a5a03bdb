"""The name that ProcessOpenLineageRunEvent gives an OpenLineage dataset.

Google's table, read literally: https://docs.cloud.google.com/knowledge-catalog/docs/openlineage-mapping
Nothing is normalised, so two spellings of one dataset stay two nodes.
"""

import re
from collections.abc import Callable

from bridge.emulator import fqn
from bridge.emulator.protocol import require

# From the groups that a namespace matched and the dataset's name, to a prefix and its segments.
Layout = Callable[[tuple[str, ...], str], tuple[str, ...]]


def _files(prefix: str) -> Layout:
    return lambda where, name: (prefix, *where, name.removeprefix("/"))


def _tables(prefix: str) -> Layout:
    return lambda where, name: (prefix, *where, *name.split("."))


def _azure(where: tuple[str, ...], name: str) -> tuple[str, ...]:
    container, account = where
    return ("abs", account, container, name.removeprefix("/"))


def _athena(where: tuple[str, ...], name: str) -> tuple[str, ...]:
    catalog, *rest = name.split(".")
    return ("athena", catalog, *where, *rest)


def _pubsub(where: tuple[str, ...], name: str) -> tuple[str, ...]:
    kind, *rest = name.split(":")
    return (f"pubsub:{kind}", *rest)


_LAYOUTS: dict[str, Layout] = {
    r"bigquery": _tables("bigquery"),
    r"gs://([^/]+)": _files("gcs"),
    r"s3[an]?://([^/]+)": _files("s3"),
    r"(?:abfss|wasbs)://([^@]+)@([^.]+)\.dfs\.core\.windows\.net": _azure,
    r"hdfs://([^/]+)": _files("hdfs"),
    r"dbfs://([^/]+)": _files("dbfs"),
    r"file": lambda _, name: ("filesystem", "localhost", name.removeprefix("/")),
    r"file://([^/]+)": _files("filesystem"),
    r"kafka://([^/]+)": lambda where, name: ("kafka", *where, name),
    r"pubsub": _pubsub,
    r"postgres://([^/]+)": _tables("postgresql"),
    r"mysql://([^/]+)": _tables("mysql"),
    r"oracle://([^/]+)": _tables("oracle"),
    r"db2://([^/]+)": _tables("db2"),
    r"trino://([^/]+)": _tables("trino"),
    r"cassandra://([^/]+)": _tables("cassandra"),
    r"redshift://([^.]+)\.([^.:]+):(\d+)": _tables("redshift"),
    r"snowflake://([^/]+)": _tables("snowflake"),
    r"awsathena://athena\.([^.]+)\.amazonaws\.com": _athena,
    r"arn:aws:glue:([^:]+):([^:]+)": lambda where, name: ("aws_glue:table", *where, *name.split("/")[1:]),
    r"azurecosmos://([^/]+)/dbs/([^/]+)": lambda where, name: ("cosmos-db", *where, name.removeprefix("colls/")),
    # Google maps it, but does not say where the region in its name comes from.
    r"azurekusto://([^/]+)\.kusto\.windows\.net": lambda where, name: ("kusto", *where, *name.split("/")),
}


def fqn_of(namespace: str, name: str, refuses_unmapped: bool) -> str:
    if namespace == "custom":
        return f"custom:{name}"
    mapped = name if namespace == "dataproc_metastore" else _mapped(namespace, name)
    require(mapped or not refuses_unmapped, f"Unrecognized input: the namespace {namespace[:100]!r}")
    # Google was once recorded falling back to this form.
    return f"custom:{namespace}/{name.removeprefix('/')}" if fqn.flaw(mapped) else mapped


def _mapped(namespace: str, name: str) -> str:
    for pattern, layout in _LAYOUTS.items():
        if match := re.fullmatch(pattern, namespace):
            return fqn.join(*layout(match.groups(), name))
    return ""
