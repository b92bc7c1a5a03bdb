"""A job's lasting name. A process is a job, so a name that changes with each run would make a process for each run."""

import re
from dataclasses import replace
from functools import lru_cache

from bridge.events.event import Event, Payload
from bridge.translate.facets import facet, text
from bridge.translate.names.dates import DAY_PATTERN, MONTH_PATTERN
from bridge.translate.names.run_ids import EPOCH_PATTERN, UUID_PATTERN
from bridge.translate.patterns import glob_matches, substitute
from bridge.translate.rules import Rules

# Longer names are statements, which no run adds an id to.
_LONGEST = 1_000
DATE_OR_ID = re.compile(
    rf"""
    [_ -]{{0,3}} (?: [a-z]{{1,20}}= )? (?<![a-z\d])
    (?: {UUID_PATTERN}
      | application_\d{{13}}_\d+ | app[_-]\d{{14}}[_-]\d+
      | {DAY_PATTERN} | {MONTH_PATTERN} | {EPOCH_PATTERN}
      | (?<=run[_-]) \d{{4,}}
      # A hexadecimal id. A short one must not look like a word with a number: face2face, abc123.
      | (?=[a-f]*\d) (?: (?=\d*[a-f]) [\da-f]{{12,}} | (?: (?<=tmp[_-]) | (?<=temp[_-]) ) [\da-f]{{6,}} )
      | (?= [\da-f]*? \d [a-f]++ \d ) [\da-f]{{6,}}
    ) (?![a-z\d])
    | [_ -]{{0,3}} (?<![a-z\d]) (?:year|month|day|hour|minute|hr|hh) = \d+ (?![a-z\d])
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The steps of a plan that Spark's integration puts between an application's name and its target.
_SPARK_STEP = re.compile(r"\.(?:adaptive_spark_plan|execute_\w+_command|execute_insert_into_hive_table)(?:\.|$)")
# Under `dbt build`, dbt's integration ends a job's name otherwise than under `dbt run`, `dbt test` or `dbt snapshot`.
_DBT_BUILD = re.compile(r"\.build\.(?:run|(test|snapshot))\Z")


def with_lasting_name(event: Event, rules: Rules) -> Event:
    """The payload keeps the name as it was sent."""
    if not event.job_name:
        return event
    sender = _sender(event.payload)
    name = lasting_name(event.job_namespace, event.job_name, rules, is_spark=sender == "spark", is_dbt=sender == "dbt")
    return event if name == event.job_name else replace(event, job_name=name)


def lasting_name(namespace: str, name: str, rules: Rules, *, is_spark: bool, is_dbt: bool = False) -> str:
    for rule in rules.job_rewrites:
        if glob_matches(rule.namespace, namespace) and (renamed := substitute(rule.name, rule.to_name, name)):
            return renamed.strip() or name
    if is_dbt:
        return _DBT_BUILD.sub(lambda ending: f".{ending[1]}" if ending[1] else "", name) or name
    if len(name) <= _LONGEST and (is_spark or _SPARK_STEP.search(name)):
        return _without_dates_and_ids(name)
    return name


def name_under_build(name: str) -> str:
    """What `dbt build` calls the job that has this lasting name. Earlier releases kept that as a job of its own."""
    node, _, last = name.rpartition(".")
    return f"{node}.build.{last}" if last in ("test", "snapshot") else f"{name}.build.run"


def lasting_parent(namespace: str, label: str, rules: Rules, *, is_spark: bool) -> str:
    """A process shows its parent as namespace:name. If that changed with each run, so would the process."""
    if not label.startswith(f"{namespace}:"):
        return label
    return f"{namespace}:{lasting_name(namespace, label.removeprefix(f'{namespace}:'), rules, is_spark=is_spark)}"


@lru_cache(maxsize=4096)
def _without_dates_and_ids(name: str) -> str:
    lasting = DATE_OR_ID.sub("", name)
    if lasting == name:
        return name
    return ".".join(filter(None, (label.strip("_- ") for label in lasting.split(".")))) or name


def _sender(payload: Payload) -> str:
    """A job's own facet comes first: an Airflow task that starts Spark is still called by its DAG."""
    said = text(facet(payload.get("job"), "jobType"), "integration")
    said = said or text(facet(payload.get("run"), "processing_engine"), "name")
    return said.lower() or text(payload, "producer").rstrip("/").rpartition("/")[2]
