"""CSV and its kin. polars parses them; the standard library mends and locates what it cannot."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl

from everspan.engine.sequences import Batch
from everspan.errors import InvalidData, LimitExceeded
from everspan.formats.logs.columns import Columns, choose_columns
from everspan.formats.logs.events import log_to_batch
from everspan.formats.logs.labels import labels_type
from everspan.formats.logs.layout import Layout, check_nothing_is_skipped, find_layout
from everspan.formats.logs.log import Log
from everspan.formats.options import ReadOptions

MAX_COLUMNS = 16_384
_MOST_CELLS_PER_BYTE = 16
_CHUNK_BYTES = 1 << 18
_ADVICE = "; if each line is a whole sequence, set format to text and set delimiter"
_UNCLOSED = 'a double quote does not close at the end of its cell; inside one, write it as ""'
_FAULTS = {
    "new-line": "a carriage return stands inside the line; save the file with one kind of line end",
    "field limit": "a double quote does not close, or a cell is too long",
}


def read_delimited(data: bytes, options: ReadOptions) -> Batch:
    layout = find_layout(data, options)
    columns = choose_columns(layout.names, layout.width, layout.rows, options, _ADVICE)
    check_nothing_is_skipped(layout, columns, options)
    _check_shape(data, layout.width)
    frame = _parse_if_regular(data, layout, columns, options)
    if frame is None:
        data = _mended(data, layout)
        frame = _parse(data, layout, columns, options)
    kept = ~frame.drop_in_place("blank")
    if not kept.any():
        raise InvalidData("the file has column names, but no rows")
    if not kept.all():
        frame = frame.filter(kept)

    def where(row: int) -> str:
        record = kept.arg_true()[row]
        if b'"' not in data:
            return f"line {layout.lines_before + record + 1}"
        line, _ = next(islice(_records(data, layout), record, None))
        return f"line {line}"

    log = Log(frame, where, options, layout.delimiter)
    if layout.names and not frame["id"].dtype.is_integer():
        # Each of several files that were joined may have begun with a byte-order mark.
        names = {role: layout.names[columns[role]] for role in ("id", "item")}
        is_name = (pl.col(role).is_in([name, f"\ufeff{name}"]) for role, name in names.items())
        repeats = frame.select(pl.all_horizontal(is_name)).to_series()
        log.refuse_any(repeats, "the column names are here again; remove them")
    return log_to_batch(log)


def _check_shape(data: bytes, width: int) -> None:
    """Short rows are filled up with empty cells, so a small file could make a huge table."""
    if width > MAX_COLUMNS:
        raise LimitExceeded(f"the file has {width:,} columns; the limit is {MAX_COLUMNS:,}")
    allowed = _MOST_CELLS_PER_BYTE * len(data) + 10**6
    if width > _MOST_CELLS_PER_BYTE and width * data.count(b"\n") > allowed:
        raise InvalidData(f"the table has {width:,} columns, and most rows have far fewer cells")


def _parse_if_regular(
    data: bytes, layout: Layout, columns: Columns, options: ReadOptions
) -> pl.DataFrame | None:
    if b'"' in data and not _is_strictly_quoted(data, layout.delimiter):
        return None
    try:
        return _parse(data, layout, columns, options)
    except pl.exceptions.PolarsError:
        return None


def _parse(data: bytes, layout: Layout, columns: Columns, options: ReadOptions) -> pl.DataFrame:
    """A column per role. Row `n` is record `n` of the file, whether it is blank or not."""
    cells = pl.scan_csv(
        data,
        has_header=False,
        separator=layout.delimiter,
        skip_lines=layout.lines_before,
        schema={f"column_{number + 1}": pl.String for number in range(layout.width)},
        missing_columns="insert",
        raise_if_empty=False,
    )
    roles = {role: pl.nth(column) for role, column in columns.items()}
    # This also has polars look at every cell, without which a row of too many would pass.
    roles["blank"] = pl.all_horizontal(pl.all().str.strip_chars_start().fill_null("") == "")
    roles["item"] = roles["item"].cast(labels_type())
    id, roles["id"] = roles["id"], roles["id"].cast(labels_type())
    # Integers are much faster than texts. An id is one only if it spells back as it was typed.
    texts: dict[str, pl.Expr] = {"id": pl.when((id >= "1") | (id == "0")).then(id)}
    if "time" in roles and not options.time_format:
        texts["time"] = roles["time"]
    integers = {
        role: text.cast(pl.Int64, strict=False)
        for role, text in texts.items()
        if all("".join(row[columns[role] :][:1]).isdigit() for row in layout.rows)
    }
    if integers:
        frame = cells.select(**roles | integers).collect(engine="streaming")
        if all((frame[role].is_not_null() | frame["blank"]).all() for role in integers):
            return frame
    return cells.select(**roles).collect(engine="streaming")


def _is_strictly_quoted(data: bytes, delimiter: str) -> bool:
    """Whether quotes only enclose whole cells, or are doubled. polars drops others unasked."""
    may_adjoin = np.zeros(256, np.bool_)
    may_adjoin[list(f'{delimiter}"\r\n'.encode())] = True
    text, seen = np.frombuffer(data, np.uint8), 0
    for start in range(0, len(text), _CHUNK_BYTES):
        quotes = np.flatnonzero(text[start : start + _CHUNK_BYTES] == ord('"')) + start
        opening, closing = quotes[seen % 2 :: 2], quotes[1 - seen % 2 :: 2]
        if not may_adjoin[text.take(np.append(opening - 1, closing + 1), mode="clip")].all():
            return False
        seen += len(quotes)
    return seen % 2 == 0


def _mended(data: bytes, layout: Layout) -> bytes:
    """The same cells on the same lines, strictly quoted and with none beyond the last column."""
    if layout.delimiter != " ":
        edge = re.escape(layout.delimiter).encode()
        padded_cell = rb'(?<![^\n%b]) *+("(?:[^"]++|"")*+") *+(?![^\r\n%b])' % (edge, edge)
        data = re.sub(padded_cell, rb"\1", data)
    text = io.StringIO()
    text.write("\n" * layout.lines_before)
    writer = csv.writer(text, delimiter=layout.delimiter)
    for line, cells in _records(data, layout):
        if len(cells) > layout.width and "".join(cells[layout.width :]).strip():
            raise InvalidData(
                f"line {line}: the row has {len(cells)} cells, and the table {layout.width} "
                f"columns; put a cell that holds {layout.delimiter!r} in double quotes"
            )
        writer.writerow(cells[: layout.width] + [""] * (layout.width - len(cells)))
    return text.getvalue().encode()


def _records(data: bytes, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """The cells of each record, with the line on which it starts."""
    lines = map(bytes.decode, islice(io.BytesIO(data), layout.lines_before, None))
    reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    line = layout.lines_before + 1
    try:
        for cells in reader:
            yield line, cells
            line = layout.lines_before + reader.line_num + 1
    except csv.Error as error:
        known = (fault for sign, fault in _FAULTS.items() if sign in str(error))
        fault = next(known, _UNCLOSED)
        raise InvalidData(f"line {line}: {fault}") from None
