from tests.support.events import drawn, link_of, run_event


def test_they_are_in_the_ledger_and_not_sent_until_the_switch_is_on_again(in_process, emulator):
    event, (source, target) = run_event("load"), link_of("load")
    fields = {"id": {"inputFields": [event["inputs"][0] | {"field": "id"}]}}
    event["outputs"][0]["facets"] = {"columnLineage": {"fields": fields}}
    bridge = in_process(rules={"send_column_links": False}).deliver()

    assert bridge.settle(event) == {"delivered": 1}

    assert drawn(emulator) == [(source, target)]
    assert "send_column_links is off" in " ".join(bridge.detail()["notes"])
    root = {"fully_qualified_name": source, "fields": ["id"]}
    (link,) = bridge.post("graph/search", root_entities=[root], direction="DOWNSTREAM")["links"]
    assert link["target"]["field"] == ["id"]

    bridge.configure(rules={}).deliver().post("replay", state="delivered")
    bridge.drain()
    assert drawn(emulator) == [(source, target), (f"{source}#id", f"{target}#id")]
