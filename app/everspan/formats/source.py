"""A file's bytes: fetched, decompressed, and as UTF-8 where they are text."""

import codecs
import gzip
import io
import os
import re
import unicodedata
import zlib
from pathlib import Path
from typing import BinaryIO

from everspan.errors import InvalidData, LimitExceeded, NotFound

Source = str | os.PathLike[str] | bytes | BinaryIO

_GZIP = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 22
_LONE_RETURN = re.compile(rb"\r++(?!\n)")
_FOREIGN = {
    b"PK\x03\x04": "a zip archive or an Excel workbook: unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook: save it as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with zstd: decompress it, or use gzip",
    b"\xfd7zXZ\0": "compressed with xz: decompress it, or use gzip",
}


def load(source: Source, max_bytes: int | None = None) -> bytes:
    """The content of a path, a binary file or bytes, decompressed if it is gzip."""
    data = _fetch(source)
    if data.startswith(_GZIP):
        data = _decompress(data, max_bytes)
    check_size(len(data), max_bytes)
    for signature, advice in _FOREIGN.items():
        if data.startswith(signature):
            raise InvalidData(f"the file is {advice}")
    return data


def check_size(size: int, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise LimitExceeded(
            f"the file is over the limit of {max_bytes:,} bytes once decompressed; split it"
        )


def as_utf8(data: bytes, encoding: str) -> bytes:
    """Text as valid UTF-8, with no byte-order mark, whose lines end in LF or CRLF."""
    advice = "save it as UTF-8, or set encoding (such as cp1252 or utf-16)"
    if encoding != "utf-8" or not data.isascii():
        try:
            data = data.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
        except UnicodeError as error:
            line = line_at(data, getattr(error, "start", 0))
            raise InvalidData(f"line {line}: the file is not {encoding} text; {advice}") from None
    if (position := data.find(b"\0")) >= 0:
        raise InvalidData(f"line {line_at(data, position)}: the file has a NUL byte; {advice}")
    # Where lines end in CR, a cell may still hold an LF.
    first = data.find(b"\r", 0, data.find(b"\n") + 1 or len(data))
    ends_in_cr = first >= 0 and _LONE_RETURN.match(data, first)
    return re.sub(rb"\r\n?", b"\n", data) if ends_in_cr else data


def composed(text: str) -> str:
    """An accent can be stored with its letter or after it. Both are the same item."""
    return unicodedata.normalize("NFC", text)


def line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1


def quoted(text: object) -> str:
    """A piece of a file, short and inert enough for a one-line message."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def _fetch(source: Source) -> bytes:
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
            raise InvalidData("read takes a path, bytes, a file opened with 'rb', or a data frame")
        return source.read()
    try:
        return Path(source).expanduser().read_bytes()
    except FileNotFoundError:
        raise NotFound(f"there is no file {os.fspath(source)}") from None
    except OSError as error:
        raise InvalidData(f"cannot read {os.fspath(source)}: {error.strerror}") from None


def _decompress(data: bytes, max_bytes: int | None) -> bytes:
    content = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while chunk := file.read(_CHUNK_BYTES):
                content.write(chunk)
                check_size(content.tell(), max_bytes)
    except (OSError, EOFError, zlib.error):
        raise InvalidData("the gzip file is damaged or cut short") from None
    return content.getvalue()
