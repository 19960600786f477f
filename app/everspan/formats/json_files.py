"""JSON and JSON Lines files of records."""

import json
import re
from collections import Counter
from typing import Any

from everspan.engine.sequences import Batch
from everspan.errors import InvalidData
from everspan.formats.records import to_batch
from everspan.formats.source import quoted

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
    decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode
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
        faults = {RecursionError: "it nests too deeply", ValueError: "a number is too long"}
        fault = faults.get(type(error), error)
        raise InvalidData(f"line {text.count(chr(10), 0, position) + 1}: {fault}") from None
    return values, starts


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two values under one key, `json` would drop the first without a word."""
    found = dict(pairs)
    if len(found) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InvalidData(f"the key {quoted(key)} is twice in one object")
    return found
