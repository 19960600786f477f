import gzip
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from everspan.service import batches
from tests.services import DATASET

BATCHES = f"{DATASET}/batches"
IMPORTS = f"{DATASET}/imports"
JSON = {"Content-Type": "application/json"}
LOG = b"user_id,time,event\nc1,2,b\nc1,1,a\nc2,1,a\n"


@pytest.fixture
def api(start_api):
    api = start_api(workers=0, max_body_bytes=5000, max_import_bytes=5000)
    api.create()
    return api


def test_a_batch_says_what_it_did(api):
    api.append(c1="a", c2="b", c3="c")
    records = [
        {"id": "c1", "events": ["b"]},
        {"id": "c2", "events": ["z"], "replace": True},
        {"id": 4, "events": []},
    ]
    answer = api.ok("POST", BATCHES, {"sequences": records, "delete": ["c3", "nobody"]})
    counts = {"created": 1, "appended": 1, "replaced": 1, "deleted": 1, "unknown": 1}
    assert answer.items() >= {"version": 2, "sequences": 3, **counts}.items()
    assert api.ok("GET", f"{DATASET}/sequences/c1")["events"] == [["a"], ["b"]]

    page = api.ok("GET", f"{BATCHES}?limit=1")
    assert page["items"] == [answer]
    assert api.ok("GET", f"{BATCHES}?cursor={page['next_cursor']}")["items"][0]["version"] == 1


def test_a_retry_gets_the_first_answer(api, start_api):
    key = {"Idempotency-Key": "order 17", **JSON}
    first = api.post(BATCHES, content='{"sequences":[{"id":"c1","events":["a"]}]}', headers=key)
    api.append(c2="b")
    respaced = '{"sequences": [{"events": ["a"], "id": "c1"}]}'
    again = start_api(workers=0).post(BATCHES, content=respaced, headers=key)
    assert (again.status_code, again.json()) == (201, first.json())

    other = api.post(BATCHES, json={"delete": ["c1"]}, headers=key)
    assert (other.status_code, other.json()["code"]) == (422, "idempotency-key-reused")
    assert api.ok("GET", f"{DATASET}/sequences/c1")["events"] == [["a"]]


def test_writers_on_two_apis_store_each_batch_once(api, start_api):
    apis = [api, start_api(workers=0)]

    def post(number):
        batch = {"sequences": [{"id": "c1", "events": [number // 2]}]}
        key = {"Idempotency-Key": str(number // 2)}
        return apis[number % 2].ok("POST", BATCHES, batch, headers=key)["version"]

    with ThreadPoolExecutor(8) as pool:
        versions = list(pool.map(post, range(40)))
    assert versions[::2] == versions[1::2]
    in_order = [[str(number)] for number in sorted(range(20), key=versions[::2].__getitem__)]
    for each in apis:
        assert each.ok("GET", f"{DATASET}/sequences/c1")["events"] == in_order


def test_a_refused_batch_stores_nothing(api):
    api.append(c1="a")
    good = '{"id": "c1", "events": ["b"]}'
    refusals = {
        f'{{"sequences": [{good}, {{"id": "c2", "events": [1.5]}}]}}': (422, "'c2', event 1"),
        f'{{"sequences": [{good}, {{"id": "c2", "event": []}}]}}': (422, "unknown field 'event'"),
        f'{{"sequences": [{good}], "remove": ["c1"]}}': (422, "body.remove: unknown field"),
        '{"sequences": [{"events": ["b"], "times": [1]}], "delete": ["c1"]}': (422, "times"),
        '{"sequences": [{"elements": [{"a": 1}]}]}': (422, "model is certain"),
        '{"sequences": [["a"]]}': (422, "a list of records"),
        '{"sequences": [{"events": ["\\ud800"]}]}': (422, "not valid JSON"),
        '{"delete": [null]}': (422, "not an id"),
        '{"delete_before": NaN}': (422, "not valid JSON"),
        '{"sequences": ' + "[" * 2000 + "]" * 2000 + "}": (413, "nested over 200"),
        json.dumps(dict.fromkeys(range(101), 0)): (413, "over 100 fields"),
        " " * 5001: (413, "EVERSPAN_MAX_BODY_BYTES"),
    }
    for body, (status, words) in refusals.items():
        response = api.post(BATCHES, content=body, headers=JSON)
        assert response.status_code == status, body
        assert words in response.json()["detail"]
    assert api.post(BATCHES, data={"a": "b"}).status_code == 415
    assert api.post(BATCHES, content=iter([b" " * 3000] * 2), headers=JSON).status_code == 413

    assert api.ok("GET", f"{DATASET}/sequences/c1")["events"] == [["a"]]
    assert api.sql("SELECT version FROM batch_log") == [(1,)]
    assert api.append(c2="b") == 2


def test_large_bodies_take_turns(start_api, api, monkeypatch):
    api, append, inside, most = start_api(workers=0), batches.append, set(), []

    def counted_append(*arguments):
        inside.add(threading.get_ident())
        time.sleep(0.05)
        most.append(len(inside))
        inside.remove(threading.get_ident())
        return append(*arguments)

    def post(path):
        body = b'{"id": "c1", "events": []}' if path == IMPORTS else b"{}"
        api.ok("POST", path, content=body + b" " * 2**20, headers=JSON)

    monkeypatch.setattr(batches, "append", counted_append)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(post, [BATCHES, IMPORTS] * 3))
    assert max(most) <= 2
    swarm = api.post(BATCHES, content=b"[" + b"[]," * 8_000_000 + b"1]", headers=JSON)
    assert "8,000,000 lists" in swarm.json()["detail"]


def test_a_batch_whose_commit_fails_is_forgotten(api):
    api.append(c1="a")
    api.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS"
        " $$ BEGIN RAISE disk_full; END $$;"
        " CREATE CONSTRAINT TRIGGER refusal AFTER INSERT ON batches INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION refuse()"
    )
    refused = api.post(BATCHES, json={"sequences": [{"id": "c1", "events": ["x"]}]})
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    api.sql("DROP TRIGGER refusal ON batches")
    assert api.append(c1="b") == 2
    assert api.ok("GET", f"{DATASET}/sequences/c1")["events"] == [["a"], ["b"]]


def test_a_file_is_imported_once(api):
    key = {"Idempotency-Key": "monday"}
    answer = api.ok("POST", IMPORTS, content=gzip.compress(LOG, mtime=0), headers=key)
    assert (answer["version"], answer["sequences"]) == (1, 2)
    assert api.ok("POST", IMPORTS, content=gzip.compress(LOG, mtime=0), headers=key) == answer
    assert api.post(IMPORTS, content=LOG + b"c3,1,a\n", headers=key).status_code == 422
    sequence = api.ok("GET", f"{DATASET}/sequences/c1")
    assert (sequence["events"], sequence["times"]) == ([["a"], ["b"]], [1, 2])


def test_an_import_may_create_its_dataset(api):
    new, readings = "/v1/datasets/new", b"id,item,probability\ns1,a,0.5\n"
    assert "create=true" in api.post(f"{new}/imports", content=readings).json()["detail"]
    for refused in (b"who,what\n1,a\n", b'{"id": "s1", "instances": []}\n' * 2):
        assert api.post(f"{new}/imports?create=true", content=refused).status_code == 422
        assert api.get(new).status_code == 404

    def post(key):
        headers = {"Idempotency-Key": key}
        return api.ok("POST", f"{new}/imports?create=true", content=readings, headers=headers)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(answer["version"] for answer in pool.map(post, "abab")) == [1, 1, 2, 2]
    assert api.ok("GET", new)["model"] == "element"
    assert api.ok("GET", f"{new}/sequences/s1")["elements"] == [{"a": 0.5}] * 2


def test_an_import_takes_the_reading_options(api):
    api.ok("POST", f"{IMPORTS}?format=csv&id_column=2&item_column=1", content=b"a,c1\nb,c1\n")
    assert api.ok("GET", f"{DATASET}/sequences/c1")["events"] == [["a"], ["b"]]
    assert api.post(f"{IMPORTS}?id_colum=2", content=LOG).json()["errors"] == [
        {"location": "query.id_colum", "detail": "unknown field"}
    ]


def test_an_import_past_the_limit_is_refused(api):
    large = LOG + b"c1,1,a\n" * 1000
    assert api.post(IMPORTS, content=large).status_code == 413
    assert "decompressed" in api.post(IMPORTS, content=gzip.compress(large)).json()["detail"]
    assert api.post(IMPORTS, files={"file": LOG}).status_code == 415
    assert api.ok("GET", DATASET)["version"] == 0


def test_a_preview_stores_nothing(api):
    preview = api.ok("POST", "/v1/previews", content=LOG)
    assert (preview["columns"], preview["sequences"]) == (["user_id", "time", "event"], 2)
    assert api.sql("SELECT * FROM batch_log") == []
