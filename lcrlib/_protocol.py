"""What a game of one's own must provide."""

from collections.abc import Hashable, Mapping
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class Rules(Protocol):
    """A game of your own, which `build_chain`, `solve` and `simulate` take in place of a `Game`.

    Any object with these four members will do. `length_distribution` and `position_odds` take it
    too. A turn with more than one possible outcome counts as a roll.

    Attributes
    ----------
    players : int
        The number of seats.

    Examples
    --------
    >>> import lcrlib as lcr
    >>> class FirstSix:
    ...     '''Take turns with one die, until somebody throws a six.'''
    ...     players = 2
    ...     def start(self):
    ...         return 1, False
    ...     def step(self, state):
    ...         seat, _ = state
    ...         return {(seat, True): 1 / 6, (3 - seat, False): 5 / 6}
    ...     def winner(self, state):
    ...         seat, won = state
    ...         return seat if won else None
    >>> (11 * lcr.solve(FirstSix()).win_probability).round(9).tolist()
    [6.0, 5.0]
    """

    players: int

    def start(self) -> Hashable:
        """The first state: any hashable value, such as a tuple."""

    def step(self, state: Any) -> Mapping[Any, Any]:
        """Play one turn from an unfinished state: each next state, with its probability."""

    def winner(self, state: Any) -> int | None:
        """None while play goes on; then the winning seat, from 1, or 0 for nobody."""


def name_of(rules: object) -> str:
    """What a result calls its game. The default of a class would show a memory address."""
    kind: Any = type(rules)
    plain = kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__
    return kind.__name__ if plain else str(rules)
