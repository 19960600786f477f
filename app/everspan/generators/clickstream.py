"""The clickstream of an imaginary shop: a few planted journeys amid aimless browsing."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import Any, NamedTuple


class Step(NamedTuple):
    items: tuple[str, ...]
    pause: float
    """The typical number of seconds before it."""
    continuing: float
    """The share of those who got this far that take it."""


def _step(*items: str, pause: float = 40, continuing: float = 0.9) -> Step:
    return Step(items, pause, continuing)


_HOUR, _DAY = 3600, 86_400
_PURCHASE = (
    _step("add to cart", continuing=0.7),
    _step("checkout", pause=70, continuing=0.75),
    _step("pay", pause=110, continuing=0.85),
)
JOURNEYS: dict[tuple[Step, ...], float] = {
    (_step("home"), _step("search"), _step("view tent"), _step("reviews"), *_PURCHASE): 0.22,
    (
        _step("ad click"),
        _step("view boots", pause=3),
        _step("size guide"),
        *_PURCHASE,
        _step("track order", pause=2 * _DAY, continuing=0.8),
        _step("return item", pause=4 * _DAY, continuing=0.5),
    ): 0.18,
    (
        _step("newsletter"),
        _step("sale", pause=4),
        _step("view jacket"),
        _step("add to cart"),
        _step("checkout", "apply coupon"),
        _step("pay", pause=110),
    ): 0.16,
    (
        _step("view backpack"),
        _step("add to cart"),
        _step("shipping costs"),
        _step("reminder email", pause=20 * _HOUR, continuing=0.8),
        _step("checkout", "apply coupon", pause=_HOUR, continuing=0.55),
        _step("pay", pause=110),
    ): 0.14,
    (_step("home"), _step("search"), _step("no results", pause=2), _step("help chat")): 0.08,
    (_step("home"),): 0.22,
}
"""Each journey, with the share of customers who set out on it."""

_BROWSING = {
    "search": 9,
    "home": 6,
    "sale": 4,
    "reviews": 4,
    "view jacket": 4,
    "view boots": 3,
    "view tent": 3,
    "view backpack": 3,
    "view stove": 3,
    "view headlamp": 2,
    "view sleeping bag": 2,
    "wishlist": 2,
    "sign in": 2,
    "blog": 1,
    "store finder": 1,
}
_DISTRACTION = 0.3
_OPENING = datetime(2026, 3, 1)
_SECONDS_BETWEEN_CUSTOMERS = 500


def shop(sequences: int = 5_000, seed: int = 0) -> Iterator[dict[str, Any]]:
    """A timed sequence for each customer, in the order of their arrival."""
    random = Random(seed)
    for number in range(1, sequences + 1):
        seconds = round((number + random.random()) * _SECONDS_BETWEEN_CUSTOMERS)
        events, times = [], []
        for step in _visit(random):
            seconds += 1 + round(step.pause * random.lognormvariate(0, 0.6))
            events.append(list(step.items))
            times.append(f"{(_OPENING + timedelta(seconds=seconds)).isoformat()}Z")
        yield {"id": f"customer-{number}", "events": events, "times": times}


def _visit(random: Random) -> Iterator[Step]:
    [journey] = random.choices(list(JOURNEYS), list(JOURNEYS.values()))
    for index, step in enumerate(journey):
        if index and random.random() > step.continuing:
            return
        yield step
        while random.random() < _DISTRACTION:
            yield _step(*random.choices(list(_BROWSING), list(_BROWSING.values())))
