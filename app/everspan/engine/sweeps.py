"""When to recount, in one *sweep*, all the nodes that would soon be due.

Due nodes are reached along paths through most of the data, however few they are, and they come
more often as bounds creep up. A sweep ends that rise. It does nothing for the work that every batch
makes anyway, such as finding new patterns at a low count.
"""

from typing import NamedTuple

from everspan.engine.search.projection import WORK_PER_NODE

_SWEEP_PER_FRESH_MINE = 0.4


class SinceSweep(NamedTuple):
    first_search_work: int
    updates: int = 0
    work: int = 0
    work_by_lateness: int = 0
    """The sum of each update's work times its number."""

    def after(self, work: int) -> "SinceSweep":
        updates = self.updates + 1
        late_work = self.work_by_lateness + updates * work
        return SinceSweep(self.first_search_work, updates, self.work + work, late_work)

    def is_time(self, nodes: int, count: int) -> bool:
        """Whether the rise, fitted as a straight line, has cost as much as a sweep would."""
        rise = 3 * (2 * self.work_by_lateness / (self.updates + 1) - self.work)
        # A resumed tree has had no real first search, and a tree may have grown since its own.
        fresh_work = max(self.first_search_work, nodes * (WORK_PER_NODE + 2 * count))
        return rise > _SWEEP_PER_FRESH_MINE * fresh_work
