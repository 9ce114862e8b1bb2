"""Notebooks 8 and 10 under other parameters, judged by their result files."""

import numpy as np
import pandas as pd
import pytest
from helpers import NOTEBOOKS, run_cells
from pytest import approx

import lcrlib as lcr
from lcrlib import Game
from lcrlib import notebook as nb

pytestmark = pytest.mark.usefixtures("sketches")


def run(name, folder, **given):
    """Run a notebook. Return a reader of its result files, and all the text that it showed."""
    _, shown = run_cells(NOTEBOOKS / f"{name}.ipynb", **given, output_dir=folder)
    return lambda file: pd.read_csv(folder / f"{file}.csv"), "\n".join(shown)


def chances(game):
    return lcr.solve(game).win_probability.to_numpy()


def test_fairer_games_with_a_loaded_die_and_a_party_that_must_be_simulated(tmp_path, monkeypatch):
    def only_small(game, seconds=15):
        return lcr.solve(game) if game.players <= 5 else None

    def simulated(game, games, seed):
        return lcr.simulate(game, games=games, rng=seed)

    monkeypatch.setattr(nb, "without_sampling", only_small)
    monkeypatch.setattr(nb, "odds", simulated)
    rules = {"chips": 2, "max_dice": 2, "faces": {"L": 0.25, "C": 0.3, "R": 0.15, "H": 0.3}}
    read, text = run("08_fairer_games", tmp_path, **rules, max_players=6, games=3000, seed=2)

    edges = read("seat_edges").set_index("players").edge
    assert edges[3].tolist() == approx(3 * chances(Game(3, **rules)) - 1)
    sample = lcr.simulate(Game(6, **rules), games=3000, rng=8)
    assert edges[6].tolist() == approx((6 * sample.win_probability - 1).tolist())
    assert "cannot yet be told apart" in text
    sweep = read("chips_sweep").set_index(["players", "chips"]).unfairness
    assert sweep[4, 5] == approx(400 * np.ptp(chances(Game(4, **rules | {"chips": 5}))))
    modified = 300 * np.ptp(chances(Game(3, **rules, modified_start=True)))
    assert read("fixes").set_index("rule").players_3["modified start"] == approx(modified)

    bands = read("switch_points")
    assert bands.players.max() == 5
    switches = bands[bands.players.duplicated()]
    assert len(switches)
    for _, players, c, seat, _ in switches.itertuples():
        for step in (-1e-6, 1e-6):
            die = rules["faces"] | {"C": c + step, "H": 0.6 - c - step}
            best = chances(Game(players, **rules | {"faces": die})).argmax() + 1
            assert (best == seat) == (step > 0)


@pytest.fixture
def exact_up_to_three(monkeypatch):
    def odds(game, games, seed, seconds):
        return lcr.solve(game) if game.players <= 3 else lcr.simulate(game, games=games, rng=seed)

    monkeypatch.setattr(nb, "odds", odds)


@pytest.mark.usefixtures("exact_up_to_three")
def test_house_rules_take_odds_from_the_atlas_and_lengths_from_play(tmp_path, monkeypatch):
    atlas, lacking = nb.atlas, Game(4, out_after=0)
    monkeypatch.setattr(nb, "atlas", lambda game: None if game == lacking else atlas(game))
    read, _ = run("10_house_rules", tmp_path, max_players=9, games=1000)

    games = read("house_rule_games").set_index(["rule", "players"])
    assert games.method["dot to win", 9] == "approximated without sampling"
    assert games.method["out after 2 passes", 9] == "simulated, 4,194,304 games"
    dot, game = games.loc["dot to win", 4], Game(4, dot_to_win=True)
    assert dot.method == "exact"
    assert dot.mean_rolls == approx(lcr.simulate(game, games=1000, rng=int(dot.seed)).mean_rolls)
    seats = read("house_rule_seats").query("players == 4").set_index("rule")
    assert seats.win_probability["dot to win"].tolist() == approx(chances(game))

    own = games.loc["out on last chip", 4]
    assert own.method == "simulated, 1,000 games"
    sample = lcr.simulate(lacking, games=1000, rng=int(own.seed))
    assert seats.win_stderr["out on last chip"].tolist() == approx(sample.win_stderr.tolist())


@pytest.mark.usefixtures("exact_up_to_three")
@pytest.mark.parametrize(
    ("name", "players"),
    [("08_fairer_games", 5), ("08_fairer_games", 6), ("10_house_rules", 3), ("10_house_rules", 4)],
)
def test_a_wrong_atlas_fails_the_run(name, players, tmp_path, monkeypatch):
    def wrong(game, atlas=nb.atlas):
        seats = atlas(game)
        if game.players == players:
            seats["win_probability"] = seats.win_probability.to_numpy()[::-1]
        return seats

    monkeypatch.setattr(nb, "atlas", wrong)
    size = 6 if name == "08_fairer_games" else 4
    with pytest.raises(AssertionError, match="differs from"):
        run(name, tmp_path, max_players=size, games=2000)
