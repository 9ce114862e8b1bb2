"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile `function` to run without the GIL, caching it on disk where that is possible.

    The cache does not notice an edit to a callee in another file, so kernels that call each
    other share a file. Kernels work in arrays that the caller allocates, which lets numba skip
    reference counting (`_nrt`): it would cost two atomic operations for every row taken. Inlining
    spares the copying of whole tuples of arrays at each call.
    """
    options = {"nogil": True, "_nrt": False, "forceinline": True}
    try:
        return cast(_Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # a read-only install and no writable home
        return cast(_Function, numba.njit(function, **options))
