"""The commands that put a question to the patterns of a file, or of a miner's versions."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn

import typer
from pydantic import field_validator

from everspan.cli.mine import File, mine_file, read_file, write
from everspan.cli.options import with_options
from everspan.cli.push import Url
from everspan.engine.queries.notation import (
    TextEvents,
    parse_pattern,
    pattern_from_json,
    times_from_json,
)
from everspan.formats.options import ReadOptions
from everspan.options import Count, MiningOptions
from everspan.query_options import ChangeQuery, PatternChoice, RuleQuery

if TYPE_CHECKING:
    from everspan.api.schemas.answers import PatternAtVersion
    from everspan.engine.queries.evidence import Evidence

_TERMINAL_LINES = 20

Format = Annotated[Literal["text", "jsonl"], typer.Option(help="For people, or for programs.")]
Limit = Annotated[
    int | None,
    typer.Option(
        min=0,
        metavar="N",
        help=f"Write only the first N. Default: all, or {_TERMINAL_LINES} as text on a terminal.",
    ),
]
Events = Annotated[
    list[str],
    typer.Argument(help="""Items in order, or one JSON list such as '[["a","d"],"b"]'."""),
]


class MatchingOptions(MiningOptions):
    """Looking for one pattern needs no threshold."""

    min_count: Count | None = 1
    """The number of sequences that the probability is about."""

    @field_validator("top_k")
    @classmethod
    def _refuse_top_k(cls, _: object) -> NoReturn:
        raise ValueError("one pattern needs no threshold; leave it out")


@with_options
def rules(
    file: File,
    options: MiningOptions,
    choice: PatternChoice,
    query: RuleQuery,
    reading: ReadOptions,
    format: Format = "text",
    limit: Limit = None,
) -> None:
    """List the rules of a file's frequent patterns: after this prefix, this rest."""
    _list(mine_file(file, options, choice, reading).rules(**dict(query)), format, limit)


@with_options
def next_items(
    file: File,
    history: Events,
    options: MiningOptions,
    reading: ReadOptions,
    times: Annotated[
        str | None,
        typer.Option(
            metavar="JSON", help="The time of each event, such as '[0,30]'. Limits in time need it."
        ),
    ] = None,
    format: Format = "text",
    limit: Limit = None,
) -> None:
    """List the likeliest items after a history, by a file's frequent patterns."""
    asked = _parse(history), times_from_json(times)
    _list(mine_file(file, options, PatternChoice(), reading).next_items(*asked), format, limit)


@with_options
def evidence(
    file: File,
    pattern: Events,
    options: MatchingOptions,
    reading: ReadOptions,
    format: Format = "text",
    limit: Limit = None,
) -> None:
    """Show any pattern's support in a file, the drop-off along it, and the sequences with it."""
    found = _look_for(_parse(pattern), file, options, reading)
    summary = _measures(found) | {"steps": found.steps}
    _print([f"{found}\n"] if format == "text" else _json_lines([summary]))
    _list(found.matches, format, limit)


@with_options
def distribution(
    file: File,
    pattern: Events,
    options: MatchingOptions,
    reading: ReadOptions,
    format: Format = "text",
) -> None:
    """Show how likely each support of any pattern is, in a file of uncertain data."""
    found = _look_for(_parse(pattern), file, options, reading)
    spread = found.distribution
    summary = _measures(found) | {"first": spread.first, "masses": spread.masses.tolist()}
    _print([str(spread)] if format == "text" else _json_lines([summary]))


def history(
    dataset: Annotated[str, typer.Argument(help="A dataset on the server.")],
    miner: Annotated[str, typer.Argument(help="One of its miners.")],
    pattern: Events,
    format: Format = "text",
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="The last N versions.")] = 100,
    url: Url = None,
) -> None:
    """Show a pattern's support at each version that a miner on a server has retained."""
    from everspan.client import Client

    with Client(url) as client:
        found = client.history(dataset, miner, _parse(pattern), limit=limit, wait=math.inf).items
    _print(_version_line(at) if format == "text" else at.model_dump_json() for at in found)


@with_options
def changes(
    old: Annotated[str, typer.Argument(help="The earlier file, in any format that mine reads.")],
    new: Annotated[str, typer.Argument(help="The later file.")],
    options: MiningOptions,
    choice: PatternChoice,
    query: ChangeQuery,
    reading: ReadOptions,
    format: Format = "text",
    limit: Limit = None,
) -> None:
    """List the patterns that appeared, vanished, rose or fell from one file to another."""
    earlier, later = (mine_file(file, options, choice, reading) for file in (old, new))
    _list(later.changes(earlier, **dict(query)), format, limit)


def _look_for(
    pattern: TextEvents, file: str, options: MiningOptions, reading: ReadOptions
) -> "Evidence":
    from everspan.engine.queries.corpus import Corpus
    from everspan.engine.queries.evidence import Evidence

    corpus = Corpus.of_batch(read_file(file, reading), options)
    return Evidence(corpus, pattern, options.count(len(corpus)))


def _measures(found: "Evidence") -> dict[str, Any]:
    return {name: getattr(found, name) for name in found.MEASURES}


def _version_line(at: "PatternAtVersion") -> str:
    support = "not among the patterns"
    if at.support is not None:
        support = f"{round(at.support, 2):,} of {at.sequences:,} ({at.relative_support:.2%})"
    return f"version {at.version}  {at.created_at.isoformat(timespec='seconds')}  {support}"


def _parse(words: list[str]) -> TextEvents:
    is_json = len(words) == 1 and words[0].startswith("[")
    return pattern_from_json(words[0]) if is_json else parse_pattern(words)


def _list(entries: Sequence[Any], format: str, limit: int | None) -> None:
    if limit is None and format == "text" and sys.stdout.isatty():
        limit = _TERMINAL_LINES
    shown = entries[:limit]
    _print(map(str, shown) if format == "text" else _json_lines(shown))
    if format == "text" and (len(shown) < len(entries) or not entries):
        more = f"The first {len(shown):,} of {len(entries):,}. For more, give --limit."
        typer.echo(more if entries else "None found.", err=True)


def _json_lines(entries: Iterable[Any]) -> Iterator[str]:
    def as_object(entry: Any) -> dict[str, Any]:
        return {field.name: getattr(entry, field.name) for field in fields(entry)}

    return map(json.JSONEncoder(ensure_ascii=False, default=as_object).encode, entries)


def _print(lines: Iterable[str]) -> None:
    write(f"{line}\n".encode() for line in lines)
