"""What a host really is, by the user's aliases or by the address itself."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from bridge.translate.names.addresses import Host, NamespaceAddress, parse_host
from bridge.translate.names.name import Name, Steps, System
from bridge.translate.patterns import glob_matches
from bridge.translate.rules import Alias

_CLOUD_SQL_PREFIXES = {"postgresql": "cloudsql_postgresql", "mysql": "cloudsql_mysql"}
_CONNECTION_NAME = r"((?:[a-z0-9.-]++:)?[a-z][a-z0-9-]*+:[a-z]++-[a-z]++\d++:[\w-]++)"
_CLOUD_SQL_SOCKET = re.compile(f"/cloudsql/{_CONNECTION_NAME}")
# The proxy puts its sockets in any folder that it is told to, and Airflow makes a new one for each run.
_SOCKET_ANYWHERE = re.compile(f"(?:^|[/ ]){_CONNECTION_NAME}")
_SOCKET_PARAMETERS = ("cloudsqlinstance", "unix_socket", "unix_sock", "unixsocket", "unixsocketpath", "socket", "host")
_LOOPBACK = re.compile(r"localhost|127(?:\.\d+){3}|\[::1\]|0\.0\.0\.0|host\.docker\.internal")


def with_default_ports(system: System, address: NamespaceAddress) -> NamespaceAddress:
    if not system.port or all(host.port for host in address.hosts):
        return address
    return address._replace(hosts=tuple(sorted(_with_default_port(system, host) for host in address.hosts)))


def find_alias(aliases: Sequence[Alias], system: System, address: NamespaceAddress) -> Alias | None:
    for alias in aliases:
        if _suits(alias, system) and any(_matches(alias, host) for host in address.hosts or [address.host]):
            return alias
    return None


def real_address(alias: Alias | None, system: System, address: NamespaceAddress, steps: Steps) -> NamespaceAddress:
    if alias is None or alias.to is None:
        return address
    steps.append(f"the alias for {alias.host} gives the host {alias.to}")
    real = parse_host(alias.to)
    # An alias for a whole host leaves each of its ports as it is.
    if not real.port and not parse_host(alias.host).port:
        real = real._replace(port=address.host.port)
    return address._replace(hosts=(_with_default_port(system, real),))


def with_standard_socket(system: System, address: NamespaceAddress) -> NamespaceAddress:
    """The address with a Cloud SQL socket, wherever it lay and however it was written, as `unix_socket`."""
    if system.prefix not in _CLOUD_SQL_PREFIXES:
        return address
    in_path = _SOCKET_ANYWHERE.search(unquote(address.path))
    elsewhere = unquote(f"{address.host.name} {address.parameter(*_SOCKET_PARAMETERS)}")
    if not (socket := in_path or _SOCKET_ANYWHERE.search(elsewhere)):
        return address
    parameters = {**address.parameters, "unix_socket": f"/cloudsql/{socket[1]}"}
    return address._replace(path="" if in_path else address.path, parameters=parameters)


def managed_name(alias: Alias | None, name: Name, address: NamespaceAddress, steps: Steps) -> Name:
    """The name as Dataplex has it if Google runs the server."""
    if alias and alias.spanner_config:
        steps.append(f"the alias for {alias.host} gives the instance's configuration")
        return name._replace(place=(name.place[0], alias.spanner_config, name.place[2]))
    if alias and alias.dataproc_metastore:
        steps.append(f"the alias for {alias.host} names a Dataproc Metastore")
        return name._replace(prefix="dataproc_metastore", place=tuple(alias.dataproc_metastore.rsplit(":", 2)))
    if name.prefix not in _CLOUD_SQL_PREFIXES:
        return name
    instance = alias.cloud_sql if alias else cloud_sql_instance(address)
    if not instance:
        return name
    steps.append(f"{f'the alias for {alias.host}' if alias else 'the namespace'} names a Cloud SQL instance")
    return name._replace(prefix=_CLOUD_SQL_PREFIXES[name.prefix], place=tuple(instance.rsplit(":", 2)))


def cloud_sql_instance(address: NamespaceAddress) -> str:
    """The instance that Cloud SQL's own connector or Unix socket names."""
    socket = _CLOUD_SQL_SOCKET.search(f"{address.host.name} {address.path} {address.parameter('unix_socket')}")
    return socket[1] if socket else address.parameter("cloudsqlinstance")


def is_loopback(host: Host) -> bool:
    return _LOOPBACK.fullmatch(host.name) is not None


def loopback_aliases_for_all(aliases: Sequence[Alias]) -> list[int]:
    """The positions of those that would give every producer's own 127.0.0.1 the same name."""
    return [
        index
        for index, alias in enumerate(aliases)
        if is_loopback(parse_host(alias.host)) and alias.key is None and alias.job_namespace == "*"
    ]


def _with_default_port(system: System, host: Host) -> Host:
    is_cluster = system.named_clusters and "." not in host.name and host.name != "localhost"
    return host if host.port or is_cluster else host._replace(port=system.port)


def _suits(alias: Alias, system: System) -> bool:
    if alias.cloud_sql:
        return system.prefix in _CLOUD_SQL_PREFIXES
    if alias.dataproc_metastore:
        return system.prefix == "hive_metastore"
    return system.prefix == "spanner" or not alias.spanner_config


def _matches(alias: Alias, host: Host) -> bool:
    return any(glob_matches(alias.host, text, ignore_case=True) for text in (host.name, str(host)))
