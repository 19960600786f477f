"""Each stored format has a fixture: the rows of a small database, as its release wrote them."""

import json
from pathlib import Path

import psycopg
import pytest

from everspan.store import blobs
from everspan.store.migrate import migrate
from tests.services import DATASET, api_factory

LAST_MIGRATION = {1: "0001"}


def load_fixture(url, number):
    migrate(url, LAST_MIGRATION[number])
    tables = json.loads(Path(__file__).with_name(f"format-{number}.json").read_text())
    with psycopg.connect(url) as connection:
        for table, rows in tables.items():
            connection.execute(
                f"INSERT INTO {table} OVERRIDING SYSTEM VALUE"
                f" SELECT * FROM json_populate_recordset(NULL::{table}, %s)",
                [json.dumps(rows)],
            )
    migrate(url)


@pytest.mark.parametrize("number", range(1, blobs.FORMAT + 1))
def test_each_format_opens_and_mining_goes_on_from_it(empty_database_url, number):
    load_fixture(empty_database_url, number)
    with api_factory(empty_database_url) as start:
        # The fixture's deletions are old, and would set off a compaction at some moment.
        api = start(compact_after_seconds=1e9)
        assert api.supports(2) == {"a": 2, "b": 2, "d": 2, "ab": 2}
        assert api.ok("GET", f"{DATASET}/sequences/c1") == {
            "id": "c1",
            "events": [["a", "d"], ["b"]],
            "times": ["2026-03-01T10:00:00Z", "2026-03-02T10:00:00Z"],
        }
        for name in ("tuples", "readings"):
            page = api.ok("GET", f"/v1/datasets/{name}/miners/likely/patterns")
            assert [item["probability"] for item in page["items"]] == pytest.approx([1, 0.75, 0.75])
            assert api.ok("GET", f"/v1/datasets/{name}/sequences/s1")["id"] == "s1"
        assert api.jobs() == []

        assert api.supports(api.append(delete=["c3"])) == {"a": 2, "b": 2, "ab": 2}
        assert api.jobs()[0]["report"]["incremental"]
