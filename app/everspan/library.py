"""Mining in a Python program: once with `mine`, or kept current with a `Miner`."""

import os
from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import replace as with_fields
from typing import Any

import numpy as np

from everspan.engine.data import Applied, Dataset
from everspan.engine.miner import DatasetMiner
from everspan.engine.progress import Monitor, Report
from everspan.engine.queries.history import PatternAtVersion, pattern_at
from everspan.engine.queries.kinds import check_kind
from everspan.engine.queries.notation import PatternLike, parse_pattern
from everspan.engine.sequences import Batch
from everspan.engine.state import MiningState
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.formats.inputs import as_batch
from everspan.formats.options import ReadOptions
from everspan.formats.records import with_deletions
from everspan.options import MiningOptions
from everspan.query_options import PatternChoice
from everspan.result import Result


def mine(
    data: Any,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
    monitor: Monitor | None = None,
    **options: Any,
) -> Result:
    """Find the frequent patterns of lists, records, a data frame or `everspan.read(path)`.

    The keywords are the mining options, of which one must be a threshold (`min_support`,
    `min_count` or `top_k`), the filters `kind`, `contains`, `excludes`, `starts_with` and
    `ends_with`, and for a data frame the reading options such as `id_column`.

    `threads` defaults to all cores. `scheduler` is the address of a Dask cluster. `monitor` is
    called with the `Progress` of the search, and stops it by raising.
    """
    reading = _take(options, ReadOptions.model_fields)
    # No update will follow, so there is no use in recording a boundary.
    options.setdefault("algorithm", "prefixspan")
    miner = Miner(threads=threads, scheduler=scheduler, **options)
    miner.append(data, **reading)
    return miner.patterns(monitor=monitor)


class Miner:
    """Sequences, and their frequent patterns kept exactly current as they change.

    The keywords are those of `mine`, less the reading options. Each call that changes the data
    is a batch: it is applied whole or not at all. Mining waits until patterns are asked for, and
    then covers all batches since the last time in one update.

    A miner is for one thread at a time. Its results never change, and can be shared freely.
    """

    def __init__(
        self,
        *,
        threads: int | None = None,
        scheduler: str | None = None,
        retained_versions: int = 0,
        **options: Any,
    ) -> None:
        """`retained_versions` is how many of the last results to keep for `history`."""
        if not isinstance(retained_versions, int) or retained_versions < 0:
            raise InvalidOptions("retained_versions: give a whole number, 0 or more")
        self._retained: deque[tuple[int, PatternTable]] = deque(maxlen=retained_versions)
        self._filters = _take(options, PatternChoice.model_fields)
        self.options = MiningOptions.parse(**options)
        check_kind(PatternChoice.parse(**self._filters).kind, self.options)
        self.version = 0
        """The number of batches so far."""
        self.report: Report | None = None
        """What the last update took."""
        self._threads = threads
        self._scheduler = scheduler or os.environ.get("EVERSPAN_SCHEDULER") or None
        self._result: Result | None = None
        self._mined_version = -1
        self._follow(Dataset())

    def __len__(self) -> int:
        """The number of sequences that are stored."""
        return len(self._dataset)

    def __contains__(self, id: Hashable) -> bool:
        return bool(self._dataset.ids.find([str(id)])[0] >= 0)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        options = self.options.model_dump(exclude_defaults=True)
        given = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return f"<Miner({given}): {len(self):,} sequences at version {self.version}>"

    def __getstate__(self) -> dict[str, Any]:
        """The data, and the mined state if it is current, so that a copy need not mine again."""
        state = self._miner.state() if self._mined_version == self.version else None
        return vars(self) | {"_dataset": self._dataset.snapshot(), "_miner": state, "_result": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        batch, state = saved["_dataset"], saved["_miner"]
        dataset = Dataset(batch.model)
        dataset.apply(batch)
        self._follow(dataset, state)

    def append(
        self,
        data: Any,
        *,
        replace: bool = False,
        delete: Iterable[Hashable] = (),
        delete_before: Any = None,
        **reading: Any,
    ) -> Applied:
        """Add a mapping from id to events, or anything that `mine` takes.

        A known id gets the events appended, or with `replace` in place of those it has. A new
        id, or none, starts a sequence. `delete` and `delete_before` go first, in the same batch.
        """
        batch = as_batch(data, self._dataset.model, **reading)
        if replace:
            batch = with_fields(batch, replace=np.ones(len(batch), np.bool_))
        return self._apply(with_deletions(batch, delete, delete_before))

    def delete(self, ids: Iterable[Hashable]) -> Applied:
        """Remove sequences. Unknown ids are counted in the answer, and are not an error."""
        return self.append((), delete=ids)

    def delete_before(self, time: Any) -> Applied:
        """Remove the events older than a time, and the sequences that this empties."""
        return self.append((), delete_before=time)

    def sequence(self, id: Hashable) -> dict[str, Any]:
        """A stored sequence, as a record."""
        return self._dataset.record(id)

    def refresh(self, *, monitor: Monitor | None = None) -> Report:
        """Bring the patterns up to date now, rather than when they are next asked for."""
        if self.report is None or self._mined_version < self.version:
            self.report = self._miner.refresh(monitor)
            if self._retained.maxlen:
                self._retained.append((self.version, self._miner.patterns()))
            self._mined_version = self.version
        return self.report

    def patterns(self, *, monitor: Monitor | None = None, **filters: Any) -> Result:
        """The frequent patterns of the data as it is now. Takes the filters of `Result.filter`."""
        miner = self._current(monitor)
        if self._result is None:
            self._result = Result(
                miner.patterns(), self.options, miner.view.frozen(), self._threads
            )
        return self._result.filter(**self._filters | filters)

    def boundary(self, *, monitor: Monitor | None = None, **filters: Any) -> Result:
        """The patterns that are nearly frequent: BSFP, or SFS under `incspan_plus`."""
        miner = self._current(monitor)
        return Result(
            miner.boundary(monitor), self.options, miner.view.frozen(), self._threads
        ).filter(**filters)

    def history(self, pattern: PatternLike) -> list[PatternAtVersion]:
        """A pattern's support at the last versions that were mined, up to the present one."""
        if not self._retained.maxlen:
            raise InvalidOptions("history needs a Miner with retained_versions, such as 100")
        events = parse_pattern(pattern)
        self.refresh()
        return [pattern_at(*retained, self.options, events) for retained in self._retained]

    def _follow(self, dataset: Dataset, state: MiningState | None = None) -> None:
        self._dataset, resources = dataset, (self._threads, self._scheduler)
        if state is None:
            self._miner = DatasetMiner(dataset, self.options, *resources)
        else:
            self._miner = DatasetMiner.resume(dataset, self.options, state, *resources)

    def _apply(self, batch: Batch) -> Applied:
        dataset = self._dataset
        if len(batch) and not dataset.changes:
            # The first records decide the model.
            if batch.model != dataset.model:
                dataset = Dataset(batch.model)
            self.options.check_model(batch.model)
        if len(batch.records.item) and not dataset.time_kind and not dataset.rows.living:
            self.options.check_times(batch.time_kind)
        applied = dataset.apply(batch)
        if dataset is not self._dataset:
            self._follow(dataset)
        self.version += 1
        self._result = None
        return applied

    def _current(self, monitor: Monitor | None) -> DatasetMiner:
        self.refresh(monitor=monitor)
        return self._miner


def _take(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options.pop(name) for name in names if name in options}
