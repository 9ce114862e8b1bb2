"""A `Variant`'s function, compiled, and trusted for as long as it agrees with plain Python.

Compiled code is not Python: its integers wrap round, and it stores 0.5 in one as 0. So it is
compared with the plain function on a sample of turns, and wherever it fails.
"""

from collections.abc import Callable
from functools import cached_property
from types import CellType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from lcrlib._dice import face_chances
from lcrlib._engines._jit import record_type
from lcrlib._rules import State
from lcrlib._variants._purity import globals_read, is_own, snapshot
from lcrlib._variants._sample import sample_turns, warn
from lcrlib._variants._table import pay
from lcrlib._variants._turn import carry_out, where
from lcrlib._variants._variant import Variant

_OPTIONS = {"boundscheck": True, "forceinline": True, "_nrt": True}

register_jitable(**_OPTIONS)(pay)
_compiled: dict[Any, Any] = {}  # each function, by a snapshot of all that went into it


def _compile(function: FunctionType, module: str) -> Callable:
    """Compile a function, together with those of the user's that it calls."""

    def compiled(value: Any) -> Any:
        return _compile(value, module) if is_own(value, module) else value

    scope = {"__name__": module} | {name: compiled(v) for name, v in globals_read(function).items()}
    cells = tuple(CellType(compiled(cell.cell_contents)) for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, scope, argdefs=function.__defaults__, closure=cells)
    return numba.njit(copy, **_OPTIONS)


@numba.njit(nogil=True, _nrt=False)
def _each_turn(turn: Callable, tables: np.ndarray, throws: np.ndarray) -> None:
    for i in range(len(tables)):
        table = tables[i]
        if table.chips[table.seat]:
            try:
                turn(table, throws[i])
            except Exception:
                table.direction = 0  # which no turn may leave, so the row is looked at again


class CompiledTurn:
    """Carries out throws on rows. `counts` has the dice that show L, C, R, H and any other face."""

    def __init__(self, game: Variant, start: State) -> None:
        self.game, self.trusted, self.sample = game, False, sample_turns(game, start)
        if self.sample and isinstance(mistake := self.sample[-1].after, ValueError):
            raise mistake.with_traceback(None)
        shapes = {name: ("i8", np.shape(first)) for name, first in game._first_table.items()}
        self.table_type = record_type(**shapes)
        self.throw_type = record_type(**dict.fromkeys(face_chances(game.faces), "i8"))

    def __getstate__(self) -> dict[str, Any]:  # another process compiles for itself
        return {name: v for name, v in vars(self).items() if name not in ("compiled", "sample")}

    @cached_property
    def compiled(self) -> Callable:
        if not isinstance(self.game.turn, FunctionType):
            raise TypeError("it is not a plain function")
        turn = _compile(self.game.turn, self.game.turn.__module__)
        return _compiled.setdefault(snapshot(self.game), turn)

    def try_compiling(self) -> None:
        """Trust the compiled function if it agrees with the whole sample."""
        turns = self.sample
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            return
        self.trusted, rows = True, np.array([turn.before for turn in turns])
        letters = face_chances(self.game.faces)
        counts = np.array([[turn.throw.count(face) for face in letters] for turn in turns])
        try:
            self.run(rows, counts.copy())
        except Exception as error:  # numba has no one class for what it cannot compile
            lines = [line for line in str(error).splitlines() if line and "Failed in" not in line]
            cause = lines[0][:200] if lines else "try table.chips[:] = in place of table.chips ="
            self.distrust(f"numba cannot compile it: {cause}")
        else:
            for i in np.flatnonzero((rows != [turn.after for turn in turns]).any(axis=1))[:1]:
                self.compare(turns[i].before, counts[i], rows[i])

    def distrust(self, cause: str) -> None:
        if self.trusted:
            self.trusted = False
            warn(self.game, f"runs in plain Python, thousands of times slower, as {cause}")

    def letters(self, counts: np.ndarray) -> str:
        pairs = zip(face_chances(self.game.faces), counts.tolist(), strict=True)
        return "".join(face * count for face, count in pairs)

    def compare(self, before: np.ndarray, counts: np.ndarray, after: np.ndarray | None) -> None:
        """Play a turn again in plain Python, where each mistake has its own message."""
        throw = self.letters(counts)
        if throw and (carry_out(self.game, before, throw) != after).any():
            self.distrust(f"its compiled form differs {where(self.game, before, throw)}")

    def run(self, rows: np.ndarray, counts: np.ndarray) -> None:
        """Carry out a throw on each row, in place. The compiled function may change `counts`."""
        if self.trusted:
            tables, throws = rows.view(self.table_type), counts.view(self.throw_type)
            _each_turn(self.compiled, tables[:, 0], throws[:, 0])
            return
        for row, throw in zip(rows, map(self.letters, counts), strict=True):
            row[:] = carry_out(self.game, row, throw) if throw else row
