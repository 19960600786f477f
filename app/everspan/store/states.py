"""A miner's states: chains of a checkpoint and a delta per later revision."""

from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Engine, Select, delete, func, insert, select

from everspan.engine.state import MiningState
from everspan.errors import DamagedData, LimitExceeded, VersionExpired
from everspan.store import blobs, deltas
from everspan.store.tables import states

MAX_BYTES = 500 * 2**20
"""PostgreSQL would take twice this, but could not send it back: it doubles as text."""

# Together these bound what a cold read has to fetch and patch.
_CHAIN_REVISIONS = 250
_CHAIN_GROWTH = 8

Window = dict[str, Any] | None


@dataclass(frozen=True)
class Revision:
    """What is known of a stored state without opening it."""

    miner_id: int
    revision: int
    checkpoint: int
    """The revision that its chain starts with."""
    version: int
    sequences: int
    min_count: int
    patterns: int
    has_boundary: bool
    created_at: datetime


@dataclass(frozen=True)
class Stored:
    """A state and its place in a chain."""

    state: MiningState
    window: Window
    revision: int
    checkpoint: int
    room: int
    """How many more bytes of deltas the chain may take."""

    @property
    def nbytes(self) -> int:
        arrays = sum(array.nbytes for array in self.state.arrays.values())
        return arrays + 8 * len(self.state.items)


def encode(
    state: MiningState, window: Window, revision: int, previous: Stored | None, retained: int
) -> tuple[Stored, bytes]:
    """The blob for a revision: a delta if it can extend the chain of `previous`.

    Chains are dropped whole, so none is longer than the `retained` number of revisions.
    """
    header = {
        "generation": state.generation,
        "sequences": state.sequences,
        "min_count": state.min_count,
        "has_boundary": state.has_boundary,
        "window": window,
    }
    if previous and _continues(previous, state, revision, retained):
        blob = blobs.pack(
            {**header, "items": list(state.items[len(previous.state.items) :])},
            deltas.difference(previous.state.arrays, state.arrays),
        )
        return Stored(state, window, revision, previous.checkpoint, previous.room - len(blob)), blob
    blob = blobs.pack({**header, "items": list(state.items)}, state.arrays)
    return Stored(state, window, revision, revision, _room_after(blob)), blob


def decode(chain: Sequence[bytes], revision: int, previous: Stored | None) -> Stored:
    """The state after some blobs: deltas that follow `previous`, or else a chain from its start."""
    contents = [blobs.unpack(blob) for blob in chain]
    header = dict(contents[-1].header)
    items = [item for part in contents for item in part.header["items"]]
    if previous:
        arrays = deltas.patched(previous.state.arrays, [part.arrays for part in contents])
        header["items"] = [*previous.state.items, *items] if items else previous.state.items
        checkpoint, room = previous.checkpoint, previous.room - sum(map(len, chain))
    else:
        arrays = deltas.patched(contents[0].arrays, [part.arrays for part in contents[1:]])
        header["items"] = items
        checkpoint = revision - len(chain) + 1
        room = _room_after(chain[0]) - sum(map(len, chain[1:]))
    window = header.pop("window")
    return Stored(MiningState(arrays=arrays, **header), window, revision, checkpoint, room)


def _continues(previous: Stored, state: MiningState, revision: int, retained: int) -> bool:
    return (
        previous.state.generation == state.generation
        and previous.room > 0
        and revision - previous.checkpoint < min(_CHAIN_REVISIONS, retained)
        and deltas.extends(previous.state.arrays, state.arrays)
    )


def _room_after(checkpoint: bytes) -> int:
    return max(_CHAIN_GROWTH * len(checkpoint), 2**20)


def write(
    connection: Connection, miner_id: int, stored: Stored, blob: bytes, version: int, patterns: int
) -> None:
    if len(blob) > MAX_BYTES:
        raise LimitExceeded(
            f"the miner's state takes {len(blob):,} bytes once compressed, over the limit of "
            f"{MAX_BYTES:,}; a higher threshold or a max_length shrinks it"
        )
    row = {
        "miner_id": miner_id,
        "revision": stored.revision,
        "checkpoint": stored.checkpoint,
        "version": version,
        "sequences": stored.state.sequences,
        "min_count": stored.state.min_count,
        "patterns": patterns,
        "has_boundary": stored.state.has_boundary,
        "blob": blob,
    }
    connection.execute(insert(states), row)


def read(engine: Engine, wanted: Revision, known: Stored | None) -> Stored:
    """A stored state, patched from `known` if that is earlier in the same chain."""
    if known and not wanted.checkpoint <= known.revision < wanted.revision:
        known = None
    first = known.revision + 1 if known else wanted.checkpoint
    with engine.connect() as connection:
        chain = connection.scalars(
            select(states.c.blob)
            .where(states.c.miner_id == wanted.miner_id)
            .where(states.c.revision.between(first, wanted.revision))
            .order_by(states.c.revision)
        ).all()
    if not chain:
        raise VersionExpired(f"the result at version {wanted.version} is no longer kept")
    if len(chain) != wanted.revision - first + 1:
        raise DamagedData("stored data is damaged: a revision is missing from its chain")
    return decode(chain, wanted.revision, known)


def get(connection: Connection, miner_id: int, revision: int) -> Revision | None:
    return find(connection, miner_id, states.c.revision == revision)


def find(
    connection: Connection, miner_id: int, *conditions: ColumnElement[bool]
) -> Revision | None:
    """The newest of a miner's revisions that meet the conditions."""
    query = revisions(miner_id).where(*conditions).order_by(states.c.revision.desc())
    row = connection.execute(query.limit(1)).first()
    return Revision(*row) if row else None


def revisions(miner_id: int) -> Select[*tuple[Any, ...]]:
    """A query for a miner's `Revision` rows."""
    described = (column for column in states.c if column is not states.c.blob)
    return select(*described).where(states.c.miner_id == miner_id)


def last_naming_others(connection: Connection, miner_id: int, items: Set[object]) -> int:
    """The checkpoint of the newest chain that may name any item but these, or 0."""
    newest_first = (
        select(states.c.checkpoint, states.c.blob)
        .where(states.c.miner_id == miner_id)
        .order_by(states.c.revision.desc())
    )
    with connection.execute(newest_first.execution_options(yield_per=10)) as rows:
        for checkpoint, blob in rows:
            with suppress(DamagedData):
                if items >= set(blobs.header_of(blob)["items"]):
                    continue
            return int(checkpoint)
    return 0


def trim(connection: Connection, miner_id: int, *, max_revisions: int, max_bytes: int) -> None:
    """Drop the oldest chains that are past either limit.

    The newest two stay, so that a cursor outlives the checkpoint that follows it.
    """
    chains = connection.execute(
        select(states.c.checkpoint, func.count(), func.sum(func.octet_length(states.c.blob)))
        .where(states.c.miner_id == miner_id)
        .group_by(states.c.checkpoint)
        .order_by(states.c.checkpoint.desc())
    )
    for position, (checkpoint, count, size) in enumerate(chains):
        max_bytes -= size
        if position >= 2 and (max_revisions <= 0 or max_bytes < 0):
            discard(connection, miner_id, through=checkpoint)
            return
        max_revisions -= count


def discard(connection: Connection, miner_id: int, *, through: int) -> None:
    """Drop the chain that starts at a revision, and all older ones."""
    connection.execute(
        delete(states).where(states.c.miner_id == miner_id, states.c.checkpoint <= through)
    )
