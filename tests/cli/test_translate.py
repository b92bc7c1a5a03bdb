import gzip
import json
from itertools import pairwise

import pytest

from tests.translate.commands import run_command
from tests.translate.runs import derived, event

SPLIT = event("ab", [derived("x", {"c": ["a#c"]}), derived("y", {"c": ["b#c"]})])


def translate(*documents, options=(), **settings):
    return run_command("translate", "-", *options, stdin="\n".join(map(json.dumps, documents)), **settings)


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "bridge.yaml").write_text(text)
        return tmp_path / "bridge.yaml"

    return write


def test_it_shows_each_run_with_its_links():
    result = translate(SPLIT)
    assert result.exit_code == 0
    assert result.stdout.splitlines() == [
        "COMPLETED  etl  load  run r1",
        "  bigquery:acme.d.a -> bigquery:acme.d.x  (1 column link)",
        "  bigquery:acme.d.b -> bigquery:acme.d.y  (1 column link)",
        "",
        "Would write 1 process, 1 run, 2 table links and 2 column links.",
    ]


def test_column_links_that_are_kept_back_do_not_count_as_written():
    result = translate(SPLIT, rules='{"send_column_links": false}')
    assert result.stdout.endswith("2 table links and 0 column links.\n")
    assert "send_column_links is off" in result.stderr


def test_a_job_has_a_process_in_each_destination_that_its_runs_go_to():
    elsewhere = event("a", "z") | {"run": {"runId": "r2"}}
    routes = '[{"dataset": "*.z", "project": "acme-eu", "location": "eu"}]'
    assert "2 processes, 2 runs" in translate(SPLIT, elsewhere, project="acme", location="us", routes=routes).stdout


def test_explain_gives_the_rule_behind_each_name_and_link():
    lines = translate(SPLIT, event(["gs://b t/day=1"], job="other"), options=["--explain"]).stdout.splitlines()
    after = dict(pairwise(lines))
    assert after["  input gs://b t/day=1"].endswith(
        "is gcs:b.t: read as Cloud Storage; key=value partitions are removed"
    )
    assert "names this source" in after["  link bigquery:acme.d.a -> bigquery:acme.d.x"]
    assert "does not name this input" in after["  no link bigquery:acme.d.a -> bigquery:acme.d.y"]


def test_json_holds_runs_skipped_events_and_errors():
    test = event(job="t", jobType={"integration": "DBT", "jobType": "TEST"})
    result = json.loads(translate(SPLIT, test, options=["--json"]).stdout)
    assert result["skipped"] == [{"job_namespace": "etl", "job_name": "t", "reason": "a dbt test", "events": 1}]
    assert result["errors"] == []
    assert result["runs"][0]["column_links"][0] == {
        "source": "bigquery:acme.d.a",
        "source_field": ["c"],
        "target": "bigquery:acme.d.x",
        "target_field": ["c"],
        "dependency_type": "OTHER",
        "left_to_google": False,
    }


@pytest.mark.parametrize(("kind", "words"), [("START", "Waiting"), ("FAIL", "Not written")])
def test_links_that_are_not_written_are_not_counted(kind, words):
    output = translate(event("a", "x", kind=kind)).stdout
    assert words in output
    assert "1 run, 0 table links" in output


@pytest.mark.parametrize(
    ("rule", "summary"),
    [("bigquery_links: true", "1 run, 0 table links and 0 column"), ("jobs: [{name: load}]", "0 processes, 0 runs")],
)
@pytest.mark.parametrize("options", [[], ["--explain"]])
def test_what_is_left_to_google_is_marked_and_not_counted(config, rule, summary, options):
    output = translate(SPLIT, options=options, config=config(f"rules: {{leave_to_google: {{{rule}}}}}")).stdout
    assert all(line.endswith("(left to Google)") for line in output.splitlines() if "d.a -> bigquery:acme.d.x" in line)
    assert "(left to Google)" in output
    assert summary in output


def test_a_key_brings_its_route_and_its_limits(config):
    path = config("routes: [{key: shop, project: acme-eu, location: eu}]\nkey_namespaces: {crm: [crm-*]}")
    settings = {"config": path, "project": "acme", "location": "us"}
    assert "to acme/us" in translate(SPLIT, **settings).stdout
    assert "to acme-eu/eu" in translate(SPLIT, options=["--key", "shop"], **settings).stdout
    assert "Skipped 1 event: refused" in translate(SPLIT, options=["--key", "crm"], **settings).stdout


def test_one_run_may_span_files_of_different_forms(tmp_path):
    (tmp_path / "start.json").write_text(json.dumps(event("a", kind="START", minute=1), indent=2), encoding="utf-16")
    (tmp_path / "end.json.gz").write_bytes(gzip.compress(json.dumps([event([], "x")]).encode()))
    assert "bigquery:acme.d.a -> bigquery:acme.d.x" in run_command("translate", tmp_path).stdout


def test_a_broken_line_is_reported_by_number_and_the_rest_are_read():
    result = run_command("translate", "-", stdin=f'{{"eventTime": \n{json.dumps(SPLIT)}\n{{"job": {{}}}}\n')
    assert result.exit_code == 1
    assert "2 table links" in result.stdout
    assert [line.split(":")[1] for line in result.stderr.splitlines()] == ["1", "3"]


def test_no_events_and_no_file_are_errors(tmp_path):
    empty, missing = translate(), run_command("translate", tmp_path / "absent.json")
    assert (empty.exit_code, missing.exit_code) == (1, 1)
    assert "no events were found" in empty.stderr
    assert "absent.json" in missing.stderr


@pytest.mark.parametrize("options", [[], ["--explain"], ["--json"]])
def test_neither_a_secret_nor_a_control_character_reaches_the_terminal(options):
    document = event(["postgres://etl:hunter2@h a.b.c\u202e"], "x", job="a\x9b2Jb", sql={"query": "select 'hunter2'"})
    output = translate(document, options=options).stdout
    assert "a.b.c" in output
    assert "hunter2" not in output
    assert all(line.isprintable() for line in output.split("\n"))
