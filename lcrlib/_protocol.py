"""A rule of one's own: what it must provide, and the checks on what it returns."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from math import fsum, inf
from numbers import Integral
from reprlib import Repr
from typing import Any, NamedTuple, Protocol, runtime_checkable

from lcrlib._limits import MAX_PLAYERS, whole

_SLACK = 1e-9  # allowed in the sum of one turn's probabilities

_printer = Repr()
_printer.maxtuple, _printer.maxother = 12, 120
brief = _printer.repr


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


def first_of(rules: Rules, start: Any = None) -> Hashable:
    """Check an engine's arguments, and return the state from which it works."""
    if isinstance(rules, type):
        raise TypeError(f"game must be an instance, such as {rules.__name__}(); got the class")
    missing = [] if hasattr(rules, "players") else ["players"]
    missing += [m for m in ("start", "step", "winner") if not callable(getattr(rules, m, None))]
    if missing:
        raise TypeError(
            "game must be a Game, such as Game(players=5), or follow lcrlib.Rules; "
            f"got {brief(rules)}, which lacks {', '.join(missing)}"
        )
    if not isinstance(rules.players, Integral):
        raise TypeError(f"players must be an int; got {rules.players!r}")
    whole("players", rules.players, 1, MAX_PLAYERS)
    state = rules.start() if start is None else start
    try:
        hash(state)
    except TypeError as error:
        raise _unhashable(f"the start is {brief(state)}", error) from None
    return state


def _unhashable(where: str, error: TypeError) -> TypeError:
    return TypeError(f"a state must be hashable, as a tuple is and a list is not; {where}: {error}")


def winner_of(rules: Rules, state: Hashable) -> int | None:
    winner = rules.winner(state)
    if winner is None:
        return None
    if isinstance(winner, bool) or not isinstance(winner, Integral):
        kind: type[Exception] = TypeError
    elif 0 <= winner <= rules.players:
        return int(winner)
    else:
        kind = ValueError
    raise kind(
        f"winner must return None while play goes on, a seat from 1 to {rules.players}, or 0 for "
        f"nobody; for {brief(state)} it returned {brief(winner)}"
    )


class Step(NamedTuple):
    """The states that can come next, and their probabilities, all above zero."""

    states: list[Hashable]
    chances: list[float]


def step_of(rules: Rules, state: Hashable) -> Step:
    try:
        following = rules.step(state)
    except TypeError as error:
        if "unhashable" not in str(error):
            raise
        raise _unhashable(f"in step from {brief(state)}", error) from error
    if not isinstance(following, Mapping):
        raise TypeError(
            "step must return a mapping of next state to probability; "
            f"from {brief(state)} it returned {brief(following)}"
        )
    states, chances = [], []
    for target, given in following.items():
        try:
            chance = -inf if isinstance(given, str | bytes) else float(given)
        except (TypeError, ValueError, OverflowError):
            chance = -inf
        if not 0 <= chance < inf:
            raise ValueError(
                "probabilities must be numbers from 0 to 1; "
                f"step from {brief(state)} gives {brief(given)} to {brief(target)}"
            )
        if chance:
            states.append(target)
            chances.append(chance)
    if abs((total := fsum(chances)) - 1) > _SLACK:
        hint = " (if two outcomes lead to one state, add their probabilities)" * (total < 1)
        raise ValueError(
            "probabilities must add up to 1; "
            f"those of step from {brief(state)} add up to {total:.12g}{hint}"
        )
    return Step(states, chances if total == 1 else [chance / total for chance in chances])


def never_ends(state: Hashable) -> ValueError:
    return ValueError(
        f"the game may never end: it can reach {brief(state)}, and from there no finished state. "
        "To call that a game without a winner, have winner return 0"
    )


def look_ahead(start: Hashable, onward: Callable[[Hashable], Sequence], states: int) -> None:
    """Refuse a game that has a trap among the first so many states reached from `start`.

    `onward` lists the states that can follow one, and none if it is finished.
    """
    found, sources = [start], defaultdict[Hashable, list](list, {start: []})
    safe = []
    for state in found:
        targets = onward(state) if len(found) <= states else ()
        if not targets:  # finished, or not looked into
            safe.append(state)
        for target in targets:
            if target not in sources:
                found.append(target)
            sources[target].append(state)
    while safe:
        safe += sources.pop(safe.pop(), ())
    if sources:
        raise never_ends(next(iter(sources)))
