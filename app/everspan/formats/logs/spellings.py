"""From one date as it is written to the strftime format that reads it and its like."""

import re
from typing import Literal, NamedTuple

DateOrder = Literal["dmy", "mdy", "ymd"]

_DATE = re.compile(
    r"""
    (?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*)? (?(weekday)(?P<after_weekday>,?\ ))
    (?: (?P<compact>[0-9]{8})(?=[T\ ])
      | (?P<first>[0-9]{1,4}|[a-z]{3,9}) (?P<after_first>\.\ |[-/.\ ])
        (?P<second>[0-9]{1,2}|[a-z]{3,9}) (?P<after_second>[.,]\ |[-/.\ ])
        (?P<third>[0-9]{1,4}) )
    (?: (?P<before_clock>\ at\ |,?\ +|[T:_])
        [0-9]{1,2} (?P<colon>[:.]?) [0-9]{2}
        (?P<seconds>(?P=colon)[0-9]{2} (?:(?P<mark>[.,])(?P<fraction>[0-9]{1,9}))? )?
        (?:(?P<before_half>\s?)(?P<half>[ap]m))?
        (?P<zone>\ ?(?:Z|UTC|GMT)?(?P<offset>[-+][0-9]{2}(?::?[0-9]{2})?)?) )?
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Spelling(NamedTuple):
    format: str
    zone: Literal["none", "utc", "offset"]


def orders_of(text: str) -> list[DateOrder]:
    """The orders of day, month and year that the shape of a date leaves open, if it leaves any."""
    parts = _DATE.fullmatch(text)
    if not parts or parts["compact"] or len(parts["first"]) > 2 or not parts["second"].isdigit():
        return []
    return ["dmy", "mdy", "ymd"] if len(parts["third"]) <= 2 else ["dmy", "mdy"]


def spelling_of(text: str, order: DateOrder) -> Spelling | None:
    """`order` settles what the date itself does not."""
    parts = _DATE.fullmatch(text)
    if not parts:
        return None
    format = f"%A{parts['after_weekday']}" if parts["weekday"] else ""
    format += "%Y%m%d" if parts["compact"] else _day_format(parts, order)
    if not parts["before_clock"]:
        return Spelling(format, "none")
    format += f"{parts['before_clock']}{'%I' if parts['half'] else '%H'}{parts['colon']}%M"
    if parts["seconds"]:
        format += f"{parts['colon']}%S"
    if digits := len(parts["fraction"] or ""):
        format += f"{parts['mark']}%{digits}f" if digits in (3, 6, 9) else "%.f"
    if parts["half"]:
        format += f"{parts['before_half']}%p"
    offset = parts["offset"] or ""
    if offset.strip("+-0:"):
        return Spelling(format + parts["zone"].removesuffix(offset) + "%#z", "offset")
    # As literal text, UTC leaves polars on its fast path.
    return Spelling(format + parts["zone"], "utc" if parts["zone"] else "none")


def _day_format(parts: re.Match[str], order: DateOrder) -> str:
    fields = parts["first"], parts["second"], parts["third"]
    if fields[0].isalpha():
        order = "mdy"
    elif len(fields[0]) == 4:
        order = "ymd"
    elif fields[1].isalpha() and (order == "mdy" or len(fields[2]) == 4):
        order = "dmy"
    first, second, third = (
        {"d": "%d", "m": "%B" if field.isalpha() else "%m", "y": "%Y" if field[2:] else "%y"}[role]
        for role, field in zip(order, fields, strict=True)
    )
    return f"{first}{parts['after_first']}{second}{parts['after_second']}{third}"
