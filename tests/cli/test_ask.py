import json

import pytest

from tests.commands import outcome

LOG = """\
id,item,time
ann,home,0
ann,cart,10
ann,pay,40
bob,home,0
bob,cart,30
cy,home,0
cy,help,5
"""


@pytest.fixture
def ask(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text(LOG)
    (tmp_path / "new.csv").write_text(LOG + "bob,pay,50\n")

    def run(command):
        return outcome(*command.split()) or capsys.readouterr().out.splitlines()

    return run


def test_rules(ask):
    assert ask("rules old.csv --min-count 2") == ["home ⇒ cart  (confidence 0.67, lift 1.00)"]
    (line,) = ask("rules new.csv --min-count 2 --sort lift --limit 1 --format jsonl")
    assert json.loads(line) == {
        "prefix": [["cart"]],
        "rest": [["pay"]],
        "support": 2,
        "relative_support": 2 / 3,
        "confidence": 1.0,
        "lift": 1.5,
    }


def test_next(ask):
    expected = ["pay  (confidence 1.00 after home → cart)"]
    assert ask("next new.csv home cart --min-count 2 --limit 1") == expected
    assert ask('next new.csv [["home"],"cart"] --min-count 2 --limit 1') == expected


def test_next_under_a_limit_in_time(ask):
    command = "next new.csv home cart --min-count 2 --max-interval 30 --limit 1"
    assert ask(f"{command} --times [0,31]") == ["pay  (confidence 1.00 after cart)"]
    assert "the miner has --max-interval" in ask(command)
    assert "times as a JSON list" in ask(f"{command} --times 0,31")


def test_distribution(ask, tmp_path):
    (tmp_path / "tags.jsonl").write_text('{"elements": [{"a": 1}, {"b": 0.5}]}\n' * 2)
    assert [line.split() for line in ask("distribution tags.jsonl a b")[1:]] == [
        ["0", "0.250000", "1.000000"],
        ["1", "0.500000", "0.750000"],
        ["2", "0.250000", "0.250000"],
    ]
    (found,) = map(json.loads, ask("distribution tags.jsonl a b --min-count 2 --format jsonl"))
    assert [found["first"], *found["masses"]] == pytest.approx([0, 0.25, 0.5, 0.25])
    assert found["probability"] == pytest.approx(0.25)


def test_evidence_needs_no_threshold_and_heeds_constraints(ask):
    summary, match = map(
        json.loads, ask("evidence old.csv home cart --max-interval 20 --format jsonl")
    )
    assert [(step["support"], step["median_time"]) for step in summary["steps"]] == [
        (3, None),
        (1, 10),
    ]
    assert (match["id"], match["positions"], match["times"]) == ("ann", [0, 1], [0, 10])
    assert ask("evidence old.csv home cart")[0] == "home → cart: support 2"


def test_changes(ask):
    assert ask("changes old.csv new.csv --min-count 2 --kind maximal") == [
        "home → cart  (vanished, -2)",
        "home → cart → pay  (appeared, +2)",
    ]


def test_a_pattern_that_is_not_json(ask):
    assert "write a JSON list of events" in ask("evidence old.csv [home,cart]")


def test_refusals_name_the_flag(ask):
    assert "--top-k: one pattern needs no threshold" in ask("evidence old.csv home --top-k 3")
    assert "--kind: " in ask("rules old.csv --min-count 1 --kind close")
