from collections import Counter
from random import Random

import numpy as np
import pytest

from everspan.engine.data import Dataset, View
from everspan.engine.data.shapes import to_record
from everspan.engine.sequences import Sequences
from everspan.options import MiningOptions
from tests import naive
from tests.histories import MODELS, Shape, as_batch, draw_batch, draw_shape, draw_view_options


def described(view, keys, sequences):
    """By key, each sequence as text that is equal for equal sequences."""
    dataset, found = view.dataset, {}
    for key, id, begin, end in zip(
        keys.tolist(), view.ids(keys), sequences.starts, sequences.starts[1:], strict=False
    ):
        one = Sequences(np.array([0, end - begin]), *(rows[begin:end] for rows in sequences[1:]))
        if dataset.model != "sequence":
            assert set(one.event) == set(range(len(set(one.event))))
        record = to_record(one, dataset.vocabulary.items, dataset.model, dataset.time_kind)
        found[key] = repr(
            (
                id,
                naive.pattern_of(record.get("events", ())),
                [list(element.items()) for element in record.get("elements", ())],
                [
                    (naive.pattern_of(i["events"]), i["probability"])
                    for i in record.get("instances", ())
                ],
                [float(naive.time_of(time)) for time in record.get("times", ())],
            )
        )
    return found


def follow(view, held):
    """Refresh the view, and apply its change to `held`, which must then be its contents."""
    change = view.refresh()
    for key in change.removed_keys.tolist():
        del held[key]
    assert held.keys().isdisjoint(change.added_keys.tolist())
    held |= described(view, change.added_keys, change.added)
    assert held == described(view, *view.contents())
    assert view.size == len(held)


def expected(reference, options):
    elements = reference.model == "element"
    return Counter(
        repr(
            (
                seen.id,
                () if elements else seen.events,
                [list(element.items()) for element in seen.events] if elements else [],
                list(seen.instances or ()),
                [float(time) for time in seen.times or ()],
            )
        )
        for seen in naive.view(reference, **options)
    )


@pytest.mark.parametrize("model", MODELS)
def test_the_changes_of_a_view_add_up_to_the_naive_view(model):
    for seed in range(120 if model == "certain" else 30):
        random = Random(seed)
        shape = draw_shape(random, model)
        options = draw_view_options(random, shape)
        dataset, reference, held = Dataset(model), naive.Dataset(model), {}
        view = View(dataset, MiningOptions(min_count=1, **options))
        for now in range(20):
            batch = draw_batch(random, shape, now)
            dataset.apply(as_batch(batch, model))
            reference.apply(batch)
            if random.random() < 0.1:
                copy = Dataset(model)
                copy.apply(dataset.snapshot())
                dataset, view, held = copy, View(copy, view.options), {}
            if random.random() < 0.3:
                continue
            follow(view, held)
            assert Counter(held.values()) == expected(reference, options), (seed, now, options)


@pytest.mark.parametrize("seed", range(20))
def test_a_frozen_view_ignores_later_batches(seed):
    random = Random(seed)
    shape = draw_shape(random, "certain")
    view = View(Dataset(), MiningOptions(min_count=1, **draw_view_options(random, shape)))
    kept = []
    for now in range(20):
        view.dataset.apply(as_batch(draw_batch(random, shape, now)))
        view.refresh()
        kept.append((view.frozen(), described(view, *view.contents()), view.window))
    for frozen, contents, window in kept:
        assert (described(frozen, *frozen.contents()), frozen.window) == (contents, window)


def test_a_change_holds_only_the_sessions_that_changed():
    def visit(id, *times):
        return {"id": id, "events": ["a"] * len(times), "times": times}

    view = View(Dataset(), MiningOptions(min_count=1, session_gap=5, window_duration=100))
    view.dataset.apply(as_batch({"sequences": [visit("u", 0, 20, 40, 90), visit("v", 50)]}))
    view.refresh()
    view.dataset.apply(as_batch({"sequences": [visit("u", 92), visit("w", 110)]}))
    change = view.refresh()
    assert len(change.removed_keys) == 2
    assert change.added.time.tolist() == [90, 92, 110]
    assert view.window == (10, 110, None)


def test_windows_over_many_sequences():
    """More sequences than fit one block of the index of minima, and enough churn to compact."""
    random, shape = Random(0), Shape(time_kind="number", ids=900, events=8)
    options = {"window_duration": 25, "session_gap": 4, "window_sequences": 700}
    view, reference = View(Dataset(), MiningOptions(min_count=1, **options)), naive.Dataset()
    for now in range(60):
        batch = draw_batch(random, shape, now, most_records=200)
        view.dataset.apply(as_batch(batch))
        reference.apply(batch)
        view.refresh()
        if now % 10 == 9:
            found = Counter(described(view, *view.contents()).values())
            assert found == expected(reference, options)


@pytest.mark.parametrize("seed", range(30))
def test_long_histories_that_change_mostly_at_their_ends(seed):
    random, now = Random(seed), 0
    options = {"session_gap": 2} | random.choice([{}, {"window_duration": 60}])
    options |= random.choice([{}, {}, {"window_sequences": 12}])
    view, reference = View(Dataset(), MiningOptions(min_count=1, **options)), naive.Dataset()
    held = {}
    for _ in range(60):
        batch = {"sequences": []}
        for _ in range(random.randint(1, 3)):
            times = [
                now := now + random.choice([0, 1, 1, 2, 3]) for _ in range(random.randint(0, 3))
            ]
            if random.random() < 0.03:
                times = [time - random.randint(0, 50) for time in times]
            events = random.choices("abc", k=len(times))
            batch["sequences"].append(
                {"id": random.choice("uvw"), "events": events, "times": times}
            )
        if random.random() < 0.1:
            batch["delete_before"] = now - random.randint(30, 120)
        if random.random() < 0.05:
            batch["delete"] = [random.choice("uvw")]
        view.dataset.apply(as_batch(batch))
        reference.apply(batch)
        if random.random() < 0.7:
            follow(view, held)
            assert Counter(held.values()) == expected(reference, options)
