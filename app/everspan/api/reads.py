"""What the read routes share: finding the result to answer from, and cursors that stay on it."""

import base64
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Self, TypeVar

from fastapi import Query, Request
from pydantic import BaseModel, Field

from everspan.api.dependencies import Freshness, ReaderDep
from everspan.api.schemas.base import LARGEST_NUMBER
from everspan.api.schemas.questions import Paging
from everspan.errors import InvalidOptions
from everspan.service.results import Published

Question = TypeVar("Question", bound=Freshness)

_Number = Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]


class _Cursor(BaseModel):
    """It is checked as the parameters that it stands for are, so it needs no signature."""

    route: str
    miner: _Number
    revision: _Number
    offset: _Number
    question: dict[str, Any]

    def encode(self) -> str:
        return base64.urlsafe_b64encode(self.model_dump_json().encode()).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> Self:
        return cls.model_validate_json(base64.urlsafe_b64decode(text + "=="))


@dataclass(frozen=True)
class Read(Generic[Question]):
    """A question, the result that is to answer it, and where its page starts."""

    question: Question
    published: Published
    route: str
    offset: int = 0

    @property
    def envelope(self) -> dict[str, Any]:
        """The fields of every answer."""
        revision = self.published.revision
        return {
            "version": revision.version,
            # The miner may have been read before a wait, in which the dataset moved on.
            "dataset_version": max(self.published.miner.dataset_version, revision.version),
            "sequences": revision.sequences,
            "min_count": revision.min_count,
            "method": self.published.options.method,
            "window": self.published.window,
        }

    def page(self, entries: Sequence[Any], **pinned: Any) -> dict[str, Any]:
        """The fields of a page. `pinned` are defaults that must not change on later pages."""
        assert isinstance(self.question, Paging)
        end = self.offset + self.question.limit
        cursor = _Cursor(
            route=self.route,
            miner=self.published.miner.id,
            revision=self.published.revision.revision,
            offset=min(end, len(entries)),
            question=_asked(self.question) | pinned,
        )
        return self.envelope | {
            "total": len(entries),
            "items": entries[self.offset : end],
            "next_cursor": cursor.encode() if end < len(entries) else None,
        }


def reading(
    model: type[Question], *, boundary: bool = False
) -> Callable[..., Awaitable[Read[Question]]]:
    """A dependency that takes the model's fields as query parameters, and waits if need be."""

    async def read(question: Question, request: Request, reader: ReaderDep) -> Read[Question]:
        route = request.scope["route"].name
        if isinstance(question, Paging) and question.cursor:
            cursor, resumed = _resume(question, question.cursor, route)
            published = await reader.at_revision(cursor.miner, cursor.revision)
            if published.revision.version < (question.min_version or 0):
                raise InvalidOptions(
                    f"this cursor stays on version {published.revision.version}, "
                    "which is below min_version"
                )
            if boundary and not published.revision.has_boundary:
                raise _not_a_cursor()
            return Read(resumed, published, route, cursor.offset)
        needs_boundary = getattr(question, "boundary", boundary)
        return Read(question, await reader.current(question, boundary=needs_boundary), route)

    read.__annotations__["question"] = Annotated[model, Query()]
    return read


def _asked(question: Freshness) -> dict[str, Any]:
    """The parameters that decide what is listed."""
    return question.model_dump(mode="json", exclude_defaults=True, exclude={*Paging.model_fields})


def _resume(question: Question, text: str, route: str) -> tuple[_Cursor, Question]:
    """A cursor holds its question, which a client may repeat but not change."""
    try:
        cursor = _Cursor.decode(text)
        resumed = question.model_validate(cursor.question | {"limit": dict(question)["limit"]})
    except ValueError:
        raise _not_a_cursor() from None
    if cursor.route != route:
        raise _not_a_cursor()
    for name, value in _asked(question).items():
        if cursor.question.get(name) != value:
            raise InvalidOptions(f"{name} is not as on the first page; leave out the cursor")
    return cursor, resumed


def _not_a_cursor() -> InvalidOptions:
    return InvalidOptions("cursor: give the next_cursor of an earlier page of this list, as it is")
