"""The parts of a table's name: database, schema and table, wherever the producer put each."""

import re

from bridge.translate.names.addresses import NamespaceAddress
from bridge.translate.names.identifiers import Identifier, split_identifiers
from bridge.translate.names.name import Name, Parts, Steps, System

# What Python and Java print for a database that the connection did not name.
_NOT_NAMED = (Identifier("None"), Identifier("null"))
_SERVICE_NAME = re.compile(r"[\w.-]+")


def table(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    found = _qualified(system, address, name, steps)
    if _follows_connection_database(system, found):
        steps.append("the connection's database, put before a full name, is removed")
        del found[0]
    if len(found) > system.depth:
        steps.append("the extra dots are taken to be part of the table's name")
        found[system.depth - 1 :] = [_joined(found[system.depth - 1 :])]
    return _cased(system, found, steps)


def collection(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    """A database's name has no dot, and a collection's may have many."""
    database = address.path.strip("/")
    return tuple(filter(None, (database, name.removeprefix(f"{database}.")) if database else name.split(".", 1)))


def in_default_schema(name: Name, steps: Steps) -> Name:
    """OpenLineage's Java client puts the database before a JDBC table as the job wrote it, often with no schema."""
    system = name.system
    if system.default_schema != "public" or len(name.parts) != 2 or system.default_schema in name.parts:
        return name
    steps.append(f"a JDBC table with no schema is taken to be in {system.default_schema}")
    return name._replace(parts=(name.parts[0], system.default_schema, name.parts[1]))


def oracle_table(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    """In Oracle it is the service's name that has dots: orcl.example.com."""
    found = _qualified(system, address, name, steps)
    if len(found) > system.depth:
        found[:-2] = [_joined(found[:-2])]
    if found and not found[0].quoted and _SERVICE_NAME.fullmatch(found[0].text):
        found[0] = Identifier(found[0].text.upper())
    return _cased(system, found, steps)


def metastore_table(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    found = _qualified(system, address, name, steps)
    if len(found) > system.depth:
        # spark_catalog, or whatever one session calls this metastore.
        steps.append("the session's name for the catalog is removed")
    return _cased(system, found[-system.depth :], steps)


def unity_table(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    """In a Databricks JDBC URL the path is a schema, and the catalog is a parameter."""
    catalog = address.parameter("conncatalog", "catalog")
    schema = address.parameter("connschema", "schema") or address.path.strip("/")
    located = address._replace(path="", parameters={"catalog": catalog, "schema": schema})
    return table(system, located if name else address, name, steps)


def glue_table(system: System, address: NamespaceAddress, name: str, steps: Steps) -> Parts:
    dotted = (name or address.path).strip("/").removeprefix("table/").replace("/", ".")
    return metastore_table(system, NamespaceAddress(address.scheme), dotted, steps)


def athena_format(name: Name) -> Name:
    """The catalog comes before the region."""
    return name._replace(place=(*name.parts[:1], *name.place), parts=name.parts[1:])


def _qualified(system: System, address: NamespaceAddress, name: str, steps: Steps) -> list[Identifier]:
    if not name:
        # The whole name is in the URI, as in an Airflow asset: postgres://host/database/schema/table.
        return _identifiers(system, address.path.strip("/").replace("/", "."), steps)
    found = _identifiers(system, name.strip("/"), steps)
    # SQLAlchemy's URLs for Snowflake and Trino go on to the schema.
    in_path = [segment for segment in address.path.split("/") if segment]
    database = address.parameter("databasename", "database", "dbname", "db", "catalog", "service_name")
    database = database or "".join(in_path[:1])
    if not database or not found or len(found) >= system.depth:
        return found
    steps.append("the database is taken from the namespace")
    if len(found) < system.depth - 1:
        schema = address.parameter("currentschema", "schema") or "".join(in_path[1:2]) or system.default_schema
        found = [Identifier(schema), *found] if schema else found
    return [Identifier(database), *found]


def _identifiers(system: System, name: str, steps: Steps) -> list[Identifier]:
    found = split_identifiers(name)
    if any(part.quoted for part in found):
        steps.append("quotes are removed")
    if len(found) == 1 and found[0].quoted and found[0].text.count(".") == system.depth - 1:
        # One pair of quotes around the whole name.
        found = [Identifier(part, quoted=True) for part in found[0].text.split(".")]
    if len(found) == system.depth == 3 and not found[1].text:
        # SQL Server and Snowflake write database..table for the default schema.
        found[1] = Identifier(system.default_schema)
    found = [part for part in found if part.text]
    if len(found) > 1 and found[0] in _NOT_NAMED:
        del found[0]
    if len(found) > system.depth and found[0].text.lower() == found[1].text.lower():
        steps.append("the database was named twice")
        del found[0]
    return found


def _follows_connection_database(system: System, found: list[Identifier]) -> bool:
    """The Java client does so even to a table of another database: app.crm.leads, master.crm.dbo.leads."""
    if len(found) != system.depth + 1 or not all(part.quoted or part.text.isidentifier() for part in found[1:]):
        return False
    return system.depth == 2 or found[2].text.lower() == system.default_schema.lower()


def _joined(parts: list[Identifier]) -> Identifier:
    return Identifier(".".join(part.text for part in parts))


def _cased(system: System, found: list[Identifier], steps: Steps) -> Parts:
    parts = tuple(map(system.case.apply, found))
    if parts != tuple(part.text for part in found):
        steps.append(f"the letter case is that of {system.label}")
    return parts
