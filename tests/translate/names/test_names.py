"""One dataset, named with no regard to its run."""

import inspect

import pytest
from openlineage.client.naming import dataset as spec

from bridge.emulator.fqn import flaw
from bridge.translate.edges import RawName
from bridge.translate.names.naming import NameOutcome, Namer
from bridge.translate.rules import Rules


def named(text):
    namespace, _, name = text.partition(" ")
    return Namer(Rules()).name(RawName(namespace, name))


SPEC = [
    (spec.ABFSS("lake", "acct", "raw/t"), "abs:acct.lake.raw/t"),
    (spec.AWSGlue("us-east-1", "123", "db", "t"), "aws_glue:table:us-east-1.123.db.t"),
    (spec.Athena("us-east-1", "cat", "db", "t"), "athena:cat.us-east-1.db.t"),
    (spec.AzureCosmosDB("acct", "db", "t"), "cosmos-db:acct.db.t"),
    (spec.AzureDataExplorer("adx.westeurope", "db", "t"), "kusto:adx.westeurope.db.t"),
    (spec.AzureSynapse("h", "1433", "dbo", "t"), "sqlserver:`h:1433`.dbo.t"),
    (spec.BigQuery("acme", "d", "T"), "bigquery:acme.d.T"),
    (spec.Cassandra("h", "9042", "ks", "t"), "cassandra:`h:9042`.ks.t"),
    (spec.CrateDB("h", "4200", "db", "s", "t"), "custom:crate://h:4200/db.s.t"),
    (spec.DB2("h", "50000", "DB", "S", "T"), "db2:`h:50000`.DB.S.T"),
    (spec.DBFS("ws", "/mnt/t"), "dbfs:ws.mnt/t"),
    (spec.GCS("b", "raw/t.csv"), "gcs:b.`raw/t.csv`"),
    (spec.HDFS("nn", "8020", "/wh/t"), "hdfs:`nn:8020`.wh/t"),
    (spec.Hive("h", "9083", "db", "t"), "hive_metastore:`h:9083`.db.t"),
    (spec.Kafka("h", "9092", "orders.v1"), "kafka:`h:9092`.`orders.v1`"),
    (spec.LocalFileSystem("/data/t"), "filesystem:localhost.data/t"),
    (spec.MySQL("h", "3306", "db", "t"), "mysql:`h:3306`.db.t"),
    (spec.OceanBase("h", "2881", "db", "t"), "custom:oceanbase://h:2881/db.t"),
    (spec.Oracle("h", "1521", "ORCL", "S", "T"), "oracle:`h:1521`.ORCL.S.T"),
    (spec.Postgres("h", "5432", "db", "s", "t"), "postgresql:`h:5432`.db.s.t"),
    (spec.PubSubNaming(spec.PubSubResourceType.TOPIC, "acme", "t"), "pubsub:topic:acme.t"),
    (spec.PubSubNaming(spec.PubSubResourceType.SUBSCRIPTION, "acme", "s"), "pubsub:subscription:acme.s"),
    (spec.Redshift("c", "eu-west-1", "5439", "db", "s", "t"), "redshift:c.eu-west-1.5439.db.s.t"),
    (spec.RemoteFileSystem("h", "/data/t"), "filesystem:h.data/t"),
    (spec.S3("b", "raw/t"), "s3:b.raw/t"),
    (spec.Snowflake("org", "acct", "DB", "S", "T"), "snowflake:org-acct.DB.S.T"),
    (spec.Teradata("h", "1025", "db", "t"), "custom:teradata://h:1025/db.t"),
    (spec.Trino("h", "8080", "cat", "s", "t"), "trino:`h:8080`.cat.s.t"),
    (spec.WASBS("lake", "acct", "raw/t"), "abs:acct.lake.raw/t"),
]

# Each FQN, and spellings of its dataset.
SPELLINGS = {
    "bigquery:acme.d.t": [
        "BigQuery `acme.d.t`",
        "bigquery:// acme:d.t",
        "bigquery acme.d.t$20260101",
        "bigquery acme.d.t@-3600000",
        "bigquery://acme d.t",
        "bigquery projects/acme/datasets/d/tables/t",
    ],
    "bigquery:`example.com:acme`.d.t": ["bigquery example.com:acme.d.t"],
    "bigquery:sharded:acme.d.events_": [
        "bigquery acme.d.events_20260101",
        "bigquery acme.d.events_*",
        "bigquery bigquery:sharded:acme.d.events_",
    ],
    "gcs:b.wh/orders": [
        "gs://b /wh/orders/",
        "gcs://b/ wh//orders",
        "gs://b/wh orders",
        "gs://b/wh /wh/orders",
        "file gs://b/wh/orders",
        "https://storage.googleapis.com b/wh/orders",
        "gs://b wh/x/../orders",
        "gs://b wh/orders/*.parquet",
        "gs://b wh/orders/day=*/a.parquet",
        "gs://b wh/orders/{a,b}",
        "gs://b wh/orders/day=2026-01-01/region=eu",
        "gs://b wh/orders/day%3D1",
        "gs://b wh/orders/part-00000-7f3a.snappy.parquet",
        "gs://b wh/orders/day=1/0001.json",
        "gs://b wh/orders/day=1/a1b2c3.parquet",
        "gs://b wh/orders/day=1/orders-7f3a.json.gz",
        "gs://b wh/orders/partition=0/orders+0+0000001000.avro",
        "gs://b wh/orders/_delta_log/0001.json",
        "gs://b wh/orders/metadata/00001-7f3a.metadata.json",
        "gs://b wh/dt=2026-01-01/orders",
    ],
    "gcs:b.`drop/staff.csv`": ["gs://b drop/year=2026/month=01/staff.csv", "gs://b drop/loaded=2026-01-02/staff.csv"],
    "filesystem:localhost.z\u00fcrich": ["file /z\u00fcrich", "file /zu\u0308rich"],
    "gcs:b": ["gs://b /", "gs://b *.csv"],
    "gcs:`data.example.com`.`a``b c`": ["gs://data.example.com a`b c"],
    "s3:b.raw": ["s3a://b raw", "S3N://b /raw", "https://b.s3.eu-west-1.amazonaws.com raw"],
    "abs:acct.lake.raw": ["wasb://lake@acct.blob.core.windows.net raw", "https://acct.dfs.core.windows.net lake/raw"],
    "hdfs:`nn.example.com:8020`.wh": ["hdfs://nn.example.com /wh", "hdfs://NN.example.com:8020/ wh"],
    "hdfs:nameservice1.wh": ["hdfs://nameservice1 /wh"],
    "filesystem:localhost.a/b": ["file:// /a/b", "file:/a b", "file file:///a/b", "file://localhost /a/b"],
    "filesystem:localhost.`C:/data/t.csv`": ["file C:\\data\\t.csv"],
    "kafka:`a.example.com:9092`.t": [
        "kafka://a.example.com t",
        "kafka://b.example.com:9092,a.example.com:9092 t",
        "kafka://SASL_SSL://a.example.com:9092 t",
    ],
    "pubsub:topic:acme.t": ["pubsub projects/acme/topics/t", "pubsub://acme t"],
    "postgresql:`h:5432`.shop.public.t": [
        "postgresql://H shop.public.t",
        "postgresql+psycopg2://h:None shop.public.t",
        "jdbc:postgresql://h/shop?ssl=true t",
        "postgres://h:5432/shop public.t",
        "postgres://h:5432/shop shop.public.t",
        'postgres://h "shop"."public"."t"',
        "postgres://h SHOP.PUBLIC.T",
        "postgres://i:5432,h:5432 shop.public.t",
        "postgres://h shop.shop.public.t",
        "postgres://h/shop/public/t ",
    ],
    "postgresql:`h:5432`.sales.sales.t": ["postgres://h/sales sales.t"],
    "postgresql:`h:5432`.shop.mart.`Top Customers.v2`": [
        "postgres://h shop.mart.Top Customers.v2",
        'postgres://h shop.mart."Top Customers.v2"',
    ],
    "cloudsql_postgresql:acme.us-east1.i.shop.public.t": [
        "jdbc:postgresql:///shop?cloudSqlInstance=acme:us-east1:i public.t",
        "postgres:///cloudsql/acme:us-east1:i shop.public.t",
    ],
    "mysql:`h:3306`.crm.t": [
        "mariadb://h `crm`.`t`",
        "jdbc:mysql:loadbalance://i,h/crm t",
        "mysql://h/app crm.t",
        "mysql://h app.crm.t",
    ],
    "sqlserver:`h:1433`.crm.dbo.t": [
        "jdbc:sqlserver://h;databaseName=crm;encrypt=true [dbo].[t]",
        "mssql://h,1433 crm..t",
        "jdbc:jtds:sqlserver://h:1433/crm t",
        "sqlserver://h master.crm.dbo.t",
    ],
    "sqlserver:h\\sales.crm.dbo.t": ["sqlserver://h\\SALES:50123 crm.dbo.t", "sqlserver://h/sales crm.dbo.t"],
    "oracle:`h:1521`.ORCL.HR.T": [
        "jdbc:oracle:thin:@h:1521:orcl hr.t",
        "jdbc:oracle:thin:@//h/orcl hr.t",
        "jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(HOST=h)(PORT=1521))(CONNECT_DATA=(SERVICE_NAME=orcl))) hr.t",
    ],
    "informix:`h:9088`.db.s.t": ["informix://h db.s.t", "jdbc:informix-sqli://h:9088/db:INFORMIXSERVER=x s.t"],
    "snowflake:org-acct.DB.S.T": [
        "snowflake://ORG-ACCT db.s.t",
        "jdbc:snowflake://org-acct.snowflakecomputing.com/?db=db&schema=s t",
    ],
    "snowflake:`xy1.us-east-1.aws`.DB.S.t": ['snowflake://xy1.us-east-1 db.s."t"'],
    "redshift:c.eu-west-1.5439.dw.public.t": [
        "redshift://c.eu-west-1 DW.Public.T",
        "jdbc:postgresql://c.abc.eu-west-1.redshift.amazonaws.com/dw t",
    ],
    "hive_metastore:`h:9083`.db.t": ["thrift://h DB.T", "hive://h spark_catalog.db.t", "jdbc:hive2://h:10000/db t"],
    "databricks:ws.cat.s.t": ["databricks://ws:443 Cat.S.T", "jdbc:databricks://ws/s;ConnCatalog=cat t"],
    "spanner:acme.-.i.db.t": [
        "spanner://acme:i db.t",
        "spanner://acme:i db.public.t",
        "spanner://acme/i db/t",
        "spanner://acme/i/db t",
        "jdbc:cloudspanner:/projects/acme/instances/i/databases/db;lenient=true t",
    ],
    "cosmos-db:acct.db.a/b": ["azurecosmos://acct/dbs/db colls/a/b"],
    "bigtable:acme.i.t": ["bigtable://acme/i t", "bigtable projects/acme/instances/i/tables/t"],
    "dataproc_metastore:acme.us-east1.m.db.t": ["dataproc_metastore dataproc_metastore:acme.us-east1.m.db.t"],
    "looker:dashboard:`bi.example.com`.sales.7": ["looker looker:dashboard:`bi.example.com`.sales.7"],
    "bigquery:routine:acme.d.f": ["bigquery bigquery:routine:acme.d.f"],
    "custom:looker/looker:a.b": ["looker looker:a.b"],
    "custom:anything at.all": ["custom anything at.all"],
    "custom:duckdb:///srv/shop.duckdb/main.t": ['duckdb:///srv/shop.duckdb "main"."t"'],
    "custom:mongodb://h:27017/db.`a.b`": ["mongodb://h db.a.b", "mongodb://h:27017/db a.b"],
    "custom:https://api.example.com/v1/t": ["https://api.example.com:443/ /v1/t"],
}

APART = [
    ("gs://b drop/staff.csv", "gs://b drop/sites.csv"),
    ("gs://b drop/day=1/staff.csv", "gs://b drop/day=1/sites.csv"),
    ("gs://b env=prod/orders", "gs://b env=test/orders"),
    ("gs://b tenant=a/orders", "gs://b tenant=a/users"),
    ("gs://b q/a=1.csv", "gs://b q/a=2.csv"),
    ("gs://b Orders", "gs://b orders"),
    ("gs://b orders", "s3://b orders"),
    ("abfss://one@acct.dfs.core.windows.net t", "abfss://two@acct.dfs.core.windows.net t"),
    ("bigquery acme.d.Orders", "bigquery acme.d.orders"),
    ("bigquery acme.d.sales_2025", "bigquery acme.d.sales_2026"),
    ("postgres://h:5432 db.s.t", "postgres://h:5433 db.s.t"),
    ("postgres://h db.s.Orders", "postgres://h db.s.orders"),
    ("sqlserver://h;databaseName=a dbo.t", "sqlserver://h;databaseName=b dbo.t"),
    ('snowflake://o-a db.s."t"', "snowflake://o-a db.s.t"),
    ("snowflake://xy1.us-east-1 db.s.t", "snowflake://xy1.eu-west-1 db.s.t"),
    ("kafka://k:9092 a.b", "kafka://k:9092 a_b"),
    ("duckdb:///a.duckdb main.t", "duckdb:///b.duckdb main.t"),
]


@pytest.mark.parametrize(("dataset", "fqn"), SPEC, ids=[type(dataset).__name__ for dataset, _ in SPEC])
def test_names_made_by_the_openlineage_client(dataset, fqn):
    assert named(f"{dataset.get_namespace()} {dataset.get_name()}").fqn == fqn


def test_every_naming_class_of_the_client_is_covered():
    classes = {found for _, found in inspect.getmembers(spec, inspect.isclass) if hasattr(found, "get_namespace")}
    assert classes - {spec.DatasetNaming} == {type(dataset) for dataset, _ in SPEC}


@pytest.mark.parametrize(("text", "fqn"), [(text, fqn) for fqn, texts in SPELLINGS.items() for text in texts])
def test_every_spelling_gives_the_one_name(text, fqn):
    naming = named(text)
    assert (naming.fqn, naming.outcome) == (fqn, NameOutcome.KEPT)
    assert not flaw(fqn)


@pytest.mark.parametrize(("one", "other"), APART)
def test_lookalikes_stay_apart(one, other):
    assert named(one).fqn != named(other).fqn


@pytest.mark.parametrize(
    "text",
    [
        "bigquery QUERY",
        "bigquery ",
        "postgres://h/shop unknown",
        "oracle://h dual",
        "postgres://h (select * from t) x",
        "mysql://h SELECT a FROM t",
        "file /",
        "gs .",
        "kafka://k unknown",
        "bigquery acme.d." + "x" * 4000,
    ],
    ids=lambda text: text[:40],
)
def test_what_is_no_dataset_has_no_name(text):
    assert named(text)[:3] == (NameOutcome.VOID, None, "")


@pytest.mark.parametrize(
    "text",
    [
        "gs://b tmp/.spark-bigquery-application_1_0007-a1396e89/part-0",
        "s3://b t/_temporary/0",
        "hdfs://nn /wh/t/.hive-staging_hive_2026/x",
        "hdfs://nn /tmp/hive/etl/7/-mr-10000",
        "bigquery acme._9f2c.anon7f3a9c",
        "bigquery acme.d.orders__dbt_tmp",
        "postgres://h db.pg_temp_3.t",
        "sqlserver://h db.dbo.#t",
    ],
)
def test_what_is_gone_after_the_job_is_hidden(text):
    assert named(text).outcome is NameOutcome.HIDDEN


@pytest.mark.parametrize("text", ["bigquery acme.d.query", "gs://b unknown", "gs://b staging/t", "kafka://k query"])
def test_a_real_dataset_may_be_called_like_a_placeholder(text):
    assert named(text).outcome is NameOutcome.KEPT
