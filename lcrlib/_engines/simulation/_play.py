"""Games followed turn by turn."""

from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from lcrlib._engines.simulation._general import play_records
from lcrlib._engines.simulation._simulate import rough_turns, seed_from
from lcrlib._house import OUT
from lcrlib._limits import MAX_TURNS, require_memory, whole
from lcrlib._moves import Table, faces_at
from lcrlib._results import seat_index
from lcrlib._rules import Game, State, first_state, house_rules
from lcrlib._support._progress import progress

_LARGE = 10**6  # stacks in a trace, past which each takes two bytes and not eight
_MAX_WATCHED = 10**9  # games whose squared stacks can be added up in 64 bits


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
        in `chips_1`, `chips_2`, ... and `center`. Under a house rule there are also `next_seat`,
        whose turn comes next, and `went_out`, whether this turn put `seat` out for good. The
        winner is the seat with chips in the last row, if any has.

    Examples
    --------
    >>> play(Game(3, chips=1, faces="C"))
          seat roll  chips_1  chips_2  chips_3  center
    turn
    1        1    C        0        1        1       1
    2        2    C        0        0        1       2
    >>> trace = play(Game(3, chips=(1, 2, 2), max_dice=1, faces="C", out_after=0))
    >>> trace.next_seat.tolist(), trace.seat[trace.went_out].tolist()
    ([2, 3, 2, 3], [1, 2])
    """
    state, generator = first_state(game, start), np.random.default_rng(seed_from(rng))
    turns = int(rough_turns(game, state)) if state.winner is None else 0
    require_memory("play", turns, turns * (4 * game.players + 600))
    table, faces = Table(game, state), faces_at(game, state)
    rows: list[tuple] = []
    moves: list[tuple] = []
    with progress("Playing", None) as advance:
        while table.winner is None:
            seat, roll = table.seat, ""
            if dice := min(table.chips[seat - 1], game.max_dice):
                roll = "".join(faces[side] for side in generator.integers(len(faces), size=dice))
                touched = {seat - 1, table.rows[2][seat - 1], table.rows[3][seat - 1]}
                before = [(place, table.chips[place]) for place in touched]
            table.play(*map(roll.count, "LCR"))
            if roll:
                moves += [(len(rows), place, table.chips[place] - had) for place, had in before]
                advance(1)
            rows.append((seat, roll, table.seat, table.passes[seat - 1] == OUT))
            faces = game.faces

    stacks = np.zeros(
        (len(rows), game.players), np.int16 if len(rows) * game.players > _LARGE else int
    )
    turn, place, change = np.array(moves, int).reshape(-1, 3).T
    stacks[turn, place] = change
    stacks[:1] += np.array(state.chips, stacks.dtype)
    stacks.cumsum(axis=0, out=stacks, dtype=stacks.dtype)
    index = pd.RangeIndex(1, len(rows) + 1, name="turn")
    names = [f"chips_{seat}" for seat in seat_index(game.players)]
    facts = pd.DataFrame(rows, index, ["seat", "roll", "next_seat", "went_out"])
    facts["center"] = sum(game.stacks) - stacks.sum(axis=1)
    last = ["center", "next_seat", "went_out"] if house_rules(game) else ["center"]
    chips = pd.DataFrame(stacks, index, names, copy=False)
    return pd.concat([facts[["seat", "roll"]], chips, facts[last]], axis=1)


def _house_chips(
    game: Game, state: State, turns: int, games: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    changes = np.zeros((turns, game.players, 2), np.int64)
    changes[0] = games * np.array(state.chips)[:, None] ** [1, 2]
    if state.winner is None and turns > 1:
        size = max(1, 2**24 // max(turns, game.players))
        with progress("Simulating", games) as advance:
            for index, low in enumerate(range(0, games, size)):
                play_records(game, state, min(size, games - low), seed, index, None, changes[1:])
                advance(min(size, games - low))
    means, squares = np.moveaxis(changes.cumsum(axis=0) / games, 2, 0)
    return means, np.sqrt((squares - means**2).clip(0))


def _ordinary_chips(
    game: Game, state: State, turns: int, games: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    generator = np.random.default_rng(seed)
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
    return means, deviations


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
    state, turns = first_state(game, start), whole("turns", turns, 1, MAX_TURNS)
    games = whole("games", games, 1, _MAX_WATCHED)
    size = 48 * turns * game.players + (0 if house_rules(game) else games * (3 * game.players + 80))
    require_memory("simulate_chips", turns * game.players, size)
    engine = _house_chips if house_rules(game) else _ordinary_chips
    means, deviations = engine(game, state, turns, games, seed)
    labels = pd.RangeIndex(1, turns + 1, name="turn"), seat_index(game.players)
    return pd.DataFrame(means, *labels), pd.DataFrame(deviations, *labels)
