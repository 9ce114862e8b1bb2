"""A turn under the house rules, stated once. The engines compile this same function.

Seats count from 0 in `take_turn`, but a winner counts from 1, so that 0 can mean nobody.
"""

from array import array
from typing import Any, NamedTuple

from lcrlib._rules import OUT, Game, State, passes_of, seats_in, state_from

PLAYING = -1  # in place of a winner
NEVER = -1  # in place of out_after=None


class HouseRules(NamedTuple):
    dot_to_win: bool
    out_after: int

    @classmethod
    def of(cls, game: Game) -> "HouseRules":
        return cls(game.dot_to_win, NEVER if game.out_after is None else game.out_after)


class Seats(NamedTuple):
    """The table, as lists or arrays that are indexed by seat."""

    chips: Any
    passes: Any  # in a row, or OUT
    before: Any  # the nearest seat that is still in, on each side
    after: Any


def take_turn(
    seats: Seats, seat: int, holders: int, throw: tuple[int, int, int], rules: HouseRules
) -> tuple[int, int, int]:
    """Carry out one seat's throw of so many L's, C's and R's; a pass has none of any.

    `holders` counts the seats with chips. Return the next seat, the new count and the winner.
    """
    chips, passes, before, after = seats
    left, center, right = throw
    previous, following = before[seat], after[seat]
    if chips[seat]:
        if rules.dot_to_win and holders == 1 and left + center + right == 0:
            return following, holders, seat + 1
        # A processor cannot predict what the dice decide, so counting these conditions as 0 or 1
        # is quicker than branching on them.
        chips[seat] -= left + center + right
        holders -= int(chips[seat] == 0)
        holders += int((chips[previous] == 0) & (left > 0))
        chips[previous] += left
        holders += int((chips[following] == 0) & (right > 0))
        chips[following] += right
        if rules.out_after > 0:
            passes[previous] *= int(left == 0)
            passes[following] *= int(right == 0)
    elif rules.out_after != NEVER:
        passes[seat] += 1
    if rules.out_after != NEVER and (chips[seat] == 0) & (passes[seat] >= rules.out_after):
        passes[seat] = OUT
        after[previous], before[following] = following, previous

    if holders > (0 if rules.dot_to_win else 1):
        return following, holders, PLAYING
    if holders == 0:
        return following, holders, 0
    while chips[seat] == 0:
        seat = after[seat]
    return following, holders, seat + 1


class GameInProgress:
    """A game that each turn changes in place. `seat` counts from 1."""

    def __init__(self, game: Game, state: State) -> None:
        self.rules, self.seat, self.winner = HouseRules.of(game), state.seat, state.winner
        self.chips, self.passes = array("h", state.chips), list(passes_of(state))
        self.holders = game.players - state.chips.count(0)
        before, after, order = [0] * game.players, [0] * game.players, seats_in(state)
        for seat, following in zip(order, order[1:] + order[:1], strict=True):
            after[seat], before[following] = following, seat
        self.seats = Seats(self.chips, self.passes, before, after)

    def play(self, throw: str) -> None:
        counts = throw.count("L"), throw.count("C"), throw.count("R")
        seat, self.holders, winner = take_turn(
            self.seats, self.seat - 1, self.holders, counts, self.rules
        )
        self.seat = seat + 1
        self.winner = None if winner == PLAYING else winner

    def after(self, left: int, center: int, right: int) -> State:
        """The state to which a throw would lead, leaving this game as it is."""
        seats = Seats(*map(list, self.seats))
        seat, _, winner = take_turn(
            seats, self.seat - 1, self.holders, (left, center, right), self.rules
        )
        chips, passes = tuple(seats.chips), tuple(seats.passes)
        ending = None if winner == PLAYING else winner
        return state_from(chips, seat + 1, passes, ending, self.rules.dot_to_win)

    def state(self) -> State:
        chips, passes = tuple(self.chips), tuple(self.passes)
        return state_from(chips, self.seat, passes, self.winner, self.rules.dot_to_win)
