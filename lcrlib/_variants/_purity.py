"""What a variant's function uses besides its arguments. It may read such things, and no more."""

import dis
import re
import sysconfig
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from lcrlib._variants._turn import rule_error

_LIBRARIES = tuple(map(sysconfig.get_path, ["stdlib", "purelib", "platlib"]))
_RANDOM = re.compile(r"_?random|secrets|numpy\.random.*")

KEEP_IN_MEMORY = (
    'but it must change only table. Keep that in memory: give Variant memory={"streak": 0}, '
    "and use table.streak"
)
NO_DICE = "but it must not throw dice itself. For more chance, add a letter to faces"


@lru_cache(maxsize=1024)
def names_in(code: CodeType, operation: str) -> frozenset[str]:
    """What the instructions of a kind refer to, in a function and in those that it defines."""
    steps = (step for step in dis.get_instructions(code) if re.search(operation, step.opname))
    inner = (names_in(part, operation) for part in code.co_consts if isinstance(part, CodeType))
    return frozenset(str(step.argval) for step in steps).union(*inner)


def globals_read(function: FunctionType) -> dict[str, Any]:
    names = sorted(names_in(function.__code__, "LOAD_GLOBAL") & function.__globals__.keys())
    return {name: function.__globals__[name] for name in names}


def is_own(value: Any, module: str) -> bool:
    """Whether this is a function of the user's, and not of a library."""
    if not isinstance(value, FunctionType) or str(value.__module__).startswith("lcrlib."):
        return False
    return value.__module__ == module or not value.__code__.co_filename.startswith(_LIBRARIES)


def _parts(value: Any, module: str, attributes: set[str]) -> dict[Any, Any]:
    """What can be reached from a value in one step. An entry without a name has a number."""
    if is_own(value, module):
        enclosed = {}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            with suppress(ValueError):  # the variable was never given a value
                enclosed[name] = cell.cell_contents
        defaults = {"a default": value.__defaults__, "a named default": value.__kwdefaults__}
        return globals_read(value) | enclosed | defaults | vars(value)
    if isinstance(value, partial):
        return {"its function": value.func, "an argument": value.args, **value.keywords}
    if isinstance(value, tuple | list | deque | dict):
        entries = value.values() if isinstance(value, dict) else value
        return {n: entry for n, entry in enumerate(entries) if not np.isscalar(entry)}
    if isinstance(value, SimpleNamespace) or type(value).__module__ in (module, "__main__"):
        return {"its class": type(value), **getattr(value, "__dict__", {})}
    names = ["__self__", "__func__"] if callable(value) else []
    if isinstance(value, ModuleType | type):
        names = sorted(attributes | {"__call__"})
    return {name: getattr(value, name) for name in names if hasattr(value, name)}


def outside(game: Any) -> Iterator[tuple[str, Any]]:
    """The variant's function and all that it can reach, each with a name."""
    found, module = [(game._name, game.turn)], getattr(game.turn, "__module__", "")
    seen, attributes = set(), set[str]()
    for name, value in found:
        yield name, value
        if is_own(value, module):
            attributes |= names_in(value.__code__, "ATTR|METHOD")
        if (id(value), len(attributes)) not in seen:
            seen.add((id(value), len(attributes)))
            parts = _parts(value, module, attributes).items()
            found += [(key if isinstance(key, str) else name, part) for key, part in parts]


def snapshot(game: Any) -> tuple[tuple[str, Any], ...]:
    """A key that changes when anything that the function can reach does."""

    def key(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value.dtype, value.shape, value.tobytes()
        if isinstance(value, FunctionType):
            return value.__code__
        try:
            return value if isinstance(value, ModuleType | type | partial) else repr(value)
        except Exception:  # it cannot print itself, so only what `_parts` finds in it is watched
            return id(value)

    return tuple((name, key(value)) for name, value in outside(game))


def check_source(game: Any) -> None:
    """Refuse a function that sets an outer variable or uses random numbers, however rarely."""
    for name, value in outside(game):
        origin = value.__name__ if isinstance(value, ModuleType) else type(value).__module__
        if any(_RANDOM.fullmatch(str(each)) for each in (origin, getattr(value, "__module__", ""))):
            raise rule_error(game, f"{game._name} uses {name}, {NO_DICE}")
        if is_own(value, getattr(game.turn, "__module__", "")):
            code = value.__code__
            enclosed = names_in(code, "STORE_DEREF").intersection(code.co_freevars)
            for variable in sorted(names_in(code, "STORE_GLOBAL") | enclosed):
                raise rule_error(game, f"{game._name} sets {variable}, {KEEP_IN_MEMORY}")
