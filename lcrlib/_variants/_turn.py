"""One turn of a `Variant`: the table that its function is given, and the checks on what it does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from lcrlib._rules import ExtendedState, State, unchecked_state

if TYPE_CHECKING:
    from lcrlib._variants._variant import Variant

NOT_YET = -(2**62)  # table.winner until a turn sets it; -1 would look like the last index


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
