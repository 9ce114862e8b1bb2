"""The notebooks under other parameters. nbval runs them with their own."""

import re
from functools import cache

import nbformat
import papermill
import pytest
import yaml
from helpers import NOTEBOOKS, ROOT, run_cells

from lcrlib import paper
from lcrlib.notebook._parameters import READERS, SAVING

PATHS = {path.stem: path for path in NOTEBOOKS.rglob("*.ipynb") if "checkpoint" not in path.name}
SAMPLE = {"games": (2000, 3000), "seed": (1, 2)}
RULES = {"players": (3, 2), "chips": (2, 3), "max_dice": (3, 1), "faces": ("LCRHHH", "llcr.")}
# For each parameter, a quick value and another.
CHANGES = {
    "01_the_game": {"chips": ("2,3,1", "9,0,0,7"), "seat": (1, 2), "max_players": (3, 10)},
    "02_markov_chain": {"players": (3, 2), "chips": (2, "4,1,2")},
    "03_monte_carlo": {"players": (2, 3), **SAMPLE},
    "04_best_seat": {"max_players": (5, 2), **SAMPLE},
    "05_fifty_players": {"players": (9, 2), **SAMPLE},
    "06_modified_start": {
        "players": (3, 2),
        "wave_players": (4, 11),
        "turns": (7, 1),
        "stake": (30, 2.5),
    },
    "07_your_table": {
        **RULES,
        "modified_start": ("no", "yes"),
        "position": (None, "0,1,2"),
        "seat": (1, 2),
        "stake": (3, 5),
        "seed": (1, 2),
    },
    "08_fairer_games": {"max_players": (8, 2), **SAMPLE},
    "09_lecture": {
        "players": (3, 12),
        "chips": (3, 1),
        "max_dice": (3, 1),
        "modified_start": ("no", "yes"),
    },
}


@cache
def results(name, **changed):
    """What a notebook shows after echoing its parameters."""
    quick = {parameter: values[0] for parameter, values in CHANGES[name].items()}
    return run_cells(PATHS[name], **quick | changed)[1][1:]


@pytest.mark.parametrize(("name", "parameter"), [(n, p) for n in CHANGES for p in CHANGES[n]])
def test_each_parameter_changes_the_result(name, parameter):
    assert results(name, **{parameter: CHANGES[name][parameter][1]}) != results(name)


def test_a_large_table_is_simulated_and_says_so():
    few, many = (results("07_your_table", players=200, chips=1, games=games) for games in (1, 5000))
    assert "**Simulated**, with 5,000 games" in many[0]
    assert "cannot yet be told apart" in few[0]
    assert "Solved exactly" in results("07_your_table")[0]


def test_no_parameter_is_left_untested():
    tested = {name: set(changes) for name, changes in CHANGES.items()}
    tested["07_your_table"].add("games")
    assert tested == {name: set(READERS[name]) for name in CHANGES}


@pytest.mark.parametrize("name", ["02_markov_chain", "03_monte_carlo", "05_fifty_players"])
def test_other_games_are_not_compared_with_the_paper(name):
    assert not any("Against the paper" in text for text in results(name))


def test_a_new_difference_fails_the_run_and_writes_nothing(tmp_path, monkeypatch):
    altered = paper.printed_values()
    altered.loc["three/2", "printed"] = "0.329"
    monkeypatch.setattr(paper._printed, "printed_values", lambda: altered)
    with pytest.raises(AssertionError, match=r"seat 2 wins, 3 players: printed 0\.329"):
        run_cells(PATHS["02_markov_chain"], output_dir=tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("parameters/*.yaml")), ids=lambda p: p.stem)
def test_the_ready_parameter_files(path):
    given = yaml.safe_load(path.read_bytes())
    assert set(given) <= set(READERS["07_your_table"])
    namespace, _ = run_cells(PATHS["07_your_table"], **given | {"games": 1000})
    assert len(namespace["table"]) == given["players"]


@pytest.mark.parametrize("name", READERS)
def test_help_lists_every_parameter_with_its_type_and_meaning(name):
    listed = papermill.inspect_notebook(str(PATHS[name]))
    assert list(listed) == [*READERS[name], *["output_dir"] * (name in SAVING)]
    assert all(p["help"] and p["inferred_type_name"] != "None" for p in listed.values())


@pytest.mark.parametrize("name", PATHS)
def test_notebooks_are_stored_executed_and_clean(name):
    """nbval passes a notebook that was never run, and ignores what is checked here."""
    notebook = nbformat.read(PATHS[name], 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not [
        o for c in code for o in c.outputs if o.output_type == "error" or o.get("name") == "stderr"
    ]
    text = PATHS[name].read_text("utf-8")
    assert not re.search(r'vnd\.jupyter\.widget|"papermill":|<progress|Results are in', text)
    assert text.count("nbval-") == (name == "09_lecture")


@pytest.mark.parametrize("name", SAVING[:6])
def test_lessons_say_what_they_teach_and_end_with_questions(name):
    first, *_, last = nbformat.read(PATHS[name], 4).cells
    assert "**Teaches:**" in first.source
    assert "**Assumes:**" in first.source
    assert last.source.count("<details>") in (2, 3)


def test_the_readme_example_runs():
    namespace = {}
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1],
        namespace,
    )
    assert namespace["game"].players == 5
