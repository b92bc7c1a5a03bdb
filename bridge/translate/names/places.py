"""The leading segments of an FQN, which say where a system is. One function for each way of saying it."""

import re

from bridge.translate.names.addresses import UNKNOWN, NamespaceAddress

Place = tuple[str, ...]

_WEB_PORTS = {"http": ":80", "https": ":443"}
_AWS_REGION = re.compile(r"[a-z]{2}(?:-gov)?-[a-z]+-\d")
_REDSHIFT_HOST = re.compile(r"([^.]+)\.[^.]+\.([^.]+)\.redshift(?:-serverless)?\.amazonaws\.com(?:\.cn)?")


def nowhere(address: NamespaceAddress) -> Place:
    return ()


def server(address: NamespaceAddress) -> Place:
    return (str(address.host),)


def host_alone(address: NamespaceAddress) -> Place:
    return (address.host.name,)


def web_host(address: NamespaceAddress) -> Place:
    return (str(address.host).removesuffix(":443"),)


def file_server(address: NamespaceAddress) -> Place:
    return (str(address.host) if address.hosts and address.host.name != "127.0.0.1" else "localhost",)


def hive_metastore(address: NamespaceAddress) -> Place:
    # A SQL client names HiveServer2's port, and Spark the port of the metastore beside it.
    return (str(address.host._replace(port="9083") if address.host.port == "10000" else address.host),)


def sql_server(address: NamespaceAddress) -> Place:
    host, _, instance = address.host.name.partition("\\")
    instance = instance or address.parameter("instancename", "instance").lower()
    if not instance or instance == "mssqlserver":
        return (str(address.host._replace(name=host)),)
    # A named instance chooses its port as it starts, so the port tells nothing.
    return (f"{host}\\{instance}",)


def azure_container(address: NamespaceAddress) -> Place:
    if address.user:
        return (address.host.name.partition(".")[0], address.user.lower())
    account, dot, _ = address.host.name.partition(".")
    # Airflow's wasb assets name the container alone.
    return (account, UNKNOWN) if dot else (UNKNOWN, account)


def redshift(address: NamespaceAddress) -> Place:
    host = address.host
    if endpoint := _REDSHIFT_HOST.fullmatch(host.name):
        return (endpoint[1], endpoint[2], host.port)
    cluster, _, region = host.name.replace(":", ".").partition(".")
    return (cluster, region, host.port) if _AWS_REGION.fullmatch(region) else (host.name, UNKNOWN, host.port)


def is_redshift(address: NamespaceAddress) -> bool:
    return _REDSHIFT_HOST.fullmatch(address.host.name) is not None


def snowflake(address: NamespaceAddress) -> Place:
    account = address.host.name.partition(".snowflakecomputing.")[0].removesuffix(".privatelink")
    first, _, region = account.partition(".")
    if "-" in first:
        # organisation-account is unique by itself, though some producers add a region to it.
        return (first,)
    # A locator is unique only in its region. Snowflake's own hosts leave out "aws", and OpenLineage adds it.
    return (f"{account}.aws" if _AWS_REGION.fullmatch(region) else account,)


def aws_region(address: NamespaceAddress) -> Place:
    region = _AWS_REGION.search(address.parameter("region", "awsregion") or address.host.name)
    return (region[0] if region else address.host.name,)


def glue_account(address: NamespaceAddress) -> Place:
    return (address.parameter("region") or address.host.name, address.parameter("account") or UNKNOWN)


def kusto_cluster(address: NamespaceAddress) -> Place:
    cluster, _, region = address.host.name.removesuffix(".kusto.windows.net").partition(".")
    return (cluster, region or UNKNOWN)


def google_instance(address: NamespaceAddress) -> Place:
    project, _, instance = str(address.host).rpartition(":")
    return (project, instance) if project else (instance, UNKNOWN)


def spanner_instance(address: NamespaceAddress) -> Place:
    project, instance = google_instance(address)
    # No OpenLineage name carries the instance's configuration. An alias can.
    return (project, UNKNOWN, instance)


def whole_address(address: NamespaceAddress) -> Place:
    """Of an unknown system any part may name the data, so all are kept."""
    user = f"{address.user}@" if address.user else ""
    query = "&".join(f"{key}={value}" for key, value in sorted(address.parameters.items()))
    hosts = ",".join(str(host).removesuffix(_WEB_PORTS.get(address.scheme, "")) for host in address.hosts)
    path = "".join(f"/{segment}" for segment in address.path.split("/") if segment)
    return (f"{address.scheme}://{user}{hosts}{path}{'?' if query else ''}{query}",)
