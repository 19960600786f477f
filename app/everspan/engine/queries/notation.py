"""Patterns as users give them, and as they are shown."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from everspan.errors import InvalidOptions

Event = tuple[Hashable, ...]
Events = tuple[Event, ...]
TextEvents = tuple[tuple[str, ...], ...]
PatternLike = Any
"""Events, each an item or a collection of items. One item alone is a pattern too."""

_JSON_PATTERN = TypeAdapter(list[str | int | list[str | int]], config={"defer_build": True})
_JSON_TIMES = TypeAdapter(list[int | float | str], config={"defer_build": True})


def pattern_text(pattern: Sequence[Sequence[Hashable]]) -> str:
    """A pattern for people to read: `(a, d) → b`."""
    events = [list(map(item_text, event)) for event in pattern]
    return " → ".join(items[0] if len(items) == 1 else f"({', '.join(items)})" for items in events)


def item_text(item: Hashable) -> str:
    """An item is quoted if it could pass for several, or would steer a terminal."""
    text = str(item)
    is_plain = text.isprintable() and text[:1] not in " (" and "→" not in text and "," not in text
    return text if is_plain else repr(text)


def parse_pattern(pattern: PatternLike) -> TextEvents:
    """The events of a pattern or a history, each as the sorted texts of its items."""
    # What a result lists, such as a `Pattern`, stands for its pattern.
    pattern = getattr(pattern, "pattern", pattern)
    if isinstance(pattern, set | frozenset | dict):
        raise InvalidOptions("a pattern is a list of events, in order")
    events = (
        pattern if isinstance(pattern, Iterable) and not isinstance(pattern, str) else [pattern]
    )
    return tuple(_parse_event(event) for event in events)


def _parse_event(event: object) -> tuple[str, ...]:
    items = list(event) if isinstance(event, list | tuple | set | frozenset) else [event]
    if not items:
        raise InvalidOptions("an event of a pattern needs at least one item")
    for item in items:
        if item is None or isinstance(item, list | dict | set | bool):
            raise InvalidOptions(f"an item is text or an integer, not {item!r:.40}")
    return tuple(sorted(set(map(str, items))))


def pattern_from_json(text: str) -> TextEvents:
    try:
        events = _JSON_PATTERN.validate_json(text, strict=True)
    except ValidationError:
        raise InvalidOptions(
            'write a JSON list of events, each an item or a list of items: [["a","d"],"b"]'
        ) from None
    return parse_pattern(events)


def times_from_json(text: str | None) -> list[int | float | str] | None:
    try:
        return None if text is None else _JSON_TIMES.validate_json(text, strict=True)
    except ValidationError:
        raise InvalidOptions(
            'write the times as a JSON list: [0,30] or ["2026-03-01T10:00:00Z"]'
        ) from None
