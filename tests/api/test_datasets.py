import pytest

from tests.services import DATASET, MINER


@pytest.fixture
def api(start_api):
    return start_api(workers=0)


def test_a_dataset_is_created_read_and_deleted(api):
    created = api.post("/v1/datasets", json={"name": "shop"})
    assert created.status_code == 201
    assert created.json() == api.ok("GET", DATASET)
    assert (created.json()["version"], created.json()["model"]) == (0, "certain")
    assert api.post("/v1/datasets", json={"name": "shop"}).json()["code"] == "already-exists"

    assert api.delete(DATASET).status_code == 204
    missing = api.get(DATASET)
    assert missing.headers["content-type"] == "application/problem+json"
    assert missing.json() == {
        "type": "urn:everspan:not-found",
        "title": "Not Found",
        "status": 404,
        "detail": "there is no dataset named 'shop'",
        "code": "not-found",
    }


def test_deleting_a_dataset_leaves_nothing_of_it(start_api):
    api = start_api()
    api.create(min_count=1)
    api.ok("POST", f"{MINER}/schedules", {"cron": "@daily"})
    api.published(api.append(c1="ab"))
    api.ok("DELETE", DATASET)
    for table in ("batches", "batch_log", "miners", "states", "jobs", "schedules"):
        assert api.sql(f"SELECT * FROM {table}") == []

    api.create(min_count=1)
    assert api.supports(api.append(c2="z")) == {"z": 1}


def test_what_a_call_would_ignore_is_refused(api):
    api.create(min_count=1)
    calls = {
        "query.id": api.delete(f"{DATASET}?id=c1"),
        "body": api.request("DELETE", DATASET, json={"ids": ["c1"]}),
        "query.wait": api.post(f"{DATASET}/batches?wait=5", json={}),
        "query.min_version": api.get(f"{MINER}?min_version=1"),
    }
    for location, response in calls.items():
        assert response.json()["errors"] == [{"location": location, "detail": "unknown field"}]
    assert api.ok("GET", DATASET)["version"] == 0


def test_a_mistyped_path_is_named_and_not_redirected(api):
    response = api.post("/v1/datasets/", json={"name": "shop"})
    assert response.status_code == 404
    assert "no call POST /v1/datasets/;" in response.json()["detail"]


def test_lists_come_in_pages(api):
    for name in "cab":
        api.ok("POST", "/v1/datasets", {"name": name})
    first = api.ok("GET", "/v1/datasets?limit=2")
    second = api.ok("GET", "/v1/datasets", params={"limit": 2, "cursor": first["next_cursor"]})
    assert [item["name"] for item in first["items"] + second["items"]] == ["a", "b", "c"]
    assert second["next_cursor"] is None


@pytest.mark.parametrize("id", ["a/b c?", "#7", "é\x00", "two\nlines\n"])
def test_any_id_can_be_looked_up(api, id):
    api.create()
    record = {"id": id, "events": [["a", "d"], ["b"]], "times": [1, 2.5]}
    api.ok("POST", f"{DATASET}/batches", {"sequences": [record]})
    quoted = "".join(f"%{byte:02X}" for byte in id.encode())
    assert api.ok("GET", f"{DATASET}/sequences/{quoted}") == record
    assert api.get(f"{DATASET}/sequences/other").status_code == 404
