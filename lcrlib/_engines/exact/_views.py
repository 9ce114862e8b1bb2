"""The graph of a `Game` under any house rules, found by a compiled search.

The rules treat all seats alike, so a position matters only as its roller sees it. That *view*
lists the seats that are still in, from the roller on, and one node serves every rotation of the
table. A seat's *entry* is its chips, or else minus its count of passes, or VACANT if it is out.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lcrlib._dice import holding_left, roll_table
from lcrlib._engines._jit import kernel
from lcrlib._engines.exact._graphs import Graph
from lcrlib._engines.exact._sizes import Extent, check_size
from lcrlib._progress import progress
from lcrlib._rules import OUT, Game, Opening, State, first_state, passes_of
from lcrlib._variants._house import PLAYING, HouseRules, Seats, take_turn

VACANT = -(2**15)
OPENING = -2  # in place of a winner, on the first turn of the modified start
_SLICE = 2**23  # stacks copied by one call, so that Ctrl-C gets through

_take_turn = kernel(take_turn)


class Views(NamedTuple):
    """The views found so far, padded with VACANT. Each ends in its winner, PLAYING or OPENING."""

    rows: np.ndarray  # [view, place]; the first unused row is scratch
    slots: np.ndarray  # a hash table of row numbers plus one, whose size is a power of two
    found: np.ndarray  # [0]: the number of rows in use


class Edges(NamedTuple):
    """Each view's next views, as the rows of a sparse matrix."""

    first: np.ndarray
    targets: np.ndarray
    chances: np.ndarray


class Throws(NamedTuple):
    """Every throw of every number of dice."""

    first: np.ndarray  # [1 on the opening turn and otherwise 0, dice]: where its throws begin
    moves: np.ndarray  # [throw]: its L's, C's and R's
    chances: np.ndarray


@kernel
def _number_view(views: Views) -> int:
    """Find the number of the view in the scratch row, keeping the row if it is new."""
    rows, slots, count = views.rows, views.slots, views.found[0]
    code = np.uint64(0)
    for entry in rows[count]:
        code = (code + np.uint64(entry)) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(code >> np.uint64(33)) & (len(slots) - 1)
    while slots[slot]:
        same = True
        for place in range(rows.shape[1]):
            same &= rows[slots[slot] - 1, place] == rows[count, place]
        if same:
            return slots[slot] - 1
        slot = (slot + 1) & (len(slots) - 1)
    if count + 1 == len(rows):
        raise IndexError("more views than were counted")
    slots[slot] = views.found[0] = count + 1
    return count


@kernel
def _number_views(views: Views, rows: np.ndarray, numbers: np.ndarray) -> None:
    for i in range(len(rows)):
        for place in range(rows.shape[1]):
            views.rows[views.found[0], place] = rows[i, place]
        numbers[i] = _number_view(views)


@kernel
def _explore(
    views: Views,
    edges: Edges,
    throws: Throws,
    rules: HouseRules,
    table: Seats,
    low: int,
    high: int,
) -> None:
    """Play every throw from the views numbered `low` to `high`, and list where each leads."""
    edge, most = edges.first[low], throws.first.shape[1] - 2
    for number in range(low, high):
        view = views.rows[number]
        edges.first[number + 1] = edge
        if view[-1] >= 0:  # the game is over
            continue
        seats = holders = 0
        for entry in view[:-1]:
            seats += int(entry != VACANT)
            holders += int(entry > 0)
        first, dice = throws.first[int(view[-1] == OPENING)], min(max(view[0], 0), most)
        for throw in range(first[dice], first[dice + 1]):
            for seat in range(seats):
                table.chips[seat], table.passes[seat] = max(view[seat], 0), max(-view[seat], 0)
                table.before[seat], table.after[seat] = (seat or seats) - 1, seat + 1
            table.after[seats - 1] = 0
            moves = throws.moves[throw, 0], throws.moves[throw, 1], throws.moves[throw, 2]
            winner = _take_turn(table, 0, holders, moves, rules)[2]

            # Seen from the next seat, the roller comes last, unless it has gone out.
            target = views.rows[views.found[0]]
            target[:] = VACANT
            for place in range(seats - 1 if table.passes[0] == OUT else seats):
                seat = place + 1 if place + 1 < seats else 0
                target[place] = table.chips[seat] - (table.passes[seat] if winner == PLAYING else 0)
            if winner > 0:
                winner = seats if winner == 1 else winner - 1
            target[-1] = winner
            if edge == len(edges.targets):
                raise IndexError("more edges than were counted")
            edges.targets[edge], edges.chances[edge] = _number_view(views), throws.chances[throw]
            edge += 1
        edges.first[number + 1] = edge


def _throws(game: Game, most: int) -> Throws:
    dies = (game.faces, holding_left(game.faces))
    tables = [roll_table(faces, dice) for faces in dies for dice in range(most + 1)]
    first = np.cumsum([0, *map(len, tables)])
    return Throws(
        np.array([first[: most + 2], first[most + 1 :]]),
        np.array([roll[:3] for table in tables for roll in table]),
        np.array([float(roll.probability) for table in tables for roll in table]),
    )


def views_from(entries: np.ndarray, rollers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The views of some tables, and the seat in each of their places. Seats count from 0."""
    players = entries.shape[1]
    seats = ((rollers[:, None] + np.arange(players)) % players).astype(np.int16)
    rows = np.take_along_axis(entries, seats, axis=1)
    if (rows == VACANT).any():
        closed_up = np.argsort(rows == VACANT, axis=1, kind="stable")
        seats = np.take_along_axis(seats, closed_up, axis=1)
        rows = np.take_along_axis(rows, closed_up, axis=1)
    places = int((rows != VACANT).any(axis=0).sum())
    status = np.full(len(rows), PLAYING, np.int16)
    return np.column_stack([rows[:, :places], status]), seats[:, :places]


def views_of(states: Sequence[State]) -> tuple[np.ndarray, np.ndarray]:
    """As `views_from`, for unfinished states."""
    passes = np.array([passes_of(state) for state in states])
    entries = np.where(passes == OUT, VACANT, np.array([state.chips for state in states]) - passes)
    rollers = np.array([state.seat - 1 for state in states])
    views, seats = views_from(entries.astype(np.int16), rollers)
    views[[isinstance(state, Opening) for state in states], -1] = OPENING
    return views, seats


def view_graph(game: Game, starts: np.ndarray, what: str) -> tuple[Graph, np.ndarray, np.ndarray]:
    """Explore from some views. Return the graph, their nodes, and the stacks at every node."""
    places, stacks = starts.shape[1] - 1, starts[:, :-1]
    empty = bool(((stacks <= 0) & (stacks != VACANT)).any())
    top = int(stacks.clip(0).sum(axis=1).max())
    room, edge_room = check_size(game, Extent(places, top, empty), what)
    views = Views(
        rows=np.empty((room + 1, places + 1), np.int16),
        slots=np.zeros(2 << room.bit_length(), np.int32),
        found=np.zeros(1, np.int64),
    )
    edges = Edges(np.zeros(room + 1, np.int32), np.empty(edge_room, np.int32), np.empty(edge_room))
    # Unsigned seats spare numba a test of their sign.
    table = Seats(*np.zeros((2, places), np.int64), *np.zeros((2, places), np.uint32))
    nodes = np.empty(len(starts), np.int64)
    _number_views(views, starts, nodes)
    throws = _throws(game, min(game.max_dice, top))
    done, step = 0, 1 + _SLICE // (places * len(throws.chances))
    with progress("Listing states", room) as advance:
        while done < views.found[0]:
            high = min(int(views.found[0]), done + step)
            _explore(views, edges, throws, HouseRules.of(game), table, done, high)
            advance(high - done)
            done = high

    rows, used = views.rows[:done], edges.first[done]
    matrix = sparse.csr_array((done, done))  # filled in place, to spare a copy
    matrix.indptr = edges.first[: done + 1]
    matrix.indices, matrix.data = edges.targets[:used], edges.chances[:used]
    chips = rows[:, :-1].clip(0)
    graph = Graph(
        P=matrix,
        winners=rows[:, -1].clip(PLAYING),
        rolls=chips[:, 0] > 0,
        layers=chips.sum(axis=1, dtype=np.int16),
        turning=(rows[:, :-1] != VACANT).sum(axis=1),
        places=places,
    )
    return graph, nodes, chips


def graph_of_game(game: Game, start: State | None, what: str) -> tuple[Graph, np.ndarray]:
    """The graph whose node 0 is the start, and the seat (from 0) in each of that node's places."""
    state = first_state(game, start)
    if state.winner is not None:
        graph = Graph.unturned(sparse.csr_array((1, 1)), np.array([state.winner]), game.players)
        return graph, np.arange(game.players)
    views, seats = views_of([state])
    return view_graph(game, views, what)[0], seats[0]
