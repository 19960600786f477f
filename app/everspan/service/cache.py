"""What a process keeps in memory so as not to read it from the database again."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, Protocol, TypeVar
from weakref import WeakValueDictionary

_ENTRY_BYTES = 2**16
"""Charged for each entry, so that their number is bounded too."""


class Weighed(Protocol):
    @property
    def nbytes(self) -> int: ...


Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value", bound=Weighed)


class Cache(Generic[Key, Value]):
    """Drops what was least recently used. The newest entry stays, however large it is."""

    def __init__(self, max_bytes: int) -> None:
        self.nbytes = 0
        self._max_bytes = max_bytes
        self._entries: OrderedDict[Key, tuple[Value, int]] = OrderedDict()
        self._locks: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()
        self._guard = threading.RLock()

    def lock(self, name: Hashable) -> threading.Lock:
        """For callers to take turns with a value, or to keep from making it twice."""
        with self._guard:
            return self._locks.setdefault(name, threading.Lock())

    def recent_keys(self) -> list[Key]:
        """The most recently used first."""
        with self._guard:
            return list(reversed(self._entries))

    def get(self, key: Key) -> Value | None:
        with self._guard:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def take(self, key: Key) -> Value | None:
        """Remove a value in order to change it: after a failure it is then simply gone."""
        with self._guard:
            value, size = self._entries.pop(key, (None, 0))
            self.nbytes -= size
            return value

    def put(self, key: Key, value: Value) -> None:
        size = value.nbytes + _ENTRY_BYTES
        with self._guard:
            self.take(key)
            while self._entries and self.nbytes + size > self._max_bytes:
                self.take(next(iter(self._entries)))
            self._entries[key] = value, size
            self.nbytes += size

    def clear(self) -> None:
        with self._guard:
            self._entries.clear()
            self.nbytes = 0
