"""The states that a game can reach, as a graph: compiled for a `Game`, in Python for `Rules`."""

from array import array
from collections.abc import Hashable, Sequence
from functools import lru_cache
from math import comb
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from lcrlib import _house
from lcrlib._house import OPENING, PLAYING, VACANT
from lcrlib._limits import TooLargeError, require_memory
from lcrlib._moves import roll_table, rule_pair
from lcrlib._protocol import Rules, first_of, name_of, never_ends, step_of, winner_of
from lcrlib._rules import Game, Opening, State, house_rules, passes_of, seats_in
from lcrlib._support._progress import progress

MAX_VIEWS = 15_000_000  # for a Game
MAX_EDGES = 500_000_000
MAX_RULE_STATES = 500_000
MAX_RULE_EDGES = 30_000_000
_SLICE = 2**23  # stacks copied by one call, so that Ctrl-C gets through


class Graph(NamedTuple):
    """A Markov chain whose nodes may be seen from the roller's chair."""

    P: sparse.csr_array  # a finished node has an empty row
    winners: np.ndarray  # [node]: the winner's place from 1, 0 for nobody, or PLAYING
    rolls: np.ndarray  # [node]: whether dice are thrown
    layers: np.ndarray  # [node]: no turn leads to a higher layer
    turning: np.ndarray  # [node]: this many places move up by one as the dice are passed on
    places: int


class Extent(NamedTuple):
    """What bounds the views that some positions can reach."""

    seats: int  # still in
    chips: int
    empty: bool  # whether any of those seats has no chips


def extent(states: Sequence[State]) -> Extent:
    stacks = [[state.chips[seat] for seat in seats_in(state)] for state in states]
    return Extent(max(map(len, stacks)), max(map(sum, stacks)), any(0 in row for row in stacks))


@lru_cache(maxsize=4096)
def _count(seats: int, chips: int, empty: bool, out_after: int | None) -> int:
    """An upper bound on the views, which stops growing soon after it passes any limit."""
    kinds = 1 if out_after is None else max(out_after, empty)  # of seat without chips
    count = 1
    for size in range(seats if out_after is None else 1, seats + 1):
        count += size * chips + 1  # the finished views
        for holders in range(1 if kinds else size, min(size, chips) + 1):
            count += comb(size, holders) * comb(chips, holders) * kinds ** (size - holders)
            if count > MAX_EDGES:
                return MAX_EDGES + 1
    return count


def count_views(game: Game, states: Sequence[State]) -> int:
    return _count(*extent(states), game.out_after)


def graph_size(game: Game, reach: Extent) -> tuple[int, int, int]:
    """Upper bounds on the views, the edges, and the bytes needed to find and solve them."""
    views = edges = _count(*reach, game.out_after)
    for dice in range(1, min(game.max_dice, reach.chips) + 1):
        # Taking dice - 1 chips from a roller who has at least `dice` leaves a view.
        able = _count(reach.seats, reach.chips - dice + 1, reach.empty, game.out_after)
        edges += able * (len(roll_table(game.faces, dice)) - len(roll_table(game.faces, dice - 1)))
    layer = min(
        1, reach.seats / (reach.seats + reach.chips) * 1.2
    )  # the share of the largest, which is copied
    size = 12 * edges + (12 * reach.seats + 130) * views
    return views, edges, int(size + layer * (30 * edges + 16 * (reach.seats + 8) * views))


def _throws(game: Game, most: int) -> _house.Throws:
    dies = (game.faces, game.faces.replace("L", "H"))
    tables = [roll_table(faces, dice) for faces in dies for dice in range(most + 1)]
    first = np.cumsum([0, *map(len, tables)])
    return _house.Throws(
        np.array([first[: most + 2], first[most + 1 :]]),
        np.array([roll[:3] for table in tables for roll in table]),
        np.array([float(roll.probability) for table in tables for roll in table]),
    )


def view_rows(states: Sequence[State]) -> np.ndarray:
    """Write unfinished states as `_house.Views` holds them."""
    rows = np.full((len(states), extent(states).seats + 1), VACANT, np.int16)
    for row, state in zip(rows, states, strict=True):
        passes, seats = passes_of(state), seats_in(state)
        row[: len(seats)] = [state.chips[seat] - passes[seat] for seat in seats]
        row[-1] = OPENING if isinstance(state, Opening) else PLAYING
    return rows


def check_size(game: Game, reach: Extent, what: str) -> tuple[int, int]:
    """Refuse a graph that is too large, or return room enough for its views and edges."""
    views, edges, size = graph_size(game, reach)
    if views > MAX_VIEWS or edges > MAX_EDGES:
        rules = f" with {' and '.join(house_rules(game))}" if house_rules(game) else ""
        instead = "notebook.simulate_chips" if what == "expected_chips" else "simulate"
        raise TooLargeError(
            f"{what}{rules} takes at most {MAX_VIEWS:,} states for each seat and {MAX_EDGES:,} "
            f"moves between them, and this game may have more. Use lcrlib.{instead}, which takes "
            "a game of any size."
        )
    require_memory(what, views * reach.seats, size)
    return views, edges


def view_graph(game: Game, starts: np.ndarray, what: str) -> tuple[Graph, np.ndarray, np.ndarray]:
    """Explore from some views. Return the graph, their nodes, and the stacks at every node."""
    places, stacks = starts.shape[1] - 1, starts[:, :-1]
    empty = bool(((stacks <= 0) & (stacks != VACANT)).any())
    top = int(stacks.clip(0).sum(axis=1).max())
    room, edge_room = check_size(game, Extent(places, top, empty), what)
    views = _house.Views(
        np.empty((room + 1, places + 1), np.int16),
        np.zeros(2 << room.bit_length(), np.int32),
        np.zeros(1, np.int64),
    )
    edges = _house.Edges(
        np.zeros(room + 1, np.int32), np.empty(edge_room, np.int32), np.empty(edge_room)
    )
    nodes, table = np.empty(len(starts), np.int64), _house.Seats.of([[0] * places] * 4)
    _house.number_views(views, starts, nodes)
    throws = _throws(game, min(game.max_dice, top))
    done, step = 0, 1 + _SLICE // (places * len(throws.chances))
    with progress("Listing states", room) as advance:
        while done < (found := int(views.found[0])):
            high = min(found, done + step)
            _house.explore(views, edges, throws, rule_pair(game), table, done, high)
            advance(high - done)
            done = high
    first, rows = edges.first[: done + 1], views.rows[:done]
    matrix = sparse.csr_array((done, done))  # filled in place, to spare a copy
    matrix.indptr, matrix.indices, matrix.data = first, *(part[: first[-1]] for part in edges[1:])
    seats, chips = (rows[:, :-1] != VACANT).sum(axis=1), rows[:, :-1].clip(0)
    winners, layers = rows[:, -1].clip(PLAYING), chips.sum(axis=1, dtype=np.int16)
    return Graph(matrix, winners, chips[:, 0] > 0, layers, seats, places), nodes, chips


def listed_graph(
    rules: Rules, start: Any, what: str, limit: int | None = None
) -> tuple[Graph, list[Hashable]]:
    """Explore a rule of one's own. Return the graph and its states, of which the start is first."""
    states, limit = [first_of(rules, start)], limit or MAX_RULE_STATES
    numbers, winners = {states[0]: 0}, array("h")
    first, targets, chances = array("i", [0]), array("i"), array("d")
    with progress("Listing states, against the limit", limit) as advance:
        for state in states:
            winner = winner_of(rules, state)
            winners.append(PLAYING if winner is None else winner)
            if winner is None:
                step, known = step_of(rules, state), len(states)
                for target in step.states:
                    targets.append(number := numbers.setdefault(target, len(states)))
                    if number == len(states):
                        states.append(target)
                chances.extend(step.chances)
                if len(states) > limit or len(targets) > MAX_RULE_EDGES:
                    raise TooLargeError(
                        f"{what} takes at most {limit:,} states and {MAX_RULE_EDGES:,} moves "
                        f"between them, and {name_of(rules)} has more. Keep in a state only what "
                        "the next turn needs (no count of turns), or use lcrlib.simulate."
                    )
                advance(len(states) - known)
            first.append(len(targets))
    size, flat = len(states), np.zeros(len(states), np.int16)
    require_memory(what, size, 8 * size * (rules.players + 5))
    matrix = sparse.csr_array(tuple(map(np.array, (chances, targets, first))), (size, size))
    graph = Graph(
        matrix,
        np.array(winners),
        np.diff(first) > 1,
        flat,
        flat.astype(np.int64),
        int(rules.players),
    )
    if (trapped := _trapped(graph)).size:
        raise never_ends(states[trapped[0]])
    return graph, states


def _trapped(graph: Graph) -> np.ndarray:
    """The nodes from which no end can be reached: search backwards from one extra node."""
    size, ends = len(graph.winners), sparse.csr_array([graph.winners != PLAYING], dtype=float)
    backwards = sparse.vstack([graph.P.T.tocsr(), ends], format="csr")
    backwards.resize(size + 1, size + 1)
    return np.setdiff1d(np.arange(size), breadth_first_order(backwards, size, True, False))
