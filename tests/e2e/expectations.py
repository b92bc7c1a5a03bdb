"""Compares a graph with a file in `expected/`. Those files are model-labelled, from the examples' SQL and code.

links  target: source: its column links. Every one must arrive, and no other.
runs   job: the state of each of its runs.
"""

from dataclasses import dataclass
from pathlib import Path

import yaml

EXPECTED = Path(__file__).with_name("expected")


@dataclass(frozen=True)
class Score:
    expected: frozenset
    drawn: frozenset

    @property
    def missing(self):
        return sorted(self.expected - self.drawn)

    @property
    def false(self):
        return sorted(self.drawn - self.expected)

    def __str__(self):
        found = len(self.expected) - len(self.missing)
        return f"{len(self.expected):2} expected, {found:2} found, {len(self.false)} false"


@dataclass(frozen=True)
class Comparison:
    tables: Score
    columns: Score
    wrong_runs: list

    @property
    def faults(self):
        return [
            f"{kind} link {source} -> {target}"
            for score in (self.tables, self.columns)
            for kind, links in (("missing", score.missing), ("false", score.false))
            for source, target in links
        ] + self.wrong_runs


def compare(name, graph):
    expected = yaml.safe_load((EXPECTED / f"{name}.yaml").read_text())
    tables, columns = _links(expected["links"])
    return Comparison(
        Score(tables, frozenset(graph.tables)),
        Score(columns, frozenset(graph.columns)),
        [
            f"the runs of {job} are {sorted(graph.runs.get(job, []))}, not {sorted(states)}"
            for job, states in expected.get("runs", {}).items()
            if sorted(graph.runs.get(job, [])) != sorted(states)
        ],
    )


def _links(section):
    tables, columns = set(), set()
    for target, sources in section.items():
        for source, pairs in sources.items():
            tables.add((source, target))
            for pair in pairs:
                source_column, target_column = pair.split(" -> ")
                columns.add((f"{source}#{source_column}", f"{target}#{target_column}"))
    return frozenset(tables), frozenset(columns)
