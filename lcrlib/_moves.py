"""One turn in plain Python and exact fractions: the oracle for every engine."""

from fractions import Fraction
from functools import lru_cache, partial
from math import factorial
from typing import NamedTuple

import pandas as pd

from lcrlib._house import NEVER, PLAYING, take_turn
from lcrlib._limits import whole
from lcrlib._rules import (
    Game,
    Opening,
    State,
    check_game,
    check_state,
    first_state,
    house_rules,
    passes_of,
    seats_in,
    simplest,
    unchecked_state,
)


def rule_pair(game: Game) -> tuple[bool, int]:
    """The house rules as `take_turn` takes them."""
    return game.dot_to_win, NEVER if game.out_after is None else game.out_after


class Table:
    """A game in progress, which each turn changes in place. `seat` counts from 1."""

    def __init__(self, game: Game, state: State) -> None:
        self.chips, self.passes = list(state.chips), list(passes_of(state))
        self.seat, self.winner, self._rules = state.seat, state.winner, rule_pair(game)
        self.holders = len(self.chips) - self.chips.count(0)
        before, after, seats = [0] * game.players, [0] * game.players, seats_in(state)
        for seat, following in zip(seats, seats[1:] + seats[:1], strict=True):
            after[seat], before[following] = following, seat
        self.rows = self.chips, self.passes, before, after

    def play(self, left: int, center: int, right: int) -> None:
        seat, self.holders, winner = take_turn(
            self.rows, self.seat - 1, self.holders, (left, center, right), self._rules
        )
        self.seat, self.winner = seat + 1, None if winner == PLAYING else winner

    def state(self) -> State:
        chips, passes = tuple(self.chips), tuple(self.passes)
        return simplest(chips, self.seat, passes, self.winner, dot_to_win=self._rules[0])

    def after(self, left: int, center: int, right: int) -> State:
        """The state to which a throw would lead, leaving this table as it is."""
        rows, moves = list(map(list.copy, self.rows)), (left, center, right)
        seat, _, winner = take_turn(rows, self.seat - 1, self.holders, moves, self._rules)
        ending = None if winner == PLAYING else winner
        return simplest(tuple(rows[0]), seat + 1, tuple(rows[1]), ending, self._rules[0])


def faces_at(game: Game, state: State) -> str:
    """The faces as they count on the turn played from `state`."""
    return game.faces.replace("L", "H") if isinstance(state, Opening) else game.faces


def face_chances(faces: str) -> dict[str, Fraction]:
    """The chance that one die shows L, C, R and H."""
    return {face: Fraction(faces.count(face), len(faces)) for face in "LCRH"}


class Roll(NamedTuple):
    left: int
    center: int
    right: int
    hold: int
    probability: Fraction


@lru_cache(maxsize=1024)
def roll_table(faces: str, dice: int) -> tuple[Roll, ...]:
    """Every possible throw of `dice` dice, ignoring order, with its multinomial probability."""
    rolls = []
    for hold in range(dice, -1, -1):
        for left in range(dice - hold, -1, -1):
            for center in range(dice - hold - left, -1, -1):
                counts = (left, center, dice - hold - left - center, hold)
                chance = Fraction(factorial(dice), len(faces) ** dice)
                for face, count in zip("LCRH", counts, strict=True):
                    chance *= Fraction(faces.count(face) ** count, factorial(count))
                if chance:
                    rolls.append(Roll(*counts, chance))
    return tuple(rolls)


def after_roll(state: State, left: int, center: int, right: int) -> State:
    """The state after the roller gives these chips away, with no house rule."""
    chips, roller = list(state.chips), state.seat - 1
    following = (roller + 1) % len(chips)
    chips[roller] -= left + center + right
    chips[roller - 1] += left
    chips[following] += right
    return unchecked_state(tuple(chips), following + 1)


def roll_outcomes(game: Game, *, dice: int = 2) -> pd.DataFrame:
    """List the outcomes of one throw with their exact probabilities, as in Table 2.

    Parameters
    ----------
    game : Game
    dice : int
        How many dice are thrown, up to ``game.max_dice``.

    Returns
    -------
    DataFrame
        A row for each outcome, such as "HL", with columns left, center, right, hold and
        probability (a Fraction).

    Examples
    --------
    >>> roll_outcomes(Game(3), dice=3).probability["HRR"]
    Fraction(1, 24)
    """
    check_game(game)
    rolls = roll_table(game.faces, whole("dice", dice, 0, game.max_dice))
    names = ["H" * r.hold + "L" * r.left + "C" * r.center + "R" * r.right for r in rolls]
    return pd.DataFrame(list(rolls), index=pd.Index(names, name="roll"))


def transitions(game: Game, state: State) -> dict[State, Fraction]:
    """Give the states that can follow `state` after one turn, with their probabilities.

    A finished game stays where it is. `state` is a position in mid-game, so the modified start
    does not apply; the one exception is the opening state ``build_chain(game).states[0]``.
    Under a house rule, a state that needs to also carries `passes` (-1 for a seat that is out),
    and its `winner` follows the rule.

    Parameters
    ----------
    game : Game
    state : State

    Returns
    -------
    dict of State to Fraction

    Examples
    --------
    >>> following = transitions(Game(3), State((2, 3, 1), 1))
    >>> len(following), following[State((0, 4, 2), 2)]
    (10, Fraction(1, 18))
    """
    check_state(game, state, "state")
    state = first_state(game, state)
    return next_states(game, state) if state.winner is None else {state: Fraction(1)}


def next_states(game: Game, state: State) -> dict[State, Fraction]:
    """`transitions` from a state that is unfinished and known to be valid."""
    following: dict[State, Fraction] = {}
    dice = min(state.chips[state.seat - 1], game.max_dice)
    after = Table(game, state).after if house_rules(game) else partial(after_roll, state)
    for roll in roll_table(faces_at(game, state), dice):
        target = after(roll.left, roll.center, roll.right)
        chance = roll.probability
        following[target] = following[target] + chance if target in following else chance
    return following
