"""Exact answers from a game's graph, for house rules, variants and `Rules`.

The odds and moments are those of node 0. The chance of ending on turn t is what reaches a finished
node when the start is multiplied by P for the t-th time.
"""

from math import log
from typing import Any

import numpy as np
import pandas as pd

from lcrlib._engines._choice import engine_for
from lcrlib._engines.exact._graphs import NOBODY, ROLLS, SQUARES, TURNS, UNSETTLED, evaluate
from lcrlib._engines.exact._views import view_graph, views_of
from lcrlib._limits import MAX_TURNS, TooLargeError, require_memory, whole
from lcrlib._progress import progress
from lcrlib._protocol import Rules
from lcrlib._results import Solution, by_seat, seat_index
from lcrlib._rules import Game, State, first_state
from lcrlib._variants._house import PLAYING

_ROUNDING = 16 * float(np.finfo(float).eps)  # allowed for each turn of the mean game
_TAIL = 1e-13  # the length distribution stops when less than this is still in play


def solve_on_graph(game: Game | Rules, start: Any) -> Solution:
    graph, seats = engine_for("a graph", game)(game, start, "solve")
    values, wins = evaluate(graph)[0], np.zeros(game.players)
    wins[seats] = values[: len(seats)]
    mean = float(values[TURNS])
    return Solution(
        game=game,
        start=start,
        win_probability=by_seat(wins.clip(0, 1), "win_probability"),
        mean_turns=mean,
        var_turns=max(0.0, float(values[SQUARES]) - mean**2),
        mean_rolls=float(values[ROLLS]),
        no_winner_probability=float(values[NOBODY].clip(0, 1)),
        # A game enters no more layers than it has turns.
        error_bound=(UNSETTLED + _ROUNDING) * (mean + 1),
    )


def lengths_on_graph(game: Game | Rules, start: Any) -> pd.Series:
    graph, _ = engine_for("a graph", game)(game, start, "length_distribution")
    ends, forward = np.flatnonzero(graph.winners != PLAYING), graph.P.T
    chances, mass = {}, np.zeros(len(graph.winners))
    if graph.winners[0] != PLAYING:
        chances[0] = 1.0
    else:
        mass[0] = 1
    if not isinstance(game, Game) and (mean := evaluate(graph)[0, TURNS]) > MAX_TURNS:
        raise _too_long(f"this game lasts {mean:,.0f} on average")
    # Every turn costs the same, and what is left in play comes to fall geometrically.
    with progress("Following every game", 1) as advance:
        shown = 0.0
        while (left := mass.sum()) >= _TAIL:
            if len(chances) == MAX_TURNS:
                raise _too_long("this game can last longer")
            mass = forward @ mass
            chances[len(chances) + 1] = mass[ends].sum()
            mass[ends] = 0
            part = max(0.0, log(left, _TAIL) - shown)
            advance(part)
            shown += part
    return pd.Series(chances, name="probability").rename_axis("turns")


def _too_long(reason: str) -> TooLargeError:
    return TooLargeError(
        f"length_distribution follows at most {MAX_TURNS:,} turns, and {reason}. "
        "lcrlib.solve gives the mean and the variance."
    )


def chips_on_graph(game: Game, turns: int, start: State | None) -> pd.DataFrame:
    state, turns = first_state(game, start), whole("turns", turns, 1, MAX_TURNS)
    require_memory(
        "expected_chips", turns * game.players, 16 * turns * game.players, "Ask for fewer turns."
    )
    rows = np.tile(np.array(state.chips, float), (turns, 1))
    if state.winner is None and turns > 1:
        views, (seats,) = views_of([state])
        graph, _, chips = view_graph(game, views, "expected_chips")
        require_memory("expected_chips", chips.size, 40 * chips.size)
        ends = graph.winners != PLAYING
        places, size = np.arange(graph.places), graph.turning[:, None]
        came_from = np.where(places < size, (places - 1) % size.clip(1), places)
        stacks = chips.astype(float)  # from each node, so many turns later
        with progress("Following every game", turns) as advance:
            for turn in range(1, turns):
                stacks = np.take_along_axis(graph.P @ stacks, came_from, axis=1)
                stacks[ends] = chips[ends]
                rows[turn, seats] = stacks[0]
                advance(1)
    return pd.DataFrame(rows, pd.RangeIndex(1, turns + 1, name="turn"), seat_index(game.players))
