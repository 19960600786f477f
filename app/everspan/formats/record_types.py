"""Which Python types may stand where in a record."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from everspan.errors import InvalidData

Where = Callable[[int], str]
"""Names the place of a value in an error message, given its number in a flat list."""


def check_types(
    values: Sequence[Any], accepts: Callable[[type], bool], where: Where, expected: str
) -> None:
    if not all(map(accepts, set(map(type, values)))):
        place = next(n for n, value in enumerate(values) if not accepts(type(value)))
        raise InvalidData(f"{where(place)}: {values[place]!r:.60} is not {expected}")


def is_list(kind: type) -> bool:
    is_series = hasattr(kind, "to_list")
    return is_series or (
        issubclass(kind, Sequence | np.ndarray) and not issubclass(kind, str | bytes)
    )


def is_event(kind: type) -> bool:
    return is_list(kind) or issubclass(kind, set | frozenset)


def is_item(kind: type) -> bool:
    """Floats and None mostly stand for missing values, and True would pass for 1."""
    unfit = (type(None), bool, np.bool_, float, np.floating, bytes)
    if kind.__name__ in ("NAType", "NaTType"):  # The missing values of pandas.
        return False
    return issubclass(kind, Hashable) and not is_event(kind) and not issubclass(kind, unfit)


def is_mapping(kind: type) -> bool:
    return issubclass(kind, Mapping)


def is_number(kind: type) -> bool:
    return kind is not bool and issubclass(kind, Real | Decimal)


def is_flag(kind: type) -> bool:
    return kind in (bool, np.bool_, type(None))
