import uuid

import pytest

from everspan import Client


@pytest.fixture
def client(server):
    with Client(server.url, api_key="") as client:
        yield client


@pytest.fixture
def name():
    """That of a dataset which does not exist yet."""
    return f"d{uuid.uuid4().hex}"
