"""The one reader behind `everspan.read`, the command line and the import route."""

from typing import Any

from everspan.engine.sequences import Batch
from everspan.formats.options import ReadOptions
from everspan.formats.source import Source, as_utf8, load
from everspan.formats.spmf import read_spmf, read_text

__all__ = ["ReadOptions", "read"]


def read(source: Source, *, max_bytes: int | None = None, **options: Any) -> Batch:
    """Read a path, a binary file or bytes. The keywords are those of `ReadOptions`.

    `max_bytes` limits the size once decompressed.
    """
    parsed = ReadOptions.parse(**options)
    data = as_utf8(load(source, max_bytes), parsed.encoding)
    return read_text(data, parsed.delimiter) if parsed.format == "text" else read_spmf(data)
