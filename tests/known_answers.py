"""Small inputs with their right answers."""

import json
from pathlib import Path

import pytest

from tests import naive

CASES = json.loads(Path(__file__).with_name("known-answers.json").read_text())
known_answers = pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])


def assert_answer(found, answer):
    """`found` maps each pattern to something with a support and a probability."""
    expected = {naive.pattern_of(row["pattern"]): row for row in answer}
    assert found.keys() == expected.keys()
    for pattern, row in expected.items():
        for measure in row.keys() - {"pattern"}:
            assert getattr(found[pattern], measure) == pytest.approx(row[measure], abs=1e-9)
