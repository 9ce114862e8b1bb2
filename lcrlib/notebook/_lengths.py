import pandas as pd

from lcrlib._analysis import method, solve_seconds
from lcrlib._exact._solve import length_distribution
from lcrlib._results import Simulation, Solution
from lcrlib._simulation._simulate import simulate


def lengths(result: Solution | Simulation, *, games: int, seed: int) -> tuple[pd.Series, str]:
    """The distribution of the length of `result`'s game, exact if that is quick, and its method.

    Examples
    --------
    >>> from lcrlib import Game
    >>> lengths(simulate(Game(20), games=1000), games=1000, seed=1)[1]
    'simulated, 1,000 games'
    """
    if not isinstance(result, Simulation):
        if solve_seconds(result.game, result.start) <= 2:
            return length_distribution(result.game, start=result.start), "exact"
        result = simulate(result.game, start=result.start, games=games, rng=seed)
    return (result.length_counts / result.games).rename("probability"), method(result)
