"""The namespaces that ProcessOpenLineageRunEvent maps. It can refuse a whole event for one dataset in any other.

Google's table: https://docs.cloud.google.com/knowledge-catalog/docs/openlineage-mapping
"""

import re

_MAPPED = re.compile(
    r"""
    bigquery | custom | dataproc_metastore | file | pubsub
    | (?: cassandra | db2 | dbfs | file | gs | hdfs | kafka | mysql | oracle | postgres | s3[an]? | snowflake | trino )
      ://[^/]+
    | (?: abfss | wasbs ) ://[^@/]+@[^./]+\.dfs\.core\.windows\.net
    | redshift://[^./]+\.[^.:/]+:\d+
    | awsathena://athena\.[^./]+\.amazonaws\.com
    | arn:aws:glue:[^:]+:[^:]+
    | azurecosmos://[^/]+/dbs/[^/]+
    | azurekusto://[^/]+\.kusto\.windows\.net
    """,
    re.VERBOSE,
)


def as_google_takes(namespace: str, name: str) -> tuple[str, str]:
    if _MAPPED.fullmatch(bare := namespace.rstrip("/")):
        return bare, name
    # The form that Google was once recorded to fall back to, so a dataset that it did take keeps its name.
    return "custom", f"{namespace}/{name.removeprefix('/')}"
