"""Games followed turn by turn, with NumPy's own random numbers."""

from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from lcrlib._limits import require_memory
from lcrlib._results import seat_index
from lcrlib._rules import Game, State, after_roll, faces_at, first_state
from lcrlib._simulation._simulate import rough_turns, seed_from
from lcrlib._support._progress import progress


def play(game: Game, *, rng: Any = None, start: State | None = None) -> pd.DataFrame:
    """Play one game and record every turn.

    Parameters
    ----------
    game : Game
    rng : None, int or numpy.random.Generator
    start : State, optional
        A position in mid-game from which to play.

    Returns
    -------
    DataFrame
        A row for each turn, from 1: the `seat` whose turn it was, its `roll` (empty if it had no
        chips; an L that the modified start holds is written H), and the chips *after* the turn,
        in `chips_1`, `chips_2`, ... and `center`.

    Examples
    --------
    >>> play(Game(3, chips=1, faces="C"))
          seat roll  chips_1  chips_2  chips_3  center
    turn
    1        1    C        0        1        1       1
    2        2    C        0        0        1       2
    """
    state, generator = first_state(game, start), np.random.default_rng(seed_from(rng))
    turns = 0 if state.winner else int(rough_turns(game, state))
    require_memory("play", turns, turns * (24 * game.players + 200))
    rolls, stacks = [], []
    with progress("Playing", sum(state.chips)) as advance:
        while not state.winner:
            seat, faces = state.seat, faces_at(game, state)
            sides = generator.integers(len(faces), size=min(state.chips[seat - 1], game.max_dice))
            roll = "".join(faces[side] for side in sides)
            state = after_roll(state, *map(roll.count, "LCR"))
            rolls.append((seat, roll))
            stacks.append(np.array(state.chips))
            advance(roll.count("C"))
    index = pd.RangeIndex(1, len(rolls) + 1, name="turn")
    chips = pd.DataFrame(np.reshape(stacks, (-1, game.players)), index, seat_index(game.players))
    trace = pd.DataFrame(rolls, index, ["seat", "roll"]).join(chips.add_prefix("chips_"))
    return trace.assign(center=sum(game.stacks) - chips.sum(axis=1))


def simulate_chips(
    game: Game, *, turns: int, games: int, seed: int, start: State | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Estimate `expected_chips` by simulation: each stack's mean and standard deviation.

    Examples
    --------
    >>> means, deviations = simulate_chips(Game(20), turns=3, games=100, seed=1)
    >>> means.shape
    (3, 20)
    """
    state, generator = first_state(game, start), np.random.default_rng(seed)
    chips = np.tile(np.array(state.chips, np.int16)[:, None], games)
    holders = np.count_nonzero(chips, axis=0)
    means, deviations = np.tile(chips.mean(axis=1), (turns, 1)), np.zeros((turns, game.players))
    for played, seat in zip(range(turns - 1), count(state.seat - 1)):
        faces = game.faces if played else faces_at(game, state)
        own, left, right = (np.array([0, -1, 1]) + seat) % game.players
        dice = chips[own].clip(max=game.max_dice) * (holders > 1)
        roll = generator.multinomial(dice, [faces.count(face) / len(faces) for face in "LCRH"]).T
        touched = list({own, left, right})
        holders -= np.count_nonzero(chips[touched], axis=0)
        chips[own] -= roll[:3].sum(axis=0)
        chips[left] += roll[0]
        chips[right] += roll[2]
        holders += np.count_nonzero(chips[touched], axis=0)
        means[played + 1 :, touched] = chips[touched].mean(axis=1)
        deviations[played + 1 :, touched] = chips[touched].std(axis=1)
    labels = pd.RangeIndex(1, turns + 1, name="turn"), seat_index(game.players)
    return pd.DataFrame(means, *labels), pd.DataFrame(deviations, *labels)
