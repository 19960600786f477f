"""Named arrays and a JSON header as one checked, compressed run of bytes.

Format 1 is, in little-endian order: `EVSP`, the format number (2 bytes), the CRC-32 of all that
follows (4), the size of the header (4), the header, and each array. Each of these last parts is a
Zstandard frame. Integers are stored in the narrowest type that holds them, and every array by
byte planes, so that small values cost about a byte before compression.
"""

import json
import struct
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import zstandard
from numpy.typing import NDArray

from everspan.errors import DamagedData

FORMAT = 1

_MAGIC = b"EVSP"
_PREFIX = struct.Struct("<4sHI")
_HEADER_SIZE = struct.Struct("<I")
_LEVEL = 1

Arrays = dict[str, NDArray[Any]]


class Contents(NamedTuple):
    header: dict[str, Any]
    arrays: Arrays


def pack(header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> bytes:
    compressor = zstandard.ZstdCompressor(level=_LEVEL)
    layout, frames = [], []
    for name, array in arrays.items():
        stored = _narrowed(array)
        planes = stored.reshape(-1).view(np.uint8).reshape(-1, stored.itemsize).T
        stream = compressor.compressobj(size=stored.nbytes)
        parts = [stream.compress(np.ascontiguousarray(plane).data) for plane in planes]
        frames.append(b"".join([*parts, stream.flush()]))
        layout.append([name, array.dtype.str, stored.dtype.str, array.shape, len(frames[-1])])
    described = compressor.compress(json.dumps([header, layout], separators=(",", ":")).encode())
    body = b"".join([_HEADER_SIZE.pack(len(described)), described, *frames])
    return _PREFIX.pack(_MAGIC, FORMAT, zlib.crc32(body)) + body


def unpack(blob: bytes) -> Contents:
    """The inverse of `pack`. Raises `DamagedData` rather than give anything else."""
    body = _checked_body(blob)
    header, layout, start = _description(body)
    decompressor = zstandard.ZstdDecompressor()
    arrays = {}
    for name, dtype, stored_dtype, shape, size in layout:
        stored = np.empty(shape, stored_dtype)
        planes = np.frombuffer(decompressor.decompress(body[start : start + size]), np.uint8)
        values = stored.reshape(-1).view(np.uint8).reshape(-1, stored.itemsize)
        for position, plane in enumerate(planes.reshape(stored.itemsize, -1)):
            values[:, position] = plane
        arrays[name] = stored.astype(dtype, copy=False)
        start += size
    return Contents(header, arrays)


def header_of(blob: bytes) -> dict[str, Any]:
    return _description(_checked_body(blob))[0]


def _description(body: memoryview) -> tuple[dict[str, Any], list[Any], int]:
    """The header, the layout of the arrays, and where the first of them starts."""
    start = _HEADER_SIZE.size + _HEADER_SIZE.unpack_from(body)[0]
    header, layout = json.loads(zstandard.decompress(body[_HEADER_SIZE.size : start]))
    return header, layout, start


def _checked_body(blob: bytes) -> memoryview:
    if len(blob) < _PREFIX.size + _HEADER_SIZE.size or not blob.startswith(_MAGIC):
        raise DamagedData("stored data is damaged: it does not begin as Everspan's does")
    _, number, checksum = _PREFIX.unpack_from(blob)
    if number != FORMAT:
        raise DamagedData(f"stored data is of format {number}; this release reads format {FORMAT}")
    body = memoryview(blob)[_PREFIX.size :]
    if zlib.crc32(body) != checksum:
        raise DamagedData("stored data is damaged: it does not match its checksum")
    return body


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind in "iu" and array.size:
        low, high = int(array.min()), int(array.max())
        for dtype in (np.uint8, np.int8, np.uint16, np.int16, np.int32):
            if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max:
                return np.ascontiguousarray(array, dtype)
    return np.ascontiguousarray(array)
