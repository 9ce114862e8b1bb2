"""The odds from many positions at once. Solving a graph gives them for all its nodes."""

import warnings
from collections.abc import Sequence
from itertools import product
from math import comb

import numpy as np
import pandas as pd

from lcrlib._engines.exact._graphs import evaluate
from lcrlib._engines.exact._on_graphs import rules_graph
from lcrlib._engines.exact._sizes import Extent, check_size
from lcrlib._engines.exact._variant_graph import state_at, variant_graph
from lcrlib._engines.exact._views import VACANT, view_graph, views_from, views_of
from lcrlib._limits import refusal, require_memory
from lcrlib._moves import OUT
from lcrlib._progress import progress
from lcrlib._protocol import Rules
from lcrlib._results import seat_index
from lcrlib._rules import Game, State, unchecked_state
from lcrlib._states import layer
from lcrlib._variants._variant import Variant

_MAX_POSITIONS = 10_000_000


def position_odds(game: Game | Variant | Rules) -> pd.DataFrame:
    """Compute every seat's chance of winning from every position.

    Parameters
    ----------
    game : Game, Variant or Rules

    Returns
    -------
    DataFrame
        A column for each seat, and a row for each `State` with a chip in play, holding what
        ``solve(game, start=state)`` would give. What a row lacks of 1 is the chance that nobody
        wins. The modified start adds its starred opening as the first row. A house rule adds,
        last, the states that have passes, seats out or a declared winner. For a `Variant` or
        `Rules`, the rows are the states that can be reached.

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
    states, odds = _every_position(game) if isinstance(game, Game) else _reachable(game)
    labels = np.fromiter(states, object, len(states))  # so that tuples stay whole
    index = pd.Index(labels, dtype=object, name="position", tupleize_cols=False)
    return pd.DataFrame(odds.clip(0, 1), index, seat_index(game.players), copy=False)


def _reachable(game: Rules) -> tuple[list, np.ndarray]:
    if isinstance(game, Variant):
        graph, nodes = variant_graph(game, None, "position_odds")
        size = len(nodes) * (60 * game.players + 350) + 30 * graph.P.nnz
        require_memory("position_odds", len(nodes), size)
        states = [state_at(game, node) for node in nodes]
    else:
        graph, states = rules_graph(game, None, "position_odds")
    return states, evaluate(graph)[:, : game.players]


def _count_positions(game: Game, kinds: int) -> int:
    """The positions, if a seat with no chips can be in so many kinds of situation."""
    players, top = game.players, sum(game.stacks)
    count = 0
    for holders in range(1, min(players, top) + 1):
        count += comb(players, holders) * comb(top, holders) * kinds ** (players - holders)
        if count > 10**18:
            break
    return players * count


def _passes_to_list(game: Game) -> list[int]:
    """The counts of passes, or OUT, for which a seat with no chips gets rows."""
    plain = _count_positions(game, 1)
    row_bytes = 50 * game.players + 150
    if plain > _MAX_POSITIONS:
        reason = f"it takes at most {_MAX_POSITIONS:,}"
        raise refusal("position_odds", plain, plain * row_bytes, reason)
    check_size(game, Extent(game.players, sum(game.stacks), True), "position_odds")
    passes = [0] if game.out_after is None else [0, *range(1, game.out_after), OUT]
    if _count_positions(game, len(passes)) > _MAX_POSITIONS:
        warnings.warn(
            f"position_odds takes at most {_MAX_POSITIONS:,} positions, so it leaves out those in "
            "which a seat has passed or is out. Give one to lcrlib.solve as its start.",
            stacklevel=4,
        )
        passes = [0]
    size = _count_positions(game, len(passes))
    require_memory("position_odds", size, size * row_bytes)
    return passes


def _every_position(game: Game) -> tuple[list, np.ndarray]:
    players, counts = game.players, _passes_to_list(game)
    shares = [chips for top in range(sum(game.stacks), 0, -1) for chips in layer(players, top)]
    tables = [(chips, (0,) * players) for chips in shares]
    for chips in shares if len(counts) > 1 else ():
        choices = product(*([0] if stack else counts for stack in chips))
        tables += [(chips, passes) for passes in choices if any(passes)]

    states: list[State] = []
    seats, lone = range(1, players + 1), []
    with progress("Naming positions", len(tables)) as advance:
        for chips, passes in tables:
            holder = unchecked_state(chips, 1).winner
            if holder is None and not any(passes):
                states += [unchecked_state(chips, seat) for seat in seats]
            else:
                still_in = (seat for seat in seats if passes[seat - 1] != OUT)
                states += [game._state(chips, s, passes, None) for s in still_in]
            if holder and game.dot_to_win:
                lone.append(game._state(chips, holder, passes, None))
            advance(1)

    stacks, passed = np.array(tables, np.int16).transpose(1, 0, 2)
    table, rollers = np.nonzero(passed != OUT)
    entries = np.where(passed == OUT, VACANT, stacks - passed)[table]
    odds = (entries > 0).astype(float)  # which is right where one seat has won
    playing = game.dot_to_win | (odds.sum(axis=1) > 1)
    views, places = views_from(entries[playing], rollers[playing])
    if game.modified_start:  # one more position, which comes first
        states.insert(0, game.start())
        first_view, first_places = views_of(states[:1])
        views, places = np.vstack([first_view, views]), np.vstack([first_places, places])
        odds, playing = np.vstack([odds[0], odds]), np.append(True, playing)
    odds[playing] = _odds(game, views, places, "position_odds")

    # Under dot_to_win a game ends only on the throw of a lone holder.
    after = (target for state in lone for target in game.step(state))
    ends = list(dict.fromkeys(target for target in after if target.winner is not None))
    return states + ends, np.vstack([odds, odds_at(game, ends)])


def _odds(game: Game, views: np.ndarray, seats: np.ndarray, what: str) -> np.ndarray:
    graph, nodes, _ = view_graph(game, views, what)
    odds = np.zeros((len(views), game.players))
    np.put_along_axis(odds, seats, evaluate(graph)[nodes, : graph.places], axis=1)
    return odds


def odds_at(game: Game, states: Sequence[State]) -> np.ndarray:
    """Every seat's chance of winning from each of some valid states."""
    odds = np.zeros((len(states), game.players))
    for row, state in zip(odds, states, strict=True):
        if state.winner:
            row[state.winner - 1] = 1
    playing = [i for i, state in enumerate(states) if state.winner is None]
    if playing:
        odds[playing] = _odds(game, *views_of([states[i] for i in playing]), "live_odds")
    return odds.clip(0, 1)
