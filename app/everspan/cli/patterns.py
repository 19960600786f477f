"""`everspan patterns`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import typer
from pydantic import model_validator

from everspan.cli.mine import TERMINAL_ROWS, Format, Limit, Order, Output, check_output, write
from everspan.cli.options import with_options
from everspan.cli.push import Url
from everspan.errors import InvalidOptions, NotFound
from everspan.options import MiningOptions
from everspan.query_options import PatternChoice

if TYPE_CHECKING:
    from everspan.api.schemas.miners import Miner
    from everspan.client import Client
    from everspan.client.reads import Patterns


class TypedOptions(MiningOptions):
    """Mining options as far as they were typed: a miner that exists needs no threshold."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        return self


@with_options
def patterns(
    dataset: Annotated[str, typer.Argument(help="A dataset on the server.")],
    miner: Annotated[
        str, typer.Argument(help="One of its miners. Given a threshold, a new one is created.")
    ],
    options: TypedOptions,
    choice: PatternChoice,
    output: Output = None,
    format: Format = None,
    sort: Order = "support",
    limit: Limit = None,
    boundary: Annotated[
        bool, typer.Option("--boundary", help="Show the nearly frequent patterns instead.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Write the patterns again at each new version.")
    ] = False,
    min_version: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Default: the dataset's present version."),
    ] = None,
    wait: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="Default: as long as mining takes."),
    ] = None,
    url: Url = None,
) -> None:
    """Show the current patterns of a miner on a server."""
    from everspan.client import Client

    output = None if output == Path("-") else output
    format = check_output(output, format)
    if limit is None and format == "table" and output is None and sys.stdout.isatty():
        limit = TERMINAL_ROWS
    typed = options.model_dump(exclude_unset=True)
    with Client(url) as client:
        uncertain = client.dataset(dataset).model != "certain"
        status = _find_or_create(client, dataset, miner, typed)
        query = choice.model_dump(exclude_unset=True) | _filters(status, typed, uncertain)
        query |= {"sort": sort, "limit": limit, "wait": math.inf if wait is None else wait}
        if status.version is None and sys.stderr.isatty():
            typer.echo("Waiting for the miner's first result.", err=True)
        while True:
            query["min_version"] = min_version
            if format == "table":
                found = (client.boundary if boundary else client.patterns)(dataset, miner, **query)
                version = found.version
                _write_table(found, uncertain, output)
            else:
                target = output or sys.stdout.buffer
                version = client.export(dataset, miner, target, format, boundary=boundary, **query)
                sys.stdout.buffer.flush()
            if not watch:
                return
            min_version = version + 1


def _find_or_create(client: "Client", dataset: str, miner: str, typed: dict[str, Any]) -> "Miner":
    try:
        return client.miner(dataset, miner)
    except NotFound as error:
        if typed.keys() & {"min_support", "min_count", "top_k"}:
            return client.create_miner(dataset, miner, exist_ok=True, **typed)
        if names := [repr(other.name) for other in client.miners(dataset)]:
            error.add_note(f"Its miners are {', '.join(names)}.")
        error.add_note("To create this one, give min_support, min_count or top_k.")
        raise


def _filters(miner: "Miner", typed: dict[str, Any], uncertain: bool) -> dict[str, Any]:
    """The typed options that differ from the miner's, if its result holds what they would find."""
    filters = {name: value for name, value in typed.items() if value != getattr(miner, name)}
    for name, value in filters.items():
        own = getattr(miner, name)
        if name == "max_length":
            narrows = own is None or value < own
        elif name in ("min_support", "min_count"):
            # On uncertain data another threshold gives other probabilities.
            narrows = not uncertain and _is_higher_threshold(miner, name, value)
        else:
            narrows = name in ("min_length", "min_probability") and value > own
        if not narrows:
            setting = f"{name} {own}" if own not in (None, (), False) else f"no {name}"
            raise InvalidOptions(
                f"the miner {miner.name!r} has {setting}; for other options, name a new miner"
            )
    return filters


def _is_higher_threshold(miner: "Miner", name: str, value: float) -> bool:
    if (own := getattr(miner, name)) is not None:
        return bool(value > own)
    if miner.top_k or miner.sequences is None:
        return False
    return MiningOptions.parse(**{name: value}).count(miner.sequences) >= miner.count(
        miner.sequences
    )


def _write_table(found: "Patterns", uncertain: bool, output: Path | None) -> None:
    from everspan.formats.display import pattern_lines

    version = f"version {found.version}"
    if found.version < found.first.dataset_version:
        version += f" of {found.first.dataset_version}"
    sequences = f"{found.sequences:,} sequence{'s' * (found.sequences != 1)}"
    text = pattern_lines(found, found.total, uncertain)
    text += f" ({sequences}, min_count {found.min_count:,}, {version})"
    if len(found) < found.total:
        text += ". For more, give --limit or --output."
    write([f"{text}\n".encode()], output)
