"""How kernels are compiled: cached on disk, without the GIL and without allocation.

A kernel takes its outputs and its scratch space as arguments. That lets numba drop reference
counting, which otherwise costs more than the work on a small projection.
"""

import hashlib
from collections.abc import Callable
from functools import cache, singledispatch
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, Protocol, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value", covariant=True)


class ByModel(Protocol[Value]):
    def __call__(self, *arguments: Any) -> Value: ...

    def register(self, form: Function, /) -> Function: ...


_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(cache=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        # numba notices a change in a kernel's own file, but not in the files of its callees.
        digests = sorted(_digest(source) for source in _sources(function.__globals__, set()))
        compiled._cache._cache_file._source_stamp = digests
        # Before a load, numba imports all that it could compile with, which doubles start-up.
        # Only code that allocates would need it, and a compilation does it for itself.
        compiled._cache.load_overload = compiled._cache._load_overload
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a `step` into its callers, where passing its arguments would outweigh its work."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def by_model(declaration: Callable[..., Value]) -> ByModel[Value]:
    """Declare a step that has a form for each type of its first argument, a named tuple.

    Add forms with `@declaration.register`. The choice is made when the caller is compiled.
    """
    generic = singledispatch(declaration)

    def choose(*arguments: Any) -> Callable[..., Any]:
        form = inlined(generic.dispatch(arguments[0].instance_class))
        return lambda *arguments: form(*arguments)

    options = {**_OPTIONS, "forceinline": True}
    numba.extending.overload(generic, jit_options=options, strict=False)(choose)
    return cast(ByModel[Value], generic)


def _sources(namespace: dict[str, Any], found: set[str]) -> set[str]:
    """Add the file of a module, and the files of the compiled functions that it can reach."""
    if namespace["__file__"] not in found:
        found.add(namespace["__file__"])
        for value in list(namespace.values()):
            if isinstance(value, numba.core.dispatcher.Dispatcher):
                _sources(value.py_func.__globals__, found)
            elif isinstance(value, FunctionType) and hasattr(value, "registry"):
                for form in value.registry.values():
                    _sources(form.__globals__, found)
            elif isinstance(value, ModuleType) and value.__name__.startswith("everspan."):
                _sources(vars(value), found)
    return found


@cache
def _digest(source: str) -> str:
    return hashlib.sha256(Path(source).read_bytes()).hexdigest()
