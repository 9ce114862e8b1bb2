"""The exact solver: winners, mean and variance, one layer of chips at a time from the top."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import fsum

import numpy as np

from lcrlib._exact import _layers
from lcrlib._limits import require_memory
from lcrlib._results import Solution, by_seat
from lcrlib._rules import Game, Opening, State, first_state, transitions
from lcrlib._states import layer_size, states_up_to
from lcrlib._support._progress import progress

_ROUNDING = 16 * float(np.finfo(float).eps)  # allowed for each turn of the mean game
_WORK_VECTORS = 5


def _budget(size: int) -> float:
    """The probability that may be left unplayed in a layer. Small layers can afford less."""
    return min(1e-15 + 2e-18 * size, 3e-12)


def solve_bytes(game: Game, total: int) -> int:
    """The most memory that `solve` holds at once with `total` chips in play."""
    sizes = [layer_size(game.players, chips) for chips in range(total, 0, -1)[: game.max_dice + 1]]
    inflow = 8 * (game.players + 1) + _layers.LAYOUT_BYTES
    return sum(sizes) * inflow + sizes[0] * 8 * _WORK_VECTORS


class _Layer:
    """The probability that has flowed into a layer from above."""

    def __init__(self, game: Game, total: int) -> None:
        self.layout = _layers.layout(game, total)
        size = len(self.layout.dice)
        self.inflow = np.zeros((game.players, size))  # by the seat whose turn it is
        self.timed = np.zeros(size)  # over all seats, weighted by the number of that turn


@dataclass
class _Totals:
    """What each layer adds to the answer."""

    wins: np.ndarray
    turns: list[float] = field(default_factory=list)
    rolls: list[float] = field(default_factory=list)
    turn_numbers: list[float] = field(default_factory=list)
    unplayed: list[float] = field(default_factory=list)


def _solve_layer(
    chances: np.ndarray,
    layer: _Layer,
    below: list[_Layer],
    totals: _Totals,
    advance: Callable[[float], object],
) -> None:
    """Find the expected visits to each state of a layer, and send on what leaves it."""
    here, inflow = layer.layout, layer.inflow
    players, size = inflow.shape
    spare, unreported = np.empty(size), float(players * size)

    def turn(mass: np.ndarray, arriving: np.ndarray | float = 0.0) -> np.ndarray:
        """Play the rolls without a C, in place. Return the games that are over, and remove them."""
        nonlocal unreported
        advance(unreported / 100)  # the number of turns is not known in advance
        unreported *= 0.99
        spare[:] = mass
        mass[:] = arriving
        _layers.add_turn(chances, here, spare, here, mass)
        ended = mass[here.finished]
        mass[here.finished] = 0
        return ended

    def settle(mass: np.ndarray, period: int, budget: float) -> np.ndarray:
        """Add up `mass` as it stands every `period` turns, until next to none is left."""
        visits = mass.copy()
        while mass.sum() > budget:
            for _ in range(period):
                turn(mass)
            visits += mass
        return visits

    # One lap of the table collects the inflow, and further laps give all visits to the last seat.
    mass = np.zeros(size)
    for seat in range(players):
        turn(mass, inflow[seat])
    visits = settle(mass, players, _budget(size))
    totals.unplayed.append(mass.sum())

    # One more lap turns those into the visits to every seat.
    mass[:] = 0
    for seat in range(players):
        totals.wins += np.roll(turn(visits, inflow[seat]), seat)
        mass += visits
        for lower in below:
            target = lower.inflow[(seat + 1) % players]
            _layers.add_turn(chances, here, visits, lower.layout, target)
    totals.turns.append(mass.sum())
    mass_on_skips = mass[here.dice == 0].sum()
    totals.rolls.append(totals.turns[-1] - mass_on_skips)

    # The time-weighted visits obey the same equation, with every visit adding one to the clock.
    mass += layer.timed
    mass[here.finished] = 0
    visits = settle(mass, 1, _budget(size) * mass.sum())
    totals.turn_numbers.append(visits.sum() - totals.turns[-1])
    for lower in below:
        _layers.add_turn(chances, here, visits, lower.layout, lower.timed)
    advance(unreported)


def solve_ordinary(game: Game, start: State | None) -> Solution:
    """Solve a game that has no house rule."""
    state, players = first_state(game, start), game.players
    totals = _Totals(np.zeros(players))
    if state.winner:
        totals.wins[state.winner - 1] = 1
        return Solution(game, start, by_seat(totals.wins, "win_probability"), 0.0, 0.0, 0.0, 0.0)
    top = sum(state.chips)
    require_memory("solve", states_up_to(players, top), solve_bytes(game, top))
    chances = _layers.roll_chances(game, top)
    layers: dict[int, _Layer] = {}

    def layer(total: int) -> _Layer:
        if total not in layers:
            layers[total] = _Layer(game, total)
        return layers[total]

    sources, turn_number = {state: 1.0}, 1
    if isinstance(state, Opening):  # its own rule applies, so the plain rules play it
        sources, turn_number = {s: float(p) for s, p in transitions(game, state).items()}, 2
        totals.turns, totals.turn_numbers, totals.rolls = [1], [1], [min(state.chips[0], 1)]

    with progress("Solving", states_up_to(players, top)) as advance:
        for source, chance in sources.items():
            view = _layers.locate(layer(total := sum(source.chips)).layout, source)
            layers[total].inflow[source.seat - 1, view] = chance
            layers[total].timed[view] = chance * turn_number
        for total in range(top, 0, -1):
            lower = range(total - 1, 0, -1)[: game.max_dice]
            _solve_layer(chances, layer(total), [layer(chips) for chips in lower], totals, advance)
            del layers[total]

    mean = fsum(totals.turns)
    return Solution(
        game=game,
        start=start,
        win_probability=by_seat(totals.wins.clip(0, 1), "win_probability"),
        mean_turns=mean,
        # The turn numbers of a game of T turns add up to T(T + 1)/2.
        var_turns=max(0.0, 2 * fsum(totals.turn_numbers) - mean - mean**2),
        mean_rolls=fsum(totals.rolls),
        error_bound=fsum(totals.unplayed) + _ROUNDING * (mean + 1),
    )
