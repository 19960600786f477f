"""Runs the compiled walks, giving them more room whenever they stop for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from everspan.engine.arrays import Floats, Ints, Records, with_room
from everspan.engine.corpus import Rows
from everspan.engine.limits import Limits
from everspan.engine.postings import Postings
from everspan.engine.search.branch import Branch
from everspan.engine.search.constrained import Constrained
from everspan.engine.search.dense import empty_bitmaps
from everspan.engine.search.elements import Elements
from everspan.engine.search.gains import Update
from everspan.engine.search.goal import Goal
from everspan.engine.search.growth import begin_growth, walk_growth
from everspan.engine.search.leftovers import leftovers
from everspan.engine.search.plain import Plain
from everspan.engine.search.projection import ModelArrays
from everspan.engine.search.update import Singles, walk_update
from everspan.engine.search.workspace import empty_workspace
from everspan.engine.tree import TreeArrays
from everspan.errors import LimitExceeded
from everspan.options import Model

SLICE = 6_000_000
"""The work, in tokens read, after which a walk hands back control: some hundredths of a second."""
_MOST_ENTRIES = 2**30
"""Room grows by doubling, and is addressed with 32 bits."""
_MOST_KEPT_ENTRIES = 1 << 22
_FIRST_DUE_ROOM = 1 << 14


@dataclass(frozen=True)
class Data:
    """All that a walk reads besides the tree."""

    model: Model
    rows: Rows
    index: Postings
    item_count: int
    has_itemsets: bool
    limits: Limits | None


class Task(NamedTuple):
    branch: Branch
    size: int
    goal: Goal
    spare: int
    most_work: int


class Outcome(NamedTuple):
    branch: Branch
    size: int
    leftovers: Records
    spare: int
    counted: int
    work: int


class Walker:
    """Scratch space for one walk at a time."""

    def __init__(self, uncertain: bool) -> None:
        self._space = empty_workspace(uncertain)
        self._walk = self._space.walk[0]
        self._numbers: Ints = np.empty(0, np.int32)
        self._masses: Floats = np.empty(0)
        self._taken: Floats = np.empty(0)
        self._bitmaps = empty_bitmaps()

    def update(
        self,
        changed: Data,
        tree: TreeArrays,
        singles: Singles,
        sign: int,
        goal: Goal,
        between_slices: Callable[[], None],
    ) -> tuple[Ints, int]:
        """Apply changed tracks below single items. Returns the due nodes, and the work done."""
        walk, most_work = self._walk, SLICE
        model = self._make_room(changed, 1)
        update = Update(tree, sign, goal, np.empty(_FIRST_DUE_ROOM, np.int32))
        while True:
            walk_update(model, self._space, changed.index, singles, update, most_work)
            if walk["room_needed"]:
                due = with_room(update.due, walk["output"] + walk["keys"] + 1)
                update = update._replace(due=due)
                model = self._make_room(changed, walk["keys"])
            elif walk["work"] >= most_work:
                most_work += SLICE
                between_slices()
            else:
                return update.due[: walk["output"]], int(walk["work"])

    def grow(self, data: Data, source: TreeArrays, task: Task) -> Outcome:
        walk, branch = self._walk, task.branch
        model = self._make_room(data, task.size)
        walk["output"], walk["spare"] = task.size, task.spare
        begin_growth(self._space, branch.tree, task.size)
        while walk["depth"] and walk["work"] < task.most_work:
            walk_growth(model, self._space, data.index, source, branch, task.goal, task.most_work)
            if walk["room_needed"]:
                # Finish this node here: the next task may start without the room again.
                walk["work"] = min(walk["work"], task.most_work - 1)
                branch = branch.with_room(walk["output"] + walk["keys"] + 1)
                model = self._make_room(data, walk["keys"])
        size, stack = int(walk["output"]), self._space.frames["node"][1 : walk["depth"] + 1].copy()
        left = leftovers(branch.tree, size, task.size, stack)
        spare, counted, work = (int(walk[name]) for name in ("spare", "counted", "work"))
        return Outcome(branch.first(size), size, left, spare, counted, max(work, 0))

    def _make_room(self, data: Data, more_frames: int) -> ModelArrays:
        if self._walk["room_needed"] > _MOST_ENTRIES:
            raise LimitExceeded(
                f"the projections along one pattern hold over {_MOST_ENTRIES:,} positions. "
                "Raise the threshold or set max_length"
            )
        frames = self._walk["depth"] + more_frames + 1
        self._space = self._space.with_room(data.item_count, frames, self._walk["room_needed"])
        self._walk["room_needed"] = 0
        room = len(self._space.entries)
        if data.model == "element":
            self._masses = with_room(self._masses, room)
            self._taken = with_room(self._taken, len(self._space.tally))
            return Elements(data.rows, self._masses, self._taken)
        self._numbers = with_room(self._numbers, room)
        if data.limits:
            return Constrained(data.rows, self._numbers, data.limits)
        weighted = data.model == "sequence"
        return Plain(data.rows, self._numbers, self._bitmaps, weighted, data.has_itemsets)

    def reset(self) -> None:
        self._space.walk.fill(0)

    @property
    def is_large(self) -> bool:
        """The tally does not count: with many items, a new one would cost more than an update."""
        return len(self._space.entries) > _MOST_KEPT_ENTRIES


_idle: dict[bool, list[Walker]] = {False: [], True: []}


@contextmanager
def borrow_walker(data: Data) -> Iterator[Walker]:
    """Walkers are reused, since fresh memory would cost more than most walks."""
    uncertain = data.model != "certain"
    try:
        walker = _idle[uncertain].pop()
    except IndexError:
        walker = Walker(uncertain)
    yield walker
    walker.reset()
    _idle[uncertain].append(walker)


def release_large_walkers() -> None:
    """For the end of a search."""
    for walkers in _idle.values():
        for walker in walkers[:]:
            if walker.is_large:
                # Another search may have borrowed it since.
                with suppress(ValueError):
                    walkers.remove(walker)


def run_task(data: Data, source: TreeArrays, task: Task) -> Outcome:
    with borrow_walker(data) as walker:
        return walker.grow(data, source, task)
