"""The odds and moments from the start alone, by pushing probability forward through a graph.

Each node holds the probability that is waiting there. A sweep takes the nodes in seat order and
passes that on, so it plays a whole lap, with no column for each seat. The *clock* is the same
probability weighted by the turns so far, and gives T^2 as the sum over a game's turns of 2t + 1.

Nothing is subtracted, so what is still waiting at the end bounds the error, together with rounding.
"""

from math import log

import numpy as np

from lcrlib._engines._common import check_time
from lcrlib._engines._jit import kernel
from lcrlib._engines.exact._graphs import HOPELESS, SWEEPS, Graph, Totals
from lcrlib._progress import progress

_UNPLAYED = 1e-13
_CAN_WAIT = 0.01  # a node that holds less than this part of the mean is left for a later sweep
_SLICE = 2**18  # nodes in one call, so that Ctrl-C gets through
_ROUNDOFF = float(np.finfo(float).eps) / 2


@kernel
def _sweep(
    moves: tuple, rolls: np.ndarray, order: np.ndarray, waiting: np.ndarray, least: float
) -> tuple[float, float, float, float, float]:
    """Return the probability seen, what it adds to T, T^2 and the rolls, and all sums formed."""
    first, targets, chances = moves
    seen = turns = squares = rolled = formed = 0.0
    for node in order:
        mass, clock = waiting[node, 0], waiting[node, 1]
        seen += mass
        if mass > least:
            waiting[node, 0] = waiting[node, 1] = 0
            turns += mass
            squares += 2 * clock + mass
            rolled += mass * rolls[node]
            for edge in range(first[node], first[node + 1]):
                target, chance = targets[edge], chances[edge]
                waiting[target, 0] += chance * mass
                waiting[target, 1] += chance * (clock + mass)
                formed += waiting[target, 0]
    return seen, turns, squares, rolled, formed


def push_forward(graph: Graph, order: np.ndarray, deadline: float) -> Totals | None:
    """Sweep the unfinished nodes in `order`. Give up, with None, on a game that is too long."""
    moves = graph.P.indptr.view(np.uint32), graph.P.indices.view(np.uint32), graph.P.data
    pieces = np.array_split(order.astype(np.uint32), 1 + len(order) // _SLICE)
    waiting, totals = np.zeros((len(graph.winners), 2)), np.zeros(5)
    waiting[0, 0], seen, shown, sweeps = 1, 1.0, 0.0, 0
    with progress("Solving", 1) as advance:
        while seen > _UNPLAYED:  # a sweep sees at least all that it leaves
            least, lap = _CAN_WAIT * seen / len(waiting) / graph.places, np.zeros(5)
            for piece in pieces:
                lap += _sweep(moves, graph.rolls, piece, waiting, least)
                check_time(deadline)
            totals, seen, sweeps = totals + lap, lap[0], sweeps + 1
            done = max(shown, log(max(seen, _UNPLAYED), _UNPLAYED))
            advance(done - shown)
            shown = done
            if sweeps == SWEEPS and waiting[order, 0].sum() > _UNPLAYED**HOPELESS:
                return None
    _, turns, squares, rolls, formed = totals.tolist()
    (ends,) = (graph.winners >= 0).nonzero()
    nobody, *wins = np.bincount(graph.winners[ends], waiting[ends, 0], graph.places + 1)
    # An operation errs by one roundoff of its result, and a win probability by no more than that.
    error = seen + _ROUNDOFF * (formed + 2 * turns + len(ends))
    return Totals(np.array(wins), turns, max(0.0, squares - turns**2), rolls, error, nobody)
