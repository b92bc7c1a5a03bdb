"""The table of systems. A new system is a new row.

Formats follow https://docs.cloud.google.com/knowledge-catalog/docs/fully-qualified-names and, where Google maps
the system itself, https://docs.cloud.google.com/knowledge-catalog/docs/openlineage-mapping.
"""

from functools import partial

from bridge.translate.names import paths, places, services, tables
from bridge.translate.names.identifiers import Case
from bridge.translate.names.name import CUSTOM, DatasetKind, System

_database = partial(System, kind=DatasetKind.TABLE, place=places.server, parts=tables.table, depth=3)
_storage = partial(System, kind=DatasetKind.PATH, place=places.server, parts=paths.path)
_stream = partial(System, kind=DatasetKind.STREAM, place=places.server, parts=services.single)

_UPPER, _LOWER = Case.UPPER_UNLESS_QUOTED, Case.LOWER

# fmt: off
SYSTEMS = (
    _database("BigQuery", "bigquery", ("bigquery", "bq"), place=places.nowhere, parts=services.bigquery_table,
              arrange=services.bigquery_format),
    _database("Bigtable", "bigtable", ("bigtable",), place=places.google_instance, parts=services.single, depth=1),
    _database("Spanner", "spanner", ("spanner", "cloudspanner"), place=places.spanner_instance,
              parts=services.spanner_table, depth=2, arrange=services.spanner_format),
    _database("Dataproc Metastore", "dataproc_metastore", ("dataproc_metastore",), place=places.nowhere,
              parts=services.dotted, depth=5),
    _database("PostgreSQL", "postgresql", ("postgres", "postgresql", "pgsql"), port="5432",
              case=Case.LOWER_IF_CAPITALS, default_schema="public"),
    _database("MySQL", "mysql", ("mysql", "mariadb"), port="3306", depth=2),
    _database("SQL Server", "sqlserver", ("sqlserver", "mssql"), port="1433", place=places.sql_server,
              default_schema="dbo"),
    _database("Oracle", "oracle", ("oracle",), port="1521", parts=tables.oracle_table, case=_UPPER),
    _database("Db2", "db2", ("db2", "ibm_db_sa"), port="50000", case=_UPPER),
    _database("Informix", "informix", ("informix", "informix-sqli"), port="9088", case=_LOWER),
    _database("Snowflake", "snowflake", ("snowflake",), place=places.snowflake, case=_UPPER, default_schema="PUBLIC"),
    _database("Redshift", "redshift", ("redshift",), port="5439", place=places.redshift, case=_LOWER,
              default_schema="public"),
    _database("Trino", "trino", ("trino",), port="8080", case=_LOWER),
    _database("Cassandra", "cassandra", ("cassandra",), port="9042", depth=2, case=Case.LOWER_UNLESS_QUOTED),
    _database("Hive", "hive_metastore", ("hive", "hive2", "thrift", "hive_metastore"), port="9083",
              place=places.hive_metastore, parts=tables.metastore_table, depth=2, case=_LOWER),
    _database("Databricks", "databricks", ("databricks", "unitycatalog", "unity-catalog"), place=places.web_host,
              parts=tables.unity_table, case=_LOWER),
    _database("Athena", "athena", ("awsathena", "athena"), place=places.aws_region, case=_LOWER,
              arrange=tables.athena_format),
    _database("AWS Glue", "aws_glue:table", ("glue",), place=places.glue_account, parts=tables.glue_table, depth=2,
              case=_LOWER),
    _database("Cosmos DB", "cosmos-db", ("azurecosmos",), place=places.web_host, parts=services.cosmos_container,
              depth=2),
    _database("Azure Data Explorer", "kusto", ("azurekusto",), place=places.kusto_cluster, parts=services.slashed,
              depth=2),

    _storage("Cloud Storage", "gcs", ("gs", "gcs"), place=places.host_alone),
    _storage("S3", "s3", ("s3", "s3a", "s3n"), place=places.host_alone),
    _storage("Azure Storage", "abs", ("abfss", "abfs", "wasbs", "wasb"), place=places.azure_container),
    _storage("HDFS", "hdfs", ("hdfs",), port="8020", named_clusters=True),
    _storage("DBFS", "dbfs", ("dbfs",), place=places.web_host),
    _storage("File system", "filesystem", ("file", "local"), place=places.file_server),

    _stream("Kafka", "kafka", ("kafka",), port="9092", named_clusters=True),
    _stream("Pub/Sub", "pubsub", ("pubsub",), place=places.nowhere, parts=services.pubsub_resource,
            arrange=services.pubsub_format),

    # Dataplex has no format for these, but their names still have one canonical form.
    _database("ClickHouse", CUSTOM, ("clickhouse", "ch"), port="8123", depth=2),
    _database("CrateDB", CUSTOM, ("crate",), port="4200"),
    _database("MongoDB", CUSTOM, ("mongodb",), port="27017", parts=tables.collection, depth=2),
    _database("OceanBase", CUSTOM, ("oceanbase",), port="2881", depth=2),
    _database("Presto", CUSTOM, ("presto",), port="8080", case=_LOWER),
    _database("Spark SQL", CUSTOM, ("spark",), parts=tables.metastore_table, depth=2, case=_LOWER),
    _database("Teradata", CUSTOM, ("teradata",), port="1025", depth=2, case=_LOWER),
    _database("Vertica", CUSTOM, ("vertica",), port="5433", case=_LOWER, default_schema="public"),
    _storage("SFTP", CUSTOM, ("sftp",), port="22"),
    _storage("FTP", CUSTOM, ("ftp",), port="21"),
    _storage("Alibaba OSS", CUSTOM, ("oss",)),
    _storage("ViewFS", CUSTOM, ("viewfs",)),

    System("Custom", CUSTOM, ("custom",), DatasetKind.OTHER, places.nowhere, services.verbatim),
)
# fmt: on

UNKNOWN_SYSTEM = System("an unknown system", CUSTOM, ("",), DatasetKind.OTHER, places.whole_address, services.verbatim)

BY_SCHEME = {scheme: system for system in SYSTEMS for scheme in system.schemes}
