"""Finds and removes what selftests have written, and nothing else."""

import re
from itertools import islice

from bridge.dataplex.catalog_api import may_be_missing
from bridge.dataplex.catalog_client import has_catalog_client
from bridge.dataplex.selftest_calls import CallFailed
from bridge.health.selftest.experiment import PREFIX, Experiment, Traces, ignoring

# How a process's display name or an entry's id begins. Google puts a colon after a job's namespace.
MARKED = re.compile(rf"{PREFIX}-[0-9a-f]{{8}}(?:$|[-:])")
# Processes are listed newest first, so those of a selftest that has just ended are among so many.
NEWEST_PROCESSES = 2000


def find_traces(experiment: Experiment) -> Traces:
    """Of every selftest in this project and location."""
    traces = Traces({name for name, shown in experiment.lineage.processes() if MARKED.match(shown)})
    if has_catalog_client():
        try:
            traces.entries.update(filter(MARKED.match, experiment.catalog.entry_ids()))
            traces.groups.add(PREFIX)
        except CallFailed as failure:
            # An account that cannot list the group could not have made it either.
            if not may_be_missing(failure.answer) and failure.answer.reason != "SERVICE_DISABLED":
                raise
    return traces


def remove_traces(experiment: Experiment, traces: Traces) -> None:
    """Raises the first failure, after it has tried both the catalog and the lineage."""
    failures = []
    for remove in (_remove_processes, _remove_entries):
        try:
            remove(experiment, traces)
        except CallFailed as failure:
            failures.append(failure)
    if failures:
        raise failures[0]


def _remove_processes(experiment: Experiment, traces: Traces) -> None:
    names = sorted(traces.processes)
    for name in names:
        with ignoring("NOT_FOUND"):
            experiment.lineage.delete_process(name)
    if traces.unanswered_jobs:
        for name, shown in list(islice(experiment.lineage.processes(), NEWEST_PROCESSES)):
            if shown.startswith(f"{experiment.mark}:") and name not in names:
                experiment.lineage.delete_process(name)


def _remove_entries(experiment: Experiment, traces: Traces) -> None:
    for entry_id in sorted(traces.entries):
        with ignoring("NOT_FOUND"):
            experiment.catalog.delete(entry_id)
    # Another selftest may be using the group, and then removes it itself.
    if traces.groups:
        with ignoring("NOT_FOUND"):
            if not set(experiment.catalog.entry_ids()) - traces.entries:
                experiment.catalog.delete_group()
