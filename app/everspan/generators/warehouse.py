"""Tagged pallets in an imaginary warehouse, as unreliable RFID antennas report them."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import Any

ROUTES: dict[tuple[str, ...], float] = {
    ("dock in", "receiving", "aisle A", "picking", "packing", "dock out"): 0.34,
    ("dock in", "receiving", "aisle B", "picking", "packing", "dock out"): 0.22,
    ("dock in", "receiving", "inspection", "cold store", "picking", "dock out"): 0.2,
    ("dock in", "receiving", "inspection", "quarantine", "returns"): 0.12,
    ("dock in", "cross-dock", "dock out"): 0.12,
}
"""Each route, with the share of pallets that take it."""

_NEIGHBOURS = {
    "dock in": ("receiving", "cross-dock"),
    "receiving": ("dock in", "inspection", "aisle A"),
    "inspection": ("receiving", "quarantine", "cold store"),
    "quarantine": ("inspection", "returns"),
    "returns": ("quarantine", "dock out"),
    "cold store": ("inspection", "aisle B"),
    "aisle A": ("receiving", "aisle B", "picking"),
    "aisle B": ("aisle A", "cold store", "picking"),
    "picking": ("aisle A", "aisle B", "packing"),
    "packing": ("picking", "dock out"),
    "cross-dock": ("dock in", "dock out"),
    "dock out": ("packing", "cross-dock", "returns"),
}
_MISSED = 0.05
_OPENING = datetime(2026, 3, 1, 6)
_SECONDS_BETWEEN_PALLETS = 300
_SECONDS_AT_A_PLACE = 900


def rfid(sequences: int = 2_000, seed: int = 0) -> Iterator[dict[str, Any]]:
    """A timed element-level sequence for each pallet."""
    random = Random(seed)
    for number in range(1, sequences + 1):
        seconds = number * _SECONDS_BETWEEN_PALLETS
        elements, times = [], []
        [route] = random.choices(list(ROUTES), list(ROUTES.values()))
        for index, place in enumerate(route):
            seconds += 1 + round(_SECONDS_AT_A_PLACE * random.lognormvariate(0, 0.8))
            if index == 0 or random.random() > _MISSED:
                elements.append(_reading(random, place))
                times.append(f"{(_OPENING + timedelta(seconds=seconds)).isoformat()}Z")
        yield {"id": f"pallet-{number}", "elements": elements, "times": times}


def _reading(random: Random, place: str) -> dict[str, float]:
    """Most likely the true place. Of the doubt, some goes to a neighbour and some to no pallet."""
    percent = max(1, round(100 * random.betavariate(8, 1.5)))
    confused = round((100 - percent) * random.random())
    reading = {place: percent / 100}
    if confused:
        reading[random.choice(_NEIGHBOURS[place])] = confused / 100
    return reading
