"""Schemathesis sends what the OpenAPI file allows, and what it does not.

FUZZ_EXAMPLES=100 makes a thorough run, which takes a few minutes.
"""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.api.test_spec import SPEC
from tests.services import DATASET, api_factory

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 3))
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]

schema = schemathesis.openapi.from_path(SPEC)
schema.config.phases.coverage.enabled = EXAMPLES > 20


@pytest.fixture(scope="module")
def api(module_database_url):
    with api_factory(module_database_url) as start:
        api = start()
        api.is_pristine = False
        yield api


def restore(api):
    """Calls must find the same data and miner, whichever tests this process has run."""
    api.delete(DATASET)
    api.create(min_count=2)
    api.published(api.append(c1="abc", c2="ab", c3="b"))


@schema.parametrize()
@settings(
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
def test_no_call_breaks_the_service_or_its_description(api, case):
    if not api.is_pristine:
        restore(api)
    api.is_pristine = case.method == "GET"
    for name, value in {"dataset": "shop", "miner": "journeys"}.items():
        if name in (case.path_parameters or {}):
            case.path_parameters[name] = value
    if case.operation.query.get("wait"):
        case.query = {**(case.query or {}), "wait": 0}
    request = case.as_transport_kwargs(base_url="http://localhost")
    if isinstance(request.get("data"), bytes | str):
        request["content"] = request.pop("data")
    request.pop("cookies", None)
    request["headers"] = {name: text.encode("latin-1") for name, text in request["headers"].items()}
    case.validate_response(api.request(**request), checks=CHECKS)
