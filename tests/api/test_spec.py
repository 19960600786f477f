import importlib
import json
import re
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest

from everspan.api.spec import render

SPEC = Path(__file__).parents[2] / "openapi/openapi.json"


def run_tool(name, *arguments, folder):
    command = [Path(sys.executable).with_name(name), *arguments]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout[-8000:] + finished.stderr


@pytest.fixture
def generated(tmp_path, monkeypatch):
    """Imports a module of a client that openapi-python-client has generated without a warning."""
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    options = ["--meta=none", "--output-path=made", "--config=config.json", "--fail-on-warning"]
    run_tool("openapi-python-client", "generate", f"--path={SPEC}", *options, folder=tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return lambda name: importlib.import_module(f"made.{name}")


def test_the_committed_file_is_current():
    advice = "run: python -m everspan.api.spec > openapi/openapi.json"
    assert json.loads(SPEC.read_text()) == json.loads(render()), advice


def test_every_call_has_a_short_id_and_describes_its_errors():
    paths = json.loads(SPEC.read_text())["paths"]
    calls = [call for path in paths if "/v1/" in path for call in paths[path].values()]
    assert len({call["operationId"] for call in calls}) == len(calls)
    for call in calls:
        assert len(call["operationId"]) <= 20
        errors = {status: each for status, each in call["responses"].items() if status >= "400"}
        assert errors.keys() >= {"401", "403", "422", "503"}
        assert all(
            list(each["content"]) == ["application/problem+json"] for each in errors.values()
        )


def test_the_docs_page_needs_only_this_server(start_api):
    api = start_api(workers=0)
    addresses = re.findall(r'(?:src|href)="([^"]+)"', api.get("/docs").text)
    assert len(addresses) >= 2
    for address in addresses:
        assert re.match("/[^/]", address)
        assert api.get(address).status_code == 200


def test_a_generated_client_does_the_main_job(server, generated):
    models = generated("models")
    client = generated("client").Client(server.url, httpx_args={"trust_env": False})

    def call(name, *arguments, **keywords):
        return generated(f"api.{name}").sync(*arguments, client=client, **keywords)

    call("datasets.create_dataset", body=models.NewDataset(name="made"))
    call("miners.create_miner", "made", body=models.NewMiner(name="pairs", min_count=2))
    records = [models.Record(id="c1", events=[["a", "d"], "b"])]
    call("batches.post_batch", "made", body=models.NewBatch(sequences=records), idempotency_key="1")
    file = generated("types").File(BytesIO(b"id,item\nc2,a\nc2,b\n"))
    batch = call("batches.import_file", "made", body=file)

    page = call("patterns.get_patterns", "made", "pairs", min_version=batch.version, wait=180)
    assert sorted(item.pattern for item in page.items) == [[["a"]], [["a"], ["b"]], [["b"]]]
    assert call("miners.get_miner", "made", "pairs").patterns == 3
    assert call("jobs.list_jobs", dataset="made").items[0].report.patterns == 3
    assert call("datasets.get_dataset", "missing").code == "not-found"
    client.get_httpx_client().close()
