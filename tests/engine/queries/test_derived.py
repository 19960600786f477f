"""Rules, children, next items and changes."""

from collections import Counter
from random import Random

import pytest
from pytest import approx

import everspan
from everspan.engine.queries import rules as rules_module
from everspan.errors import InvalidOptions, LimitExceeded
from tests import histories, naive
from tests.engine.queries.cases import SEEDS, draw_case, draw_pattern, falling


def naive_rules(mined, patterns):
    for pattern in sorted(patterns):
        for split in range(1, len(pattern)):
            prefix, rest, support = pattern[:split], pattern[split:], mined.support(pattern)
            confidence, lift = support / mined.support(prefix), None
            if rest in mined.frequent:
                lift = confidence * mined.sequences / mined.support(rest)
            yield dict(prefix=prefix, rest=rest, support=support, confidence=confidence, lift=lift)  # noqa: C408


@pytest.mark.parametrize(
    ("sort", "then"), [("confidence", "support"), ("lift", "support"), ("support", "confidence")]
)
def test_rules(sort, then):
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        min_confidence, min_lift = Random(seed).choice([(0, 0), (0.5, 0), (0.3, 1)])
        expected = [
            rule
            for rule in naive_rules(mined, mined.patterns)
            if rule["confidence"] + 1e-9 >= min_confidence
            and (rule["lift"] or 0) + 1e-9 >= min_lift
        ]
        expected.sort(key=lambda rule: (falling(rule[sort] or 0), falling(rule[then])))
        rules = result.rules(min_confidence=min_confidence, min_lift=min_lift, sort=sort)
        for part in slice(5), slice(None):
            assert [(rule.prefix, rule.rest) for rule in rules[part]] == [
                (rule["prefix"], rule["rest"]) for rule in expected[part]
            ], seed
        for name in "support", "confidence", "lift":
            assert [getattr(rule, name) for rule in rules] == approx([e[name] for e in expected])


def test_too_many_rules_are_refused(monkeypatch):
    result = max((draw_case(seed).result for seed in SEEDS), key=len)
    count = len(result.rules())
    monkeypatch.setattr(rules_module, "MAX_RULES", count)
    assert len(result.rules()) == count
    monkeypatch.setattr(rules_module, "MAX_RULES", count - 1)
    with pytest.raises(LimitExceeded, match="min_confidence"):
        result.rules()


def test_children():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        counts = Counter(map(naive.prefix, mined.frequent))
        for parent in [(), (("unknown",),), *list(mined.frequent)[:10]]:
            expected = [pattern for pattern in mined.frequent if naive.prefix(pattern) == parent]
            expected.sort(key=lambda pattern: (falling(mined.support(pattern)), pattern))
            assert [
                (child.pattern, child.item, child.joined, child.confidence, child.children)
                for child in result.children(parent)
            ] == [
                (p, p[-1][-1], len(p[-1]) > 1, approx(confidence(mined, p)), counts[p])
                for p in expected
            ], seed


def confidence(mined, pattern):
    return mined.support(pattern) / mined.support(naive.prefix(pattern))


TIME_LIMITS = ("min_interval", "max_interval", "max_duration")


def naive_next_items(mined, history, times=None):
    """Tries each item as the next event, at once and as soon after each event as is allowed."""
    options = {n: value for n, value in mined.options.items() if not n.startswith("window")}
    record = {"events": history, "times": times} if times else {"events": history}
    if not times:
        options = {n: options[n] for n in options.keys() - {"session_gap", *TIME_LIMITS}}
    seen = naive.view(naive.Dataset("certain", {"sequences": [record]}), **options)[-1]
    timings = [None]
    if times and seen.times:
        now, pause = max(map(naive.time_of, times)), naive.duration_of(options.get("min_interval"))
        instant = 1 if isinstance(times[0], str) else 0.001
        moments = {now + instant, *(naive.elapsed(-time, pause or 0) for time in seen.times)}
        timings = [(*seen.times, moment) for moment in moments if moment > now]
    ranked = []
    for pattern in (pattern for pattern in mined.frequent if len(pattern[-1]) == 1):
        ends = [
            (-1, *at)[-2]
            for timing in timings
            for at in naive.occurrences((*seen.events, pattern[-1]), pattern, timing, **options)
            if at[-1] == len(seen.events)
        ]
        if ends:
            measures = max(ends), naive.length(pattern), confidence(mined, pattern)
            ranked.append((*map(falling, (*measures, mined.support(pattern))), pattern))
    best = {}
    for *_, pattern in sorted(ranked):
        best.setdefault(pattern[-1][0], (pattern[:-1], approx(confidence(mined, pattern))))
    return [(item, *basis) for item, basis in best.items()]


def next_items(result, *history):
    return [(n.item, n.after, n.confidence) for n in result.next_items(*history)]


def test_next_items_after_a_history_without_times():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        random = Random(seed)
        for history in [(), *(draw_pattern(random, most) for most in (1, 6, 6, 6, 16))]:
            if len(history) > 1 and mined.options.keys() & TIME_LIMITS:
                with pytest.raises(InvalidOptions, match=r"times: the miner has m.._(int|dur)"):
                    result.next_items(history)
            else:
                assert next_items(result, history) == naive_next_items(mined, history), seed


@pytest.mark.parametrize("time_kind", ["number", "date"])
def test_next_items_after_a_history_with_times(time_kind):
    for seed in range(120):
        random = Random(seed)
        shape = histories.Shape(time_kind=time_kind, items=3, events=8)
        options = histories.draw_options(random, shape)
        records = [histories.draw_record(random, shape, 10) for _ in range(10)]
        mined = naive.mine(naive.Dataset("certain", {"sequences": records}), **options)
        result = everspan.mine(records, **options)
        for record in (histories.draw_record(random, shape, 10) for _ in range(5)):
            if all(record["events"]):
                history = record["events"], record["times"]
                assert next_items(result, *history) == naive_next_items(mined, *history), seed


@pytest.mark.parametrize(
    ("limits", "times", "after"),
    [
        ({"max_interval": 5}, [0, 5, 9], "ab"),
        ({"max_interval": 5}, [0, 6, 9], "b"),
        ({"max_interval": 5}, [0, 5, 10], ""),
        ({"min_interval": 2}, [0, 1, 2], "b"),
        ({"max_duration": 9}, [0, 5, 8], "ab"),
        ({"max_duration": 9}, [0, 5, 9], "b"),
        ({"max_duration": 9, "min_interval": 2}, [0, 7, 8], "ab"),
        ({"max_duration": 9, "min_interval": 2}, [0, 8, 8], "b"),
        ({"session_gap": 5}, [0, 6, 7], "b"),
    ],
)
def test_the_next_event_must_still_be_able_to_come_in_time(limits, times, after):
    result = everspan.mine([{"events": list("abc"), "times": [0, 2, 4]}], min_count=1, **limits)
    (found,) = (n for n in result.next_items(["a", "b", "other"], times) if n.item == "c")
    assert found.after == naive.pattern_of(after)


def test_a_history_needs_the_kind_of_times_of_the_data():
    dated = [{"events": ["a"], "times": ["2026-03-01"]}]
    with pytest.raises(InvalidOptions, match="times: give dates"):
        everspan.mine(dated, min_count=1, max_interval="1h").next_items(["a"], [5])


@pytest.mark.parametrize("pause", [1, 500])
@pytest.mark.parametrize("slack", [None, 0, -1])
def test_the_start_of_a_long_history_counts(pause, slack):
    max_gap = None if slack is None else pause + 1 + slack
    result = everspan.mine([["join", "browse", "pay"]], min_count=1, max_gap=max_gap)
    best = result.next_items(["join", *["other"] * pause, "browse"])[0]
    after = (("browse",),) if slack == -1 else (("join",), ("browse",))
    assert (best.item, best.after) == ("pay", after)


@pytest.mark.parametrize("by", ["support", "relative_support"])
def test_changes(by):
    for seed in SEEDS:
        mined, result, earlier_mined, earlier = draw_case(seed)
        expected = []
        for pattern in sorted({*mined.patterns, *earlier_mined.patterns}):
            now, before = (
                each.support(pattern) if pattern in each.patterns else None
                for each in (mined, earlier_mined)
            )
            units = (mined.sequences, earlier_mined.sequences) if by != "support" else (1, 1)
            difference = (now / units[0] if now else 0) - (before / units[1] if before else 0)
            if now is None or before is None:
                kind = "appeared" if now else "vanished"
                expected.append((pattern, kind, now, before, difference))
            elif abs(difference) > 1e-9:
                kind = "rose" if difference > 0 else "fell"
                expected.append((pattern, kind, now, before, difference))
        expected.sort(key=lambda change: falling(abs(change[-1])))
        for kind in None, "appeared", "vanished", "rose", "fell":
            changes = result.changes(earlier, by=by, change=kind)
            assert [
                (c.pattern, c.change, c.support, c.previous_support, c.difference) for c in changes
            ] == [change for change in expected if kind in (None, change[1])], seed
            assert Counter(changes.counts) == Counter(change[1] for change in expected)
