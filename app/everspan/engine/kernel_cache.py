"""numba's cache of compiled code, mended for kernels that span files and processes that share it.

This leans on private parts of `numba.core.caching`. The tests notice if those change.
"""

import hashlib
import inspect
import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

_ENGINE = Path(__file__).parent


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # numba would notice a change in a kernel's own file, but not in what that imports.
        depth_in_layer = max(function.__module__.count(".") - 2, 0)
        layer = Path(inspect.getfile(function)).parents[depth_in_layer]
        stamp = (numba.__version__, _digest(_ENGINE), _digest(layer))
        self._cache_file = _FilesBySignature(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Before a load, numba imports all that it could compile with, which doubles start-up.
        # Only code that allocates would need it, and a compilation does it for itself.
        return self._load_overload(signature, context)


class _FilesBySignature(IndexDataCacheFile):  # type: ignore[misc]
    """Each file is written in one step, and says what it was compiled from.

    numba numbers its files and lists them in an index. Two processes that compile at once can take
    the same number, and then one signature runs the machine code of the other.
    """

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), (self._source_stamp, self._dump(data)))

    def load(self, key: Any) -> Any:
        try:
            stamp, dumped = self._load_data(self._name(key))
        except OSError:
            return None
        return pickle.loads(dumped) if stamp == self._source_stamp else None

    def _name(self, key: Any) -> str:
        return str(self._data_name(int(hashlib.sha256(repr(key).encode()).hexdigest()[:16], 16)))


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(sources).hexdigest()
