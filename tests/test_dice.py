"""A die given by its chances, in every engine."""

import pickle
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from helpers import LOPSIDED
from pytest import approx
from scipy import optimize, stats

import lcrlib as lcr
from lcrlib import Game
from lcrlib.notebook import simulate_chips

CHANCES = {"L": 0.2, "C": 0.1, "R": 0.15, "H": 0.55}
LETTERS = "L" * 4 + "C" * 2 + "R" * 3 + "H" * 11
HOUSE = [{}, {"dot_to_win": True, "out_after": 1}]


@pytest.mark.parametrize("house", HOUSE)
@pytest.mark.parametrize("faces", [CHANCES, {k: Fraction(str(p)) for k, p in CHANCES.items()}])
def test_exact_answers_are_those_of_the_same_die_in_letters(faces, house):
    given, lettered = (replace(LOPSIDED, faces=die, **house) for die in (faces, LETTERS))
    for engine in (lcr.length_distribution, lcr.expected_chips, lcr.position_odds):
        assert engine(given).equals(engine(lettered))
    assert lcr.solve(given).win_probability.equals(lcr.solve(lettered).win_probability)
    assert lcr.roll_outcomes(given, dice=3).equals(lcr.roll_outcomes(lettered, dice=3))
    assert (lcr.build_chain(given).P != lcr.build_chain(lettered).P).nnz == 0


def test_floats_stand_for_simple_fractions():
    sixths = Game(2, faces={"l": 1 / 6, "c": 1 / 6, "r": 1 / 6, ".": 1 - 3 / 6})
    assert lcr.solve_rational(sixths).mean_turns == lcr.solve_rational(Game(2)).mean_turns
    typed = Game(2, faces={"C": 0.173916, "H": 0.826084})
    assert lcr.roll_outcomes(typed, dice=1).probability["C"] == Fraction("0.173916")
    rounded = Game(2, faces={"L": 0.2, "C": 0.8, "H": 1 - 0.8 - 0.2})  # a little below zero
    assert lcr.roll_outcomes(rounded, dice=1).probability.tolist() == [
        Fraction(1, 5),
        Fraction(4, 5),
    ]
    assert len(lcr.play(rounded, rng=1))


@pytest.mark.parametrize("house", HOUSE)
@pytest.mark.parametrize(
    "faces", [{"L": 1 / np.pi, "C": 0.123456, "R": 0.05, "H": 0.826544 - 1 / np.pi}, {"C": 1}]
)
def test_simulations_agree_with_solve(faces, house):
    game, games = replace(LOPSIDED, faces=faces, max_dice=4, **house), 100_000
    exact, run = lcr.solve(game), lcr.simulate(game, games=games, rng=1)
    records = lcr.record_games(game, games=games, rng=2)
    low, high = stats.binom.interval(1 - 1e-6, games, exact.win_probability)
    for wins in (run.wins, np.bincount(records.winner.fillna(0), minlength=4)[1:]):
        assert np.all((low <= wins) & (wins <= high))
    for mean in (run.mean_turns, records.turns.mean()):
        assert mean == approx(exact.mean_turns, abs=5 * run.mean_turns_stderr + 1e-9)
    means, deviations = simulate_chips(game, turns=6, games=10_000, seed=1)
    assert ((means - lcr.expected_chips(game, turns=6)).abs() <= deviations / 20 + 0.002).all(
        axis=None
    )


def test_a_played_game_throws_the_die():
    rolls = "".join(lcr.play(Game(2, chips=300, faces=CHANCES), rng=1).roll)
    expected = [len(rolls) * CHANCES[face] for face in "LCRH"]
    assert stats.chisquare([rolls.count(face) for face in "LCRH"], expected).pvalue > 1e-4


def test_the_best_of_five_seats_changes_close_to_the_real_die():
    def lead(center):
        die = {"L": 1 / 6, "C": center, "R": 1 / 6, "H": 2 / 3 - center}
        chances = lcr.solve(Game(5, faces=die)).win_probability
        return chances[4] - chances[5]

    assert optimize.brentq(lead, 0.16, 0.19, xtol=1e-8) == approx(0.173916, abs=5e-7)


def test_such_a_game_is_a_value():
    game = Game(3, faces=CHANCES)
    assert {game} == {eval(repr(game))} == {pickle.loads(pickle.dumps(game))}
    assert game.faces == CHANCES
    assert "with faces L=0.2 C=0.1 R=0.15 H=0.55," in str(game)


@pytest.mark.parametrize(
    ("faces", "words"),
    [
        (CHANCES | {"H": 0.5}, "add up to 0.95"),
        (CHANCES | {"L": -0.2, "H": 0.95}, "negative; L has -0.2, and they add up to 1"),
        (CHANCES | {"L": float("nan")}, "L has nan"),
        (CHANCES | {"L": "0.2"}, "a float or a Fraction"),
        ({"L": 0.5, "H": 0.5}, "chance of C"),
        ({"C": 1e-9, "H": 1 - 1e-9}, "at least 0.001"),
        ({"C": 0.5, "W": 0.5}, "only a Variant"),
        ({"C": 0.5, "c": 0.5}, "each face once"),
        ({"center": 1}, "one letter"),
        ({}, "add up to 0"),
    ],
)
def test_bad_chances_are_named(faces, words):
    with pytest.raises((TypeError, ValueError), match=f"faces must.*{words}"):
        Game(3, faces=faces)
