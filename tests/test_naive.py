"""The reference is itself checked: against the known answers, and against possible worlds."""

from itertools import product
from random import Random

import pytest

from tests import naive
from tests.histories import Shape, draw_record
from tests.known_answers import assert_answer, known_answers


@known_answers
def test_known_answers(case):
    mined = naive.mine(naive.Dataset(case["model"], *case["batches"]), **case["options"])
    assert_answer(mined.of_kind(case["options"].get("kind", "all")), case["patterns"])
    if "boundary" in case:
        assert_answer(mined.boundary, case["boundary"])


def test_the_shortcut_for_long_sequences_agrees_with_possible_worlds():
    random, shape = Random(0), Shape("element", items=2, events=6)
    for _ in range(20):
        [seen] = naive.view(naive.Dataset("element", {"sequences": [draw_record(random, shape)]}))
        worlds = naive.worlds(seen, "element")
        assert sum(p for _, p in worlds) == pytest.approx(1)
        for size in (1, 2, 3):
            for pattern in map(naive.pattern_of, product("89", repeat=size)):
                in_worlds = sum(p for world, p in worlds if naive.contains(world, pattern))
                assert naive.chance_by_steps(seen.events, pattern) == pytest.approx(in_worlds)
