"""A variant of the game as one short function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from functools import cached_property
from keyword import iskeyword
from typing import Any

import numpy as np

from lcrlib._dice import Faces, read_faces, throws
from lcrlib._limits import whole
from lcrlib._rules import Game, State, check_stacks, unchecked_state
from lcrlib._variants._turn import VariantState, after_throw, fields_at, state_of

_FIELDS = ("chips", "seat", "center", "direction", "winner")


def pay(table: Any, throw: Any) -> None:
    """Make the ordinary move, in the `turn` of a `Variant`.

    Each L passes a chip to the previous index and each R to the next, whichever way play goes.
    Each C puts one in the center.

    Examples
    --------
    >>> import lcrlib as lcr
    >>> lcr.solve(Variant(2, pay)).win_probability.round(3).tolist()
    [0.382, 0.618]
    """
    chips, seat = table.chips, table.seat
    chips[seat] -= throw.L + throw.C + throw.R
    chips[seat - 1] += throw.L
    chips[seat + 1 - len(chips)] += throw.R  # counted from the end, so the last seat pays the first
    table.center += throw.C


@dataclass(frozen=True, eq=False)
class Variant:
    """A game of Left, Center, Right in which your own function carries out each throw.

    ``turn(table, throw)`` changes `table` in place. It is not called for a seat with no chips.

    - ``throw.L``, ``.C``, ``.R``, ``.H`` and any other letter of `faces` count the dice.
    - ``table.chips`` holds the stacks, by index from 0, and ``table.seat`` is the roller's index.
    - ``table.center`` is the pot. Chips may move anywhere, but their number must not change.
    - ``table.direction`` is 1 or -1. The next to play is ``table.seat + table.direction``.
    - ``table.winner = index`` ends the game. If no seat has a chip left, nobody wins.

    Parameters
    ----------
    players : int
    turn : function
    chips, max_dice, faces
        As for `Game`, but `faces` may have up to four letters of your own.
    memory : mapping, optional
        More fields of `table`, which keep their values between turns. Give each its first value:
        a whole number, or a list of them.
    last_holder_wins : bool
        Whether a seat wins as soon as it holds every chip in play.

    Examples
    --------
    >>> import lcrlib as lcr
    >>> def jackpot(table, throw):
    ...     lcr.pay(table, throw)
    ...     if throw.C == 3:
    ...         table.chips[table.seat] += table.center
    ...         table.center = 0
    >>> lcr.solve(Variant(3, jackpot)).win_probability.round(5).tolist()
    [0.307, 0.32823, 0.36477]
    """

    players: int
    turn: Callable[[Any, Any], Any]
    _: KW_ONLY
    chips: int | Sequence[int] = 3
    max_dice: int = 3
    faces: Faces = "LCRHHH"
    memory: Mapping[str, Any] = field(default_factory=dict)
    last_holder_wins: bool = True

    def __post_init__(self) -> None:
        game = Game(self.players, chips=self.chips, max_dice=self.max_dice)
        if not callable(self.turn):
            raise TypeError(f"turn must be a function of (table, throw); got {self.turn!r}")
        if not isinstance(self.last_holder_wins, bool):
            raise TypeError(
                f"last_holder_wins must be True or False; got {self.last_holder_wins!r}"
            )
        vars(self).update(
            players=game.players,
            turn=getattr(self.turn, "py_func", self.turn),  # if it comes compiled
            chips=game.chips,
            max_dice=game.max_dice,
            faces=read_faces(self.faces, any_letters=True),
            memory=_read_memory(self.memory),
        )

    @cached_property
    def stacks(self) -> tuple[int, ...]:
        """The starting stack of each seat."""
        return Game(self.players, chips=self.chips).stacks

    def __str__(self) -> str:
        game = str(Game(self.players, chips=self.chips, max_dice=self.max_dice))
        table = game.partition(" with faces")[0]
        return f"{table} with faces {self.faces}, variant {self._name}"

    @property
    def _name(self) -> str:
        return getattr(self.turn, "__name__", type(self.turn).__name__)

    # These three make it follow `Rules`.

    def start(self) -> State:
        """The first state."""
        return unchecked_state(self.stacks, 1)

    def step(self, state: State) -> dict[State, Fraction]:
        """Each state that can follow an unfinished one, with its probability."""
        following: dict[State, Fraction] = {}
        dice = min(state.chips[state.seat - 1], self.max_dice)
        for throw, chance in throws(self.faces, dice).items():
            target = after_throw(self, state, throw)
            following[target] = following[target] + chance if target in following else chance
        return following

    def winner(self, state: State) -> int | None:
        """None while play goes on; then the winning seat, from 1, or 0 for nobody."""
        return state.winner

    def _start_at(self, state: State | None, name: str = "start") -> State:
        """Check a state that a caller gave. A plain one has the first direction and memory."""
        if state is None and name == "start":
            return self.start()
        check_stacks(self.stacks, state, name)
        if type(state) is State:
            return state_of(self, fields_at(self, state), self._last_holder(state))
        if not isinstance(state, VariantState) or dict(state.memory).keys() - self.memory.keys():
            raise ValueError(f"{name} must be a state of this variant; got {state}")
        return state

    def _last_holder(self, plain: State) -> int | None:
        return plain.winner if self.last_holder_wins else None


def check_has_chips(game: Any, what: str) -> None:
    if not isinstance(game, Game | Variant):
        raise TypeError(f"for {what}, game must be a Game or a Variant; got {game!r}")


def _read_memory(memory: Any) -> dict[str, int | tuple[int, ...]]:
    if not isinstance(memory, Mapping):
        raise TypeError(f'memory must be a dict, such as {{"streak": 0}}; got {memory!r}')
    values: dict[str, int | tuple[int, ...]] = {}
    for name, value in memory.items():
        is_name = isinstance(name, str) and name.isidentifier() and not iskeyword(name)
        if not is_name or name in _FIELDS or name.startswith("_"):
            raise ValueError(f"memory must use plain names that table lacks; got {name!r}")
        numbers = np.ravel(value).tolist()
        numbers = [whole(f"memory[{name!r}]", each, -(10**18), 10**18) for each in numbers]
        values[name] = tuple(numbers) if np.ndim(value) else numbers[0]
    return values
