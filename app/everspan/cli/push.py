"""`everspan push`."""

import sys
from typing import Annotated

import typer

from everspan.cli.mine import File
from everspan.cli.options import with_options
from everspan.formats.options import ReadOptions

Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        help="The server. Default: EVERSPAN_URL, or else http://127.0.0.1:8000. A key is read"
        " from EVERSPAN_API_KEY.",
    ),
]


@with_options
def push(
    dataset: Annotated[str, typer.Argument(help="It is created if it is new.")],
    file: File,
    reading: ReadOptions,
    idempotency_key: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="Pushed again under this key, a file is not added twice."
        ),
    ] = None,
    url: Url = None,
) -> None:
    """Add a file to a dataset on a server, as one batch."""
    from everspan.client import Client

    options = reading.model_dump(exclude_unset=True)
    source = sys.stdin.buffer if file == "-" else file
    with Client(url) as client:
        batch = client.import_file(
            dataset, source, create=True, idempotency_key=idempotency_key, **options
        )

    counts = {"new": batch.created, "appended to": batch.appended, "replaced": batch.replaced}
    changes = ", ".join(f"{count:,} {change}" for change, count in counts.items() if count)
    sequences = f"{batch.sequences:,} sequence{'s' * (batch.sequences != 1)}"
    typer.echo(f"{dataset} is at version {batch.version}: {sequences} ({changes or 'no change'})")
    if batch.version == 1:
        command = f"everspan patterns {dataset} frequent --min-support 0.05"
        typer.echo(f"To mine it: {command}{f' --url {url}' * bool(url)}", err=True)
