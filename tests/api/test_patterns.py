"""The read routes, with a worker and a real database."""

import json
from itertools import count
from random import Random

import pytest
from pytest import approx

from tests import naive
from tests.processes import PATIENCE
from tests.services import api_factory

VISITS = [
    {"id": "ann", "events": ["home", "search", "cart", "pay"], "times": [0, 10, 40, 100]},
    {"id": "bob", "events": ["home", "search", "cart", "pay"], "times": [0, 20, 70, 90]},
    {"id": "cy", "events": ["home", "search", "cart"], "times": [0, 30, 50]},
    {"id": "di", "events": ["home", "help"], "times": [0, 5]},
    {"id": "ed", "events": ["search", ["help", "chat"]], "times": [0, 5]},
]
_numbers = count()


class Watched:
    """A new dataset with one miner. Reads wait for the last batch."""

    def __init__(self, client, records, model="certain", **options):
        self.client, name = client, f"reads-{next(_numbers)}"
        self.path = f"/v1/datasets/{name}"
        self._send("/v1/datasets", name=name, model=model)
        self._send(f"{self.path}/batches", sequences=records)
        self._send(f"{self.path}/miners", name="m", **options)
        self.get("patterns", min_version=1)

    def post(self, **batch):
        self.get("patterns", min_version=self._send(f"{self.path}/batches", **batch)["version"])

    def ask(self, route, **query):
        return self.client.get(f"{self.path}/miners/m/{route}", params=query | {"wait": PATIENCE})

    def get(self, route, **query):
        response = self.ask(route, **query)
        assert response.status_code == 200, response.text
        return response.json()

    def _send(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()


@pytest.fixture(scope="module")
def client(module_database_url):
    with api_factory(module_database_url) as start:
        yield start(retained_versions=5)


@pytest.fixture(scope="module")
def shop(client):
    return Watched(client, VISITS, min_count=2, buffer_ratio=0.5)


def supports(items):
    return {naive.pattern_of(item["pattern"]): item["support"] for item in items}


@pytest.mark.parametrize("route", ["patterns", "boundary"])
def test_patterns_and_their_export(shop, route):
    mined = naive.mine(
        naive.Dataset("certain", {"sequences": VISITS}), min_count=2, buffer_ratio=0.5
    )
    page = shop.get(route)
    assert supports(page["items"]) == {p: m.support for p, m in getattr(mined, route).items()}
    assert page | {"items": None} == {
        "version": 1,
        "dataset_version": 1,
        "sequences": 5,
        "min_count": 2,
        "method": "exact",
        "window": None,
        "total": len(getattr(mined, route)),
        "items": None,
        "next_cursor": None,
    }
    exported = shop.ask("export", boundary=route == "boundary")
    assert exported.headers["everspan-version"] == "1"
    assert list(map(json.loads, exported.text.splitlines())) == page["items"]
    assert len(shop.ask("export", format="csv", limit=2).text.splitlines()) == 3


def test_filters(shop):
    assert shop.get("patterns", kind="closed", contains=["cart", "home"], sort="length")[
        "items"
    ] == [
        {
            "pattern": [["home"], ["search"], ["cart"], *rest],
            "support": support,
            "relative_support": support / 5,
            "probability": 1.0,
        }
        for rest, support in [([["pay"]], 2), ([], 3)]
    ]


def test_rules_next_items_and_children(shop):
    (rule,) = shop.get("rules", ends_with="pay", max_length=2, min_confidence=0.6)["items"]
    assert (rule["prefix"], rule["rest"], rule["lift"]) == ([["cart"]], [["pay"]], approx(5 / 3))
    (best,) = shop.get("next", history='["home","cart"]', limit=1)["items"]
    assert (best["item"], best["after"]) == ("pay", [["home"], ["cart"]])
    page = shop.get("children", pattern='["home"]')
    assert page["support"] == 4
    assert [(c["item"], c["confidence"], c["children"]) for c in page["items"]] == [
        ("cart", 0.75, 1),
        ("search", 0.75, 2),
        ("pay", 0.5, 0),
    ]
    assert shop.get("children")["total"] == 5
    assert shop.get("children", pattern='["chat"]')["support"] is None


def test_evidence_for_a_pattern_that_is_not_frequent(shop):
    page = shop.get("evidence", pattern='["search",["help","chat"]]', records=True)
    assert (page["pattern"], page["support"]) == ([["search"], ["chat", "help"]], 1)
    assert [(s["support"], s["dropped"], s["median_time"]) for s in page["steps"]] == [
        (4, 1, None),
        (1, 3, 5),
    ]
    (match,) = page["items"]
    assert (match["id"], match["positions"], match["times"]) == ("ed", [0, 1], [0, 5])
    assert match["record"]["events"] == page["pattern"]


def test_uncertain_patterns_and_their_distribution(client):
    records = [{"id": p, "elements": [{"a": p / 10}, {"b": 1}]} for p in (9, 8, 5)]
    miner = Watched(client, records, "element", min_count=2, min_probability=0.5)
    (mined,) = miner.get("patterns", min_length=2)["items"]
    spread = miner.get("distribution", pattern='["a","b"]')
    assert (spread["first"], spread["masses"]) == (0, approx([0.01, 0.14, 0.49, 0.36]))
    for answer in mined, spread:
        measures = [answer[name] for name in ("support", "variance", "probability")]
        assert measures == approx([2.2, 0.5, 0.85])


@pytest.mark.parametrize(
    ("route", "query"),
    [
        ("patterns", {"kind": "closed", "sort": "length", "excludes": ["e"]}),
        ("boundary", {}),
        ("rules", {"min_confidence": 0.2}),
        ("evidence", {"pattern": '["a","b"]'}),
        ("changes", {}),
    ],
)
def test_a_cursor_stays_on_its_version(client, route, query):
    random = Random(route)

    def draw():
        ids = random.sample(range(40), 30)
        return [{"id": id, "events": random.choices("abcde", k=5), "replace": True} for id in ids]

    miner = Watched(client, draw(), min_count=5, buffer_ratio=0.5)
    miner.post(sequences=draw())
    whole = miner.get(route, **query, limit=10_000)
    limit = whole["total"] // 3
    pages = [miner.get(route, **query, limit=limit)]
    while cursor := pages[-1]["next_cursor"]:
        miner.post(sequences=draw())
        repeated = query if len(pages) % 2 or route == "evidence" else {}
        pages.append(miner.get(route, **repeated, limit=limit, cursor=cursor))
    versions = [(page["version"], page["dataset_version"]) for page in pages]
    assert versions == [(2, 2 + number) for number in range(max(len(pages), 3))]
    assert [item for page in pages for item in page["items"]] == whole["items"]


def test_changes_and_history(client):
    miner = Watched(client, VISITS, min_count=2)
    assert miner.get("changes")["total"] == 0
    miner.post(delete=["bob"])
    miner.post(sequences=[VISITS[1], {"id": "flo", "events": ["pay"], "times": [0]}])
    assert miner.get("changes")["since"] == 2
    page = miner.get("changes", since=1)
    assert page["counts"] == {"appeared": 0, "vanished": 0, "rose": 1, "fell": 0}
    assert [(c["pattern"], c["previous_support"], c["support"]) for c in page["items"]] == [
        ([["pay"]], 2, 3)
    ]
    history = miner.get("history", pattern='["pay"]')["items"]
    assert [(at["version"], at["support"]) for at in history] == [(1, 2), (2, None), (3, 3)]
    assert miner.get("history", pattern='["pay"]', limit=1)["items"] == history[-1:]
    assert miner.ask("changes", since=0).status_code == 410


def test_a_result_states_its_window(client):
    miner = Watched(client, VISITS, min_count=1, window_duration=20)
    assert miner.get("patterns")["window"] == {"start": 80, "end": 100, "sequences": None}


@pytest.mark.parametrize(
    ("route", "query", "message"),
    [
        ("patterns", {"contain": "a"}, "contain"),
        ("patterns", {"limit": 10_001}, "limit"),
        ("patterns", {"cursor": "é"}, "next_cursor"),
        ("patterns", {"cursor": "e30"}, "next_cursor"),
        ("evidence", {"pattern": "home,cart"}, "JSON list"),
        ("evidence", {"pattern": '["\\ud800"]'}, "JSON list"),
        ("evidence", {"pattern": "[]"}, "at least one event"),
        ("next", {"history": '["a"]', "times": "[true]"}, "JSON list"),
        ("next", {"history": '["a"]', "times": "[1,2]"}, "a time for each"),
        ("history", {}, "pattern"),
        ("changes", {"since": 9}, "min_version"),
        ("export", {"format": "xml"}, "format"),
    ],
)
def test_a_wrong_question_is_refused(shop, route, query, message):
    response = shop.ask(route, **query)
    assert response.status_code == 422
    assert message in response.text


def test_a_cursor_serves_only_its_own_list(client, shop):
    cursor = shop.get("patterns", limit=1)["next_cursor"]
    assert "kind is not as on" in shop.ask("patterns", cursor=cursor, kind="closed").text
    assert "below min_version" in shop.ask("patterns", cursor=cursor, min_version=2).text
    assert shop.ask("boundary", cursor=cursor).status_code == 422
    assert Watched(client, VISITS, min_count=2).ask("patterns", cursor=cursor).status_code == 410


def test_expired_versions_and_cursors(client):
    miner = Watched(client, VISITS, min_count=2)
    cursor = miner.get("patterns", limit=1)["next_cursor"]
    for number in range(16):
        miner.post(sequences=[{"id": number, "events": ["home"], "times": [0]}])
    history = miner.get("history", pattern='["home"]')["items"]
    assert [(at["version"], at["support"]) for at in history] == [(v, v + 3) for v in range(13, 18)]
    for response in miner.ask("changes", since=12), miner.ask("patterns", cursor=cursor):
        assert (response.status_code, "kept" in response.text) == (410, True)
