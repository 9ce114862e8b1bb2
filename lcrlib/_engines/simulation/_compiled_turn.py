"""A `Variant`, played one game at a time with its `turn` compiled into the loop.

The dice, the chunks and the records are those of the house rules. `table` and `throw` are NumPy
records, which read the same compiled or not, so a turn that numba refuses plays the same games.
"""

import warnings
from collections.abc import Callable
from functools import cached_property
from threading import Event
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from lcrlib._dice import face_chances
from lcrlib._engines.simulation._one_by_one import RECORD, OneByOne, record_type, thrown_dice
from lcrlib._rules import State
from lcrlib._variants._checked import CheckedRules
from lcrlib._variants._play import endless, turn_limit
from lcrlib._variants._reachable import look_ahead
from lcrlib._variants._turn import NOT_YET, after_throw, fault, fields_at, state_of
from lcrlib._variants._variant import Variant, pay

_LOOK_AHEAD = 200  # states checked in plain Python first
_NOW, _BEFORE, _DEALT = range(3)
_OPTIONS = {"boundscheck": True, "forceinline": True, "_nrt": True}

register_jitable(**_OPTIONS)(pay)
_compiled: dict[Any, Any] = {}  # each turn, by all that went into it


class VariantGames(NamedTuple):
    """The games of one chunk, which can be put down and taken up at any roll."""

    tables: np.ndarray  # [_NOW, _BEFORE the last roll, or as _DEALT]
    throw: np.ndarray  # [0]
    counts: np.ndarray  # [face]: the same memory as `throw`
    broke: np.ndarray  # [seat]: whether it has had no chips at the end of a turn
    done: np.ndarray  # [0]: the games finished
    records: np.ndarray
    max_dice: int
    all_chips: int
    last_holder_wins: bool
    turn_limit: int
    detailed: bool  # whether `broke` and the table _BEFORE are kept, which takes time


@register_jitable(forceinline=True)
def _next_seat(seat: int, direction: int, players: int) -> int:
    seat += direction
    if seat < 0:
        return seat + players
    return seat - players if seat >= players else seat


def _play_games(turn: Callable, chunk: VariantGames, totals: np.ndarray) -> None:
    """Play until the records are full or the dice run low. The caller explains any error."""
    tables, throw, counts, broke = chunk.tables, chunk.throw[0], chunk.counts, chunk.broke
    table, used, last = tables[_NOW], 0, len(totals) - chunk.max_dice
    chips, players = table.chips, len(broke)  # len(chips) would be unrolled, and not vectorised
    while chunk.done[0] < len(chunk.records) and used < last:
        record = chunk.records[chunk.done[0]]
        if record.turns == 0:
            tables[_NOW] = tables[_DEALT]
            for each in range(players):  # a first turn that is a pass changes no stack
                broke[each] = chips[each] == 0 and chips[table.seat] == 0

        seat, direction, over = table.seat, table.direction, False
        turns, rolls = record.turns, record.rolls
        while not over and used < last:
            turns += 1
            dice = min(chips[np.uint64(seat)], chunk.max_dice)
            if dice == 0:
                seat = _next_seat(seat, direction, players)
                continue
            codes = totals[np.uint64(used + dice)] - totals[np.uint64(used)]
            for face in range(4):  # a loop of known length is quicker
                counts[face] = codes >> 8 * face & 0xFF
            for face in range(4, len(counts)):
                counts[face] = codes >> 8 * face & 0xFF
            used, rolls = used + dice, rolls + 1
            table.seat = seat & 0xFFFF  # the mask shows the compiler that it is not negative
            if chunk.detailed:
                tables[_BEFORE] = tables[_NOW]
            turn(table, throw)

            held = bits = 0
            for each in range(players):
                held += chips[each]
                bits |= chips[each]  # negative if a stack is, and equal to `held` if one has all
            seat, direction = table.seat, table.direction
            if (bits | table.center) < 0 or held + table.center != chunk.all_chips:
                raise ValueError
            if not -1 <= seat <= players or abs(direction) != 1:
                raise ValueError
            seat = _next_seat(seat, direction, players)
            if chunk.detailed:
                for each in range(players):
                    broke[each] |= chips[each] == 0
            if bits == held > 0 and chunk.last_holder_wins and table.winner == NOT_YET:
                for each in range(players):
                    if chips[each] == held:
                        table.winner = each
            over = held == 0 or table.winner != NOT_YET

        table.seat, record.turns, record.rolls = seat, turns, rolls
        if not over and turns > chunk.turn_limit:
            raise ValueError
        if table.winner != NOT_YET:
            if not 0 <= table.winner < players:
                raise ValueError
            record.winner = table.winner + 1
            record.final_chips, record.was_broke = chips[table.winner], broke[table.winner]
        if over:
            chunk.done[0] += 1


_play_compiled = numba.njit(_play_games, nogil=True, _nrt=False)  # see `kernel` on _nrt


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)


def _freeze(value: Any, module: str, names: list[str]) -> tuple[Any, Any]:
    """A value as numba is to see it, and a key that changes when anything in it does.

    numba builds into a function the values that it reads from outside, so those are in the key.
    Functions from the user's own `module` are compiled too. `names` may be read from `value`.
    """
    if isinstance(value, FunctionType) and value.__module__ == module:
        names = sorted(_names_in(value.__code__))
        scope, cells = value.__globals__, value.__closure__ or ()
        outer = {name: _freeze(scope[name], module, names) for name in names if name in scope}
        enclosed = [_freeze(cell.cell_contents, module, names) for cell in cells]
        copy = FunctionType(
            value.__code__,
            {"__name__": module} | {name: frozen for name, (frozen, _) in outer.items()},
            argdefs=value.__defaults__,
            closure=tuple(CellType(frozen) for frozen, _ in enclosed),
        )
        parts = [*outer.values(), *enclosed, _freeze(value.__defaults__, module, names)]
        return numba.njit(copy, **_OPTIONS), (value.__code__, *(key for _, key in parts))
    if isinstance(value, ModuleType):
        read = {name: vars(value)[name] for name in names if name in vars(value)}
        inner = {name: [other for other in names if other != name] for name in read}
        return value, (value, *(_freeze(read[name], module, inner[name])[1] for name in read))
    if isinstance(value, tuple):
        return value, (type(value), *(_freeze(each, module, names)[1] for each in value))
    if isinstance(value, np.ndarray):
        return value, (value.dtype, value.shape, value.tobytes())
    return value, value if callable(value) else repr(value)


class CompiledVariant(OneByOne):
    def __init__(self, game: Variant, start: State | None) -> None:
        super().__init__(game, start)
        rules = CheckedRules(game, self.state)

        def onward(state: Any) -> list:
            return rules.step(state).states if state.winner is None else []

        look_ahead(game, self.state, onward, _LOOK_AHEAD)
        if isinstance(self._turn, str):
            self.workers = 1
            warnings.warn(
                f"{game._name} runs in plain Python, thousands of times slower, as numba cannot "
                f"compile it: {self._turn}",
                stacklevel=4,
            )

    def __getstate__(self) -> dict[str, Any]:
        return {"game": self.game, "state": self.state}  # another process compiles for itself

    def _chunk(self, games: int, detailed: bool) -> VariantGames:
        game, fields = self.game, fields_at(self.game, self.state)
        table = record_type(**{name: ("i8", np.shape(value)) for name, value in fields.items()})
        letters = face_chances(game.faces)
        counts = np.zeros(len(letters), np.int64)
        return VariantGames(
            tables=np.array([tuple(fields.values())] * 3, table),
            throw=counts.view(record_type(**dict.fromkeys(letters, "i8"))),
            counts=counts,
            broke=np.zeros(game.players, bool),
            done=np.zeros(1, np.int64),
            records=np.zeros(games, RECORD),
            max_dice=game.max_dice,
            all_chips=sum(game.stacks),
            last_holder_wins=game.last_holder_wins,
            turn_limit=turn_limit(game, self.state),
            detailed=detailed,
        )

    @cached_property
    def _turn(self) -> Callable | str:
        """The compiled turn, or the reason why there is none."""
        if not isinstance(self.game.turn, FunctionType):
            return "it is not a plain function"
        try:
            turn, key = _freeze(self.game.turn, self.game.turn.__module__, [])
            turn = _compiled.setdefault(key, turn)
            _play_compiled(turn, self._chunk(0, False), np.zeros(1, np.int64))
        except Exception as error:  # numba has no one class for what it cannot compile
            lines = [line for line in str(error).splitlines() if line and "Failed in" not in line]
            return lines[0][:200] if lines else "try table.chips[:] = in place of table.chips ="
        return turn

    def records(
        self, games: int, seed: int, index: int, stop: Event | None, detailed: bool = True
    ) -> np.ndarray | None:
        chunk, dice = self._chunk(games, detailed), thrown_dice(self.game.faces, seed, index)
        while chunk.done[0] < games:
            if stop and stop.is_set():
                return None
            try:
                if isinstance(self._turn, str):
                    with np.errstate(over="ignore"):  # the totals wrap round on purpose
                        _play_games(self.game.turn, chunk, next(dice))
                else:
                    _play_compiled(self._turn, chunk, next(dice))
            except Exception as error:
                if detailed:
                    raise self._explain(chunk, error) from None
                return self.records(games, seed, index, stop)  # the same dice meet it again
        return chunk.records

    def _explain(self, chunk: VariantGames, error: Exception) -> Exception:
        """Play the last roll again in plain Python, where each mistake has its own message."""
        game, state = self.game, state_of(self.game, chunk.tables[_BEFORE])
        counts = zip(face_chances(game.faces), chunk.counts, strict=True)
        throw = "".join(face * count for face, count in counts)
        try:
            after_throw(game, state, throw)
        except ValueError as mistake:
            return mistake
        if chunk.records[chunk.done[0]].turns > chunk.turn_limit:
            return endless(game, state, throw, chunk.turn_limit)
        return fault(game, state, throw, f"failed when simulated ({error!r})")
