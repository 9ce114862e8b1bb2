"""The chain of all states, as `build_chain` makes it, with each throw applied to whole arrays.

A state's row is found from its rank, with no dictionary. In the combinatorial number system the
stacks c_0, c_1, ... of one layer have the rank sum(C(s_j + j, j + 1)), where s_j = c_0 + ... + c_j
and j runs over all seats but the last.
"""

import numpy as np
from scipy import sparse

from lcrlib._dice import roll_table
from lcrlib._limits import refusal, require_memory
from lcrlib._moves import transitions
from lcrlib._progress import progress
from lcrlib._rules import Game, Opening, State, first_state
from lcrlib._states import count_states, enumerate_states, layer_size
from lcrlib._variants._reachable import MAX_STATES


def rank_terms(players: int, total: int) -> np.ndarray:
    """The table ``terms[j, s] = C(s + j, j + 1)``."""
    terms = np.empty((players - 1, total + 1), np.int64)
    terms[0] = np.arange(total + 1)
    for j in range(1, players - 1):
        terms[j] = terms[j - 1].cumsum()
    return terms


def large_chain(game: Game) -> tuple[list[State], sparse.csr_array]:
    """The states and P."""
    start, size, players = first_state(game), count_states(game), game.players
    top = sum(start.chips)
    most = min(game.max_dice, top)
    need = size * (150 + 40 * players + 40 * len(roll_table(game.faces, most)))
    if size > MAX_STATES:
        reason = f"it takes at most {MAX_STATES:,} (lcrlib.solve goes further)"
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

    terms = rank_terms(players, top)
    below = np.cumsum([0, 0, *(layer_size(players, total) for total in range(1, top))])

    def ranks(chips: np.ndarray, roller: np.ndarray) -> np.ndarray:
        running = np.cumsum(chips, axis=1)
        in_layer = terms[np.arange(players - 1), running[:, :-1]].sum(axis=1)
        return (below[running[:, -1]] + in_layer) * players + roller

    first = 1 if isinstance(start, Opening) else 0  # no move leads to the starred state
    row_of = np.empty(size, np.int32)
    row_of[ranks(chips[first:], roller[first:])] = np.arange(first, len(states))

    loops = np.arange(len(transient), len(states))
    edges = [(loops, loops, np.ones(len(loops)))]
    for target, chance in transitions(game, start).items():
        column = row_of[ranks(np.array([target.chips]), np.array([target.seat - 1]))]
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
            columns = row_of[ranks(after, (seat + 1) % players)]
            edges.append((rows, columns, np.full(len(rows), float(roll.probability))))
    rows, columns, chances = map(np.concatenate, zip(*edges, strict=True))
    return states, sparse.csr_array((chances, (rows, columns)), (len(states),) * 2)
