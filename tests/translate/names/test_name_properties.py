"""What holds for every name, whatever the system."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bridge.emulator.fqn import flaw
from bridge.translate.edges import RawName
from bridge.translate.names.name import DatasetKind
from bridge.translate.names.naming import NameOutcome, Namer
from bridge.translate.names.systems import BY_SCHEME, SYSTEMS
from bridge.translate.rules import Rules

name_of = Namer(Rules()).name

SERVERS = [
    system for system in SYSTEMS if system.kind is DatasetKind.TABLE and system.port and system.label != "MongoDB"
]
STORES = ["gs://b", "s3a://b", "hdfs://nn:8020", "file", "abfss://c@a.dfs.core.windows.net"]

# A small alphabet, so that two draws often differ in one character only.
identifiers = st.text('ab_. `"', min_size=1, max_size=4).filter(lambda text: text == text.strip())
segments = st.sampled_from(
    ["a", "B", "a.csv", "k=1", "dt=2026-01-01", "*", "part-00000", "0001.json", "", ".", "_SUCCESS"]
)
fragments = st.sampled_from([*'/.:;?=@`"[]*, \\\n$é', "a", "db", "1", "None", "projects/", "topic:", "//", "looker:"])
noise = st.lists(fragments, max_size=8).map("".join)


def quoted(parts):
    return ".".join('"{}"'.format(part.replace('"', '""')) for part in parts)


def table_in(system, parts):
    return name_of(RawName(f"{system.schemes[0]}://db.example.com", quoted(parts[: system.depth])))


@given(st.sampled_from(SERVERS), st.lists(st.sampled_from(["ab", "AB", "Ab", "a b", "c"]), min_size=3, max_size=3))
def test_naming_a_table_twice_changes_nothing(system, parts):
    namespace = f"{system.schemes[-1]}://DB.example.com"
    once = name_of(RawName(namespace, ".".join(parts[: system.depth])))
    assert name_of(RawName(namespace, ".".join(once.name.parts))).fqn == once.fqn
    assert table_in(system, once.name.parts).fqn == once.fqn


@settings(max_examples=200)
@given(st.sampled_from(STORES), st.lists(segments, max_size=6))
def test_naming_a_path_twice_changes_nothing(namespace, path):
    once = name_of(RawName(namespace, "/".join(path)))
    assume(once.outcome is NameOutcome.KEPT)
    assert name_of(RawName(namespace, "/".join(once.name.parts))).fqn == once.fqn


@pytest.mark.parametrize("system", SERVERS, ids=lambda system: system.label)
@settings(max_examples=5)
@given(st.sets(st.tuples(identifiers, identifiers, identifiers), min_size=2))
def test_distinct_tables_never_merge(system, names):
    distinct = {parts[: system.depth] for parts in names}
    # The same characters, cut at another dot.
    distinct |= {(*["a"] * (system.depth - 2), *pair) for pair in (("b.a", "b"), ("b", "a.b"))}
    assert len({table_in(system, parts).fqn for parts in distinct}) == len(distinct)


def test_systems_never_merge():
    fqns = [name_of(RawName(f"{system.schemes[0]}://h.example.com", "a.b.c")).fqn for system in SYSTEMS]
    assert len(set(fqns)) == len(SYSTEMS)


@settings(max_examples=300)
@given(st.sampled_from([*BY_SCHEME, "looker", "other"]), st.sampled_from(["", "://", ":"]), noise, noise)
def test_any_text_gives_a_name_that_dataplex_takes_or_none(scheme, separator, rest, name):
    naming = name_of(RawName(scheme + (separator and separator + rest), name))
    assert naming.outcome is NameOutcome.VOID or not flaw(naming.fqn)
