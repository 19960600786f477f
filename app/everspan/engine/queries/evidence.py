"""What the data says about one pattern, frequent or not."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from everspan.engine.arrays import Floats, Ints, Longs
from everspan.engine.data.shapes import show_time, to_record
from everspan.engine.probability import distribution
from everspan.engine.queries.corpus import Corpus
from everspan.engine.queries.matching import find_chances, locate, new_trail
from everspan.engine.queries.notation import TextEvents, item_text, pattern_text
from everspan.engine.queries.selection import Listing, Selection
from everspan.engine.sequences import Sequences
from everspan.errors import InvalidOptions

_NEGLIGIBLE = 1e-15
"""Masses below this are the FFT's rounding."""


@dataclass(slots=True)
class Step:
    """How many sequences get as far as one event of a pattern."""

    event: tuple[str, ...]
    support: int | float
    """Of the pattern up to here."""
    conversion: float
    """That over the support of the step before or, for the first, over all sequences."""
    dropped: int | float
    """The sequences that got to the step before, and not to this one."""
    median_time: float | None
    """Since the step before, in seconds where times are dates. Needs certain data with times."""


@dataclass(slots=True)
class Match:
    """A sequence that contains a pattern, and the earliest occurrence in it."""

    id: Hashable
    positions: list[int]
    """Which events, from 0, of the sequence as the miner sees it."""
    times: list[str | float] | None
    probability: float
    """That the sequence contains the pattern anywhere."""
    instance: int | None
    """Sequence-level data: the likeliest instance with the pattern, from 0."""

    def __str__(self) -> str:
        return f"{item_text(self.id)}  at {', '.join(map(str, self.positions))}"


@dataclass(slots=True)
class Distribution:
    """`masses[i]` is Pr{support = first + i}. The negligible ends are left out."""

    first: int
    masses: Floats

    def __str__(self) -> str:
        """Without the supports whose probability would show as 0."""
        tails = self.masses[::-1].cumsum()[::-1]
        lines = [
            f"{self.first + place:>9,} {self.masses[place]:>12.6f} {tails[place]:>9.6f}"
            for place in np.flatnonzero(self.masses.round(6))
        ]
        return "\n".join(["  support  probability  at least", *lines])


class Evidence:
    """A pattern's support, the drop-off along it, and the sequences that contain it."""

    MEASURES = ("pattern", "support", "relative_support", "probability", "variance")
    """What it has in common with a mined pattern."""

    def __init__(self, corpus: Corpus, pattern: TextEvents, min_count: int) -> None:
        if not pattern:
            raise InvalidOptions("a pattern needs at least one event")
        self.pattern = pattern
        self.time_kind = corpus.time_kind
        self._corpus = corpus
        self._min_count = min_count
        self._items = corpus.encode(chain(*pattern))
        self._steps = np.cumsum([0, *map(len, pattern)])
        intervals = len(corpus.data.time) if corpus.model == "certain" else 0
        self._trail = new_trail(len(pattern), intervals)
        self._chances = chances = np.empty(len(corpus))
        find_chances(corpus.data, self._items, self._steps, corpus.limits, self._trail, chances)
        self.support = self._as_support(chances.sum())
        """The number of sequences with the pattern. On uncertain data, the expected number."""
        self.relative_support = self.support / max(len(corpus), 1)
        self.variance = float((chances * (1.0 - chances)).sum())

    def __repr__(self) -> str:
        lines = [f"{pattern_text(self.pattern)}: support {round(self.support, 2):,}"]
        for step in self.steps:
            wait = "" if step.median_time is None else f"  after {step.median_time:,.6g}"
            wait += " s" * bool(wait and self.time_kind == "date")
            measures = f"{round(step.support, 2):>12,} {step.conversion:>7.1%}"
            lines.append(f"{measures}  {pattern_text([step.event])}{wait}")
        return "\n".join(lines)

    @cached_property
    def distribution(self) -> Distribution:
        masses = distribution(self._chances)
        first, last = np.flatnonzero(masses > _NEGLIGIBLE)[[0, -1]].tolist()
        return Distribution(first, masses[first : last + 1])

    @property
    def probability(self) -> float:
        """Pr{support >= min_count}, exactly, whatever the miner's method."""
        too_low = self._min_count - self.distribution.first
        return min(1.0, float(self.distribution.masses[too_low:].sum())) if too_low > 0 else 1.0

    @cached_property
    def steps(self) -> list[Step]:
        supports = [len(self._corpus), *map(self._as_support, self._trail.support)]
        return [
            Step(event, now, min(1.0, now / before) if before else 0.0, max(before - now, 0), time)
            for event, (before, now), time in zip(
                self.pattern, pairwise(supports), self._median_times(), strict=True
            )
        ]

    @cached_property
    def matches(self) -> "Matches":
        """The sequences that may contain the pattern: likeliest first, then as they came."""
        return Matches(self._corpus, self._items, self._steps, self._chances)

    def _as_support(self, total: float) -> int | float:
        return int(total) if self._corpus.model == "certain" else float(total)

    def _median_times(self) -> list[float | None]:
        medians: list[float | None] = [None] * len(self.pattern)
        if not len(self._trail.interval):
            return medians
        unit = 1e6 if self.time_kind == "date" else 1.0
        begins, ends = self._corpus.data.starts[:-1], self._corpus.data.starts[1:]
        for step in range(1, len(medians)):
            if not self._trail.support[step]:
                break
            reached = begins + step < ends
            reached[reached] = ~np.isnan(self._trail.interval[begins[reached] + step])
            begins, ends = begins[reached], ends[reached]
            medians[step] = float(np.median(self._trail.interval[begins + step])) / unit
        return medians


class Matches(Listing[Match]):
    def __init__(self, corpus: Corpus, items: Ints, steps: Longs, chances: Floats) -> None:
        self._corpus, self._items, self._steps, self._chances = corpus, items, steps, chances
        by_arrival = chances[corpus.order]
        columns = None if corpus.model == "certain" else [by_arrival]
        self._selection = Selection(np.flatnonzero(by_arrival).astype(np.int32), columns, _earliest)

    def records(self) -> list[dict[str, Any]]:
        """The sequences themselves as the miner sees them, each in the shape of a JSON record."""
        corpus = self._corpus
        sequences = corpus.order[self._selection.first(len(self))]
        items = corpus.view.dataset.vocabulary.items
        return [
            {"id": id, **to_record(self._rows_of(sequence), items, corpus.model, corpus.time_kind)}
            for id, sequence in zip(corpus.ids(sequences), sequences, strict=True)
        ]

    def _describe(self, rows: Ints) -> list[Match]:
        sequences = self._corpus.order[rows]
        return list(map(self._match, self._corpus.ids(sequences), sequences))

    def _rows_of(self, sequence: int) -> Sequences:
        starts, columns = self._corpus.data.starts, self._corpus.data[1:]
        begin, end = starts[sequence : sequence + 2]
        return Sequences._make([starts[:0], *(column[begin:end] for column in columns)])

    def _match(self, id: Hashable, sequence: int) -> Match:
        corpus, data = self._corpus, self._rows_of(sequence)
        trail = new_trail(len(self._steps) - 1)
        runs: list[tuple[int | None, int, int]] = [(None, 0, len(data.item))]
        if corpus.model == "sequence":
            bounds = np.flatnonzero(np.diff(data.instance, prepend=-1, append=-1)).tolist()
            runs = [(number, *run) for number, run in enumerate(pairwise(bounds))]
            runs.sort(key=lambda run: -data.probability[run[1]])
        instance = next(
            number
            for number, begin, end in runs
            if locate(data, begin, end, self._items, self._steps, corpus.limits, trail)
            == len(trail.row)
        )
        times = None
        if corpus.time_kind:
            times = [show_time(time, corpus.time_kind) for time in data.time[trail.row].tolist()]
        positions = data.event[trail.row].tolist()
        return Match(id, positions, times, float(self._chances[sequence]), instance)


def _earliest(rows: Ints, count: int) -> Ints:
    return np.sort(rows)[:count]
