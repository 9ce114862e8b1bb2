"""Left, Center, Right, solved exactly and simulated.

A companion to Benjamin Richeson and David Richeson, "What's the Best Seat in the Game Left,
Center, Right?", arXiv:2407.05069.

>>> import lcrlib as lcr
>>> int(lcr.solve(lcr.Game(players=5)).win_probability.idxmax())
4
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from lcrlib import paper, plots
    from lcrlib._chain import Chain, build_chain
    from lcrlib._exact import solve
    from lcrlib._limits import TooLargeError
    from lcrlib._play import play
    from lcrlib._rational import solve_rational
    from lcrlib._results import RationalSolution, Simulation, Solution
    from lcrlib._rules import Game, State, roll_outcomes, transitions
    from lcrlib._simulate import simulate
    from lcrlib._states import count_states, enumerate_states
    from lcrlib._turns import expected_chips, length_distribution

__all__ = [
    "Chain",
    "Game",
    "RationalSolution",
    "Simulation",
    "Solution",
    "State",
    "TooLargeError",
    "build_chain",
    "count_states",
    "enumerate_states",
    "expected_chips",
    "length_distribution",
    "paper",
    "play",
    "plots",
    "roll_outcomes",
    "simulate",
    "solve",
    "solve_rational",
    "transitions",
]

# Names load on first use, so that `lcrlib --help` does not wait for numba and pandas.
_HOMES = {
    "_chain": ["Chain", "build_chain"],
    "_exact": ["solve"],
    "_limits": ["TooLargeError"],
    "_play": ["play"],
    "_rational": ["solve_rational"],
    "_results": ["RationalSolution", "Simulation", "Solution"],
    "_rules": ["Game", "State", "roll_outcomes", "transitions"],
    "_simulate": ["simulate"],
    "_states": ["count_states", "enumerate_states"],
    "_turns": ["expected_chips", "length_distribution"],
}


def __getattr__(name: str) -> Any:
    if name in ("paper", "plots"):
        return _import_module(f"lcrlib.{name}")
    for module, names in _HOMES.items():
        if name in names:
            return getattr(_import_module(f"lcrlib.{module}"), name)
    raise AttributeError(f"module 'lcrlib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
