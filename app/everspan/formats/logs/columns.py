"""Which column of an event log plays which role."""

import re
from collections.abc import Callable, Sequence
from itertools import chain

from everspan.errors import InvalidData
from everspan.formats.options import ReadOptions
from everspan.formats.source import composed, quoted

Columns = dict[str, int]
"""By role, a column's number from 0. The roles are id, item, time, probability and clock: the
time of day, where it stands apart from the date."""

# For each role, the usual names and then those that count only if none of the first is there.
_USUAL = {
    "id": (
        "id user_id case_id case:concept:name sequence_id seq_id session_id customer_id",
        "user case session customer sid uid visitor_id visit_id client_id member_id member_number "
        "patient_id patient device_id account_id trace_id user_pseudo_id distinct_id",
        "sequence trace order_id",
    ),
    "item": (
        "item event activity concept:name item_name event_name event_type activity_name",
        "item_id item_description action page url product product_id product_name sku state",
    ),
    "time": (
        "time timestamp time:timestamp date date_time event_time event_timestamp ts",
        "event_date created_at occurred_at order_date invoice_date purchase_date start_time "
        "start_timestamp complete_timestamp step",
    ),
    "probability": ("probability prob proba",),
}
_OPTIONAL = ("time", "probability")
MIDNIGHT = "[T ]0?0:00[0:.]*"
"""The end of a day that a spreadsheet or a frame keeps as a date and time."""
_DAY_PART = r"[0-9]{1,4}[-/. ](?:[0-9]{1,2}|[A-Za-z]{3,9})[-/. ][0-9]{2,4}"
_DATE = re.compile(_DAY_PART + r"(?:[T ,:].*)?")
_DAY = re.compile(_DAY_PART + f"(?:{MIDNIGHT})?")
_CLOCK = re.compile(r"[0-9]{1,2}:[0-9]{2}.*")
_NUMBER = re.compile(r"[0-9][0-9.,]*")
_TIME_NAME = re.compile(r"^time|time$|timestamp|epoch|date$")
_DATE_PARTS = ("day", "hour")
_MOST_LISTED = 40


def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", composed(name)).casefold()


_TIERS = {
    role: [set(map(_key, names.split())) for names in tiers] for role, tiers in _USUAL.items()
}


def is_usual(name: str, role: str | None = None) -> bool:
    roles = [role] if role else _TIERS
    return any(_key(name) in tier for each in roles for tier in _TIERS[each])


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(cell) is not None


def match_columns(
    names: Sequence[str] | None, width: int, options: ReadOptions
) -> dict[str, list[int]]:
    """For each role that is given or has a usual name, the columns that could be meant."""
    keys = list(map(_key, names or ()))
    matches: dict[str, list[int]] = {}
    for role, given in options.columns.items():
        exact = [n for n, name in enumerate(names or ()) if name == given]
        if isinstance(given, int):
            matches[role] = [given - 1] if given <= width else exact
        elif exact or role not in _OPTIONAL or given.lower() != "none":
            matches[role] = exact or [n for n, key in enumerate(keys) if key and key == _key(given)]
    taken = {column for columns in matches.values() for column in columns}
    for role, tiers in _TIERS.items():
        ranked = [
            [n for n, key in enumerate(keys) if key in tier and n not in taken] for tier in tiers
        ]
        if role not in options.columns and any(ranked):
            best = next(filter(None, ranked))
            # Beside any other name for an id, a bare `id` may well number the rows.
            is_bare = any(keys[n] == "id" for n in best)
            matches[role] = sorted(chain(*ranked)) if is_bare else best
    return matches


def choose_columns(
    names: Sequence[str] | None,
    width: int,
    rows: Sequence[Sequence[str]],
    options: ReadOptions,
    advice: str = "",
) -> Columns:
    """The column of each role, given the first rows. What is not certain is asked for."""
    matches = match_columns(names, width, options)
    first_row = [*rows[0], *[""] * width][:width] if rows else []
    labels = list(map(quoted, names or ())) or [
        f"{number} ({quoted(cell)})" for number, cell in enumerate(first_row, 1)
    ]
    listed = ", ".join(labels[:_MOST_LISTED] + ["..."] * (width > _MOST_LISTED))

    def is_like(shape: re.Pattern[str], column: int) -> bool:
        return bool(rows) and all(shape.fullmatch("".join(row[column:][:1])) for row in rows)

    if not width:
        raise InvalidData("the table has no columns")
    for role, given in options.columns.items():
        if matches.get(role) == []:
            raise InvalidData(f"{role}_column: there is no column {given!r:.60} among {listed}")
    if missing := [role for role in ("id", "item") if role not in matches]:
        raise InvalidData(
            f"the columns are {listed}; set {' and '.join(f'{role}_column' for role in missing)}"
            f"{'' if 'time' in matches else ' (and time_column, if there is one)'} "
            f"to a name, or to a number from 1{advice}"
        )
    if names and "time" in matches and options.time_column is None:
        unused = sorted(set(range(width)).difference(*matches.values()))
        matches |= _finest_time(matches["time"], {n: names[n] for n in unused}, is_like)
    for role, found in matches.items():
        if len(found) > 1:
            raise InvalidData(
                f"the {role} could be in column {' or '.join(labels[n] for n in found[:5])}; "
                f"set {role}_column to a name, or to a number from 1"
            )
    columns = {role: found[0] for role, found in matches.items()}
    if columns["id"] == columns["item"]:
        raise InvalidData("id_column and item_column are the same column")
    if names and "time" not in columns and options.time_column is None:
        for column in range(width):
            counts_time = _TIME_NAME.search(_key(names[column])) and is_like(_NUMBER, column)
            if column not in columns.values() and (counts_time or is_like(_DATE, column)):
                raise InvalidData(
                    f"column {labels[column]} seems to hold times; set time_column to it, "
                    "or to none to keep the rows in their order"
                )
    return columns


def _finest_time(
    best: list[int], unused: dict[int, str], is_like: Callable[[re.Pattern[str], int], bool]
) -> dict[str, list[int]]:
    """Read alone, a column of days would make one event of all that happened on a day."""
    usual = [n for n, name in unused.items() if is_usual(name, "time") or _key(name) in _DATE_PARTS]
    days = [column for column in best + usual if is_like(_DAY, column)]
    clocks = [column for column in best + usual if is_like(_CLOCK, column)]
    if len(days) == len(clocks) == 1 and set(best) <= {*days, *clocks}:
        return {"time": days, "clock": clocks}
    if best[0] not in days:
        return {}
    # A name such as watch_time may be that of a duration, so these are asked about.
    timelike = [n for n, name in unused.items() if n in usual or _TIME_NAME.search(_key(name))]
    finer = [
        n
        for n in timelike
        if is_like(_CLOCK, n)
        or (is_like(_DATE, n) and not is_like(_DAY, n))
        or (is_like(_NUMBER, n) and _key(unused[n]) != "day")
    ]
    return {"time": best + finer}
