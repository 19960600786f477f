"""Gauges of the mining work. They are read from the database, so they cover every worker."""

from collections.abc import Iterator
from datetime import timedelta

from prometheus_client.core import GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection, Engine, Executable, func, select

from everspan.service.jobs import ACTIVE
from everspan.store.database import DATABASE_AWAY
from everspan.store.queue import workers
from everspan.store.tables import datasets, job_totals, jobs, miners

_HEARTBEAT_SILENCE = timedelta(seconds=10)

_by_miner = select(datasets.c.name.label("dataset"), miners.c.name.label("miner")).join(miners)
_live_workers = select(func.count()).where(
    workers.c.last_heartbeat > func.now() - _HEARTBEAT_SILENCE
)

# Each query gives labels, then a value.
_GAUGES: dict[str, tuple[str, Executable]] = {
    "versions_behind": (
        "Batches that a miner's result does not include yet.",
        _by_miner.add_columns(datasets.c.version - func.coalesce(miners.c.version, 0)),
    ),
    "miner_failed": (
        "1 if the miner's last job failed.",
        _by_miner.add_columns(miners.c.error.is_not(None)),
    ),
    "queue_depth": (
        "Jobs that wait for a worker.",
        select(func.count()).where(ACTIVE, jobs.c.status == "queued"),
    ),
    "jobs_running": (
        "Jobs that a worker has taken up.",
        select(func.count()).where(ACTIVE, jobs.c.status == "running"),
    ),
    "workers": ("Workers that were heard from lately.", _live_workers),
    "database_bytes": (
        "The size of the database.",
        select(func.pg_database_size(func.current_database())),
    ),
}


class WorkCollector(Collector):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def collect(self) -> list[Metric]:
        try:
            with self._engine.connect() as connection:
                gauges = [*_gauges(connection), _job_times(connection)]
        except DATABASE_AWAY:
            gauges = []
        answers = GaugeMetricFamily("everspan_database_up", "1 if it answers.", bool(gauges))
        return [answers, *gauges]


def count_workers(engine: Engine) -> int:
    with engine.connect() as connection:
        return connection.execute(_live_workers).scalar_one()


def _gauges(connection: Connection) -> Iterator[Metric]:
    for name, (description, query) in _GAUGES.items():
        rows = connection.execute(query)
        gauge = GaugeMetricFamily(f"everspan_{name}", description, labels=list(rows.keys())[:-1])
        for *labels, value in rows:
            gauge.add_metric(labels, value)
        yield gauge


def _job_times(connection: Connection) -> Metric:
    summary = SummaryMetricFamily(
        "everspan_job_seconds", "Running time of the jobs that ended.", labels=["kind", "status"]
    )
    for total in connection.execute(select(job_totals)):
        summary.add_metric([total.kind, total.status], total.jobs, total.seconds)
    return summary
