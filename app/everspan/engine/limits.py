"""The constraints on an occurrence, in the form that kernels take."""

import math
from typing import NamedTuple

from everspan.options import MiningOptions, TimeKind


class Limits(NamedTuple):
    """As in `MiningOptions`, with times in the data's unit. No limit is infinite, or 0."""

    max_gap: float
    max_span: float
    min_interval: float
    max_interval: float
    max_duration: float


def limits_of(options: MiningOptions, time_kind: TimeKind | None) -> Limits:
    """Data that is still empty has no kind of time, and needs no limits on it."""
    least, *most = (
        options.duration(name, time_kind) if time_kind else None
        for name in ("min_interval", "max_interval", "max_duration")
    )
    gap, span, interval, duration = (
        math.inf if limit is None else float(limit)
        for limit in (options.max_gap, options.max_span, *most)
    )
    return Limits(gap, span, least or 0.0, interval, duration)
