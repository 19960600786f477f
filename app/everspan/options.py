"""The mining options, under the same names in the library, the command line and HTTP."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from difflib import get_close_matches
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, Literal, Self, cast

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from everspan.errors import InvalidOptions

Model = Literal["certain", "sequence", "element"]
TimeKind = Literal["date", "number"]
Algorithm = Literal["misp", "incspan_plus", "prefixspan"]
Method = Literal["exact", "normal", "poisson"]
Kind = Literal["all", "closed", "maximal", "generators"]

_MICROSECONDS = {"ms": 10**3, "s": 10**6, "m": 60 * 10**6, "h": 3600 * 10**6}
_MICROSECONDS |= {"d": 24 * _MICROSECONDS["h"], "w": 168 * _MICROSECONDS["h"]}
_DURATION = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?(ms|s|m|h|d|w)")


def _duration(value: object) -> object:
    if isinstance(value, timedelta):
        value = f"{value.total_seconds():f}s"
    if isinstance(value, str) and not _DURATION.fullmatch(value):
        try:
            return float(value)
        except ValueError:
            raise ValueError("write a duration such as 90s, 30m, 12h or 2d, or a number") from None
    return value


def item_texts(value: object) -> object:
    """One item or several, as the texts that identify them. What is no item is left to fail."""
    is_one = isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable)
    items = [value] if is_one else list(cast(Iterable[object], value))
    unfit = (list, tuple, set, Mapping, bytes, type(None))
    return [item if isinstance(item, unfit) else str(item) for item in items]


@lru_cache
def _decimal(value: float) -> Fraction:
    """The number that was typed, rather than the float nearest to it."""
    return Fraction(repr(value))


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


Duration = Annotated[Annotated[float, Field(ge=0)] | str, BeforeValidator(_duration)]
Count = Annotated[int, Field(ge=1, le=2**31 - 1), BeforeValidator(_refuse_boolean)]
Share = Annotated[float, Field(gt=0, le=1), BeforeValidator(_refuse_boolean)]

TIME_CONSTRAINTS = ("min_interval", "max_interval", "max_duration")
_TIME_OPTIONS = (*TIME_CONSTRAINTS, "window_duration", "session_gap")
_UNSUPPORTED: dict[Model, tuple[str, ...]] = {
    "certain": (),
    "sequence": ("top_k", *_TIME_OPTIONS),
    # Whether an element is there at all is uncertain, and so are neighbours, gaps and pauses.
    "element": (
        "top_k",
        "max_gap",
        "max_span",
        "session_gap",
        "collapse_repeats",
        *TIME_CONSTRAINTS,
    ),
}


class Options(BaseModel):
    """Named options that a user gives."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @classmethod
    def parse(cls, **options: Any) -> Self:
        """Validate keyword options, raising `InvalidOptions` that names each wrong one."""
        try:
            return cls(**options)
        except ValidationError as error:
            raise InvalidOptions("; ".join(map(cls._describe, error.errors()))) from None

    @classmethod
    def _describe(cls, fault: Mapping[str, Any]) -> str:
        name, message = fault["loc"][:1], fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            similar = get_close_matches(name[0], cls.model_fields, n=1)
            message = "there is no such option" + "".join(f". Try {other}" for other in similar)
        if fault["type"] == "float_parsing":
            message = f"{fault['input']!r} is not a number. Write it like 0.05"
        return ": ".join([*map(str, name), message])


class MiningOptions(Options):
    """What a miner looks for, and in which part of the data."""

    min_support: Share | None = None
    """The share of sequences that must contain a pattern."""
    min_count: Count | None = None
    """The number of sequences that must contain a pattern. With min_support, the higher holds."""
    top_k: Count | None = None
    """Keep this many patterns of highest support, and ties with the last."""
    min_probability: Share = 0.9
    """Uncertain data: how likely it must be that the support reaches the threshold."""
    method: Method = "exact"
    """Uncertain data: how that probability is worked out."""

    algorithm: Algorithm = "misp"
    """How the patterns are kept current. prefixspan mines again each time."""
    buffer_ratio: Share = 0.8
    """The boundary holds patterns from this share of the threshold."""
    max_patterns: Count = 5_000_000
    """Stop with an error when there are more frequent patterns than this."""

    min_length: Count = 1
    """The fewest items in a pattern."""
    max_length: Count | None = None
    """The most items in a pattern."""
    max_gap: Count | None = None
    """The most events from one step of a pattern to the next. 1 means adjacent."""
    max_span: Annotated[int, Field(ge=0, le=2**31 - 1)] | None = None
    """The most events from the first step of a pattern to its last."""
    min_interval: Duration | None = None
    """The least time from one step to the next, such as 30m."""
    max_interval: Duration | None = None
    """The most time from one step to the next."""
    max_duration: Duration | None = None
    """The most time from the first step to the last."""

    window_duration: Duration | None = None
    """See only the events this close to the newest one."""
    session_gap: Duration | None = None
    """Split a sequence at pauses longer than this."""
    window_sequences: Count | None = None
    """See only this many most recently changed sequences."""
    exclude: Annotated[tuple[str, ...], BeforeValidator(item_texts)] = ()
    """Items to leave out."""
    collapse_repeats: bool = False
    """Merge equal neighbouring events."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        has_threshold = self.min_support is not None or self.min_count is not None
        if has_threshold == (self.top_k is not None):
            raise ValueError("give one threshold: min_support, min_count, both of them, or top_k")
        if self.max_length is not None and self.min_length > self.max_length:
            raise ValueError("min_length is above max_length")
        return self

    def check_model(self, model: Model) -> None:
        """Refuse, by name, the options that data of this model cannot honour."""
        for name in _UNSUPPORTED[model]:
            if getattr(self, name) is not type(self).model_fields[name].default:
                raise InvalidOptions(f"{name} does not work on {model}-level uncertain data")
        if model == "certain" and self.method != "exact":
            raise InvalidOptions(f"method {self.method} is for uncertain data; this is certain")

    def check_times(self, time_kind: TimeKind | None) -> None:
        """Refuse, by name, the durations that do not go with these times."""
        for name in _TIME_OPTIONS:
            self.duration(name, time_kind)

    def duration(self, name: str, time_kind: TimeKind | None) -> float | None:
        """The named duration in the data's unit of time: microseconds where times are dates."""
        value: float | str | None = getattr(self, name)
        if value is None:
            return None
        if time_kind is None:
            raise InvalidOptions(f"{name} needs times, and this data has none")
        if isinstance(value, str) and (match := _DURATION.fullmatch(value)):
            if time_kind == "number":
                raise InvalidOptions(f"{name}: these times are numbers, so give a plain number")
            return float(Fraction(match[1]) * _MICROSECONDS[match[2]])
        if time_kind == "date" and value:
            raise InvalidOptions(f"{name}: these times are dates, so give a unit, as in 30m or 2d")
        return float(value)

    def count(self, sequences: int) -> int:
        """The threshold as a count. Decimal arithmetic makes 0.07 of 100 exactly 7."""
        return max(self.min_count or 1, math.ceil(_decimal(self.min_support or 0) * sequences))

    def buffer_count(self, count: int) -> Fraction:
        """The least support of a boundary pattern."""
        return _decimal(self.buffer_ratio) * count
