import pytest
from google.api_core import exceptions

from bridge.emulator import Quotas
from bridge.emulator.quotas import QuotaWindow, Throttled
from tests.emulator.writes import US, create_process


@pytest.mark.parametrize(
    ("quota", "regional", "multi_regional"), [("writes", 12_000, 6000), ("messages", 2000, 1000), ("reads", 2000, 1000)]
)
def test_the_default_figures_are_googles(emulator, quota, regional, multi_regional):
    assert emulator.quotas.limit(quota, "europe-west1") == regional
    assert emulator.quotas.limit(quota, "eu") == multi_regional


def test_a_spent_quota_stops_only_its_own_calls_in_its_own_project_and_location(emulator, client):
    emulator.quotas = Quotas(writes=1)
    name = create_process(client)

    with pytest.raises(exceptions.ResourceExhausted) as refused:
        client.update_process(process={"name": name})

    assert refused.value.reason == "RATE_LIMIT_EXCEEDED"
    client.get_process(name=name)
    create_process(client, parent="projects/bank/locations/us")
    create_process(client, parent="projects/shop/locations/eu")
    assert (emulator.throttled, emulator.refusals) == (1, [])


@pytest.mark.parametrize("quotas", [Quotas(messages=0), Quotas(writes=0)])
def test_an_openlineage_message_draws_on_two_quotas(emulator, client, quotas):
    emulator.quotas = quotas

    with pytest.raises(exceptions.ResourceExhausted):
        client.process_open_lineage_run_event({"parent": US})


def test_quotas_can_be_switched_off(emulator, client):
    emulator.quotas = Quotas(reads=0)
    with pytest.raises(exceptions.ResourceExhausted):
        client.list_processes(parent=US)

    emulator.quotas = None

    assert list(client.list_processes(parent=US)) == []


def test_the_window_slides_and_refused_calls_cost_nothing():
    usage = QuotaWindow()

    def admitted(now):
        try:
            usage.charge(Quotas(writes=2), ["writes"], US, now)
        except Throttled:
            return False
        return True

    assert [now for now in (0, 50, 59, 60, 61, 109, 110) if admitted(now)] == [0, 50, 60, 110]
