import json
from pathlib import Path

from everspan.api.spec import render

SPEC = Path(__file__).parents[2] / "openapi/openapi.json"


def test_the_committed_file_is_current():
    advice = "run: python -m everspan.api.spec > openapi/openapi.json"
    assert json.loads(SPEC.read_text()) == json.loads(render()), advice
