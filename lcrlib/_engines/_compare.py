"""Reading a result, and saying no more than it can support."""

from collections.abc import Iterable
from itertools import groupby
from math import log

import numpy as np
import pandas as pd

from lcrlib._engines._solutions import LargeSolution, RationalSolution, Solution
from lcrlib._results import Simulation

_APART = 3  # standard errors between two seats before one is called better
_RISK = 0.01  # that `most_gained` is ever wrong about the best seat
_BETS = 0.5 ** np.arange(1, 21)

AnyResult = Solution | RationalSolution | LargeSolution | Simulation


def method(result: AnyResult) -> str:
    """Say how a result was found.

    Examples
    --------
    >>> from lcrlib import Game, simulate
    >>> method(simulate(Game(3), games=1000))
    'simulated, 1,000 games'
    """
    if isinstance(result, Simulation):
        return f"simulated, {result.games:,} games"
    return "approximated without sampling" if isinstance(result, LargeSolution) else "exact"


def stderr(result: AnyResult) -> pd.Series:
    """The standard error of each seat's win probability: zero if the result is exact.

    `solve_large` samples nothing, so its estimate of its error stands in.

    Examples
    --------
    >>> from lcrlib import Game, solve
    >>> stderr(solve(Game(2))).tolist()
    [0.0, 0.0]
    """
    if isinstance(result, Simulation):
        return result.win_stderr
    error = result.error if isinstance(result, LargeSolution) else 0.0
    return pd.Series(error, result.win_probability.index, name="win_stderr")


def beats(result: AnyResult, seat: int, other: int) -> bool | None:
    """Whether `seat` wins more often than `other`; None if the result cannot tell them apart.

    Simulated seats must differ by three standard errors, and others by more than both their errors.

    Examples
    --------
    >>> from lcrlib import Game, simulate, solve
    >>> beats(solve(Game(5)), 4, 5), beats(simulate(Game(5), games=1000, rng=1), 4, 5)
    (True, None)
    """
    p, q = result.win_probability[seat], result.win_probability[other]
    if isinstance(result, Simulation):
        doubt = _APART * np.sqrt((p + q) / result.games)  # the spread of p - q if they are equal
    elif isinstance(result, LargeSolution):
        doubt = 2 * result.error
    elif isinstance(result, Solution):
        doubt = 2 * result.error_bound
    else:
        doubt = 0
    return bool(p > q) if abs(p - q) > doubt else None


def best_and_worst(result: AnyResult) -> tuple[list[int], list[int]]:
    """The seats that may be the best, and those that may be the worst.

    Examples
    --------
    >>> from lcrlib import Game, solve
    >>> best_and_worst(solve(Game(5)))
    ([4], [1])
    """
    chances = result.win_probability
    ranked = chances.sort_values(kind="stable").index  # idxmax does not take Fractions
    top, bottom = ranked[-1], ranked[0]
    return (
        [seat for seat in chances.index if not beats(result, top, seat)],
        [seat for seat in chances.index if not beats(result, seat, bottom)],
    )


def _threshold(seats: int) -> float:
    """log(1 / risk), where the risk is shared among the other seats and the bets."""
    return log(len(_BETS) * max(1, seats - 1) / _RISK)


def most_gained(leads: np.ndarray, squares: np.ndarray, games: int) -> np.ndarray:
    """The most by which each seat's true chance may exceed the leader's, at 99% confidence.

    In one game, let X be the leader's score less another seat's, from -1 to 1. `leads` holds each
    seat's sum of X over the games, and `squares` its sum of X**2. The leader's own entry is moot.

    For 0 < b < 1 and c = -log(1 - b) - b, exp(b X - c X**2) <= 1 + b X. So if the other seat is
    better by d, exp(b (sum X + d games) - c sum X**2) is a supermartingale that starts at 1. By
    Ville's inequality it *ever* reaches 1/risk with chance at most risk, however often we look.
    Only the bound on the truly best seat has to hold, so the risk is shared among the seats that
    might lead it, and among the values of b.
    """
    penalties = -np.log1p(-_BETS) - _BETS
    margins = ((np.outer(squares, penalties) + _threshold(len(leads))) / _BETS).min(axis=1)
    return (margins - leads) / games


def games_to_rank(chances: np.ndarray, gap: float, at_least: int = 1) -> int:
    """To one digit, the games after which `most_gained` would part two top seats `gap` apart."""
    games = 4 * _threshold(len(chances)) * max(chances.max(), 1 / len(chances)) / gap**2
    return int(float(f"{max(games, at_least):.0e}"))


def seat_list(seats: Iterable[int]) -> str:
    """Write seats briefly.

    Examples
    --------
    >>> seat_list([1, 2, 5, 6, 7])
    '1, 2, 5–7'
    """
    parts = []
    # Within a run of neighbours, a seat's number less its place in the list stays the same.
    for _, pairs in groupby(enumerate(seats), lambda pair: pair[1] - pair[0]):
        run = [str(seat) for _, seat in pairs]
        parts += [f"{run[0]}–{run[-1]}"] if len(run) > 2 else run
    return ", ".join(parts)


def percentile(lengths: pd.Series, level: float) -> int:
    """The fewest turns within which `level` percent of games are over.

    Examples
    --------
    >>> percentile(pd.Series({1: 0.5, 2: 0.3, 3: 0.2}), 75)
    2
    """
    over = lengths.cumsum() / lengths.sum()
    return int(over.index[over >= level / 100 - 1e-12][0])
