"""The exact engines for games with no house rule."""

from math import comb, log

import numpy as np

from lcrlib._exact._layered import solve_bytes, solve_ordinary
from lcrlib._exact._turns import ordinary_chips, ordinary_lengths
from lcrlib._limits import free_memory
from lcrlib._rules import Game, State, first_state
from lcrlib._states import layer_size

__all__ = ["ordinary_chips", "ordinary_lengths", "ordinary_seconds", "solve_ordinary"]


def ordinary_seconds(game: Game, start: State | None) -> float:
    players, top = game.players, sum(first_state(game, start).chips)
    if comb(top + players, players) > 10**10 or solve_bytes(game, top) > free_memory():
        return np.inf
    decay = -log(1 - min(0.9, game.faces.count("C") / len(game.faces)))
    seconds = 0.0
    for total in range(2, top + 1):
        size, dice = layer_size(players, total), min(game.max_dice, total)
        turns = 4 * players + 60 / (decay * min(dice, 0.7 * total / players))
        rows = min(size, comb(total + 3, 3))
        seconds += turns * (1e-5 + (3e-10 * size + 4e-9 * rows) * comb(dice + 2, 2) + 1e-9 * size)
    return seconds
