"""Exact answers where they are quick, and simulated ones elsewhere."""

import numpy as np
import pandas as pd

from lcrlib._compare import method
from lcrlib._engines.exact._general import graph_seconds
from lcrlib._engines.exact._graphs import Extent, extent
from lcrlib._engines.exact._ordinary import ordinary_seconds
from lcrlib._engines.exact._positions import odds_at
from lcrlib._engines.exact._solve import expected_chips, length_distribution, solve
from lcrlib._engines.simulation._play import simulate_chips
from lcrlib._engines.simulation._simulate import simulate
from lcrlib._house import OUT
from lcrlib._limits import free_memory
from lcrlib._moves import Table
from lcrlib._results import Simulation, Solution, seat_index
from lcrlib._rules import Game, State, first_state, house_rules

_LIVE_SECONDS, _LIVE_BYTES = 5, 400e6  # the budget of live_odds
_LIVE_STACKS = 10**6  # the most that it returns


def solve_seconds(game: Game, start: State | None = None) -> float:
    """Roughly how long `solve` takes on one core; infinite if it is out of reach.

    This is a formula and not a timing, so every machine makes the same choices.
    """
    state = first_state(game, start)
    if not house_rules(game):
        return ordinary_seconds(game, start)
    return graph_seconds(game, extent([state]), free_memory()) if state.winner is None else 0.0


def odds(
    game: Game, *, games: int, seed: int, start: State | None = None, seconds: float = 15
) -> Solution | Simulation:
    """Solve the game if that takes about `seconds` or less; otherwise simulate `games` games.

    Examples
    --------
    >>> [type(odds(Game(n), games=1000, seed=1)).__name__ for n in (4, 14)]
    ['Solution', 'Simulation']
    """
    if first_state(game, start).winner is not None or solve_seconds(game, start) <= seconds:
        return solve(game, start=start)
    return simulate(game, games=games, rng=seed, start=start)


def lengths(result: Solution | Simulation, *, games: int, seed: int) -> tuple[pd.Series, str]:
    """The distribution of the length of `result`'s game, exact if that is quick, and its method.

    Examples
    --------
    >>> lengths(simulate(Game(20), games=1000), games=1000, seed=1)[1]
    'simulated, 1,000 games'
    """
    if not isinstance(result, Simulation):
        if solve_seconds(result.game, result.start) <= 2:
            return length_distribution(result.game, start=result.start), "exact"
        result = simulate(result.game, start=result.start, games=games, rng=seed)
    return (result.length_counts / result.games).rename("probability"), method(result)


def wave(
    game: Game, *, turns: int, seed: int, start: State | None = None
) -> tuple[pd.DataFrame, str]:
    """Each seat's expected chips by turn, exact if that is quick, and how they were found.

    Examples
    --------
    >>> wave(Game(3), turns=5, seed=1)[1]
    'exact'
    """
    if solve_seconds(game, start) <= 2:
        return expected_chips(game, turns=turns, start=start), "exact"
    games = int(np.clip(10**7 // max(turns, game.players), 1_000, 200_000))
    means, deviations = simulate_chips(game, turns=turns, games=games, seed=seed, start=start)
    error = deviations.to_numpy().max() / games**0.5
    return means, f"simulated, {games:,} games, standard errors at most {error:.2g} chips"


def live_odds(game: Game, trace: pd.DataFrame, *, start: State | None = None) -> pd.DataFrame:
    """Each seat's exact chance of winning after each turn of a game from `play`.

    The fewer the chips, the less the work, so this covers as many of the last turns as take about
    five seconds (by a formula, not a timing). The final turn is always among them.

    Parameters
    ----------
    game : Game
    trace : DataFrame
        From ``play(game, start=start)``.
    start : State, optional

    Returns
    -------
    DataFrame
        A row for each `turn`, where turn 0 is the start, and a column for each seat.

    Examples
    --------
    >>> from lcrlib import play
    >>> game = Game(2, chips=1, faces="CH")
    >>> live_odds(game, play(game, rng=1)).loc[0].round(3).tolist()
    [0.333, 0.667]
    """
    state = first_state(game, start)
    mismatch = ValueError("trace must be what play returned for this game and start")
    names = [f"chips_{seat}" for seat in seat_index(game.players)]
    if not isinstance(trace, pd.DataFrame) or not {"seat", "roll", *names} <= set(trace.columns):
        raise mismatch
    table, (seats, chips, _) = Table(game, state), extent([state])
    states: list[State] = []
    earliest = len(trace) - _LIVE_STACKS // game.players
    memory = min(_LIVE_BYTES, free_memory() / 2)
    for turn, (seat, roll) in enumerate(zip(trace.seat, trace.roll.fillna(""), strict=True)):
        dice = min(table.chips[table.seat - 1], game.max_dice)
        if table.winner is not None or (seat, len(roll)) != (table.seat, dice):
            raise mismatch
        reach = Extent(seats, chips, empty=table.holders < seats)
        if states or (turn > earliest and graph_seconds(game, reach, memory) <= _LIVE_SECONDS):
            states.append(table.state() if turn else state)
        table.play(*map(roll.count, "LCR"))
        seats, chips = seats - (table.passes[seat - 1] == OUT), chips - roll.count("C")
    if len(trace) and trace.iloc[-1][names].tolist() != table.chips:
        raise mismatch
    states.append(table.state())
    turns = pd.RangeIndex(len(trace) + 1 - len(states), len(trace) + 1, name="turn")
    return pd.DataFrame(odds_at(game, states), turns, seat_index(game.players))
