"""`everspan push` and `everspan patterns` against a real server."""

import io
import json

import httpx
import pytest

from everspan import errors
from tests.commands import outcome
from tests.processes import Command, eventually

LOG = "user,event\n1,a\n1,b\n2,a\n2,b\n3,a\n"


@pytest.fixture
def everspan(server, monkeypatch, capsys):
    """Run a command, and give its output or, if it fails, its message."""
    monkeypatch.setenv("EVERSPAN_URL", server.url)
    monkeypatch.delenv("EVERSPAN_API_KEY", raising=False)

    def run(*arguments, fails=False):
        failure = outcome(*arguments)
        assert bool(failure) == fails, failure
        output = capsys.readouterr().out
        return failure if fails else output

    return run


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(LOG)
    return path


def test_two_commands_lead_from_a_file_to_live_patterns(everspan, name, log):
    assert "version 1: 3 sequences (3 new)" in everspan("push", name, log)
    table = everspan("patterns", name, "m", "--min-count", 2)
    assert table.splitlines()[-1] == "3 patterns (3 sequences, min_count 2, version 1)"
    log.write_text("user,event\n3,b\n")
    assert "(1 appended to)" in everspan("push", name, log)
    assert "3  100.00%  a → b" in everspan("patterns", name, "m")


@pytest.mark.parametrize(("kind", "model"), [("shop", "certain"), ("rfid", "element")])
def test_the_server_gives_what_mining_the_file_gives(everspan, client, name, log, kind, model):
    everspan("generate", kind, "-n", 60, "-o", log)
    everspan("push", name, log)
    assert client.dataset(name).model == model
    for options in ([], ["--limit", 3, "--sort", "length"], ["--kind", "closed"]):
        options += ["--min-support", 0.1, "--format", "csv"]
        assert everspan("patterns", name, "m", *options) == everspan("mine", log, *options)


def test_a_refused_file_leaves_no_dataset(everspan, client, name, log):
    log.write_text("who,what\n1,a\n")
    assert "--id-column" in everspan("push", name, log, fails=True)
    assert "missing.csv" in everspan("push", name, log.with_name("missing.csv"), fails=True)
    with pytest.raises(errors.NotFound):
        client.dataset(name)
    everspan("push", name, log, "--id-column", "who", "--item-column", "what")
    assert client.sequence(name, 1)["events"] == [["a"]]


def test_a_file_is_uploaded_once(everspan, name, log, monkeypatch):
    send, paths = httpx.Client.send, []

    def counted_send(client, request, **keywords):
        paths.append(request.url.path)
        return send(client, request, **keywords)

    monkeypatch.setattr(httpx.Client, "send", counted_send)
    everspan("push", name, log)
    assert paths == [f"/v1/datasets/{name}/imports"]


def test_a_preview_tells_how_a_file_would_be_read(client, log):
    preview = client.preview(log)
    assert (preview.columns, preview.sequences) == (["user", "event"], 3)


def test_standard_input_is_pushed_once_under_a_key(everspan, name, monkeypatch):
    for _ in range(2):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LOG.encode())))
        assert "version 1" in everspan("push", name, "-", "--idempotency-key", "monday")


def test_options_may_narrow_a_miner_but_not_widen_it(everspan, name, log):
    def found(*options):
        lines = everspan("patterns", name, "m", "--format", "jsonl", *options).splitlines()
        return [json.loads(line)["pattern"] for line in lines]

    everspan("push", name, log)
    assert len(found("--min-count", 2)) == 3
    assert found("--min-count", 3) == found("--min-support", 0.9) == [[["a"]]]
    assert found("--min-length", 2) == [[["a"], ["b"]]]
    for option in (["--min-count", 1], ["--min-support", 0.1], ["--max-gap", 1]):
        assert "name a new miner" in everspan("patterns", name, "m", *option, fails=True)


def test_history_has_a_line_for_each_version(everspan, client, name, log):
    everspan("push", name, log)
    everspan("patterns", name, "m", "--min-count", 3)
    client.append(name, {"3": ["b"]})
    assert [
        line.split("  ")[::2] for line in everspan("history", name, "m", "a", "b").splitlines()
    ] == [
        ["version 1", "not among the patterns"],
        ["version 2", "3 of 3 (100.00%)"],
    ]
    last = json.loads(everspan("history", name, "m", '["b"]', "--limit", 1, "--format", "jsonl"))
    assert (last["version"], last["support"]) == (2, 3)


def test_a_mistyped_miner_is_not_created(everspan, client, name):
    client.create_dataset(name)
    client.create_miner(name, "journeys", min_count=1)
    message = everspan("patterns", name, "jorneys", fails=True)
    assert "'journeys'" in message
    assert "--min-support" in message
    assert len(list(client.miners(name))) == 1


def test_watch_writes_each_new_version(server, client, name):
    client.create_dataset(name)
    with Command("patterns", name, "m", "--min-count=1", "--watch", url=server.url) as watching:
        eventually(lambda: "version 0" in watching.output)
        client.append(name, [["first"]])
        eventually(lambda: "first" in watching.output)
