"""The graph of a `Variant`, found by the compiled search.

A node is the row of `_variants._turn`, in the smallest integers that hold it. In the place of
`table.winner` it has PLAYING, or a seat from 1, or 0 for nobody.
"""

from contextlib import suppress
from math import inf

import numpy as np
from scipy import sparse

from lcrlib._dice import face_chances
from lcrlib._engines._common import check_time
from lcrlib._engines._compiled_turn import CompiledTurn
from lcrlib._engines._house_turn import PLAYING
from lcrlib._engines._jit import kernel
from lcrlib._engines.exact._graphs import Graph
from lcrlib._engines.exact._search import Throws, search
from lcrlib._engines.exact._sizes import MAX_EDGES
from lcrlib._limits import TooLargeError, big, require_memory
from lcrlib._rules import State
from lcrlib._states import states_up_to
from lcrlib._variants._table import NOT_YET
from lcrlib._variants._turn import CENTER, DIRECTION, SEAT, WINNER, row_of, state_of
from lcrlib._variants._variant import Variant

MAX_STATES = 20_000_000
_PLAIN_SHARE = 20  # plain Python may list this many times fewer
_QUICKER_PLAIN = 1_000  # states, up to which compiling takes longer than it saves
_ALWAYS_TRIED = 5_000_000  # ways to share the chips, since a rule may reach few of them


@kernel
def _pass_the_dice(
    rows: np.ndarray, nodes: np.ndarray, players: int, all_chips: int, last_holder_wins: bool
) -> int:
    """End each turn, and store it as a node. Return the first row that breaks a rule, or -1."""
    for i in range(len(rows)):
        held = holders = holder = signs = 0
        for seat in range(players):
            held, signs = held + rows[i, seat], signs | rows[i, seat]
            holders += int(rows[i, seat] > 0)
            holder = max(holder, (seat + 1) * int(rows[i, seat] > 0))
        seat, center = rows[i, players + SEAT], rows[i, players + CENTER]
        direction, winner = rows[i, players + DIRECTION], rows[i, players + WINNER]
        if (signs | center) < 0 or held + center != all_chips or abs(direction) != 1:
            return i
        if not -1 <= seat <= players or not (winner == NOT_YET or 0 <= winner < players):
            return i
        for place in range(rows.shape[1]):
            nodes[i, place] = rows[i, place] if place != players + WINNER else PLAYING
        seat += direction
        nodes[i, players + SEAT] = seat if 0 <= seat < players else seat % players
        if winner != NOT_YET:
            nodes[i, players + WINNER] = winner + 1
        elif holders <= int(last_holder_wins):
            nodes[i, players + WINNER] = holder
    return -1


@kernel
def _mark_ways_out(first: np.ndarray, targets: np.ndarray, can_end: np.ndarray) -> int:
    """Mark the nodes that lead to a marked one. Return how many are new."""
    new = 0
    for node in range(len(can_end) - 1, -1, -1):
        edge = first[node]
        while not can_end[node] and edge < first[node + 1]:
            can_end[node] = can_end[targets[edge]]
            new, edge = new + int(can_end[node]), edge + 1
    return new


class _NotCompiled(Exception):
    """The compiled function cannot be trusted, and neither can what it has found."""


class _Search:
    """The variant's side of `search`."""

    def __init__(self, game: Variant, start: State, what: str, deadline: float, limit: int) -> None:
        self.game, self.what, self.deadline = game, what, deadline
        self.limit, self.tried_compiling, self.next_look = limit, False, 100_000
        most = min(game.max_dice, game._all_chips)
        self.table = Throws.of([(game.faces, dice) for dice in range(most + 1)])
        # Where chips pass both ways, most of the paper's states are reached, so do not wait to see.
        chances = face_chances(game.faces)
        both_ways = chances["L"] and chances["R"] and start.winner is None
        self.expected = states_up_to(game.players, sum(start.chips)) if both_ways else 0
        self.refuse_at_once()
        self.turn = CompiledTurn(game, start)

    def too_large(self, found: str) -> TooLargeError:
        return TooLargeError(
            f"{self.what} takes at most {self.limit:,} states of this Variant and {MAX_EDGES:,} "
            f"moves, and {found}. Use lcrlib.simulate, which takes a game of any size."
        )

    def refuse_at_once(self) -> None:
        if self.expected > max(self.limit, _ALWAYS_TRIED):
            raise self.too_large(f"these chips can be shared in {big(self.expected)} ways")
        if self.expected > _ALWAYS_TRIED:
            each = 100 + 14 * int(self.table.sizes.max())
            require_memory(self.what, self.expected, self.expected * each)

    def hands_of(self, nodes: np.ndarray) -> np.ndarray:
        table = nodes[:, self.game.players :]
        dice = nodes[np.arange(len(nodes)), table[:, SEAT]].clip(max=self.game.max_dice)
        return np.where(table[:, WINNER] == PLAYING, dice, -1)

    def play(self, nodes: np.ndarray, counts: np.ndarray) -> None:
        game, before, was_trusted = self.game, nodes.copy(), self.turn.trusted
        rows = self.rows_of(before)
        self.turn.run(rows, counts.copy())
        broken = _pass_the_dice(rows, nodes, game.players, game._all_chips, game.last_holder_wins)
        if was_trusted and len(rows):  # if no row broke a rule, the last is one more sample
            self.turn.compare(self.rows_of(before[broken]), counts[broken], rows[broken])
            if not self.turn.trusted:
                raise _NotCompiled

    def rows_of(self, nodes: np.ndarray) -> np.ndarray:
        rows = nodes.astype(np.int64)
        rows[..., self.game.players + WINNER] = NOT_YET
        return rows

    def check(self, nodes: np.ndarray, moves: int) -> None:
        check_time(self.deadline)
        if len(nodes) > self.limit or moves > MAX_EDGES:
            raise self.too_large(f"this has more, such as {state_at(self.game, nodes[-1])}")
        if len(nodes) > self.next_look:  # leave room to double the table, and then to solve
            self.next_look = 5 * len(nodes) // 4
            require_memory(self.what, len(nodes), 3 * nodes.nbytes + 60 * len(nodes) + 15 * moves)
        if not self.tried_compiling and max(self.expected, len(nodes)) > _QUICKER_PLAIN:
            self.tried_compiling = True
            self.turn.try_compiling()
            if not self.turn.trusted:
                raise _NotCompiled

    def run(self, first: np.ndarray) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
        with suppress(_NotCompiled):
            return search(first, self.table, self.hands_of, self.play, self.check)
        self.limit //= _PLAIN_SHARE
        self.refuse_at_once()
        return search(first, self.table, self.hands_of, self.play, self.check)


def state_at(game: Variant, node: np.ndarray) -> State:
    winner = int(node[game.players + WINNER])
    return state_of(game, node, None if winner == PLAYING else winner)


def variant_graph(
    game: Variant, start: State | None, what: str, deadline: float = inf, limit: int = MAX_STATES
) -> tuple[Graph, np.ndarray]:
    """The graph whose node 0 is the start, and every node's row."""
    state, players = game._start_at(start), game.players
    first = row_of(game, state)
    first[players + WINNER] = PLAYING if state.winner is None else state.winner
    kind = np.int64 if game.memory else np.min_scalar_type(-1 - max(game._all_chips, players))
    nodes, P, _ = _Search(game, state, what, deadline, limit).run(first[None].astype(kind))
    seats, centers, directions, winners = nodes[:, players : players + 4].T.astype(np.int16)

    can_end = winners != PLAYING
    while _mark_ways_out(P.indptr, P.indices, can_end):
        check_time(deadline)
    for trap in np.flatnonzero(~can_end)[:1]:
        sources = P.indptr.searchsorted(np.flatnonzero(P.indices == trap)[:1], "right") - 1
        way = [state_at(game, nodes[source]) for source in sources]
        raise game._never_ends(state_at(game, nodes[trap]), way)

    rolls = nodes[np.arange(len(nodes)), seats] > 0  # even if the dice change nothing
    order = np.lexsort([seats * directions, centers])  # a lap backwards, and then one forwards
    order = order[winners[order] == PLAYING]
    layers = np.split(order, np.flatnonzero(np.diff(centers[order])) + 1)
    return Graph.unturned(P, winners, players)._replace(rolls=rolls, in_order=layers), nodes
