"""The odds from many positions at once, all from one backward pass."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lcrlib._engines.exact._general import evaluate
from lcrlib._engines.exact._graphs import Extent, check_size, listed_graph, view_graph, view_rows
from lcrlib._house import OPENING, PLAYING
from lcrlib._limits import refusal, require_memory
from lcrlib._protocol import Rules
from lcrlib._results import seat_index
from lcrlib._rules import Game, State, first_state, seats_in, unchecked_state
from lcrlib._states import layer, rank, rank_terms, states_up_to
from lcrlib._support._progress import progress

_MAX_POSITIONS = 10_000_000


def position_odds(game: Game | Rules) -> pd.DataFrame:
    """Compute every seat's chance of winning from every position.

    Parameters
    ----------
    game : Game or Rules

    Returns
    -------
    DataFrame
        A column for each seat, and a row for each `State` with a chip in play, holding what
        ``solve(game, start=state)`` would give. What a row lacks of 1 is the chance that nobody
        wins. The modified start adds its starred opening as the first row. For `Rules`, the rows
        are the states that can be reached.

    Raises
    ------
    TooLargeError
        Past 10,000,000 positions (seven players), or the limits of `solve` under a house rule.

    Examples
    --------
    >>> odds = position_odds(Game(3))
    >>> odds.shape, odds.loc[State((0, 4, 1), seat=2)].round(3).tolist()
    ((657, 3), [0.227, 0.515, 0.257])
    """
    if isinstance(game, Game):
        states, odds = _every_position(game)
    else:
        graph, states = listed_graph(game, None, "position_odds")
        odds = evaluate(graph)[:, : game.players]
    labels = np.fromiter(states, object, len(states))  # so that tuples stay whole
    index = pd.Index(labels, dtype=object, name="position", tupleize_cols=False)
    return pd.DataFrame(odds.clip(0, 1), index, seat_index(game.players), copy=False)


def _every_position(game: Game) -> tuple[list, np.ndarray]:
    players, top = game.players, sum(game.stacks)
    size = states_up_to(players, top)
    need = size * (24 * players + 150)
    if size > _MAX_POSITIONS:
        raise refusal("position_odds", size, need, f"it takes at most {_MAX_POSITIONS:,}")
    check_size(game, Extent(players, top, True), "position_odds")
    require_memory("position_odds", size, need)

    tables = [chips for total in range(top, 0, -1) for chips in layer(players, total)]
    chips = np.array(tables, np.int16)
    over = ((chips > 0).sum(axis=1) == 1) & (not game.dot_to_win)
    starts = np.column_stack([chips[~over], np.full((~over).sum(), PLAYING, np.int16)])
    starts = np.vstack([starts, np.array([[*game.stacks, OPENING]], np.int16)])
    graph, nodes, _ = view_graph(game, starts, "position_odds")
    values = evaluate(graph)[nodes, :players]
    del graph

    # Those are the odds with seat 1 to play. For another roller, turn the table.
    terms, totals = rank_terms(players, top), chips.sum(axis=1)
    first_of_layer = np.searchsorted(-totals, -totals)
    by_rank, odds = np.empty(chips.shape), np.empty((len(chips), players, players))
    ranks = first_of_layer + rank(terms, chips)
    by_rank[ranks[over]], by_rank[ranks[~over]] = chips[over] > 0, values[:-1]
    states: list[State] = []
    for roller in range(players):
        seen = first_of_layer + rank(terms, np.roll(chips, -roller, axis=1))
        odds[:, roller] = np.roll(by_rank[seen], roller, axis=1)
    with progress("Naming positions", len(tables)) as advance:
        for table in tables:
            states += [unchecked_state(table, seat) for seat in range(1, players + 1)]
            advance(1)
    if game.modified_start:
        return [first_state(game), *states], np.vstack([values[-1], odds.reshape(-1, players)])
    return states, odds.reshape(-1, players)


def odds_at(game: Game, states: Sequence[State]) -> np.ndarray:
    """Every seat's chance of winning from each of some valid states."""
    odds = np.zeros((len(states), game.players))
    for row, state in zip(odds, states, strict=True):
        if state.winner:
            row[state.winner - 1] = 1
    if playing := [i for i, state in enumerate(states) if state.winner is None]:
        graph, nodes, _ = view_graph(game, view_rows([states[i] for i in playing]), "live_odds")
        for i, values in zip(playing, evaluate(graph)[nodes], strict=True):
            seats = seats_in(states[i])
            odds[i, seats] = values[: len(seats)]
    return odds.clip(0, 1)
