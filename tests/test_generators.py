import math
from collections import Counter

import pytest

from everspan import generators

GENERATORS = [generators.shop, generators.rfid, generators.sequence_level, generators.element_level]


@pytest.mark.parametrize("generator", GENERATORS)
def test_the_seed_decides_the_records(generator):
    records = list(generator(30, seed=1))
    assert len({record["id"] for record in records}) == 30
    assert records == list(generator(30, seed=1))
    assert records != list(generator(30, seed=2))


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_longer_run_continues_a_shorter_one(generator):
    assert list(generator(40))[:25] == list(generator(25))


def test_sequence_level_data_covers_the_ranges_of_the_paper():
    records = list(generators.sequence_level(300, instances=4, length=6, items=5))
    instances = [instance for record in records for instance in record["instances"]]
    assert {len(record["instances"]) for record in records} == {1, 2, 3, 4}
    assert {len(instance["events"]) for instance in instances} == {1, 2, 3, 4, 5, 6}
    assert {item for instance in instances for item in instance["events"]} == set("12345")
    for record in records:
        assert math.isclose(sum(instance["probability"] for instance in record["instances"]), 1)


def test_a_fifth_of_the_elements_are_drawn_as_uncertain():
    records = generators.element_level(1000, instances=4, length=10, items=30)
    elements = [element for record in records for element in record["elements"]]
    sizes = Counter(map(len, elements))
    assert sizes.keys() == {1, 2, 3, 4}
    assert 1 - sizes[1] / len(elements) == pytest.approx(0.2 * 3 / 4, abs=0.02)
    assert all(math.isclose(sum(element.values()), 1) for element in elements)


def test_an_element_has_no_more_alternatives_than_there_are_items():
    records = generators.element_level(100, instances=9, items=2)
    assert max(len(element) for record in records for element in record["elements"]) == 2


@pytest.mark.parametrize("generator", [generators.shop, generators.rfid])
def test_times_rise_within_a_sequence(generator):
    for record in generator(200):
        assert record["times"] == sorted(set(record["times"]))
        assert len(record["times"]) == len(record.get("events") or record["elements"])
