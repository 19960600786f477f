"""Opening what a miner has published."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import structlog
from sqlalchemy import ColumnElement

from everspan.engine.data import View
from everspan.engine.state import MiningState
from everspan.errors import DamagedData, VersionExpired
from everspan.options import MiningOptions
from everspan.service import miners
from everspan.service.context import Service
from everspan.service.miners import Miner
from everspan.service.replica import Replica
from everspan.store import states, tables
from everspan.store.states import Revision, Stored

Value = TypeVar("Value")

_OPEN_PER_MINER = 4
_log = structlog.get_logger(__name__)


class OpenState:
    """A state, and whatever its readers have worked out from it."""

    def __init__(self, stored: Stored) -> None:
        self.stored = stored
        self.derived: dict[Hashable, Any] = {}
        self.rule_bytes = 0
        self.lock = threading.RLock()

    @property
    def nbytes(self) -> int:
        """Tables, indexes and listings grow with the state. Rules can be many times larger."""
        return 4 * self.stored.nbytes + self.rule_bytes


@dataclass
class OpenView:
    replica: Replica
    view: View

    @property
    def nbytes(self) -> int:
        return self.replica.nbytes


@dataclass(frozen=True)
class Published:
    miner: Miner
    revision: Revision
    _open: OpenState

    @property
    def state(self) -> MiningState:
        return self._open.stored.state

    @property
    def options(self) -> MiningOptions:
        return self.miner.options

    @property
    def window(self) -> dict[str, Any] | None:
        return self._open.stored.window

    def memo(self, key: Hashable, factory: Callable[[], Value]) -> Value:
        """What `factory` gives, worked out once for as long as the state is cached."""
        with self._open.lock:
            if key not in self._open.derived:
                self._open.derived[key] = factory()
            return cast(Value, self._open.derived[key])


def retained(service: Service, miner: Miner) -> list[Revision]:
    """One for each version that can still be read, oldest first."""
    query = states.revisions(miner.id).where(_is_retained(service, miner))
    with service.engine.connect() as connection:
        rows = connection.execute(query.order_by(tables.states.c.revision))
        return list({row.version: Revision(*row) for row in rows}.values())


def at_revision(service: Service, miner: Miner, miner_id: int, revision: int) -> Published:
    """The result that a cursor was made from."""
    kept = None
    if miner_id == miner.id and 0 <= revision <= miner.revision:
        with service.engine.connect() as connection:
            kept = states.get(connection, miner.id, revision)
    if kept is None:
        raise VersionExpired("this cursor's result is no longer kept; start again without a cursor")
    return load(service, miner, kept)


def at_version(service: Service, miner: Miner, version: int) -> Published:
    """The result that stood at a version: batches that queue up are mined as one."""
    reached = tables.states.c.version <= min(version, miner.dataset_version)
    with service.engine.connect() as connection:
        kept = states.find(connection, miner.id, reached, _is_retained(service, miner))
    if kept is None:
        oldest = next((f"version {each.version}" for each in retained(service, miner)), "to come")
        raise VersionExpired(f"no result is kept for version {version}; the oldest is {oldest}")
    return load(service, miner, kept)


def load(service: Service, miner: Miner, revision: Revision) -> Published:
    cache, key = service.states, (miner.id, revision.revision)
    if opened := cache.get(key):
        return Published(miner, revision, opened)
    with cache.lock(miner.id):
        if not (opened := cache.get(key)):
            others = [other for other in cache.recent_keys() if other[0] == miner.id]
            nearest = cache.get(max((other for other in others if other < key), default=key))
            opened = _open(service, miner, revision, nearest)
            for other in others[_OPEN_PER_MINER - 1 :]:
                cache.take(other)
            cache.put(key, opened)
    return Published(miner, revision, opened)


def charge_rules(service: Service, published: Published, nbytes: int) -> None:
    """Count the rules that a result now keeps against the cache's budget."""
    published._open.rule_bytes = nbytes
    service.states.put((published.miner.id, published.revision.revision), published._open)


def walk(service: Service, miner: Miner, revisions: Iterable[Revision]) -> Iterator[Published]:
    """Open ascending revisions, each from the one before, without filling the cache."""
    opened = None
    for revision in revisions:
        cached = service.states.get((miner.id, revision.revision))
        opened = cached or _open(service, miner, revision, opened)
        yield Published(miner, revision, opened)


@contextmanager
def view(service: Service, published: Published) -> Iterator[View]:
    """What the miner saw of the data for this result, for this thread alone."""
    miner, version = published.miner, published.revision.version
    with service.views.lock(miner.id):
        opened = service.views.take(miner.id)
        if opened is None or opened.replica.version > version or opened.replica.is_bloated:
            replica = Replica(miner.dataset_id, miner.model)
            opened = OpenView(replica, View(replica.dataset, miner.options))
        opened.replica.advance(service.engine, version)
        dataset = opened.replica.dataset
        if opened.view.dataset is not dataset or opened.view.options != miner.options:
            opened.view = View(dataset, miner.options)
        opened.view.refresh()
        service.views.put(miner.id, opened)
        yield opened.view


def _open(service: Service, miner: Miner, revision: Revision, near: OpenState | None) -> OpenState:
    try:
        return OpenState(states.read(service.engine, revision, near.stored if near else None))
    except DamagedData:
        _log.warning("a stored state is damaged", miner_id=miner.id, revision=revision.revision)
        _discard_chain(service, miner, revision)
        raise VersionExpired(
            f"the stored result at version {revision.version} was damaged and has been dropped"
        ) from None


def _discard_chain(service: Service, miner: Miner, damaged: Revision) -> None:
    with service.engine.begin() as connection:
        miner = miners.lock(connection, miner.owner)
        newest = states.find(connection, miner.id)
        if newest and newest.checkpoint == damaged.checkpoint:
            miners.start_over(connection, miner, "the miner's stored state was damaged")
        else:
            states.discard(connection, miner.id, through=damaged.checkpoint)


def _is_retained(service: Service, miner: Miner) -> ColumnElement[bool]:
    """Revisions after the miner's, as it was read, may be of other options."""
    oldest = miner.revision - service.settings.retained_versions + 1
    return tables.states.c.revision.between(oldest, miner.revision)
