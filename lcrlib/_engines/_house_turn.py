"""A turn under the house rules, in the form that the engines compile.

`Game` has the plain form. Seats count from 0, but a winner from 1, so that 0 can mean nobody.
"""

from typing import Any, NamedTuple

from lcrlib._engines._jit import kernel
from lcrlib._moves import OUT
from lcrlib._rules import Game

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


@kernel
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
