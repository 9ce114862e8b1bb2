"""Winners, mean and variance for tall stacks, one layer of chips at a time from the top.

Stepping keeps a layer for as long as games may arrive in it, which grows with the stacks. This
method waits until they all have, and so keeps the layer only for as long as one game can stay.
"""

from collections.abc import Callable
from math import fsum
from typing import NamedTuple

import numpy as np

from lcrlib._engines.exact._layers import layout_bytes
from lcrlib._engines.exact._table import Table, clear
from lcrlib._rules import Game, State
from lcrlib._states import layer_size


class Totals(NamedTuple):
    """What either method finds."""

    wins: np.ndarray  # by seat, from the first roller
    mean_turns: float
    var_turns: float
    mean_rolls: float
    error_bound: float


def _slots(game: Game, top: int) -> tuple[int, int]:
    """How many layers are kept for each seat and for the clock, and how many in all."""
    kept = min(game.max_dice + 1, top)
    return kept, (game.players + 1) * kept + 3


def layered_bytes(game: Game, top: int) -> int:
    """The most memory that `solve_by_layers` holds at once."""
    return 8 * _slots(game, top)[1] * layer_size(game.players, top) + 2 * layout_bytes(game, top)


class _Work:
    """The probability that is moving within one layer, in the first two slots by turns."""

    def __init__(self, table: Table, slots: np.ndarray, total: int) -> None:
        self.table, self.total, self.memory = table, total, slots.reshape(-1)
        self.size = layer_size(table.game.players, total)
        self.begins, self.targets = (np.full(total + 1, k * slots.shape[1]) for k in range(2))
        self.mass, self.spare, self.sum = slots[:3, : self.size]
        self.turns = 0
        clear(self.mass)

    def turn(self, arriving: np.ndarray | None = None) -> np.ndarray:
        """Play the throws without a C, and add those from above. Return the games won."""
        table, total = self.table, self.total
        table.roll(self.memory, self.begins, total, total, total)
        if arriving is not None:
            self.mass += arriving
        won = table.collect(self.memory, self.begins, total, total)
        self.dice = table.pass_on(self.memory, self.begins, self.targets, total, total)[0]
        self.begins, self.targets, self.turns = self.targets, self.begins, self.turns + 1
        self.mass, self.spare = self.spare, self.mass
        return won

    def settle(self, period: int, budget: float) -> float:
        """Replace the mass with its sum over every `period` turns. Return what was left out."""
        self.sum[:], left = self.mass, float(self.mass.sum())
        while left > budget:
            for _ in range(period):
                self.turn()
            self.sum += self.mass
            left = sum(self.dice.tolist())
        self.mass[:] = self.sum
        return left


def solve_by_layers(
    table: Table, state: State, budget: float, advance: Callable[[float], object]
) -> Totals:
    """Find the expected visits to each view with each seat to roll, leaving out `budget` at most.

    A last channel, the *clock*, weights the visits by the number of their turn. It gives the
    variance, because the turn numbers of a game of T turns add up to T(T + 1)/2.
    """
    players, top = table.game.players, sum(state.chips)
    kept, count = _slots(table.game, top)
    slots = np.empty((count, layer_size(players, top)))
    numbers = 3 + kept * np.arange(players + 1)[:, None] + np.arange(top + 1) % kept
    begins, first_roll = numbers * slots.shape[1], list(table.first_roll(state))
    wins, additions, left = np.zeros(players), 0, []
    turns, rolls, clock = [1.0], [float(state.chips[state.seat - 1] > 0)], [1.0]

    for total in range(top, 0, -1):
        work = _Work(table, slots, total)
        allowed = budget * work.size / table.edges[top + 1]
        # Each channel's slot holds what its throws bring from above, and in the end its visits.
        *seats, timed = channels = [slots[number, : work.size] for number in numbers[:, total]]
        for channel, where in zip(channels, begins, strict=True):
            clear(channel)
            table.roll(work.memory, where, total, total, top)
        for layer, place, chance in first_roll:
            if layer == total:
                seats[0][place] += chance
                timed[place] += chance

        # One lap collects what arrives, and further laps give all visits to the first seat.
        for arriving in seats:
            work.turn(arriving)
        left.append(work.settle(players, allowed))

        # One more lap turns those into the visits to every seat.
        for seat, visits in enumerate(seats):
            work.sum[:] = visits
            visits[:] = work.mass
            wins += np.roll(work.turn(work.sum), seat)
            turns.append(work.dice.sum())
            rolls.append(work.dice[1:].sum())
        additions += work.turns // players + players

        # The clock obeys the same equation, with every visit adding one to it.
        clear(work.mass)
        work.turn(timed)
        for visits in seats:
            work.mass += visits
        work.settle(1, allowed * work.mass.sum())
        timed[:] = work.mass
        clock.append(timed.sum())
        advance(work.size)

    mean = fsum(turns)
    variance = max(0.0, 2 * fsum(clock) - mean - mean**2)
    return Totals(wins, mean, variance, fsum(rolls), fsum(left) + table.rounding(mean, additions))
