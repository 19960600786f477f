"""The API and its workers inside the test's own process, on a real database."""

import threading
from contextlib import ExitStack, contextmanager
from functools import partial

from fastapi.testclient import TestClient
from sqlalchemy import text

from everspan.api.app import create_app
from everspan.service import miners
from everspan.service.freshness import wait_for
from everspan.service.worker import run_worker
from everspan.settings import Settings
from tests import naive
from tests.processes import PATIENCE, eventually

DATASET = "/v1/datasets/shop"
MINER = f"{DATASET}/miners/journeys"


@contextmanager
def worker(settings):
    stop = threading.Event()
    thread = threading.Thread(target=run_worker, args=(settings, stop))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


class Api(TestClient):
    """An HTTP client, with short cuts for the dataset `shop` and its miner `journeys`."""

    def __init__(self, database_url, **settings):
        # On a slow machine, a worker that is only busy must not lose its jobs.
        settings.setdefault("worker_timeout_seconds", PATIENCE)
        self.settings = Settings(database_url=database_url, **settings)
        super().__init__(create_app(self.settings), base_url="http://localhost")
        self.service = self.app.state.service

    def ok(self, method, path, body=None, **keywords):
        response = self.request(method, path, json=body, **keywords)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def create(self, model="certain", **options):
        """Create the dataset and, if there are options, the miner."""
        self.ok("POST", "/v1/datasets", {"name": "shop", "model": model})
        if options:
            self.ok("POST", f"{DATASET}/miners", {"name": "journeys", **options})

    def append(self, delete=(), **events_by_id):
        """Post a batch, in which each letter is an event, and give its version."""
        records = [{"id": id, "events": list(events)} for id, events in events_by_id.items()]
        batch = {"sequences": records, "delete": list(delete)}
        return self.ok("POST", f"{DATASET}/batches", batch)["version"]

    def published(self, version=None, wait=PATIENCE, boundary=False):
        miner = miners.get(self.service, "shop", "journeys")
        waiting = partial(wait_for, self.service, miner, version, wait, boundary=boundary)
        return self.portal.call(waiting)

    def supports(self, version=None):
        """The miner's patterns, each spelled as its items run together."""
        published = self.published(version)
        found = naive.from_table(published.state.patterns(published.options))
        return {"".join(sum(pattern, ())): found[pattern].support for pattern in found}

    def finished(self, job):
        def ended():
            found = self.ok("GET", f"/v1/jobs/{job['id']}")
            return found["finished_at"] and found

        return eventually(ended)

    def jobs(self, **filters):
        return self.ok("GET", "/v1/jobs", params=filters)["items"]

    def idle(self):
        eventually(lambda: not self.sql("SELECT id FROM jobs WHERE finished_at IS NULL"))

    def sql(self, statement, **parameters):
        with self.service.engine.begin() as connection:
            result = connection.execute(text(statement), parameters)
            return result.all() if result.returns_rows else None


@contextmanager
def api_factory(database_url):
    with ExitStack() as stack:

        def start(workers=1, **settings):
            api = stack.enter_context(Api(database_url, **settings))
            for _ in range(workers):
                stack.enter_context(worker(api.settings))
            return api

        yield start
