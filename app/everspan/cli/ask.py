"""`everspan rules`, `next`, `evidence` and `changes`: questions about a file."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Annotated, Any, Literal, NoReturn

import typer
from pydantic import field_validator

from everspan.cli.mine import File, mine_file, read_file
from everspan.cli.options import with_options
from everspan.engine.queries.notation import TextEvents, parse_pattern, pattern_from_json
from everspan.formats.options import ReadOptions
from everspan.options import Count, MiningOptions
from everspan.query_options import ChangeQuery, PatternChoice, RuleQuery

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
    _write(mine_file(file, options, choice, reading).rules(**dict(query)), format, limit)


@with_options
def next_items(
    file: File,
    history: Events,
    options: MiningOptions,
    reading: ReadOptions,
    format: Format = "text",
    limit: Limit = None,
) -> None:
    """List the likeliest items after a history, by a file's frequent patterns."""
    events = _parse(history)
    _write(mine_file(file, options, PatternChoice(), reading).next_items(events), format, limit)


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
    from everspan.engine.queries.corpus import Corpus
    from everspan.engine.queries.evidence import Evidence

    events = _parse(pattern)
    corpus = Corpus.of_batch(read_file(file, reading), options)
    found = Evidence(corpus, events, options.count(len(corpus)))
    names = ("pattern", "support", "relative_support", "probability", "variance", "steps")
    summary = {name: getattr(found, name) for name in names}
    _print([f"{found}\n"] if format == "text" else _json_lines([summary]))
    _write(found.matches, format, limit)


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
    _write(later.changes(earlier, **dict(query)), format, limit)


def _parse(words: list[str]) -> TextEvents:
    is_json = len(words) == 1 and words[0].startswith("[")
    return pattern_from_json(words[0]) if is_json else parse_pattern(words)


def _write(entries: Sequence[Any], format: str, limit: int | None) -> None:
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
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
    sys.stdout.buffer.flush()
