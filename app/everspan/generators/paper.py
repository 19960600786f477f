"""The generators of Zhao, Yan and Ng, sections 7.1 and 7.2. Their (n, m, l, d) are spelled out."""

from collections.abc import Iterator
from random import Random
from typing import Any

_UNCERTAIN_SHARE = 0.2


def sequence_level(
    sequences: int = 10_000, instances: int = 5, length: int = 20, items: int = 30, seed: int = 0
) -> Iterator[dict[str, Any]]:
    """Sequences of 1 to `instances` instances, each of 1 to `length` uniformly drawn items."""
    random = Random(seed)
    names = _names(items)
    for number in range(1, sequences + 1):
        drawn = [
            {"events": random.choices(names, k=random.randint(1, length)), "probability": chance}
            for chance in _probabilities(random, random.randint(1, instances))
        ]
        yield {"id": f"s{number}", "instances": drawn}


def element_level(
    sequences: int = 10_000, instances: int = 5, length: int = 20, items: int = 30, seed: int = 0
) -> Iterator[dict[str, Any]]:
    """Sequences of 1 to `length` elements. A fifth of them have 1 to `instances` alternatives."""
    random = Random(seed)
    names = _names(items)

    def element() -> dict[str, float]:
        if random.random() >= _UNCERTAIN_SHARE:
            return {random.choice(names): 1.0}
        alternatives = random.sample(names, random.randint(1, min(instances, items)))
        return dict(zip(alternatives, _probabilities(random, len(alternatives)), strict=True))

    for number in range(1, sequences + 1):
        yield {
            "id": f"s{number}",
            "elements": [element() for _ in range(random.randint(1, length))],
        }


def _names(items: int) -> list[str]:
    return [str(item) for item in range(1, items + 1)]


def _probabilities(random: Random, count: int) -> list[float]:
    """Uniform weights, scaled to sum to 1."""
    weights = [1.0 - random.random() for _ in range(count)]
    total = sum(weights)
    return [weight / total for weight in weights]
