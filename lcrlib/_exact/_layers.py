"""One turn of the game as an operator on probability vectors, seen from the roller's chair.

A *view* lists the stacks from the roller round to the previous seat, so the same operator serves
every seat. A *layer* is a vector over the views with one total of chips.

A roll touches three stacks, the *head* (the roller's, the next and the previous), and leaves the
*middle* of the table alone. Views that share a head are therefore stored as one contiguous row,
and a roll adds multiples of whole rows: long vector loops, and no list of edges. Passing the dice
on is then a fixed permutation of the layer.
"""

from typing import NamedTuple

import numpy as np

from lcrlib._rules import Game, State, roll_table, view_of
from lcrlib._states import layer_size, rank_terms
from lcrlib._support._jit import kernel

_PIECE = 1024  # of a row, so that the running sum stays in the fastest cache
_SLICE = 2**24  # stacks visited by one call while building a layer, so that Ctrl-C gets through
LAYOUT_BYTES = 5  # for each view


class Layout(NamedTuple):
    """Where the views of one layer are stored."""

    total: int
    first: np.ndarray  # [chips in the middle]: where these rows begin; the last entry is the size
    width: np.ndarray  # [chips in the middle]: the length of each of these rows
    terms: np.ndarray  # to rank the middle within its row
    passed_on: np.ndarray  # [view]: the same table as the next seat sees it
    dice: np.ndarray  # [view]: how many dice the roller throws
    finished: np.ndarray  # [k]: the view in which the seat k places on holds every chip


def layout(game: Game, total: int) -> Layout:
    players, size = game.players, layer_size(game.players, total)
    if players > 3:
        width = np.array([layer_size(players - 3, middle) for middle in range(total + 1)])
    else:
        width = np.array([1])
    head = total - np.arange(len(width))
    heads = (head + 1) * (head + 2) // 2 if players > 2 else head + 1
    layer = Layout(
        total,
        first=np.append(0, (heads * width).cumsum()),
        width=width,
        terms=rank_terms(max(players - 3, 2), total),
        passed_on=np.empty(size, np.uint32 if size < 2**32 else np.uint64),
        dice=np.empty(size, np.uint8),
        finished=np.empty(players, np.int64),
    )
    view, step = np.zeros(players + 1, np.int64), max(1, _SLICE // players)
    view[players - 1] = total
    for done in range(0, size, step):
        _fill(layer, game.max_dice, view, min(step, size - done))
    return layer


def locate(layer: Layout, state: State) -> int:
    return _position(layer, np.array(view_of(state)))


def roll_chances(game: Game, total: int) -> np.ndarray:
    """The roll table as an array, indexed by the number of C's, dice, L's and R's."""
    most = min(game.max_dice, total)
    chances = np.zeros((most + 1,) * 4)
    for dice in range(most + 1):
        for roll in roll_table(game.faces, dice):
            # With two players both neighbours are the next seat, and a head has no third stack.
            left = roll.left if game.players > 2 else 0
            right = roll.left + roll.right - left
            chances[roll.center, dice, left, right] += float(roll.probability)
    return chances


@kernel
def _row(layer: Layout, middle: int, own: int, previous: int) -> int:
    """Where a head's row begins."""
    head = layer.total - middle
    number = previous * (head + 1) - previous * (previous - 1) // 2 + own
    return layer.first[middle] + number * layer.width[middle]


@kernel
def _position(layer: Layout, view: np.ndarray) -> int:
    middle = rank = 0
    for j in range(len(view) - 3):
        if j:
            rank += layer.terms[j - 1, middle]
        middle += view[j + 2]
    return _row(layer, middle, view[0], view[-1] if len(view) > 2 else 0) + rank


@kernel
def _fill(layer: Layout, max_dice: int, view: np.ndarray, count: int) -> None:
    """Record the next `count` views. `view` has a spare last entry, and is left at the next one."""
    players = len(view) - 1
    for _ in range(count):
        view[players] = view[0]
        here = _position(layer, view[:-1])
        layer.passed_on[here] = _position(layer, view[1:])
        layer.dice[here] = min(view[0], max_dice)
        last = players - 1
        while view[last] == 0:
            last -= 1
        if view[last] == layer.total:
            layer.finished[last] = here
        if last:  # the next way to share the chips, in dictionary order
            rest, view[last] = view[last] - 1, 0
            view[last - 1] += 1
            view[players - 1] = rest


@kernel
def _turn(
    chances: np.ndarray,
    upper: Layout,
    source: np.ndarray,
    lower: Layout,
    target: np.ndarray,
    piece: np.ndarray,
) -> None:
    center, most = upper.total - lower.total, len(chances) - 1
    for middle in range(len(lower.width)):
        head, width = lower.total - middle, lower.width[middle]
        for previous in range(head + 1 if len(lower.finished) > 2 else 1):
            for own in range(head - previous + 1):
                following, row = head - previous - own, _row(lower, middle, own, previous)
                for low in range(0, width, len(piece)):
                    # Gather from every head that one roll turns into this one.
                    sums = piece[: width - low]
                    sums[:] = 0.0
                    for left in range(min(previous, most - center) + 1):
                        for right in range(min(following, most - center - left) + 1):
                            had = own + left + center + right
                            chance = chances[min(had, most), left, right]
                            before = source[_row(upper, middle, had, previous - left) + low :]
                            for i in range(len(sums)):
                                sums[i] += chance * before[i]
                    places = lower.passed_on[row + low :]
                    for i in range(len(sums)):
                        target[places[i]] += sums[i]


def add_turn(
    chances: np.ndarray, upper: Layout, source: np.ndarray, lower: Layout, target: np.ndarray
) -> None:
    """Add to `target` the mass that one turn takes from `source` into the layer `lower`.

    The two layers may be the same. `source` must hold no finished games.
    """
    _turn(chances[upper.total - lower.total], upper, source, lower, target, np.empty(_PIECE))
