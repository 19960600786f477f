"""Items as small numbers."""

from bisect import bisect
from collections.abc import Hashable, Iterable
from itertools import repeat

import numpy as np

from everspan.engine.arrays import Ints
from everspan.errors import InvalidData, LimitExceeded

MAX_TEXT_LENGTH = 10_000
"""The most characters in an item or an id."""


def check_texts(texts: list[str], what: str) -> None:
    """Refuse items or ids that could not be stored and served."""
    joined = "".join(texts)
    if len(joined) > MAX_TEXT_LENGTH and len(longest := max(texts, key=len)) > MAX_TEXT_LENGTH:
        raise LimitExceeded(
            f"the {what} that starts {longest[:30]!r} has {len(longest):,} characters; "
            f"the limit is {MAX_TEXT_LENGTH:,}"
        )
    try:
        joined.encode()
    except UnicodeEncodeError as error:
        raise InvalidData(
            f"an {what} holds {joined[error.start]!r}, which is half of a Unicode character"
        ) from None


class Vocabulary:
    """Gives each item a code that never changes. Objects with one text are one item."""

    def __init__(self) -> None:
        self.items: list[Hashable] = []
        """By code, the first object that was given for each text."""
        self.texts: list[str] = []
        self._codes: dict[str, int] = {}
        self._counting: Ints = np.empty(0, np.int32)
        self._order: Ints = np.empty(0, np.int32)
        self._ranks: Ints = np.empty(0, np.int32)

    def __len__(self) -> int:
        return len(self.items)

    def code(self, item: Hashable) -> int | None:
        return self._codes.get(str(item))

    def encode(self, items: Iterable[Hashable]) -> Ints:
        """The codes of the items. Unknown ones are added."""
        objects = list(items)
        texts = list(map(str, objects))
        if not self.items and len(set(texts)) == len(texts):
            self._add(texts, objects)
            return np.arange(len(texts), dtype=np.int32)
        codes = list(map(self._codes.get, texts, repeat(-1)))
        if -1 in codes:
            first_given = dict(zip(reversed(texts), reversed(objects), strict=True))
            new = [text for text in dict.fromkeys(texts) if text not in self._codes]
            self._add(new, map(first_given.__getitem__, new))
            codes = list(map(self._codes.__getitem__, texts))
        return np.array(codes, np.int32)

    def codes(self) -> Ints:
        """All codes, ascending."""
        if len(self._counting) < len(self):
            self._counting = np.arange(2 * len(self), dtype=np.int32)
        return self._counting[: len(self)]

    def ranks(self) -> Ints:
        """By code, each item's place in text order. New items shift places, but not the order."""
        if len(self._order) < len(self):
            self._set_order(self._extended_order())
        return self._ranks

    def truncate(self, size: int) -> None:
        """Forget the items from code `size` on: those of a batch that was refused."""
        for text in self.texts[size:]:
            del self._codes[text]
        del self.texts[size:], self.items[size:]
        self._set_order(self._order[self._order < size])

    def _add(self, texts: list[str], objects: Iterable[Hashable]) -> None:
        check_texts(texts, "item")
        self._codes.update(zip(texts, range(len(self), len(self) + len(texts)), strict=True))
        self.texts += texts
        self.items += objects

    def _extended_order(self) -> Ints:
        text_of = self.texts.__getitem__
        ranked = len(self._order)
        if len(self) - ranked > ranked // 8:
            return np.array(sorted(range(len(self)), key=text_of), np.int32)
        new = sorted(range(ranked, len(self)), key=text_of)
        places = [bisect(self._order.data, text_of(code), key=text_of) for code in new]
        return np.insert(self._order, places, new)

    def _set_order(self, order: Ints) -> None:
        self._order = order
        self._ranks = np.empty(len(order), np.int32)
        self._ranks[order] = np.arange(len(order), dtype=np.int32)
