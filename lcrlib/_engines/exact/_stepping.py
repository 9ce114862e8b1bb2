"""Every game at once, a turn at a time: one number for each view, in all layers together."""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np

from lcrlib._engines.exact._layers import layout_bytes
from lcrlib._engines.exact._table import Table, clear
from lcrlib._rules import Game, State
from lcrlib._states import layer_size

_SPARE = 2**24  # views; up to this many have room for a whole second copy
_NEGLIGIBLE = 1e-20  # a bottom layer that holds less is dropped, until more flows in


class Turn(NamedTuple):
    """What is known after a turn, as probabilities over all games."""

    won: np.ndarray  # on this turn, by seat from its roller
    dice: list[float]  # the game goes on, by the number of dice that the next seat throws
    dropped: float  # no longer followed, from this turn


def _room(game: Game, top: int, bottom: int) -> tuple[int, int]:
    """The views from `bottom` to `top` chips, and the spare places that they need to move."""
    views = comb(top + game.players, top) - comb(bottom - 1 + game.players, bottom - 1)
    return views, min(views, max(layer_size(game.players, top), _SPARE))


def stepping_bytes(game: Game, top: int, bottom: int = 1) -> int:
    """The most memory that `play_turns` holds at once."""
    return 8 * sum(_room(game, top, bottom)) + layout_bytes(game, top)


def _groups(edges: np.ndarray, low: int, high: int, room: int) -> Iterator[tuple[int, int]]:
    """Cut layers `low` to `high` into runs of at most `room` views."""
    while edges[high + 1] - edges[low] > room:
        beyond = int(edges.searchsorted(edges[low] + room, "right")) - 1
        yield low, beyond - 1
        low = beyond
    yield low, high


def play_turns(table: Table, state: State, budget: float, bottom: int = 1) -> Iterator[Turn]:
    """Play from an unfinished state until nothing is left to follow.

    The top layer only ever loses, so it is dropped for good once it holds less than its share of
    `budget`, which is its share of the work. The caller stops before any game can have fewer than
    `bottom` chips.
    """
    game, edges, high = table.game, table.edges, sum(state.chips)
    views, spare = _room(game, high, bottom)
    allowed = budget * np.diff(edges) / views
    # Passing the dice on moves the layers up by `spare` places, and the next time down again.
    mass, begins = np.empty(views + spare), edges - edges[bottom]
    targets = begins + spare

    low = max(bottom, high - game.max_dice)
    clear(mass[begins[low] : begins[high + 1]])
    for total, place, chance in table.first_roll(state):
        mass[begins[total] + place] = chance
    while True:
        won = table.collect(mass, begins, low, high)
        groups = list(_groups(edges, low, high, spare))
        moved = {
            group: table.pass_on(mass, begins, targets, *group)
            for group in (groups if targets[0] < begins[0] else reversed(groups))
        }
        begins, targets = targets, begins
        held = np.concatenate([moved[group] for group in groups])

        in_layer, dropped = dict(enumerate(held.sum(axis=1).tolist(), low)), 0.0
        while low <= high and in_layer[high] <= allowed[high]:
            dropped, high = dropped + in_layer[high], high - 1
        while low <= high and in_layer[low] < _NEGLIGIBLE:
            dropped, low = dropped + in_layer[low], low + 1
        yield Turn(won, held.sum(axis=0).tolist(), dropped)
        if low > high:
            return

        reached = max(bottom, low - game.max_dice)
        clear(mass[begins[reached] : begins[low]])
        table.roll(mass, begins, low := reached, high, high)
