"""What the read routes answer."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from everspan.api.schemas.base import Output
from everspan.options import Method, TimeKind
from everspan.query_options import ChangeKind

Events = list[list[str]]
Support = int | float
Time = str | int | float


class Window(Output):
    """The part of the data that a miner sees."""

    start: Time | None
    """Under `window_duration`, the oldest time that is seen."""
    end: Time | None
    """Under `window_duration`, the time of the newest event."""
    sequences: int | None
    """Under `window_sequences`, how many sequences are seen."""


class Answer(Output):
    version: int
    """The version of the dataset that this answer is about."""
    dataset_version: int
    """The dataset's newest version."""
    sequences: int
    """How many the miner sees."""
    min_count: int
    """The threshold, as a number of sequences."""
    method: Method
    window: Window | None


class ResultPage(Answer):
    total: int
    """The number of items on all pages."""
    next_cursor: str | None


class Pattern(Output):
    pattern: Events
    support: Support
    """The number of sequences with the pattern. On uncertain data, the expected number."""
    relative_support: float
    probability: float
    """Pr{support >= min_count}."""


class MinedPattern(Pattern):
    variance: float | None = Field(None, exclude_if=lambda variance: variance is None)
    """Of the support. Only on uncertain data."""


class PatternPage(ResultPage):
    items: list[MinedPattern]


class Rule(Output):
    prefix: Events
    rest: Events
    support: Support
    """Of the whole pattern."""
    relative_support: float
    confidence: float
    """The support of the whole pattern over that of the prefix."""
    lift: float | None
    """The confidence over the relative support of the rest. Null if the rest is not frequent."""


class RulePage(ResultPage):
    items: list[Rule]


class NextItem(Output):
    item: str
    after: Events
    """The part of the history that this rests on. Empty if the item is merely common."""
    support: Support
    confidence: float


class NextItemPage(ResultPage):
    items: list[NextItem]


class Child(Pattern):
    item: str
    joined: bool
    """Whether the item joins the parent's last event, rather than starting a new one."""
    confidence: float
    """Its support over its parent's."""
    children: int
    """How many children it has itself."""


class ChildPage(ResultPage):
    pattern: Events
    support: Support | None
    """Of the parent. Null if it is not frequent."""
    items: list[Child]


class Step(Output):
    event: list[str]
    support: Support
    """Of the pattern up to here."""
    conversion: float
    """That over the support of the step before or, for the first, over all sequences."""
    dropped: Support
    median_time: float | None
    """Since the step before, in seconds where times are dates. Needs certain data with times."""


class Match(Output):
    id: Annotated[str, BeforeValidator(str)]
    positions: list[int]
    """The events of the earliest occurrence, from 0, in the sequence as the miner sees it."""
    times: list[Time] | None
    probability: float
    """That the sequence contains the pattern."""
    instance: int | None
    """Sequence-level data: the likeliest instance with the pattern, from 0."""
    record: dict[str, Any] | None = None
    """With `records`, the sequence as the miner sees it."""


class Evidence(ResultPage, Pattern):
    variance: float
    time_kind: TimeKind | None
    steps: list[Step]
    items: list[Match]


class Distribution(Answer, Pattern):
    variance: float
    first: int
    masses: list[float]
    """Pr{support = first}, Pr{support = first + 1} and so on, without the negligible ends."""


class PatternChange(Output):
    pattern: Events
    change: ChangeKind
    support: Support | None
    """Null if it has vanished."""
    previous_support: Support | None
    """Null if it has appeared."""
    relative_support: float | None
    previous_relative_support: float | None
    difference: Support
    """In what is compared, with null taken as 0."""


class ChangeCounts(Output):
    appeared: int
    vanished: int
    rose: int
    fell: int


class ChangePage(ResultPage):
    since: int
    """The version that was compared with: the newest mined one up to that asked for."""
    counts: ChangeCounts
    items: list[PatternChange]


class PatternAtVersion(Output):
    version: int
    created_at: datetime
    sequences: int
    min_count: int
    support: Support | None
    """Null if it was not among the patterns then."""
    relative_support: float | None


class History(Answer):
    pattern: Events
    items: list[PatternAtVersion]
