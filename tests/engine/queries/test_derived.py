"""Rules, children, next items and changes."""

from collections import Counter
from random import Random

import pytest
from pytest import approx

import everspan
from everspan.engine.queries import rules as rules_module
from everspan.errors import LimitExceeded
from tests import naive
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


def naive_next_items(mined, history):
    kept = {n: mined.options[n] for n in ("exclude", "collapse_repeats") if n in mined.options}
    limits = {n: mined.options.get(n) for n in ("max_gap", "max_span")}
    (seen,) = naive.view(naive.Dataset("certain", {"sequences": [{"events": history}]}), **kept)
    ranked = []
    for pattern in mined.frequent:
        if len(pattern[-1]) == 1:
            found = naive.occurrences((*seen.events, pattern[-1]), pattern, **limits)
            if ends := [(-1, *at)[-2] for at in found if at[-1] == len(seen.events)]:
                measures = max(ends), naive.length(pattern), confidence(mined, pattern)
                ranked.append((*map(falling, (*measures, mined.support(pattern))), pattern))
    best = {}
    for *_, pattern in sorted(ranked):
        best.setdefault(pattern[-1][0], (pattern[:-1], approx(confidence(mined, pattern))))
    return [(item, *basis) for item, basis in best.items()]


def test_next_items():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        random = Random(seed)
        for history in [(), *(draw_pattern(random, 6) for _ in range(4))]:
            found = [(n.item, n.after, n.confidence) for n in result.next_items(history)]
            assert found == naive_next_items(mined, history), (seed, history)


def test_a_history_is_followed_from_word_to_word():
    for seed in SEEDS:
        mined, result, *_ = draw_case(seed)
        random = Random(seed)
        filler = [(f"other {number}",) for number in range(random.randint(45, 53))]
        history = (*draw_pattern(random, 2), *filler, *draw_pattern(random, 9))
        found = [(n.item, n.after, n.confidence) for n in result.next_items(history)]
        assert found == naive_next_items(mined, history), (seed, history)


@pytest.mark.parametrize("pause", [*range(50, 55), 500])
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
