"""What the engines return."""

from dataclasses import dataclass, field
from fractions import Fraction
from html import escape
from math import log10, sqrt
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from lcrlib._protocol import name_of

_Number = TypeVar("_Number", float, Fraction)


def seat_index(players: int) -> pd.RangeIndex:
    return pd.RangeIndex(1, players + 1, name="seat")


def by_seat(values: Any, name: str) -> pd.Series:
    return pd.Series(values, index=seat_index(len(values)), name=name)


class _Odds:
    """Prints as a title, a table of the seats, and a closing line."""

    win_probability: pd.Series

    def to_frame(self) -> pd.DataFrame:
        """The result for each seat, as a new table."""
        return self.win_probability.to_frame().copy()

    def _shown(self) -> pd.DataFrame:
        return self.to_frame()

    def _rounded(self, chance: float) -> str:
        return f"{chance:.6f}"

    def _lines(self) -> tuple[str, str]:
        raise NotImplementedError

    def __repr__(self) -> str:
        title, closing = self._lines()
        table = self._shown().to_string(float_format=self._rounded, max_rows=60)
        return f"{title}\n{table}\n{closing}"

    def _repr_html_(self) -> str:
        title, closing = map(escape, self._lines())
        table = self._shown().to_html(float_format=self._rounded, max_rows=60, border=0)
        return f"<p><b>{title}</b></p>{table}<p>{closing}</p>"


@dataclass(frozen=True, eq=False, repr=False)
class _Result(_Odds, Generic[_Number]):
    game: Any  # a Game, or whatever followed Rules
    start: Any
    win_probability: pd.Series
    mean_turns: _Number
    var_turns: _Number
    mean_rolls: _Number
    no_winner_probability: float = field(default=0.0, kw_only=True)

    @property
    def std_turns(self) -> float:
        """The standard deviation of the number of turns."""
        return sqrt(self.var_turns)

    def _method(self) -> str:
        raise NotImplementedError

    def _mean(self) -> str:
        return f"{float(self.mean_turns):.3f}"

    def _lines(self) -> tuple[str, str]:
        position = f", from {self.start}" if self.start is not None else ""
        nobody = self.no_winner_probability
        ending = f". Nobody wins with probability {nobody:.6f}" if nobody else ""
        return (
            f"{name_of(self.game)}{position}: {self._method()}",
            f"Mean length {self._mean()} turns (standard deviation {self.std_turns:.3f}), "
            f"of which {float(self.mean_rolls):.3f} are rolls{ending}",
        )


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
class Simulation(_Result[float]):
    """The result of `simulate`: estimates of what `Solution` holds, and the tallies behind them.

    Attributes
    ----------
    games : int
    wins : Series
        Games won, by seat.
    length_counts : Series
        Games of each length that occurred, indexed by turns.
    seed : int
        Pass it as `rng` to repeat the run.
    """

    games: int
    wins: pd.Series
    length_counts: pd.Series
    seed: int

    @property
    def win_stderr(self) -> pd.Series:
        """The standard error of each win probability."""
        p = self.win_probability
        return np.sqrt(p * (1 - p) / self.games).rename("win_stderr")

    @property
    def mean_turns_stderr(self) -> float:
        """The standard error of `mean_turns`; NaN after a single game."""
        return sqrt(self.var_turns / self.games)

    def to_frame(self) -> pd.DataFrame:
        """The result for each seat, as a new table."""
        return pd.concat([self.win_probability, self.win_stderr, self.wins], axis=1)

    def _method(self) -> str:
        return f"{self.games:,} simulated games, seed {self.seed}"

    def _mean(self) -> str:
        return f"{self.mean_turns:.3f} ± {self.mean_turns_stderr:.3f}"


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
    start: Any = None

    def _rounded(self, chance: float) -> str:
        return f"{chance:.{int(-log10(self.error or 1))}f}"  # a finished game has no error

    def _lines(self) -> tuple[str, str]:
        closing = f"Estimated error of each seat's chance: {self.error:.0e}"
        if self.no_winner_probability:
            places = int(-log10(self.error * self.game.players or 1))
            closing += f". Nobody wins with probability {self.no_winner_probability:.{places}f}"
        position = f", from {self.start}" if self.start is not None else ""
        return f"{self.game}{position}: approximated without sampling", closing
