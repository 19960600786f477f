from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from everspan.api import access
from everspan.api.app import create_app
from everspan.errors import AlreadyExists, InvalidOptions, NotFound
from everspan.service import keys
from everspan.settings import Settings
from everspan.store.database import connected

LIST = "/v1/datasets"
FOREIGN = [
    {"Host": "shop.example"},
    {"Host": "127.0.0.1.example:8000"},
    {"Host": "localhost.example"},
    {"Host": "localhost:8000@shop.example"},
    {"Host": ""},
    {"Origin": "https://shop.example"},
    {"Origin": "null"},
    {"Origin": "http://localhost:3000"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    {"X-Forwarded-For": "192.0.2.1"},
]
LOCAL = [
    {"Host": "127.0.0.1:8000"},
    {"Host": "LOCALHOST"},
    {"Host": "[::1]"},
    {"Host": "[::1]:8000", "Origin": "http://[::1]:8000"},
    {"Origin": "http://localhost:8000", "Sec-Fetch-Site": "same-origin"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
]


@pytest.fixture
def engine(database_url):
    with connected(database_url) as engine:
        yield engine


@pytest.fixture
def client_with(database_url, monkeypatch):
    """An application in this process, so no address is listened on or called."""
    monkeypatch.setattr(access, "CACHE_SECONDS", 0)
    with ExitStack() as stack:

        def make(base_url="http://localhost:8000", **settings):
            app = create_app(Settings(database_url=database_url, **settings))
            return stack.enter_context(TestClient(app, base_url=base_url))

        yield make


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_without_keys_only_this_machine_is_served(client_with):
    client = client_with()
    for headers in FOREIGN:
        for path in (LIST, "/health", "/metrics"):
            assert client.get(path, headers=headers).status_code == 403, (path, headers)
        refusal = client.post(LIST, json={"name": "planted"}, headers=headers)
        assert refusal.status_code == 403
        assert refusal.headers["content-type"] == "application/problem+json"
    for headers in LOCAL:
        assert client.get(LIST, headers=headers).status_code == 200, headers
    assert client.get(f"{LIST}/planted").status_code == 404


def test_a_forged_host_does_not_open_an_app_that_another_server_exposes(client_with):
    client = client_with(base_url="http://shop.example")
    assert client.get(LIST, headers={"Host": "localhost"}).status_code == 403


@pytest.mark.parametrize("settings", [{"host": "0.0.0.0"}, {"require_key": True}])
def test_a_key_is_needed_though_none_exists(client_with, settings):
    client = client_with(**settings)
    assert client.get(LIST).status_code == 401
    assert client.get("/health").status_code == 200


def test_keys_give_their_rights_until_they_are_revoked(client_with, engine):
    client = client_with()
    writer = keys.create_key(engine, "writer")
    reader = keys.create_key(engine, "reader", read_only=True)

    for headers in ({}, bearer(""), bearer(writer[:-1]), {"Authorization": f"Basic {writer}"}):
        refusal = client.get(LIST, headers=headers)
        assert (refusal.status_code, refusal.headers["www-authenticate"]) == (401, "Bearer")
    elsewhere = {"Host": "shop.example", **bearer(writer)}
    assert client.post(LIST, json={"name": "d"}, headers=elsewhere).status_code == 201
    assert client.delete(f"{LIST}/d", headers=bearer(reader)).status_code == 403
    assert client.get(f"{LIST}/d", headers=bearer(reader)).status_code == 200

    keys.revoke_key(engine, "reader")
    assert client.get(LIST, headers=bearer(reader)).status_code == 401
    keys.revoke_key(engine, "writer")
    assert client.get(LIST).status_code == 401
    keys.forget_keys(engine)
    assert client.get(LIST).status_code == 200


def test_every_route_but_the_health_checks_needs_a_key(client_with):
    client = client_with(require_key=True)
    paths = client.get("/openapi.json").json()["paths"]
    public = {
        path
        for path, operations in {**paths, "/metrics": ["get"]}.items()
        for method in operations
        if client.request(method, path).status_code != 401
    }
    assert public == {"/health", "/health/live"}


def test_a_key_is_stored_as_a_digest_under_a_name_of_its_own(engine):
    secret = keys.create_key(engine, "ci")
    assert secret not in repr(keys.list_keys(engine))
    with pytest.raises(AlreadyExists):
        keys.create_key(engine, "ci")
    with pytest.raises(InvalidOptions):
        keys.create_key(engine, "two\nlines")
    with pytest.raises(NotFound):
        keys.revoke_key(engine, "other")
    keys.revoke_key(engine, "ci")
    renewed = keys.create_key(engine, "ci")
    assert [(key.digest, key.revoked_at) for key in keys.list_keys(engine)] == [
        (keys.digest(renewed), None)
    ]
