"""A time that is exactly on a limit is within it, and the next one is not."""

from decimal import Decimal
from random import Random

import pytest

import everspan


def draw_ties():
    """An earlier time, a limit, and the unit of their last digit."""
    yield Decimal("0.1"), Decimal("0.7"), Decimal("0.1")
    yield Decimal("0.1"), Decimal("0.2"), Decimal("0.1")
    yield Decimal(2**53 - 9), Decimal(5), Decimal(1)
    random = Random(0)
    for _ in range(60):
        unit, size = Decimal(10) ** -random.randint(0, 9), 10 ** random.randint(1, 15) // 2
        yield random.randint(-size, size) * unit, random.randint(2, size) * unit, unit


def supports(earlier, later, **options):
    record = {"events": ["a", "b"], "times": [float(earlier), float(later)]}
    result = everspan.mine([record], min_count=1, threads=1, **options)
    assert result.evidence(["a", "b"]).support == (["a", "b"] in result)
    return ["a", "b"] in result


@pytest.mark.parametrize(
    "option", ["min_interval", "max_interval", "max_duration", "session_gap", "window_duration"]
)
def test_limits_are_inclusive_in_decimal(option):
    for earlier, limit, unit in draw_ties():
        past = -unit if option == "min_interval" else unit
        assert supports(earlier, earlier + limit, **{option: float(limit)}), (earlier, limit)
        assert not supports(earlier, earlier + limit + past, **{option: float(limit)})


def test_a_window_states_its_start_in_decimal():
    record = {"events": ["a", "b"], "times": [0.1, 0.8]}
    assert everspan.mine([record], min_count=1, window_duration=0.7).window[:2] == (0.1, 0.8)
