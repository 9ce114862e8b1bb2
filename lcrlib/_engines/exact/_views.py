"""The graph of a `Game` under any house rules, found by a compiled search.

The rules treat all seats alike, so a position matters only as its roller sees it. That *view*
lists the seats that are still in, from the roller on, and one node serves every rotation of the
table. A seat's *entry* is its chips, or else minus its count of passes, or VACANT if it is out.
"""

from collections.abc import Sequence
from math import inf

import numpy as np

from lcrlib._dice import holding_left
from lcrlib._engines._common import check_time
from lcrlib._engines._house_turn import PLAYING, HouseRules, Seats, take_turn
from lcrlib._engines._jit import kernel
from lcrlib._engines.exact._graphs import Graph
from lcrlib._engines.exact._search import Throws, search
from lcrlib._engines.exact._sizes import Extent, check_size
from lcrlib._moves import OUT
from lcrlib._rules import Game, Opening, State, passes_of

VACANT = -(2**15)
OPENING = -2  # in place of a winner, on the first turn of the modified start


@kernel
def _play(views: np.ndarray, counts: np.ndarray, rules: HouseRules, table: Seats) -> None:
    """Play a throw on each view, in place. A view ends in its winner, PLAYING or OPENING."""
    places = len(table.chips)
    for i in range(len(views)):
        seats = holders = 0
        while seats < places and views[i, seats] != VACANT:
            entry = views[i, seats]
            table.chips[seats], table.passes[seats] = max(entry, 0), max(-entry, 0)
            table.before[seats], table.after[seats] = max(seats - 1, 0), seats + 1
            seats, holders = seats + 1, holders + int(entry > 0)
        table.before[0], table.after[seats - 1] = seats - 1, 0
        winner = take_turn(table, 0, holders, (counts[i, 0], counts[i, 1], counts[i, 2]), rules)[2]

        # Seen from the next seat, the roller comes last, unless it has gone out.
        for place in range(seats):
            seat = place + 1 if place + 1 < seats else 0
            views[i, place] = table.chips[seat] - (table.passes[seat] if winner == PLAYING else 0)
        if table.passes[0] == OUT:
            views[i, seats - 1] = VACANT
        if winner > 0:
            winner = seats if winner == 1 else winner - 1
        views[i, places] = winner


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


def view_graph(
    game: Game, starts: np.ndarray, what: str, deadline: float = inf
) -> tuple[Graph, np.ndarray, np.ndarray]:
    """Explore from some views. Return the graph, their nodes, and the stacks at every node."""
    places, stacks = starts.shape[1] - 1, starts[:, :-1]
    empty = bool(((stacks <= 0) & (stacks != VACANT)).any())
    top = int(stacks.clip(0).sum(axis=1).max())
    check_size(game, Extent(places, top, empty), what)
    most = min(game.max_dice, top)
    dies = game.faces, holding_left(game.faces)
    # Unsigned seats spare numba a test of their sign.
    table = Seats(*np.zeros((2, places), np.int64), *np.zeros((2, places), np.uint32))

    def hands_of(views: np.ndarray) -> np.ndarray:
        hands = views[:, 0].clip(0, most) + (most + 1) * (views[:, -1] == OPENING)
        return np.where(views[:, -1] < 0, hands, -1)

    rows, matrix, nodes = search(
        starts,
        Throws.of([(faces, dice) for faces in dies for dice in range(most + 1)]),
        hands_of,
        play=lambda views, counts: _play(views, counts, HouseRules.of(game), table),
        check=lambda *found: check_time(deadline),
    )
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
