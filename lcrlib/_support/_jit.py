"""The one way in which kernels are compiled."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
from numba.core import caching, serialize

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Checked(caching.CompileResultCacheImpl):
    """Stores machine code with a checksum: damage to it would otherwise be run."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return crc32(content), content

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, content = stored
        if crc32(content) != checksum:
            raise ValueError("the cached kernel is damaged")
        return super().rebuild(context, pickle.loads(content))


class _Cache(caching.FunctionCache):
    """A cache whose faults cost only a compilation. A damaged pickle can raise any error."""

    _impl_class = _Checked

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: _Function) -> _Function:
    """Compile `function` to run without the GIL, caching it on disk where that is possible.

    The cache does not notice an edit to a callee in another file, so kernels that call each
    other share a file. Kernels work in arrays that the caller allocates, which lets numba skip
    reference counting (`_nrt`): it would cost two atomic operations for every row taken. Inlining
    spares the copying of whole tuples of arrays at each call.
    """
    compiled = numba.njit(function, nogil=True, _nrt=False, forceinline=True)
    with suppress(RuntimeError):  # a read-only install and no writable home
        compiled._cache = _Cache(function)
    return cast(_Function, compiled)
