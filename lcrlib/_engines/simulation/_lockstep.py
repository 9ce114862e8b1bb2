"""Kernels that play many games at once, one game in each lane of a set of arrays.

The same seat rolls in every lane, and the loops over lanes have no branches, so they compile to
vector instructions. numba widens integer arithmetic to 64 bits; the casts back to 8 or 16 bits
are what keep many lanes in one instruction.
"""

from math import gcd
from typing import NamedTuple

import numpy as np
from numpy import uint16, uint32, uint64

from lcrlib._support._jit import kernel

_BLOCK = 128  # the number of lanes is a multiple of this
_LANES = 17 * _BLOCK  # not a power of two, which would put all rows in the same cache sets
_PER_WORD = 3  # the most dice taken from one 16-bit word


class Dice(NamedTuple):
    """How 16-bit random words become exactly fair dice.

    Read a word as a fraction of 2**16: its first `per_word` digits in base `sides` are dice. It is
    redrawn if what remains after them is below `biased`, which leaves every throw the same number
    of words (Lemire's method).
    """

    most: int
    sides: int
    per_word: int
    throws: int  # sides ** per_word
    biased: int
    # The sides are numbered from 0 in the order L, R, H, C. These are the first of each.
    right: int
    hold: int
    center: int


def dice_for(faces: str, max_dice: int) -> Dice:
    counts = [faces.count(face) for face in "LRHC"]
    *edges, sides = (int(edge) // gcd(*counts) for edge in np.cumsum(counts))
    # With at most 2,048 throws to a word, fewer than 1 word in 32 is redrawn.
    per_word = max(k for k in range(1, min(max_dice, _PER_WORD) + 1) if sides**k <= 2048)
    return Dice(max_dice, sides, per_word, sides**per_word, 2**16 % sides**per_word, *edges)


class Cup(NamedTuple):
    """A supply of dice for every lane."""

    streams: np.ndarray  # [4, stream]: the state of one SFC64 generator for every 16 lanes
    raw: np.ndarray  # [4, stream]: four outputs of each
    words: np.ndarray  # [lane]: the same memory, 16 bits at a time
    bases: np.ndarray  # [lane]: the number of sides; a scalar would make LLVM multiply in 64 bits
    sides: np.ndarray  # [die, lane]: the side that each die shows, as wide as a stack


class Lanes(NamedTuple):
    """The games in progress, each array indexed by lane."""

    chips: np.ndarray  # [seat, lane], and a spare row
    total: np.ndarray  # chips in play; 0 in an idle lane
    to_roll: np.ndarray  # dice that the roller has still to throw
    last_roller: np.ndarray  # the last seat (from 1) that rolled in this round
    rolls: np.ndarray  # in this round
    over: np.ndarray  # 1 where the game ended in this round
    fresh: np.ndarray  # 1 where a game begins in this round
    began: np.ndarray  # the round in which the game began
    finished: np.ndarray  # scratch list of lanes


def _rows(count: int, width: int, dtype: type | np.dtype) -> np.ndarray:
    """A block of zeros that starts on a cache line."""
    size = count * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(count, width)


def make_cup(dice: Dice, lanes: Lanes, seed: np.random.SeedSequence) -> Cup:
    width, signed = len(lanes.total), np.dtype(f"i{lanes.total.itemsize}")
    streams, raw = _rows(4, width // 16, uint64), _rows(4, width // 16, uint64)
    streams[:3] = seed.generate_state(streams[:3].size, uint64).reshape(-1, 3).T
    streams[3] = 1
    for _ in range(3):  # NumPy's seeding of SFC64 also discards twelve outputs
        generate(streams, raw)
    words, (bases,) = raw.reshape(-1).view(uint16), _rows(1, width, uint16)
    bases[:] = dice.sides
    return Cup(streams, raw, words, bases, _rows(_PER_WORD, width, signed))


def make_lanes(stacks: np.ndarray, games: int) -> Lanes:
    """The type of `stacks` must hold both the total of chips and the number of seats."""
    width = min(_LANES, -(-games // _BLOCK) * _BLOCK)
    chips, counters = _rows(len(stacks) + 1, width, stacks.dtype), _rows(6, width, stacks.dtype)
    lanes = Lanes._make([chips, *counters, np.zeros(width, np.int64), np.zeros(width, uint16)])
    lanes.fresh[:games] = 1
    return lanes


@kernel
def _sfc64(a: uint64, b: uint64, c: uint64, count: uint64) -> tuple[uint64, ...]:
    """One step of Doty-Humphrey's SFC64: the output, then the new state."""
    output = a + b + count
    rotated = (c << uint64(24)) | (c >> uint64(40))
    return output, b ^ (b >> uint64(11)), c + (c << uint64(3)), rotated + output, count + uint64(1)


@kernel
def generate(streams: np.ndarray, raw: np.ndarray) -> None:
    """Put the next four outputs of each generator in its column of `raw`."""
    for i in range(streams.shape[1]):
        a, b, c, count = streams[0, i], streams[1, i], streams[2, i], streams[3, i]
        for j in range(4):
            raw[j, i], a, b, c, count = _sfc64(a, b, c, count)
        streams[0, i], streams[1, i], streams[2, i], streams[3, i] = a, b, c, count


@kernel
def redraw_biased(cup: Cup, dice: Dice) -> None:
    """Replace the few words that would load the dice."""
    throws, biased, s = uint16(dice.throws), uint16(dice.biased), cup.streams[:, 0]
    for first in range(0, len(cup.words), 64):
        block = cup.words[first : first + 64]
        lowest = biased
        for i in range(len(block)):
            lowest = min(lowest, uint16(block[i] * throws))
        if lowest < biased:
            for i in range(len(block)):
                while uint16(block[i] * throws) < biased:
                    block[i], s[0], s[1], s[2], s[3] = _sfc64(s[0], s[1], s[2], s[3])


@kernel
def split_words(cup: Cup, dice: Dice) -> None:
    """Turn each word into one lane's dice. Multiplying by the base brings up the next digit."""
    words, bases, shift = cup.words, cup.bases, uint16(1)
    for die in range(dice.per_word):
        sides = cup.sides[die]
        for i in range(len(words)):
            sides[i] = uint32(uint16(words[i] * shift) * bases[i]) >> 16
        shift = uint16(shift * dice.sides)


@kernel
def read_dice(sides: np.ndarray, lane: int, thrown: int, dice: Dice) -> tuple[int, int, int]:
    """Count L, R and C among a lane's first `thrown` dice."""
    small = sides.dtype.type
    lefts = passed = in_play = small(0)
    for die in range(_PER_WORD):
        # No die has a side 127, which is in none of the three counts.
        side = small(sides[die, lane] | small(127 * (thrown <= small(die))))
        lefts = small(lefts + (side < small(dice.right)))
        passed = small(passed + (side < small(dice.hold)))
        in_play = small(in_play + (side < small(dice.center)))
    return lefts, small(passed - lefts), small(thrown - in_play)


@kernel
def _move_chips(lanes: Lanes, cup: Cup, dice: Dice, seat: int, left: int, right: int) -> None:
    """Act on one word's worth of the roller's dice."""
    own, previous, following = lanes.chips[seat], lanes.chips[left], lanes.chips[right]
    to_roll, total, sides, small = lanes.to_roll, lanes.total, cup.sides, cup.sides.dtype.type
    for i in range(len(own)):
        thrown = min(small(to_roll[i]), small(dice.per_word))
        lefts, rights, centers = read_dice(sides, i, thrown, dice)
        to_roll[i] -= thrown
        own[i] -= lefts + rights + centers
        previous[i] += lefts
        following[i] += rights
        total[i] -= centers


@kernel
def _turn(lanes: Lanes, cup: Cup, dice: Dice, seat: int, left: int, right: int) -> None:
    """Play one seat's turn. A seat that holds every chip has won, and does not roll."""
    own, narrow = lanes.chips[seat], lanes.chips.dtype.type
    total, to_roll, rolls, last_roller = lanes.total, lanes.to_roll, lanes.rolls, lanes.last_roller
    most, number = narrow(dice.most), narrow(seat + 1)
    for i in range(len(own)):
        to_roll[i] = count = narrow(min(own[i], most) * (own[i] != total[i]))
        rolls[i] += count > 0
        last_roller[i] = max(last_roller[i], narrow(number * (count > 0)))
    for _ in range(0, dice.most, dice.per_word):
        generate(cup.streams, cup.raw)
        redraw_biased(cup, dice)
        split_words(cup, dice)
        _move_chips(lanes, cup, dice, seat, left, right)


@kernel
def _round(lanes: Lanes, cup: Cup, dice: Dice, stacks: np.ndarray, modified: bool) -> np.int64:
    """Deal to the fresh lanes and give every seat a turn. Return the number of rolls."""
    chips, total, fresh, players = lanes.chips, lanes.total, lanes.fresh, len(stacks)
    for seat in range(players + 1):
        row, stack = (chips[seat], stacks[seat]) if seat < players else (total, stacks.sum())
        for i in range(len(row)):
            row[i] = row[i] * (fresh[i] == 0) + stack * (fresh[i] != 0)
    lanes.rolls[:] = 0
    lanes.last_roller[:] = 0
    for seat in range(players):
        left, right = (seat - 1) % players, (seat + 1) % players
        opening = modified and seat == 0
        # L goes by way of the spare row when it may have to be handed back, and with two
        # players, where one row in both roles would stop the loop from being vectorised.
        detour = opening or left == right
        _turn(lanes, cup, dice, seat, players if detour else left, right)
        if detour:
            own, neighbour, spare = chips[seat], chips[left], chips[players]
            for i in range(len(own)):
                held = spare[i] * (opening & (fresh[i] != 0))
                own[i] += held
                neighbour[i] += spare[i] - held
                spare[i] = 0
    rolls = uint32(0)
    for i in range(len(total)):
        rolls = uint32(rolls + lanes.rolls[i])
    return np.int64(rolls)


@kernel
def _collect(lanes: Lanes, wins: np.ndarray) -> np.int64:
    """Credit and clear the finished games. List their lanes, and return how many there are."""
    total, over, finished = lanes.total, lanes.over, lanes.finished
    over[:] = 0
    for seat in range(len(wins)):
        row, count = lanes.chips[seat], uint16(0)
        for i in range(len(row)):
            won = (row[i] == total[i]) & (total[i] > 0)
            count = uint16(count + won)
            over[i] |= won
            row[i] *= not won
        wins[seat] += count
    for i in range(len(total)):
        total[i] *= over[i] == 0
    lanes.fresh[:] = 0
    found = uint64(0)
    for i in range(len(over)):
        finished[found] = i
        found += uint64(over[i])
    return np.int64(found)


@kernel
def play_rounds(
    lanes: Lanes,
    cup: Cup,
    dice: Dice,
    stacks: np.ndarray,
    modified: bool,
    rounds: tuple[int, int],
    done: int,
    wins: np.ndarray,
    lengths: np.ndarray,
    rolls: np.ndarray,
) -> int:
    """Play a range of rounds, or until `lengths` is full. Return the number of games finished.

    A lane takes a new game only while some are still to be started, and every started game is
    played out. Stopping at the first so many to finish would favour short games.
    """
    for now in range(rounds[0], rounds[1]):
        if done == len(lengths):
            break
        rolls[0] += _round(lanes, cup, dice, stacks, modified)
        for lane in lanes.finished[: _collect(lanes, wins)]:
            lengths[done] = (now - lanes.began[lane]) * len(stacks) + lanes.last_roller[lane]
            lanes.fresh[lane] = len(lanes.total) + done < len(lengths)
            lanes.began[lane] = now + 1
            done += 1
    return done


@kernel
def count_lengths(lengths: np.ndarray, shortest: int, counts: np.ndarray) -> None:
    for length in lengths:
        counts[length - shortest] += 1
