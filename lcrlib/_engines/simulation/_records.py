"""A row for each of many games."""

from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lcrlib._engines.simulation._general import play_records
from lcrlib._engines.simulation._simulate import chunk_sizes, play_chunks, seed_from
from lcrlib._limits import TooLargeError, free_memory, whole
from lcrlib._rules import Game, State, first_state
from lcrlib._support._progress import progress

_MAX_ROWS = 10**8
_ROW_BYTES = 100  # while the table is put together


def record_games(
    game: Game, *, games: int = 10**5, rng: Any = None, start: State | None = None
) -> pd.DataFrame:
    """Play many games and keep a row for each, to ask what the tallies of `simulate` cannot.

    Parameters
    ----------
    game : Game
    games : int
        Up to 100,000,000.
    rng : None, int or numpy.random.Generator
    start : State, optional
        A position in mid-game from which to play.

    Returns
    -------
    DataFrame
        Indexed by game, from 1: the `winner` (missing if nobody won), the `turns`, the `rolls`,
        the winner's `final_chips` (0 if nobody won), and `was_broke`, whether the winner had no
        chips at the end of some turn.

    Raises
    ------
    TooLargeError
        If the table does not fit in the free memory.

    Examples
    --------
    >>> record_games(Game(3, chips=(1, 1, 2), faces="C"), games=2)
          winner  turns  rolls  final_chips  was_broke
    game
    1          3      2      2            2      False
    2          3      2      2            2      False
    """
    state, games = first_state(game, start), whole("games", games, 1, _MAX_ROWS)
    seed = seed_from(rng)
    if games * _ROW_BYTES > (free := free_memory()):
        raise TooLargeError(
            f"record_games has memory for about {free // _ROW_BYTES:,} games; got {games:,}. "
            "lcrlib.simulate tallies any number."
        )
    records = np.zeros((games, 5), np.int64)
    if state.winner is None:
        sizes = list(chunk_sizes(game, state, games, lockstep=False))
        firsts, play = np.cumsum([0, *sizes]), partial(play_records, game, state)
        with (
            progress("Recording", games) as advance,
            closing(play_chunks(play, iter(sizes), seed)) as batches,
        ):
            for batch in batches:
                for index, chunk in batch.items():
                    records[firsts[index] : firsts[index + 1]] = chunk
                advance(sum(map(len, batch.values())))
    else:
        records[:] = state.winner, 0, 0, sum(state.chips), 0
    winner, turns, rolls, final_chips, was_broke = records.T
    columns = {
        "winner": pd.arrays.IntegerArray(winner, mask=winner == 0),
        "turns": turns,
        "rolls": rolls,
        "final_chips": final_chips,
        "was_broke": was_broke > 0,
    }
    return pd.DataFrame(columns, pd.RangeIndex(1, games + 1, name="game"))
