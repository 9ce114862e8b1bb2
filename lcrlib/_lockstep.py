"""Kernels that play many games at once, one game in each lane of a set of arrays.

The same seat rolls in every lane, and the loops over lanes have no branches, so they compile to
vector instructions. numba widens integer arithmetic to 64 bits; the casts back to `int16` are
what keep 16 lanes in one instruction.
"""

from math import gcd
from typing import NamedTuple

import numpy as np
from numpy import int16, uint16, uint64

from lcrlib._jit import kernel

BLOCK = 64  # the number of lanes is a multiple of this
_LANES = 17 * BLOCK  # not a power of two, which would put all rows in the same cache sets
_PER_WORD = 3  # the most dice taken from one 16-bit word


class Dice(NamedTuple):
    """How 16-bit random words become dice.

    Read a word as a fraction of 2**16. Its first `per_word` digits in base `sides` are dice, and
    multiplying by `sides` brings the next one to the front. A word is redrawn if what remains
    after the last digit is below `biased`, which leaves every throw the same number of words
    (Lemire's method).
    """

    most: int
    sides: int
    per_word: int
    throws: int  # sides ** per_word
    biased: int
    # The sides are ordered L, R, H, C. Each of these is the first word that leads with that face.
    right: int
    hold: int
    center: int


def dice_for(faces: str, max_dice: int) -> Dice:
    counts = [faces.count(face) for face in "LRHC"]
    *edges, sides = (int(edge) // gcd(*counts) for edge in np.cumsum(counts))
    # With at most 2,048 throws to a word, fewer than 1 word in 32 is redrawn.
    per_word = max(k for k in range(1, min(max_dice, _PER_WORD) + 1) if sides**k <= 2048)
    throws = sides**per_word
    first_words = (-(-edge * 2**16 // sides) for edge in edges)
    return Dice(max_dice, sides, per_word, throws, 2**16 % throws, *first_words)


class Lanes(NamedTuple):
    """The games in progress. The last axis of each array but the first two is the lane."""

    streams: np.ndarray  # [4, stream]: the state of one SFC64 generator for every 16 lanes
    raw: np.ndarray  # [4, stream]: four outputs of each
    words: np.ndarray  # the same memory as `raw`, 16 bits at a time
    chips: np.ndarray  # [seat, lane], and a spare row
    total: np.ndarray  # chips in play; 0 in an idle lane
    to_roll: np.ndarray  # dice that the roller has still to throw
    last_roller: np.ndarray  # the last seat that rolled in this round, from 1
    rolls: np.ndarray  # rolls in this round
    winner: np.ndarray  # from 1; 0 while the game goes on
    fresh: np.ndarray  # 1 where a game begins in this round
    began: np.ndarray  # the round in which the game began
    finished: np.ndarray  # scratch list of lanes


def _rows(count: int, width: int, dtype: type) -> np.ndarray:
    """A block of zeros that starts on a cache line."""
    size = count * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(count, width)


def make_lanes(players: int, games: int, seed: np.random.SeedSequence) -> Lanes:
    width = min(_LANES, -(-games // BLOCK) * BLOCK)
    streams, raw = _rows(4, width // 16, uint64), _rows(4, width // 16, uint64)
    streams[:3] = seed.generate_state(streams[:3].size, uint64).reshape(-1, 3).T
    streams[3] = 1
    for _ in range(3):  # NumPy's seeding of SFC64 also discards twelve outputs
        generate(streams, raw)
    words, chips = raw.reshape(-1).view(uint16), _rows(players + 1, width, int16)
    lanes = Lanes(streams, raw, words, chips, *_rows(6, width, int16), *_rows(2, width, np.int64))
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
def redraw_biased(streams: np.ndarray, words: np.ndarray, dice: Dice) -> None:
    """Replace the few words that would load the dice."""
    throws, biased = uint16(dice.throws), uint16(dice.biased)
    for first in range(0, len(words), BLOCK):
        block = words[first : first + BLOCK]
        lowest = biased
        for i in range(len(block)):
            lowest = min(lowest, uint16(block[i] * throws))
        if lowest < biased:
            s = streams[:, 0]
            for i in range(len(block)):
                while uint16(block[i] * throws) < biased:
                    block[i], s[0], s[1], s[2], s[3] = _sfc64(s[0], s[1], s[2], s[3])


@kernel
def _signed(word: uint16) -> int16:
    """Shift a word down by 2**15: vector units compare signed numbers in one step."""
    return int16(word ^ 0x8000)


@kernel
def read_word(word: uint16, thrown: int16, dice: Dice) -> tuple[int16, int16, int16]:
    """Count L, R and C among the first `thrown` dice of a word."""
    lefts = passed = in_play = int16(0)
    for die in range(_PER_WORD):
        # The highest word is in none of the three counts, so it stands for a die not thrown.
        face = _signed(word) if thrown > int16(die) else int16(0x7FFF)
        lefts = int16(lefts + (face < _signed(dice.right)))
        passed = int16(passed + (face < _signed(dice.hold)))
        in_play = int16(in_play + (face < _signed(dice.center)))
        word = uint16(word * dice.sides)
    return lefts, int16(passed - lefts), int16(thrown - in_play)


@kernel
def _throw(lanes: Lanes, dice: Dice, own: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Throw one word's worth of the roller's dice in every lane, and move the chips."""
    words, to_roll, total = lanes.words, lanes.to_roll, lanes.total
    for i in range(len(words)):
        thrown = min(to_roll[i], int16(dice.per_word))
        lefts, rights, centers = read_word(words[i], thrown, dice)
        to_roll[i] -= thrown
        own[i] -= lefts + rights + centers
        left[i] += lefts
        right[i] += rights
        total[i] -= centers


@kernel
def _turn(lanes: Lanes, dice: Dice, seat: int, left: int, right: int) -> None:
    """Play one seat's turn. A seat that holds every chip has won, and does not roll."""
    own, most, number = lanes.chips[seat], int16(dice.most), int16(seat + 1)
    total, to_roll, rolls, last_roller = lanes.total, lanes.to_roll, lanes.rolls, lanes.last_roller
    for i in range(len(own)):
        count = int16(min(own[i], most) * (own[i] != total[i]))
        to_roll[i] = count
        rolls[i] += count > 0
        last_roller[i] = max(last_roller[i], int16(number * (count > 0)))
    for _ in range(0, dice.most, dice.per_word):
        generate(lanes.streams, lanes.raw)
        redraw_biased(lanes.streams, lanes.words, dice)
        _throw(lanes, dice, own, lanes.chips[left], lanes.chips[right])


@kernel
def _round(lanes: Lanes, dice: Dice, stacks: np.ndarray, modified: bool) -> None:
    """Deal to the fresh lanes, then give every seat a turn."""
    chips, total, fresh, players = lanes.chips, lanes.total, lanes.fresh, len(stacks)
    for seat in range(players):
        row, stack = chips[seat], stacks[seat]
        for i in range(len(row)):
            row[i] += stack * fresh[i]
            total[i] += stack * fresh[i]
    for seat in range(players):
        left, right = (seat - 1) % players, (seat + 1) % players
        opening = modified and seat == 0
        if not opening and left != right:
            _turn(lanes, dice, seat, left, right)
            continue
        # L goes by way of the spare row when it may have to be handed back, and with two
        # players, where one row in both roles would stop the loop from being vectorised.
        _turn(lanes, dice, seat, players, right)
        own, neighbour, spare = chips[seat], chips[left], chips[players]
        for i in range(len(own)):
            held = int16(spare[i] * fresh[i] * opening)
            own[i] += held
            neighbour[i] += spare[i] - held
            spare[i] = 0


@kernel
def _collect(lanes: Lanes, wins: np.ndarray) -> int:
    """Credit and clear the finished games. List their lanes, and return how many there are."""
    total, winner, fresh, finished = lanes.total, lanes.winner, lanes.fresh, lanes.finished
    winner[:] = 0
    for seat in range(len(wins)):
        row, count = lanes.chips[seat], int16(0)
        for i in range(len(row)):
            won = (row[i] == total[i]) & (total[i] > 0)
            count = int16(count + won)
            winner[i] |= won
            row[i] *= not won
        wins[seat] += count
    for i in range(len(total)):
        total[i] *= winner[i] == 0
        fresh[i] = 0
    found = uint64(0)
    for i in range(len(winner)):
        finished[found] = i
        found += uint64(winner[i])
    return int(found)


@kernel
def play_rounds(
    lanes: Lanes,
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
    width, lane_rolls, last_roller = len(lanes.total), lanes.rolls, lanes.last_roller
    for now in range(rounds[0], rounds[1]):
        if done == len(lengths):
            break
        lane_rolls[:] = 0
        last_roller[:] = 0
        _round(lanes, dice, stacks, modified)
        rolled = np.int32(0)
        for i in range(width):
            rolled = np.int32(rolled + lane_rolls[i])
        rolls[0] += rolled
        for lane in lanes.finished[: _collect(lanes, wins)]:
            lengths[done] = (now - lanes.began[lane]) * len(stacks) + last_roller[lane]
            lanes.fresh[lane] = width + done < len(lengths)
            lanes.began[lane] = now + 1
            done += 1
    return done


@kernel
def count_lengths(lengths: np.ndarray, shortest: int, counts: np.ndarray) -> None:
    for length in lengths:
        counts[length - shortest] += 1
