"""The textbook Markov chain, with the matrices named as in the paper."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from lcrlib._engines.exact._graphs import count_views, listed_graph
from lcrlib._house import PLAYING
from lcrlib._limits import TooLargeError, refusal, require_memory
from lcrlib._moves import next_states, roll_table, transitions
from lcrlib._protocol import Rules
from lcrlib._rules import Game, Opening, State, first_state, house_rules
from lcrlib._states import count_states, enumerate_states, layer_size, rank, rank_terms
from lcrlib._support._progress import progress

_MAX_STATES = 1_000_000
MAX_DENSE = 10_000  # transient states, for N and B
_COLUMNS = 512  # solved at a time, so that Ctrl-C gets through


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


@dataclass(frozen=True, eq=False, repr=False)
class Chain:
    """The result of `build_chain`.

    Attributes
    ----------
    game : Game or Rules
    states : list of State, or of the rule's own states
        The start of the game, the other transient states, and then the absorbing ones.
    P : scipy.sparse.csr_array
        ``P[i, j]`` is the probability of going from ``states[i]`` to ``states[j]``.
    """

    game: Game | Rules
    states: list[Any]
    P: sparse.csr_array

    @cached_property
    def _transient(self) -> int:
        rules = _AsRules(self.game) if isinstance(self.game, Game) else self.game
        return bisect_left(self.states, True, key=lambda state: rules.winner(state) is not None)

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
        if not isinstance(self.game, Game) or house_rules(self.game):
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


def build_chain(game: Game | Rules) -> Chain:
    """Build the sparse transition matrix over all states, reachable or not.

    Row 0 is the start of the game. Under the modified start that is an extra state, printed with
    a star, because the same chips can come round again under the ordinary rule. Under a house
    rule or `Rules`, only the states that can be reached are listed.

    Parameters
    ----------
    game : Game or Rules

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
    if isinstance(game, Game) and not house_rules(game):
        return _ordinary_chain(game)
    if isinstance(game, Game):
        if game.players * count_views(game, [first_state(game)]) > _MAX_STATES:
            raise TooLargeError(
                f"build_chain takes at most {_MAX_STATES:,} states, and with "
                f"{' and '.join(house_rules(game))} this game may have more. lcrlib.solve goes "
                "further, and lcrlib.simulate takes a game of any size."
            )
        graph, states = listed_graph(_AsRules(game), None, "build_chain", _MAX_STATES)
    else:
        graph, states = listed_graph(game, None, "build_chain")
    over = graph.winners != PLAYING
    order = np.argsort(over, kind="stable")
    matrix = sparse.csr_array(graph.P + sparse.diags_array(over.astype(float)))[order][:, order]
    matrix.sort_indices()
    return Chain(game, [states[i] for i in order], matrix)


def _ordinary_chain(game: Game) -> Chain:
    start, size, players = first_state(game), count_states(game), game.players
    top = sum(start.chips)
    most = min(game.max_dice, top)
    need = size * (150 + 40 * players + 40 * len(roll_table(game.faces, most)))
    if size > _MAX_STATES:
        reason = f"it takes at most {_MAX_STATES:,} (lcrlib.solve goes further)"
        raise refusal("build_chain", size, need, reason)
    require_memory("build_chain", size, need)

    transient, absorbing = [start], []
    with progress("Listing states", size) as advance:
        for state in enumerate_states(game):
            if state.winner:
                absorbing.append(state)
            elif state != start:
                transient.append(state)
            advance(1)
    states = transient + absorbing
    chips = np.array([state.chips for state in states], np.int32)
    roller = np.array([state.seat - 1 for state in states])

    # A state's rank is easy to compute for whole arrays; `index` turns it into a row of P.
    terms = rank_terms(players, top)
    below = np.cumsum([0, 0, *(layer_size(players, total) for total in range(1, top))])

    def ranks(chips: np.ndarray, roller: np.ndarray) -> np.ndarray:
        return (below[chips.sum(axis=1)] + rank(terms, chips)) * players + roller

    extra = int(isinstance(start, Opening))
    index = np.empty(size, np.int32)
    index[ranks(chips[extra:], roller[extra:])] = np.arange(extra, len(states))

    loops = np.arange(len(transient), len(states))
    edges = [(loops, loops, np.ones(len(loops)))]
    for target, chance in transitions(game, start).items():
        column = index[ranks(np.array([target.chips]), np.array([target.seat - 1]))]
        edges.append((np.array([0]), column, np.array([float(chance)])))
    others = np.arange(1, len(transient))
    for dice in range(most + 1):
        rows = others[chips[others, roller[others]].clip(max=most) == dice]
        each, seat = np.arange(len(rows)), roller[rows]
        for roll in roll_table(game.faces, dice):
            after = chips[rows]
            after[each, seat] -= dice - roll.hold
            after[each, seat - 1] += roll.left
            after[each, (seat + 1) % players] += roll.right
            columns = index[ranks(after, (seat + 1) % players)]
            edges.append((rows, columns, np.full(len(rows), float(roll.probability))))
    rows, columns, chances = map(np.concatenate, zip(*edges, strict=True))
    return Chain(game, states, sparse.csr_array((chances, (rows, columns)), (len(states),) * 2))
