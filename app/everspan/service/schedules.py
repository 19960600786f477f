"""Schedules, which queue a miner's jobs at the times of a cron expression."""

import zoneinfo
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from croniter import croniter
from sqlalchemy import Connection, Engine, Executable, func, insert, select, update

from everspan.errors import InvalidOptions, NotFound
from everspan.service import jobs, miners
from everspan.service.context import Service
from everspan.service.jobs import Owner
from everspan.service.miners import Miner
from everspan.statuses import Action
from everspan.store import tables
from everspan.store.tables import schedules


@dataclass(frozen=True)
class Schedule:
    id: int
    miner_id: int
    cron: str
    timezone: str
    action: Action
    next_run_at: datetime
    last_run_at: datetime | None


def next_run(cron: str, timezone: str, after: datetime) -> datetime:
    try:
        zone = zoneinfo.ZoneInfo(timezone)
    except (LookupError, ValueError, OSError):
        raise InvalidOptions("timezone: give a time zone such as Europe/Paris") from None
    # Dialects disagree on whether a sixth field comes first or last, so it is not guessed at.
    if len(cron.split()) in (1, 5):
        with suppress(ValueError):
            runs = croniter(cron, after.astimezone(zone))
            run = runs.get_next(datetime)
            # When the clocks go back, a run at a set hour does not come twice.
            while run.fold and runs.expanded[1] != ["*"]:
                run = runs.get_next(datetime)
            return run
    raise InvalidOptions(
        "cron: give a minute, hour, day, month and weekday that can occur, as in '30 2 * * mon'"
    )


def create(service: Service, miner: Miner, cron: str, timezone: str, action: Action) -> Schedule:
    with service.engine.begin() as connection:
        jobs.lock_owner(connection, miner.owner)
        values = _values(connection, cron, timezone, action)
        statement = insert(schedules).values(miner_id=miner.id, **values)
        return _one(connection, statement.returning(schedules))


def get(service: Service, miner: Miner, schedule_id: int) -> Schedule:
    with service.engine.connect() as connection:
        return _one(connection, select(schedules).filter_by(miner_id=miner.id, id=schedule_id))


def list_after(
    service: Service, miner: Miner, schedule_id: int | None, limit: int
) -> list[Schedule]:
    query = select(schedules).filter_by(miner_id=miner.id).order_by(schedules.c.id)
    with service.engine.connect() as connection:
        rows = connection.execute(query.where(schedules.c.id > (schedule_id or 0)).limit(limit))
        return [Schedule(*row) for row in rows]


def replace(
    service: Service, miner: Miner, schedule_id: int, cron: str, timezone: str, action: Action
) -> Schedule:
    statement = update(schedules).filter_by(miner_id=miner.id, id=schedule_id)
    with service.engine.begin() as connection:
        values = _values(connection, cron, timezone, action)
        return _one(connection, statement.values(values).returning(schedules))


def delete(service: Service, miner: Miner, schedule_id: int) -> None:
    statement = schedules.delete().filter_by(miner_id=miner.id, id=schedule_id)
    with service.engine.begin() as connection:
        _one(connection, statement.returning(schedules))


def fire_due(engine: Engine) -> None:
    """Fire each due schedule once, however many workers call this or runs were missed."""
    due = schedules.c.next_run_at <= func.now()
    owners = select(tables.miners.c.dataset_id, tables.miners.c.id).join(schedules).where(due)
    with engine.connect() as connection:
        rows = connection.execute(owners.distinct()).all()
    for row in rows:
        with suppress(NotFound), engine.begin() as connection:
            miner = miners.lock(connection, Owner(*row))
            still_due = select(schedules).filter_by(miner_id=miner.id).where(due).with_for_update()
            for schedule in connection.execute(still_due).all():
                _fire(connection, miner, Schedule(*schedule))


def _fire(connection: Connection, miner: Miner, schedule: Schedule) -> None:
    values = _values(connection, schedule.cron, schedule.timezone, schedule.action)
    if not miner.halted:
        jobs.request(connection, miner.owner, schedule.action, miner.dataset_version)
        values["last_run_at"] = func.now()
    connection.execute(update(schedules).filter_by(id=schedule.id).values(values))


def _values(connection: Connection, cron: str, timezone: str, action: Action) -> dict[str, Any]:
    # The database's clock is the one that all workers share.
    next_run_at = next_run(cron, timezone, connection.execute(select(func.now())).scalar_one())
    return {"cron": cron, "timezone": timezone, "action": action, "next_run_at": next_run_at}


def _one(connection: Connection, statement: Executable) -> Schedule:
    if row := connection.execute(statement).first():
        return Schedule(*row)
    raise NotFound("the miner has no schedule with that id")
