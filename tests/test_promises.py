"""Programs written against a release keep working, and what it stored still opens."""

import csv
import importlib
import inspect
import json
import pickle
import pkgutil
import shutil

import pandas as pd
import papermill
import pytest
from helpers import NOTEBOOKS, ROOT, run_cells
from house_helpers import FirstSix
from pytest import approx

import lcrlib as lcr
from lcrlib import notebook as nb
from lcrlib._cli import main

RELEASED, SECOND = ROOT / "tests/data/format_1", ROOT / "tests/data/format_2"
THIRD = ROOT / "tests/data/format_3"
each_release = pytest.mark.parametrize(
    "release", [RELEASED, SECOND, THIRD], ids=lambda path: path.name
)


def released(name, release=RELEASED):
    return json.loads((release / f"{name}.json").read_bytes())


@each_release
def test_public_names_take_their_arguments(release):
    for name, before in released("names", release).items():
        found = pkgutil.resolve_name(name)
        if before is None:
            continue
        now = [
            [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
            for p in inspect.signature(found).parameters.values()
        ]
        assert [p for p in now if p in before] == before, name
        added = [p for p in now if p not in before]
        assert all(kind == "KEYWORD_ONLY" and default for _, kind, default in added), name


@each_release
def test_notebooks_keep_their_names_and_parameters(release):
    for name, parameters in released("parameters", release).items():
        assert set(parameters) <= set(papermill.inspect_notebook(str(NOTEBOOKS / name))), name


@each_release
def test_result_files_keep_their_columns(release):
    for name, columns in released("columns", release).items():
        assert list(pd.read_csv(ROOT / "figures" / name))[: len(columns)] == columns, name


@pytest.mark.parametrize("name", released("seed_7"))
def test_a_seed_keeps_its_result(name):
    known = released("seed_7")[name]
    game = lcr.Game(**known["game"])
    result, trace = lcr.simulate(game, games=known["games"], rng=7), lcr.play(game, rng=7)
    assert result.wins.tolist() == known["wins"]
    for quantity in ("mean_turns", "var_turns", "mean_rolls"):
        assert getattr(result, quantity) == known[quantity]
    assert len(trace) == known["played"]
    assert [roll for roll in trace.roll if roll][-12:] == known["last_rolls"]


@pytest.mark.parametrize("name", released("seed_7", SECOND))
def test_a_seed_keeps_its_result_under_house_rules(name):
    known = released("seed_7", SECOND)[name]
    game, games = lcr.Game(**known["game"]), known["games"]
    result, trace = lcr.simulate(game, games=games, rng=7), lcr.play(game, rng=7)
    assert result.wins.tolist() == known["wins"]
    for quantity in ("mean_turns", "var_turns", "mean_rolls"):
        assert getattr(result, quantity) == known[quantity]
    assert len(trace) == known["played"]
    assert [roll for roll in trace.roll if roll][-12:] == known["last_rolls"]
    assert trace[list(known["trace_sums"])].sum().to_dict() == known["trace_sums"]
    assert lcr.record_games(game, games=games, rng=7).sum().to_dict() == known["record_sums"]
    tables = nb.simulate_chips(game, turns=30, games=500, seed=7)
    assert [table.iloc[-1].tolist()[:4] for table in tables] == known["chips"]


def test_a_seed_keeps_its_result_under_a_rule_of_ones_own():
    known = released("first_six_seed_7", SECOND)
    result = lcr.simulate(FirstSix(), games=known["games"], rng=7)
    assert (result.wins.tolist(), result.mean_turns) == (known["wins"], known["mean_turns"])


@pytest.fixture
def stored_rules(monkeypatch):
    monkeypatch.syspath_prepend(THIRD)
    return importlib.import_module("stored_rules")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", released("seed_7", THIRD))
def test_a_seed_keeps_its_result_for_variants_and_dice_as_chances(name, stored_rules):
    known = released("seed_7", THIRD)[name]
    game = stored_rules.VARIANTS.get(name) or lcr.Game(**known["game"])
    result = lcr.simulate(game, games=known["games"], rng=7)
    assert result.wins.tolist() == known["wins"]
    for quantity in ("mean_turns", "var_turns", "mean_rolls"):
        assert getattr(result, quantity) == known[quantity]
    assert lcr.play(game, rng=7).to_csv(lineterminator="\n") == known["trace"]
    records = lcr.record_games(game, games=known["games"], rng=7)
    assert records.sum().to_dict() == known["record_sums"]


def test_pickled_variants_dice_and_large_tables_open_whole(stored_rules):
    old = pickle.loads((THIRD / "results.pickle").read_bytes())
    assert {name: repr(old[name]) for name in old["printed"]} == old["printed"]
    game, start = old["solve"].game, old["simulate"].start
    assert repr(old["solve"]) == repr(lcr.solve(game))
    assert repr(old["simulate"]) == repr(lcr.simulate(game, games=1000, rng=1, start=start))
    assert old["transitions"] == lcr.transitions(game, start)
    for then in old["build_chain"], old["chain_of_chances"]:
        now = lcr.build_chain(then.game)
        assert then.states == now.states
        assert abs(then.P - now.P).max() < 1e-15
        assert then.win_probability.tolist() == approx(now.win_probability.tolist())
    then, now = old["position_odds"], lcr.position_odds(game)
    assert then.index.tolist() == now.index.tolist()
    assert then.to_numpy() == approx(now.to_numpy())
    assert repr(old["best_seat"]) == repr(lcr.best_seat(old["solve_rational"].game))
    large = old["solve_large"]
    again = lcr.solve_large(large.game).win_probability
    assert again.tolist() == approx(large.win_probability.tolist(), abs=large.error)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("04_best_seat", {"max_players": 3, "games": 1000}),
        ("06_modified_start", {"players": 3, "wave_players": 3}),
        ("07_your_table", {"players": 3, "chips": 2, "faces": "L=0.2,C=0.1,R=0.15,H=0.55"}),
        ("08_fairer_games", {"max_players": 3, "games": 1000}),
        ("10_house_rules", {"max_players": 3, "games": 1000}),
        ("11_your_own_rule", {"players": 3, "chips": 2}),
        ("13_every_table", {"max_players": 10}),
        ("14_lcr_wild", {"players": 3, "chips": 2}),
    ],
)
def test_a_notebook_copied_from_the_third_release_runs(name, given, tmp_path):
    run_cells(THIRD / f"notebooks/{name}.ipynb", **given, output_dir=tmp_path)
    made = released("manifest", THIRD)["files"]
    files = {file for file, maker in made.items() if maker == name}
    assert files <= {path.name for path in tmp_path.iterdir()}


def test_a_result_folder_of_the_third_release_can_be_run_into_again(tmp_path):
    shutil.copytree(THIRD / "results", tmp_path, dirs_exist_ok=True)
    run_cells(NOTEBOOKS / "07_your_table.ipynb", players=2, chips=1, output_dir=tmp_path)
    assert len(pd.read_csv(tmp_path / "your_odds.csv")) == 2


def test_pickled_house_rule_results_open_whole():
    old = pickle.loads((SECOND / "results.pickle").read_bytes())
    game, start = old["solve"].game, old["simulate"].start
    assert repr(old["solve"]) == repr(lcr.solve(game))
    assert repr(old["simulate"]) == repr(lcr.simulate(game, games=1000, rng=1, start=start))
    assert old["transitions"] == lcr.transitions(game, start)
    chain = lcr.build_chain(game)
    assert old["build_chain"].states == chain.states
    assert old["build_chain"].absorption_matrix() == approx(chain.absorption_matrix())
    then, now = old["position_odds"], lcr.position_odds(game)
    assert now.loc[then.index].to_numpy() == approx(then.to_numpy())
    assert [type(error) for error in old["errors"]] == [lcr.TooLargeError, nb.ParameterError]


def test_pickled_results_open_whole():
    old = pickle.loads((RELEASED / "results.pickle").read_bytes())
    game, start = old["solve"].game, old["simulate"].start
    assert {game} == {lcr.Game(3, chips=(2, 1, 1), faces="LLCRH", modified_start=True)}
    new = {
        "solve": lcr.solve(game),
        "solve_rational": lcr.solve_rational(game),
        "simulate": lcr.simulate(game, games=1000, rng=1, start=start),
    }
    for engine, result in new.items():
        assert repr(old[engine]) == repr(result)
        assert old[engine]._repr_html_() == result._repr_html_()
    chain = lcr.build_chain(game)
    assert old["build_chain"].states == chain.states
    assert old["build_chain"].absorption_matrix() == approx(chain.absorption_matrix())


@pytest.mark.parametrize(
    ("name", "given", "words"),
    [
        ("01_the_game", {"chips": "2,0,1,4", "seat": 4}, "(2,0,1,4;4)"),
        ("04_best_seat", {"max_players": "5", "games": "1e3"}, "best seat is **4** (20.63%)"),
        ("06_modified_start", {"players": 3, "wave_players": "4", "stake": "$1"}, "$0.10"),
        ("07_your_table", {"players": 3, "position": "0,1,2", "seat": 2}, "Solved exactly"),
    ],
)
def test_a_copied_notebook_runs(name, given, words, tmp_path):
    _, shown = run_cells(RELEASED / f"notebooks/{name}.ipynb", **given, output_dir=tmp_path)
    assert words in "\n".join(shown)
    files = {file for file, maker in released("manifest")["files"].items() if maker == name}
    assert {path.name for path in tmp_path.iterdir()} == {*files, f"{name}.json"}


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("04_best_seat", {"max_players": 3, "games": 1000}),
        ("07_your_table", {"players": 3, "dot_to_win": "yes"}),
        ("10_house_rules", {"max_players": 3, "games": 1000}),
        ("11_your_own_rule", {"players": 3}),
        ("12_large_tables", {"players": 12, "games": 1000}),
    ],
)
def test_a_notebook_copied_from_the_second_release_runs(name, given, tmp_path):
    run_cells(SECOND / f"notebooks/{name}.ipynb", **given, output_dir=tmp_path)
    made = released("manifest", SECOND)["files"]
    files = {file for file, maker in made.items() if maker == name}
    assert {path.name for path in tmp_path.iterdir()} == {*files, f"{name}.json"}


@pytest.mark.parametrize("name", ["1_counting_and_dice", "2_absorbing_chains", "3_monte_carlo"])
def test_a_handout_still_passes_its_checks(name, capsys):
    (path,) = RELEASED.glob(f"handouts/keys/*/{name}.ipynb")
    run_cells(path)
    assert capsys.readouterr().out.count(": correct.") == path.read_text("utf-8").count('"check(')


def test_a_student_keeps_their_folder_game_and_answers(tmp_path):
    roster = str(RELEASED / "roster.csv")
    assert main(["assign", "--roster", roster, "--seed", "5", "--output", str(tmp_path)]) == 0
    (before,), (now,) = (
        csv.DictReader((folder / "answers.csv").read_text("utf-8-sig").splitlines())
        for folder in (RELEASED / "handouts", tmp_path)
    )
    for column, value in before.items():
        if column.startswith("problem_"):
            assert float(now[column]) == approx(float(value), rel=1e-7), column
        else:
            assert now[column] == value


def test_a_result_folder_can_be_run_into_again(tmp_path):
    shutil.copytree(RELEASED / "results", tmp_path, dirs_exist_ok=True)
    run_cells(NOTEBOOKS / "02_markov_chain.ipynb", players=3, chips=1, output_dir=tmp_path)
    assert len(pd.read_csv(tmp_path / "markov_chain.csv")) == 3


def test_a_manifest_still_guards_the_papers_results(tmp_path):
    shutil.copy(RELEASED / "manifest.json", tmp_path)
    given = {"players": 3, "chips": 3, "output_dir": tmp_path}
    assert nb.start("02_markov_chain", given).game == lcr.Game(3)
    with pytest.raises(nb.ParameterError, match="the paper's own results"):
        nb.start("02_markov_chain", given | {"players": 2})
