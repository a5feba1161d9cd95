"""Decorators that compile kernels with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: bool) -> Function:
    jit = {"nogil": True, "error_model": "numpy", **options}
    try:
        return cast(Function, numba.njit(cache=True, **jit)(function))
    except (RuntimeError, OSError):
        # Zipped code with a read-only home has nowhere to keep a cache.
        return cast(Function, numba.njit(**jit)(function))


def kernel(function: Function) -> Function:
    """A compiled function that may allocate arrays."""
    return _compile(function)


def lean(function: Function) -> Function:
    """A kernel that allocates nothing, so passing arrays around costs no reference counts."""
    return _compile(function, _nrt=False)


def inline(function: Function) -> Function:
    """A lean kernel that is merged into its callers."""
    return _compile(function, _nrt=False, forceinline=True)
