"""`everspan generate`."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from everspan import generators
from everspan.errors import InvalidOptions
from everspan.formats.options import suffix_of

Record = dict[str, Any]

_LINES_A_PIECE = 4096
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
        typer.Option(help="Default: what the output's name ends in, or else jsonl."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: standard output.")
    ] = None,
) -> None:
    """Write a synthetic dataset."""
    from everspan.formats.exports import save

    sizes = {"sequences": sequences, "instances": instances, "length": length, "items": items}
    given = {name: size for name, size in sizes.items() if size is not None}
    if kind in ("shop", "rfid") and (unused := sorted(given.keys() - {"sequences"})):
        raise InvalidOptions(f"--{unused[0]} is for the kinds sequence and element, not {kind}")
    chosen = format or suffix_of(output or "") or "jsonl"
    if chosen not in ("csv", "jsonl", "ndjson"):
        raise InvalidOptions(f"only .csv and .jsonl files are generated, not .{chosen}")
    as_csv = chosen == "csv"
    if as_csv and kind == "sequence":
        raise InvalidOptions("CSV cannot hold sequence-level data; write JSON Lines")

    records = _GENERATORS[kind](**given, seed=seed)
    lines = _event_log(records, kind != "shop") if as_csv else map(json.dumps, records)
    if output and output != Path("-"):
        save(_pieces(lines), output)
    else:
        sys.stdout.buffer.writelines(_pieces(lines))
        sys.stdout.buffer.flush()


def _event_log(records: Iterable[Record], uncertain: bool) -> Iterator[str]:
    """The lines of a CSV file. No generated text needs quotes."""
    yield "id,time,item,probability" if uncertain else "id,time,item"
    for record in records:
        steps = record["elements" if uncertain else "events"]
        # Only a time can say which rows are the alternatives of one element.
        times = record.get("times", range(1, len(steps) + 1))
        for time, step in zip(times, steps, strict=True):
            for item in step:
                yield f"{record['id']},{time},{item}" + (f",{step[item]}" if uncertain else "")


def _pieces(lines: Iterator[str]) -> Iterator[bytes]:
    while some := list(islice(lines, _LINES_A_PIECE)):
        yield "\n".join([*some, ""]).encode()
