import uuid
from functools import partial

import pytest

from everspan import Client
from tests.processes import PATIENCE


@pytest.fixture
def client(server):
    with Client(server.url, api_key="") as client:
        # A busy machine may need longer than a read waits by default.
        client._when_fresh = partial(client._when_fresh, wait=PATIENCE)
        yield client


@pytest.fixture
def name():
    """That of a dataset which does not exist yet."""
    return f"d{uuid.uuid4().hex}"
