"""Counting, listing and numbering the states."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from numpy.typing import ArrayLike

from lcrlib._rules import Game, State, check_box_rules, unchecked_state


def layer_size(players: int, total: int) -> int:
    """The number of ways to share exactly `total` chips among the seats."""
    return comb(total + players - 1, players - 1)


def states_up_to(players: int, total: int) -> int:
    """The number of states with 1 to `total` chips in play."""
    return players * (comb(total + players, players) - 1)


def layer(players: int, total: int) -> Iterator[tuple[int, ...]]:
    """Every way to share exactly `total` chips among the seats."""
    for cuts in combinations_with_replacement(range(total + 1), players - 1):
        yield tuple(b - a for a, b in zip((0, *cuts), (*cuts, total), strict=True))


def rank_terms(players: int, total: int) -> np.ndarray:
    """The table ``terms[j, s] = C(s + j, j + 1)`` of the combinatorial number system."""
    terms = np.empty((players - 1, total + 1), np.int64)
    terms[0] = np.arange(total + 1)
    for j in range(1, players - 1):
        terms[j] = terms[j - 1].cumsum()
    return terms


def rank(terms: np.ndarray, chips: ArrayLike) -> np.ndarray:
    """Number each row of `chips` within its layer, from 0 and without gaps.

    The rank adds ``terms[j, chips[0] + ... + chips[j]]`` over all seats but the last.
    """
    running = np.cumsum(chips, axis=-1)[..., :-1]
    return terms[np.arange(len(terms)), running].sum(axis=-1)


def count_states(game: Game) -> int:
    """Count the states, reachable or not, as the paper's Table 1 does. House rules are refused.

    Parameters
    ----------
    game : Game

    Returns
    -------
    int

    Examples
    --------
    >>> count_states(Game(8))
    84146392
    """
    check_box_rules(game, "count_states", "len(build_chain(game).states)")
    return states_up_to(game.players, sum(game.stacks))


def enumerate_states(game: Game) -> Iterator[State]:
    """List the states lazily, from the most chips in play to the fewest. House rules are refused.

    Parameters
    ----------
    game : Game

    Returns
    -------
    iterator of State
        ``count_states(game)`` states.

    Examples
    --------
    >>> [str(state) for state in enumerate_states(Game(2, chips=1))][:4]
    ['(0,2;1)', '(0,2;2)', '(1,1;1)', '(1,1;2)']
    """
    check_box_rules(game, "enumerate_states", "build_chain(game).states")
    return (
        unchecked_state(chips, seat)
        for total in range(sum(game.stacks), 0, -1)
        for chips in layer(game.players, total)
        for seat in range(1, game.players + 1)
    )
