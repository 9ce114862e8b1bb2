"""docs/results.md says what the stored files say."""

import re

import pytest
import results
from helpers import ROOT

import lcrlib as lcr

PAGE = (ROOT / "docs/results.md").read_text("utf-8")


def test_the_page_is_up_to_date():
    assert results.page(ROOT / "figures") == PAGE, "run make results"


def test_the_odds_for_four_players_are_those_of_solve():
    for seat, chance in lcr.solve(lcr.Game(4)).win_probability.items():
        assert re.search(rf"^\| {seat} \|.* \**{chance:.9f}[^|]*\|$", PAGE, re.MULTILINE)


@pytest.mark.parametrize(("players", "column"), [(9, 0), (10, 1)])
def test_the_lengths_at_large_tables_agree_with_a_simulation(players, column):
    games = lcr.record_games(lcr.Game(players), games=100_000, rng=1)
    lengths = {
        "Mean turns": games.turns.mean(),
        "Their standard deviation": games.turns.std(),
        "Mean rolls": games.rolls.mean(),
    }
    for name, simulated in lengths.items():
        shown = re.search(rf"\| {name} \| (\S+) \| (\S+) \|", PAGE).groups()[column]
        assert float(shown) == pytest.approx(simulated, abs=4 * games.turns.sem())
