"""One turn, in plain Python and exact fractions. Every engine is tested against this.

A throw is a string with a letter for each die, such as "HLL". A pass is "". Here seats are indices,
from 0, but a winner counts from 1, so that 0 can mean nobody.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from lcrlib._dice import Faces, throws
from lcrlib._limits import counted

OUT = -1  # in place of a count of passes, for a seat that is out

Stacks = tuple[int, ...]


def move(before: Stacks, roller: int, previous: int, following: int, throw: str) -> Stacks:
    """The stacks after a throw: L pays the previous seat, R the following one, and C the center."""
    chips = list(before)
    chips[roller] -= len(throw) - throw.count("H")
    chips[previous] += throw.count("L")
    chips[following] += throw.count("R")
    return tuple(chips)


def nearest_in(passes: Sequence[int], roller: int, way: int) -> int:
    """The first seat that is not out, going one way round the table from the roller."""
    seat = (roller + way) % len(passes)
    while passes[seat] == OUT:
        seat = (seat + way) % len(passes)
    return seat


class ChipGame:
    """What a `Game` and a `Variant` share. Each says what a throw does, and so follows `Rules`."""

    players: int
    max_dice: int
    faces: Faces
    chips: int | Sequence[int]

    @property
    def stacks(self) -> Stacks:
        """The starting stack of each seat."""
        return (self.chips,) * self.players if isinstance(self.chips, int) else tuple(self.chips)

    def start(self) -> Any:
        """The first state."""
        return self._start_at(None)

    def step(self, state: Any) -> dict[Any, Fraction]:
        """Each state that can follow an unfinished one, with its probability."""
        following: dict[Any, Fraction] = {}
        for throw, chance in throws(*self._dice(state)).items():
            target = self._after(state, throw)
            following[target] = following[target] + chance if target in following else chance
        return following

    def winner(self, state: Any) -> int | None:
        """None while play goes on; then the winning seat, from 1, or 0 for nobody."""
        return state.winner

    def _dice(self, state: Any) -> tuple[Faces, int]:
        """The die as it counts on this turn, and how many are thrown."""
        return self.faces, min(state.chips[state.seat - 1], self.max_dice)

    def _description(self) -> dict[str, str]:
        """The phrases that name the game."""
        each = counted(self.stacks[0], "chip", "chips") + " each"
        stacks = f"stacks {', '.join(map(str, self.stacks))}"
        dice = "1 die" if self.max_dice == 1 else f"up to {self.max_dice} dice"
        return {
            "players": f"{self.players:,} players",
            "chips": each if isinstance(self.chips, int) else stacks,
            "dice": f"{dice} with faces {self.faces}",
        }

    def __str__(self) -> str:
        return ", ".join(self._description().values())

    def _start_at(self, state: Any, name: str = "start") -> Any:
        """Check a state that a caller gave, and name it as this game does. None is the start."""
        raise NotImplementedError

    def _after(self, state: Any, throw: str) -> Any:
        raise NotImplementedError


def check_has_chips(game: Any, what: str) -> None:
    if not isinstance(game, ChipGame):
        raise TypeError(f"for {what}, game must be a Game or a Variant; got {game!r}")


def transitions(game: ChipGame, state: Any) -> dict[Any, Fraction]:
    """Give the states that can follow `state` after one turn, with their probabilities.

    A finished game stays where it is. `state` is a position in mid-game, so the modified start
    does not apply; the one exception is the opening state ``game.start()``.

    Parameters
    ----------
    game : Game or Variant
    state : State

    Examples
    --------
    >>> from lcrlib import Game, State
    >>> following = transitions(Game(3), State((2, 3, 1), 1))
    >>> len(following), following[State((0, 4, 2), 2)]
    (10, Fraction(1, 18))
    """
    check_has_chips(game, "transitions")
    state = game._start_at(state, "state")
    return game.step(state) if state.winner is None else {state: Fraction(1)}
