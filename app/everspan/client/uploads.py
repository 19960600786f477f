"""Data as it is sent: records for a batch, and the bytes of a file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from everspan.api.schemas.datasets import Record
from everspan.errors import InvalidData
from everspan.formats.detection import format_of_name
from everspan.formats.options import ReadOptions

File = str | os.PathLike[str] | bytes | BinaryIO
Data = Mapping[Any, Any] | Iterable[Any]

_PIECE = 2**20
_BODIES = {"events", "instances", "elements"}


def as_records(data: Data) -> list[Any]:
    """From records, one record, lists of events, or a mapping from id to events."""
    if isinstance(data, Mapping):
        if data.keys() <= Record.model_fields.keys() and data.keys() & _BODIES:
            return [data]
        return [{"id": id, "events": events} for id, events in data.items()]
    # Iterating a data frame would give its columns.
    if isinstance(data, str | bytes | os.PathLike) or hasattr(data, "columns"):
        raise InvalidData("give records or lists of events; send a table with import_file")
    return [entry if isinstance(entry, Mapping) else {"events": entry} for entry in data]


def file_request(file: File, options: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `Connection.send` for a file, which each attempt sends from its start."""
    query = ReadOptions.parse(**options).model_dump(exclude_defaults=True)
    if isinstance(file, str | os.PathLike):
        path = Path(file).expanduser()
        query.setdefault("format", format_of_name(path))
        if path.is_file():
            size = path.stat().st_size
            headers = {"Content-Length": str(size)}
            return {"query": query, "headers": headers, "file": lambda: _pieces(path, size)}
        file = path.read_bytes()  # A pipe can be read only once.
    content = file if isinstance(file, bytes) else file.read()
    if isinstance(content, str):
        raise InvalidData("open the file in binary mode")
    return {"query": query, "headers": {}, "file": lambda: content}


def _pieces(path: Path, size: int) -> Iterator[bytes]:
    with path.open("rb") as file:
        while piece := file.read(_PIECE):
            size -= len(piece)
            # Held back from a changed file, the last piece keeps the server from storing any.
            if size < 0 or (size == 0 and file.read(1)):
                size = -1
                break
            yield piece
    if size:
        raise InvalidData(f"{str(path)!r} changed while it was sent; nothing was stored")
