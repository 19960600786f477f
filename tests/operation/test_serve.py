"""The commands on their embedded database, as a user runs them."""

import json
import re
import socket
import stat

import pytest

from tests.operation.steps import AB, append, create, metric, supports
from tests.processes import Server, eventually, is_alive, postmaster, run

NOTICES = ("Made a new database", "Everspan is at")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("serve") / "my data"


@pytest.fixture(scope="module")
def demo(folder):
    with Server("--demo", "--data-dir", folder) as server:
        yield server


def test_the_demo_prints_a_request_that_gives_patterns(demo):
    url = re.search(r"curl '(.+)'", demo.output)[1]
    answer = eventually(lambda: (found := demo.client.get(url)).status_code != 202 and found)
    assert len(answer.json()["items"]) == 5


def test_a_second_server_on_the_folder_is_refused(demo, folder):
    second = run("serve", "--port=0", "--data-dir", folder)
    assert second.returncode == 1
    assert "Another Everspan process is using" in second.stderr
    assert demo.client.get("/health").status_code == 200


def test_a_worker_finds_the_folders_database(demo, folder):
    eventually(lambda: metric(demo.client, "workers"))
    assert run("worker", "--check", "--data-dir", folder).returncode == 0


def test_other_users_cannot_reach_the_database(demo, folder):
    for private in (folder, folder / "socket", folder / "postgres"):
        assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert postmaster(folder).net_connections("inet") == []


def test_metrics_follow_the_work(demo):
    route = "/v1/datasets/{dataset}/batches"
    posted = metric(demo.client, "request_seconds_count", route=route)
    create(demo.client, "measured")
    assert supports(demo.client, "measured", append(demo.client, "measured", s="ab", t="ab")) == AB
    assert metric(demo.client, "versions_behind", dataset="measured") == 0
    assert metric(demo.client, "workers") == 1
    assert metric(demo.client, "job_seconds_sum", status="succeeded") > 0
    assert metric(demo.client, "request_seconds_count", route=route) == posted + 1


def test_a_backup_restores_to_the_same_service_which_survives_being_killed(demo, folder, tmp_path):
    archive, copy = tmp_path / "all.dump", tmp_path / "copy"
    create(demo.client, "kept")
    append(demo.client, "kept", s="ab", t="ab")
    assert run("backup", archive, "--data-dir", folder).returncode == 0
    assert stat.S_IMODE(archive.stat().st_mode) == 0o600
    assert "overwrites nothing" in run("restore", archive, "--data-dir", folder).stderr
    restored = run("restore", archive, "--data-dir", copy)
    assert (restored.returncode, restored.stderr) == (0, f"Made a new database in {copy}.\n")

    with Server("--data-dir", copy) as killed:
        assert supports(killed.client, "kept", 1) == AB
        version = append(killed.client, "kept", s="c", u="c")
        orphans = killed.process.children(recursive=True)
        killed.process.kill()
    with Server("--data-dir", copy) as stopped:
        assert supports(stopped.client, "kept", version) == AB | {"c": 2}
        eventually(lambda: not any(map(is_alive, orphans)))
        children = stopped.process.children(recursive=True)
        assert stopped.stop() == 0
        assert children and not any(map(is_alive, children))


def test_keys_work_at_once_and_logs_hold_neither_them_nor_data(tmp_path):
    with Server("--data-dir", tmp_path) as server:
        client = server.client
        key = run("keys", "create", "ci", "--data-dir", tmp_path).stdout.strip()
        assert client.get("/v1/datasets").status_code == 401
        client.headers["Authorization"] = f"Bearer {key}"
        create(client, "d")
        supports(client, "d", append(client, "d", private_id=["private_item"], t=["private_item"]))
        client.get("/v1/datasets/d/sequences/private_id").raise_for_status()
        client.get("/v1/datasets/d/miners/m/patterns", params={"contains": "private_item"})
        client.post("/v1/datasets/d/batches", json={"private_field": 1})
        traced = client.get("/private_path", headers={"X-Request-ID": "trace-7"})
        assert run("keys", "revoke", "ci", "--data-dir", tmp_path).returncode == 0
        refused = client.get("/v1/datasets")
        assert refused.status_code == 401
        server.stop()
        output = server.output

    assert "private_" not in output + (tmp_path / "postgres.log").read_text()
    assert key not in output
    events = [json.loads(line) for line in output.splitlines() if not line.startswith(NOTICES)]
    statuses = {event.get("request_id"): event.get("status") for event in events}
    assert traced.headers["x-request-id"] == "trace-7"
    assert (statuses["trace-7"], statuses[refused.headers["x-request-id"]]) == (404, 401)


def test_a_network_address_needs_a_key(database_url):
    refusal = run("serve", "--host=0.0.0.0", "--port=0", database_url=database_url)
    assert refusal.returncode == 1
    assert "everspan keys create" in refusal.stderr


def test_a_port_in_use_is_named(database_url):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = run("serve", f"--port={port}", database_url=database_url)
    assert refusal.stderr.startswith(f"everspan: Cannot listen on 127.0.0.1, port {port}")
