"""Which format a text file has, by its name or else by its first lines."""

import os
import re

from everspan.formats.logs.layout import DELIMITERS, find_header, head_of
from everspan.formats.options import InputFormat, ReadOptions, suffix_of

_SUFFIXES: dict[str, InputFormat] = {
    "csv": "csv",
    "tsv": "tsv",
    "tab": "tsv",
    "parquet": "parquet",
    "pq": "parquet",
    "spmf": "spmf",
    "json": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
}
_JSON = re.compile(r'(?:\s*//.*\n)*\s*(?:\{\s*["\'}]|\[\s*(?:[\[\]{"]|[0-9]+\s*(?:,|\]\s*\[)))')
_SPMF_MARK = re.compile(r"\s-[12](?: |\s*$)|^-2\s*$")


def format_of_name(path: str | os.PathLike[str]) -> InputFormat | None:
    return _SUFFIXES.get(suffix_of(path))


def detect(data: bytes, name: str | os.PathLike[str], options: ReadOptions) -> InputFormat:
    if format := format_of_name(name):
        return format
    head = head_of(data)
    if _JSON.match(head):
        return "json" if head.lstrip().startswith("[") else "jsonl"
    if options.columns or options.skip_lines:
        return "csv"
    lines = [line for line in map(str.strip, head.split("\n", 50)[:50]) if line]
    uncommented = [line for line in lines if line[0] not in "#%@"]
    if head.lstrip().upper().startswith(("@ITEM=", "@CONVERTED")) or (
        _SPMF_MARK.search(uncommented[0]) if uncommented else re.search(rb"-1\s+-2", data)
    ):
        return "spmf"
    if options.delimiter or find_header(data, options):
        return "csv"
    # Read as plain text, an event log with unusual names would give nonsense and no error.
    for delimiter in DELIMITERS:
        counts = [line.count(delimiter) for line in lines if delimiter in line]
        if 2 * len(counts) > len(lines) and (delimiter != "\t" or len(set(counts)) == 1):
            return "csv"
    return "text"
