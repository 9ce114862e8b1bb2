"""Dice for every lane of the lock-step simulator, from one SFC64 generator for each 16 lanes.

For a die with s sides, read a 16-bit word as a fraction of 2^16: its first k digits in base s are
k dice. The word is redrawn if what remains after them is below 2^16 mod s^k. That leaves every
throw the same number of words, so the dice are exactly fair (Lemire's method).

A die that is given by its chances takes a 32-bit word of its own, so each chance is met to 2^-32.
"""

from itertools import accumulate
from math import gcd
from typing import NamedTuple

import numpy as np
from numpy import uint16, uint32, uint64

from lcrlib._dice import Faces, face_chances
from lcrlib._engines._jit import kernel

PER_WORD = 3  # the most dice taken from one 16-bit word
_PLACES = np.arange(128, dtype=uint16)  # a loop's own index would be widened to 64 bits


class Dice(NamedTuple):
    """How random words become dice."""

    most: int
    sides: int  # or 0 for a die given by its chances
    per_word: int
    throws: int  # sides ** per_word
    biased: int
    # The sides are numbered from 0 in the order L, R, H, C. These are the first of each.
    right: int
    hold: int
    center: int
    cuts: tuple[int, int, int] = (0, 0, 0)  # the 32-bit words at which R, H and C begin


def dice_for(faces: Faces, max_dice: int) -> Dice:
    if not isinstance(faces, str):
        chances = accumulate(face_chances(faces)[face] for face in "LRH")
        right, hold, center = (round(chance * 2**32) for chance in chances)
        return Dice(max_dice, 0, min(max_dice, PER_WORD), 0, 0, 1, 2, 3, (right, hold, center))
    counts = [faces.count(face) for face in "LRHC"]
    right, hold, center, sides = (edge // gcd(*counts) for edge in accumulate(counts))
    # With at most 2,048 throws to a word, fewer than 1 word in 32 is redrawn.
    per_word = max(k for k in range(1, min(max_dice, PER_WORD) + 1) if sides**k <= 2048)
    throws = sides**per_word
    return Dice(max_dice, sides, per_word, throws, 2**16 % throws, right, hold, center)


class Supply(NamedTuple):
    """A supply of dice for every lane."""

    streams: np.ndarray  # [4, stream]: the state of one SFC64 generator for every 16 lanes
    raw: np.ndarray  # [4, stream]: four outputs of each
    words: np.ndarray  # [lane]: the same memory, 16 bits at a time
    wide_words: np.ndarray  # [half the lanes]: and 32 bits at a time
    bases: np.ndarray  # [lane]: the number of sides; a scalar would make LLVM multiply in 64 bits
    sides: np.ndarray  # [die, lane]: the side that each die shows, as wide as a stack


def aligned_rows(count: int, width: int, dtype: type | np.dtype) -> np.ndarray:
    """A block of zeros that starts on a cache line."""
    size = count * width * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(count, width)


def make_supply(dice: Dice, row: np.ndarray, seed: np.random.SeedSequence) -> Supply:
    """Dice for as many lanes as `row` has, in integers as wide as its own."""
    width, signed = len(row), np.dtype(f"i{row.itemsize}")
    streams, raw = aligned_rows(4, width // 16, uint64), aligned_rows(4, width // 16, uint64)
    streams[:3] = seed.generate_state(streams[:3].size, uint64).reshape(-1, 3).T
    streams[3] = 1
    for _ in range(3):  # NumPy's seeding of SFC64 also discards twelve outputs
        generate(streams, raw)
    bases, sides = aligned_rows(1, width, uint16)[0], aligned_rows(PER_WORD, width, signed)
    bases[:] = dice.sides
    return Supply(streams, raw, raw.ravel().view(uint16), raw.ravel().view(uint32), bases, sides)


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
def redraw_biased(supply: Supply, dice: Dice) -> None:
    """Replace the few words that would load the dice."""
    throws, biased, s = uint16(dice.throws), uint16(dice.biased), supply.streams[:, 0]
    for start in range(0, len(supply.words), 128):
        block = supply.words[start : start + 128]
        while True:
            first = uint16(128)  # the place of the first biased word, if there is one
            for i in range(len(block)):
                is_fair = uint16(block[i] * throws) >= biased
                first = min(first, uint16(_PLACES[i] | uint16(128 * is_fair)))
            if first == 128:
                break
            output, s[0], s[1], s[2], s[3] = _sfc64(s[0], s[1], s[2], s[3])
            block[first] = uint16(output)


@kernel
def split_words(supply: Supply, dice: Dice) -> None:
    """Turn each word into one lane's dice. Multiplying by the base brings up the next digit."""
    words, bases, shift = supply.words, supply.bases, uint16(1)
    for die in range(dice.per_word):
        sides = supply.sides[die]
        for i in range(len(words)):
            sides[i] = uint32(uint32(uint16(words[i] * shift)) * bases[i]) >> 16
        shift = uint16(shift * dice.sides)


@kernel
def throw_dice(supply: Supply, dice: Dice) -> None:
    """Fill `supply.sides` afresh."""
    if dice.sides:
        generate(supply.streams, supply.raw)
        redraw_biased(supply, dice)
        split_words(supply, dice)
        return
    words = supply.wide_words
    right, hold, center = uint32(dice.cuts[0]), uint32(dice.cuts[1]), uint32(dice.cuts[2])
    for die in range(dice.per_word):
        for half in range(2):
            generate(supply.streams, supply.raw)
            sides = supply.sides[die, half * len(words) :]
            for i in range(len(words)):
                sides[i] = int(words[i] >= right) + int(words[i] >= hold) + int(words[i] >= center)


@kernel
def read_dice(sides: np.ndarray, lane: int, thrown: int, dice: Dice) -> tuple[int, int, int]:
    """Count L, R and C among a lane's first `thrown` dice."""
    small = sides.dtype.type
    lefts = passed = in_play = small(0)
    for die in range(PER_WORD):
        # No die has a side 127, which is in none of the three counts.
        side = small(sides[die, lane] | small(127 * (thrown <= small(die))))
        lefts = small(lefts + (side < small(dice.right)))
        passed = small(passed + (side < small(dice.hold)))
        in_play = small(in_play + (side < small(dice.center)))
    return lefts, small(passed - lefts), small(thrown - in_play)
