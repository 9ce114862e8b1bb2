"""One turn, in plain Python and exact fractions. Every engine is tested against this."""

from fractions import Fraction
from functools import partial

import pandas as pd

from lcrlib._dice import Faces, holding_left, roll_table, throws
from lcrlib._dice import face_chances as face_chances
from lcrlib._limits import whole
from lcrlib._rules import (
    Game,
    Opening,
    State,
    check_game,
    check_state,
    first_state,
    house_rules,
    unchecked_state,
)
from lcrlib._variants._house import GameInProgress
from lcrlib._variants._variant import Variant, check_has_chips


def faces_at(game: Game | Variant, state: State) -> Faces:
    """The faces as they count on the turn played from `state`."""
    return holding_left(game.faces) if isinstance(state, Opening) else game.faces


def after_roll(state: State, left: int, center: int, right: int) -> State:
    """The state after the roller gives these chips away, with no house rule."""
    chips, roller = list(state.chips), state.seat - 1
    following = (roller + 1) % len(chips)
    chips[roller] -= left + center + right
    chips[roller - 1] += left
    chips[following] += right
    return unchecked_state(tuple(chips), following + 1)


def next_states(game: Game, state: State) -> dict[State, Fraction]:
    """`transitions` from a state that is unfinished and known to be valid."""
    dice = min(state.chips[state.seat - 1], game.max_dice)
    after = GameInProgress(game, state).after if house_rules(game) else partial(after_roll, state)
    following: dict[State, Fraction] = {}
    for roll in roll_table(faces_at(game, state), dice):
        target = after(roll.left, roll.center, roll.right)
        if target in following:
            following[target] += roll.probability
        else:
            following[target] = roll.probability
    return following


def transitions(game: Game | Variant, state: State) -> dict[State, Fraction]:
    """Give the states that can follow `state` after one turn, with their probabilities.

    A finished game stays where it is. `state` is a position in mid-game, so the modified start
    does not apply; the one exception is the opening state ``build_chain(game).states[0]``.
    Under a house rule, a state that needs to also carries `passes` (-1 for a seat that is out),
    and its `winner` follows the rule.

    Parameters
    ----------
    game : Game or Variant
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
    check_has_chips(game, "transitions")
    if isinstance(game, Variant):
        state = game._start_at(state, "state")
        return game.step(state) if state.winner is None else {state: Fraction(1)}
    check_state(game, state, "state")
    state = first_state(game, state)
    return next_states(game, state) if state.winner is None else {state: Fraction(1)}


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
    dice = whole("dice", dice, 0, game.max_dice)
    names = pd.Index(list(throws(game.faces, dice)), name="roll")
    return pd.DataFrame(list(roll_table(game.faces, dice)), index=names)
