import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.delivery.service import Quota
from bridge.delivery.shares import share_out
from bridge.store.leases import Leases
from tests.support.events import drawn, link_of, run_event
from tests.support.waiting import wait_for

TWO = {"replica:one": 9, "replica:two": 9}
APART = ["a", "b", "c", "d"]


@pytest.mark.parametrize(
    ("quotas", "held", "seconds_left", "take", "give_up"),
    [
        pytest.param(APART, "", {}, "abcd", "", id="alone"),
        pytest.param(APART, "", TWO | dict.fromkeys("abcd", -1), "ab", "", id="half each"),
        pytest.param(APART, "abcd", TWO | dict.fromkeys("abcd", 9), "", "cd", id="a replica joins"),
        pytest.param(APART, "ab", TWO | {"replica:two": -1, "c": -1, "d": -1}, "cd", "", id="a replica dies"),
        pytest.param(APART, "ab", TWO | {"c": 9, "d": -1}, "", "", id="time for the other to take it"),
        pytest.param(APART, "ab", TWO | {"c": 9, "d": -6}, "d", "", id="nobody else wants it"),
        pytest.param(["abc"], "a", TWO | {"b": -1}, "bc", "", id="the others follow the first"),
        pytest.param(["abc"], "", TWO | {"a": 9, "b": -1, "c": 9}, "", "", id="they are left to its holder"),
        pytest.param(["abc"], "c", TWO | {"a": 9, "b": 9}, "", "c", id="a split is mended"),
        pytest.param(["abc"], "bc", TWO | {"a": -1}, "a", "", id="the first's worker has raised"),
        pytest.param(["abc"], "", TWO | {"a": 9, "b": 9}, "c", "", id="its holder does not know one"),
        pytest.param(["ab", "cd"], "abcd", TWO, "", "cd", id="a quota moves whole"),
    ],
)
def test_what_a_replica_takes_and_gives_up(quotas, held, seconds_left, take, give_up):
    assert share_out(quotas, set(held), dict.fromkeys(held, 9) | seconds_left) == (list(take), list(give_up))


@settings(max_examples=60)
@given(st.lists(st.integers(1, 3), min_size=1, max_size=5), st.integers(1, 4), st.randoms(use_true_random=True))
def test_from_any_start_each_quota_ends_up_whole_on_one_replica(sizes, count, random):
    quotas = [[f"{number}/{member}" for member in range(size)] for number, size in enumerate(sizes)]
    replicas = [f"replica:{number}" for number in range(count)]
    holders = {name: random.choice([None, *replicas]) for names in quotas for name in names}

    for _ in range(8):
        before = dict(holders)
        for replica in random.sample(replicas, count):
            left = dict.fromkeys(replicas, 9) | {name: 9 if holder else -1 for name, holder in holders.items()}
            take, give_up = share_out(quotas, {name for name in holders if holders[name] == replica}, left)
            assert not any(holders[name] for name in take)
            holders |= dict.fromkeys(take, replica) | dict.fromkeys(give_up)

    assert holders == before
    assert all(holders[names[0]] and len({holders[name] for name in names}) == 1 for names in quotas)
    firsts = [holders[names[0]] for names in quotas]
    assert max(map(firsts.count, replicas)) <= math.ceil(len(quotas) / count)


def test_the_paces_of_a_split_quota_add_up_to_the_whole():
    here, there = Quota(4800), Quota(4800)
    here.names = there.names = ["a", "b", "c", "d"]

    here.keep_to_share({"a", "b", "c", "upkeep"})
    there.keep_to_share({"d"})

    assert (here.lineage.pace.per_second, there.lineage.pace.per_second) == (60, 20)
    assert here.catalog.pace.per_second + there.catalog.pace.per_second == 20


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_replica_keeps_to_its_share_until_the_whole_quota_is_its_own(in_process, database, emulator):
    other = Leases(database, "another replica")
    lease = other.acquire("shop/us")
    routes = [{"namespace": "sales", "project": "sales", "location": "us"}]
    bridge = in_process(routes=routes, quota_project="payer").deliver()

    def paces():
        places = bridge.get("status")["destinations"]
        return {place["name"]: place["pace_per_minute"] for place in places if place["delivering"]}

    assert wait_for(paces) == {"sales/us": 2400}
    other.release(lease)
    wait_for(lambda: "shop/us" in paces())
    bridge.settle(run_event("home"), run_event("away", namespace="sales"))

    wait_for(lambda: paces() == {"shop/us": 4800, "sales/us": 4800})
    assert drawn(emulator) == [link_of("away"), link_of("home")]
