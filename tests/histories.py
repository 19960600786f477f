"""Random histories of batches, and random options, for the engine and `naive` alike.

Everything draws from a `random.Random`, which may be a seeded one or Hypothesis's.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from everspan.formats.records import to_batch

MODELS = ("certain", "sequence", "element")


@dataclass(frozen=True)
class Shape:
    """What the data of a history looks like."""

    model: str = "certain"
    time_kind: str | None = None
    items: int = 4
    ids: int = 8
    events: int = 4
    """The most events in a record."""
    event_size: int = 2


def as_batch(batch, model="certain"):
    """The engine's form of a batch that is written as in the HTTP API."""
    return to_batch(
        batch.get("sequences", []),
        model=model,
        delete=batch.get("delete", ()),
        delete_before=batch.get("delete_before"),
    )


def draw_shape(random, model, ids=8):
    return Shape(
        model,
        time_kind=None if model == "sequence" else random.choice([None, "number", "date"]),
        items=random.randint(2, 5),
        ids=ids,
        event_size=random.randint(1, 3),
    )


def draw_batch(random, shape, now, most_records=4):
    """`now` grows along a history. Times lie a little before it, so that some come late."""
    batch = {}
    if random.random() > 0.75:
        batch["delete"] = [_id(random, shape) for _ in range(random.randint(1, 3))]
    if shape.time_kind and random.random() > 0.85:
        batch["delete_before"] = _time(shape, now - random.randint(2, 12))
    batch["sequences"] = [
        draw_record(random, shape, now) for _ in range(random.randint(0, most_records))
    ]
    if random.random() > 0.9:
        for record in batch["sequences"]:
            del record["id"]
    return batch


def draw_record(random, shape, now=0):
    record = {"id": _id(random, shape)}
    if shape.model == "sequence" or random.random() > 0.85:
        record["replace"] = True
    count = random.randint(0, shape.events)
    if shape.model == "sequence":
        record["instances"] = [
            {"events": _events(random, shape, random.randint(0, shape.events)), "probability": p}
            for p in _x_tuple(random, random.randint(0, 3))
        ]
    elif shape.model == "element":
        record["elements"] = [_element(random, shape) for _ in range(count)]
    else:
        record["events"] = _events(random, shape, count)
    if shape.time_kind:
        ticks = [now - random.randint(0, 2 * shape.events) for _ in range(count)]
        if shape.model == "element":
            # Elements that share a time become one, whose probabilities could sum above 1.
            ticks = [tick + random.randint(0, 9999) / 10_000 for tick in ticks]
        record["times"] = [_time(shape, tick) for tick in ticks]
    return record


def draw_view_options(random, shape):
    choices = {
        "window_sequences": lambda: random.randint(1, shape.ids),
        "exclude": lambda: sorted({_item(random, shape) for _ in range(random.randint(1, 2))}),
    }
    if shape.model != "element":
        choices["collapse_repeats"] = lambda: True
    if shape.time_kind:
        choices["window_duration"] = lambda: _duration(shape, random.randint(0, 15))
    if shape.time_kind and shape.model == "certain":
        choices["session_gap"] = lambda: _duration(shape, random.randint(0, 4))
    return _some(random, choices)


def draw_options(random, shape):
    """Any combination that the model supports, but for `algorithm`."""
    thresholds = [
        lambda: {"min_count": random.randint(1, 4)},
        lambda: {"min_support": random.choice([0.2, 0.34, 0.5, 0.75, 1.0])},
        lambda: {"min_support": random.choice([0.2, 0.5]), "min_count": 2},
    ]
    choices = {"min_length": lambda: random.randint(1, 3)}
    options = {
        "buffer_ratio": random.choice([0.8, 0.3, 0.5, 1.0]),
        # One long sequence at a count of 1 has more patterns than `naive` could list.
        "max_length": random.randint(3, 4),
    }
    if shape.model == "certain":
        thresholds.append(lambda: {"top_k": random.randint(1, 12)})
    else:
        options["min_probability"] = random.choice([0.9, 0.05, 0.3, 0.6, 1.0])
        options["method"] = random.choice(["exact", "exact", "normal", "poisson"])
    if shape.model != "element":
        choices["max_gap"] = lambda: random.randint(1, 3)
        choices["max_span"] = lambda: random.randint(0, 4)
    if shape.time_kind and shape.model == "certain":
        choices["min_interval"] = lambda: _duration(shape, random.randint(0, 3))
        choices["max_interval"] = lambda: _duration(shape, random.randint(0, 5))
        choices["max_duration"] = lambda: _duration(shape, random.randint(0, 8))
    options |= random.choice(thresholds)() | _some(random, choices)
    return options | draw_view_options(random, shape)


def _some(random, choices):
    return {name: draw() for name, draw in choices.items() if random.random() > 0.7}


def _id(random, shape):
    number = random.randint(1, shape.ids)
    return f"#{number}" if number % 4 == 0 else f"s{number}"


def _item(random, shape):
    """Low numbers are commoner. Their text order is not their numeric order."""
    return str(8 + min(random.randrange(shape.items), random.randrange(shape.items)))


def _events(random, shape, count):
    sizes = [random.randint(1, shape.event_size) * (random.random() < 0.97) for _ in range(count)]
    return [[_item(random, shape) for _ in range(size)] for size in sizes]


def _element(random, shape):
    return {_item(random, shape): p for p in _x_tuple(random, random.randint(1, shape.event_size))}


def _x_tuple(random, size):
    """Probabilities that sum to at most 1, with exact 0s and 1s among them."""
    shares, left = [], 20
    for _ in range(size):
        shares.append(left if random.random() < 0.3 else random.randint(0, left))
        left -= shares[-1]
    return [share / 20 for share in shares]


def _time(shape, tick):
    if shape.time_kind == "number":
        return round(tick / 10, 5)  # Tenths, which binary numbers cannot hold exactly.
    return (datetime(2026, 3, 1, tzinfo=UTC) + timedelta(minutes=tick)).isoformat()


def _duration(shape, ticks):
    return ticks / 10 if shape.time_kind == "number" else f"{ticks}m"
