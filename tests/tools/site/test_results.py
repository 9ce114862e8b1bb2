"""docs/results.md says what the stored files say."""

import re

import pandas as pd
import pytest
import results
from helpers import ROOT

import lcrlib as lcr

PAGE = (ROOT / "docs/results.md").read_text("utf-8")


def test_the_page_is_up_to_date():
    assert results.page(ROOT / "figures") == PAGE, "run make results"


@pytest.mark.parametrize(("which", "flag"), [("best", "may_be_best"), ("worst", "may_be_worst")])
def test_the_ranges_agree_with_the_atlas(which, flag):
    section = PAGE.split(f"## The {which} seat at every table")[1].split("##")[0]
    seats = {}
    for first, last, seat in re.findall(r"^\| (\d+) to (\d+) \| ([^|t]+) \|$", section, re.M):
        for n in range(int(first), int(last) + 1):
            seats[n] = sum(map(int, seat.replace("n", str(n)).replace("− ", "-").split()))
    box = pd.read_csv(ROOT / "figures/atlas/atlas.csv").query(f"rule == 'box rules' and {flag}")
    assert [seats[n] for n in box.players] == box.seat.tolist()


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


def test_the_readme_gives_the_computed_ranges():
    ranges = pd.read_csv(ROOT / "figures/best_seat_ranges.csv").query("not tie")
    computed = {(f"{r.first_players:,}–{r.last_players:,}", r.seat) for r in ranges.itertuples()}
    readme = (ROOT / "README.md").read_text("utf-8")
    assert set(re.findall(r"\| ([\d,]+–[\d,]+) \| (n[^|]*) (?=\|)", readme)) == computed
