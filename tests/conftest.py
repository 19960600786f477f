import os
import re
from contextlib import ExitStack

import pytest
from hypothesis.internal.conjecture import providers

from tests.databases import make_template, new_database, shared_postgres
from tests.processes import Server

POSTGRES = pytest.StashKey[str]()
# With these, a developer's shell would send the tests to another server or change their output.
FOREIGN_VARIABLES = re.compile(r"EVERSPAN_.*|PG[A-Z]+|.*_PROXY|FORCE_COLOR|GITHUB_ACTIONS", re.I)


def pytest_configure():
    for name in list(filter(FOREIGN_VARIABLES.fullmatch, os.environ)):
        del os.environ[name]


@pytest.fixture(scope="session", autouse=True)
def examples_follow_from_the_seed():
    """Hypothesis would also draw the literals of whichever modules earlier tests have imported."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(providers, "_get_local_constants", providers.Constants)
        yield


def start_postgres(config):
    if POSTGRES not in config.stash:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        config.stash[POSTGRES] = stack.enter_context(shared_postgres())
    return config.stash[POSTGRES]


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """Under pytest-xdist, the controlling process runs the one server that all workers use."""
    node.workerinput["postgres"] = start_postgres(node.config)


@pytest.fixture(scope="session")
def postgres(pytestconfig):
    """The URL of the shared server, which holds a migrated template for `new_database`."""
    url = getattr(pytestconfig, "workerinput", {}).get("postgres") or start_postgres(pytestconfig)
    make_template(url)
    return url


@pytest.fixture
def database_url(postgres):
    """A new database with the current schema."""
    with new_database(postgres) as url:
        yield url


@pytest.fixture
def empty_database_url(postgres):
    """A new database with no tables."""
    with new_database(postgres, template="template0") as url:
        yield url


@pytest.fixture(scope="module")
def module_database_url(postgres):
    """A new database that the tests of one module share."""
    with new_database(postgres) as url:
        yield url


@pytest.fixture(scope="session")
def server(postgres):
    """A running `everspan serve` that tests share, so each should name its own datasets."""
    with new_database(postgres) as url, Server(database_url=url) as running:
        yield running


@pytest.fixture
def start_api(database_url):
    """`start_api(workers=1, **settings)` gives a client of a new API in this process."""
    from tests.services import api_factory

    with api_factory(database_url) as start:
        yield start


@pytest.fixture
def api(start_api):
    """A client of an API with one worker, on an empty database."""
    return start_api()
