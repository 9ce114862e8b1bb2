"""A real game typed in, and traces that are read back."""

from io import StringIO

import pandas as pd
import pytest
from helpers import small_games
from house_helpers import house_games
from hypothesis import given

import lcrlib as lcr
from lcrlib import Game
from lcrlib.notebook import live_odds


@given(small_games() | house_games())
def test_the_rolls_of_a_game_give_it_back_whole_or_so_far(case):
    game, start = case
    trace = lcr.play(game, rng=1, start=start)
    typed = [roll for roll in trace.roll if roll]
    so_far = lcr.play(game, rolls=typed[: len(typed) // 2], start=start)
    assert so_far.to_numpy().tolist() == trace.head(len(so_far)).to_numpy().tolist()
    for rolls in (typed, trace.roll):
        assert lcr.play(game, rolls=rolls, start=start).equals(trace)


@pytest.mark.parametrize(
    "rolls",
    [
        ["l*.", "r r .", "…"],
        "LCH RR. HHH",
        " L★•, rrh;\n... ",
        ("L-C-H", "", "R,R,H", None, "hhh"),
    ],
)
def test_throws_are_read_as_people_type_them(rolls):
    trace = lcr.play(Game(3), rolls=rolls)
    assert trace.roll.tolist() == ["LCH", "RRH", "HHH"]
    assert trace.iloc[-1, 2:].tolist() == [1, 1, 6, 1]


def test_left_can_be_the_next_seat():
    assert lcr.play(Game(4), rolls=["LLR"]).iloc[0, 2:6].tolist() == [0, 4, 3, 5]
    assert lcr.play(Game(4), rolls=["LLR"], left="next").iloc[0, 2:6].tolist() == [0, 5, 3, 4]
    held = lcr.play(Game(4, modified_start=True), rolls=["LLR", "RRR"], left="next")
    assert held.iloc[:, 1:6].to_numpy().tolist() == [["RRH", 1, 5, 3, 3], ["LLL", 4, 2, 3, 3]]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"rolls": "CC. ... ... LL"}, "throw 4, 'LL', shows 2 dice.*seat 1.*1 chip and so 1 die"),
        ({"rolls": "CCC ... ... L"}, "throw 4, 'L', shows 1 die.*seat 2.*3 dice"),
        ({"rolls": "... LXH"}, "throw 2, 'LXH', shows 'X', which is not on.*seat 2.*3 dice"),
        ({"rolls": [135]}, "throw 1, '135', shows '1'"),
        ({"rolls": "CCC CCC HHH"}, "throw 3, 'HHH', comes after the game is over"),
        ({"rolls": 5}, "rolls must be a list"),
        ({"rolls": "HHH", "rng": 1}, "rng must not"),
        ({"rolls": "HHH", "left": "clockwise"}, "left must"),
    ],
)
def test_a_throw_that_cannot_be_right_is_refused(given, words):
    with pytest.raises((TypeError, ValueError), match=words):
        lcr.play(Game(3), **given)


@pytest.mark.parametrize("index_col", [None, "turn"])
def test_a_trace_can_be_read_back_from_csv(index_col):
    game = Game(3, chips=(1, 2, 2), faces="CCH")
    trace = lcr.play(game, rolls="C CH HH H")
    read = pd.read_csv(StringIO(trace.to_csv()), index_col=index_col)
    assert live_odds(game, read).equals(live_odds(game, trace))
    assert lcr.play(game, rolls=read.roll).equals(trace)
    assert lcr.plots.table_after(game, read, 4).get_title() == "Turn 4: seat 1 passed"


@pytest.mark.parametrize("faces", ["LCR", {"L": 0.5, "C": 0.5}])
def test_a_held_l_is_read_back_though_the_die_has_no_h(faces):
    game = Game(2, chips=1, faces=faces, modified_start=True)
    trace = lcr.play(game, rolls="L C")
    assert trace.roll.tolist() == ["H", "C"]
    assert lcr.play(game, rolls=trace.roll).equals(trace)
    with pytest.raises(ValueError, match="throw 2, 'H', shows 'H', which is not on this die"):
        lcr.play(game, rolls="H H")
