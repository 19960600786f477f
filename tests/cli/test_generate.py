import csv
import json

import pytest

from everspan import generators
from tests.commands import outcome


def generate(*arguments):
    return outcome("generate", *arguments)


def test_the_letters_of_the_paper_set_the_sizes(capsys):
    assert generate("element", "-n", 7, "-m", 3, "-l", 4, "-d", 9, "--seed", 5) == 0
    written = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert written == list(generators.element_level(7, 3, 4, 9, seed=5))


def test_a_csv_output_has_a_row_for_each_alternative(tmp_path):
    path = tmp_path / "readings.csv"
    assert generate("rfid", "-n", 1, "--output", path) == 0
    [record] = generators.rfid(1)
    elements = {}
    for row in csv.DictReader(path.read_text().splitlines()):
        assert row["id"] == record["id"]
        elements.setdefault(row["time"], {})[row["item"]] = float(row["probability"])
    assert elements == dict(zip(record["times"], record["elements"], strict=True))


def test_a_name_never_promises_another_format(tmp_path):
    assert "not .parquet" in generate("shop", "--output", tmp_path / "shop.parquet")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["shop", "-l", 5], "--length"), (["sequence", "--format", "csv"], "CSV cannot hold")],
)
def test_a_refusal_leaves_the_output_alone(tmp_path, arguments, cause):
    path = tmp_path / "kept"
    path.write_text("kept")
    assert cause in generate(*arguments, "--output", path)
    assert path.read_text() == "kept"
