"""The textbook Markov chain, with the matrices named as in the paper.

With the transient states first, P has the blocks Q (transient to transient) and R (transient to
absorbing). N = (I - Q)^-1 counts the visits to each transient state, and B = NR says where the
game ends.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu, spsolve

from lcrlib._engines._choice import engine_for, has_box_rules
from lcrlib._engines.exact._sizes import refuse_large_chain
from lcrlib._limits import refusal, require_memory
from lcrlib._moves import next_states, transitions
from lcrlib._progress import progress
from lcrlib._protocol import Rules
from lcrlib._results import by_seat
from lcrlib._rules import Game, State, first_state
from lcrlib._states import count_states, enumerate_states
from lcrlib._variants._checked import brief
from lcrlib._variants._house import PLAYING
from lcrlib._variants._reachable import MAX_STATES, explore
from lcrlib._variants._variant import Variant

MAX_DENSE = 10_000  # transient states, for N and B
_MAX_PLAIN = 700  # states; for a larger chain, an engine gives the same answers sooner
_COLUMNS = 512  # solved at a time, so that Ctrl-C gets through


def build_chain(game: Game | Variant | Rules) -> "Chain":
    """Build the sparse transition matrix over all states, reachable or not.

    Row 0 is the start of the game. Under the modified start that is an extra state, printed with
    a star, because the same chips can come round again under the ordinary rule. Under a house
    rule, a `Variant` or `Rules`, only the states that can be reached are listed.

    Parameters
    ----------
    game : Game, Variant or Rules

    Returns
    -------
    Chain

    Raises
    ------
    TooLargeError
        Past 1,000,000 states (six players), or 500,000 for `Rules`.

    Examples
    --------
    >>> chain = build_chain(Game(3))
    >>> chain, str(chain.states[0])
    (<Chain of 576 transient and 81 absorbing states>, '(3,3,3;1)')
    """
    if not has_box_rules(game):
        return _reachable_chain(game)
    if count_states(game) > _MAX_PLAIN:
        return Chain(game, *engine_for("build_chain", game)(game))

    start = first_state(game)
    transient = [state for state in enumerate_states(game) if not state.winner and state != start]
    absorbing = [state for state in enumerate_states(game) if state.winner]
    states = [start, *transient, *absorbing]
    index = {state: i for i, state in enumerate(states)}
    P = np.zeros((len(states), len(states)))
    for i, state in enumerate(states):
        for following, probability in transitions(game, state).items():
            P[i, index[following]] = probability
    return Chain(game, states, sparse.csr_array(P))


class _AsRules:
    """A `Game` in the form of `Rules`."""

    def __init__(self, game: Game) -> None:
        self.game, self.players = game, game.players

    def start(self) -> State:
        return first_state(self.game)

    def step(self, state: State) -> dict:
        return next_states(self.game, state)

    def winner(self, state: State) -> int | None:
        return state.winner


def _reachable_chain(game: Any) -> "Chain":
    if isinstance(game, Game):
        refuse_large_chain(game, MAX_STATES)
        found = explore(_AsRules(game), first_state(game), "build_chain", MAX_STATES)
    else:
        found = explore(game, None, "build_chain")
    states, moves, winners = found
    finished = winners != PLAYING
    order = np.argsort(finished, kind="stable")
    P = sparse.csr_array(moves + sparse.diags_array(finished.astype(float)))[order][:, order]
    P.sort_indices()
    return Chain(game, [states[i] for i in order], P)


@dataclass(frozen=True, eq=False, repr=False)
class Chain:
    """The result of `build_chain`.

    Attributes
    ----------
    game : Game, Variant or Rules
    states : list of State, or of the rule's own states
        The start of the game, the other transient states, and then the absorbing ones.
    P : scipy.sparse.csr_array
        ``P[i, j]`` is the probability of going from ``states[i]`` to ``states[j]``.
    """

    game: Any
    states: list[Any]
    P: sparse.csr_array

    def _winner(self, state: Any) -> int | None:
        return state.winner if isinstance(self.game, Game) else self.game.winner(state)

    @cached_property
    def _transient(self) -> int:
        return bisect_left(self.states, True, key=lambda state: self._winner(state) is not None)

    @cached_property
    def _rows(self) -> dict[Any, int]:
        return {state: row for row, state in enumerate(self.states)}

    def index(self, state: Any) -> int:
        """The row and column of P that belong to a state.

        Examples
        --------
        >>> chain = build_chain(Game(3))
        >>> i, j = chain.index(State((2, 3, 1), 1)), chain.index(State((0, 4, 2), 2))
        >>> float(chain.P[i, j]) == 1 / 18
        True
        """
        if state not in self._rows:
            example = brief(self.states[0])
            raise ValueError(f"state must be in this chain, as {example} is; got {brief(state)}")
        return self._rows[state]

    @cached_property
    def _answers(self) -> tuple[np.ndarray, float]:
        """The chance of each seat and the mean length, which need only row 0 of N."""
        if not 1 < self._transient <= _MAX_PLAIN:
            solution = engine_for("solve", self.game)(self.game, None)
            return solution.win_probability.to_numpy(), solution.mean_turns
        identity = sparse.eye_array(self._transient, format="csr")
        visits = spsolve((identity - self.Q).T, identity[[0]].toarray()[0])
        winners = [self._winner(state) or 0 for state in self.states[self._transient :]]
        wins = np.bincount(winners, visits @ self.R, minlength=self.game.players + 1)
        return wins[1:], float(visits.sum())

    @property
    def win_probability(self) -> pd.Series:
        """Each seat's chance of winning from the start: row 0 of B, added up by winner.

        Examples
        --------
        >>> chain = build_chain(Game(3))
        >>> chain.win_probability.round(3).tolist(), round(chain.mean_turns, 1)
        ([0.307, 0.328, 0.365], 18.9)
        """
        return by_seat(self._answers[0].copy(), "win_probability")

    @property
    def mean_turns(self) -> float:
        """The mean length of the game: the sum of row 0 of N."""
        return self._answers[1]

    @cached_property
    def Q(self) -> sparse.csr_array:
        """The block of P from transient to transient states."""
        return self.P[: self._transient, : self._transient]

    @cached_property
    def R(self) -> sparse.csr_array:
        """The block of P from transient to absorbing states."""
        return self.P[: self._transient, self._transient :]

    def fundamental_matrix(self) -> np.ndarray:
        """Compute N, the inverse of I - Q: the expected visits to each transient state.

        Examples
        --------
        >>> float(build_chain(Game(2)).fundamental_matrix()[0].sum().round(3))
        5.81
        """
        return self._times_n("The fundamental matrix N", sparse.eye_array(self._transient))

    def absorption_matrix(self) -> np.ndarray:
        """Compute B = NR: the probability of ending in each absorbing state.

        Examples
        --------
        >>> build_chain(Game(2)).absorption_matrix().shape
        (30, 24)
        """
        return self._times_n("The absorption matrix B", self.R)

    def _times_n(self, what: str, matrix: sparse.sparray) -> np.ndarray:
        rows, columns = matrix.shape
        if rows > MAX_DENSE:
            reason = f"it takes at most {MAX_DENSE:,} (lcrlib.solve goes much further)"
            raise refusal(what, rows, 8 * rows * columns, reason)
        if not has_box_rules(self.game):
            require_memory(what, rows, 8 * rows * columns + 12 * rows**2)
            return self._by_factors(what, matrix.toarray())
        # Chips in play never increase, so Q is block triangular: solve from the fewest chips up.
        totals = [sum(state.chips) for state in self.states[:rows]]
        edges = [0, *np.flatnonzero(np.diff(totals)) + 1, rows]
        require_memory(what, rows, 8 * rows * columns + 24 * int(edges[1]) ** 2)
        product = matrix.toarray()
        with progress(what, rows) as advance:
            for low, high in reversed(list(pairwise(edges))):
                inverse = np.linalg.inv(np.eye(high - low) - self.Q[low:high, low:high].toarray())
                down = self.Q[low:high, high:]
                for first in range(0, columns, _COLUMNS):
                    block = product[:, first : first + _COLUMNS]
                    block[low:high] = (inverse @ (block[low:high] + down @ block[high:])).clip(0)
                advance(high - low)
        return product

    def _by_factors(self, what: str, product: np.ndarray) -> np.ndarray:
        if not len(product):
            return product
        factors = splu((sparse.eye_array(len(product)) - self.Q).tocsc())
        with progress(what, product.shape[1]) as advance:
            for first in range(0, product.shape[1], _COLUMNS // 8):
                block = product[:, first : first + _COLUMNS // 8]
                block[:] = factors.solve(block).clip(0)
                advance(block.shape[1])
        return product

    def __repr__(self) -> str:
        absorbing = len(self.states) - self._transient
        return f"<Chain of {self._transient:,} transient and {absorbing:,} absorbing states>"
