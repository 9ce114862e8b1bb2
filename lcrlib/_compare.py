"""Reading a result, and saying no more than it can support."""

import numpy as np
import pandas as pd

from lcrlib._results import RationalSolution, Simulation, Solution

_APART = 3  # standard errors between two seats before one is called better

_Result = Solution | RationalSolution | Simulation


def method(result: _Result) -> str:
    """Say how a result was found.

    Examples
    --------
    >>> from lcrlib import Game, simulate
    >>> method(simulate(Game(3), games=1000))
    'simulated, 1,000 games'
    """
    return f"simulated, {result.games:,} games" if isinstance(result, Simulation) else "exact"


def stderr(result: _Result) -> pd.Series:
    """The standard error of each seat's win probability: zero if the result is exact.

    Examples
    --------
    >>> from lcrlib import Game, solve
    >>> stderr(solve(Game(2))).tolist()
    [0.0, 0.0]
    """
    if isinstance(result, Simulation):
        return result.win_stderr
    return (0 * result.win_probability.astype(float)).rename("win_stderr")


def beats(result: _Result, seat: int, other: int) -> bool | None:
    """Whether `seat` wins more often than `other`; None if the result cannot tell them apart.

    Simulated seats must differ by three standard errors.

    Examples
    --------
    >>> from lcrlib import Game, simulate, solve
    >>> beats(solve(Game(5)), 4, 5), beats(simulate(Game(5), games=1000, rng=1), 4, 5)
    (True, None)
    """
    p, q = result.win_probability[seat], result.win_probability[other]
    if isinstance(result, Simulation):
        doubt = _APART * np.sqrt((p + q) / result.games)  # the spread of p - q if they are equal
    else:
        doubt = 2 * result.error_bound if isinstance(result, Solution) else 0
    return bool(p > q) if abs(p - q) > doubt else None


def best_and_worst(result: _Result) -> tuple[list[int], list[int]]:
    """The seats that may be the best, and those that may be the worst.

    Examples
    --------
    >>> from lcrlib import Game, solve
    >>> best_and_worst(solve(Game(5)))
    ([4], [1])
    """
    chances = result.win_probability
    top, bottom = (pick(chances.index, key=chances.to_dict().get) for pick in (max, min))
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
