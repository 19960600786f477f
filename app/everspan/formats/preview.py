"""A look at a file before it is imported."""

from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict

from everspan.errors import InvalidData, InvalidOptions
from everspan.formats.logs.columns import match_columns
from everspan.formats.logs.layout import find_layout, head_of
from everspan.formats.options import InputFormat, ReadOptions
from everspan.formats.reading import open_source, parse
from everspan.formats.source import Source
from everspan.options import Model, TimeKind

_ROWS = 10
_CELL_CHARACTERS = 200


class Preview(BaseModel):
    """How a file would be read."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    format: InputFormat
    columns: list[str] = []
    """The names of an event log's columns, or their numbers if it has no header."""
    rows: list[list[str]] = []
    """The first rows of an event log, or the first lines of another file."""
    header: bool = False
    """Whether the file has a row of column names."""
    id_column: int | None = None
    """Columns are numbered from 1."""
    item_column: int | None = None
    time_column: int | None = None
    probability_column: int | None = None
    model: Model | None = None
    time_kind: TimeKind | None = None
    sequences: int | None = None
    """How many sequences the file holds."""
    problem: str | None = None
    """Why an import with these options would be refused."""


def preview(source: Source, *, max_bytes: int | None = None, **options: Any) -> Preview:
    """Try a file with the options of `read`. Only one that cannot be opened raises an error."""
    parsed = ReadOptions.parse(**options)
    data, format = open_source(source, parsed, max_bytes)
    seen = Preview(format=format)
    try:
        batch = parse(data, format, parsed, max_bytes)
        seen.model, seen.time_kind, seen.sequences = batch.model, batch.time_kind, len(batch)
    except (InvalidData, InvalidOptions) as error:
        seen.problem = str(error)
    with suppress(InvalidData):
        _add_table(seen, data, parsed)
    return seen


def _add_table(seen: Preview, data: bytes, options: ReadOptions) -> None:
    names: list[str] | None = None
    if seen.format == "parquet":
        from everspan.formats.logs.frames import parquet_head

        names, rows = parquet_head(data)
    elif seen.format in ("csv", "tsv"):
        layout = find_layout(data, options)
        names, rows = layout.names, layout.rows
        seen.columns = [str(number + 1) for number in range(layout.width)]
    else:
        rows = [[line] for line in head_of(data).splitlines()]
    seen.rows = [[cell[:_CELL_CHARACTERS] for cell in row] for row in rows[:_ROWS]]
    seen.header, seen.columns = names is not None, names or seen.columns
    for role, columns in match_columns(names, len(seen.columns), options).items():
        if len(columns) == 1 and role != "clock" and seen.columns:
            setattr(seen, f"{role}_column", columns[0] + 1)
