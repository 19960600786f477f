"""Keeps the frequent sequential patterns of a growing database exactly current."""

from importlib import import_module
from typing import TYPE_CHECKING

from everspan import errors
from everspan.errors import EverspanError

if TYPE_CHECKING:
    from everspan.client import Client
    from everspan.formats.reading import read
    from everspan.library import Miner, mine
    from everspan.result import Result

__all__ = ["Client", "EverspanError", "Miner", "Result", "errors", "mine", "read"]

# Imported on first use, so that a client does not load the engine, nor the engine an HTTP library.
_MODULES = {
    "Client": "client",
    "Miner": "library",
    "Result": "result",
    "mine": "library",
    "read": "formats.reading",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'everspan' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"everspan.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
