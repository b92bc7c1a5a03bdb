"""SQL is read once, in a process that cannot be held up by it."""

from functools import partial

import pytest

from bridge.translate.sql import cache, parsing
from bridge.translate.sql.cache import (
    JobSql,
    RecentReadings,
    SlowSql,
    read_if_quick,
    read_in_worker,
    reading_sql,
)
from bridge.translate.sql.limits import Budget
from tests.translate.runs import columns, dataset, event, schema, tables, translated

# The parser tries each level as a type and then as a call, and builds no node meanwhile.
ENDLESS = "select " + "struct(" * 28 + "k" + ")" * 28 + " from a"


def copy_of(column, query="create table x as select * from a"):
    return event([dataset("a", schema=schema(column))], "x", sql={"query": query, "dialect": "bigquery"})


@pytest.fixture
def requests():
    made = []
    with reading_sql(RecentReadings(), lambda request: made.append(request) or read_in_worker(request)):
        yield made


def test_sql_is_read_again_only_when_a_schema_changes(requests):
    for column, readings in (("k", 2), ("k", 2), ("v", 3)):
        assert columns(translated(copy_of(column))) == {f"a#{column} = x#{column}"}
        assert len(requests) == readings


def test_a_changed_reader_uses_no_old_reading(requests, monkeypatch):
    translated(copy_of("k"))
    monkeypatch.setattr(cache, "reader_version", lambda: b"another")
    translated(copy_of("k"))
    assert len(requests) == 4


def test_sql_that_has_used_up_its_time_costs_only_the_columns_and_is_not_tried_again(requests):
    for _ in range(2):
        lineage = translated(copy_of("k", ENDLESS))
        assert (tables(lineage), columns(lineage)) == ({"a > x"}, set())
        assert "it takes over 2 s of CPU time" in "".join(lineage.notes)
    assert len(requests) == 1


@pytest.mark.parametrize("nested", ["not ", "- ", "case when "])
def test_sql_that_overflows_the_parsers_stack_costs_only_the_columns(requests, nested):
    lineage = translated(copy_of("k", f"select {nested * 19_000} k from a"))
    assert (tables(lineage), columns(lineage)) == ({"a > x"}, set())
    assert columns(translated(copy_of("k"))) == {"a#k = x#k"}


def test_a_struct_comes_back_from_the_worker(requests):
    assert columns(translated(copy_of("k", "create table x as select if(true, struct(k), null) s from a")))


def test_slow_sql_is_left_for_later_and_quick_sql_is_read():
    with reading_sql(RecentReadings(), partial(read_if_quick, max_seconds=0.3)):
        with pytest.raises(SlowSql):
            translated(copy_of("k", ENDLESS))
        assert columns(translated(copy_of("k"))) == {"a#k = x#k"}


def test_a_statement_is_not_blamed_for_the_time_that_others_of_its_run_took():
    with reading_sql(RecentReadings(), read_in_worker):
        assert JobSql(("select k from a",), "", Budget(spent_seconds=3)).read().problem
        assert not JobSql(("select k from a",), "").read().problem


def test_the_text_of_a_start_is_not_parsed_again_for_the_schemas_of_its_end(monkeypatch):
    query, parsed, real = "create table x as select * from a where started", [], parsing.split_script
    monkeypatch.setattr(parsing, "split_script", lambda text, dialect: parsed.append(text) or real(text, dialect))
    translated(copy_of("k", query) | {"eventType": "START"})
    translated(copy_of("k", "create table x as select * from a where another"))
    assert columns(translated(copy_of("v", query))) == {"a#v = x#v"}
    assert parsed.count(query) == 1
