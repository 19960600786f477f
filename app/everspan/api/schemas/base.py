"""What the schemas of all resources share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
LARGEST_NUMBER = 2**53 - 1
"""Of an id or a version: the largest integer that every JSON reader holds exactly."""

Item = TypeVar("Item")


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True, use_attribute_docstrings=True)


class Paging(Input):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    """The most items in the answer."""


class PagingByName(Paging):
    cursor: Name | None = None
    """The next_cursor of the page before."""


class PagingByNumber(Paging):
    cursor: Annotated[str, StringConstraints(pattern=r"^[0-9]{1,18}$")] | None = None
    """The next_cursor of the page before."""

    @property
    def number(self) -> int | None:
        return None if self.cursor is None else int(self.cursor)


class Page(Output, Generic[Item]):
    items: list[Item]
    next_cursor: str | None
    """Send this as `cursor` for the next page. Null on the last."""

    @classmethod
    def of(cls, found: Sequence[Any], paging: Paging, key: Callable[[Any], object]) -> Self:
        """`found` was asked for one item more than the limit, to learn if a page follows."""
        items = found[: paging.limit]
        cursor = str(key(items[-1])) if len(found) > len(items) else None
        return cls.model_validate({"items": items, "next_cursor": cursor})


def example(**values: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [values]})
