"""Whether a column is safe to drop, from what the ledger knows of its readers."""

import csv
import io
from datetime import UTC, datetime

import pytest
from sqlalchemy import func, select, text, update

from bridge.store.ledger import forgetting, removal
from bridge.store.ledger.recording import retire_job
from bridge.store.ledger.removal import LedgerJob
from bridge.store.ledger.schema import inputs, versions
from tests.graph.test_impact import pick
from tests.support.events import run_event
from tests.support.ledger import EPOCH, EU, HOUR, at, fqn, link, record, settled_run
from tests.support.limits import set_limits

DAY = 24 * HOUR


def known(job, *links, uses=(), **more):
    return settled_run(job, *links, uses=uses, **more)


def verdicts(bridge, *names, **query):
    return [bridge.get("graph/impact", name=name, **query)["verdict"] for name in names]


def count(bridge, table):
    with bridge.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_a_use_breaks_its_job_and_outputs_and_says_how(bridge):
    record(
        bridge.database,
        known("pay", "orders#total>paid#total", "rates>fees", uses=["orders#status:filter", "orders#status:order"]),
        known("sum", "paid#total>revenue#sum"),
        known("mail", reads=["revenue"], uses=["revenue#sum:select"]),
    )
    answer = bridge.get("graph/impact", name="orders#STATUS")
    assert (answer["verdict"], pick(answer["datasets"], "name")) == ("breaks", [("fees",), ("paid",)])
    assert pick(answer["jobs"][0]["uses"], "column", "kind") == [("status", "filter"), ("status", "order")]
    answer = bridge.get("graph/impact", name="orders#total")
    how = [(job["name"], job["uses"][0]["kind"]) for job in answer["jobs"]]
    assert (how, answer["untraced"]) == ([("pay", "take"), ("sum", "take"), ("mail", "select")], [])


def test_one_reader_that_is_not_completely_known_makes_it_may_break(bridge):
    record(bridge.database, known("fill", "raw#a>t#a", "raw#b>t#b"), known("copy", "t#a>u#a"))
    assert verdicts(bridge, "t#a", "t#b") == ["breaks", "safe"]
    assert bridge.client.get("/api/v1/graph/impact?name=t%23unheard_of").status_code == 404
    record(bridge.database, settled_run("export", reads=["t"], gap="star"))
    assert verdicts(bridge, "t#a", "t#b", "t#unheard_of") == ["breaks", "may_break", "may_break"]
    answer = bridge.get("graph/impact", name="t#b")
    assert pick(answer["untraced_jobs"], "name", "reads", "reason") == [("export", "t", "star")]
    assert "schema" in answer["reasons"]["star"]["remedy"]


@pytest.mark.parametrize(
    ("asked", "verdict", "columns"),
    [
        ("t#email", "breaks", ["one", "two"]),
        ("t#home.city", "breaks", ["place.city"]),
        ("t#work", "breaks", []),
        ("t#work.zip.plus", "breaks", []),
        ("t#work.city", "safe", []),
    ],
)
def test_a_column_is_found_in_any_letter_case_and_within_records(light, asked, verdict, columns):
    copy = link("t#home>u#place")._replace(exact_copy=True)
    runs = [known("a", "t#email>u#one", copy, uses=["t#Work.Zip:join"]), known("b", "t#EMAIL>v#two")]
    record(light.database, *runs, known("fill", "raw#x>t#work.city"))
    answer = light.get("graph/impact", name=asked)
    assert (answer["verdict"], [each["column"] for each in answer["columns"]]) == (verdict, columns)


@pytest.mark.parametrize("writes", [["out"], []], ids=["a writer", "a job that only reads"])
class TestTheLifeOfAUse:
    @pytest.fixture(autouse=True)
    def _two_runs(self, bridge, writes):
        """The job filters by `old`, and from hour 2 by `new`. The later run arrives first."""
        self.run = lambda column, **more: known("job", reads=["t"], writes=writes, uses=[f"t#{column}:filter"], **more)
        record(bridge.database, known("fill", "raw#x>t#old", "raw#x>t#new"))
        record(bridge.database, self.run("new", hour=2))
        record(bridge.database, self.run("old", hour=1))

    def test_it_has_periods(self, bridge):
        assert verdicts(bridge, "t#old", "t#new") == ["safe", "breaks"]
        assert verdicts(bridge, "t#old", "t#new", at=at(1.5)) == ["breaks", "safe"]
        assert verdicts(bridge, "t#old", "t#new", current="false") == ["breaks", "breaks"]
        with bridge.database.read() as connection:
            query = "SELECT column_name, kind, gap, \"current\" FROM lineage_uses WHERE job_name = 'job' ORDER BY 1"
            assert connection.execute(text(query)).all() == [
                ("new", "filter", None, True),
                ("old", "filter", None, False),
            ]

    def test_an_unchanged_run_stores_it_no_more(self, bridge):
        before = count(bridge, inputs), count(bridge, versions)
        record(bridge.database, self.run("new", hour=3))
        assert (count(bridge, inputs), count(bridge, versions)) == before

    def test_a_late_failure_brings_back_the_earlier_one(self, bridge):
        before = count(bridge, inputs)
        record(bridge.database, self.run("new", hour=2, state="FAILED"))
        assert verdicts(bridge, "t#old", "t#new") == ["breaks", "safe"]
        forgetting.sweep(bridge.database, EPOCH)
        assert count(bridge, inputs) == before - 1

    def test_a_dormant_reader_may_break_until_it_is_retired(self, bridge):
        bridge.clock = lambda: EPOCH + 101 * DAY
        assert verdicts(bridge, "t", "t#new") == ["may_break", "may_break"]
        with bridge.database.write() as connection:
            retire_job(bridge.database, connection, (EU, "etl", "job"), EPOCH + DAY)
        assert verdicts(bridge, "t", "t#new") == ["safe", "safe"]

    def test_it_goes_with_its_dataset_and_comes_back_with_a_run(self, bridge):
        with bridge.database.write() as connection:
            removal.withdraw_unlinked(bridge.database, connection, LedgerJob(EU, "etl", "job"), [fqn("t")])
        assert (verdicts(bridge, "t#new"), count(bridge, inputs)) == (["safe"], 1)
        record(bridge.database, self.run("new", hour=3))
        assert verdicts(bridge, "t#new") == ["breaks"]

    def test_erasing_leaves_none(self, bridge):
        with bridge.database.write() as connection:
            removal.erase_job(bridge.database, connection, LedgerJob(EU, "etl", "job"))
        assert (count(bridge, inputs), count(bridge, versions)) == (1, 1)
        with bridge.database.write() as connection:
            removal.erase_dataset(bridge.database, connection, fqn("raw"))
        assert count(bridge, inputs) == 0


def test_a_job_that_adds_to_a_table_needs_its_columns_but_is_not_its_reader(light):
    record(light.database, known("add", "raw#at>t#at", reads=["t"], uses=["t#at:filter"]))
    assert verdicts(light, "t", "t#at") == ["safe", "breaks"]


def test_what_an_earlier_release_recorded_is_not_complete_until_the_job_runs(bridge):
    runs = [known("fill", "raw#a>t#a", "raw#b>t#b"), known("copy", "t#a>u#a"), known("mail", reads=["t"])]
    record(bridge.database, *runs)
    with bridge.database.write() as connection:
        connection.execute(inputs.delete())
        connection.execute(update(versions).values(usage=None, state="partial"))
    doubted = bridge.get("graph/impact", name="t#b")["untraced_jobs"]
    assert pick(doubted, "name", "reason") == [("copy", "not_recorded"), ("mail", "not_recorded")]
    record(bridge.database, known("copy", "t#a>u#c", hour=1), known("mail", reads=["t"], uses=["t#a:select"], hour=1))
    assert verdicts(bridge, "t#b") == ["safe"]


def test_a_cut_answer_says_what_was_cut_and_the_export_has_it_all(light):
    record(light.database, *(known(f"job{n}", f"hub#x>t{n}#x") for n in range(5)))
    answer = light.get("graph/impact", name="hub", max_results=3)
    assert answer["cut"] == ["The datasets and jobs stop after 3 links.", "The columns stop after 3 links."]
    rows = list(csv.DictReader(io.StringIO(light.client.get("/api/v1/graph/impact/export?name=hub%23x").text)))
    assert pick(rows, "status", "dataset", "kind", "job") == [("breaks", f"t{n}", "take", f"job{n}") for n in range(5)]


def test_an_answer_that_is_not_cut_has_every_output_however_often_its_jobs_have_changed(bridge):
    runs = (
        known(f"job{n}", f"other>t{n}", reads=["hub"], uses=[f"hub#c{hour}:filter"], hour=hour)
        for hour in range(5)
        for n in range(3)
    )
    record(bridge.database, *runs)
    answer = bridge.get("graph/impact", name="hub", current=False, max_results=3)
    assert ([one["name"] for one in answer["datasets"]], answer["cut"]) == ([fqn(f"t{n}") for n in range(3)], [])


def test_a_table_that_is_reached_again_by_another_column_is_judged_again(bridge):
    record(
        bridge.database,
        known("copy", "a#x>b#x"),
        known("join", "a#x>c#near", "b#x>c#far"),
        known("early", "c#near>d#x"),
        known("late", "c#far>e#x"),
        known("filter", "c>f", uses=["c#far:filter"]),
        known("spared", "c#other>g#x"),
    )
    jobs = pick(bridge.get("graph/impact", name="a#x")["jobs"], "name", "distance")
    assert jobs == [("copy", 1), ("join", 1), ("early", 2), ("filter", 3), ("late", 3)]


def test_events_with_sql_give_verdicts_and_each_column_of_a_schema_a_page(in_process):
    sql = {"query": "insert into mart.paid (id) select id from mart.orders where status = 'paid'"}
    event = run_event("pay", reads=["orders"], writes=["paid"], sql=sql)
    columns = ["id", "status", *(f"spare_{n}" for n in range(30))]
    event["inputs"][0]["facets"] = {"schema": {"fields": [{"name": name} for name in columns]}}
    # Only its SQL names the table.
    peek = run_event("peek", reads=["paid"], writes=[], sql={"query": "select spare_1 from mart.orders, mart.paid"})
    bridge = in_process(clock=lambda: EPOCH).deliver()
    bridge.settle(event)
    bridge.settle(peek)
    assert verdicts(bridge, "orders#status", "orders#spare_1", "orders#spare_7") == ["breaks", "breaks", "safe"]
    url = bridge.client.get("/datasets/named?name=orders").location
    assert "This is safe" in bridge.client.get(f"{url}?column=spare_7").text
    assert "Filters by" in bridge.client.get(f"{url}?column=status").text
    found = bridge.client.get(f"{url}?find=RE_2").text
    assert (">spare_21<" in found, ">spare_7<" in found) == (True, False)


def test_no_dataset_is_safe_that_may_be_among_the_inputs_cut_from_a_run(in_process, emulator, database):
    set_limits(database, datasets_per_run=2)
    bridge = in_process().deliver()

    def run(name, job=None, **datasets):
        return run_event(name, job=job, time=datetime.now(UTC).isoformat(), **datasets)

    export = run("export", reads=["raw"]) | {"outputs": [{"namespace": "gs://lake", "name": "out"}]}
    bridge.settle(run("fill", reads=["raw"], writes=["c"]), export, run("wide", reads="abc"))
    assert verdicts(bridge, "a", "c", "gcs:lake.out") == ["breaks", "may_break", "safe"]
    answer = bridge.get("graph/impact", name="c")
    assert pick(answer["untraced"], "reason", "job") == [("too_many_inputs", "wide")]
    assert not [link for link in emulator.links() if "limit" in link.source]
    bridge.settle(run("narrow", job="wide", reads="ab", writes=["wide_out"]))
    assert verdicts(bridge, "c") == ["safe"]
