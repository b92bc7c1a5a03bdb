"""Whatever happens over months, Dataplex has the ledger's current links, and loses only what a preview showed."""

import itertools
import os
import shutil
from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from sqlalchemy import func, select

from bridge.emulator import Fault
from bridge.operations import mend, replay, retract
from bridge.operations.mend import MendRequest
from bridge.operations.retract import RetractRequest
from bridge.operations.stored_events import BulkRequest
from bridge.store import schema
from bridge.store.ledger.life import lasting_links
from bridge.store.migrate import open_database
from bridge.store.queue import failed_runs, remembered
from tests.support.events import drawn, run_event
from tests.support.operations import links, with_columns
from tests.support.simulation import Simulation
from tests.support.stored import store

RULES = [
    {},
    {"rewrites": [{"name": "shop.mart.a", "to_name": "shop.mart.renamed"}]},
    {"merges": [{"fqn": "bigquery:shop.mart.b", "to_fqn": "bigquery:shop.mart.c"}]},
    {"drop_datasets": [{"name": "*.b"}]},
    {"drop_jobs": [{"name": "load"}]},
]
ROUTES = [[], [{"job": "load", "project": "shop", "location": "eu"}]]
SELECTIONS = [{"job": "load"}, {"dataset": "bigquery:shop.mart.c"}, {"stale": True}, {"job": "view", "stale": True}]


def report(simulation, run, job, reads, kind="COMPLETE", days_ago=0):
    sql = {"sql": {"query": f"create view mart.view_out as select id from mart.{reads[0]}"}} if job == "view" else {}
    time = datetime.fromtimestamp(simulation.now - days_ago * 86_400, UTC).isoformat()
    event = run_event(run, kind, job=job, reads=reads, writes=[f"{job}_out"], time=time, **sql)
    store(simulation.database, with_columns(event), at=simulation.now)
    simulation.settle()


def ends(link):
    """As the emulator writes them. `link` is a Link, or one of a preview."""
    return tuple("#".join([getattr(link, side), *getattr(link, f"{side}_field")]) for side in ("source", "target"))


class Months(RuleBasedStateMachine):
    def __init__(self, path, emulator):
        super().__init__()
        emulator.reset()
        self.emulator, self.database = emulator, open_database(f"sqlite:///{path}")
        self.simulation = Simulation(self.database, emulator)
        self.runs, self.previews = [], []

    def teardown(self):
        self.simulation.close()
        self.database.close()

    def removing_only(self, allowed, work):
        before = set(drawn(self.emulator))
        work()
        self.simulation.settle()
        assert before - set(drawn(self.emulator)) <= allowed

    @rule(job=st.sampled_from(["load", "view"]), reads=st.lists(st.sampled_from("abc"), min_size=1, unique=True))
    def run(self, job, reads):
        self.runs.append((str(len(self.runs)), job, reads))
        self.removing_only(set(), lambda: report(self.simulation, *self.runs[-1]))

    @precondition(lambda self: self.runs)
    @rule()
    def fail_late(self):
        its_own = {link for link in drawn(self.emulator) if f"{self.runs[-1][1]}_out" in link[1]}
        self.removing_only(its_own, lambda: report(self.simulation, *self.runs[-1], kind="FAIL"))

    @rule(rules=st.sampled_from(RULES), routes=st.sampled_from(ROUTES))
    def change_settings(self, rules, routes):
        self.removing_only(set(), lambda: self.simulation.configure(rules, routes))
        # A mend is refused once its settings have changed.
        self.previews = [shown for shown in self.previews if shown[0] is not mend]

    @rule()
    def replay_all(self):
        bridge = self.simulation
        request = BulkRequest(state="delivered,skipped,failed")
        self.removing_only(set(), lambda: replay.start(self.database, bridge.settings, request, "test", bridge.now))

    @rule(selection=st.sampled_from([None, None, *SELECTIONS]), at_once=st.booleans())
    def preview(self, selection, at_once):
        action, request = (retract, RetractRequest(**selection)) if selection else (mend, MendRequest())
        answer = action.preview(self.database, self.simulation.settings, request, self.simulation.now)
        shown = answer.links if selection else answer.links.withdrawn.links
        self.previews.append((action, request.model_copy(update={"preview": answer.preview}), set(map(ends, shown))))
        if at_once:
            self.confirm()
            if selection is None:
                assert mend.preview(self.database, self.simulation.settings, request, self.simulation.now).matched == 0

    @precondition(lambda self: self.previews)
    @rule()
    def confirm(self):
        action, request, shown = self.previews.pop()
        bridge = self.simulation
        self.removing_only(shown, lambda: action.start(self.database, bridge.settings, request, "test", bridge.now))

    @rule(method=st.sampled_from(["CreateLineageEvent", "UpdateRun", "DeleteLineageEvent"]), lands=st.booleans())
    def have_calls_fail(self, method, lands):
        self.emulator.inject(Fault("UNAVAILABLE", methods=[method], times=2, after_write=lands))

    @rule(days=st.sampled_from([8, 24, 40]))
    def wait(self, days):
        self.simulation.pass_days(days)
        self.previews = []

    @invariant()
    def dataplex_has_every_current_link(self):
        now, held = self.simulation.now, set(drawn(self.emulator))
        for lasting, run in itertools.chain.from_iterable(remembered.each_lasting(self.database, now)):
            assert run, "the run of a current link has been forgotten"
            # What a moved run has left behind waits for a mend, and is not renewed meanwhile.
            if not run.memory().has_moved:
                with self.database.read() as connection:
                    assert set(map(ends, lasting_links(connection, lasting, now))) <= held


def test_any_mix_of_runs_rules_operations_faults_and_forgetting(tmp_path, _migrated_file, emulator):  # noqa: PT019
    paths = (shutil.copy(_migrated_file, tmp_path / f"{number}.db") for number in itertools.count())
    examples = int(os.environ.get("EXAMPLES", 6))
    limits = settings(max_examples=examples, stateful_step_count=25)
    run_state_machine_as_test(lambda: Months(next(paths), emulator), settings=limits)


@pytest.fixture
def simulation(database, emulator):
    with closing(Simulation(database, emulator)) as running:
        yield running


def test_a_view_is_renewed_for_good_and_a_single_run_for_a_hundred_days(simulation, emulator):
    report(simulation, "1", "view", ["a"])
    report(simulation, "2", "once", ["b"])
    simulation.pass_days(95)
    assert set(drawn(emulator)) == set(links("a>view_out", "a#id>view_out#id", "b>once_out", "b#id>once_out#id"))
    simulation.pass_days(75)
    assert set(drawn(emulator)) == set(links("a>view_out", "a#id>view_out#id"))
    assert all(run.attributes["renewal"] and run.display_name.startswith("Renewal of") for run in emulator.runs())
    with simulation.database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(schema.runs)) == 1
    (run,) = remembered.each(simulation.database, remembered.RunScope())
    assert len(run.memory().lineage_events) <= 6


def test_a_backfilled_link_that_still_holds_is_written_with_a_new_time_once_the_rest_has_had_a_day(
    simulation, emulator
):
    def dated_this_week():
        recent = (event for event in emulator.lineage_events() if event.start_time.timestamp() > began - 7 * 86_400)
        return {link.source.fully_qualified_name for event in recent for link in event.links}

    began = simulation.now
    report(simulation, "1", "view", ["a"], days_ago=300)
    simulation.pass_days(0.5)
    assert dated_this_week() == set()
    report(simulation, "2", "view", ["b"], days_ago=200)
    simulation.pass_days(2)
    assert dated_this_week() == {"bigquery:shop.mart.b"}


def test_a_renewal_follows_no_new_rule_and_a_mend_then_replaces_it_at_once(simulation, emulator):
    report(simulation, "1", "view", ["a"])
    simulation.configure(RULES[1])
    simulation.pass_days(45)
    assert drawn(emulator) == links("a>view_out", "a#id>view_out#id")
    mend.start(simulation.database, simulation.settings, MendRequest(), "test", simulation.now)
    simulation.settle()
    recent = [event for event in emulator.lineage_events() if event.start_time.timestamp() > simulation.now - 86_400]
    assert set(drawn(emulator)) == set(links("renamed>view_out", "renamed#id>view_out#id"))
    assert sum(len(event.links) for event in recent) == 2


def test_column_links_that_the_last_run_left_to_an_earlier_one_are_renewed_in_time(simulation, emulator):
    report(simulation, "1", "load", ["a"])
    simulation.pass_days(24)
    report(simulation, "2", "load", ["a"])
    assert drawn(emulator).count(links("a#id>load_out#id")[0]) == 1
    simulation.pass_days(8)
    assert drawn(emulator) == links("a>load_out", "a#id>load_out#id")


def test_a_refused_renewal_is_in_view_until_one_is_written(simulation, emulator):
    def failed():
        with simulation.database.read() as connection:
            return failed_runs.read(connection)

    report(simulation, "1", "view", ["a"])
    emulator.inject(Fault("INVALID_ARGUMENT", methods=["CreateLineageEvent"], message="a bad name"))
    simulation.pass_days(28)
    assert (failed().number, failed().job_name, "a bad name" in failed().error) == (1, "view", True)
    emulator.clear_faults()
    simulation.pass_days(8)
    assert failed() is None
    assert set(drawn(emulator)) == set(links("a>view_out", "a#id>view_out#id"))


def test_a_link_that_stays_because_its_successor_was_refused_is_renewed(database, emulator):
    with closing(Simulation(database, emulator)) as bridge:
        report(bridge, "1", "view", ["a"])
        bridge.configure(RULES[1])
        emulator.inject(Fault("INVALID_ARGUMENT", methods=["CreateLineageEvent"]))
        mend.start(database, bridge.settings, MendRequest(), "test", bridge.now)
        bridge.settle()
        emulator.clear_faults()
        bridge.pass_days(40)
        assert drawn(emulator) == links("a>view_out", "a#id>view_out#id")


def test_a_retraction_brings_back_no_link_that_google_has_forgotten(database, emulator):
    with closing(Simulation(database, emulator)) as bridge:
        report(bridge, "1", "load", ["a", "b", "c"])
        report(bridge, "2", "load", ["a"])
        bridge.pass_days(32)
        current = links("a>load_out", "a#id>load_out#id")
        assert drawn(emulator) == current
        retract.start(database, bridge.settings, RetractRequest(dataset="bigquery:shop.mart.c"), "test", bridge.now)
        bridge.settle()
        assert drawn(emulator) == current
        assert mend.preview(database, bridge.settings, MendRequest(), bridge.now).matched == 0


def test_a_retraction_keeps_what_a_mend_has_lately_written_for_an_old_run(database, emulator):
    with closing(Simulation(database, emulator, renew_after_days=0)) as bridge:
        report(bridge, "1", "load", ["a", "b"])
        bridge.pass_days(20)
        bridge.configure({"rewrites": [{"name": "shop.mart.load_out", "to_name": "shop.mart.new"}]})
        mend.start(database, bridge.settings, MendRequest(), "test", bridge.now)
        bridge.settle()
        bridge.pass_days(12)
        retract.start(database, bridge.settings, RetractRequest(dataset="bigquery:shop.mart.b"), "test", bridge.now)
        bridge.settle()
        assert drawn(emulator) == links("a>new", "a#id>new#id")
