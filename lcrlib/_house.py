"""The house rules, stated once in `take_turn`, and the two compiled loops that apply them.

Seats count from 0 here, but a winner counts from 1, so that 0 can mean nobody.
"""

from typing import Any, NamedTuple

import numpy as np

from lcrlib._support._jit import kernel

PLAYING, OPENING = -1, -2  # in place of a winner
OUT = -1  # in place of a count of passes
NEVER = -1  # in place of out_after=None
VACANT = -(2**15)  # in a view, where a seat has left


class Seats(NamedTuple):
    """The table, each array indexed by seat. Unsigned indexes spare numba a test of their sign."""

    chips: np.ndarray
    passes: np.ndarray  # in a row, or OUT
    before: np.ndarray  # the nearest seat still in, on each side
    after: np.ndarray

    @classmethod
    def of(cls, rows: Any) -> "Seats":
        kinds = np.int64, np.int64, np.uint32, np.uint32
        return cls._make(np.array(row, kind) for row, kind in zip(rows, kinds, strict=True))


def take_turn(
    table: Any, seat: int, holders: int, throw: tuple[int, int, int], rules: tuple[bool, int]
) -> tuple[int, int, int]:
    """Carry out one seat's throw of so many L's, C's and R's. It runs on lists, and compiled.

    `table` is laid out as `Seats` is, and `holders` counts the seats with chips. Return the next
    seat, the new `holders` and the winner.
    """
    chips, passes, before, after = table
    (left, center, right), (dot_to_win, out_after) = throw, rules
    previous, following = before[seat], after[seat]
    if chips[seat]:
        if dot_to_win and holders == 1 and left + center + right == 0:
            return following, holders, seat + 1
        chips[seat] -= left + center + right
        holders -= chips[seat] == 0
        holders += (chips[previous] == 0) & (left > 0)
        chips[previous] += left
        holders += (chips[following] == 0) & (right > 0)
        chips[following] += right
        if out_after > 0:
            passes[previous] *= left == 0
            passes[following] *= right == 0
    elif out_after != NEVER:
        passes[seat] += 1
    if out_after != NEVER and (chips[seat] == 0) & (passes[seat] >= out_after):
        passes[seat], after[previous], before[following] = OUT, following, previous
    if holders > (0 if dot_to_win else 1):
        return following, holders, PLAYING
    while holders and chips[seat] == 0:
        seat = after[seat]
    return following, holders, seat + 1 if holders else 0


_take_turn = kernel(take_turn)


class Views(NamedTuple):
    """The positions found so far, as the roller sees them.

    A view lists the seats still in, from the roller on: chips, or else minus the count of passes.
    VACANT pads it, and its last entry is the winner's place, PLAYING or OPENING.
    """

    rows: np.ndarray  # [view, place]; the first unused row is scratch
    slots: np.ndarray  # a hash table of row numbers plus one, whose size is a power of two
    found: np.ndarray  # [0]: the number of rows in use


class Edges(NamedTuple):
    """Each view's next views, as the rows of a sparse matrix."""

    first: np.ndarray
    targets: np.ndarray
    chances: np.ndarray


class Throws(NamedTuple):
    """Every throw of every number of dice."""

    first: np.ndarray  # [on the opening turn?, dice]: where its throws begin
    moves: np.ndarray  # [throw]: its L's, C's and R's
    chances: np.ndarray


@kernel
def number_view(views: Views) -> int:
    """Find the number of the view in the scratch row, keeping the row if it is new."""
    rows, slots, count = views.rows, views.slots, views.found[0]
    code = np.uint64(0)
    for entry in rows[count]:
        code = (code + np.uint64(entry)) * np.uint64(0x9E3779B97F4A7C15)
    slot = np.int64(code >> np.uint64(33)) & (len(slots) - 1)
    while slots[slot]:
        same = True
        for place in range(rows.shape[1]):
            same &= rows[slots[slot] - 1, place] == rows[count, place]
        if same:
            return slots[slot] - 1
        slot = (slot + 1) & (len(slots) - 1)
    if count + 1 == len(rows):
        raise IndexError("more views than were counted")
    slots[slot] = views.found[0] = count + 1
    return count


@kernel
def number_views(views: Views, rows: np.ndarray, numbers: np.ndarray) -> None:
    for i in range(len(rows)):
        for place in range(rows.shape[1]):
            views.rows[views.found[0], place] = rows[i, place]
        numbers[i] = number_view(views)


@kernel
def explore(
    views: Views,
    edges: Edges,
    throws: Throws,
    rules: tuple[bool, int],
    table: Seats,
    low: int,
    high: int,
) -> None:
    """Play every throw from the views numbered `low` to `high`, and list where each leads."""
    edge, most = edges.first[low], throws.first.shape[1] - 2
    for number in range(low, high):
        view = views.rows[number]
        seats = holders = 0
        for entry in view[:-1]:
            seats += entry != VACANT
            holders += entry > 0
        first, dice = throws.first[int(view[-1] == OPENING)], min(max(view[0], 0), most)
        for throw in range(first[dice], first[dice + 1] if view[-1] < 0 else 0):
            for seat in range(seats):
                table.chips[seat], table.passes[seat] = max(view[seat], 0), max(-view[seat], 0)
                table.before[seat], table.after[seat] = seat - 1, seat + 1
            table.before[0], table.after[seats - 1] = seats - 1, 0
            moves = throws.moves[throw, 0], throws.moves[throw, 1], throws.moves[throw, 2]
            winner = _take_turn(table, 0, holders, moves, rules)[2]

            target = views.rows[views.found[0]]
            target[:] = VACANT
            for place in range(seats - (table.passes[0] == OUT)):  # only the roller can go out
                seat = place + 1 if place + 1 < seats else 0
                target[place] = table.chips[seat] - table.passes[seat] * (winner == PLAYING)
            target[-1] = (winner - 1 or seats) if winner > 0 else winner
            if edge == len(edges.targets):
                raise IndexError("more edges than were counted")
            edges.targets[edge], edges.chances[edge] = number_view(views), throws.chances[throw]
            edge += 1
        edges.first[number + 1] = edge


class Sitting(NamedTuple):
    """A run of games from one start, which can be put down and taken up at any turn."""

    dealt: Seats  # the table at the start
    seat: int
    opening: bool
    max_dice: int
    table: Seats
    broke: np.ndarray  # [seat]: whether it has had no chips at the end of a turn
    counters: np.ndarray  # games done; and in this game, the next seat and the holders
    records: np.ndarray  # [game]: winner, turns, rolls, final chips and whether once broke
    # If it has rows, games are cut short after that many turns. [turn, seat, power]: the change
    # in the sum of the stacks, and of their squares.
    changes: np.ndarray


@kernel
def count_faces(noise: np.ndarray, codes: np.ndarray, totals: np.ndarray) -> int:
    """Turn random bytes into running totals of the dice's codes, and return how many dice.

    A code has a 1 in one of four 8-bit fields, for L, C, R and H, so a whole throw is the
    difference of two totals, in which the carries cancel. A byte whose code is 0 would load the
    die, and is passed over.
    """
    dice, total = np.uint64(0), 0
    for byte in noise:
        total += codes[byte]
        dice += np.uint64(codes[byte] != 0)
        totals[dice] = total
    return int(dice)


@kernel
def _tally_stacks(table: Seats, seat: int, changes: np.ndarray, sign: int) -> None:
    """Add or take away the stacks that a turn touches, each once."""
    previous, following = np.int64(table.before[seat]), np.int64(table.after[seat])
    for place, counted in (
        (seat, True),
        (previous, previous != seat),
        (following, following != previous),
    ):
        if counted:
            changes[place, 0] += sign * table.chips[place]
            changes[place, 1] += sign * table.chips[place] ** 2


@kernel
def _play_on(
    sitting: Sitting, rules: tuple[bool, int], totals: np.ndarray, used: int, limit: int, lefts: int
) -> int:
    """Play one game up to turn `limit`, its end, or the last of the dice. Return the dice used.

    `lefts` masks the count of L's, and is 0 when they are held.
    """
    table, broke, counters, most = sitting.table, sitting.broke, sitting.counters, sitting.max_dice
    record, chips, winner = sitting.records[counters[0]], table.chips, PLAYING
    turns, rolls, seat, holders = record[1], record[2], counters[1], counters[2]
    while winner == PLAYING and turns != limit:
        roller, turns = seat & 0xFFFF, turns + 1  # the mask shows that it is not negative
        # Two calls, so that the compiler makes a short version for the many passes.
        if chips[roller] == 0:
            seat, holders, winner = _take_turn(table, roller, holders, (0, 0, 0), rules)
            continue
        first, used, rolls = used, used + min(chips[roller], most), rolls + 1
        throw = totals[np.uint64(used)] - totals[np.uint64(first)]
        moves = throw & lefts, throw >> 8 & 0xFF, throw >> 16 & 0xFF
        seat, holders, winner = _take_turn(table, roller, holders, moves, rules)
        broke[roller] |= chips[roller] == 0
        if used + most >= len(totals):
            break
    record[0], record[1], record[2], counters[1], counters[2] = winner, turns, rolls, seat, holders
    return used


@kernel
def play_games(sitting: Sitting, rules: tuple[bool, int], totals: np.ndarray) -> None:
    """Play until the records are full or the dice in `totals` run low."""
    table, dealt, counters, changes = (
        sitting.table,
        sitting.dealt,
        sitting.counters,
        sitting.changes,
    )
    used, seats = 0, range(len(table.chips))
    while counters[0] < len(sitting.records) and used + sitting.max_dice < len(totals):
        record = sitting.records[counters[0]]
        turn = record[1]
        if turn == 0:
            counters[1], counters[2] = sitting.seat, 0
            for seat in seats:
                table.chips[seat], table.passes[seat] = dealt.chips[seat], dealt.passes[seat]
                table.before[seat], table.after[seat] = dealt.before[seat], dealt.after[seat]
                counters[2] += dealt.chips[seat] > 0
        roller, lefts = counters[1], 0 if turn == 0 and sitting.opening else 0xFF
        if len(changes):
            _tally_stacks(table, roller, changes[turn], -1)
        limit = turn + 1 if turn == 0 or len(changes) else -1
        used = _play_on(sitting, rules, totals, used, limit, lefts)
        if len(changes):
            _tally_stacks(table, roller, changes[turn], 1)
        if turn == 0:
            for seat in seats:
                sitting.broke[seat] = table.chips[seat] == 0
        if record[0] > 0:
            record[3], record[4] = table.chips[record[0] - 1], sitting.broke[record[0] - 1]
        counters[0] += record[0] != PLAYING or record[1] == len(changes)
