"""The one reader behind `everspan.read`, the command line and the import route.

Each format's module is imported when it is needed: polars and numba are slow to load.
"""

import os
import sys
from typing import Any

from everspan.engine.sequences import Batch
from everspan.errors import InvalidData, InvalidOptions
from everspan.formats.detection import detect
from everspan.formats.options import InputFormat, ReadOptions
from everspan.formats.source import Source, as_utf8, composed, load

__all__ = ["ReadOptions", "is_frame", "read"]

_PARQUET = b"PAR1"
_LOG_OPTIONS = {"skip_lines", "date_order", "time_format", "time_zone", "decimal_mark"}
_LOG_OPTIONS |= {name for name in ReadOptions.model_fields if name.endswith("_column")}


def read(source: Source | Any, *, max_bytes: int | None = None, **options: Any) -> Batch:
    """Read a path, a binary file, bytes, or a pandas or polars frame.

    The keywords are those of `ReadOptions`. `max_bytes` limits the size once decompressed.
    """
    parsed = ReadOptions.parse(**options)
    if is_frame(source):
        from everspan.formats.logs.frames import read_frame

        return read_frame(source, parsed)
    return parse(*open_source(source, parsed, max_bytes), parsed, max_bytes)


def is_frame(data: object) -> bool:
    """Whether this is a pandas or polars frame. If it is, its library is already imported."""
    kinds = ("polars", "DataFrame"), ("polars", "LazyFrame"), ("pandas", "DataFrame")
    return any(isinstance(data, getattr(sys.modules.get(name), kind, ())) for name, kind in kinds)


def open_source(
    source: Source, options: ReadOptions, max_bytes: int | None
) -> tuple[bytes, InputFormat]:
    """The content, as UTF-8 if it is text, and its format."""
    data = load(source, max_bytes)
    is_parquet = data.startswith(_PARQUET) and (data.endswith(_PARQUET) or b"\0" in data)
    if options.format == "parquet" or is_parquet:
        return data, "parquet"
    data = as_utf8(data, options.encoding)
    if not data or data.isspace():
        raise InvalidData("the file is empty")
    if data.startswith(b"```"):
        raise InvalidData("line 1: the file is wrapped in a code fence; remove the lines with ```")
    name = source if isinstance(source, str | os.PathLike) else ""
    return data, options.format or detect(data, name, options)


def parse(data: bytes, format: InputFormat, options: ReadOptions, max_bytes: int | None) -> Batch:
    if format in ("csv", "tsv"):
        from everspan.formats.logs.delimited import read_delimited

        return read_delimited(data, options)
    if format == "parquet":
        from everspan.formats.logs.frames import read_parquet

        return read_parquet(data, options, max_bytes)
    for name, value in options:
        if name in _LOG_OPTIONS and value is not None:
            raise InvalidOptions(f"{name} is for event logs, and this file is read as {format}")
    if format in ("json", "jsonl"):
        from everspan.formats.json_files import read_json

        return read_json(data, lines=format == "jsonl")

    from everspan.formats.spmf import read_spmf, read_text

    if not data.isascii():
        data = composed(data.decode()).encode()
    return read_spmf(data) if format == "spmf" else read_text(data, options.delimiter)
