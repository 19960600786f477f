"""Prints the OpenAPI file: `python -m everspan.api.spec > openapi/openapi.json`."""

import json

from everspan.api.app import create_app
from everspan.settings import Settings


def render() -> str:
    return json.dumps(create_app(Settings()).openapi(), indent=2)


if __name__ == "__main__":
    print(render())
