"""A dataset in memory, made from its log."""

from collections.abc import Callable

from sqlalchemy import Connection, Engine

from everspan.engine.data import Dataset
from everspan.options import Model
from everspan.store import batch_log

_BYTES_PER_TEXT = 160
"""Roughly what an id or an item costs, with its places in a dictionary and in arrays."""
_SPARE_ITEMS = 100_000


class Replica:
    def __init__(self, dataset_id: int, model: Model) -> None:
        self.dataset_id = dataset_id
        self.dataset = Dataset(model)
        self.version = 0
        self._items_when_loaded = 0

    @property
    def is_bloated(self) -> bool:
        """Whether to load it anew: it never forgets an item, as a compacted log does."""
        needed = max(self.dataset.rows.living, self._items_when_loaded)
        return len(self.dataset.vocabulary) > 2 * needed + _SPARE_ITEMS

    @property
    def nbytes(self) -> int:
        rows = sum(column.nbytes for column in self.dataset.rows.columns.values())
        return rows + _BYTES_PER_TEXT * (len(self.dataset) + len(self.dataset.vocabulary))

    def advance(
        self, engine: Engine, version: int, check: Callable[[], None] = lambda: None
    ) -> None:
        """Catch up with a later version. `check` is called between batches, and may raise."""
        if version > self.version:
            with engine.connect() as connection:
                entries = batch_log.read(
                    connection, self.dataset_id, after=self.version, through=version
                )
            is_loading = self.version == 0
            for entry in entries:
                check()
                self._apply(entry)
            if is_loading:
                self._items_when_loaded = len(self.dataset.vocabulary)

    def catch_up(self, connection: Connection, version: int) -> None:
        """`advance`, inside a transaction."""
        for entry in batch_log.read(
            connection, self.dataset_id, after=self.version, through=version
        ):
            self._apply(entry)

    def _apply(self, entry: batch_log.Entry) -> None:
        """A snapshot puts a new object in `dataset`, which ends any view of the old one."""
        if entry.is_snapshot:
            self.dataset = Dataset(self.dataset.model)
        self.dataset.apply(batch_log.decode_batch(entry.blob))
        self.version = entry.version
