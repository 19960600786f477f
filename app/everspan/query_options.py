"""The options of a read, under the same names in the library, the command line and HTTP."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from everspan.options import Count, Kind, Options, Share, item_texts

Sort = Literal["support", "length", "probability", "pattern"]
ChangeKind = Literal["appeared", "vanished", "rose", "fell"]

MAX_FILTER_ITEMS = 100


Items = Annotated[tuple[str, ...], Field(max_length=MAX_FILTER_ITEMS), BeforeValidator(item_texts)]


class PatternChoice(Options):
    """The filters that no mining option is named like, so that a call to mine can take both."""

    kind: Kind = "all"
    """Judged among all of the miner's patterns, before the other filters."""
    contains: Items = ()
    """Items that a pattern must all have."""
    excludes: Items = ()
    """Items that a pattern must not have."""
    starts_with: Items = ()
    """An item of a pattern's first event. Several are of its first events, in order."""
    ends_with: Items = ()
    """An item of a pattern's last event. Several are of its last events, in order."""


class PatternFilter(PatternChoice):
    """Which of a miner's patterns to read. A pattern must pass every filter."""

    min_length: Count | None = None
    """The fewest items in a pattern."""
    max_length: Count | None = None
    """The most items in a pattern."""
    min_support: Share | None = None
    """The least support, as a share of the sequences."""
    min_count: Count | None = None
    """The least support, as a number of sequences."""
    min_probability: Share | None = None
    """Uncertain data: the least probability of being frequent."""

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if self.min_length and self.max_length and self.min_length > self.max_length:
            raise ValueError("min_length is above max_length")
        return self


class PatternQuery(PatternFilter):
    """Which patterns to read, and in what order."""

    sort: Sort = "support"
    """Highest support, longest or likeliest first, or by the text of the items."""


class RuleQuery(Options):
    """Which rules to read, and in what order."""

    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The least share of the sequences with the prefix that go on to the rest."""
    min_lift: Annotated[float, Field(ge=0)] = 0.0
    """The least ratio of the confidence to the share of all sequences that have the rest."""
    sort: Literal["confidence", "lift", "support"] = "confidence"
    """What is highest first."""


class ChangeQuery(Options):
    """Which changes to read."""

    change: ChangeKind | None = None
    """Only the changes of this kind."""
    by: Literal["support", "relative_support"] = "support"
    """What is compared. While the data grows, only the relative support shows a decline."""
