"""`everspan mine`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from everspan.cli.options import with_options
from everspan.errors import InvalidOptions
from everspan.formats.options import ReadOptions
from everspan.options import MiningOptions
from everspan.query_options import PatternChoice, Sort

if TYPE_CHECKING:
    from everspan.engine.sequences import Batch
    from everspan.result import Result

TERMINAL_ROWS = 40

OutputFormat = Literal["table", "jsonl", "csv", "spmf", "parquet"]
File = Annotated[
    str,
    typer.Argument(
        help="An event log (CSV, TSV, Parquet), SPMF, plain text, JSON or JSON Lines,"
        " gzipped or not. - reads standard input.",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Default: standard output."),
]
Format = Annotated[
    OutputFormat | None,
    typer.Option(help="Default: what the name of the output ends in, or else table."),
]
Order = Annotated[
    Sort,
    typer.Option(help="What comes first: the highest, or by the text of the items."),
]
Limit = Annotated[
    int | None,
    typer.Option(
        min=0,
        metavar="N",
        help=f"Write only the first N. Default: all, or {TERMINAL_ROWS} in a table on a terminal.",
    ),
]


@with_options
def mine(
    file: File,
    options: MiningOptions,
    choice: PatternChoice,
    reading: ReadOptions,
    output: Output = None,
    format: Format = None,
    sort: Order = "support",
    limit: Limit = None,
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Default: all cores.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Mine on this Dask cluster. Default: EVERSPAN_SCHEDULER."
        ),
    ] = None,
) -> None:
    """Find the frequent patterns of a file, with no server and no database."""
    from everspan.cli.progress import compile_notice

    output = None if output == Path("-") else output
    format = check_output(output, format, file)
    to_terminal = output is None and sys.stdout.isatty()
    if limit is None and format == "table" and to_terminal:
        limit = TERMINAL_ROWS

    with compile_notice():
        result = mine_file(file, options, choice, reading, threads, scheduler).sort(sort)
        write(_pieces(result, format, limit), output)
    if output and sys.stderr.isatty():
        typer.echo(f"Wrote {len(result[:limit]):,} patterns to {output}", err=True)


def write(pieces: Iterable[bytes], output: Path | None = None) -> None:
    """To a file, whole or not at all, or else to standard output."""
    if output:
        from everspan.formats.exports import save

        save(pieces, output)
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()


def read_file(file: str, reading: ReadOptions) -> "Batch":
    from everspan.formats.reading import read

    return read(sys.stdin.buffer if file == "-" else file, **reading.model_dump(exclude_unset=True))


def mine_file(
    file: str,
    options: MiningOptions,
    choice: PatternChoice,
    reading: ReadOptions,
    threads: int | None = None,
    scheduler: str | None = None,
) -> "Result":
    from everspan import library
    from everspan.cli.progress import progress_bar

    batch = read_file(file, reading)
    with progress_bar() as monitor:
        return library.mine(
            batch,
            threads=threads,
            scheduler=scheduler,
            monitor=monitor,
            **options.model_dump(exclude_unset=True),
            **choice.model_dump(exclude_unset=True),
        )


def check_output(output: Path | None, format: OutputFormat | None, file: str = "") -> OutputFormat:
    """The format to write. What would fail after a long search fails now."""
    from everspan.formats.exports import format_of

    if output is None:
        if format == "parquet" and sys.stdout.isatty():
            raise InvalidOptions("Parquet is not for a terminal; give --output")
        return format or "table"
    if output.is_dir():
        raise InvalidOptions(f"--output: {str(output)!r} is a folder")
    if not output.expanduser().parent.is_dir():
        raise InvalidOptions(f"--output: there is no folder {str(output.parent)!r}")
    if output.is_file() and Path(file).is_file() and output.samefile(file):
        raise InvalidOptions("--output is the file to be mined; give another name")
    return format or format_of(output)


def _pieces(result: "Result", format: OutputFormat, limit: int | None) -> Iterable[bytes]:
    rows = (result if limit is None else result[:limit]).rows
    if format != "table":
        from everspan.formats.exports import export

        return export(result.table, rows, format)

    from everspan.formats.display import as_text

    text = as_text(result.table, rows, len(result))
    if len(rows) < len(result):
        text += ". For more, give --limit or --output."
    return [f"{text}\n".encode()]
