"""Exact answers from the graph of reachable states, for house rules and `Rules`."""

from itertools import pairwise
from math import inf, log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu

from lcrlib._engines.exact._graphs import (
    MAX_EDGES,
    MAX_VIEWS,
    Extent,
    Graph,
    graph_size,
    listed_graph,
    view_graph,
    view_rows,
)
from lcrlib._house import PLAYING
from lcrlib._limits import MAX_TURNS, TooLargeError, require_memory, whole
from lcrlib._protocol import Rules
from lcrlib._results import Solution, by_seat, seat_index
from lcrlib._rules import Game, State, first_state, seats_in
from lcrlib._support._jit import kernel
from lcrlib._support._progress import progress

_UNSETTLED = 1e-14  # the probability that may be left unplayed in each layer
_ROUNDING = 16 * float(np.finfo(float).eps)  # allowed for each turn of the mean game
_TAIL = 1e-13  # the length distribution stops when less than this is still in play
# A rule of one's own is solved by elimination if so many sweeps do less than this of the work.
_SWEEPS, _HOPELESS = 2_000, 0.05
_SLICE = 2**20  # values written by one call, so that Ctrl-C gets through

# The columns that follow each place's chance of winning.
_NOBODY, _TURNS, _SQUARES, _ROLLS, _OPEN = range(-5, 0)


class _Layer(NamedTuple):
    """The equations of one layer, whose nodes are numbered from 0."""

    first: np.ndarray  # these three: the moves within it, as the rows of a sparse matrix
    targets: np.ndarray
    chances: np.ndarray
    known: np.ndarray  # [node, column]: what this turn, and the moves out of the layer, add
    turning: np.ndarray


@kernel
def _sweep(layer: _Layer, low: int, high: int, values: np.ndarray, sums: np.ndarray) -> float:
    """Replace some nodes' values with their mean after one more turn (Gauss-Seidel).

    The last column starts at 1, and so is the probability that the others do not yet account
    for. Return its largest entry.
    """
    most = 0.0
    for node in range(max(low, 0), high):
        known, row, seats = layer.known[node], values[node], layer.turning[node]
        for i in range(0, len(sums), 4):  # four sums stay in registers
            a, b, c, d = known[i], known[i + 1], known[i + 2], known[i + 3]
            for edge in range(layer.first[node], layer.first[node + 1]):
                chance, after = layer.chances[edge], values[layer.targets[edge], i:]
                a, b = a + chance * after[0], b + chance * after[1]
                c, d = c + chance * after[2], d + chance * after[3]
            sums[i], sums[i + 1], sums[i + 2], sums[i + 3] = a, b, c, d
        # The roller has become the last of the seats; if it went out, that column holds zero.
        for column in range(len(sums)):
            row[column] = sums[column - (column < seats) if column else max(seats - 1, 0)]
        row[_SQUARES] += 2 * sums[_TURNS] - 1
        most = max(most, sums[_OPEN])
    return most


def _layer(graph: Graph, nodes: np.ndarray, values: np.ndarray, numbers: np.ndarray) -> _Layer:
    """The rows of `values` for `nodes` must be zero, and `numbers` all -1."""
    rows = graph.P[nodes]
    known = rows @ values
    known[:, _TURNS] += 1
    known[:, _ROLLS] += graph.rolls[nodes]
    numbers[nodes] = np.arange(len(nodes))
    targets = numbers[rows.indices]
    numbers[nodes] = -1
    (inside,) = (targets >= 0).nonzero()
    first, targets = np.searchsorted(inside, rows.indptr), targets[inside]
    return _Layer(
        first.astype(np.uint32),
        targets.view(np.uint32),
        rows.data[inside],
        known,
        graph.turning[nodes],
    )


def evaluate(graph: Graph) -> np.ndarray:
    """For every node: each place's chance of winning, padding, and the columns named above."""
    values = np.zeros((len(graph.winners), (graph.places + 8) // 4 * 4))
    (ends,), (playing,) = (graph.winners != PLAYING).nonzero(), (graph.winners == PLAYING).nonzero()
    values[ends, np.where(graph.winners[ends], graph.winners[ends] - 1, _NOBODY)] = 1
    sums, step = np.empty(values.shape[1]), 1 + _SLICE // values.shape[1]
    numbers = np.full(len(values), -1, np.int32)
    # Nodes found later tend to come later in a game, so news travels fastest in reverse.
    order = playing[::-1][np.argsort(graph.layers[playing[::-1]], kind="stable")]
    with progress("Solving", len(order)) as advance:
        for nodes in np.split(order, np.flatnonzero(np.diff(graph.layers[order])) + 1):
            layer, size = _layer(graph, nodes, values, numbers), len(nodes)
            found, shown, sweeps = np.zeros_like(layer.known), 0.0, 0
            found[:, _OPEN] = 1
            pieces = list(pairwise([*range(0, size, step), size]))
            while shown < size:
                left = max(_sweep(layer, low, high, found, sums) for low, high in pieces)
                done = size * (log(left, _UNSETTLED) if left > _UNSETTLED else 1)
                advance(max(0, done - shown))
                shown, sweeps = max(shown, done), sweeps + 1
                if sweeps == _SWEEPS and shown < _HOPELESS * size and not graph.turning.any():
                    return _eliminate(graph, playing, values)
            values[nodes, :_OPEN] = found[:, :_OPEN]
    return values


def _eliminate(graph: Graph, playing: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Solve the same equations with an LU factorisation, which long games do not slow down."""
    values[playing], rows = 0, graph.P[playing]
    moves = rows[:, playing]
    moves = moves - sparse.diags_array(moves.diagonal())
    # Adding up the ways to leave a state loses no digits, as 1 - P[i, i] would.
    leaving = moves.sum(axis=1) + rows @ (graph.winners != PLAYING)
    try:
        factors = splu(sparse.csc_array(sparse.diags_array(leaving) - moves))
    except RuntimeError:
        raise ValueError(
            "the game may never end: its chance of ending is lost in rounding"
        ) from None
    known = rows @ values
    known[:, _TURNS], known[:, _ROLLS] = 1, graph.rolls[playing]
    values[playing] = factors.solve(known)
    values[playing, _SQUARES] = factors.solve(2 * values[playing, _TURNS] - 1)
    return values


def graph_seconds(game: Game, reach: Extent, memory: float) -> float:
    """Roughly how long `view_graph` and `evaluate` take; infinite past a limit or `memory`."""
    views, edges, size = graph_size(game, reach)
    if views > MAX_VIEWS or edges > MAX_EDGES or size > memory:
        return inf
    decay = -log(1 - min(0.9, game.faces.count("C") / len(game.faces)))
    sweeps = 10 + 7 / decay
    return 1e-3 + sweeps * (2e-5 * reach.chips + (edges + 3 * views) * (reach.seats + 5) * 1e-9)


def _start_graph(game: Game | Rules, start: Any, what: str) -> tuple[Graph, list[int]]:
    """The graph whose node 0 is the start, and the seat (from 0) in each of that node's places."""
    if not isinstance(game, Game):
        return listed_graph(game, start, what)[0], list(range(game.players))
    state = first_state(game, start)
    if state.winner is None:
        return view_graph(game, view_rows([state]), what)[0], seats_in(state)
    winner, zero = np.array([state.winner]), np.zeros(1, np.int64)
    graph = Graph(sparse.csr_array((1, 1)), winner, zero > 0, zero, zero, game.players)
    return graph, list(range(game.players))


def solve_general(game: Game | Rules, start: Any) -> Solution:
    graph, seats = _start_graph(game, start, "solve")
    values, wins = evaluate(graph)[0], np.zeros(game.players)
    wins[seats], mean = values[: len(seats)], float(values[_TURNS])
    return Solution(
        game=game,
        start=start,
        win_probability=by_seat(wins.clip(0, 1), "win_probability"),
        mean_turns=mean,
        var_turns=max(0.0, float(values[_SQUARES]) - mean**2),
        mean_rolls=float(values[_ROLLS]),
        no_winner_probability=float(values[_NOBODY].clip(0, 1)),
        # A game enters no more layers than it has turns.
        error_bound=(_UNSETTLED + _ROUNDING) * (mean + 1),
    )


def general_lengths(game: Game | Rules, start: Any) -> pd.Series:
    graph, _ = _start_graph(game, start, "length_distribution")
    (ends,), forward = (graph.winners != PLAYING).nonzero(), graph.P.T
    chances, mass = {}, np.zeros(len(graph.winners))
    if graph.winners[0] != PLAYING:
        chances[0] = 1.0
    else:
        mass[0] = 1
    if not isinstance(game, Game) and (mean := evaluate(graph)[0, _TURNS]) > MAX_TURNS:
        raise _too_long(f"this game lasts {mean:,.0f} on average")
    # Every turn costs the same, and what is left in play comes to fall geometrically.
    with progress("Following every game", 1) as advance:
        shown = 0.0
        while (left := mass.sum()) >= _TAIL:
            if len(chances) == MAX_TURNS:
                raise _too_long("this game can last longer")
            mass = forward @ mass
            chances[len(chances) + 1], mass[ends] = mass[ends].sum(), 0
            advance(part := max(0.0, log(left, _TAIL) - shown))
            shown += part
    return pd.Series(chances, name="probability").rename_axis("turns")


def _too_long(reason: str) -> TooLargeError:
    return TooLargeError(
        f"length_distribution follows at most {MAX_TURNS:,} turns, and {reason}. "
        "lcrlib.solve gives the mean and the variance."
    )


def general_chips(game: Game, turns: int, start: State | None) -> pd.DataFrame:
    state, turns = first_state(game, start), whole("turns", turns, 1, MAX_TURNS)
    require_memory(
        "expected_chips", turns * game.players, 16 * turns * game.players, "Ask for fewer turns."
    )
    rows = np.tile(np.array(state.chips, float), (turns, 1))
    if state.winner is None and turns > 1:
        graph, _, chips = view_graph(game, view_rows([state]), "expected_chips")
        require_memory("expected_chips", chips.size, 40 * chips.size)
        ends, seats = graph.winners != PLAYING, seats_in(state)
        places, size = np.arange(graph.places), graph.turning[:, None]
        came_from = np.where(places < size, (places - 1) % size.clip(1), places)
        stacks = chips.astype(float)  # from each node, so many turns later
        with progress("Following every game", turns) as advance:
            for turn in range(1, turns):
                stacks = np.take_along_axis(graph.P @ stacks, came_from, axis=1)
                stacks[ends], rows[turn, seats] = chips[ends], stacks[0]
                advance(1)
    return pd.DataFrame(rows, pd.RangeIndex(1, turns + 1, name="turn"), seat_index(game.players))
