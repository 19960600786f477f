"""Readers' questions about a published result, and what is kept to answer the next page."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TypeVar

from everspan.engine.queries.changes import Changes
from everspan.engine.queries.corpus import Corpus
from everspan.engine.queries.evidence import Evidence
from everspan.engine.queries.history import pattern_in
from everspan.engine.queries.notation import TextEvents
from everspan.engine.queries.patterns import Pattern
from everspan.engine.queries.rules import Rules
from everspan.options import Options
from everspan.query_options import ChangeQuery, PatternFilter, PatternQuery, RuleQuery
from everspan.result import Result
from everspan.service import results
from everspan.service.context import Service
from everspan.service.results import Published
from everspan.store.states import Revision

Part = TypeVar("Part", bound=Options)

_KEPT_LISTINGS = 4
_BYTES_PER_RULE = 40
"""Its split, its three measures and its place in the order."""


def result_of(published: Published, *, boundary: bool = False) -> Result:
    def open_result() -> Result:
        state, options = published.state, published.options
        return Result(state.boundary(options) if boundary else state.patterns(options), options)

    return published.memo(("result", boundary), open_result)


def patterns(published: Published, query: PatternQuery, *, boundary: bool = False) -> Result:
    choose = partial(_choose, result_of(published, boundary=boundary))
    kept = published.memo(("patterns", boundary), lambda: lru_cache(_KEPT_LISTINGS)(choose))
    return kept(_part(PatternQuery, query))


def rules(service: Service, published: Published, wanted: PatternFilter, query: RuleQuery) -> Rules:
    # Rules outnumber patterns several times, so only the last list is kept.
    split = partial(_split, result_of(published))
    kept = published.memo("rules", lambda: lru_cache(1)(split))
    found = kept(_part(PatternFilter, wanted), _part(RuleQuery, query))
    results.charge_rules(service, published, _BYTES_PER_RULE * len(found))
    return found


def changes(
    published: Published, earlier: Published, wanted: PatternFilter, query: ChangeQuery
) -> Changes:
    new, old = (_filter(result_of(each), wanted) for each in (published, earlier))
    return new.changes(old, **dict(_part(ChangeQuery, query)))


def previous_version(service: Service, published: Published) -> int:
    """The retained version before this one or, if there is none, this one."""
    version = published.revision.version
    retained = results.retained(service, published.miner)
    return max((each.version for each in retained if each.version < version), default=version)


def history(
    service: Service, published: Published, pattern: TextEvents, versions: int
) -> Iterator[tuple[Revision, Pattern | None]]:
    """The pattern at each of the last retained versions, oldest first."""
    retained = results.retained(service, published.miner)
    revisions = [each for each in retained if each.version <= published.revision.version]
    for each in results.walk(service, published.miner, revisions[-versions:]):
        yield each.revision, pattern_in(each.state, each.options, pattern)


@contextmanager
def evidence(service: Service, published: Published, pattern: TextEvents) -> Iterator[Evidence]:
    with results.view(service, published) as view:
        yield Evidence(Corpus(view), pattern, published.revision.min_count)


def _part(model: type[Part], query: Part) -> Part:
    """The fields of a query that belong to one of its base classes."""
    return model(**{name: getattr(query, name) for name in model.model_fields})


def _filter(result: Result, wanted: PatternFilter) -> Result:
    return result.filter(**dict(_part(PatternFilter, wanted)))


def _choose(result: Result, query: PatternQuery) -> Result:
    return _filter(result, query).sort(query.sort)


def _split(result: Result, wanted: PatternFilter, query: RuleQuery) -> Rules:
    return _filter(result, wanted).rules(**dict(query))
