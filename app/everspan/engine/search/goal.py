"""The thresholds of a search. They make the three algorithms out of one code."""

import math
from fractions import Fraction
from typing import NamedTuple

from everspan.engine.probability import METHODS, TIE, least_expected_support
from everspan.engine.tree import UNCERTAIN_UNIT
from everspan.options import MiningOptions

NEVER = 2**62
_LOOKAHEAD_DEVIATIONS = 1.5


class Goal(NamedTuple):
    """A node is *required* if it is frequent, or has a support of `required_from`.

    A search must record the children of required nodes from `needed_from`. While it has nodes to
    spare, it also records from `recorded_from` and expands from `expanded_from`, which saves work
    in later updates. Supports are in the tree's unit.
    """

    count: int  # type: ignore[assignment]
    min_probability: float
    method: int
    max_length: int
    needed_from: int
    required_from: int
    recorded_from: int
    expanded_from: int


def frequent_goal(options: MiningOptions, count: int, uncertain: bool) -> Goal:
    """Find every frequent pattern."""
    needed = count
    if uncertain:
        least = least_expected_support(count, options.min_probability, options.method)
        needed = max(1, math.floor(least * UNCERTAIN_UNIT))
    recorded = expanded = needed
    if options.algorithm != "prefixspan":
        recorded = expanded = min(needed, _buffer_support(options, count, uncertain))
    if options.algorithm == "misp":
        # Print expands frequent patterns alone. Then almost every batch lifts some leaf over the
        # threshold, and pays for a pass over the data. Supports wander by about √count.
        margin = _LOOKAHEAD_DEVIATIONS * math.sqrt(count) * (UNCERTAIN_UNIT if uncertain else 1)
        expanded = needed - min(math.floor(margin), (needed - recorded) // 2)
    return Goal(
        count=count,
        min_probability=options.min_probability - TIE,
        method=METHODS[options.method],
        max_length=options.max_length or NEVER,
        needed_from=needed,
        required_from=NEVER,
        recorded_from=recorded,
        expanded_from=NEVER if options.algorithm == "prefixspan" else expanded,
    )


def boundary_goal(options: MiningOptions, count: int, uncertain: bool) -> Goal:
    """Also find BSFP or, under IncSpan+, SFS."""
    goal = frequent_goal(options, count, uncertain)
    buffer = _buffer_support(options, count, uncertain)
    needed = min(goal.needed_from, buffer)
    return goal._replace(
        needed_from=needed,
        required_from=buffer if options.algorithm == "incspan_plus" else NEVER,
        recorded_from=needed,
        expanded_from=NEVER,
    )


def _buffer_support(options: MiningOptions, count: int, uncertain: bool) -> int:
    buffer = options.buffer_count(count)
    if uncertain:
        return max(1, math.floor((buffer - Fraction(TIE)) * UNCERTAIN_UNIT))
    return math.ceil(buffer)
