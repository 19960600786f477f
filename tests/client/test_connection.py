"""What the client does when the network or a proxy fails it."""

import httpx
import pytest

from everspan import Client, errors
from everspan.client import connection
from everspan.service.keys import create_key

NO_DATASETS = {"items": [], "next_cursor": None, "added_by_a_newer_server": 1}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(connection, "sleep", taken.append)
    return taken


class LosingAnswers(httpx.HTTPTransport):
    """Delivers every request, and loses the first answers."""

    def __init__(self, losses):
        super().__init__()
        self.losses = losses

    def handle_request(self, request):
        response = super().handle_request(request)
        if self.losses:
            self.losses -= 1
            response.close()
            raise httpx.ReadError("connection reset")
        return response


def scripted(*outcomes, **options):
    """A client that meets these outcomes in turn, and the requests that it sends."""
    requests = []

    def answer(request):
        requests.append(request)
        if isinstance(outcome := outcomes[len(requests) - 1], Exception):
            raise outcome
        return outcome

    return Client("http://127.0.0.1", transport=httpx.MockTransport(answer), **options), requests


def test_a_batch_whose_answer_is_lost_is_applied_once(server, client, name, tmp_path):
    client.create_dataset(name)
    path = tmp_path / "log.csv"
    path.write_text("id,item\n1,b\n")
    with Client(server.url, "", transport=LosingAnswers(2)) as unlucky:
        assert unlucky.append(name, {"1": ["a"]}).version == 1
    with Client(server.url, "", transport=LosingAnswers(2)) as unlucky:
        assert unlucky.import_file(name, path).version == 2
    assert client.sequence(name, "1")["events"] == [["a"], ["b"]]


def test_giving_up_tells_the_key_with_which_to_repeat(server, client, name):
    client.create_dataset(name)
    with (
        Client(server.url, "", transport=LosingAnswers(2), retries=1) as unlucky,
        pytest.raises(errors.Unavailable) as raised,
    ):
        unlucky.append(name, [["a"]])
    key = raised.value.__notes__[0].split()[-1]
    assert client.append(name, [["a"]], idempotency_key=key).version == 1
    assert client.dataset(name).sequences == 1


@pytest.mark.parametrize("later", ["id,item\n1,a\n2,b\n", "id,item\n"])
def test_nothing_is_stored_of_a_file_that_changes_on_its_way(server, client, name, tmp_path, later):
    class Changing(httpx.HTTPTransport):
        def handle_request(self, request):
            path.write_text(later)
            return super().handle_request(request)

    client.create_dataset(name)
    path = tmp_path / "log.csv"
    path.write_text("id,item\n1,a\n")
    with (
        Client(server.url, "", transport=Changing()) as racing,
        pytest.raises(errors.InvalidData, match="changed"),
    ):
        racing.import_file(name, path)
    assert client.dataset(name).version == 0


def test_pauses_grow_and_heed_retry_after(pauses):
    client, _ = scripted(
        httpx.ConnectError("refused"),
        httpx.Response(502, text="<html>"),
        httpx.Response(503, headers={"Retry-After": "3"}),
        httpx.Response(200, json=NO_DATASETS),
    )
    assert list(client.datasets()) == []
    assert pauses[0] < pauses[1] < 3 <= pauses[2]


def test_a_deletion_is_retried_only_if_it_never_left():
    client, requests = scripted(httpx.ConnectError("refused"), httpx.ReadTimeout(""))
    with pytest.raises(errors.Unavailable, match="ReadTimeout"):
        client.delete_dataset("shop")
    assert len(requests) == 2


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (httpx.Response(200, text="<html>"), "does not answer as an Everspan server"),
        (httpx.Response(404, json=[]), "answered 404 Not Found"),
        (httpx.Response(302, headers={"Location": "/login"}), "answered 302"),
    ],
)
def test_another_kind_of_server_is_named_as_such(response, message):
    client, requests = scripted(response)
    with pytest.raises(errors.EverspanError, match=message):
        client.dataset("shop")
    assert len(requests) == 1


def test_the_key_comes_from_the_environment_and_is_never_shown(monkeypatch):
    monkeypatch.setenv("EVERSPAN_API_KEY", "secret\n")
    client, requests = scripted(httpx.Response(200, json=NO_DATASETS))
    list(client.datasets())
    assert requests[0].headers["Authorization"] == "Bearer secret"
    assert "secret" not in repr(client)
    with pytest.raises(errors.InvalidOptions) as raised:
        Client(api_key="sec\nret")
    assert "sec" not in str(raised.value)


@pytest.mark.parametrize("name", ["", "..", "shop/miners/m", "shop?x", "shop\n"])
def test_a_name_cannot_lead_to_another_resource(name):
    client, requests = scripted()
    with pytest.raises(errors.InvalidOptions, match="not a name"):
        client.delete_miner("shop", name)
    assert requests == []


def test_a_url_needs_its_scheme():
    with pytest.raises(errors.InvalidOptions, match="http://"):
        Client("127.0.0.1:8000")


def test_a_real_key_gives_its_rights(start_api):
    api = start_api(workers=0)
    writer = create_key(api.service.engine, "writer")
    reader = create_key(api.service.engine, "reader", read_only=True)

    def holding(key):
        return Client("http://localhost", key, transport=api._transport)

    holding(writer).create_dataset("shop")
    assert holding(reader).dataset("shop").version == 0
    with pytest.raises(errors.Forbidden):
        holding(reader).append("shop", [["a"]])
    for key in ("", writer[:-1]):
        with pytest.raises(errors.Unauthorized):
            holding(key).dataset("shop")
