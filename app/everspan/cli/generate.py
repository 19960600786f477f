"""`everspan generate`."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

import typer

from everspan import generators
from everspan.errors import InvalidOptions

Record = dict[str, Any]

_GENERATORS: dict[str, Callable[..., Iterator[Record]]] = {
    "shop": generators.shop,
    "rfid": generators.rfid,
    "sequence": generators.sequence_level,
    "element": generators.element_level,
}


def _size(name: str, letter: str, description: str) -> Any:
    return typer.Option(f"--{name}", f"-{letter}", min=1, metavar="N", help=description)


def generate(
    kind: Annotated[
        Literal["shop", "rfid", "sequence", "element"],
        typer.Argument(
            help="shop: timed clicks with planted journeys. rfid: uncertain readings in a"
            " warehouse. sequence, element: the random data of the U-PrefixSpan paper."
        ),
    ],
    sequences: Annotated[int | None, _size("sequences", "n", "How many sequences.")] = None,
    instances: Annotated[
        int | None, _size("instances", "m", "The most instances of a sequence or element (5).")
    ] = None,
    length: Annotated[int | None, _size("length", "l", "The longest sequence (20).")] = None,
    items: Annotated[int | None, _size("items", "d", "How many different items (30).")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same data.")] = 0,
    format: Annotated[
        Literal["jsonl", "csv"] | None,
        typer.Option(help="Default: csv for an output named *.csv, otherwise jsonl."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: standard output.")
    ] = None,
) -> None:
    """Write a synthetic dataset."""
    sizes = {"sequences": sequences, "instances": instances, "length": length, "items": items}
    given = {name: size for name, size in sizes.items() if size is not None}
    if kind in ("shop", "rfid") and (unused := sorted(given.keys() - {"sequences"})):
        raise InvalidOptions(f"--{unused[0]} is for the kinds sequence and element, not {kind}")
    as_csv = format == "csv" if format else output is not None and output.suffix.lower() == ".csv"
    if as_csv and kind == "sequence":
        raise InvalidOptions("CSV cannot hold sequence-level data; write JSON Lines")

    records = _GENERATORS[kind](**given, seed=seed)
    with (
        output.open("w", encoding="utf-8", newline="") if output else nullcontext(sys.stdout)
    ) as file:
        if as_csv:
            _write_event_log(records, file, uncertain=kind != "shop")
        else:
            file.writelines(f"{json.dumps(record)}\n" for record in records)


def _write_event_log(records: Iterable[Record], file: TextIO, uncertain: bool) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["id", "time", "item", *["probability"] * uncertain])
    for record in records:
        steps = record["elements" if uncertain else "events"]
        # Only a time can say which rows are the alternatives of one element.
        times = record.get("times", range(1, len(steps) + 1))
        for time, step in zip(times, steps, strict=True):
            cells = step.items() if uncertain else zip(step)
            writer.writerows((record["id"], time, *cell) for cell in cells)
