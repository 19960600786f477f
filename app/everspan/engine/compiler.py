"""How kernels are compiled: cached on disk, without the GIL and without allocation.

A kernel takes its outputs and its scratch space as arguments. That lets numba drop reference
counting, which otherwise costs more than the work on a small projection.
"""

from collections.abc import Callable
from functools import singledispatch
from typing import Any, Protocol, TypeVar, cast

import numba

from everspan.engine.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Value = TypeVar("Value", covariant=True)


class ByModel(Protocol[Value]):
    def __call__(self, *arguments: Any) -> Value: ...

    def register(self, form: Function, /) -> Function: ...


_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    compiled = numba.njit(**_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        compiled._cache = KernelCache(function)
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
