"""What is right, worked out slowly and plainly. It shares no code with the package.

Items and ids are text. An event is a sorted tuple of items, and a pattern a tuple of events.
Batches and options are dicts, as in the HTTP API.

    data = Dataset("certain", {"sequences": [{"id": "1", "events": ["a", ["b", "c"]]}]})
    mined = mine(data, min_count=1)
    mined.patterns[(("a",), ("b", "c"))]  # Measures(support=1, probability=1.0, variance=0.0)
"""

import math
import re
from collections import namedtuple
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import count as counting
from itertools import product

TIE = 1e-9

Measures = namedtuple("Measures", "support probability variance")
Seen = namedtuple("Seen", "id events times instances", defaults=(None, None))
"""A sequence in a view. Element-level events are {item: probability}; instances are pairs of
events and probability."""


def event_of(given):
    items = given if isinstance(given, list | tuple | set | frozenset) else [given]
    return tuple(sorted({str(item) for item in items}))


def pattern_of(events):
    return tuple(event_of(event) for event in events)


def length(pattern):
    return sum(len(event) for event in pattern)


def prefix(pattern):
    return (*pattern[:-1], pattern[-1][:-1]) if len(pattern[-1]) > 1 else pattern[:-1]


def time_of(given):
    """A number as it is, and a date in microseconds."""
    if not isinstance(given, str):
        return given
    moment = datetime.fromisoformat(given)
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    return since // timedelta(microseconds=1)


def duration_of(given):
    if not isinstance(given, str):
        return given
    number, unit = re.fullmatch(r"([0-9.]+) ?([a-z]+)", given).groups()
    seconds = {"ms": Fraction(1, 1000), "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}[unit]
    return float(Fraction(number) * seconds * 10**6)


def elapsed(earlier, later):
    """In decimal arithmetic: from 0.1 to 0.8 is 0.7."""
    return float(Decimal(str(later)) - Decimal(str(earlier)))


# The history of a dataset


@dataclass
class Event:
    items: dict
    """From item to probability, which is 1 on certain data."""
    time: float | None
    stamp: int
    """The number of the last record that wrote to it."""


@dataclass
class Stored:
    stamp: int
    events: list = field(default_factory=list)
    instances: list = field(default_factory=list)


class Dataset:
    """Takes valid batches only."""

    def __init__(self, model="certain", *batches):
        self.model = model
        self.sequences = {}
        self._stamps = counting(1)
        self._last_serial = 0
        for batch in batches:
            self.apply(batch)

    def apply(self, batch):
        records = batch.get("sequences", [])
        for id in [*batch.get("delete", []), *(record.get("id") for record in records)]:
            if re.fullmatch("#[1-9][0-9]*", str(id)):
                self._last_serial = max(self._last_serial, int(id[1:]))
        for id in batch.get("delete", []):
            self.sequences.pop(str(id), None)
        if batch.get("delete_before") is not None:
            self._delete_before(time_of(batch["delete_before"]))
        for record in records:
            self._write(record)

    def _delete_before(self, time):
        for id, stored in list(self.sequences.items()):
            had_events = bool(stored.events)
            stored.events = [event for event in stored.events if event.time >= time]
            if had_events and not stored.events:
                del self.sequences[id]

    def _write(self, record):
        if "id" not in record:
            self._last_serial += 1
        id, stamp = str(record.get("id", f"#{self._last_serial}")), next(self._stamps)
        if record.get("replace") or id not in self.sequences:
            self.sequences[id] = Stored(stamp)
        stored = self.sequences[id]
        stored.stamp = stamp
        for instance in record.get("instances", []):
            stored.instances.append((pattern_of(instance["events"]), instance["probability"]))
        new = [dict.fromkeys(event_of(event), 1) for event in record.get("events", [])]
        new += [{str(item): p for item, p in each.items()} for each in record.get("elements", [])]
        for items, time in zip(new, record.get("times") or [None] * len(new), strict=True):
            if items:
                _add_event(stored.events, Event(items, time_of(time), stamp))


def _add_event(events, new):
    if new.time is None:
        events.append(new)
        return
    for event in [event for event in events if event.time == new.time]:
        new.items = event.items | new.items
        events.remove(event)
    events.append(new)
    events.sort(key=lambda event: event.time)


# The view


def view(dataset, **options):
    """The sequences that a miner sees, least recently changed first."""
    parts = [(stored.stamp, id, stored.events) for id, stored in dataset.sequences.items()]
    if (duration := duration_of(options.get("window_duration"))) is not None:
        newest = max((event.time for _, _, events in parts for event in events), default=0)
        parts = [
            (stamp, id, recent)
            for stamp, id, events in parts
            if (recent := [event for event in events if elapsed(event.time, newest) <= duration])
        ]
    if (gap := duration_of(options.get("session_gap"))) is not None:
        parts = [
            (max((event.stamp for event in session), default=stamp), id, session)
            for stamp, id, events in parts
            for session in _sessions(events, gap)
        ]
    parts.sort(key=lambda part: part[0])
    if options.get("window_sequences"):
        parts = parts[-options["window_sequences"] :]
    return [_seen(dataset, id, events, options) for _, id, events in parts]


def _sessions(events, gap):
    sessions = [[]]
    for event in events:
        if sessions[-1] and elapsed(sessions[-1][-1].time, event.time) > gap:
            sessions.append([])
        sessions[-1].append(event)
    return sessions


def _seen(dataset, id, events, options):
    excluded = {str(item) for item in options.get("exclude", ())}

    def filtered(timed_events):
        kept = []
        for items, time in timed_events:
            event = tuple(sorted(set(items) - excluded))
            if event and not (options.get("collapse_repeats") and kept and kept[-1][0] == event):
                kept.append((event, time, items))
        return kept

    if dataset.model == "sequence":
        instances = [
            (tuple(event for event, _, _ in filtered((event, None) for event in events)), p)
            for events, p in dataset.sequences[id].instances
        ]
        return Seen(id, (), None, tuple(instance for instance in instances if instance[0]))
    kept = filtered((event.items, event.time) for event in events)
    times = tuple(time for _, time, _ in kept if time is not None) or None
    if dataset.model == "element":
        elements = tuple({item: given[item] for item in event} for event, _, given in kept)
        return Seen(id, elements, times)
    return Seen(id, tuple(event for event, _, _ in kept), times)


# Containment


def occurrences(events, pattern, times=None, **options):
    """Every tuple of positions at which the pattern occurs within the constraints, in order."""
    limit = {name: math.inf if value is None else value for name, value in _limits(options).items()}
    min_interval = duration_of(options.get("min_interval")) or 0
    times = times or [0] * len(events)
    dead_ends = set()

    def fits(positions, next):
        if not positions:
            return True
        first, last = positions[0], positions[-1]
        return (
            next - last <= limit["max_gap"]
            and next - first <= limit["max_span"]
            and min_interval <= elapsed(times[last], times[next]) <= limit["max_interval"]
            and elapsed(times[first], times[next]) <= limit["max_duration"]
        )

    def extend(positions):
        if len(positions) == len(pattern):
            yield positions
            return
        state, found = (len(positions), positions[:1], positions[-1:]), False
        if state in dead_ends:
            return
        wanted = set(pattern[len(positions)])
        for next in range(positions[-1] + 1 if positions else 0, len(events)):
            if wanted.issubset(events[next]) and fits(positions, next):
                for occurrence in extend((*positions, next)):
                    found = True
                    yield occurrence
        if not found:
            dead_ends.add(state)

    return extend(())


def _limits(options):
    names = ("max_gap", "max_span", "max_interval", "max_duration")
    return {name: duration_of(options.get(name)) for name in names}


def contains(events, pattern, times=None, **options):
    if options.get("min_interval") or any(limit is not None for limit in _limits(options).values()):
        return next(occurrences(events, pattern, times, **options), None) is not None
    rest = iter(events)
    return all(any(set(wanted).issubset(event) for event in rest) for wanted in pattern)


def worlds(seen, model):
    """Each certain sequence that this one may be, with its probability. Absence is left out."""
    if model == "certain":
        return [(seen.events, 1)]
    if model == "sequence":
        return list(seen.instances)
    choices = [[*each.items(), (None, max(0, 1 - sum(each.values())))] for each in seen.events]
    return [
        (tuple((item,) for item, _ in world if item is not None), math.prod(p for _, p in world))
        for world in product(*choices)
    ]


def chance(seen, model, pattern, **options):
    """The probability that the sequence contains the pattern."""
    if model == "element" and len(seen.events) > 3:
        return chance_by_steps(seen.events, pattern)
    found = (
        p for world, p in worlds(seen, model) if contains(world, pattern, seen.times, **options)
    )
    return min(1, sum(found))


def chance_by_steps(elements, pattern):
    """For sequences with too many worlds: follow how many steps have been matched so far."""
    if any(len(event) > 1 for event in pattern):
        return 0
    matched = [1] + [0] * len(pattern)
    for element in elements:
        for step in reversed(range(len(pattern))):
            moving = matched[step] * element.get(pattern[step][0], 0)
            matched[step] -= moving
            matched[step + 1] += moving
    return min(1, matched[-1])


# Probabilities


def distribution(chances):
    """Pr{support = 0}, Pr{support = 1}..."""
    masses = [1.0]
    for p in chances:
        masses = [a * (1 - p) + b * p for a, b in zip([*masses, 0], [0, *masses], strict=True)]
    return masses


def tail(chances, count, method="exact"):
    """Pr{support >= count}."""
    mean, variance = sum(chances), sum(p * (1 - p) for p in chances)
    if method == "poisson":
        if mean == 0:
            return 0.0
        terms = (k * math.log(mean) - mean - math.lgamma(k + 1) for k in range(count))
        return 1 - sum(map(math.exp, terms))
    if method == "normal":
        if variance <= 0:
            return float(mean >= count - 0.5)
        return math.erfc((count - 0.5 - mean) / math.sqrt(2 * variance)) / 2
    return sum(distribution(chances)[count:])


# Mining


def threshold(sequences, min_support=None, min_count=None, **_):
    return max(1, min_count or 1, math.ceil(Fraction(str(min_support or 0)) * sequences))


def mine(dataset, **options):
    return Mined(view(dataset, **options), dataset.model, options)


class Mined:
    """`patterns`, `boundary` and `of_kind(kind)` map patterns to their `Measures`."""

    def __init__(self, seen, model, options):
        self.seen, self.model, self.options = seen, model, options
        self.sequences = len(seen)
        self._chances = {(): dict.fromkeys(range(len(seen)), 1)}
        self._items = [
            {
                item
                for events in (each.events, *(e for e, _ in each.instances or ()))
                for event in events
                for item in event
            }
            for each in seen
        ]
        self.min_count = (
            self._top_k_count() if options.get("top_k") else threshold(len(seen), **options)
        )

    def chances(self, pattern):
        """By number in `seen`, the probability of each sequence that may contain the pattern."""
        if pattern not in self._chances:
            found = {
                n: chance(self.seen[n], self.model, pattern, **self.options)
                for n in self.chances(prefix(pattern))
                if pattern[-1][-1] in self._items[n]
            }
            self._chances[pattern] = {n: p for n, p in found.items() if p > 0}
        return self._chances[pattern]

    def support(self, pattern):
        return sum(self.chances(pattern).values())

    def measures(self, pattern):
        chances = list(self.chances(pattern).values())
        if self.model == "certain":
            return Measures(len(chances), float(len(chances) >= self.min_count), 0.0)
        probability = 0.0
        if len(chances) >= self.min_count:  # CntPrune, which overrules the approximations.
            probability = tail(chances, self.min_count, self.options.get("method", "exact"))
        return Measures(sum(chances), probability, sum(p * (1 - p) for p in chances))

    def is_frequent(self, pattern):
        """Given that its prefix is."""
        least = self.options.get("min_probability", 0.9) - TIE
        return self.measures(pattern).probability >= least

    @cached_property
    def frequent(self):
        """FP, whatever its length."""
        return self._grow(self.is_frequent)

    @cached_property
    def patterns(self):
        return self._results(self.frequent)

    @cached_property
    def boundary(self):
        """BSFP, or SFS under incspan_plus."""
        least = Fraction(str(self.options.get("buffer_ratio", 0.8))) * self.min_count
        frequent = set(self.frequent)

        def is_buffered(pattern):
            return self.support(pattern) >= least - (0 if self.model == "certain" else TIE)

        if self.options.get("algorithm") == "incspan_plus":
            found = self._grow(lambda pattern: pattern in frequent or is_buffered(pattern))
        else:
            found = [c for p in [(), *frequent] for c in self._children(p) if is_buffered(c)]
        return self._results(pattern for pattern in found if pattern not in frequent)

    def of_kind(self, kind):
        contiguous = any(self.options.get(n) is not None for n in ("max_gap", "max_interval"))
        return of_kind(self.patterns, kind, contiguous)

    def _children(self, pattern):
        if length(pattern) == self.options.get("max_length"):
            return
        for item in sorted(set().union(*(self._items[n] for n in self.chances(pattern)))):
            yield (*pattern, (item,))
            if pattern and item > pattern[-1][-1]:
                yield (*pattern[:-1], (*pattern[-1], item))

    def _grow(self, passes):
        found, unexpanded = [], [()]
        while unexpanded:
            children = [child for child in self._children(unexpanded.pop()) if passes(child)]
            found += children
            unexpanded += children
        return found

    def _results(self, patterns):
        shortest = self.options.get("min_length", 1)
        return {p: self.measures(p) for p in patterns if length(p) >= shortest}

    def _top_k_count(self):
        """The support of the k-th pattern, or 1 if there are fewer than k."""
        for count in range(self.sequences, 1, -1):
            found = self._grow(lambda pattern, count=count: self.support(pattern) >= count)
            long_enough = [p for p in found if length(p) >= self.options.get("min_length", 1)]
            if len(long_enough) >= self.options["top_k"]:
                return count
        return 1


def subpatterns(pattern, contiguous=False):
    """All that a pattern contains, but for itself and the empty pattern."""
    found, unexpanded = set(), [pattern]
    while unexpanded:
        current = unexpanded.pop()
        for place, event in enumerate(current):
            if contiguous and len(event) == 1 and 0 < place < len(current) - 1:
                continue
            for item in event:
                rest = tuple(other for other in event if other != item)
                smaller = (*current[:place], *([rest] if rest else []), *current[place + 1 :])
                if smaller and smaller not in found:
                    found.add(smaller)
                    unexpanded.append(smaller)
    return found


def of_kind(patterns, kind, contiguous=False):
    """Those of `patterns`, a mapping to `Measures`, that are of this kind among them."""
    beaten = set()
    for larger in patterns if kind != "all" else ():
        for smaller in subpatterns(larger, contiguous) & patterns.keys():
            equal = abs(patterns[larger].support - patterns[smaller].support) <= TIE
            if kind == "maximal" or (kind == "closed" and equal):
                beaten.add(smaller)
            if kind == "generators" and equal:
                beaten.add(larger)
    return {pattern: measures for pattern, measures in patterns.items() if pattern not in beaten}


def from_table(table):
    """The results in one of the engine's pattern tables, in the form that `Mined` has them."""
    patterns = []
    for parent, code, joined in zip(table.parent, table.item, table.joined, strict=True):
        above, item = patterns[parent] if parent >= 0 else (), str(table.items[code])
        patterns.append((*above[:-1], (*above[-1], item)) if joined else (*above, (item,)))
    found = {
        patterns[row]: Measures(
            table.support[row].item(),
            float(table.support[row] >= table.min_count)
            if table.probability is None
            else table.probability[row].item(),
            0.0 if table.variance is None else table.variance[row].item(),
        )
        for row in table.rows
    }
    assert len(found) == len(table.rows), "a pattern is in the table twice"
    return found
