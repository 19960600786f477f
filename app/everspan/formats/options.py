"""The reading options, under the same names in the library, the command line and HTTP."""

import codecs
import os
import zoneinfo
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from everspan.options import Options

InputFormat = Literal["csv", "tsv", "parquet", "spmf", "text", "json", "jsonl"]
ExportFormat = Literal["jsonl", "csv", "parquet", "spmf"]


def suffix_of(path: str | os.PathLike[str]) -> str:
    """The end of a file's name that tells its format: `csv` for `LOG.CSV.gz`."""
    return PurePath(os.fspath(path).lower().removesuffix(".gz")).suffix.removeprefix(".")


def _column(value: object) -> object:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 7:
        value = int(value)
    if isinstance(value, bool | float) or (isinstance(value, int) and value < 1):
        raise ValueError("give a column's name, or its number from 1")
    return value


def _delimiter(value: str) -> str:
    value = {"tab": "\t", "\\t": "\t"}.get(value, value)
    if len(value) != 1 or not value.isascii() or value in '"\r\n\0':
        raise ValueError("give one ASCII character such as , or ; or the word tab")
    return value


def _encoding(value: str) -> str:
    try:
        "".encode(value)
        return codecs.lookup(value).name
    except (LookupError, ValueError):
        raise ValueError("give an encoding such as utf-8, utf-16 or cp1252") from None


def _time_zone(value: str) -> str:
    try:
        return zoneinfo.ZoneInfo(value).key
    except (LookupError, ValueError, OSError):
        raise ValueError("give a time zone such as Europe/Paris") from None


Column = Annotated[int | str, BeforeValidator(_column)]


class ReadOptions(Options):
    """How to read a file. What is not given is worked out from the file, or asked for."""

    format: InputFormat | None = None
    """The file's format, if its name and content do not tell."""
    id_column: Column | None = None
    """The column that says which sequence a row belongs to: a name, or a number from 1."""
    item_column: Column | None = None
    """The column that says what happened."""
    time_column: Column | None = None
    """The column of dates or numbers that orders the rows. none keeps the order of the file."""
    probability_column: Column | None = None
    """The column of probabilities, for element-level uncertain data. none reads certain data."""
    header: bool | None = None
    """Whether the file has a row of column names."""
    skip_lines: Annotated[int, Field(ge=0, le=1000)] | None = None
    """The number of lines above the table, for titles that could be taken for rows."""
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = None
    """The character between cells, or between the items of plain text."""
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    """The encoding of a text file."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year in dates such as 01/02/2026."""
    time_format: Annotated[str, Field(min_length=1, max_length=100)] | None = None
    """A strftime format for times in an unusual spelling, such as %Y%m%d."""
    time_zone: Annotated[str, AfterValidator(_time_zone)] | None = None
    """The time zone of dates that state none. By default they are taken as UTC."""
    decimal_mark: Literal["point", "comma"] | None = None
    """What marks the decimals in numbers such as 1,234."""

    @property
    def columns(self) -> dict[str, int | str]:
        """The columns that were given, by role: id, item, time or probability."""
        given = {name.removesuffix("_column"): value for name, value in self if "_column" in name}
        return {role: column for role, column in given.items() if column is not None}
