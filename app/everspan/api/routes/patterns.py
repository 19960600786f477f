"""Reading a miner's patterns, and what follows from them."""

from typing import Annotated, Any

from fastapi import Depends
from fastapi.responses import StreamingResponse

from everspan.api.dependencies import MINER_PATH, PENDING, DatasetName, ServiceDep
from everspan.api.problems import problems
from everspan.api.reads import Read, reading
from everspan.api.routing import new_router
from everspan.api.schemas import answers as out
from everspan.api.schemas.questions import (
    ChangesQuestion,
    ChildrenQuestion,
    EvidenceQuestion,
    ExportQuestion,
    HistoryQuestion,
    NextQuestion,
    PatternQuestion,
    PatternsQuestion,
    RulesQuestion,
)
from everspan.engine.queries.notation import pattern_from_json, times_from_json
from everspan.errors import InvalidOptions
from everspan.formats.exports import MEDIA_TYPES, export
from everspan.service import answers, results

router = new_router("patterns", MINER_PATH)
router.responses |= PENDING | problems(404, 409, 410)

_FILE = {"schema": {"type": "string", "format": "binary"}}


@router.get("/patterns")
def get_patterns(
    read: Annotated[Read[PatternsQuestion], Depends(reading(PatternsQuestion))],
) -> out.PatternPage:
    """The frequent patterns."""
    return _pattern_page(read, boundary=False)


@router.get("/boundary")
def get_boundary(
    read: Annotated[Read[PatternsQuestion], Depends(reading(PatternsQuestion, boundary=True))],
) -> out.PatternPage:
    """The patterns that are nearly frequent. A job works them out when they are first asked for."""
    return _pattern_page(read, boundary=True)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": dict.fromkeys(MEDIA_TYPES.values(), _FILE)}},
)
def export_patterns(
    read: Annotated[Read[ExportQuestion], Depends(reading(ExportQuestion))],
    dataset: DatasetName,
) -> StreamingResponse:
    """All the patterns that pass the filters, as a file."""
    question, published = read.question, read.published
    found = answers.patterns(published, question, boundary=question.boundary)
    version = published.revision.version
    content = "boundary" if question.boundary else "patterns"
    name = f"{dataset}-{content}-v{version}.{question.format}"
    return StreamingResponse(
        export(found.table, found[: question.limit].rows, question.format),
        media_type=MEDIA_TYPES[question.format],
        headers={
            "Content-Disposition": f'attachment; filename="{name}"',
            "Everspan-Version": str(version),
        },
    )


@router.get("/rules", responses=problems(413))
def get_rules(
    read: Annotated[Read[RulesQuestion], Depends(reading(RulesQuestion))], service: ServiceDep
) -> out.RulePage:
    """Each pattern that passes the filters, split between two events into prefix and rest."""
    rules = answers.rules(service, read.published, read.question, read.question)
    return out.RulePage(**read.page(rules))


@router.get("/next")
def get_next_items(
    read: Annotated[Read[NextQuestion], Depends(reading(NextQuestion))],
) -> out.NextItemPage:
    """The likeliest items after a history: first by the most recent and longest part of it."""
    history, times = pattern_from_json(read.question.history), times_from_json(read.question.times)
    found = answers.result_of(read.published).next_items(history, times)
    return out.NextItemPage(**read.page(found))


@router.get("/children")
def get_children(
    read: Annotated[Read[ChildrenQuestion], Depends(reading(ChildrenQuestion))],
) -> out.ChildPage:
    """The frequent patterns that are this one and one more item, highest support first."""
    pattern = pattern_from_json(read.question.pattern)
    children = answers.result_of(read.published).children(pattern)
    parent = {"pattern": pattern, "support": children.parent_support}
    return out.ChildPage(**read.page(children) | parent)


@router.get("/evidence")
def get_evidence(
    read: Annotated[Read[EvidenceQuestion], Depends(reading(EvidenceQuestion))],
    service: ServiceDep,
) -> out.Evidence:
    """For any pattern: its support, the drop-off along it, and the sequences that contain it."""
    pattern = pattern_from_json(read.question.pattern)
    with answers.evidence(service, read.published, pattern) as found:
        page = read.page(found.matches)
        answer = out.Evidence(**page | _fields(found, *found.MEASURES, "time_kind", "steps"))
        if read.question.records:
            for match, record in zip(answer.items, page["items"].records(), strict=True):
                match.record = record
    return answer


@router.get("/distribution")
def get_distribution(
    read: Annotated[Read[PatternQuestion], Depends(reading(PatternQuestion))], service: ServiceDep
) -> out.Distribution:
    """For any pattern: the probability of each support that it may have."""
    pattern = pattern_from_json(read.question.pattern)
    with answers.evidence(service, read.published, pattern) as found:
        spread = {"first": found.distribution.first, "masses": found.distribution.masses.tolist()}
        return out.Distribution(**read.envelope | _fields(found, *found.MEASURES) | spread)


@router.get("/changes")
def get_changes(
    read: Annotated[Read[ChangesQuestion], Depends(reading(ChangesQuestion))], service: ServiceDep
) -> out.ChangePage:
    """The patterns that appeared, vanished, rose or fell since a version, by how much."""
    question, published = read.question, read.published
    since, version = question.since, published.revision.version
    if since is None:
        since = answers.previous_version(service, published)
    if since > version:
        raise InvalidOptions(f"since is past version {version}; to wait for it, give min_version")
    earlier = results.at_version(service, published.miner, since)
    changes = answers.changes(published, earlier, question, question)
    compared = {"since": earlier.revision.version, "counts": changes.counts}
    return out.ChangePage(**read.page(changes, since=since) | compared)


@router.get("/history")
def get_history(
    read: Annotated[Read[HistoryQuestion], Depends(reading(HistoryQuestion))], service: ServiceDep
) -> out.History:
    """A pattern's support at each retained version, oldest first."""
    pattern = pattern_from_json(read.question.pattern)
    history = answers.history(service, read.published, pattern, read.question.limit)
    items = [
        _fields(revision, "version", "created_at", "sequences", "min_count")
        | {"support": found and found.support, "relative_support": found and found.relative_support}
        for revision, found in history
    ]
    return out.History(**read.envelope | {"pattern": pattern, "items": items})


def _pattern_page(read: Read[PatternsQuestion], *, boundary: bool) -> out.PatternPage:
    found = answers.patterns(read.published, read.question, boundary=boundary)
    page = out.PatternPage(**read.page(found))
    if found.table.variance is None:
        for item in page.items:
            item.variance = None
    return page


def _fields(source: object, *names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}
