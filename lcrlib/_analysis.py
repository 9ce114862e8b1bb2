"""Choosing an engine, and saying no more than a result can support."""

import numpy as np
import pandas as pd

from lcrlib._exact._ordinary import ordinary_seconds
from lcrlib._exact._solve import expected_chips, solve
from lcrlib._results import Simulation, Solution
from lcrlib._rules import Game, State, first_state
from lcrlib._simulation._play import simulate_chips
from lcrlib._simulation._simulate import simulate

_APART = 3  # standard errors between two seats before one is called better


def solve_seconds(game: Game, start: State | None = None) -> float:
    """Roughly how long `solve` takes on one core; infinite if it is out of reach.

    This is a formula and not a timing, so every machine makes the same choices.
    """
    return ordinary_seconds(game, start)


def odds(
    game: Game, *, games: int, seed: int, start: State | None = None, seconds: float = 15
) -> Solution | Simulation:
    """Solve the game if that takes about `seconds` or less; otherwise simulate `games` games.

    Examples
    --------
    >>> [type(odds(Game(n), games=1000, seed=1)).__name__ for n in (4, 14)]
    ['Solution', 'Simulation']
    """
    if first_state(game, start).winner or solve_seconds(game, start) <= seconds:
        return solve(game, start=start)
    return simulate(game, games=games, rng=seed, start=start)


def method(result: Solution | Simulation) -> str:
    """Say how a result was found.

    Examples
    --------
    >>> method(simulate(Game(3), games=1000))
    'simulated, 1,000 games'
    """
    return f"simulated, {result.games:,} games" if isinstance(result, Simulation) else "exact"


def stderr(result: Solution | Simulation) -> pd.Series:
    """The standard error of each seat's win probability: zero if the result is exact.

    Examples
    --------
    >>> stderr(solve(Game(2))).tolist()
    [0.0, 0.0]
    """
    if isinstance(result, Simulation):
        return result.win_stderr
    return (0 * result.win_probability).rename("win_stderr")


def beats(result: Solution | Simulation, seat: int, other: int) -> bool | None:
    """Whether `seat` wins more often than `other`; None if the result cannot tell them apart.

    Simulated seats must differ by three standard errors.

    Examples
    --------
    >>> beats(solve(Game(5)), 4, 5), beats(simulate(Game(5), games=1000, rng=1), 4, 5)
    (True, None)
    """
    p, q = result.win_probability[seat], result.win_probability[other]
    if isinstance(result, Simulation):
        doubt = _APART * np.sqrt((p + q) / result.games)  # the spread of p - q if they are equal
    else:
        doubt = 2 * result.error_bound
    return bool(p > q) if abs(p - q) > doubt else None


def best_and_worst(result: Solution | Simulation) -> tuple[list[int], list[int]]:
    """The seats that may be the best, and those that may be the worst.

    Examples
    --------
    >>> best_and_worst(solve(Game(5)))
    ([4], [1])
    """
    chances = result.win_probability
    top, bottom = chances.idxmax(), chances.idxmin()
    return (
        [seat for seat in chances.index if not beats(result, top, seat)],
        [seat for seat in chances.index if not beats(result, seat, bottom)],
    )


def percentile(lengths: pd.Series, level: float) -> int:
    """The fewest turns within which `level` percent of games are over.

    Examples
    --------
    >>> percentile(pd.Series({1: 0.5, 2: 0.3, 3: 0.2}), 75)
    2
    """
    over = lengths.cumsum() / lengths.sum()
    return int(over.index[over >= level / 100 - 1e-12][0])


def wave(
    game: Game, *, turns: int, seed: int, start: State | None = None
) -> tuple[pd.DataFrame, str]:
    """Each seat's expected chips by turn, exact if that is quick, and how they were found.

    Examples
    --------
    >>> wave(Game(3), turns=5, seed=1)[1]
    'exact'
    """
    if solve_seconds(game, start) <= 2:
        return expected_chips(game, turns=turns, start=start), "exact"
    games = int(np.clip(10**7 // max(turns, game.players), 1_000, 200_000))
    means, deviations = simulate_chips(game, turns=turns, games=games, seed=seed, start=start)
    error = deviations.to_numpy().max() / games**0.5
    return means, f"simulated, {games:,} games, standard errors at most {error:.2g} chips"
