"""The query parameters of the read routes."""

from typing import Annotated

from pydantic import AfterValidator, Field

from everspan.api.dependencies import Freshness
from everspan.api.schemas.base import LARGEST_NUMBER
from everspan.engine.queries.notation import pattern_from_json, times_from_json
from everspan.formats.options import ExportFormat
from everspan.query_options import ChangeQuery, PatternFilter, PatternQuery, RuleQuery

MAX_PAGE = 10_000


def _check_pattern(text: str) -> str:
    pattern_from_json(text)
    return text


def _check_times(text: str) -> str:
    times_from_json(text)
    return text


PatternJson = Annotated[str, AfterValidator(_check_pattern), Field(examples=['[["a","d"],"b"]'])]
TimesJson = Annotated[str, AfterValidator(_check_times), Field(examples=["[0,30]"])]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE)]


class Paging(Freshness):
    limit: Limit = 100
    """The most items in the page."""
    cursor: str | None = None
    """The `next_cursor` of the page before. It keeps that page's version, filters and order."""


class PatternsQuestion(PatternQuery, Paging):
    pass


class ExportQuestion(PatternQuery, Freshness):
    format: ExportFormat = "jsonl"
    limit: Annotated[int, Field(ge=0, le=LARGEST_NUMBER)] | None = None
    """Export only the first so many."""
    boundary: bool = False
    """Export the boundary in place of the frequent patterns."""


class RulesQuestion(RuleQuery, PatternFilter, Paging):
    pass


class NextQuestion(Paging):
    history: PatternJson = "[]"
    """The events so far, as a JSON list."""
    times: TimesJson | None = None
    """The time of each, as a JSON list. A miner with limits in time needs them."""


class ChildrenQuestion(Paging):
    pattern: PatternJson = "[]"
    """A JSON list of events. The children of the empty pattern are the frequent items."""


class PatternQuestion(Freshness):
    pattern: PatternJson
    """A JSON list of events, each an item or a list of items."""


class EvidenceQuestion(PatternQuestion, Paging):
    records: bool = False
    """Add each sequence as the miner sees it."""


class HistoryQuestion(PatternQuestion):
    limit: Limit = 100
    """The most versions, counted back from the newest."""


class ChangesQuestion(ChangeQuery, PatternFilter, Paging):
    since: Annotated[int, Field(ge=0, le=LARGEST_NUMBER)] | None = None
    """The version to compare with. By default, the retained one before the newest."""
