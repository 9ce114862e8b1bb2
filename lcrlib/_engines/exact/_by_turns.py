"""Every game at once, a turn at a time.

If x_t holds the probability of each view after t turns, then x_(t+1) = x_t P. Every game has the
same roller on a given turn, so x_t needs one number for each view, and not one for each state. What
reaches a finished view on turn t is the chance of that length and that winner.

Nothing is subtracted, so leaving out some probability lowers each answer by at most that much.
"""

from collections.abc import Iterator
from math import comb, fsum
from typing import NamedTuple

import numpy as np

from lcrlib._engines.exact._graphs import Totals
from lcrlib._engines.exact._kernels import Layers
from lcrlib._engines.exact._layout import layout_bytes
from lcrlib._engines.exact._stepper import Stepper, clear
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


def by_turns_bytes(game: Game, top: int, bottom: int = 1) -> int:
    """The most memory that `play_turns` holds at once."""
    return 8 * sum(_room(game, top, bottom)) + layout_bytes(game, top)


def _groups(edges: np.ndarray, low: int, high: int, room: int) -> Iterator[tuple[int, int]]:
    """Cut layers `low` to `high` into runs of at most `room` views."""
    while edges[high + 1] - edges[low] > room:
        beyond = int(edges.searchsorted(edges[low] + room, "right")) - 1
        yield low, beyond - 1
        low = beyond
    yield low, high


def play_turns(stepper: Stepper, state: State, budget: float, bottom: int = 1) -> Iterator[Turn]:
    """Play from an unfinished state until nothing is left to follow.

    The top layer only ever loses, so it is dropped for good once it holds less than its share of
    `budget`, which is its share of the work. The caller stops before any game can have fewer than
    `bottom` chips.
    """
    game, edges, high = stepper.game, stepper.edges, sum(state.chips)
    views, spare = _room(game, high, bottom)
    allowed = budget * np.diff(edges) / views
    # Passing the dice on moves the layers up by `spare` places, and the next time down again.
    mass = np.empty(views + spare)
    begins = edges - edges[bottom]
    targets = begins + spare

    low = max(bottom, high - game.max_dice)
    clear(mass[begins[low] : begins[high + 1]])
    for total, place, chance in stepper.first_roll(state):
        mass[begins[total] + place] = chance
    while True:
        won = stepper.collect(Layers(mass, begins, low, high))
        groups = list(_groups(edges, low, high, spare))
        order = groups if targets[0] < begins[0] else reversed(groups)  # into places already read
        moved = {group: stepper.pass_on(Layers(mass, begins, *group), targets) for group in order}
        begins, targets = targets, begins
        held = np.concatenate([moved[group] for group in groups])

        in_layer = dict(enumerate(held.sum(axis=1).tolist(), low))
        dropped = 0.0
        while low <= high and in_layer[high] <= allowed[high]:
            dropped += in_layer[high]
            high -= 1
        while low <= high and in_layer[low] < _NEGLIGIBLE:
            dropped += in_layer[low]
            low += 1
        yield Turn(won, held.sum(axis=0).tolist(), dropped)
        if low > high:
            return

        reached = max(bottom, low - game.max_dice)
        clear(mass[begins[reached] : begins[low]])
        low = reached
        stepper.roll(Layers(mass, begins, low, high))


def solve_by_turns(stepper: Stepper, state: State, budget: float) -> Totals:
    """Add up what happens on every turn, leaving out about `budget` at most."""
    played = list(play_turns(stepper, state, budget))
    players = stepper.game.players
    wins = np.zeros(players)
    for roller in range(min(players, len(played))):
        wins += np.roll(sum(turn.won for turn in played[roller::players]), roller)
    mean = 1 + fsum(sum(turn.dice) for turn in played)
    variance = fsum(turn.won.sum() * (length - mean) ** 2 for length, turn in enumerate(played, 1))
    rolls = min(state.chips[state.seat - 1], 1) + fsum(sum(turn.dice[1:]) for turn in played)
    rounding = stepper.rounding(mean, len(played) + sum(state.chips))
    return Totals(wins, mean, variance, rolls, fsum(turn.dropped for turn in played) + rounding)
