"""The one way in which kernels are compiled."""

import pickle
from collections.abc import Callable
from contextlib import suppress
from inspect import getfile
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.dispatcher import Dispatcher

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

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """numba notices an edit only to a kernel's own file, so add those of its neighbours."""
        known = self._py_func.__globals__.values()
        files = sorted({getfile(each.py_func) for each in known if isinstance(each, Dispatcher)})
        stamps = tuple(crc32(Path(file).read_bytes()) for file in files)
        return super()._index_key(signature, codegen), stamps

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

    Kernels work in arrays that the caller allocates, which lets numba skip reference counting
    (`_nrt`): it would cost two atomic operations for every row taken. Inlining spares the copying
    of whole tuples of arrays at each call.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return np.errstate(over="ignore")(function)  # random numbers wrap round on purpose
    compiled = numba.njit(function, nogil=True, _nrt=False, forceinline=True)
    with suppress(RuntimeError):  # a read-only install and no writable home
        compiled._cache = _Cache(function)
    return cast(_Function, compiled)
