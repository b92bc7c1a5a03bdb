"""Exports: their order, their parts, and names that try to be more than text."""

import csv
import io
import json
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.graph import parts
from bridge.graph.formats import quoting
from bridge.graph.formats.export import Format
from bridge.translate.lineage import Link
from tests.support.ledger import AWKWARD_NAMES, at, fqn, record, settled_run
from tests.support.programs import require


def export(bridge, format="json", **query):
    response = bridge.client.get("/api/v1/graph/export", query_string={"format": format, **query})
    assert response.status_code == 200, response.text
    return response.text


def arrows(text):
    def end(link, side):
        return "#".join(filter(None, [link[side].removeprefix(fqn("")), link.get(f"{side}_column")]))

    return [f"{end(link, 'source')}>{end(link, 'target')}" for link in json.loads(text)["links"]]


@pytest.fixture
def awkward(light):
    """Each name is a job's, a column's, and the end of a table's."""
    links = {name: Link(f"custom:{name}", fqn("t"), (name,), ("c",)) for name in AWKWARD_NAMES}
    record(light.database, *(settled_run(name, link) for name, link in links.items()), settled_run("merge", "t#c>t#c"))
    return light


def test_the_order_holds_from_page_to_page(bridge):
    columns = {f"t{n:03}": ["#x"] for n in range(parts.TABLES_PER_PAGE // 2 + 1)}
    columns["t100"] = [f"#x{n:04}" for n in range(parts.COLUMN_LINKS_PER_PAGE + 1)]
    expected = [f"{table}{column}>{table}_copy{column}" for table, its in columns.items() for column in ("", *its)]
    record(bridge.database, settled_run("job", *reversed(expected)))
    assert arrows(export(bridge, level="column")) == expected


def test_the_order_does_not_depend_on_arrival(bridge):
    record(bridge.database, settled_run("late", "c#y>d#y", "Z>b", hour=5), settled_run("alone", writes=["unlinked"]))
    record(bridge.database, settled_run("early", "b>c", "a#x>b#x", "c>d"))
    whole = export(bridge, level="column")
    assert arrows(whole) == ["Z>b", "a>b", "a#x>b#x", "b>c", "c>d", "c#y>d#y"]
    assert json.loads(whole)["links"][4] == {
        "source": fqn("c"),
        "target": fqn("d"),
        "jobs": [{"namespace": "etl", "name": "early"}, {"namespace": "etl", "name": "late"}],
        "first_seen": "2026-01-01T00:00:00Z",
        "last_seen": "2026-01-01T05:00:00Z",
        "current": True,
        "dormant": False,
        "basis": None,
    }
    assert arrows(export(bridge, since=at(1))) == ["Z>b", "c>d"]
    assert fqn("a") not in export(bridge, "dbml", level="column", since=at(1))
    assert arrows(export(bridge, root="c", max_depth=1, level="column")) == ["b>c", "c>d", "c#y>d#y"]
    assert arrows(export(bridge, root=["a", "Z"], max_depth=1, direction="downstream")) == ["Z>b", "a>b"]
    assert arrows(export(bridge, root="b#x", level="column")) == ["a>b", "a#x>b#x"]


def test_a_part_that_is_too_large_is_refused_and_not_cut(light):
    record(light.database, settled_run("job", *(f"a{n}>b" for n in range(100_001))))
    answer = light.client.get("/api/v1/graph/export?root=b")
    assert (answer.status_code, "over 100,000 links" in answer.text) == (400, True)


def test_dbml_has_dep_lines_and_dep_settings(light):
    record(light.database, settled_run("it's", "x:a#id>x:b#key", "x:c>x:b"))
    assert export(light, "dbml", level="column").split("\n\n")[1:] == [
        'Table "x:a" {\n  "id" unknown\n}',
        'Table "x:b" {\n  "key" unknown [dep: <- "x:a"."id"]\n}\n'
        'Dep: "x:a" -> "x:b" [note: \'it\\\'s\']\nDep: "x:c" -> "x:b" [note: \'it\\\'s\']',
        "Table \"x:c\" {\n  _ unknown [note: 'Stands in for the columns']\n}\n",
    ]


def test_any_name_comes_back_from_every_format_and_none_has_a_control_character(awkward):
    for format in Format:
        text = export(awkward, format, level="column")
        assert all(line.isprintable() for line in text.replace("\r\n", "\n").split("\n")), format
        drift = awkward.post("graph/diff", design=text)
        assert (drift["missing"], drift["unexpected"]) == ([], []), format
        assert drift["matched"] > 2 * len(AWKWARD_NAMES)


@pytest.mark.parametrize("name", ["a;=1+1;b", 'a; "@b', "a;\uff1d1"])
def test_no_csv_cell_is_a_formula_where_semicolons_separate(light, name):
    record(light.database, settled_run(name, Link("custom:in", f"custom:{name}")))
    text = export(light, "csv")
    assert not [cell for cell in text.split(";") if cell.lstrip(' "').startswith(tuple("=@\uff1d"))]
    assert light.post("graph/diff", design=text)["matched"] == 1


def test_json_escapes_the_one_control_character_of_ascii_that_it_may_leave(light):
    record(light.database, settled_run("job", Link("custom:in", "custom:a\x7fb")))
    assert '"custom:a\\u007fb"' in export(light)


@pytest.mark.parametrize("format", list(Format))
def test_a_name_cannot_reorder_the_text_of_an_export(light, format):
    record(light.database, settled_run("job\u2067", Link("custom:in", "custom:a\u202eb")))
    text = export(light, format)
    assert not set(text) & {"\u202e", "\u2067"}
    assert light.post("graph/diff", design=text)["matched"] == 1


def test_no_csv_cell_is_a_formula(awkward):
    rows = list(csv.DictReader(io.StringIO(export(awkward, "csv", level="column"))))
    assert {quoting.from_cell(row["jobs"]) for row in rows} == {*AWKWARD_NAMES, "merge"}
    assert not [cell for row in rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@\uff1d"))]


def test_graphviz_draws_each_name_as_it_is(awkward):
    text = export(awkward, "dot", level="column")
    drawn = subprocess.run([require("dot", "graphviz"), "-Tsvg"], input=text.encode(), capture_output=True, check=True)
    assert drawn.stderr == b""
    # XML has no way to say most control characters.
    picture = ElementTree.fromstring(drawn.stdout.replace(b"\x1b", b"").replace(b"&#27;", b""))
    labels = {label.text.replace("\xa0", " ") for label in picture.iterfind(".//{*}text")}
    assert {f"custom:{name}" for name in AWKWARD_NAMES if name.isprintable()} <= labels


@given(st.text(st.sampled_from("\\\"'u0041#;&=\n\x85 _a") | st.characters(codec="utf-8"), min_size=1))
def test_quoting_can_be_undone(text):
    assert quoting.from_cell(quoting.cell(text)) == text
    assert quoting.from_mermaid(quoting.mermaid(text)) == text
    assert quoting.from_dot(quoting.dot(text)) == text
    assert quoting.from_dbml(quoting.dbml_name(text)) == quoting.from_dbml(quoting.dbml_string(text)) == text
