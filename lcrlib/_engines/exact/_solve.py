"""The exact functions, each of which hands each game to the method that covers it."""

from typing import Any

import pandas as pd

from lcrlib._engines._choice import engine_for
from lcrlib._protocol import Rules
from lcrlib._results import Solution
from lcrlib._rules import Game, State
from lcrlib._variants._variant import Variant


def solve(game: Game | Variant | Rules, *, start: Any = None) -> Solution:
    """Compute each seat's chance of winning and the length of the game, without sampling.

    Parameters
    ----------
    game : Game, Variant or Rules
    start : State, optional
        A position in mid-game. The work depends on the chips that it holds. For `Rules`,
        any of its states.

    Returns
    -------
    Solution

    Raises
    ------
    TooLargeError
        If the problem does not fit in the free memory, or passes a limit on its states.

    Examples
    --------
    >>> result = solve(Game(3))
    >>> result.win_probability.round(3).tolist(), round(result.mean_turns, 3)
    ([0.307, 0.328, 0.365], 18.863)
    >>> solve(Game(2), start=State((1, 1), seat=1)).win_probability.round(3).tolist()
    [0.333, 0.667]
    """
    return engine_for("solve", game)(game, start)


def length_distribution(game: Game | Variant | Rules, *, start: Any = None) -> pd.Series:
    """Compute the probability that the game lasts exactly t turns.

    Parameters
    ----------
    game : Game, Variant or Rules
    start : State, optional
        A position in mid-game; turns are counted from there.

    Returns
    -------
    Series
        Indexed by t from 1 (or just t = 0, if `start` is a finished game), until less than
        1e-13 is left.

    Raises
    ------
    TooLargeError
        If the problem does not fit in the free memory, or passes a limit on its states.

    Examples
    --------
    >>> length_distribution(Game(2, chips=1)).head(3).round(4).to_dict()
    {1: 0.5, 2: 0.25, 3: 0.125}
    """
    return engine_for("length_distribution", game)(game, start)


def expected_chips(game: Game, *, turns: int = 10, start: State | None = None) -> pd.DataFrame:
    """Compute each seat's expected stack at the start of each turn, as in Table 5.

    The winner of a finished game keeps its chips.

    Parameters
    ----------
    game : Game
    turns : int
    start : State, optional
        A position in mid-game, which becomes turn 1.

    Returns
    -------
    DataFrame
        Rows are turns 1..turns, and columns are seats.

    Raises
    ------
    TooLargeError
        If the problem does not fit in the free memory, or passes a limit on its states.

    Examples
    --------
    >>> expected_chips(Game(4), turns=2).loc[2].round(9).tolist()
    [1.5, 3.5, 3.0, 3.5]
    """
    return engine_for("expected_chips", game)(game, turns, start)
