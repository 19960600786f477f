"""The datasets and miners that `everspan serve --demo` starts with."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from everspan import generators
from everspan.options import MiningOptions, Model


@dataclass(frozen=True)
class Demo:
    name: str
    model: Model
    records: Callable[[], Iterator[dict[str, Any]]]
    miners: dict[str, MiningOptions]


DEMOS = (
    Demo(
        "shop",
        "certain",
        generators.shop,
        {
            "journeys": MiningOptions(min_support=0.02),
            "sessions": MiningOptions(min_support=0.01, session_gap="30m", max_gap=2),
        },
    ),
    Demo(
        "warehouse",
        "element",
        generators.rfid,
        {"routes": MiningOptions(min_support=0.03, min_probability=0.5)},
    ),
)
