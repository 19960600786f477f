"""JSON and JSON Lines files of records."""

import json
import re
from typing import Any

from everspan.engine.sequences import Batch
from everspan.errors import InvalidData
from everspan.formats.records import to_batch

_BLANK = re.compile(r"[ \t\r\n]*")
_BATCH_FIELDS = {"sequences", "delete", "delete_before"}


def read_json(data: bytes, lines: bool) -> Batch:
    """Read one record after another, or one document that holds them all."""
    text = data.decode()
    values, starts = _values(text)

    def line(record: int) -> str:
        return f"line {text.count(chr(10), 0, starts[record]) + 1}"

    is_one_sequence = isinstance(values[0], list) and (
        any(isinstance(event, str | int) for event in values[0])
        or (lines and not any(isinstance(event, dict) for event in values[0]))
    )
    if len(values) > 1 or is_one_sequence:
        return to_batch(values, where=line)
    (document,) = values
    if isinstance(document, dict) and "sequences" in document and document.keys() <= _BATCH_FIELDS:
        return to_batch(document.pop("sequences"), **document)
    return to_batch(document)


def _values(text: str) -> tuple[list[Any], list[int]]:
    """The values at the top level, and where each starts."""
    decode = json.JSONDecoder().raw_decode
    values, starts, position = [], [], 0
    try:
        while (position := _BLANK.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            starts.append(position)
            value, position = decode(text, position)
            values.append(value)
    except json.JSONDecodeError as error:
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        raise InvalidData(
            f"line {error.lineno}, column {error.colno}: this is not JSON "
            f"({error.msg.removesuffix(' at')}, at {repr(found) if found else 'the end'})"
        ) from None
    except (RecursionError, ValueError) as error:
        fault = "a number is too long" if isinstance(error, ValueError) else "it nests too deeply"
        raise InvalidData(f"line {text.count(chr(10), 0, position) + 1}: {fault}") from None
    return values, starts
