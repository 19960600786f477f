"""Patterns for people to read, on a terminal and in a notebook."""

import html
from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol

from everspan.engine.arrays import Ints
from everspan.engine.queries.notation import pattern_text
from everspan.engine.table import PatternTable


class Shown(Protocol):
    @property
    def pattern(self) -> Sequence[Sequence[Hashable]]: ...
    @property
    def support(self) -> float: ...
    @property
    def relative_support(self) -> float: ...
    @property
    def probability(self) -> float: ...


def as_text(table: PatternTable, rows: Ints, total: int) -> str:
    """A table of these rows, which are the first of `total`."""
    lines = pattern_lines(_rows(table, rows), total, uncertain=table.probability is not None)
    return f"{lines} {_threshold(table)}"


def as_html(table: PatternTable, rows: Ints, total: int) -> str:
    def line(tag: str, cells: list[str]) -> str:
        *numbers, pattern = map(html.escape, cells)
        aligned = "".join(f'<{tag} style="text-align:right">{cell}</{tag}>' for cell in numbers)
        return f'<tr>{aligned}<{tag} style="text-align:left">{pattern}</{tag}></tr>'

    heading, *body = _cells(_rows(table, rows), uncertain=table.probability is not None)
    # The classes keep notebooks from typesetting items such as $5 to $10 as mathematics.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><thead>{line("th", heading)}</thead>'
        f"<tbody>{''.join(line('td', cells) for cells in body)}</tbody></table>"
        f"<p>{_count(len(rows), total)} {_threshold(table)}</p>"
    )


def pattern_lines(patterns: Iterable[Shown], total: int, uncertain: bool) -> str:
    """Numbers come first, so that no pattern is cut or padded, whatever its width."""
    heading, *body = cells = _cells(patterns, uncertain)
    widths = [max(len(row[column]) for row in cells) for column in range(len(heading) - 1)]
    lines = ["  ".join([*map(str.rjust, row, widths), row[-1]]) for row in cells if body]
    return "\n".join([*lines, _count(len(body), total)])


def _rows(table: PatternTable, rows: Ints) -> Iterable[Shown]:
    # The client shows patterns too, and must not load numba.
    from everspan.engine.queries.patterns import describe

    return describe(table, rows)


def _cells(patterns: Iterable[Shown], uncertain: bool) -> list[list[str]]:
    def cells(row: Shown) -> list[str]:
        support = f"{row.support:,.{2 * uncertain}f}"
        probability = [f"{row.probability:.4f}"] * uncertain
        return [support, f"{row.relative_support:.2%}", *probability, pattern_text(row.pattern)]

    return [["support", "share", *["probability"] * uncertain, "pattern"], *map(cells, patterns)]


def _count(shown: int, total: int) -> str:
    patterns = f"{total:,} pattern{'s' * (total != 1)}"
    return patterns if shown >= total else f"The first {shown:,} of {patterns}"


def _threshold(table: PatternTable) -> str:
    sequences = f"{table.sequences:,} sequence{'s' * (table.sequences != 1)}"
    return f"({sequences}, min_count {table.min_count:,})"
