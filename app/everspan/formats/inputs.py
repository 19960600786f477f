"""Whatever the library takes as data, as a batch."""

from typing import Any

from everspan.engine.sequences import Batch
from everspan.errors import InvalidOptions
from everspan.formats.reading import ReadOptions, is_frame, read
from everspan.formats.records import to_batch
from everspan.options import Model


def as_batch(data: Any, model: Model | None = None, /, **reading: Any) -> Batch:
    """`model` is for lists that do not show their own, and `reading` for a data frame."""
    if is_frame(data):
        return read(data, **reading)
    if reading:
        ReadOptions.parse(**reading)
        raise InvalidOptions(
            f"{next(iter(reading))} is for data frames; for a file, give it to everspan.read"
        )
    return data if isinstance(data, Batch) else to_batch(data, model=model)
