"""The simulator's dice, checked exhaustively, and its generator, checked against NumPy."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from lcrlib import _dice
from lcrlib._engines.simulation import _lane_dice


def make_supply(dice, width, seed):
    return _lane_dice.make_supply(dice, np.ones(2048, width), seed)


def test_every_stream_is_numpys_sfc64():
    seed = np.random.SeedSequence(7)
    supply = make_supply(_lane_dice.dice_for("LCR", 3), np.uint8, seed)
    generators = [np.random.SFC64(seed)]  # the first stream is seeded just as NumPy seeds its own
    for column in supply.streams.T[1:]:
        generator = np.random.SFC64()
        generator.state = {**generator.state, "state": {"state": column.copy()}}
        generators.append(generator)
    for _ in range(50):
        _lane_dice.generate(supply.streams, supply.raw)
        assert ([generator.random_raw(4) for generator in generators] == supply.raw.T).all()
    assert len(set(supply.raw[0])) == len(generators)


@pytest.mark.parametrize(
    "faces", ["LCRHHH", "LLLCRHH", "C", "LC", "RRCC", "LCRH", "C" + "R" * 12, "LCR" + "H" * 116]
)
@pytest.mark.parametrize("width", [np.uint8, np.uint16])
def test_dice_are_exactly_fair_over_all_words(faces, width):
    dice = _lane_dice.dice_for(faces, 3)
    supply = make_supply(dice, width, np.random.SeedSequence(1))
    kept, replacements, sides = [], [], []
    for words in np.arange(2**16).reshape(-1, len(supply.words)):
        supply.words[:] = words
        _lane_dice.redraw_biased(supply, dice)
        _lane_dice.split_words(supply, dice)
        same = supply.words == words
        kept += words[same].tolist()
        replacements += supply.words[~same].tolist()
        sides.append(supply.sides[:, same])
    assert len(replacements) == dice.biased
    assert set(replacements) <= set(kept)
    throws, times = np.unique(np.hstack(sides), axis=1, return_counts=True)
    assert times.tolist() == [len(kept) // dice.throws] * dice.throws
    for thrown in range(dice.per_word + 1):
        found = Counter(_lane_dice.read_dice(throws, i, thrown, dice) for i in range(dice.throws))
        fair = {(*map(t.count, "LRC"),): p for t, p in _dice.throws(faces, thrown).items()}
        assert {roll: Fraction(count, dice.throws) for roll, count in found.items()} == fair
