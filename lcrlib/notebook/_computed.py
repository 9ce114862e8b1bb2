"""The best answer that needs no dice."""

from contextlib import suppress

from lcrlib._engines.exact._solve import solve
from lcrlib._engines.ring._large import large_seconds, solve_large
from lcrlib._results import LargeSolution, Solution
from lcrlib._rules import Game
from lcrlib.notebook._analysis import solve_seconds


def without_sampling(game: Game, *, seconds: float = 15) -> Solution | LargeSolution | None:
    """Use `solve`, or else `solve_large`, if it takes about `seconds` or less; otherwise None.

    Examples
    --------
    >>> without_sampling(Game(3)).win_probability.round(3).tolist()
    [0.307, 0.328, 0.365]
    >>> without_sampling(Game(30, out_after=1)) is None
    True
    """
    if solve_seconds(game) <= seconds:
        return solve(game)
    if large_seconds(game) <= seconds:
        with suppress(ValueError):  # its estimate of its own error was too large
            return solve_large(game)
    return None
