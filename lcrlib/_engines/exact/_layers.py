"""The kernels of one turn, on probabilities that are stored as the roller sees the table.

A *view* lists the stacks of the previous seat, the roller and the next seat, and then those of the
rest of the table (the *middle*), so the same kernels serve every seat. A *layer* holds the views
with one total of chips in reverse dictionary order, at `mass[begins[total]:]`.

The views that share their first two stacks are a contiguous *row*, and a given middle is in the
same *column* of every row. A roll leaves the middle alone, so `roll` adds multiples of rows, with
no list of edges. `pass_on` then shifts every view by a seat. Indices are cast to unsigned where
numba's test for a negative index would cost more than the work.
"""

from fractions import Fraction
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import uint64

from lcrlib._moves import roll_table
from lcrlib._rules import Game
from lcrlib._states import layer_size, rank_terms
from lcrlib._support._jit import kernel

_PIECE = 256  # columns, so that the same piece of every row stays in the cache
_BLOCK = 4096  # views; `pass_on` does not split fewer between parts


class Layout(NamedTuple):
    """Where views are stored within a layer, and what a roll does to them."""

    players: int
    terms: np.ndarray  # [k, chips after the first k + 1 stacks]: what they add to a view's place
    throws: np.ndarray  # a row of C's, L's and R's for each throw, sorted
    chances: np.ndarray  # [chips that the roller keeps, up to the most dice; throw]
    finished: np.ndarray  # [total, k]: the view in which the seat k places on holds every chip
    last: np.ndarray  # [place among the views that share their first two stacks]: the last stack
    column: np.ndarray  # [the same]: the place among those that share the last stack too


def layout_bytes(game: Game, top: int) -> int:
    """The most memory that `layout` takes, and a little for the notes kept of each turn."""
    places = layer_size(max(game.players - 2, 1), top)
    return places * (6 if places < 2**32 else 10) + 32 * (game.players + 2) * (top + 2) + 2**18


def layout(game: Game, top: int) -> Layout:
    """Lay out the layers with up to `top` chips."""
    players, most = game.players, min(game.max_dice, top)
    # Two players have no previous stack in their view: both neighbours are the next seat.
    exact: dict[tuple[int, ...], Fraction] = {}
    for dice in range(most + 1):
        for throw in roll_table(game.faces, dice):
            left = throw.left if players > 2 else 0
            key = (dice, throw.center, left, throw.left + throw.right - left)
            exact[key] = exact.get(key, 0) + throw.probability
    throws = sorted({key[1:] for key in exact})
    chances = [
        [float(exact.get((min(kept + sum(throw), most), *throw), 0)) for throw in throws]
        for kept in range(most + 1)
    ]

    ranks = rank_terms(players, top + 1)[::-1]
    finished = np.roll(np.pad(ranks.cumsum(axis=0), [(1, 0), (0, 0)]), -(players > 2), axis=0).T
    terms = np.ascontiguousarray(np.pad(ranks, [(int(players == 2), 1), (0, 0)]))

    last = np.arange(top + 1, dtype=np.uint16)
    for stacks in range(2, players - 2):
        last = np.concatenate([last[: layer_size(stacks, chips)] for chips in range(top + 1)])
    column = np.empty(len(last), np.uint32 if len(last) < 2**32 else np.uint64)
    _number(last, column, np.zeros(top + 1, np.int64))
    return Layout(
        players, terms, np.array(throws), np.array(chances), finished.copy(), last, column
    )


def place(layout: Layout, stacks: tuple[int, ...]) -> int:
    """Where in its layer a table is, given its stacks in turn order from the roller."""
    view = (stacks[-1] if len(stacks) > 2 else 0, *stacks[: max(len(stacks) - 1, 2)])
    after = sum(view) - np.cumsum(view[:-1])
    return int(layout.terms[np.arange(len(after)), after].sum())


@kernel
def _number(last: np.ndarray, column: np.ndarray, seen: np.ndarray) -> None:
    for i in range(len(last)):
        column[i] = seen[last[i]]
        seen[last[i]] += 1


@intrinsic(prefer_literal=True)
def _mix(_: Any, mass: Any, rows: Any, weights: Any, count: Any, at: Any, lanes: Any) -> Any:
    """Replace `lanes` entries of the first row, from `at`, with a weighted sum of `count` rows.

    This is written as LLVM vectors so that the sum stays in registers, which numba's loops
    cannot do for a varying number of rows. `lanes` is a constant.
    """

    def build(context: Any, code: Any, signature: Any, arguments: Any) -> None:
        arrays = zip(signature.args[:3], arguments, strict=False)
        mass, rows, weights = (context.make_array(t)(context, code, a).data for t, a in arrays)
        count, at = arguments[3:5]
        vector, word = ir.VectorType(ir.DoubleType(), lanes.literal_value), ir.IntType(32)

        def address(row: Any, kind: Any, ahead: int = 0) -> Any:
            index = code.add(code.load(code.gep(rows, [row])), code.add(at, at.type(ahead)))
            return code.bitcast(code.gep(mass, [index]), kind.as_pointer())

        total = cgutils.alloca_once_value(code, vector(None))
        with cgutils.for_range(code, count) as loop:
            weight = code.load(code.gep(weights, [loop.index]))
            weight = code.insert_element(vector(None), weight, word(0))
            weight = code.shuffle_vector(weight, weight, ir.VectorType(word, vector.count)(None))
            term = code.fmul(weight, code.load(address(loop.index, vector), align=8))
            code.store(code.fadd(code.load(total), term), total)
        code.store(code.load(total), address(count.type(0), vector), align=8)

        # There are too many rows for the processor to see that each goes on in the next piece.
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        prefetch = code.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for ahead in range(_PIECE, _PIECE + vector.count - 7, 8):
            line = address(count.type(0), ir.IntType(8), ahead)
            code.call(prefetch, [line, word(0), word(2), word(1)])  # to read, soon, as data

    if not isinstance(lanes, numba.types.IntegerLiteral):
        return None
    return numba.void(mass, rows, weights, numba.int64, numba.int64, lanes), build


@kernel
def _gather(
    layout: Layout,
    mass: np.ndarray,
    begins: np.ndarray,
    head: tuple[int, int, int, int, int],
    columns: tuple[int, int],
    scratch: tuple[np.ndarray, np.ndarray],
) -> None:
    """Replace some columns of a row with what all the throws bring to them, the last first."""
    (total, top, previous, own, following), (rows, weights) = head, scratch
    terms, throws, ahead = layout.terms, layout.throws, total - previous - own
    chances, count = layout.chances[min(own, len(layout.chances) - 1)], 0
    for k in range(len(throws)):
        center, left, right = throws[k, 0], throws[k, 1], throws[k, 2]
        if total + center > top:
            break
        if left <= previous and right <= following:
            row = begins[uint64(total + center)] + terms[1, uint64(ahead - right)] + columns[0]
            rows[uint64(count)] = row + terms[0, uint64(total + center - previous + left)]
            weights[uint64(count)] = chances[k]
            count += 1
    n = columns[1] - columns[0]
    if n & 1:
        _mix(mass, rows, weights, count, n & -2, 1)
    if n & 2:
        _mix(mass, rows, weights, count, n & -4, 2)
    if n & 4:
        _mix(mass, rows, weights, count, n & -8, 4)
    if n & 8:
        _mix(mass, rows, weights, count, n & -16, 8)
    if n & 16:
        _mix(mass, rows, weights, count, n & -32, 16)
    for at in range((n & -32) - 32, -1, -32):
        _mix(mass, rows, weights, count, at, 32)


@kernel
def roll(
    layout: Layout,
    mass: np.ndarray,
    begins: np.ndarray,
    layers: tuple[int, int, int],
    part: tuple[int, int],
    scratch: tuple[np.ndarray, np.ndarray],
) -> None:
    """Throw the dice on a range of columns: layers `low` to `high` gather from those up to `top`.

    This is done in place. A view gathers only from itself and from views in which the roller has
    more, so the poorest rollers go first.
    """
    (low, high, top), middles, most = layers, layout.terms[2], len(layout.chances) - 1
    least = 0  # chips in the middle, at this column
    for column in range(part[0], part[1], _PIECE):
        while middles[least + 1] <= column:
            least += 1
        for own in range(high - least + 1):
            for ahead in range(least, high - own + 1):
                # A row ends with the views in which the next seat has too few for every throw.
                for following in range(min(most, ahead - least) + 1):
                    first = max(column, middles[ahead - following] if following < most else 0)
                    last = min(column + _PIECE, part[1], middles[ahead - following + 1])
                    for total in range(max(low, own + ahead), high + 1 if first < last else 0):
                        head = (total, top, total - own - ahead, own, following)
                        _gather(layout, mass, begins, head, (first, last), scratch)


@kernel
def roll_few(
    layout: Layout,
    mass: np.ndarray,
    begins: np.ndarray,
    layers: tuple[int, int, int],
    part: tuple[int, int],
    scratch: tuple[np.ndarray, np.ndarray],
) -> None:
    """As `roll`, for two or three players. The parts must run in order.

    With no middle, a row is the ways for the roller and the next seat to share `both` chips.
    """
    (low, high, top), most = layers, len(layout.chances) - 1
    for both in range(part[0], part[1]):
        for total in range(max(low, both), high + 1 if layout.players == 3 else both + 1):
            following = both
            while following >= 0:
                # Where both seats have enough for every throw, all views gather alike.
                lowest = most if min(following, both - following) >= most else following
                head = (total, top, total - both, both - lowest, lowest)
                _gather(layout, mass, begins, head, (0, following - lowest + 1), scratch)
                following = lowest - 1


@kernel
def collect(
    layout: Layout, mass: np.ndarray, begins: np.ndarray, low: int, high: int, won: np.ndarray
) -> None:
    """Move the finished games into `won`, which counts seats from the roller."""
    for total in range(low, high + 1):
        for seat in range(layout.players):
            view = begins[total] + layout.finished[total, seat]
            won[seat] += mass[view]
            mass[view] = 0


@kernel
def pass_on(
    layout: Layout,
    mass: np.ndarray,
    begins: np.ndarray,
    targets: np.ndarray,
    layers: tuple[int, int],
    share: tuple[int, int],
    rows: np.ndarray,
    held: np.ndarray,
) -> None:
    """Copy layers to `targets` as the next seat sees them, adding to `held[layer, its dice]`.

    The views that share the roller's and the next stack become one row, in which the previous
    seat's stack comes last. The same two tables interleave them for every row.
    """
    (low, high), (part, parts), terms, most = layers, share, layout.terms, held.shape[1] - 1
    for rest in range(high + 1 if layout.players > 2 else 1):
        size = terms[1, rest + 1] - terms[1, rest]
        blocks, odd = -(-size // _BLOCK), rest % parts  # small blocks go to each part in turn
        first = min((blocks * part + odd) // parts * _BLOCK, size)
        last = min((blocks * (part + 1) + odd) // parts * _BLOCK, size)
        stacks, columns = layout.last[first:last], layout.column[first:last]
        for total in range(max(low, rest), high + 1 if first < last else 0):
            for own in range(total - rest + 1):
                following = total - rest - own
                at = targets[total] + terms[0, total - own] + first
                if layout.players > 3:
                    for previous in range(rest + 1):
                        middle = uint64(rest - previous)
                        row = terms[0, uint64(total - previous)] + terms[2, middle]
                        rows[previous] = begins[total] + row + terms[1, uint64(following) + middle]
                    moved = _interleave(mass, rows, stacks, columns, mass[at + terms[1, rest] :])
                else:
                    moved = mass[begins[total] + terms[0, total - rest] + following]
                    mass[at + (rest if layout.players > 2 else own)] = moved
                held[total - low, min(following, most)] += moved


@kernel
def _interleave(
    mass: np.ndarray, rows: np.ndarray, stacks: np.ndarray, columns: np.ndarray, block: np.ndarray
) -> float:
    total, odd = 0.0, len(stacks) % 2
    if odd:
        block[0] = total = mass[rows[stacks[0]] + columns[0]]
    for pair in range(len(stacks) // 2):  # one by one, each would wait for the last addition
        i, j = uint64(odd + 2 * pair), uint64(odd + 2 * pair + 1)
        block[i] = one = mass[uint64(rows[stacks[i]] + columns[i])]
        block[j] = other = mass[uint64(rows[stacks[j]] + columns[j])]
        total += one + other
    return total
