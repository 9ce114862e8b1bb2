"""`nb.atlas` answers for the games that the atlas holds, and for no others."""

import pytest

import lcrlib as lcr
from lcrlib import notebook as nb


@pytest.mark.parametrize(
    "rules",
    [
        {},
        {"faces": "...RCL", "chips": [3, 3, 3]},
        {"faces": {"L": 1 / 6, "C": 1 / 6, "R": 1 / 6, "H": 0.5}},
        {"modified_start": True},
        {"dot_to_win": True},
        {"out_after": 0},
        {"out_after": 2},
        {"out_after": 2, "dot_to_win": True},
    ],
)
def test_it_finds_the_game_that_was_asked_for(rules):
    game = lcr.Game(3, **rules)
    rows, solved = nb.atlas(game), lcr.solve(game).win_probability
    assert rows.win_probability.to_dict() == pytest.approx(solved.to_dict(), abs=1e-11)


@pytest.mark.parametrize(
    "game",
    [
        lcr.Game(101),
        lcr.Game(31, out_after=0),
        lcr.Game(3, chips=2),
        lcr.Game(3, chips=[3, 3, 4]),
        lcr.Game(3, max_dice=2),
        lcr.Game(3, faces="LLCRHH"),
        lcr.Game(3, out_after=1),
        lcr.Game(3, out_after=0, dot_to_win=True),
        lcr.Game(3, modified_start=True, dot_to_win=True),
        lcr.Variant(3, lcr.pay),
    ],
    ids=str,
)
def test_it_has_nothing_for_another_game(game):
    assert nb.atlas(game) is None


def test_editing_an_answer_does_not_change_the_next():
    rows = nb.atlas(lcr.Game(2))
    rows.loc[1, "win_probability"] = 0
    assert nb.atlas(lcr.Game(2)).win_probability.sum() == pytest.approx(1)
