"""Where the table is in a delimited file, judged from its first lines."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from everspan.errors import InvalidData
from everspan.formats.logs.columns import Columns, is_date, is_usual, match_columns
from everspan.formats.options import ReadOptions

DELIMITERS = ",;\t|"
_HEAD_BYTES = 1 << 18
_HEAD_ROWS = 60
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?\r?\n', re.IGNORECASE)
_UNDERLINE = re.compile(r":?--[-+:]{4,}")
"""What database shells and Markdown put below the column names."""


class _Row(NamedTuple):
    cells: list[str]
    lines_before: int
    lines_through: int

    @property
    def reach(self) -> int:
        """The number of the last cell that is not empty."""
        return max(number for number, cell in enumerate(self.cells, 1) if cell)


class Layout(NamedTuple):
    delimiter: str
    names: list[str] | None
    width: int
    lines_before: int
    """The lines above the first row of data."""
    rows: list[list[str]]
    """The first rows of data."""
    top: list[_Row]
    """The titles, and then the row that the table starts with."""


def head_of(data: bytes) -> str:
    end = data.rfind(b"\n", 0, _HEAD_BYTES) + 1 if len(data) > _HEAD_BYTES else 0
    return data[: end or _HEAD_BYTES].decode(errors="ignore")


def find_header(data: bytes, options: ReadOptions) -> Layout | None:
    """The table below the first row that names an id and an item, if there is such a row."""
    head = head_of(data)
    delimiters = _delimiters(head, options)
    # Spaces part the words of plain text too, so there every word must be a column's name.
    if len(delimiters) > 1 and all(map(is_usual, head.partition("\n")[0].split())):
        delimiters += " "
    found = []
    for delimiter in delimiters:
        rows = _first_rows(head, delimiter, options)
        for place, row in enumerate(rows[:1] if delimiter == " " else rows):
            matches = match_columns(row.cells, len(row.cells), options)
            by_name = [
                columns[0]
                for role, columns in matches.items()
                if columns and not isinstance(options.columns.get(role), int)
            ]
            if by_name and matches.get("id") and matches.get("item"):
                found.append(_layout(delimiter, rows, header_at=place))
                break
    return min(found, key=lambda layout: layout.lines_before, default=None)


def find_layout(data: bytes, options: ReadOptions) -> Layout:
    given = options.columns
    by_number = all(isinstance(given.get(role), int) for role in ("id", "item"))
    if not by_number and options.header is not False and (layout := find_header(data, options)):
        return layout
    head = head_of(data)
    tables = {each: _first_rows(head, each, options) for each in _delimiters(head, options)}
    # Where two fit equally well, a comma is likelier than a semicolon to be part of a cell.
    delimiter = max(tables, key=lambda each: (_regularity(tables[each]), "|,;\t".find(each)))
    if not (rows := tables[delimiter]):
        raise InvalidData("the file has no rows that can be read as cells")
    # Titles and notes above a table are narrower than it is.
    usual = Counter(row.reach for row in rows).most_common(1)[0][0]
    start = next(place for place, row in enumerate(rows) if row.reach >= usual)
    header = options.header
    if header is None:
        cells = rows[start].cells
        header = _names_its_columns(cells, options) or not (by_number or any(map(is_date, cells)))
    return _layout(delimiter, rows, start if header else None)


def check_nothing_is_skipped(layout: Layout, columns: Columns, options: ReadOptions) -> None:
    """Refuse to pass over a line that could be a row of data, as a title or as the header."""
    *titles, first = layout.top
    for title in titles:
        if all(any(title.cells[column:][:1]) for column in columns.values()):
            raise InvalidData(
                f"line {title.lines_before + 1} could be a title or a row of data; if the table "
                f"starts with the column names in line {first.lines_before + 1}, set skip_lines "
                f"to {first.lines_before}, and otherwise set id_column and item_column"
            )
    given = [options.columns.get(role) for role in columns]
    if layout.names and options.header is None and list(map(type, given)) == [int, int]:
        # An id may well be user, or an item page, but hardly both at once.
        id, item = (layout.names[columns[role]] for role in ("id", "item"))
        if not (id.lower().endswith("id") or is_usual(item, "item")):
            raise InvalidData(
                f"line {first.lines_before + 1} could hold column names or data; set header"
            )


def _names_its_columns(cells: list[str], options: ReadOptions) -> bool:
    """Whether the options, or the usual names in the columns that they give, imply a header."""
    for role, column in options.columns.items():
        if isinstance(column, str):
            if column.lower() != "none":
                return True
        # An item may well be called page or product.
        elif role != "item" and column <= len(cells) and is_usual(cells[column - 1], role):
            return True
    return False


def _delimiters(head: str, options: ReadOptions) -> str:
    stated = _SEPARATOR_LINE.match(head)
    return options.delimiter or (stated[1] if stated and stated[1].isascii() else DELIMITERS)


def _first_rows(head: str, delimiter: str, options: ReadOptions) -> list[_Row]:
    """The first rows that are not empty. A row that cannot be read is reported later."""
    before = skipped = options.skip_lines or int(bool(_SEPARATOR_LINE.match(head)))
    lines = islice(io.StringIO(head, "\n"), skipped, None)
    reader, rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), []
    with suppress(csv.Error):
        for cells in islice(reader, 100 * _HEAD_ROWS):
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(_Row(cells, before, skipped + reader.line_num))
            if len(rows) == _HEAD_ROWS:
                break
            before = skipped + reader.line_num
    return rows


def _regularity(rows: list[_Row]) -> int:
    """How many rows share a width of several cells."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths.values(), default=0)


def _layout(delimiter: str, rows: list[_Row], header_at: int | None) -> Layout:
    cells = [row.cells for row in rows]
    if header_at is None:
        width = Counter(map(len, cells)).most_common(1)[0][0]
        return Layout(delimiter, None, width, rows[0].lines_before, cells, rows[:1])
    names, start = cells[header_at], header_at + 1
    top = rows[:start]
    if start < len(rows) and _UNDERLINE.fullmatch("".join(cells[start])):
        start += 1
    return Layout(delimiter, names, len(names), rows[start - 1].lines_through, cells[start:], top)
