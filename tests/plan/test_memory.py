"""A run's memory is on users' disks. Every later release has to read this very form."""

import orjson

from bridge.plan.memory import LinksWrite, MessageWrite, Progress, Retraction, RunMemory, RunWrite
from bridge.store.packing import compress, pack_record, unpack
from bridge.store.queue.remembered import memory_of
from bridge.translate.lineage import LineageRun, Link, RunState

STORED = """{
  "run": {
    "run": {"display_name": "r", "state": "FAILED", "start_time": "t1", "end_time": "t2", "attributes": {"error": "e"}},
    "request_id": "q1", "progress": "written"
  },
  "lineage_events": [
    {"id": "e1", "request_id": "q2", "links": [["a", "b"]], "start_time": "t1", "end_time": "t2",
     "planned_at": 1.5, "progress": "planned", "refusal": null},
    {"id": "e2", "request_id": "q3", "links": [["a", "b", ["x"], ["y", "z"], true]], "start_time": "t1",
     "end_time": null, "planned_at": 2.5, "progress": "refused", "refusal": "no"},
    {"id": "", "request_id": "", "links": [["c", "b"]], "start_time": "t1", "end_time": "t2",
     "planned_at": 1.5, "progress": "omitted", "refusal": null}
  ],
  "messages": [{"digest": "d", "request_id": "q4", "progress": "written"}],
  "refreshed_at": 3.5, "replays": 2, "retracted": ["m"]
}"""
MEMORY = RunMemory(
    RunWrite(LineageRun("r", RunState.FAILED, "t1", "t2", {"error": "e"}), "q1", Progress.WRITTEN),
    [
        LinksWrite("e1", "q2", (Link("a", "b"),), "t1", "t2", 1.5),
        LinksWrite("e2", "q3", (Link("a", "b", ("x",), ("y", "z"), True),), "t1", None, 2.5, Progress.REFUSED, "no"),
        LinksWrite("", "", (Link("c", "b"),), "t1", "t2", 1.5, Progress.OMITTED),
    ],
    [MessageWrite("d", "q4", Progress.WRITTEN)],
    refreshed_at=3.5,
    replays=2,
    retracted=frozenset({"m"}),
)


def test_the_stored_form_is_read():
    assert memory_of(compress(STORED.encode())) == MEMORY


def test_what_is_written_has_all_that_the_release_before_reads():
    written, known = unpack(pack_record(MEMORY)), orjson.loads(STORED)
    for write in written["lineage_events"]:
        assert {write.pop(name) for name in ("renewal", "drawn_at", "written_at")} == {None}
        # That release reads a link of five parts as well as one of two.
        write["links"] = [link if link[3] else link[:2] for link in write["links"]]
    assert {name: written[name] for name in known} == known


def test_an_empty_memory_and_a_retraction_survive_the_store():
    for memory in (RunMemory(), RunMemory(retractions=frozenset({Retraction(("a", "b"), ("c",), "d")}))):
        assert memory_of(pack_record(memory)) == memory
