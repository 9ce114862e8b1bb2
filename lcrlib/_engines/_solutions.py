"""What the solvers return."""

from dataclasses import dataclass, field
from fractions import Fraction
from math import log10
from typing import Any

import pandas as pd

from lcrlib._results import _Odds, _Result


@dataclass(frozen=True, eq=False, repr=False)
class Solution(_Result[float]):
    """The result of `solve`.

    Attributes
    ----------
    game : Game or Rules
    start : State or None
    win_probability : Series
        Indexed by seat, from 1.
    no_winner_probability : float
        The chance that the game ends with no winner: 0 under the ordinary ending.
    mean_turns, var_turns, std_turns : float
        Of the turns still to be played, counting those of seats with no chips.
    mean_rolls : float
        The mean number of turns on which dice are thrown.
    error_bound : float
        Every win probability is within this of its true value.
    """

    error_bound: float

    def _method(self) -> str:
        return "solved exactly"


@dataclass(frozen=True, eq=False, repr=False)
class RationalSolution(_Result[Fraction]):
    """The result of `solve_rational`: as `Solution`, but in Fractions (`std_turns` is a float)."""

    def _method(self) -> str:
        return "solved in fractions"

    def _shown(self) -> pd.DataFrame:
        shown = self.to_frame().astype(float)
        if all(p.denominator < 10**20 for p in self.win_probability):
            shown["fraction"] = self.win_probability
        return shown


@dataclass(frozen=True, eq=False, repr=False)
class LargeSolution(_Odds):
    """The result of `solve_large`: an approximation found without sampling.

    Attributes
    ----------
    game : Game
    win_probability : Series
        Indexed by seat, from 1.
    no_winner_probability : float
        The chance that the game ends with no winner: 0 under the ordinary ending. It is what the
        seats' chances leave over, so their errors add up in it.
    error : float
        An estimate, not a bound, of how far any seat's chance may be from its true value.
    start : State or None
    """

    game: Any
    win_probability: pd.Series
    no_winner_probability: float
    error: float
    start: Any = field(default=None, kw_only=True)

    def _rounded(self, chance: float) -> str:
        return f"{chance:.{int(-log10(self.error or 1))}f}"  # a finished game has no error

    def _lines(self) -> tuple[str, str]:
        closing = f"Estimated error of each seat's chance: {self.error:.0e}"
        if self.no_winner_probability:
            places = int(-log10(self.error * self.game.players or 1))
            closing += f". Nobody wins with probability {self.no_winner_probability:.{places}f}"
        position = f", from {self.start}" if self.start is not None else ""
        return f"{self.game}{position}: approximated without sampling", closing
