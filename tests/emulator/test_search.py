import re

import pytest
from google.api_core import exceptions

from tests.emulator.writes import US, at, create_event, entity, link, new_run


def short(reference):
    return "#".join([reference.fully_qualified_name.removeprefix("custom:"), *reference.field])


def search(client, **request):
    return [f"{short(found.source)}>{short(found.target)}" for found in client.search_links({"parent": US, **request})]


def stream(client, root="a", metadata=(), **request):
    defaults = {"parent": US, "locations": ["us"], "direction": "DOWNSTREAM"}
    request = {**defaults, "root_criteria": {"entities": {"entities": [entity(root)]}}, **request}
    return [found for part in client.search_lineage_streaming(request, metadata=metadata) for found in part.links]


def walk(client, root="a", **request):
    return [f"{found.depth} {short(found.source)}>{short(found.target)}" for found in stream(client, root, **request)]


@pytest.fixture
def graph(client):
    """a > b > c > a with the short cut a > c; two of a's columns; and c > d in another location."""
    run = new_run(client)
    create_event(client, run, link("a", "b"), link("a", "c"), link("b", "c"), link("c", "a"), end_time=at(110))
    create_event(
        client, run, link("a#x", "b#x", "EXACT_COPY"), link("a#y", "b#x", "OTHER"), link("b#x", "c#x", "OTHER")
    )
    create_event(client, new_run(client, parent="projects/shop/locations/eu"), link("c", "d"), start_time=at(500))


@pytest.mark.usefixtures("graph")
@pytest.mark.parametrize(
    ("criteria", "expected"),
    [
        ({"source": entity("a")}, ["a>b", "a>c"]),
        ({"source": entity("c")}, ["c>a"]),
        ({"target": entity("c")}, ["a>c", "b>c"]),
        ({"target": entity("b#x")}, ["a#x>b#x", "a#y>b#x"]),
        ({"sources": {"entities": [entity("a#y"), entity("a")]}, "page_size": 1}, ["a>b", "a>c", "a#y>b#x"]),
        ({"source": entity("unknown")}, []),
    ],
)
def test_search_links_takes_one_hop_in_one_location(client, criteria, expected):
    assert search(client, **criteria) == expected


@pytest.mark.parametrize(
    "criteria",
    [
        {},
        {"sources": {"entities": [entity("a"), entity("b")]}},
        {"targets": {"entities": [entity(f"a#f{number}") for number in range(21)]}},
    ],
)
def test_search_links_refuses_bad_criteria(client, criteria):
    with pytest.raises(exceptions.InvalidArgument):
        search(client, **criteria)


def test_search_links_pages_by_ten(client):
    create_event(client, new_run(client), *(link("a", f"t{number}") for number in range(25)))

    assert [len(page.links) for page in client.search_links({"parent": US, "source": entity("a")}).pages] == [10, 10, 5]


def test_one_link_stands_for_all_its_events_in_every_project(client):
    ours, theirs = new_run(client), new_run(client, parent="projects/bank/locations/us")
    create_event(client, ours, link("a#x", "b#x", "OTHER"), start_time=at(10), end_time=at(20))
    create_event(client, theirs, link("a#x", "b#x", "EXACT_COPY"), start_time=at(30))

    (found,) = client.search_links({"parent": US, "source": entity("a#x")})
    request = {"parent": US, "links": [found.name, f"{US}/links/p:unknown"], "page_size": 1}
    periods = {
        entry.process: [(info.link, info.start_time.timestamp(), info.end_time.timestamp()) for info in entry.links]
        for entry in client.batch_search_link_processes(request)
    }

    assert re.fullmatch(r"projects/\d+/locations/us/links/p:[0-9a-f]{32}", found.name)
    assert (found.start_time.timestamp(), found.end_time.timestamp()) == (10, 30)
    assert [info.dependency_type.name for info in found.dependency_info] == ["EXACT_COPY", "OTHER"]
    assert periods == {
        ours.removesuffix("/runs/first"): [(found.name, 10, 20)],
        theirs.removesuffix("/runs/first"): [(found.name, 30, 30)],
    }


def test_batch_search_takes_at_most_100_links(client):
    with pytest.raises(exceptions.InvalidArgument, match="100"):
        client.batch_search_link_processes({"parent": US, "links": [f"{US}/links/p:{n}" for n in range(101)]})


def test_a_link_goes_with_its_last_event(client):
    run = new_run(client)
    first = create_event(client, run, link("a", "b"), link("a", "b"), link("a", "c"), link("a", "a"))
    create_event(client, run, link("a", "b"))

    client.delete_lineage_event(name=first)
    assert search(client, source=entity("a")) == ["a>b"]
    client.delete_run(name=run)
    assert search(client, source=entity("a")) == search(client, target=entity("b")) == []


@pytest.mark.usefixtures("graph")
@pytest.mark.parametrize(
    ("request_fields", "expected"),
    [
        ({}, ["1 a>b", "1 a>c", "2 b>c", "2 c>a"]),
        ({"direction": "UPSTREAM"}, ["1 c>a", "2 a>c", "2 b>c", "3 a>b"]),
        ({"locations": ["us", "eu"]}, ["1 a>b", "1 a>c", "2 b>c", "2 c>a", "2 c>d"]),
        ({"limits": {"max_depth": 1}}, ["1 a>b", "1 a>c"]),
        ({"limits": {"max_results": 3}}, ["1 a>b", "1 a>c", "2 b>c"]),
        ({"root": "a#x"}, ["1 a#x>b#x", "2 b#x>c#x"]),
        ({"root": "a#*"}, ["1 a#x>b#x", "1 a#y>b#x", "2 b#x>c#x"]),
        ({"root": "a#*", "filters": {"dependency_types": ["EXACT_COPY"]}}, ["1 a#x>b#x"]),
        ({"root": "a#*", "filters": {"entity_set": "ENTITIES"}}, []),
        ({"root": "c", "locations": ["us", "eu"], "filters": {"time_range": {"start_time": at(111)}}}, ["1 c>d"]),
        (
            {
                "root": "c",
                "parent": US.replace("/us", "/eu"),
                "locations": ["eu"],
                "filters": {"time_range": {"end_time": at(500)}},
            },
            [],
        ),
    ],
)
def test_the_streaming_search_walks_breadth_first(client, request_fields, expected):
    assert walk(client, **request_fields) == expected


def test_the_streaming_search_stops_at_depth_5_and_1000_links_by_default(client):
    run = new_run(client)
    create_event(client, run, *(link(f"n{number}", f"n{number + 1}") for number in range(9)))
    for batch in range(11):
        create_event(client, run, *(link("hub", f"t{batch}-{number}") for number in range(100)))

    assert len(stream(client, "n0")) == 5
    assert len(stream(client, "hub")) == 1000
    assert len(stream(client, "hub", limits={"max_results": 10_000})) == 1100


def test_the_streaming_search_describes_processes_only_when_asked(client):
    for process_id in ("one", "two"):
        create_event(client, new_run(client, process_id), link("a", "b"))
    client.update_process(process={"name": f"{US}/processes/one", "display_name": "One"})
    mask = [("x-goog-fieldmask", "links,links.processes.process,unreachable")]

    (plain,) = stream(client)
    (named,) = stream(client, limits={"max_process_per_link": 1})
    (described,) = stream(client, limits={"max_process_per_link": 5}, metadata=mask)

    assert (plain.location, list(plain.processes)) == ("us", [])
    assert [(entry.process.name[-4:], entry.process.display_name) for entry in named.processes] == [("/one", "")]
    assert [entry.process.display_name for entry in described.processes] == ["One", ""]


@pytest.mark.parametrize(
    ("request_fields", "named"),
    [
        ({"locations": []}, "locations"),
        ({"locations": ["eu"]}, "the location of parent"),
        ({"locations": [US]}, "locations"),
        ({"direction": 0}, "direction"),
        ({"root_criteria": {}}, "root_criteria"),
        ({"limits": {"max_depth": 101}}, "max_depth"),
        ({"limits": {"max_results": 10_001}}, "max_results"),
        ({"limits": {"max_process_per_link": 101}}, "max_process_per_link"),
        ({"filters": {"time_range": {"start_time": at(1), "end_time": at(2)}}}, "time_range"),
    ],
)
def test_the_streaming_search_refuses_a_bad_request(client, request_fields, named):
    with pytest.raises(exceptions.InvalidArgument, match=named):
        stream(client, **request_fields)
