"""Patterns as files. `rows` are the nodes of a table to write, in order."""

import gzip
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from everspan.engine.arrays import Ints
from everspan.engine.table import PatternTable
from everspan.errors import InvalidOptions
from everspan.formats.options import ExportFormat, suffix_of

MEDIA_TYPES: dict[ExportFormat, str] = {
    "jsonl": "application/jsonl",
    "csv": "text/csv; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
    "spmf": "text/plain; charset=utf-8",
}
_SUFFIXES: dict[str, ExportFormat] = {format: format for format in MEDIA_TYPES}
_SUFFIXES |= {"ndjson": "jsonl", "pq": "parquet", "txt": "spmf"}


def export(table: PatternTable, rows: Ints, format: ExportFormat) -> Iterator[bytes]:
    """The file in pieces, each made when it is asked for. A refusal comes from this call."""
    if format not in MEDIA_TYPES:
        raise InvalidOptions(f"format: give one of {', '.join(MEDIA_TYPES)}")
    if format == "parquet":
        return _parquet(table, rows)
    from everspan.formats.exports.text import export_text

    return export_text(table, rows, format)


def write(
    table: PatternTable,
    rows: Ints,
    path: str | os.PathLike[str],
    format: ExportFormat | None = None,
) -> None:
    """Write a file, by default in the format that its name tells."""
    save(export(table, rows, format or format_of(path)), path)


def format_of(path: str | os.PathLike[str]) -> ExportFormat:
    if format := _SUFFIXES.get(suffix_of(path)):
        return format
    endings = ", ".join(f".{format}" for format in MEDIA_TYPES)
    raise InvalidOptions(
        f"the name {os.fspath(path)!r} tells no format: end it in one of {endings}, or give one"
    )


def save(pieces: Iterable[bytes], path: str | os.PathLike[str]) -> None:
    """Write a file whole or not at all, gzipped if its name ends in .gz."""
    given = Path(path).expanduser()
    if given.suffix.lower() == ".gz":
        pieces = (gzip.compress(piece, compresslevel=3, mtime=0) for piece in pieces)
    if given.is_symlink() or (given.exists() and not given.is_file()):
        # A link, a device or a pipe is written through, since a rename would replace it.
        with given.open("wb") as file:
            file.writelines(pieces)
        return
    draft = given.with_name(f".everspan-{os.urandom(8).hex()}")
    try:
        with draft.open("xb") as file:
            if given.exists():
                draft.chmod(given.stat().st_mode)
            file.writelines(pieces)
        draft.replace(given)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def _parquet(table: PatternTable, rows: Ints) -> Iterator[bytes]:
    from everspan.formats.pattern_frames import sink_parquet

    # polars pushes what it writes, and our caller pulls. A file between them bounds the memory.
    with tempfile.TemporaryFile() as file:
        sink_parquet(table, rows, file)
        file.seek(0)
        while piece := file.read(1 << 20):
            yield piece
