"""The jobs of a miner: bring it up to date, and publish its state."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import structlog

from everspan.engine.miner import DatasetMiner
from everspan.engine.progress import Report
from everspan.engine.queries.changes import Changes
from everspan.engine.queries.index import PatternIndex
from everspan.engine.state import MiningState
from everspan.errors import DamagedData, VersionExpired
from everspan.options import MiningOptions
from everspan.query_options import ChangeQuery
from everspan.service import jobs, miners
from everspan.service.attempt import Attempt, Superseded
from everspan.service.cache import Cache
from everspan.service.miners import Miner
from everspan.service.replica import Replica
from everspan.store import states
from everspan.store.states import Stored

_log = structlog.get_logger(__name__)


@dataclass
class Session:
    """A miner in a worker's memory. Each has data of its own, as each has its own version."""

    replica: Replica
    engine: DatasetMiner | None = None
    stored: Stored | None = None
    """What was published at the replica's version."""

    @property
    def nbytes(self) -> int:
        return 2 * self.replica.nbytes + (3 * self.stored.nbytes if self.stored else 0)


def mine(attempt: Attempt, sessions: Cache[int, Session]) -> None:
    kind = attempt.job.kind
    with attempt.engine.connect() as connection:
        miner = miners.read(connection, attempt.job.miner_id)
    miner = replace(miner, dataset_version=attempt.dataset_version)
    if kind == "update" and miner.version == miner.dataset_version and not miner.error:
        _publish_nothing(attempt)
    elif kind == "purge":
        _purge(attempt, miner, sessions)
    else:
        sessions.put(miner.id, _catch_up(attempt, miner, sessions.take(miner.id)))


def _catch_up(attempt: Attempt, miner: Miner, cached: Session | None) -> Session:
    kind = attempt.job.kind
    session = _resume(attempt, miner, cached)
    before, version = session.stored, miner.dataset_version
    if kind == "boundary" and session.engine and (miner.refresh == "manual" or miner.error):
        version = session.replica.version
    engine, work = _refresh(attempt, miner, session, version)
    report = {}
    if kind == "remine" and before:
        updated = engine.state()
        session = _new_session(miner)
        engine, work = _refresh(attempt, miner, session, version)
        report["agreed"] = not any(_changes(updated, engine.state(), miner.options).values())
    if kind == "boundary":
        engine.boundary(attempt.monitor)
    _publish(attempt, miner, session, engine, before, report | asdict(work))
    return session


def _purge(attempt: Attempt, miner: Miner, sessions: Cache[int, Session]) -> None:
    """Drop the results that name an item which is gone, and patterns that no sequence has."""
    with attempt.engine.connect() as connection:
        newest = states.get(connection, miner.id, miner.revision)
    if newest is None:
        _publish_nothing(attempt)
        return
    session, can_mine = _new_session(miner), not miner.halted
    try:
        session.replica.advance(attempt.engine, newest.version, attempt.check)
    except VersionExpired:
        session.replica.advance(attempt.engine, miner.dataset_version, attempt.check)
        can_mine = False
    with attempt.engine.connect() as connection:
        items = set(session.replica.dataset.vocabulary.items)
        outdated = states.last_naming_others(connection, miner.id, items)
    is_all_outdated = outdated == newest.checkpoint

    before = states.read(attempt.engine, newest, None) if can_mine else None
    if before and (is_all_outdated or not before.state.arrays["support"].all()):
        sessions.take(miner.id)
        engine, work = _refresh(attempt, miner, session, newest.version)
        _publish(attempt, miner, session, engine, before, asdict(work), outdated)
        sessions.put(miner.id, session)
        return
    with attempt.publishing({}) as connection:
        states.discard(connection, miner.id, through=outdated)
        if is_all_outdated:
            miners.discard_results(connection, miner)
            if not miner.halted:
                version = miners.read(connection, miner.id).dataset_version
                jobs.request(connection, miner.owner, "update", version)


def _resume(attempt: Attempt, miner: Miner, session: Session | None) -> Session:
    """The miner as it was last published or, if that cannot be had, not yet started."""
    known = session.stored if session else None
    if session and known and known.revision == miner.revision:
        return session
    with attempt.engine.connect() as connection:
        newest = states.get(connection, miner.id, miner.revision)
    if newest is None:
        return _new_session(miner)
    try:
        stored = states.read(attempt.engine, newest, known)
        # An older generation's replica still knows items that may have been erased since.
        if not (session and known and known.state.generation == stored.state.generation):
            session = _new_session(miner)
        session.replica.advance(attempt.engine, newest.version, attempt.check)
    except (DamagedData, VersionExpired) as error:
        _log.warning("mining afresh", miner_id=miner.id, cause=error.code)
        return _new_session(miner)
    engine = DatasetMiner.resume(
        session.replica.dataset,
        miner.options,
        stored.state,
        threads=attempt.settings.threads,
        scheduler=attempt.settings.scheduler,
    )
    return Session(session.replica, engine, stored)


def _new_session(miner: Miner) -> Session:
    return Session(Replica(miner.dataset_id, miner.model))


def _refresh(
    attempt: Attempt, miner: Miner, session: Session, version: int
) -> tuple[DatasetMiner, Report]:
    session.replica.advance(attempt.engine, version, attempt.check)
    dataset, settings = session.replica.dataset, attempt.settings
    if session.engine is None or session.engine.dataset is not dataset:
        session.engine = DatasetMiner(
            dataset, miner.options, threads=settings.threads, scheduler=settings.scheduler
        )
    return session.engine, session.engine.refresh(attempt.monitor)


def _tally(old: MiningState | None, new: MiningState, options: MiningOptions) -> dict[str, int]:
    nodes = new.result_nodes(options)
    if old is None:
        gained, lost = len(nodes), 0
    elif old.generation == new.generation:
        old_nodes = old.result_nodes(options)
        kept = int(np.count_nonzero(np.isin(old_nodes, nodes, kind="table")))
        gained, lost = len(nodes) - kept, len(old_nodes) - kept
    else:
        changes = _changes(old, new, options)
        gained, lost = changes["appeared"], changes["vanished"]
    return {"patterns": len(nodes), "gained": gained, "lost": lost}


def _changes(old: MiningState, new: MiningState, options: MiningOptions) -> dict[str, int]:
    before, now = old.patterns(options), new.patterns(options)
    return Changes(PatternIndex(now, options), now.rows, before, before.rows, ChangeQuery()).counts


def _publish_nothing(attempt: Attempt) -> None:
    with attempt.publishing({}):
        pass


def _publish(
    attempt: Attempt,
    miner: Miner,
    session: Session,
    engine: DatasetMiner,
    before: Stored | None,
    work: dict[str, Any],
    outdated: int = 0,
) -> None:
    """`outdated` is the checkpoint of the last chain that must go."""
    settings, version = attempt.settings, session.replica.version
    state, window = engine.state(), engine.view.window
    stored, blob = states.encode(
        state,
        window._asdict() if window else None,
        miner.revision + 1,
        session.stored,
        settings.retained_versions,
    )
    session.stored = stored
    report = work | _tally(before.state if before else None, state, miner.options)
    with attempt.publishing(report | {"version": version, "bytes": len(blob)}) as connection:
        now = miners.read(connection, miner.id)
        if now.revision != miner.revision:
            raise Superseded
        values: dict[str, Any] = {"revision": stored.revision, "version": version}
        if now.error and now.error["version"] <= version:
            values |= {"error": None, "halted": False}
        miners.set_columns(connection, miner, boundary_error=None, **values)
        states.write(connection, miner.id, stored, blob, version, report["patterns"])
        if stored.checkpoint == stored.revision:
            states.discard(connection, miner.id, through=outdated)
            states.trim(
                connection,
                miner.id,
                max_revisions=settings.retained_versions,
                max_bytes=settings.retained_bytes,
            )
