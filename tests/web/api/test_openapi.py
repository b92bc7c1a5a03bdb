import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from bridge.emulator import Fault
from bridge.web import ingest
from tests.support.events import captured, run_event

CHECKS = [
    schemathesis.checks.not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
EXAMPLES = 4


@pytest.fixture
def schema(bridge):
    return schemathesis.openapi.from_wsgi("/api/v1/openapi.json", bridge.client.application)


def test_the_document_is_valid_and_has_every_route_of_the_api(schema, bridge):
    schema.validate()
    paths = schema.raw_schema["paths"]
    rules = [rule for rule in bridge.client.application.url_map.iter_rules() if rule.rule.startswith("/api/")]
    served = {re.sub(r"<(?:[^>]*:)?(\w+)>", r"{\1}", rule.rule) for rule in rules}
    assert paths.keys() == served | {*ingest.ROUTES, "/health", "/healthz", "/readyz", "/metrics"}
    operations = [operation for methods in paths.values() for operation in methods.values()]
    assert all(operation["summary"] for operation in operations)
    assert len({operation["operationId"] for operation in operations}) == len(operations)


def test_it_says_which_secret_a_route_needs_and_what_it_takes(schema):
    paths = schema.raw_schema["paths"]
    assert paths["/api/v1/lineage"]["post"]["security"] == [{"producer": []}]
    assert paths["/api/v1/replay"]["post"]["security"] == [{"operator": []}]
    assert paths["/healthz"]["get"]["security"] == []
    limit = next(found for found in paths["/api/v1/events"]["get"]["parameters"] if found["name"] == "limit")
    assert (limit["in"], limit["schema"]["maximum"]) == ("query", 1000)


def test_real_requests_and_their_answers_fit_it(schema, bridge, emulator):
    emulator.inject(Fault("INVALID_ARGUMENT", containing="bad_out"))
    bridge.deliver().settle(*captured("dbt"), run_event("bad"))
    for path, method, request in (
        ("/api/v1/lineage", "POST", {"body": captured("airflow")[0]}),
        ("/api/v1/lineage/batch", "POST", {"body": [run_event("new"), {}]}),
        ("/api/v1/failures", "GET", {}),
        ("/api/v1/replay", "POST", {"body": {"state": "failed"}}),
        ("/api/v1/operations/{operation_id}", "GET", {"path_parameters": {"operation_id": 1}}),
        ("/api/v1/events", "GET", {}),
        ("/api/v1/events/export", "GET", {}),
        ("/api/v1/events/{event_id}", "GET", {"path_parameters": {"event_id": bridge.detail(job="bad")["id"]}}),
        ("/api/v1/status", "GET", {}),
    ):
        assert schema[path][method].Case(**request).call_and_validate(checks=CHECKS).status_code == 200, path


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_generated_requests_get_the_answers_that_it_declares(schema, bridge, mode):
    bridge.deliver().settle(*captured("dbt"))
    bridge.stop_delivery()
    for operation in (found.ok() for found in schema.get_all_operations()):
        has_input = operation.body or operation.query or operation.path_parameters
        is_alias = operation.path.startswith("/api/v1/api/")
        if is_alias or (mode.is_negative and not (operation.body or operation.query)):
            continue

        @settings(max_examples=EXAMPLES if has_input else 1, phases=[Phase.generate], suppress_health_check=HealthCheck)
        @given(operation.as_strategy(mode))
        def conforms(case):
            case.call_and_validate(checks=CHECKS)

        conforms()
