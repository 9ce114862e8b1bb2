"""A variant of the game as one short function, and the checks on what that function does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from fractions import Fraction
from functools import cached_property
from keyword import iskeyword
from typing import Any

import numpy as np

from lcrlib._dice import Faces, read_faces, throws
from lcrlib._limits import whole
from lcrlib._rules import ExtendedState, Game, State, check_stacks, unchecked_state

NOT_YET = -(2**62)  # table.winner until a turn sets it; -1 would look like the last index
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


@dataclass(frozen=True, slots=True, eq=False)
class VariantState(ExtendedState):
    """A position of a `Variant`.

    Attributes
    ----------
    direction : int
    memory : tuple of (name, value)
        The fields of the variant's memory that differ from their first values.
    winner : int or None
        None while play goes on; then a seat, or 0 for nobody.
    """

    direction: int = 1
    memory: tuple[tuple[str, Any], ...] = ()
    winner: int | None = None  # type: ignore[assignment]

    def _added(self) -> tuple:
        added = self.direction, self.memory, self.winner
        return () if added == (1, (), None) else added

    def __str__(self) -> str:
        words = [State.__str__(self), *(f"{name}={value}" for name, value in self.memory)]
        if self.direction == -1:
            words.append("reversed")
        if self.winner is not None:
            words.append(f"won by {self.winner or 'nobody'}")
        return " ".join(words)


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


class _Fields:
    """The `table` or the `throw` that an uncompiled turn is given."""

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"there is no {name}, only {', '.join(vars(self))}")

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(old := getattr(self, name), np.ndarray):
            old[:] = value
        else:
            vars(self)[name] = int(value)  # as in the compiled loop


def fields_at(game: Variant, state: State) -> dict[str, Any]:
    """What `table` holds at the start of the turn."""
    direction, memory = 1, game.memory
    if isinstance(state, VariantState):
        direction, memory = state.direction, {**memory, **dict(state.memory)}
    fields = {
        "chips": np.array(state.chips, np.int64),
        "seat": state.seat - 1,
        "center": sum(game.stacks) - sum(state.chips),
        "direction": direction,
        "winner": NOT_YET,
    }
    for name, value in memory.items():
        fields[name] = np.array(value, np.int64) if isinstance(value, tuple) else value
    return fields


def state_of(game: Variant, fields: Mapping[str, Any], winner: int | None = None) -> State:
    """The opposite of `fields_at`. A plain `State` is used wherever one says it all."""
    changed = []
    for name, first in game.memory.items():
        value = tuple(fields[name].tolist()) if isinstance(first, tuple) else int(fields[name])
        if value != first:
            changed.append((name, value))
    chips, seat = tuple(fields["chips"].tolist()), int(fields["seat"]) % game.players + 1
    plain = unchecked_state(chips, seat)
    as_at_first = fields["direction"] == 1 and not changed
    if as_at_first and any(chips) and winner == plain.winner == game._last_holder(plain):
        return plain
    return VariantState(chips, seat, int(fields["direction"]), tuple(changed), winner)


def fault(game: Variant, state: State, throw: str, cause: str) -> ValueError:
    """The error for a turn that went wrong, which says where."""
    return ValueError(f"{game._name} {cause}, on the throw {throw} from the position {state}")


def _broken_rule(game: Variant, table: Any) -> str | None:
    chips, last = table.chips.tolist(), game.players - 1
    extra = sum(chips) + table.center - sum(game.stacks)
    if min(chips) < 0:
        return f"left a negative stack, in {chips}"
    if table.center < 0:
        return f"left a negative center, {table.center}"
    if extra > 0:
        return f"made chips from nothing ({extra} too many)"
    if extra < 0:
        return f"lost chips ({-extra} in neither a stack nor table.center)"
    if not -1 <= table.seat <= last + 1:  # one step either way repeats or skips a turn
        return f"set table.seat to {table.seat}, an index off the table (0 to {last})"
    if table.winner != NOT_YET and not 0 <= table.winner <= last:
        return f"set table.winner to {table.winner}, an index off the table (0 to {last})"
    if abs(table.direction) != 1:
        return f"set table.direction to {table.direction}, which must be 1 or -1"
    return None


def after_throw(game: Variant, state: State, throw: str) -> State:
    """The state after a throw such as "HLL", or after a pass, which is ""."""
    table = _Fields(fields_at(game, state))
    if throw:
        letters = [*"LCRH", *game.faces]
        try:
            returned = game.turn(table, _Fields({face: throw.count(face) for face in letters}))
        except Exception as error:
            cause = "used an index off the table" if isinstance(error, IndexError) else "failed"
            raise fault(game, state, throw, f"{cause} ({error!r})") from error
        if returned is not None:
            raise fault(game, state, throw, "returned a value, but it must only change table")
        if mistake := _broken_rule(game, table):
            raise fault(game, state, throw, mistake)

    (holders,) = table.chips.nonzero()
    if table.winner != NOT_YET:
        winner = table.winner + 1
    elif len(holders) == 0:
        winner = 0
    elif len(holders) == 1 and game.last_holder_wins:
        winner = int(holders[0]) + 1
    else:
        winner = None
    table.seat += table.direction
    return state_of(game, vars(table), winner)


class VariantInProgress:
    """A variant that is played a turn at a time, as `GameInProgress` plays a `Game`."""

    def __init__(self, game: Variant, state: State) -> None:
        self._game = game
        self._move_to(state)

    def _move_to(self, state: State) -> None:
        self._state, self.chips, self.seat = state, state.chips, state.seat
        self.winner = state.winner

    def play(self, throw: str) -> None:
        self._move_to(after_throw(self._game, self._state, throw))

    def state(self) -> State:
        return self._state
