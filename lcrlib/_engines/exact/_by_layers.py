"""Tall stacks, one layer of chips at a time from the top.

Chips in play never increase, so a layer can be finished once those above it are. Let Q be a turn
that stays in the layer, and a_s what arrives from above on the turn of seat s. The expected visits
with seat s to roll obey v_(s+1) = v_s Q + a_s. Round a table of n seats that gives
v_1 = b (I + Q^n + Q^2n + ...), where b is what one lap collects.

The *clock* w weights each visit by the number of its turn, and obeys w = w Q + arrivals + sum v_s.
The turn numbers of a game of T turns add up to T(T + 1)/2, which gives the variance.

Going by turns keeps a layer for as long as games may arrive in it, which grows with the stacks.
Here it is kept only for as long as one game can stay.
"""

from math import fsum

import numpy as np

from lcrlib._engines.exact._graphs import Totals
from lcrlib._engines.exact._kernels import Layers
from lcrlib._engines.exact._layout import layout_bytes
from lcrlib._engines.exact._stepper import Stepper, clear
from lcrlib._rules import Game, State
from lcrlib._states import layer_size


def _slots(game: Game, top: int) -> tuple[int, int]:
    """How many layers are kept for each seat and for the clock, and how many in all."""
    kept = min(game.max_dice + 1, top)
    return kept, (game.players + 1) * kept + 3


def by_layers_bytes(game: Game, top: int) -> int:
    """The most memory that `solve_by_layers` holds at once."""
    return 8 * _slots(game, top)[1] * layer_size(game.players, top) + 2 * layout_bytes(game, top)


class _Flow:
    """The probability that is moving within one layer, in the first two slots by turns."""

    def __init__(self, stepper: Stepper, slots: np.ndarray, total: int) -> None:
        self.stepper = stepper
        self.size = layer_size(stepper.game.players, total)
        self.here = Layers(slots.ravel(), np.full(total + 1, 0), total, total)
        self.there = self.here._replace(begins=self.here.begins + slots.shape[1])
        self.mass, self.spare, self.sum = slots[:3, : self.size]
        self.turns = 0
        clear(self.mass)

    def turn(self, arriving: np.ndarray | None = None) -> np.ndarray:
        """Play the throws without a C, and add those from above. Return the games won."""
        self.stepper.roll(self.here, self.here.high)
        if arriving is not None:
            self.mass += arriving
        won = self.stepper.collect(self.here)
        self.dice = self.stepper.pass_on(self.here, self.there.begins)[0]
        self.here, self.there = self.there, self.here
        self.mass, self.spare = self.spare, self.mass
        self.turns += 1
        return won

    def settle(self, period: int, budget: float) -> float:
        """Replace the mass with its sum over every `period` turns. Return what was left out."""
        self.sum[:] = self.mass
        left_out = float(self.mass.sum())
        while left_out > budget:
            for _ in range(period):
                self.turn()
            self.sum += self.mass
            left_out = sum(self.dice.tolist())
        self.mass[:] = self.sum
        return left_out


def solve_by_layers(stepper: Stepper, state: State, budget: float) -> Totals:
    """Find the expected visits to each view with each seat to roll, leaving out up to `budget`."""
    players, top = stepper.game.players, sum(state.chips)
    kept, count = _slots(stepper.game, top)
    slots = np.empty((count, layer_size(players, top)))
    slot_of = 3 + kept * np.arange(players + 1)[:, None] + np.arange(top + 1) % kept
    begins = slot_of * slots.shape[1]  # both by [seat or clock, total]
    first_roll = list(stepper.first_roll(state))
    wins, additions = np.zeros(players), 0
    turns, clock = [1.0], [1.0]
    rolls, left_out = [float(state.chips[state.seat - 1] > 0)], []

    for total in range(top, 0, -1):
        flow = _Flow(stepper, slots, total)
        allowed = budget * flow.size / stepper.edges[top + 1]
        # Each slot holds what its throws bring from above, and in the end its visits.
        for slot, where in zip(slot_of[:, total], begins, strict=True):
            clear(slots[slot, : flow.size])
            stepper.roll(Layers(slots.ravel(), where, total, total), top)
        *seats, timed = (slots[slot, : flow.size] for slot in slot_of[:, total])
        for chips, place, chance in first_roll:
            if chips == total:
                seats[0][place] += chance
                timed[place] += chance

        # One lap collects what arrives, and further laps give all visits to the first seat.
        for arriving in seats:
            flow.turn(arriving)
        left_out.append(flow.settle(players, allowed))

        # One more lap turns those into the visits to every seat.
        for seat, visits in enumerate(seats):
            flow.sum[:] = visits
            visits[:] = flow.mass
            wins += np.roll(flow.turn(flow.sum), seat)
            turns.append(flow.dice.sum())
            rolls.append(flow.dice[1:].sum())
        additions += flow.turns // players + players

        # The clock obeys the same equation, with every visit adding one to it.
        clear(flow.mass)
        flow.turn(timed)
        for visits in seats:
            flow.mass += visits
        flow.settle(1, allowed * flow.mass.sum())
        timed[:] = flow.mass
        clock.append(timed.sum())
        stepper.advance(flow.size)

    mean = fsum(turns)
    variance = max(0.0, 2 * fsum(clock) - mean - mean**2)
    error = fsum(left_out) + stepper.rounding(mean, additions)
    return Totals(wins, mean, variance, fsum(rolls), error)
