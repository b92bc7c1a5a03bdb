"""A wrong rule or route is previewed, applied and taken back, and leaves nothing false behind."""

import html
import re

import pytest
from sqlalchemy import delete, text, update

from bridge.emulator import Fault
from bridge.store import schema
from bridge.store.ledger.schema import uses
from tests.support.events import drawn, run_event
from tests.support.operations import carry_out, ended, in_ledger, links, with_columns
from tests.support.reloading import RENAME, SettingsFile
from tests.support.waiting import wait_for

COPY = run_event("copy", reads=["a"], writes=["b"])
WRONG = {"rewrites": [{"name": "shop.mart.a", "to_name": "shop.mart.wrong"}]}
TO_EU = "routes: [{dataset: '*.mart.b', project: shop-eu, location: eu}]"
EVERYTHING = "delivered,skipped,failed"


@pytest.fixture
def file(tmp_path, monkeypatch, bridge):
    return SettingsFile(tmp_path, monkeypatch, bridge)


def datasets(bridge):
    with bridge.database.read() as connection:
        return sorted(fqn.rpartition(".")[2] for fqn in connection.scalars(text("SELECT fqn FROM ledger_datasets")))


def ends(found):
    return [(link["source"], link["target"]) for link in found["links"]]


def mend(bridge):
    carry_out(bridge, "replay", state=EVERYTHING)
    carry_out(bridge, "retract", stale=True)


def expire_events(bridge):
    with bridge.database.write() as connection:
        connection.execute(delete(schema.events))


def test_a_link_comes_back_with_its_rule_although_its_deletion_is_still_waiting(in_process, emulator):
    bridge = in_process().deliver()
    bridge.settle(with_columns(run_event("copy", reads=["a"], writes=["b"])))
    emulator.inject(Fault("PERMISSION_DENIED", methods=["DeleteLineageEvent"]))
    mistake = bridge.configure(rules=WRONG).deliver().post("retract", stale=True)
    wait_for(lambda: in_ledger(bridge) == [], "the retraction")

    carry_out(bridge.configure(rules={}).deliver(), "replay", state=EVERYTHING)
    emulator.clear_faults()
    assert ended(bridge, mistake)["state"] == "done"
    assert (drawn(emulator), in_ledger(bridge)) == (links("a>b", "a#id>b#id"), links("a>b"))


def test_a_false_name_leaves_the_ledger_even_where_it_has_no_link(in_process, database):
    bridge = in_process(rules=WRONG).deliver()
    lone = [run_event("reader", reads=["a", "x"], writes=[]), run_event("writer", reads=[], writes=["a"])]
    bridge.settle(
        *lone, run_event("old", job="reader", reads=["dropped_since"], writes=[], time="2025-01-01T00:00:00Z")
    )
    with database.write() as connection:
        forgotten = run_event("old")["run"]["runId"]
        connection.execute(delete(schema.runs).where(schema.runs.c.run_id == forgotten))
        connection.execute(update(schema.events).where(schema.events.c.run_id == forgotten).values(run_key=None))
    assert bridge.post("retract", stale=True, dry_run=True)["unlinked"] == 0

    carry_out(bridge.configure(rules={}).deliver(), "replay", state=EVERYTHING)
    shown = bridge.post("retract", stale=True, job="reader", dry_run=True)
    assert (shown["matched"], shown["unlinked_datasets"]) == (0, ["bigquery:shop.mart.wrong"])
    carry_out(bridge, "retract", stale=True, job="reader", preview=shown["preview"])
    assert datasets(bridge) == ["a", "dropped_since", "wrong", "x"]
    carry_out(bridge, "retract", stale=True)
    assert datasets(bridge) == ["a", "dropped_since", "x"]
    with database.read() as connection:
        assert len(connection.execute(uses.select()).all()) == 4


def test_only_the_datasets_that_a_preview_showed_go(in_process):
    bridge = in_process(rules=WRONG).deliver()
    bridge.settle(run_event("reader", reads=["a", "x"], writes=[]))
    shown = bridge.configure(rules={}).post("retract", stale=True, dry_run=True)
    bridge.configure(rules={"drop_datasets": [{"name": "*.x"}]}).deliver()
    carry_out(bridge, "retract", stale=True, preview=shown["preview"])
    assert datasets(bridge) == ["x"]


def test_a_replay_does_not_bring_a_retracted_dataset_back(bridge):
    bridge.deliver().settle(run_event("join", reads=["a", "false"], writes=["b"]))
    carry_out(bridge, "retract", dataset="false")
    carry_out(bridge, "replay", state=EVERYTHING)
    assert datasets(bridge) == ["a", "b"]


def test_it_warns_where_the_right_links_are_not_drawn_yet_and_where_they_cannot_be(in_process):
    bridge = in_process(rules=WRONG).deliver()
    bridge.settle(COPY, run_event("untouched"))

    def shown():
        answer = bridge.post("retract", stale=True, dry_run=True)
        return answer["matched"], answer["unreplayed_runs"], answer["expired_runs"], len(answer["warnings"])

    bridge.configure(rules={})
    assert shown() == (1, 1, 0, 1)
    carry_out(bridge.deliver(), "replay", state=EVERYTHING)
    assert shown() == (1, 0, 0, 0)
    expire_events(bridge)
    assert shown() == (1, 0, 1, 1)


def test_it_warns_before_it_clears_the_old_place_of_a_run_that_the_new_one_has_refused(bridge, file, emulator):
    bridge.deliver().settle(COPY)
    file.reload(TO_EU)
    emulator.inject(Fault("INVALID_ARGUMENT", methods=["CreateLineageEvent"]))
    carry_out(bridge, "replay", state=EVERYTHING)
    shown = bridge.post("retract", stale=True, dry_run=True)
    assert (shown["matched"], shown["unreplayed_runs"], shown["expired_runs"]) == (1, 1, 0)


def test_a_route_is_taken_back_and_each_old_place_loses_its_links_and_entries(in_process, emulator):
    def places():
        entries = sorted(entry["name"].split("/")[3] for entry in emulator.entries())
        return [event.name.split("/")[3] for event in emulator.lineage_events()], entries

    def route(glob):
        mend(bridge.configure(routes=[{"dataset": glob, "project": "shop-eu", "location": "eu"}]).deliver())

    bridge = in_process(catalog_entries=True).deliver()
    bridge.settle(COPY | {"outputs": [{"namespace": "postgres://db:5432", "name": "shop.public.orders"}]})
    wait_for(lambda: places() == (["us"], ["us"]), "the entry")
    route("postgresql:*.orders")
    wait_for(lambda: places() == (["eu"], ["eu"]), "the move")
    route("nothing:*")
    wait_for(lambda: places() == (["us"], ["us"]), "the move back")
    assert (len(in_ledger(bridge)), bridge.counts()) == (1, {"delivered": 1})


def test_a_dry_run_lists_what_would_be_added_withdrawn_and_moved(bridge, file):
    bridge.deliver()
    file.reload("rules: {drop_jobs: [{name: dropped}]}")
    bridge.settle(COPY, run_event("dropped"), run_event("untouched"), run_event("open", "START"))
    file.write(RENAME, TO_EU)
    changes = bridge.post("config/reload", dry_run=True)["links"]
    assert sorted(ends(changes["added"])) == links("dropped_in>dropped_out", "wrong>b")
    assert ends(changes["withdrawn"]) == links("a>b")
    assert [(move["job"], move["to_destination"]) for move in changes["moves"]] == [("copy", "shop-eu/eu")]

    expire_events(bridge)
    answer = bridge.post("config/reload", dry_run=True)
    assert (answer["links"]["added"]["distinct"], answer["links"]["expired_runs"]) == (0, 1)
    assert "expired" in answer["warnings"][0]


def test_the_command_goes_through_all_four_steps_and_back(bridge, file, cli, emulator):
    bridge.deliver().settle(COPY, run_event("reader", reads=["a"], writes=[]))
    file.write(RENAME, "workers: 3")
    shown = cli("config", "reload", "--dry-run").output
    assert all(words in shown for words in ("1 link would be added", "shop.mart.wrong", "restart: workers"))
    assert "Nothing was changed" in cli("mend", stdin="n\n", status=1).output
    assert bridge.get("operations")["operations"] == []

    assert "In force on" in cli("mend", stdin="y\ny\n").output
    assert (drawn(emulator), datasets(bridge)) == (links("wrong>b"), ["b", "wrong"])
    file.write()
    cli("config", "reload")
    assert "Rules and routes:" in cli("status").output
    cli("mend", "--yes")
    assert (drawn(emulator), datasets(bridge)) == (links("a>b"), ["a", "b"])


def test_without_a_file_the_command_mends_by_the_rules_in_force(bridge, cli):
    bridge.configure(rules=WRONG).deliver().settle(run_event("reader", reads=["a"], writes=[]))
    bridge.configure(rules={}).deliver()
    assert "--preview" in cli("retract", "--stale", "--dry-run").stderr
    assert "bigquery:shop.mart.wrong" in cli("mend", "--yes").output
    assert datasets(bridge) == ["a"]


def test_the_console_goes_through_all_four_steps(bridge, file, emulator):
    def press(path, action):
        page = wait_for(lambda: f'method="post" action="{action}"' in (text := get(path)) and text, action)
        form = page.partition(f'method="post" action="{action}"')[2].partition("</form>")[0]
        values = {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', form)}
        return bridge.client.post(action, data=values).location

    def get(path):
        return bridge.client.get(path).text

    bridge.deliver().settle(COPY)
    file.write("rules: {rewrite: []}")
    assert "rules.rewrite" in get("/mend")
    file.write(RENAME)
    assert "shop.mart.wrong" in get("/mend")
    replaying = press(press("/mend", "/mend/reload"), "/mend/replay")
    wait_for(lambda: "/retract?stale=on" in get(replaying), "the replay")
    assert drawn(emulator) == links("a>b", "wrong>b")
    press("/retract?stale=on", "/retract")
    wait_for(lambda: drawn(emulator) == links("wrong>b"), "the retraction")
